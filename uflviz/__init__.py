"""Watch features being learned, and steer the learning by hand."""

from uflviz.errors import InputError, TrainingError, UflvizError
from uflviz.runs.api import load, start, train
from uflviz.runs.run import Run

__all__ = ["InputError", "Run", "TrainingError", "UflvizError", "load", "start", "train"]
