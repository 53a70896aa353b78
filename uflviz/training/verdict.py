"""What an experiment says of a run, and the findings that several experiments share."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from uflviz.data.dataset import Layout
from uflviz.training.kinds import show
from uflviz.training.scene import Scene
from uflviz.training.settings import Setting

MANY_DEAD = 0.2  # this share of dead units makes a run poor
FEW_EDGES = 0.5  # and so does a smaller share of edge detectors, where edges are expected
FAR = 3  # the factor by which a setting must differ from its usual value to be blamed
_SMALLEST_EDGE = 5  # pixels; a third of all random 3 × 3 filters would count as edge detectors


@dataclass(frozen=True)
class Verdict:
    headline: str  # one sentence with the measurement that matters most
    detail: str = ""  # further measurements and, for a poor run, the cause and the remedy
    advice: Mapping[str, Any] = field(default_factory=dict)  # settings that should mend a poor run
    notice: str = ""  # what training itself reported at this step

    @property
    def body(self) -> str:
        """All that follows the headline."""
        return joined(self.detail, self.notice)

    @property
    def text(self) -> str:
        return joined(self.headline, self.body)


def final_results(scene: Scene) -> dict[str, float]:
    """Return the results of the stages that have ended, the later replacing the earlier."""
    return {name: value for own in scene.state.results for name, value in own.items()}


def expects_edges(layout: Layout) -> bool:
    """Return whether the examples are patches that are large enough for edge detectors."""
    return layout.patches and min(layout.shape[:2]) >= _SMALLEST_EDGE


def edge_count(scene: Scene) -> str:
    """Return a sentence that counts the edge detectors."""
    return f"{scene.census.edges.sum():,} of {len(scene.filters):,} units are edge detectors."


def dead_count(scene: Scene) -> str:
    """Return a sentence that counts the dead units, or nothing if there are none."""
    dead = int(scene.dead.sum())
    verb = "is" if dead == 1 else "are"
    return f"{dead:,} of {len(scene.filters):,} units {verb} dead." if dead else ""


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def restored(scene: Scene, setting: Setting[float], if_above: bool) -> dict[str, float]:
    """Return the setting at its usual value, if it is in use and lies above (or below) that."""
    for own in scene.settings.in_use():
        usual = own.usual(scene.settings.values) if own.usual else own.default
        if own.name == setting.name and scene.settings[own] != usual:
            return {own.name: usual} if (scene.settings[own] > usual) == if_above else {}
    return {}


def blamed(scene: Scene, advice: Mapping[str, float]) -> str:
    """Return words that say which settings are too high or too low, and what to try."""
    return ", and ".join(
        f"{name} is too {'high' if scene.settings[name] > value else 'low'} (try {show(value)})"
        for name, value in advice.items()
    )


def training_progress(scene: Scene) -> Verdict:
    """Return the verdict of an experiment that declares none: its cost, and any dead units."""
    state = scene.state
    cost = f", the cost is {state.metrics['cost']:.4g}" if "cost" in state.metrics else ""
    return Verdict(f"After {state.iteration:,} iterations{cost}.", dead_count(scene))
