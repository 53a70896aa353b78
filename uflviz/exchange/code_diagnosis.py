"""A function's answers against the reference, term by term, and the bugs that reproduce them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np

from uflviz import progress
from uflviz.arrays import Array, Weights
from uflviz.training.assignment import Assignment, Case, Given
from uflviz.training.matlab import unpacked

COST, GRADIENT, TOGETHER = "cost", "gradient", "all terms"
RIGHT, NOT_NEEDED = "right", "not needed"  # the cells that show no fault
LEFT_OUT, NEGATED = "It is left out.", "It has the wrong sign."
_TOLERANCE = 1e-6  # of the whole cost or gradient, so that single precision passes

Part = tuple[str, str]  # a term, and COST or GRADIENT
Answers = dict[Part, list[Array]]  # a vector for each case


@dataclass(frozen=True)
class Packing:
    """How named weights lie in one vector."""

    names: Sequence[str] = ()  # by default, in the exercise's order
    by_column: bool = True

    def pack(self, weights: Weights, like: Weights) -> Array:
        pieces = (
            weights[name].ravel("F" if self.by_column else "C") for name in self.names or like
        )
        return np.concatenate(list(pieces))

    def unpack(self, vector: Array, like: Weights) -> Weights:
        shapes = {name: like[name].shape for name in self.names or like}
        found = unpacked(vector, shapes, "F" if self.by_column else "C")
        return {name: found[name] for name in like}


def term_by_term(
    assignment: Assignment,
    cases: Sequence[Case],
    evaluate: Callable[[Case, Given, str], tuple[float, Array]],
) -> Answers:
    """Return each term's cost and packed gradient: what turning it on adds to the first term's."""
    answers: Answers = {}
    scales = [scale for scale in assignment.terms.values() if scale]
    for case in cases:
        base = (0.0, np.zeros(1))
        for term, own in (*assignment.terms.items(), (TOGETHER, None)):
            off = {scale: 0.0 for scale in scales if own is not None and scale != own}
            cost, gradient = evaluate(case, {**case.given, **off}, term)
            base = base if own else (0.0, np.zeros(1))
            answers.setdefault((term, COST), []).append(np.array([cost - base[0]]))
            answers.setdefault((term, GRADIENT), []).append(gradient - base[1])
            base = base if own else (cost, gradient)
    return answers


@dataclass(frozen=True)
class Diagnosis:
    """The user's answers, if their function reads and writes its vectors in these packings."""

    assignment: Assignment
    cases: Sequence[Case]  # the function was given their weights in the exercise's packing
    theirs: Answers
    reads: Packing
    writes: Packing
    _variants: dict[tuple[str, ...], Answers] = field(default_factory=dict)

    def variant(self, *bugs: str) -> Answers:
        """Return what the reference answers when it has these bugs."""

        def evaluate(case: Case, given: Given, term: str) -> tuple[float, Array]:
            weights = self.reads.unpack(Packing().pack(case.weights, case.weights), case.weights)
            with np.errstate(all="ignore"):
                cost, gradient = self.assignment.reference(weights, given, bugs)
            return cost, self.writes.pack(gradient, weights)

        if bugs not in self._variants:
            progress.check()
            self._variants[bugs] = term_by_term(self.assignment, self.cases, evaluate)
        return self._variants[bugs]

    @cached_property
    def _slack(self) -> dict[str, float]:
        """The largest difference that is only rounding, in a cost and in a gradient."""
        return {
            kind: _TOLERANCE * max(_size(x[TOGETHER, kind]) for x in (self.theirs, self.variant()))
            for kind in (COST, GRADIENT)
        }

    def _equals(self, part: Part, other: Sequence[Array]) -> bool:
        gaps = [a - b for a, b in zip(self.theirs[part], other, strict=True)]
        return _size(gaps) <= self._slack[part[1]]

    def _is_times(self, part: Part, factor: float) -> bool:
        return self._equals(part, [factor * right for right in self.variant()[part]])

    @cached_property
    def omitted(self) -> list[str]:
        """The terms that the cost leaves out, as it may."""
        return [term for term in self.assignment.constant_terms if self._is_times((term, COST), 0)]

    @cached_property
    def wrong(self) -> list[Part]:
        """The parts that differ. The terms together count only if they are not the terms' sum."""
        wrong = []
        for kind in (COST, GRADIENT):
            parts = [(term, kind) for term in self.assignment.terms]
            excused = [(term, COST) for term in self.omitted]
            wrong += [part for part in parts if part not in excused and not self._is_times(part, 1)]
            sums = [
                np.sum(own, 0) for own in zip(*map(self.theirs.__getitem__, parts), strict=True)
            ]
            wrong += [] if self._equals((TOGETHER, kind), sums) else [(TOGETHER, kind)]
        return wrong

    def explained(self, most: int) -> dict[Part, tuple[str, ...]]:
        """Return, for the wrong parts, the fewest bugs (at `most` so many) that reproduce each.

        Where several do, the one that reproduces the most other parts is chosen.
        """
        wrong = [part for part in self.wrong if part[0] != TOGETHER]
        absent = [part for part in wrong if self._is_times(part, 0)]
        found: dict[Part, tuple[str, ...]] = {
            part: (NEGATED,) for part in wrong if self._is_times(part, -1)
        }
        for count in range(1, most + 1):
            if {*wrong} - {*absent} - {*found}:
                every = combinations(self.assignment.bugs, count)
                matches = {bugs: self._reproduced(bugs, wrong, absent) for bugs in every}
                for bugs in sorted(matches, key=lambda bugs: -len(matches[bugs])):
                    found = dict.fromkeys(matches[bugs], bugs) | found
        # A term that is always on could hide in an unexplained difference of the first term.
        first = next(iter(self.assignment.terms))
        open_kinds = {kind for term, kind in {*wrong} - {*absent} - {*found} if term == first}
        return {part: (LEFT_OUT,) for part in absent if part[1] not in open_kinds} | found

    def _reproduced(self, bugs: Sequence[str], wrong: list[Part], absent: list[Part]) -> list[Part]:
        """Return the wrong parts that these bugs reproduce.

        A term also seems absent if it is always on. That is proved only if the first term has it.
        """
        equal = [part for part in wrong if self._equals(part, self.variant(*bugs)[part])]
        first = next(iter(self.assignment.terms))
        return [part for part in equal if part not in absent or (first, part[1]) in equal]

    def misfit(self) -> tuple[int, int, float]:
        """Return how badly these packings account for the answers. The smallest is the best."""
        parts = [(term, GRADIENT) for term in self.assignment.terms]
        pairs = [(self.theirs[part][0], self.variant()[part][0]) for part in parts]
        likeness = sum(abs(float(a @ b)) / (_size([a]) * _size([b]) or math.inf) for a, b in pairs)
        return len(self.wrong) - len(self.explained(1)), len(self.wrong), -round(likeness, 4)

    def cells(self, term: str) -> dict[str, str]:
        """Return, for the cost and for each weight, whether the term is right in the first case."""
        like = self.cases[0].weights
        theirs, right = (
            {COST: x[term, COST][0], **self.writes.unpack(x[term, GRADIENT][0], like)}
            for x in (self.theirs, self.variant())
        )
        if term == TOGETHER:
            right[COST] = right[COST] - sum(self.variant()[t, COST][0] for t in self.omitted)
        cells = {
            name: _cell(theirs[name], right[name], self._slack[COST if name == COST else GRADIENT])
            for name in right
        }
        return cells | ({COST: NOT_NEEDED} if term in self.omitted else {})


def _cell(theirs: Array, right: Array, slack: float) -> str:
    gap, size = _size([theirs - right]), _size([right])
    if gap <= slack:
        return RIGHT
    if size <= slack:
        return "should be 0"
    if _size([theirs]) <= slack:
        return "missing"
    factor = np.vdot(theirs, right) / size**2
    is_multiple = theirs.size > 1 or abs(factor - round(factor)) < _TOLERANCE
    if is_multiple and _size([theirs - factor * right]) <= slack:
        return f"{factor:.5g} × right"
    return f"off by {100 * gap / size:.3g}%" if gap < 9 * size else f"off by {gap / size:,.0%}"


def _size(vectors: Sequence[Array]) -> float:
    return math.sqrt(sum(np.vdot(vector, vector) for vector in vectors))
