"""Every preset of every experiment, shrunk to train in a blink."""

import atexit
import functools
import tempfile
from pathlib import Path

import numpy as np

import uflviz
from uflviz import methods
from uflviz.data import builtin

PRESETS = [(e.name, preset.name) for e in methods.every() for preset in e.presets]
# The manual's examples of an experiment in the user's own file.
EXAMPLES = [str(path) for path in sorted(Path(__file__).parents[1].glob("docs/*_autoencoder.py"))]
SMALL = {"hidden": 9, "examples": 300, "iterations": 6, "batch": 50}
# These fit pictures of 8 x 10, and are spared convolving all 10,000 test digits.
CONVOLVING = {
    "convolution-and-pooling": {"patch": 4, "regions": 2},
    "convolutional-stack": {"kernel": (3, 2), "pool": (2, 1), "dense": 9, "pretraining_share": 0.5},
}


@functools.cache
def few_digits():
    """Return a file of 120 training digits and 40 test digits, at half their size."""
    parts, arrays = builtin.digits(120).parts, {}
    for name, count in (("train", 120), ("test", 40)):
        arrays[f"x_{name}"] = parts[name].images[:count, ::2, ::2]
        arrays[f"y_{name}"] = parts[name].labels[:count]
    folder = tempfile.TemporaryDirectory()
    atexit.register(folder.cleanup)
    np.savez(path := Path(folder.name) / "digits.npz", **arrays)
    return path


def small_settings(name, preset=None):
    defaults = methods.find(name).defaults(preset).values
    small = {key: value for key, value in SMALL.items() if key in defaults}
    if isinstance(defaults.get("hidden"), tuple):
        small["hidden"] = (9,) * len(defaults["hidden"])
    return small | CONVOLVING.get(methods.find(name).name, {})


def small_run(name, preset=None, **options):
    if methods.find(name).name in CONVOLVING:
        options.setdefault("data", few_digits())
    return uflviz.start(name, preset=preset, **small_settings(name, preset) | options)
