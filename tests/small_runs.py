"""Every preset of every experiment, shrunk to train in a blink."""

import uflviz
from uflviz import methods

PRESETS = [(e.name, preset.name) for e in methods.every() for preset in e.presets]
SMALL = {"hidden": 9, "examples": 300, "iterations": 6, "epochs": 1, "batch": 50}


def small_settings(name, preset=None):
    defaults = methods.find(name).defaults(preset).values
    small = {key: value for key, value in SMALL.items() if key in defaults}
    if isinstance(defaults.get("hidden"), tuple):
        small["hidden"] = (9,) * len(defaults["hidden"])
    return small


def small_run(name, preset=None, **options):
    return uflviz.start(name, preset=preset, **small_settings(name, preset) | options)
