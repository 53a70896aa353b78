"""Small labelled sets for the classifiers' tests."""

import numpy as np
from sklearn.datasets import load_digits


def labelled_file(folder, names, each=20, shape=(5, 8)):
    """Noisy copies of a picture a class, sorted by class."""
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(len(names)), each)
    x = 200 * rng.integers(2, size=(len(names), *shape))[y] + rng.integers(
        50, size=(len(y), *shape)
    )
    np.savez(folder / "set.npz", x_train=x.astype(np.uint8), y_train=np.array(names)[y])
    return folder / "set.npz", x.astype(np.uint8), np.array(names)[y]


def spectra(count=300, length=80, classes=3, band=0.08, noise=0.02):
    """Return spectra whose classes differ in one narrow band, under far larger common changes."""
    rng, t, y = np.random.default_rng(0), np.linspace(0, 1, length), np.arange(count) % classes
    common = np.exp(-(((t - rng.random((5, 1))) / 0.15) ** 2))
    own = np.exp(-(((t - np.linspace(0.2, 0.8, classes)[:, None]) / 0.03) ** 2))
    x = rng.uniform(0.5, 1.5, (count, 5)) @ common + band * own[y]
    return {"X": x + rng.normal(0, noise, x.shape), "y": y}


def table_file(folder, bunch):
    """Return the path of a CSV file with one of scikit-learn's sets."""
    path, header = folder / "table.csv", ",".join([*bunch.feature_names, "label"])
    rows = np.column_stack([bunch.data, bunch.target])
    np.savetxt(path, rows, "%g", ",", header=header, comments="")
    return path


def copies_of_digits():
    """Return 1,000 small digits as they are, inverted, on a grey ground, and standardised."""
    digits = load_digits()
    x, y = digits.images[:1000] / 16, digits.target[:1000]
    standardised = (x - x.mean(0)) / (x.std(0) + 1e-6)
    return [{"X": own, "y": y} for own in (x, 1 - x, 0.6 + 0.3 * x, standardised)]
