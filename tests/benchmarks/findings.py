"""Analyses and exports, on a small run and on a large one."""

import tempfile
from functools import partial
from pathlib import Path

from harness import Result, median_seconds

import uflviz
from uflviz.analysis.gabor import fit_gabors


def job_gabor():
    for patch in (8, 16):
        filters = uflviz.train("sparse-coding", patch=patch, iterations=30).filters
        seconds = median_seconds(partial(fit_gabors, filters), 3)
        yield Result(f"Gabor fit of 121 filters of {patch} × {patch}", seconds)


def job_findings():
    """The slowest report and the slowest export of each run."""
    for title, name, options in (
        ("25 units of 8 × 8", "sparse-autoencoder", {}),
        (
            "1,200 bases of 14 × 14",
            "sparse-coding",
            {"hidden": 1200, "patch": 14, "iterations": 20},
        ),
        ("2,000 units of 28 × 28", "denoising-autoencoder", {"hidden": 2000, "iterations": 100}),
    ):
        run = uflviz.train(name, **options)
        with tempfile.TemporaryDirectory() as folder:
            suffixes = ("jpg", "gif", "svg", "csv", "mat")
            exports = {f".{s}": partial(run.export, Path(folder, f"out.{s}")) for s in suffixes}
            reports = {view: partial(run.report, view) for view in ("population", "units", "unit")}
            for kind, work in (("export", exports), ("report", reports | {"verdict": run.verdict})):
                seconds = {key: median_seconds(job, 1) for key, job in work.items()}
                note = ", ".join(f"{key} {value:.2f} s" for key, value in seconds.items())
                yield Result(f"slowest {kind}, {title}", max(seconds.values()), note=note)
