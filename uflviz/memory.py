"""Refusing a job that cannot fit in memory, before anything is allocated."""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from uflviz.errors import InputError

_OWN_CGROUPS, _CGROUP_ROOT = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def require_memory(size: float, job: str, remedy: str) -> None:
    """Raise InputError if `size` bytes are more than one job may use.

    That is half of the machine's memory, of the container's limit or of the process's own limit,
    whichever is least, and no more than is left under the process's limit.
    """
    limit, reason = min(_limits())
    if size > limit:
        raise InputError(
            f"{job} would need {size / 1e9:,.1f} GB, and the limit is {reason}, "
            f"{limit / 1e9:,.1f} GB. {remedy}"
        )


def _limits() -> Iterator[tuple[float, str]]:
    """Yield each limit in bytes, with its description."""
    import psutil

    yield psutil.virtual_memory().total / 2, "half of this machine's memory"
    yield _container_limit() / 2, "half of this container's memory"
    if sys.platform == "linux":  # other systems lack these limits, or do not enforce them
        process = psutil.Process()
        for kind, use, flag in ((psutil.RLIMIT_AS, "vms", "v"), (psutil.RLIMIT_DATA, "data", "d")):
            if (cap := process.rlimit(kind)[0]) != psutil.RLIM_INFINITY:
                name = f"the memory that this process may use (ulimit -{flag})"
                yield cap / 2, f"half of {name}"
                yield cap - getattr(process.memory_info(), use), f"what is left of {name}"


@cache
def _container_limit() -> float:
    """Return the least memory limit of this process's cgroup and of those above it, in bytes.

    Docker, Kubernetes, Slurm and systemd all set their limits there.
    """
    limit = math.inf
    for line in _OWN_CGROUPS.read_bytes().splitlines() if _OWN_CGROUPS.exists() else ():
        _, controllers, group = line.decode(errors="surrogateescape").split(":", 2)
        if not controllers:  # version 2
            root, name = _CGROUP_ROOT, "memory.max"
        elif "memory" in controllers.split(","):
            root, name = _CGROUP_ROOT / "memory", "memory.limit_in_bytes"
        else:
            continue
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # a group without a limit has no file, or "max"
                limit = min(limit, int((root / folder / name).read_text()))
    return limit
