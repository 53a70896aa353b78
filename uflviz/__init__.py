"""Watch features being learned, and steer the learning by hand."""

from importlib import import_module
from typing import TYPE_CHECKING

from uflviz.errors import Cancelled, InputError, TrainingError, UflvizError

if TYPE_CHECKING:
    from uflviz.api import compare, compare_methods, explain, lesson, load, start, sweep, train
    from uflviz.reports.figures import export_page
    from uflviz.runs.run import DataMissing, Run
else:

    def __getattr__(name):
        """NumPy loads only now, so a command or a worker can first set itself up."""
        if name not in __all__:
            raise AttributeError(f"module 'uflviz' has no attribute {name!r}")
        homes = {"export_page": "reports.figures", "DataMissing": "runs.run", "Run": "runs.run"}
        return getattr(import_module(f"uflviz.{homes.get(name, 'api')}"), name)

    def __dir__():
        return __all__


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
