"""Samples of the user's data, to look at before any training."""

from dataclasses import replace

import numpy as np

from uflviz.analysis.pages import Item, Page, Table, Tiles
from uflviz.data.dataset import Layout
from uflviz.data.origin import AmbiguousData, Origin
from uflviz.data.pixels import shrink_factor
from uflviz.data.readers.source import read
from uflviz.training.scene import Scene

_SHOWN = {"picture": 36, "signal": 12, "record": 4}  # examples
_SIDE = 128  # pixels; larger pictures are shrunk toward this


def sample_page(scene: Scene) -> Page:
    """Return the first training examples, as they were read and as the model gets them."""
    layout, raw = scene.layout, scene.data.raw_sample
    count = _SHOWN[layout.kind] // (3 if layout.shape[2:] > (3,) else 1)
    items: list[Item] = [scene.tiles("As the model will see them", scene.data.train.x[:count])]
    if raw is not None and layout.feature_names is not None:
        columns = raw[:count].T.tolist()
        rows = [
            (str(name), *(f"{value:.4g}" for value in values))
            for name, values in zip(layout.feature_names, columns, strict=True)
        ]
        numbers = map(str, range(1, len(columns[0]) + 1))
        items.insert(0, Table("As read", ("example", *numbers), rows))
    elif raw is not None and layout.shape[2:] not in ((), (3,)):
        x = raw[:count].reshape(-1, layout.shape[2])
        x = ((x - x.min(0)) / np.maximum(np.ptp(x, 0), 1e-30)).reshape(-1, layout.pixels)
        items.insert(0, scene.tiles("As read, each channel stretched", x, limits=(0, 1)))
    elif raw is not None:
        limits = float(raw[:count].min()), float(raw[:count].max())
        items.insert(0, scene.tiles("As read", raw[:count], limits=limits))
    return Page("", [items]).rendered()


def reading_tiles(origin: Origin) -> Tiles:
    """Return the first examples of one reading of the data. Raise InputError if it has none.

    If this reading leads to a further question, the first answer to that question is shown.
    """
    try:
        contents = read(origin)
    except AmbiguousData as question:
        changes = question.readings[0].changes if question.readings else {}
        if all(getattr(origin, field) == value for field, value in changes.items()):
            raise
        return reading_tiles(replace(origin, **changes))
    images = contents.train.images[:9]
    if isinstance(images, list):
        factor = shrink_factor(images[0].shape, (_SIDE, _SIDE))
        images = np.stack([each.read(factor) for each in images if each.shape == images[0].shape])
    values = np.nan_to_num(np.asarray(images, np.float32), posinf=0, neginf=0)
    names = contents.feature_names
    layout = Layout(values.shape[1:], "", feature_names=names, positions=contents.positions)
    if layout.kind == "record":  # each feature on its own scale
        values = (values / (np.abs(values).max(0) + 1e-30))[: _SHOWN["record"]]
    tiles = Tiles("", values, (float(values.min()), float(values.max())), layout=layout)
    _ = tiles.cells  # scaled here, off the GUI thread
    return tiles
