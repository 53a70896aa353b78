"""The program that calls a function of the user's Python file, in a process of its own.

It is run as a script, and imports nothing from uflviz. `code_process.py` describes the exchange.
"""

import copy
import os
import pickle
import runpy
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class Struct(dict[str, Any]):
    """MATLAB's struct. Its fields can be read as items or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no field {name}. The fields are: {', '.join(self)}.")
        return self[name]


def _numbers(value: Any) -> Any:
    """Return an array, or the name of the value's type if it holds no numbers."""
    value = value.detach().cpu().numpy() if hasattr(value, "detach") else value  # a tensor
    try:
        array = np.asarray(value)
    except ValueError:  # a list of arrays of several shapes
        return type(value).__name__
    return array if array.dtype.kind in "iufc" else type(value).__name__


def _failure(error: BaseException, folder: Path) -> dict[str, Any]:
    """Return the error's message, and the innermost line in one of the user's own files."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError):
        places, message = [*places, (error.filename or "", error.lineno)], error.msg
    own = [place for place in places if Path(place[0]).parent == folder] or [("", 0)]
    return {"error": f"{type(error).__name__}: {message}", "file": own[-1][0], "line": own[-1][1]}


def serve(file: Path, name: str, exchange: Path, marker: str) -> None:
    requests, answers = os.dup(0), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # so that `input` fails at once
    sys.argv, sys.path[:0] = [str(file)], [str(file.parent)]

    def answer(work: Callable[[], dict[str, Any]]) -> None:
        try:
            reply = work()
        except BaseException as error:
            reply = _failure(error, file.parent)
        (exchange / "reply").write_bytes(pickle.dumps(reply))
        os.write(answers, marker.encode())

    names: dict[str, Any] = {}
    held: dict[str, Any] = {}

    def load() -> dict[str, Any]:
        names.update(runpy.run_path(str(file), run_name=file.stem + "_checked"))
        return {"found": callable(names.get(name))}

    def call() -> dict[str, Any]:
        held.update(pickle.loads((exchange / "request").read_bytes()))
        fresh = copy.deepcopy(list(held.values()))  # the function may overwrite its arguments
        result = names[name](*(Struct(x) if isinstance(x, dict) else x for x in fresh))
        if not (isinstance(result, tuple | list) and len(result) == 2):
            return {}
        return {"cost": _numbers(result[0]), "gradient": _numbers(result[1])}

    answer(load)
    while os.read(requests, 1):
        answer(call)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), sys.argv[4])
