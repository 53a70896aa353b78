"""Loading at scale: time, peak memory, and the longest wait of a thread beside the loader.

Each case runs in a new process, so that imports count and the peak is its own.
"""

import multiprocessing
import os
import resource
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from harness import Result, timed

import uflviz
from uflviz.bundled import resource as bundled
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.prepare import prepare

PATCHES = Recipe("photos", "squash", 8, 10_000, whiten=True)
DIGITS = Recipe("digits", "unit", count=10_000)


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # Linux's ru_maxrss includes the parent's
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def load(source, recipe, warm):
    """Prepare the data in a thread, as the window does, while this one ticks."""
    if warm:
        prepare(Origin(source), recipe, 1)
    outcome, stall = [], 0
    thread = threading.Thread(
        target=lambda: outcome.extend(timed(lambda: prepare(Origin(source), recipe, 0)))
    )
    thread.start()
    while thread.is_alive():
        stall = max(stall, timed(lambda: time.sleep(0.005))[0] - 0.005)
    return outcome[0], stall, peak_megabytes()


def train(examples):
    """The loading's seconds, those of an iteration on all the patches, and the peak."""
    seconds, run = timed(lambda: uflviz.start("sparse-autoencoder", examples=examples))
    ends = []
    for state in run.steps():
        if state.metrics["sample"] == examples:
            ends.append(state.seconds)
        if len(ends) > 12:
            break
    return seconds, float(np.median(np.diff(ends))), peak_megabytes()


def apart(job, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(job, arguments)


def loading(job, source, recipe, repeats=3, warm=False):
    seconds, stalls, peaks = zip(
        *(apart(load, source, recipe, warm) for _ in range(repeats)), strict=True
    )
    note = (
        f"peak {max(peaks):.0f} MB; longest stall {1e3 * max(stalls):.0f} ms; median of {repeats}"
    )
    return Result(job, statistics.median(seconds), note=note)


def job_data():
    yield loading("load 10,000 patches of the bundled photos", None, PATCHES, 5)
    yield loading("the same again, with another seed", None, PATCHES, warm=True)
    yield loading("load 10,000 digits and the test set", None, DIGITS)
    yield loading("load all of MNIST", None, Recipe("digits", "unit"))
    with tempfile.TemporaryDirectory() as folder, np.load(bundled("mnist.npz")) as mnist:
        path = Path(folder, "digits.csv")
        rows = np.column_stack([mnist["y_test"], mnist["x_test"].reshape(-1, 784)])
        np.savetxt(path, rows, "%d", ",")
        yield loading("load 10,000 digits from CSV", path, DIGITS, 1)


def job_many_patches():
    for examples in (10_000, 100_000, 1_000_000):
        seconds, iteration, peak = apart(train, examples)
        each = 1e9 * iteration / examples
        note = f"{each:.0f} ns a patch; cut in {seconds:.2f} s; peak {peak:.0f} MB"
        yield Result(f"an iteration on {examples:,} patches", iteration, note=note)


def job_photo_folder():
    """Ten JPEGs of 4,000 × 3,000, tiled from the bundled photos, under fifty names each."""
    from PIL import Image

    with tempfile.TemporaryDirectory() as folder:
        for source in sorted(bundled("photos").iterdir()):
            path = Path(folder, f"{source.stem}.jpg")
            tiles = np.tile(Image.open(source).convert("RGB"), (10, 9, 1))
            Image.fromarray(tiles[:3000, :4000]).save(path, quality=90)
            for copy in range(49):
                os.link(path, path.with_stem(f"{source.stem} {copy}"))
        yield loading("load a folder of 500 twelve-megapixel JPEGs", Path(folder), PATCHES, 1)
