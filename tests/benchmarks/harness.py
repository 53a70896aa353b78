"""What the benchmark's jobs share: medians, the floor of matrix products, and the report's rows."""

import functools
import statistics
import time
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Result:
    job: str
    ours: float  # seconds
    peer: float | None = None  # seconds, to the same quality
    flops: float | None = None  # in the matrix products that ours did
    note: str = ""

    def row(self):
        peer = f"{self.peer:.3g} s | {self.peer / self.ours:.1f}x" if self.peer else " | "
        floor = f"{self.flops / product_rate() / self.ours:.0%}" if self.flops else ""
        return f"| {self.job} | {self.ours:.3g} s | {peer} | {floor} | {self.note} |"


def timed(work):
    """The seconds that `work()` takes, and what it gives."""
    began = time.perf_counter()
    outcome = work()
    return time.perf_counter() - began, outcome


def fastest(work, repeats=3):
    """Return the least seconds that `work()` takes in some tries, and what it gives."""
    return min((timed(work) for _ in range(repeats)), key=lambda pair: pair[0])


def fastest_peer(work, repeats=3):
    """Return the same at the better thread count, since NumPy's and SciPy's pools may fight."""
    with threadpool_limits(1):
        alone = fastest(work, repeats)
    return min(alone, fastest(work, repeats), key=lambda pair: pair[0])


def median_seconds(work, repeats):
    return statistics.median(timed(work)[0] for _ in range(repeats))


@functools.cache
def product_rate():
    """This machine's float32 operations a second, in a large product on all cores."""
    a = np.ones((2000, 2000), np.float32)
    return 2 * len(a) ** 3 / min(timed(lambda: a @ a)[0] for _ in range(5))
