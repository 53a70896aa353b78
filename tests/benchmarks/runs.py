"""What a run costs beyond its training: a sweep, and a checkpoint."""

import tempfile
from pathlib import Path

from harness import Result, median_seconds, timed

import uflviz


def job_sweep():
    grid = {"beta": [0, 0.3, 1, 3, 10], "lambda": [1e-6, 1e-5, 1e-4, 1e-3, 1e-2]}
    with tempfile.TemporaryDirectory() as folder:
        seconds, cells = timed(lambda: uflviz.sweep("sparse-autoencoder", grid, folder))
    note = f"the cells trained for {sum(cell.seconds for cell in cells):.1f} s in all"
    yield Result("sweep, 5 x 5 of exercise", seconds, note=note)


def job_checkpoint():
    run = uflviz.train("sparse-autoencoder", preset="digits", examples=500, iterations=40)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "run.npz")
        seconds = median_seconds(lambda: run.save(path), 5)
        note = f"{path.stat().st_size / 1e6:.0f} MB, written beside the training"
    yield Result("checkpoint, digits", seconds, note=note)
