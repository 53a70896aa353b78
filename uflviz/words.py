"""Sizes and counts, as messages write them."""

from collections.abc import Sequence


def size_text(shape: Sequence[int]) -> str:
    """Return text such as "28 × 28"."""
    return " × ".join(map(str, shape))


def counted(count: int, noun: str) -> str:
    """Return text such as "1 class" or "1,000 patches"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun[-1] in "sh" else "s")
