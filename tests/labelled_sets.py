"""Small labelled sets for the classifiers' tests."""

import numpy as np


def labelled_file(folder, names, each=20, shape=(5, 8)):
    """Noisy copies of a picture a class, sorted by class."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(names)), each)
    x = 200 * rng.integers(2, size=(len(names), *shape))[y] + rng.integers(
        50, size=(len(y), *shape)
    )
    np.savez(folder / "set.npz", x_train=x.astype(np.uint8), y_train=np.array(names)[y])
    return folder / "set.npz", x.astype(np.uint8), np.array(names)[y]
