"""What a saved run keeps of the user's own experiment, so that it can be viewed without its code.

Opening a run never runs code. So the file holds the experiment's settings and curves as plain
data, and each snapshot's filters beside its weights.
"""

from dataclasses import asdict, dataclass
from typing import Any, NoReturn

import numpy as np

from uflviz.arrays import Array, Weights
from uflviz.data.dataset import Layout, Recipe
from uflviz.errors import InputError
from uflviz.layers.model import Model
from uflviz.runs.record import Record
from uflviz.training.experiment import Capability, Experiment, Preset
from uflviz.training.kinds import Choice, Count, Linear, Log, PerLayer, Switch
from uflviz.training.scene import Scene
from uflviz.training.settings import Setting, Settings
from uflviz.training.stage import Stage, Term
from uflviz.training.state import State
from uflviz.training.verdict import Verdict, dead_count, edge_count
from uflviz.words import size_text

Json = dict[str, Any]

FILTERS = "drawn filters"  # the name under which a snapshot's weights hold them
_KINDS = {kind.__name__: kind for kind in (Choice, Count, Linear, Log, PerLayer, Switch)}


def declaration_of(run: Record) -> Json:
    """Return all that `for_viewing` needs, as JSON values."""
    experiment = run.experiment
    settings = [
        {
            name: getattr(each, name)
            for name in ("name", "default", "help", "symbol", "label", "when")
        }
        | {"kind": [type(each.kind).__name__, vars(each.kind)]}
        for each in run.settings.declared.values()
    ]
    return {
        "title": experiment.title,
        "summary": experiment.summary,
        "edges": run.learns_edges,
        "recipe": asdict(run.source.recipe),
        "settings": settings,
        "stages": [[stage.name, [*map(asdict, stage.terms)]] for stage in run.stages],
    }


def drawn_filters(run: Record, state: State) -> Array:
    """Return a state's filters as its model gives them, in their own shape."""
    model = run.scene(state).model
    filters = model.filters()
    return filters.reshape(len(filters), *model.filter_shape) if model.filter_shape else filters


def for_viewing(name: str, preset: str, declaration: Json) -> Experiment:
    """Return an experiment that shows a saved run's filters and curves, and cannot train."""
    stages = [
        _SavedStage(own, [Term(**term) for term in terms]) for own, terms in declaration["stages"]
    ]
    return Experiment(
        name=name,
        title=declaration["title"],
        summary=declaration["summary"],
        settings=[
            Setting(**each | {"kind": _kind(*each["kind"])}) for each in declaration["settings"]
        ],
        presets=[Preset(preset, "As it was saved")],
        recipe=lambda settings: Recipe(**declaration["recipe"]),
        stages=lambda settings: stages,
        capabilities=frozenset({Capability.LEARNS_EDGES} if declaration["edges"] else ()),
        verdict=_edges if declaration["edges"] else _count,
    )


def _edges(scene: Scene) -> Verdict:
    return Verdict(edge_count(scene), dead_count(scene))


def _count(scene: Scene) -> Verdict:
    filters = f"{len(scene.filters):,} filters of {size_text(scene.filters.shape[1:])} values"
    return Verdict(f"These are {filters}.", dead_count(scene))


def is_for_viewing(experiment: Experiment) -> bool:
    return isinstance(experiment.stages(experiment.defaults())[0], _SavedStage)


def _kind(name: str, fields: Json) -> Any:
    return PerLayer(Count(**fields["entry"])) if name == "PerLayer" else _KINDS[name](**fields)


def _refuse(*args: Any, **keywords: Any) -> NoReturn:
    raise InputError(
        "This needs the code of the model, and only its filters and curves are here. For a run of "
        "your own experiment, name its file too: `uflviz open mine.py --start run.npz`, or "
        "`uflviz.load(path, experiment)`."
    )


@dataclass(frozen=True)
class _SavedModel(Model):
    weights: Weights

    @property
    def filter_shape(self) -> tuple[int, ...] | None:
        return self.weights[FILTERS].shape[1:] if self.weights[FILTERS].ndim > 2 else None

    def filters(self) -> Array:
        return np.reshape(self.weights[FILTERS], (len(self.weights[FILTERS]), -1))

    encode = _refuse

    def arrays(self) -> Weights:
        return {name: array for name, array in self.weights.items() if name != FILTERS}


class _SavedStage(Stage):
    def __init__(self, name: str, terms: list[Term]) -> None:
        self.name, self.terms = name, terms

    iterations = validate = initial = measure = steps = _refuse

    def model(
        self, weights: Weights, settings: Settings, layout: Layout, below: Model | None
    ) -> Model:
        """Return the saved filters. Only a state's last stage has any; an earlier one is blank."""
        return _SavedModel({FILTERS: np.zeros((1, layout.pixels), np.float32), **weights})
