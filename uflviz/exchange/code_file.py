"""The file that the user names with --code, and which of its functions answers which assignment."""

import ast
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from uflviz import methods
from uflviz.errors import InputError
from uflviz.exchange.code_process import failure_at, octave_functions
from uflviz.files import as_path
from uflviz.training.assignment import Assignment
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

SUFFIXES = (".py", ".m")


@dataclass(frozen=True)
class CodeFile:
    path: Path
    function: str = ""  # if the user has named one

    @classmethod
    def named(cls, text: str | os.PathLike[str]) -> Self:
        """Return the file for FILE or FILE:FUNCTION. Nothing in it is run."""
        file, _, function = str(text).rpartition(":")
        if not (file and function.isidentifier()):
            file, function = str(text), ""
        path = as_path(file).resolve()
        if path.suffix not in SUFFIXES:
            raise InputError(f"Your code must be a .py or a .m file, and {path.name} is neither.")
        if not path.is_file():
            raise InputError(f"There is no file {file}.")
        return cls(path, function)

    def answers(self, experiment: Experiment, settings: Settings) -> dict[str, list[Assignment]]:
        """Return the functions to check, each with the assignments that it may be meant for."""
        every = experiment.assignments
        if not every:
            able = ", ".join(each.name for each in methods.every() if each.assignments)
            raise InputError(f"{experiment.name} has no exercise to check. These have: {able}.")
        suited = [each for each in every if each.suits(settings)] or list(every)
        # An assignment's name is enough, if it has a preset to say what it is for.
        by_name = {_plain(each.function): [each] for each in every if each.preset or each in suited}
        names = [self.function] if self.function else self._candidates(suited, [*by_name])
        return {name: by_name.get(_plain(name), suited) for name in names}

    def _candidates(self, suited: Sequence[Assignment], known: Sequence[str]) -> list[str]:
        """Return the functions with an exercise's name, or else the one with its arguments."""
        arities, wanted = self._arities(), suited[0]
        if named := [name for name in arities if _plain(name) in known]:
            own = [name for name in named if _plain(name) in [_plain(a.function) for a in suited]]
            return own or named
        fitting = [name for name, counts in arities.items() if len(wanted.arguments) in counts]
        if len(fitting) == 1:
            return fitting
        if fitting:
            raise InputError(
                f"{self.path.name} has several such functions: {', '.join(fitting)}. Name one, as "
                f"in {self.path.name}:{fitting[0]}, or call it {wanted.function}."
            )
        raise InputError(f"{self.path.name} has no function like {signature(wanted)}.")

    def _arities(self) -> dict[str, range]:
        """Return how many arguments each function takes that can be called from outside."""
        try:
            source = self.path.read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read {self.path}: {error.strerror}.") from error
        if self.path.suffix == ".m":
            arities, main = octave_functions(source)
            stem = self.path.stem  # Octave calls a file's main function by the file's name
            return {stem if stem.isidentifier() else main: arities[main]} if main else arities
        try:
            body = ast.parse(source).body
        except (SyntaxError, ValueError) as error:
            line, message = getattr(error, "lineno", 0) or 0, getattr(error, "msg", error)
            raise failure_at(self.path, line, f"{type(error).__name__}: {message}") from error
        arities = {}
        for node in (node for node in body if isinstance(node, ast.FunctionDef)):
            count = len(node.args.posonlyargs + node.args.args)
            arities[node.name] = range(count - len(node.args.defaults), count + 1)
        return arities


def signature(assignment: Assignment) -> str:
    return f"{assignment.function}({', '.join(assignment.arguments)})"


def _plain(name: str) -> str:
    """Return the name in a form that is the same for camelCase and snake_case."""
    return name.replace("_", "").lower()
