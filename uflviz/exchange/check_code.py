"""Check the user's own cost function against an exercise, and say what is wrong with it."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np

from uflviz import progress
from uflviz.analysis.pages import Page, Table
from uflviz.arrays import Array
from uflviz.exchange.code_diagnosis import (
    COST,
    GRADIENT,
    LEFT_OUT,
    NEGATED,
    RIGHT,
    TOGETHER,
    Diagnosis,
    Packing,
    Part,
    term_by_term,
)
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.code_process import CodeFailed, CodeProcess
from uflviz.training.assignment import Assignment, Case, Given
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

CALL_SECONDS = 10.0  # for a case of a few dozen numbers
_SIZES = ((9, 4, 7), (16, 6, 11))  # inputs, units and examples: all differ, so no mix-up is hidden
_MOST_BUGS = 2  # in one term's cost or gradient
_MISPACKED = "The gradient is right, but it is packed in another way than theta is unpacked."


@dataclass(frozen=True)
class Caller:
    """Calls the user's function with the arguments of an assignment."""

    process: CodeProcess
    assignment: Assignment
    first_label: int

    def prepared(self, given: Given) -> Given:
        return (
            {**given, "labels": given["labels"] + self.first_label} if "labels" in given else given
        )

    def __call__(self, case: Case, packing: Packing, seconds: float) -> tuple[float, Array]:
        """Return the cost, and the gradient as a vector. A matrix is unrolled by column."""
        theta: Any = packing.pack(case.weights, case.weights)
        if not self.assignment.packed:
            (theta,) = case.weights.values()
        arguments = {name: case.given.get(name, theta) for name in self.assignment.arguments}
        try:
            cost, gradient = self.process.call(arguments, seconds)
        except CodeFailed as failure:
            if not self.process.is_ready:  # it did not load, or did not answer
                raise
            raise CodeFailed(f"{failure}\nIt was called with {_sizes(arguments)}.") from None
        if np.squeeze(gradient).shape not in ((theta.size,), theta.shape):
            raise CodeFailed(
                f"The gradient must be a vector of {theta.size:,} numbers, one for each weight, "
                f"but it has shape {gradient.shape}."
            )
        return cost, gradient.ravel("F")


@dataclass(frozen=True)
class Checked:
    """What was found out about one function."""

    function: str
    first_label: int
    diagnosis: Diagnosis

    @property
    def passed(self) -> bool:
        return not (self.diagnosis.wrong or self._mispacked)

    @property
    def _mispacked(self) -> bool:
        return self.diagnosis.assignment.packed and self.diagnosis.reads != self.diagnosis.writes

    @property
    def headline(self) -> str:
        verdict = "is right" if self.passed else "is not right yet"
        return f"Your {self.function}() {verdict}, for the {self.diagnosis.assignment.title}."

    def table(self) -> Table:
        terms = (*self.diagnosis.assignment.terms, TOGETHER)
        rows = {term: self.diagnosis.cells(term) for term in terms}
        n, _, m = _SIZES[0]
        title = f"{self.function}: its cost and gradients, on m = {m} random examples of {n} values"
        header = ("term", *rows[TOGETHER])
        return Table(title, header, [(term, *cells.values()) for term, cells in rows.items()])

    def findings(self) -> list[str]:
        """Return a sentence or two for each bug that is proved, and for each other difference."""
        diagnosis, explained = self.diagnosis, self.diagnosis.explained(_MOST_BUGS)
        if not any(
            map(np.any, diagnosis.theirs[TOGETHER, COST] + diagnosis.theirs[TOGETHER, GRADIENT])
        ):
            return ["The cost and the gradient are still all zero."]
        places: dict[str, list[Part]] = {}
        for part in diagnosis.wrong:
            for bug in explained.get(part, ()):
                places.setdefault(_about(bug, part[0]), []).append(part)
        found = [f"{bug} This shows in {_places(parts)}." for bug, parts in places.items()]
        if unexplained := [part for part in diagnosis.wrong if part not in explained]:
            found += [self._difference(part) for part in unexplained]
            found.append("No known mistake gives exactly those numbers.")
        return found + [_MISPACKED] * self._mispacked + self._conventions()

    def _difference(self, part: Part) -> str:
        term, kind = part
        if term == TOGETHER:
            return f"With all terms on, the {kind} is not the sum of what each term gives alone."
        cells = self.diagnosis.cells(term)
        names = [name for name, cell in cells.items() if name != COST and cell != RIGHT]
        where = f" in {_listed(names)}" if names and kind == GRADIENT else ""
        return f"The {kind} of the {term} term differs{where}."

    def _conventions(self) -> list[str]:
        packing = self.diagnosis.reads
        unusual = [f"in the order {', '.join(packing.names)}"] * bool(packing.names)
        unusual += ["row by row"] * (not packing.by_column)
        remark = (
            f"It packs theta {' and '.join(unusual)}. That is not the exercise's way, but it works."
        )
        return [remark] if unusual and self.passed else []


