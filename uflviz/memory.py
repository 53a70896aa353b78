"""Refusing a job that cannot fit, before anything is allocated."""

from functools import cache

from uflviz.errors import InputError


@cache
def _total() -> int:
    import psutil

    return psutil.virtual_memory().total


def require_memory(size: float, job: str, remedy: str) -> None:
    """Raise InputError if `size` bytes are over half of this machine's memory."""
    if size > (limit := _total() / 2):
        raise InputError(
            f"{job} would need {size / 1e9:,.1f} GB, and the limit is half of this machine's "
            f"memory, {limit / 1e9:,.1f} GB. {remedy}"
        )
