"""Watch features being learned, and steer the learning by hand."""

from uflviz.errors import Cancelled, InputError, TrainingError, UflvizError
from uflviz.runs.api import load, start, sweep, train
from uflviz.runs.run import DataMissing, Run

__all__ = [
    "Cancelled",
    "DataMissing",
    "InputError",
    "Run",
    "TrainingError",
    "UflvizError",
    "load",
    "start",
    "sweep",
    "train",
]
