"""Which examples train, validate and test."""

import numpy as np

from uflviz.arrays import Array
from uflviz.data.dataset import Recipe
from uflviz.words import counted

TEST_SHARE = 0.2


def ranks(labels: Array) -> Array:
    """Return, for each example, how many of its class come before it."""
    order, counts = np.argsort(labels, kind="stable"), np.bincount(labels)
    rank = np.empty(len(labels), np.intp)
    rank[order] = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
    return rank


def related(examples: Array, files: Array | None) -> Array:
    """Return, for each example, the first that is linked to it by exact copies and shared files."""
    first: dict[int, int] = {}
    group = np.array([first.setdefault(hash(x.tobytes()), i) for i, x in enumerate(examples)])
    links = [] if files is None else [np.unique(files, return_inverse=True)[1], group]
    while any((group != _least(group, link)).any() for link in links):
        group = _least(_least(group, links[0]), links[1])
    return group


def _least(values: Array, keys: Array) -> Array:
    least = np.full(len(keys), len(keys))
    np.minimum.at(least, keys, values)
    return least[keys]


def _divide(pool: Array, labels: Array, keep: int, rng: np.random.Generator) -> Array:
    """Return `keep` of the pool, with each class in proportion and none left without one."""
    pool = rng.permutation(pool)
    own = labels[pool]
    rank = ranks(own)
    position = np.where(rank == 0, 0, (rank + 0.5) / np.bincount(own)[own])
    return np.sort(pool[np.argsort(position, kind="stable")][:keep])


def choose(
    labels: dict[str, Array], groups: Array, recipe: Recipe, seed: int, keep_order: bool
) -> tuple[dict[str, tuple[str, Array]], list[str]]:
    """Return the splits, and words for what was held out. Each of `groups` stays on one side.

    A split is a part of the data and indices into it. `labels` are each part's class indices,
    which are all 0 if the data has no labels.
    """
    rng, y = np.random.default_rng(seed), labels["train"]
    chosen = {part: (part, np.arange(len(own))) for part, own in labels.items()}
    pool, words, labelled = chosen["train"][1], [], y.any()

    def hold_out(split: str, share: float) -> Array:
        # The groups are divided, each counting as its first example.
        leaders = np.sort(pool[np.unique(groups[pool], return_index=True)[1]])
        keep = max(len(np.unique(y[leaders])), len(leaders) - max(1, round(share * len(leaders))))
        kept = np.isin(groups[pool], groups[_divide(leaders, y, keep, rng)])
        if not kept.all():
            chosen[split] = ("train", pool[~kept])
            words.append(f"{counted(int((~kept).sum()), 'other')} held out as a {split} set")
        return pool[kept]

    if labelled and "test" not in chosen and recipe.classifies:
        pool = hold_out("test", TEST_SHARE)
    if 0 < recipe.count < len(pool):
        pool = pool[: recipe.count] if keep_order else _divide(pool, y, recipe.count, rng)
    if recipe.validation and "validation" not in chosen:
        pool = hold_out("validation", recipe.validation)
    # Any run of examples should be a fair sample, which is untrue of a set sorted by class.
    if labelled and not keep_order and np.count_nonzero(np.diff(y[pool])) < len(pool) / 4:
        pool = rng.permutation(pool)
    return chosen | {"train": ("train", pool)}, words
