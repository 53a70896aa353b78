"""From a drawing to an example that a classifier of digits can read."""

import numpy as np

from uflviz.arrays import Array

_BOX = 20 / 28  # of the frame, which MNIST's digits were scaled to fit
_FAINT = 0.1  # of the strongest ink; less does not count toward the drawing's extent


def centre_like_mnist(drawing: Array, shape: tuple[int, ...]) -> Array:
    """Return the drawing scaled to fit a box, with its centre of mass in the middle.

    The drawing has ink 1 on 0, at any resolution. The result has `shape`, and lies in [0, 1].
    """
    from PIL import Image

    example = np.zeros(shape, np.float32)
    rows, columns = np.nonzero(drawing > _FAINT * drawing.max())
    if not len(rows):
        return example
    ink = drawing[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    frame = np.array(shape[:2])
    zoom = _BOX * (frame / ink.shape).min()
    size = np.rint(zoom * np.array(ink.shape)).clip(1).astype(int)
    picture = Image.fromarray(ink.astype(np.float32))
    ink = np.asarray(picture.resize((size[1], size[0]), Image.Resampling.HAMMING))
    centre = (np.indices(ink.shape) * ink).sum((1, 2)) / ink.sum()
    top, left = np.clip(np.rint(frame // 2 - centre), 0, frame - size).astype(int)
    place = example[top : top + size[0], left : left + size[1]]
    place.T[...] = (ink / ink.max()).T  # transposed, so that any colours share the ink
    return example
