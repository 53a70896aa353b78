"""Refusing a job that cannot fit, before anything is allocated."""

from uflviz.errors import InputError


def require_memory(size: float, job: str, remedy: str) -> None:
    """Raise InputError if `size` bytes are over half of this machine's memory."""
    import psutil

    limit = psutil.virtual_memory().total / 2
    if size > limit:
        raise InputError(
            f"{job} would need {size / 1e9:,.1f} GB, and the limit is half of this machine's "
            f"memory, {limit / 1e9:,.1f} GB. {remedy}"
        )
