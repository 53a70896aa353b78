"""Every preset, on a tiny input and on ten times the usual one, through all three interfaces.

Each stage gets a few iterations, so the times are mostly what surrounds training: start-up,
loading, the final figures and the files. The window needs X11.
"""

import itertools
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import window
from harness import Result, timed

import uflviz
from uflviz import methods, progress

ITERATIONS = 5


def padded_digits(path, count, height, width):
    """Labelled digits in a shape that nothing was tuned to."""
    if not path.exists():
        data, arrays = uflviz.start("softmax").dataset, {}
        for name, split, size in (("train", data.train, count), ("test", data.test, count // 6)):
            rows = np.arange(size) % len(split.x)
            pictures = (255 * split.x).astype(np.uint8).reshape(-1, 28, 28)[rows]
            border = ((0, 0), (0, height - 28), (0, width - 28))
            arrays |= {f"x_{name}": np.pad(pictures, border), f"y_{name}": split.y[rows]}
        np.savez(path, **arrays)
    return path


def tiny(experiment, preset, folder):
    return {"examples": 60, "hidden": 9}


def tenfold(experiment, preset, folder):
    """Three times the examples, and 1.8 times the pixels and the units."""
    usual = experiment.defaults(preset)
    values, recipe = usual.values, experiment.recipe(usual)
    options = {"examples": 3 * values["examples"]}
    if recipe.patch:
        options["patch"] = round(1.34 * recipe.patch)
    else:
        count = min(options["examples"] or math.inf, 180_000)
        options["data"] = padded_digits(Path(folder, f"{count}.npz"), count, 36, 39)
    if hidden := values.get("hidden"):
        first = hidden[0] if isinstance(hidden, tuple) else hidden
        options["hidden"] = round((1.8 * first) ** 0.5) ** 2  # a square suits every mosaic
    if values.get("rules") == "course":  # its table of random numbers is no larger
        options["hidden"] = 200
    return options


def through_python(name, options):
    """The seconds in all, those of training, and the longest wait for a chance to cancel."""
    checks = [time.perf_counter()]
    control = progress.Control()
    control.check = lambda: checks.append(time.perf_counter())
    with progress.controlled_by(control):
        run = uflviz.train(name, **options)
        run.results()
        progress.check()
    deaf = max(later - sooner for sooner, later in itertools.pairwise(checks))
    return checks[-1] - checks[0], run.state.seconds, deaf


def cases(sized, folder):
    for experiment in methods.every():
        for preset in experiment.presets:
            usual = experiment.defaults(preset.name).values
            options = {"iterations": ITERATIONS, **sized(experiment, preset.name, folder)}
            options = {key: value for key, value in options.items() if key in (*usual, "data")}
            if isinstance(usual.get("hidden"), tuple):
                options["hidden"] = ",".join([str(options["hidden"])] * len(usual["hidden"]))
            yield experiment.name, {"preset": preset.name, **options}


def measured(sized):
    with tempfile.TemporaryDirectory() as folder:
        for name, options in cases(sized, folder):
            flags = [str(word) for key, value in options.items() for word in (f"--{key}", value)]
            seconds, training, deaf = through_python(name, options)
            command = [sys.executable, "-m", "uflviz", "train"]
            command += [name, *flags, "--force", "--out", Path(folder, "out")]
            command_line, _ = timed(lambda command=command: subprocess.check_output(command))
            seen = window.watch(window.finish, "open", name, *flags)
            note = (
                f"training {training:.2f} s; deaf to cancel for {deaf:.2f} s; command line "
                f"{command_line:.2f} s; window {seen['finished']:.2f} s, "
                f"longest stall {1000 * seen['stall']:.0f} ms"
            )
            yield Result(f"`{name}` `{options['preset']}`, {sized.__name__}", seconds, note=note)


def job_presets_tiny():
    yield from measured(tiny)


def job_presets_tenfold_long():
    yield from measured(tenfold)
