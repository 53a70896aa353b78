"""Every preset of every experiment, shrunk to train in a blink."""

from pathlib import Path

import uflviz
from uflviz import methods

PRESETS = [(e.name, preset.name) for e in methods.every() for preset in e.presets]
# The manual's examples of an experiment in the user's own file.
EXAMPLES = [str(path) for path in sorted(Path(__file__).parents[1].glob("docs/*_autoencoder.py"))]
SMALL = {"hidden": 9, "examples": 300, "iterations": 6, "batch": 50}


def small_settings(name, preset=None):
    defaults = methods.find(name).defaults(preset).values
    small = {key: value for key, value in SMALL.items() if key in defaults}
    if isinstance(defaults.get("hidden"), tuple):
        small["hidden"] = (9,) * len(defaults["hidden"])
    return small


def small_run(name, preset=None, **options):
    return uflviz.start(name, preset=preset, **small_settings(name, preset) | options)
