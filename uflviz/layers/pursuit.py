"""Orthogonal matching pursuit: sparse codes by a greedy choice of bases."""

from collections.abc import Iterator

import numpy as np

from uflviz.arrays import Array
from uflviz.blocks import equal_slices, map_blocks

_ROUNDING = 8  # a squared residual is known to this many epsilons of the example's squared norm
_DEPENDENT = 1e-5  # a basis whose squared distance from the span of others is less adds nothing
_BLOCK, _BLOCK_NUMBERS = 2000, 1_000_000  # the most rows, and numbers in U, of one block


def matching_pursuit(A: Array, x: Array, most: int, tolerance: float = 0.0) -> Array:
    """Return codes S (examples, bases) such that S A is close to x. The bases are A's rows.

    Each step gives every example the basis that is most correlated with its residual, and makes
    the residual orthogonal to all its bases by Gram-Schmidt. An example stops at `most` bases, or
    once its squared residual is at most `tolerance`.
    """
    norms = np.sqrt(np.vecdot(A, A)) + A.dtype.type(1e-30)
    unit, most = A / norms[:, None], min(most, *A.shape)
    G, S = unit @ unit.T, np.zeros((len(x), len(A)), x.dtype)

    def work(block: slice) -> None:
        energy = np.vecdot(x[block], x[block])
        enough = np.maximum(tolerance, _ROUNDING * np.finfo(x.dtype).eps * energy)
        for rows, chosen, codes in _pursue(G, x[block] @ unit.T, energy, most, enough):
            np.add.at(S[block], (rows[:, None], chosen), codes / norms[chosen])

    numbers = _BLOCK_NUMBERS * (6 if tolerance else 1)  # with a tolerance, most rows stop early
    size = max(1, min(_BLOCK, numbers // (most * len(A))))
    list(map_blocks(work, equal_slices(len(x), -(-len(x) // size) or 1)))
    return S


def _pursue(
    G: Array, c: Array, energy: Array, most: int, enough: Array
) -> Iterator[tuple[Array, ...]]:
    """Yield the rows that each step finishes, with their bases and codes.

    G is A A^T for bases of norm 1. The residuals r are never formed: only their correlations
    c = r A^T and their squared norms are updated, which needs no product with A.
    """
    rows = np.flatnonzero(energy > enough)
    c, energy = c[rows], energy[rows]
    # An example's bases span an orthonormal Q = T A[chosen]. U = Q A^T, and z = Q x.
    chosen, z = np.empty((most, len(c)), np.intp), np.empty((most, len(c)), c.dtype)
    U, T = np.empty((most, *c.shape), c.dtype), np.zeros((most, len(c), most), c.dtype)
    for k in range(most):
        if not len(rows):
            break
        each, best = np.arange(len(c)), np.abs(c).argmax(1)
        overlaps = U[:k, each, best]
        squared_length = 1 - np.square(overlaps).sum(0)
        independent = squared_length > _DEPENDENT  # otherwise no basis can explain more
        scale = independent / np.sqrt(np.maximum(squared_length, _DEPENDENT))
        u = G.take(best, 0, U[k], "clip")
        u -= np.einsum("kn,knb->nb", overlaps, U[:k])
        u *= scale[:, None]
        T[k], T[k, :, k] = np.einsum("kn,knj->nj", -scale * overlaps, T[:k]), scale
        chosen[k], z[k] = best, scale * c[each, best]
        c -= z[k, :, None] * u
        energy -= z[k] ** 2

        going = independent & (energy > enough[rows]) & (k + 1 < most)
        if not going.all():
            codes = np.einsum("kn,knj->nj", z[: k + 1, ~going], T[: k + 1, ~going, : k + 1])
            yield rows[~going], chosen[: k + 1, ~going].T, codes
            rows, c, energy = rows[going], c[going], energy[going]
            for a in (chosen, z, U, T):
                a[: k + 1, : len(c)] = a[: k + 1, going]
            chosen, z, U, T = (a[:, : len(c)] for a in (chosen, z, U, T))
