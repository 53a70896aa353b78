"""Stepping through an RBM: its Gibbs chain, and the two phases of contrastive divergence."""

from collections.abc import Iterator

import numpy as np

from uflviz.analysis.mosaic import Grid
from uflviz.analysis.pages import Chart, Item, Page, Series, Tiles
from uflviz.arrays import Array
from uflviz.methods.rbm.model import Rbm, bernoulli
from uflviz.methods.rbm.stage import RbmStage
from uflviz.training.batches import BATCH
from uflviz.training.scene import Probe, Scene

_SLOW_STEPS = 25  # Gibbs steps that are shown in four frames each
_LEAPS = 40  # frames after them, each many steps on
_LEAP_WORK = 2e7  # weights times steps
_SHOWN = 9  # units, and examples, in the frames of contrastive divergence
_HELD_TINT = np.array([0.06, 0.3, 0.5], np.float32)


class _Chain:
    """One Gibbs chain, and the record of its way."""

    def __init__(self, scene: Scene, probe: Probe) -> None:
        self.rbm, self.shape = Rbm.of(scene.state.weights[0]), scene.layout.shape
        self.sample = bernoulli(np.random.default_rng(probe.seed))
        given = scene.input(probe)
        self.held = np.zeros(given.shape, bool)
        if probe.clamp is not None:
            self.held[0] = probe.clamp
        self.start = self.target = given
        if probe.noise:
            self.start = np.where(self.held, given, self.sample(np.full_like(given, 0.5)))
            self.target = given if self.held.any() else self.start
        elif self.held.any():  # the rest is hidden from it, or there would be nothing to fill in
            self.start = np.where(self.held, given, scene.data.train.x[:1000].mean(0))
        self.v = self.picture = self.start
        self.h = np.zeros((1, len(self.rbm.W)), np.float32)
        self.steps = 0
        self.energies = {0: float(self.rbm.free_energy(self.v)[0])}
        self.errors = {0: self._error()}

    def _error(self) -> float:
        return float(np.square(self.picture - self.target).sum())

    def infer(self) -> None:
        self.h = self.rbm.encode(self.v)

    def sample_hidden(self) -> None:
        self.h = self.sample(self.h)

    def reconstruct(self) -> None:
        self.picture = np.where(self.held, self.start, self.rbm.decode(self.h))
        self.steps += 1
        self.errors[self.steps] = self._error()

    def sample_visible(self) -> None:
        self.v = np.where(self.held, self.start, self.sample(self.picture))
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

    def _tile(self, title: str, row: Array) -> Tiles:
        picture = row.reshape(1, *self.shape)
        if self.held.any() and len(self.shape) == 2:
            tint = self.held.reshape(1, *self.shape, 1) * _HELD_TINT
            picture = tint + (1 - tint) * picture[..., None]
        return Tiles(title, picture, (0.0, 1.0))


def _as_picture(units: Array) -> Array:
    """One picture, a pixel a unit, in the order of the mosaic."""
    columns = Grid.of(units[:, None, None]).columns
    return np.pad(units, (0, -len(units) % columns)).reshape(1, -1, columns)


def _chart(title: str, unit: str, values: dict[int, float]) -> Chart:
    x, y = np.array(list(values)), np.array(list(values.values()))
    return Chart(
        title, "Gibbs step", unit, [Series("", x, y), Series("", x[-1:], y[-1:], "points")]
    )