def check_code(
    experiment: Experiment, settings: Settings, code: CodeFile, seed: int
) -> list[Checked]:
    """Check each of the file's functions for the experiment. Raise CodeFailed if one cannot run."""
    found = []
    for function, assignments in code.answers(experiment, settings).items():
        progress.report(f"Checking {function}", 0)
        with closing(CodeProcess(code.path, function)) as process:
            found.append(_best_reading(process, assignments, seed))
    return found


def checked_page(found: Sequence[Checked]) -> Page:
    lines = [line for each in found for line in (each.headline, *each.findings())]
    return Page("\n".join(lines), [[each.table()] for each in found])


def _best_reading(process: CodeProcess, assignments: Sequence[Assignment], seed: int) -> Checked:
    """Return the assignment and the conventions that best account for the function's answers."""
    readings: list[Checked] = []
    failures: list[CodeFailed] = []
    for assignment in assignments:
        rng = np.random.default_rng(seed)
        cases = [assignment.small_case(rng, *sizes) for sizes in _SIZES]
        # Python code may count its classes from 0, or from 1 as the exercise does.
        either = "labels" in assignment.arguments and not process.is_octave
        for first_label in (0, 1) if either else (1,):
            try:
                readings += _readings(Caller(process, assignment, first_label), cases)
            except CodeFailed as failure:
                failures.append(failure)
                if not process.is_ready:
                    raise
            if right := [each for each in readings if each.passed]:
                return right[0]
    if not readings:
        raise failures[0]
    return min(readings, key=lambda each: each.diagnosis.misfit())


def _readings(caller: Caller, cases: Sequence[Case]) -> list[Checked]:
    """Call the function, and return its answers as read under each packing."""
    assignment = caller.assignment

    def evaluate(case: Case, given: Given, term: str) -> tuple[float, Array]:
        cost, gradient = caller(Case(case.weights, caller.prepared(given)), Packing(), CALL_SECONDS)
        for kind, value in ((COST, np.array(cost)), (GRADIENT, gradient)):
            if not np.isfinite(value).all():
                on = "all terms" if term == TOGETHER else f"the {term} term"
                raise CodeFailed(
                    f"The {kind} is {'NaN' if np.isnan(value).any() else 'infinite'} on ordinary "
                    f"inputs, with {on} on. Look for a division by 0, or the log of a number "
                    "that is not positive."
                )
        return cost, gradient

    theirs = term_by_term(assignment, cases, evaluate)
    orders = dict.fromkeys([(), tuple(assignment.other_order)])
    packings = [Packing(order, by_column) for order in orders for by_column in (True, False)]
    found = []
    for reads in packings if assignment.packed else packings[:1]:
        for writes in packings:
            diagnosis = Diagnosis(assignment, cases, theirs, reads, writes)
            if reads == writes or not (assignment.packed and diagnosis.wrong):
                found.append(Checked(caller.process.function, caller.first_label, diagnosis))
    return found


def _sizes(arguments: Given) -> str:
    """Return the counts and the arrays' shapes, which explain the shapes in an error message."""
    return _listed(
        f"{name} = {value}" if isinstance(value, int) else f"{name} of shape {value.shape}"
        for name, value in arguments.items()
        if isinstance(value, int | np.ndarray)
    )


def _about(bug: str, term: str) -> str:
    """Return the bug's sentence. Two bugs can happen to any term, so theirs names it."""
    return bug.replace("It", f"The {term} term", 1) if bug in (LEFT_OUT, NEGATED) else bug


def _places(parts: Sequence[Part]) -> str:
    kinds = dict.fromkeys(kind for _, kind in parts)
    return _listed(f"the {kind}" for kind in kinds) + " alone" * (len(kinds) == 1)


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
