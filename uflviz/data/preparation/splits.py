"""Which examples train, validate and test."""

from dataclasses import dataclass

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Recipe
from uflviz.data.readers.contents import counted

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Choice:
    """The indices of one split's examples, in the part of the data that they come from."""

    part: str
    indices: Array


def ranks(labels: Array) -> Array:
    """For each example, how many of its class come before it."""
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    rank = np.empty(len(labels), np.intp)
    rank[order] = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
    return rank


def _divide(pool: Array, labels: Array, keep: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """`keep` of the pool and the rest, each class in proportion and none left without one."""
    pool = rng.permutation(pool)
    own = labels[pool]
    rank = ranks(own)
    position = np.where(rank == 0, 0, (rank + 0.5) / np.bincount(own)[own])
    pool = pool[np.argsort(position, kind="stable")]
    return np.sort(pool[:keep]), np.sort(pool[keep:])


def choose(
    labels: dict[str, Array], labelled: bool, recipe: Recipe, seed: int, keep_order: bool
) -> tuple[dict[str, Choice], list[str]]:
    """The splits, and words for what was held out. `labels` are all 0 if there are none."""
    rng, y = np.random.default_rng(seed), labels["train"]
    chosen = {part: Choice(part, np.arange(len(own))) for part, own in labels.items()}
    pool, words = chosen["train"].indices, []

    def hold_out(split: str, share: float) -> Array:
        classes = len(np.unique(y[pool]))
        keep = max(classes, len(pool) - max(1, round(share * len(pool))))
        kept, rest = _divide(pool, y, keep, rng)
        if len(rest):
            chosen[split] = Choice("train", rest)
            words.append(f"{counted(len(rest), 'other')} held out as a {split} set")
        return kept

    if labelled and "test" not in chosen and (recipe.labelled or recipe.validation or recipe.exact):
        pool = hold_out("test", TEST_SHARE)
    if 0 < recipe.count < len(pool):
        pool = pool[: recipe.count] if keep_order else _divide(pool, y, recipe.count, rng)[0]
    if recipe.validation and "validation" not in chosen:
        pool = hold_out("validation", recipe.validation)
    # Any run of examples should be a fair sample, which is untrue of a set sorted by class.
    changes = np.count_nonzero(np.diff(y[pool]))
    if labelled and not keep_order and changes < len(pool) / 4:
        pool = rng.permutation(pool)
    return chosen | {"train": Choice("train", pool)}, words
