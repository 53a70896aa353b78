"""Signals drawn as curves and records drawn as bars, many at once, into arrays of pixels.

Values run from -1 to 1 across a tile. The pixels are indices into `PALETTE`.
"""

import numpy as np

from uflviz.arrays import Array

_GROUND = 128  # the index of an empty pixel of a tile; 0 is the gap between tiles
_AXIS = 0.3  # how strongly the line at zero is drawn


def _palette() -> Array:
    """Return 256 RGBA colours, from orange through translucent grey to blue.

    They suit a light and a dark window alike.
    """
    orange, grey, blue = (230, 130, 0, 255), (128, 138, 155, 34), (15, 139, 216, 255)
    stops = np.array([orange, grey, blue], float)
    stops[:, :3] *= stops[:, 3:] / 255
    colours = np.stack([np.interp(range(256), (1, _GROUND, 255), own) for own in stops.T], 1)
    colours[:, :3] *= 255 / colours[:, 3:]
    colours[0] = 0
    return np.asarray(colours.round(), np.uint8)


PALETTE = _palette()


def curves(
    values: Array, size: tuple[int, int], zero: float, positions: Array | None, pen: float
) -> Array:
    """Return the signals (count, length) as tiles (count, height, width).

    `zero` is the value of the axis line, and `pen` is the curve's width in pixels. A column of
    pixels covers all the samples in it, so that a long signal keeps its narrowest peak.
    """
    height, width = size
    if values.shape[1] == 1:
        values, positions = values.repeat(2, 1), None
    x = np.arange(values.shape[1]) if positions is None else positions
    y = _pixel(-values, height, pen).astype(np.float32)
    span = max(round(pen), 2 if len(x) > width else 1)  # with 1, a narrow peak would fade
    top, bottom = _extremes((x - x[0]) / (x[-1] - x[0]) * width, y, width, span)
    rows = np.arange(height, dtype=np.float32)[:, None] + 0.5
    ink = _share_below(top - 0.45 * pen, rows)
    ink -= _share_below(bottom + 0.45 * pen, rows)
    axis = ink[:, min(int(_pixel(-np.array(zero), height, pen)), height - 1)]
    np.maximum(axis, _AXIS, out=axis)
    return _indices(ink)


def bars(values: Array, size: tuple[int, int], zero: float) -> Array:
    """Return the records (count, features) as tiles (count, height, width), a bar under a bar.

    A bar reaches from `zero` to its value. Features that share a row of pixels show their extremes.
    """
    (height, width), features = size, values.shape[1]
    x, start = _pixel(values, width, 1).astype(np.float32), float(_pixel(np.array(zero), width, 1))
    place = (np.arange(height) + 0.5 * (height >= features)) * features / height
    low, high = (
        f.reduceat(x, place.astype(np.intp), 1)[..., None] for f in (np.minimum, np.maximum)
    )
    columns = np.arange(width, dtype=np.float32)
    ink = np.clip(np.minimum(high, columns + 1) - np.maximum(start, columns), 0, 1)
    ink -= np.clip(np.minimum(start, columns + 1) - np.maximum(low, columns), 0, 1)
    if height >= 3 * features:
        ink[:, np.abs(place % 1 - 0.5) > 0.5 - max(0.12, 0.5 * features / height)] = 0
    axis = ink[:, :, min(int(start), width - 1)]
    axis[axis == 0] = _AXIS
    return _indices(ink)


def _pixel(values: Array, side: int, inset: float) -> Array:
    """Return where values in [-1, 1] lie along a side, leaving a little room at both ends."""
    return np.asarray(side / 2 + values * max(0.45 * side - inset / 2, 0.25 * side))


def _extremes(x: Array, y: Array, width: int, span: int) -> list[Array]:
    """Return the least and the greatest y within `span` pixels round each border of a column."""
    edges = np.clip(np.arange(width + 1 + span) - span / 2, 0, width)
    after = np.clip(np.searchsorted(x, edges), 1, len(x) - 1)
    share = ((edges - x[after - 1]) / (x[after] - x[after - 1])).astype(np.float32)
    at_edges = y[:, after - 1] + share * (y[:, after] - y[:, after - 1])
    filled = np.flatnonzero(np.diff(after))  # the steps between edges that hold samples
    found = []
    for f in (np.minimum, np.maximum):
        steps = f(at_edges[:, :-1], at_edges[:, 1:])
        if len(filled):
            steps[:, filled] = f(steps[:, filled], f.reduceat(y[:, : after[-1]], after[filled], 1))
        found.append(f.reduce([steps[:, k : k + width + 1] for k in range(span)]))
    return found


def _share_below(line: Array, rows: Array) -> Array:
    """Return the share of each pixel that lies below a line, given at the columns' borders."""
    middle, rise = (line[:, 1:] + line[:, :-1]) / 2, np.abs(np.diff(line))
    share: Array = rows - middle[:, None]
    share /= np.maximum(rise, 1)[:, None]
    share += 0.5
    return share.clip(0, 1, out=share)


def _indices(ink: Array) -> Array:
    return np.asarray(127 * ink + (_GROUND + 0.5), np.uint8)
