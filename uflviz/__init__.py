"""Watch features being learned, and steer the learning by hand."""

from importlib import import_module
from typing import TYPE_CHECKING

from uflviz.errors import Cancelled, DataMissing, InputError, TrainingError, UflvizError

if TYPE_CHECKING:
    from uflviz.api import compare, compare_methods, explain, lesson, load, start, sweep, train
    from uflviz.methods.sparse_coding.restoration.denoising import denoise
    from uflviz.methods.sparse_coding.restoration.inpainting import inpaint
    from uflviz.reports.figures import export_page
    from uflviz.run import Run
    from uflviz.viewing import show, watch
else:

    def __getattr__(name):
        """Import a name on first use.

        NumPy loads only now, so a command or a worker can first set itself up.
        """
        if name not in __all__:
            raise AttributeError(f"module 'uflviz' has no attribute {name!r}")
        homes = {
            "denoise": "methods.sparse_coding.restoration.denoising",
            "export_page": "reports.figures",
            "inpaint": "methods.sparse_coding.restoration.inpainting",
            "show": "viewing",
            "watch": "viewing",
        }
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
    "denoise",
    "explain",
    "export_page",
    "inpaint",
    "lesson",
    "load",
    "show",
    "start",
    "sweep",
    "train",
    "watch",
]
