"""What an experiment's file declares."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any

from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.pages import Page, Tiles
from uflviz.data.dataset import Layout, Recipe
from uflviz.errors import InputError
from uflviz.training.assignment import Assignment
from uflviz.training.matlab import MatlabFormat
from uflviz.training.restorer import Restorer
from uflviz.training.scene import Probe, Scene
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage
from uflviz.training.state import Metrics
from uflviz.training.verdict import Verdict, expects_edges, training_progress


class Capability(Enum):
    """What an experiment can do. Panels and controls depend on these, and never on its name."""

    RECONSTRUCTS = auto()
    CLASSIFIES = auto()
    LEARNS_EDGES = auto()  # on patches of photos, edge detectors are what success looks like
    CLOSED_FORM = auto()  # it is solved in one step, so it has no training curves
    HAS_GROUPS = auto()  # the model has `groups`, a (groups, units) matrix of memberships


@dataclass(frozen=True)
class Preset:
    name: str
    summary: str  # the window names it by this, so about 45 letters at most
    overrides: Sequence[Setting[Any]] = ()  # replace the experiment's settings of the same names
    fixed_budget: bool = False  # an exercise fixes the iterations, so more are never advised
    data_file: str = ""  # the name of the course's data file, which opens with this preset


@dataclass(frozen=True)
class View:
    """A page of findings: in the Analysis tab, and from `uflviz report` and `run.report`."""

    name: str
    title: str
    page: Callable[[Scene, Probe], Page]
    on_demand: bool = False  # too costly to refresh while training runs
    button: str = ""  # the text of a button under the settings that opens it, if it deserves one


@dataclass(frozen=True)
class Walkthrough:
    """A way of stepping through a model: a finite generator of frames."""

    name: str
    title: str
    frames: Callable[[Scene, Probe], Iterator[Page]]
    takes_drawing: bool = False
    takes_noise: bool = False
    takes_clamp: bool = False


@dataclass(frozen=True)
class Explanation:
    idea: str
    look_for: str
    source: str


@dataclass(frozen=True)
class Suggestion:
    """A change of settings that is worth trying. The window offers it beside the verdict."""

    text: str  # for its button, such as "Drag β to 0"
    changes: Mapping[str, object]
    watch: str = ""  # a sentence on what to watch


@dataclass(frozen=True)
class Lesson:
    """A question, a prediction, an experiment, its evidence, and the answer.

    A test trains it, and checks the answer with `holds`, which is given only the evidence.
    """

    question: str
    answer: str
    settings: Mapping[str, object]  # changes to the preset
    holds: Callable[[Metrics, Metrics], bool]  # of the run's results, and the contrast's
    preset: str | None = None
    contrast: Mapping[str, object] | None = None  # the changes for a second run to set against it
    slow: bool = False  # takes over two seconds
    evidence: Mapping[str, str] = field(default_factory=dict)  # results, and their names on screen
    predictions: Sequence[str] = ()  # what the student chooses from before the experiment
    right: int = 0  # the index of the prediction that comes true
    names: Sequence[str] = ()  # of the two runs, where their settings would not say enough
    curve: str = ""  # the metric whose curves are evidence, if it is not the cost
    pictures: Callable[[Scene], Tiles] | None = None  # evidence to show in place of the filters


@dataclass(frozen=True)
class Experiment:
    name: str  # for the command line
    title: str
    summary: str  # one sentence, for its card
    settings: Sequence[Setting[Any]]
    presets: Sequence[Preset]  # the first is the default
    recipe: Callable[[Settings], Recipe]
    stages: Callable[[Settings], Sequence[Stage]]  # raises InputError if the settings conflict
    capabilities: frozenset[Capability] = frozenset()
    views: Sequence[View] = ()
    walkthroughs: Sequence[Walkthrough] = ()
    verdict: Callable[[Scene], Verdict] = training_progress  # it advises once the run has finished
    preview: Callable[[Scene, int], Tiles] | None = None  # under the curves, given its columns
    network: Callable[[Scene, Probe], Network] | None = None  # its diagram, if not the usual one
    matlab: MatlabFormat = field(default_factory=MatlabFormat)
    assignments: Sequence[Assignment] = ()  # the functions that its exercise asks a student for
    restorer: Restorer | None = None  # gives it the Denoise tab
    explanation: Explanation | None = None
    lessons: Sequence[Lesson] = ()
    suggestions: Sequence[Suggestion] = ()  # the first that would change something is offered
    scores: Mapping[str, int] = field(default_factory=dict)  # results: 1 if more is better, or -1
    main_stage: int | None = None  # whose filters and curves a finished run shows, if not the last
    order: int = 100  # its place in the gallery
    group: str = "Other experiments"  # its heading there
    exercise: str = ""  # the course exercise or the paper that it follows, in a few words
    file: Path | None = None  # set when it is read from the user's own file
    contender: Mapping[str, object] | None = None  # its settings in the comparison of methods

    def preset(self, name: str | None = None) -> Preset:
        for preset in self.presets:
            if name in (None, preset.name):
                return preset
        known = ", ".join(preset.name for preset in self.presets)
        raise InputError(f"{self.name} has no preset {name}. Its presets are: {known}.")

    def lesson(self, index: int) -> Lesson:
        if index not in range(len(self.lessons)):
            raise InputError(f"{self.name} has only {len(self.lessons)} lessons.")
        return self.lessons[index]

    def learns_edges(self, layout: Layout) -> bool:
        return expects_edges(layout) and Capability.LEARNS_EDGES in self.capabilities

    def defaults(self, preset: str | None = None) -> Settings:
        return Settings.defaults([*self.settings, *self.preset(preset).overrides])