def gibbs_chain(scene: Scene, probe: Probe) -> Iterator[Page]:
    chain = _Chain(scene, probe)
    origin = "an example" if probe.drawing is None else "your drawing"
    opening = f"The chain starts from {'noise' if probe.noise else origin}."
    if chain.held.any():
        opening = f"{chain.held.sum():,} pixels of {origin} are held; the chain fills in the rest."
    yield chain.page(opening, "Hidden units", "Input", chain.v)
    for step in range(1, _SLOW_STEPS + 1):
        visible = "Input" if step == 1 else "Visible sample"
        chain.infer()
        words = f"Step {step}: each unit's match with the picture sets its chance of turning on."
        yield chain.page(words, "Hidden probabilities", visible, chain.v)
        chain.sample_hidden()
        words = f"Step {step}: each unit tosses its coin, and {chain.h.sum():.0f} turn on."
        yield chain.page(words, "Hidden sample", visible, chain.v)
        chain.reconstruct()
        words = (
            f"Step {step}: the filters of the lit units add up to a reconstruction, "
            f"with error {chain.errors[step]:.1f}."
        )
        yield chain.page(words, "Hidden sample", "Reconstruction", chain.picture)
        chain.sample_visible()
        words = (
            f"Step {step}: each {'free ' * bool(chain.held.any())}pixel tosses its coin, giving "
            f"a picture with free energy {chain.energies[step]:.1f}; lower is more probable."
        )
        yield chain.page(words, "Hidden sample", "Visible sample", chain.v)
    leap = int(np.clip(_LEAP_WORK // chain.rbm.W.size, 1, 25))
    for _ in range(_LEAPS):
        for _ in range(leap):
            chain.infer()
            chain.sample_hidden()
            chain.reconstruct()
            chain.sample_visible()
        words = f"Step {chain.steps}: the chain runs on, toward what the model itself believes in."
        yield chain.page(words, "Hidden sample", "Reconstruction", chain.picture)


def contrastive_divergence(scene: Scene, probe: Probe) -> Iterator[Page]:
    stage, rbm = scene.stages[0], Rbm.of(scene.state.weights[0])
    assert isinstance(stage, RbmStage)
    contrast = stage.rule(scene.settings).contrast
    x = scene.examples(probe, min(100, scene.settings[BATCH]))
    chains = (
        scene.state.optimiser_state["chains"][: len(x)]
        if "chains" in scene.state.optimiser_state
        else None
    )
    v0, h0, v1, h1 = contrast.phases(rbm, x, bernoulli(np.random.default_rng(probe.seed)), chains)
    units = np.sort(np.argsort(-rbm.encode(x[:1])[0])[:_SHOWN])
    positive, negative = (h[:, units].T @ v / len(x) for v, h in ((v0, h0), (v1, h1)))
    brightest = float(max(positive.max(), negative.max(), 1e-6))
    reach = float(max(np.abs(positive - negative).max(), 1e-6))
    origin = "the data" if chains is None else "where the persistent chains stood"
    stories = [
        ("Filters", rbm.W[units], None, f"These {len(units)} units respond most to the example."),
        ("Data", v0[:_SHOWN], (0.0, 1.0), f"A batch of {len(x)} examples, from this one on."),
        (
            "Positive statistics",
            positive,
            (0.0, brightest),
            "On the data: how often each pixel is on together with each unit.",
        ),
        (
            "Fantasies",
            v1[:_SHOWN],
            (0.0, 1.0),
            f"The model's own pictures, after {contrast.k} Gibbs "
            f"step{'s' * (contrast.k > 1)} from {origin}.",
        ),
        ("Negative statistics", negative, (0.0, brightest), "The same count, on the fantasies."),
        (
            "Difference",
            positive - negative,
            (-reach, reach),
            "The difference, magnified, is the update: white weights grow and black ones shrink.",
        ),
    ]
    lit = np.isin(np.arange(len(rbm.W)), units).astype(np.float32)
    for told, (*_, caption) in enumerate(stories):
        items: list[Item] = []
        for index, (title, rows, limits, _) in enumerate(stories):
            pictures = rows.reshape(-1, *scene.layout.shape)
            waiting = Tiles(f"{title}, to come", np.zeros_like(pictures), (-1.0, 1.0))
            items.append(Tiles(title, pictures, limits) if index <= told else waiting)
        filters, data, plus, fantasies, minus, difference = items
        yield Page(caption, [[data, fantasies, filters], [plus, minus, difference]], lit)
