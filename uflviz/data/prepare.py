"""From the user's data, or the bundled data, to an experiment's examples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from uflviz.arrays import Array
from uflviz.bundled import resource
from uflviz.data.dataset import Dataset, Layout, Recipe, Split
from uflviz.data.whitening import VARIANCE, is_white, whiten
from uflviz.errors import InputError


@dataclass(frozen=True)
class Origin:
    """Where a run's data comes from."""

    source: Path | Array | None = None  # None stands for the bundled data
    as_is: bool = False


def prepare(origin: Origin, recipe: Recipe, seed: int) -> Dataset:
    if origin.source is None and recipe.bundled == "digits":
        return _digits(recipe)
    pictures = _pictures(resource("photos") if origin.source is None else origin.source)
    if origin.as_is or not recipe.patch:
        x = np.stack(pictures)
        return Dataset(Layout(x.shape[1:], f"{len(x)} pictures"), Split(x.reshape(len(x), -1)))
    side = recipe.patch
    if side > min(min(picture.shape) for picture in pictures):
        raise InputError(f"A patch of {side} pixels is larger than the pictures.")
    rng = np.random.default_rng(seed)
    chosen = rng.integers(len(pictures), size=recipe.count)
    x = np.empty((recipe.count, side, side), np.float32)
    for index, picture in enumerate(pictures):
        if recipe.whiten and not is_white(picture):
            picture = whiten(picture)
        picture = (picture - picture.mean()) * (VARIANCE**0.5 / picture.std())
        windows, mine = sliding_window_view(picture, (side, side)), chosen == index
        top, left = (rng.integers(room, size=mine.sum()) for room in windows.shape[:2])
        x[mine] = windows[top, left]
    rows = x.reshape(len(x), -1)
    if recipe.scaling == "squash":
        rows -= rows.mean(1, keepdims=True)
        rows = 0.5 + 0.4 * np.clip(rows / (3 * rows.std(ddof=1)), -1, 1)
    description = f"{len(rows):,} patches of {side} × {side} from {len(pictures)} pictures"
    return Dataset(Layout((side, side), description, patches=True), Split(rows))


def _digits(recipe: Recipe) -> Dataset:
    with np.load(resource("mnist.npz")) as file:
        train, test = (
            Split(
                file[f"x_{part}"][:count].reshape(-1, 784) / np.float32(255),
                file[f"y_{part}"][:count].astype(np.intp),
            )
            for part, count in (("train", recipe.count or None), ("test", None))
        )
    layout = Layout((28, 28), f"{len(train.x):,} MNIST digits", classes=np.arange(10))
    return Dataset(layout, train, test=test)


def _pictures(source: Path | Array) -> list[Array]:
    from PIL import Image

    if not isinstance(source, Path):
        return list(source.astype(np.float32))
    if source.is_dir():
        return [np.asarray(Image.open(path).convert("F")) for path in sorted(source.iterdir())]
    if source.suffix == ".mat":
        from scipy.io import loadmat

        return _pictures(np.moveaxis(loadmat(source)["IMAGES"], 2, 0))
    return _pictures(np.load(source))
