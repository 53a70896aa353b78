"""Watch features being learned, and steer the learning by hand."""

from uflviz.errors import Cancelled, InputError, TrainingError, UflvizError
from uflviz.runs.api import compare, compare_methods, explain, lesson, load, start, sweep, train
from uflviz.runs.figures import export_page
from uflviz.runs.run import DataMissing, Run

__all__ = [
    "Cancelled",
    "DataMissing",
    "InputError",
    "Run",
    "TrainingError",
    "UflvizError",
    "compare",
    "compare_methods",
    "explain",
    "export_page",
    "lesson",
    "load",
    "start",
    "sweep",
    "train",
]
