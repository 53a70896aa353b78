"""Stepping through an RBM: its Gibbs chain, and the two phases of contrastive divergence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.analysis.mosaic import Grid
from uflviz.analysis.pages import Chart, Page, Series, Tiles
from uflviz.arrays import Array
from uflviz.methods.rbm.model import Rbm, Sampler
from uflviz.methods.rbm.stage import RbmStage
from uflviz.methods.rbm.views import persistent_chains
from uflviz.training.scene import Probe, Scene

_SLOW_STEPS = 25  # Gibbs steps that are shown in four frames each
_LEAPS = 40  # frames after them, each many steps on
_LEAP_WORK = 2e7  # weights times steps
_SHOWN = 9  # units, and examples, in the frames of contrastive divergence
_HELD_TINT = np.array([0.06, 0.3, 0.5], np.float32)


class _Chain:
    """One Gibbs chain, with its free energy and its error at each step."""

    def __init__(self, scene: Scene, probe: Probe) -> None:
        self.scene, self.rbm = scene, Rbm.of(scene.state.weights[0])
        self.draw = Sampler(np.random.default_rng(probe.seed))
        given = self.rbm.to_visible(scene.input(probe))
        self.held = np.zeros(given.shape, bool)
        if probe.clamp is not None:
            self.held[0] = probe.clamp
        self.start = self.target = given
        if probe.noise:
            self.start = np.where(self.held, given, self.rbm.noise(1, self.draw))
            self.target = given if self.held.any() else self.start
        elif self.held.any():  # the rest is hidden from it, or there would be nothing to fill in
            mean = self.rbm.to_visible(scene.data.train.x[:1000].mean(0))
            self.start = np.where(self.held, given, mean)
        self.v = self.means = self.start
        self.h = np.zeros((1, len(self.rbm.W)), np.float32)
        self.steps = 0
        self.energies = {0: float(self.rbm.free_energy(self.v)[0])}
        self.errors = {0: self._error()}

    def _error(self) -> float:
        difference = self.rbm.from_visible(self.means) - self.rbm.from_visible(self.target)
        return float(np.square(difference).sum())

    def infer(self) -> None:
        self.h = self.rbm.hidden_means(self.v)

    def sample_hidden(self) -> None:
        self.h = self.draw.binary(self.h)

    def reconstruct(self) -> None:
        self.means = np.where(self.held, self.start, self.rbm.visible_means(self.h))
        self.steps += 1
        self.errors[self.steps] = self._error()

    def sample_visible(self) -> None:
        self.v = np.where(self.held, self.start, self.rbm.sample_visible(self.means, self.draw))
        self.energies[self.steps] = float(self.rbm.free_energy(self.v)[0])

    def page(self, caption: str, hidden: str, visible: str, shown: Array) -> Page:
        pictures = [
            self._tile("Start", self.start),
            Tiles(hidden, _as_picture(self.h[0]), (0.0, 1.0)),
            self._tile(visible, shown),
        ]
        charts = [
            _chart("Free energy", "nats", self.energies),
            _chart("Error", "squared distance", self.errors),
        ]
        return Page(caption, [pictures, charts], lit=self.h[0])

    def _tile(self, title: str, v: Array) -> Tiles:
        """Return visible values as an example, with any held pixels of a grey picture tinted."""
        x, shape = self.rbm.from_visible(v), self.scene.layout.shape
        if not self.held.any() or len(shape) != 2:
            return self.scene.tiles(title, x)
        grey = np.interp(x, self.scene.limits, (0, 1)).reshape(1, *shape, 1)
        tint = self.held.reshape(1, *shape, 1) * _HELD_TINT
        return Tiles(title, tint + (1 - tint) * grey, (0.0, 1.0))


def _as_picture(units: Array) -> Array:
    """Return one picture with a pixel for each unit, in the order of the mosaic."""
    columns = Grid.of(units[:, None, None]).columns
    return np.pad(units, (0, -len(units) % columns)).reshape(1, -1, columns)


def _chart(title: str, unit: str, values: dict[int, float]) -> Chart:
    x, y = np.array(list(values)), np.array(list(values.values()))
    return Chart(
        title, "Gibbs step", unit, [Series("", x, y), Series("", x[-1:], y[-1:], "points")]
    )


def gibbs_chain(scene: Scene, probe: Probe) -> Iterator[Page]:
    """Yield four frames for each of the first Gibbs steps, and then one for many steps."""
    chain = _Chain(scene, probe)
    origin = "an example" if probe.drawing is None else "your drawing"
    opening = f"The chain starts from {'noise' if probe.noise else origin}."
    if chain.held.any():
        opening = (
            f"{chain.held.sum():,} pixels of {origin} are held, and the chain fills in the rest."
        )
    yield chain.page(opening, "Hidden units", "Input", chain.v)
    for step in range(1, _SLOW_STEPS + 1):
        visible = "Input" if step == 1 else "Visible sample"
        chain.infer()
        words = f"Step {step}: each unit compares its filter with the input to find P(h = 1)."
        yield chain.page(words, "Hidden probabilities", visible, chain.v)
        chain.sample_hidden()
        words = f"Step {step}: each unit is drawn at random, and {chain.h.sum():.0f} turn on."
        yield chain.page(words, "Hidden sample", visible, chain.v)
        chain.reconstruct()
        words = (
            f"Step {step}: the filters of the units that are on add up to a reconstruction, "
            f"with error {chain.errors[step]:.1f}."
        )
        yield chain.page(words, "Hidden sample", "Reconstruction", chain.means)
        chain.sample_visible()
        words = (
            f"Step {step}: each {'free ' * bool(chain.held.any())}visible unit is drawn at random. "
            f"The free energy is {chain.energies[step]:.1f}, and lower means more probable."
        )
        yield chain.page(words, "Hidden sample", "Visible sample", chain.v)
    leap = int(np.clip(_LEAP_WORK // chain.rbm.W.size, 1, 25))
    for _ in range(_LEAPS):
        for _ in range(leap):
            chain.infer()
            chain.sample_hidden()
            chain.reconstruct()
            chain.sample_visible()
        words = f"Step {chain.steps}: the chain moves toward what the model finds probable."
        yield chain.page(words, "Hidden sample", "Reconstruction", chain.means)


def contrastive_divergence(scene: Scene, probe: Probe) -> Iterator[Page]:
    """Yield the parts of one update for a few units, with one more part in each frame."""
    stage, rbm = scene.stages[0], Rbm.of(scene.state.weights[0])
    assert isinstance(stage, RbmStage)
    learning = stage.learning(scene.settings)
    contrast, x = learning.contrast, scene.examples(probe, min(100, learning.rule.batch))
    v, chains = rbm.to_visible(x), persistent_chains(scene)
    draw = Sampler(np.random.default_rng(probe.seed))
    v0, h0, v1, h1 = contrast.phases(rbm, v, draw, None if chains is None else chains[: len(x)])
    units = np.sort(np.argsort(-rbm.encode(x[:1])[0])[:_SHOWN])
    positive, negative = (h[:, units].T @ v / len(x) for v, h in ((v0, h0), (v1, h1)))
    both = np.vstack([positive, negative])
    limits = min(0.0, float(both.min())), max(1e-6, float(both.max()))
    reach = float(max(np.abs(positive - negative).max(), 1e-6))
    origin = "the data" if chains is None else "where the persistent chains were"
    steps = f"{contrast.k} Gibbs step{'s' * (contrast.k > 1)}"
    parts = {
        f"These {len(units)} units respond most to the example.": scene.tiles(
            "Filters", rbm.W[units], limits=None
        ),
        f"This is a batch of {len(x)} examples, from the chosen one on.": scene.tiles(
            "Data", rbm.from_visible(v0[:_SHOWN])
        ),
        "This is the mean product of each input with each unit, on the data.": scene.tiles(
            "Positive statistics", positive, limits=limits
        ),
        f"These are the model's own samples, after {steps} from {origin}.": scene.tiles(
            "Samples", rbm.from_visible(v1[:_SHOWN])
        ),
        "This is the same mean product, on the samples.": scene.tiles(
            "Negative statistics", negative, limits=limits
        ),
        "The weights grow where the difference is positive, and shrink elsewhere.": scene.tiles(
            "Difference", positive - negative, limits=(-reach, reach)
        ),
    }
    lit = np.isin(np.arange(len(rbm.W)), units).astype(np.float32)
    for shown, caption in enumerate(parts):
        filters, data, plus, samples, minus, difference = (
            tiles if index <= shown else _blank(tiles) for index, tiles in enumerate(parts.values())
        )
        yield Page(caption, [[data, samples, filters], [plus, minus, difference]], lit)


def _blank(tiles: Tiles) -> Tiles:
    blank = np.zeros_like(tiles.pictures)
    return replace(tiles, title=f"{tiles.title}, to come", pictures=blank, limits=(-1.0, 1.0))
