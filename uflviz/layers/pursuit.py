"""Orthogonal matching pursuit: sparse codes by a greedy choice of bases."""

from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Array
from uflviz.optim.blocks import equal_slices, map_blocks

_NOTHING = 1e-10  # of a squared norm: a smaller share of it is rounding error
_BLOCK, _BLOCK_NUMBERS = 2000, 4_000_000  # the most rows, and numbers in Q, of one block


def matching_pursuit(A: Array, x: Array, most: int, tolerance: float = 0.0) -> Array:
    """Return codes S (examples, bases) such that S A is close to x. The bases are A's rows.

    Each step gives every example the basis that is most correlated with its residual, and makes
    the residual orthogonal to all its bases by Gram-Schmidt. An example stops at `most` bases, or
    once its squared residual is at most `tolerance`.
    """
    norms = np.sqrt(np.vecdot(A, A)) + A.dtype.type(1e-30)
    unit, most = A / norms[:, None], min(most, *A.shape)
    S = np.zeros((len(x), len(A)), x.dtype)

    def work(block: slice) -> None:
        for rows, chosen, codes in _pursue(unit, x[block], most, tolerance):
            np.add.at(S[block], (rows[:, None], chosen), codes / norms[chosen])

    size = max(1, min(_BLOCK, _BLOCK_NUMBERS // (most * A.shape[1])))
    list(map_blocks(work, equal_slices(len(x), -(-len(x) // size) or 1)))
    return S


def _pursue(A: Array, x: Array, most: int, tolerance: float) -> Iterator[tuple[Array, ...]]:
    """Yield the rows that each step finishes, with their bases and codes. A's rows have norm 1."""
    energy = np.vecdot(x, x)
    enough = np.maximum(tolerance, _NOTHING * energy)
    rows = np.flatnonzero(energy > enough)
    r = x[rows]
    # For each example: its bases, an orthonormal Q = T A[chosen], and the codes of those bases.
    chosen, s = np.empty((len(r), 0), np.intp), np.empty((len(r), 0), x.dtype)
    Q, T = np.empty((len(r), 0, A.shape[1]), x.dtype), np.empty((len(r), 0, 0), x.dtype)
    for count in range(1, most + 1):
        if not len(rows):
            break
        best = np.abs(r @ A.T).argmax(1)
        overlaps = np.matvec(Q, A[best])
        q = A[best] - np.vecmat(overlaps, Q)
        t = np.column_stack([-np.vecmat(overlaps, T), np.ones(len(r), x.dtype)])
        length = np.sqrt(np.vecdot(q, q))
        independent = length > 1e-3  # otherwise the bases can explain no more of this example
        scale = (independent / np.maximum(length, 1e-3))[:, None]
        q, t = q * scale, t * scale
        step = np.vecdot(r, q)[:, None]
        r = r - step * q
        chosen, s = np.column_stack([chosen, best]), np.column_stack([s, np.zeros_like(step)])
        s += step * t

        going = independent & (np.vecdot(r, r) > enough[rows]) & (count < most)
        if not going.all():
            yield rows[~going], chosen[~going], s[~going]
            rows, r, chosen, s, Q, T, q, t = (a[going] for a in (rows, r, chosen, s, Q, T, q, t))
        Q = np.concatenate([Q, q[:, None]], 1)
        earlier = np.concatenate([T, np.zeros((len(r), count - 1, 1), x.dtype)], 2)
        T = np.concatenate([earlier, t[:, None]], 1)
