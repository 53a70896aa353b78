"""Stepping through an RBM: its Gibbs chain, and the two phases of contrastive divergence."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from uflviz.analysis.diagram.parts import Example, Layer, Network, number
from uflviz.analysis.pages import Page, Tiles
from uflviz.analysis.units import filter_norms
from uflviz.arrays import Array
from uflviz.methods.rbm.model import Rbm, Sampler
from uflviz.methods.rbm.stage import RbmStage
from uflviz.methods.rbm.views import persistent_chains
from uflviz.training.scene import Probe, Scene

_SLOW_STEPS, _QUICK_STEPS = 2, 7  # Gibbs steps that are shown in four frames each, and then in two
_LEAPS = 12  # frames after them, each many steps on
_LEAP_WORK = 2e7  # weights times steps
_SHOWN = 9  # units, and examples, in the frames of contrastive divergence
_HELD_TINT = np.array([0.06, 0.3, 0.5], np.float32)


class _Chain:
    """One Gibbs chain, with a filmstrip of its reconstructions."""

    def __init__(self, scene: Scene, probe: Probe) -> None:
        self.scene, self.rbm = scene, Rbm.of(scene.state.weights[0])
        self.draw = Sampler(np.random.default_rng(probe.seed))
        given = self.rbm.to_visible(scene.input(probe))
        self.held = np.zeros(given.shape, bool)
        if probe.clamp is not None:
            self.held[0] = probe.clamp
        self.start = given
        if probe.noise:
            self.start = np.where(self.held, given, self.rbm.noise(1, self.draw))
        elif self.held.any():  # the rest is hidden from it, or there would be nothing to fill in
            mean = self.rbm.to_visible(scene.data.train.x[:1000].mean(0))
            self.start = np.where(self.held, given, mean)
        self.v = self.means = self.start
        self.h = np.zeros((1, len(self.rbm.W)), np.float32)
        self.steps = 0
        self.film = [Example(self._tile("start", self.start))]
        self._norms = filter_norms(self.rbm.W)
        # Units whose probability is near a half show what sampling does, so some are drawn too.
        p = self.rbm.hidden_means(self.v)[0]
        ranks = [np.argsort(np.argsort(-key)) for key in (p * self._norms, p * (1 - p))]
        strength = 1 / (1 + np.minimum(ranks[0], 2 * ranks[1] + 1.5))
        self._layer = Layer(
            "Hidden units", p, scene.filter_tiles(), None, strength, in_mosaic=True, full=1
        )

    def infer(self) -> None:
        self.h = self.rbm.hidden_means(self.v)

    def sample_hidden(self) -> None:
        self.h = self.draw.binary(self.h)

    def reconstruct(self) -> None:
        self.means = np.where(self.held, self.start, self.rbm.visible_means(self.h))
        self.steps += 1

    def sample_visible(self) -> None:
        self.v = np.where(self.held, self.start, self.rbm.sample_visible(self.means, self.draw))

    def keep(self) -> None:
        """Add the last reconstruction to the filmstrip."""
        self.film.append(Example(self._tile(f"step {self.steps}", self.means)))

    def frame(self, caption: str, down: bool, title: str, v: Array) -> Network:
        """Return the diagram after a move up to the hidden units, or down to the visible ones."""
        h, W, energy = self.h[0], self.rbm.W, float(self.rbm.free_energy(self.v)[0])
        links = h * self._norms if down else W @ self.v[0]
        hidden = replace(self._layer, activity=h, links=links)
        visible = Example(self._tile(title, v), f"free energy {number(energy)}")
        film = [*self.film[:-1], replace(self.film[-1], newest=down)]
        return Network(
            caption,
            columns=[visible, hidden],
            strip=film,
            strip_title="The chain's reconstructions",
            upward=True,
            flow=1,
            backward=down,
        )

    def _tile(self, title: str, v: Array) -> Tiles:
        """Return visible values as an example, with any held pixels of a grey picture tinted."""
        x, shape = self.rbm.from_visible(v), self.scene.layout.shape
        if not self.held.any() or len(shape) != 2:
            return self.scene.tiles(title, x)
        grey = np.interp(x, self.scene.limits, (0, 1)).reshape(1, *shape, 1)
        tint = self.held.reshape(1, *shape, 1) * _HELD_TINT
        return Tiles(title, tint + (1 - tint) * grey, (0.0, 1.0))


def gibbs_chain(scene: Scene, probe: Probe) -> Iterator[Network]:
    """Yield the chain as it goes up and down between the layers, slowly at first."""
    chain = _Chain(scene, probe)
    origin = "an example" if probe.drawing is None else "your drawing"
    opening = f"The chain starts from {'noise' if probe.noise else origin}."
    if chain.held.any():
        opening = f"The chain keeps {chain.held.sum():,} values of {origin}, and fills in the rest."
    for step in range(1, _SLOW_STEPS + _QUICK_STEPS + 1):
        slow, start = step <= _SLOW_STEPS, opening if step == 1 else f"Step {step} begins."
        chain.infer()
        if slow:
            words = "Each hidden unit gets a probability by comparing its filter with the input."
            yield chain.frame(f"{start} {words}", False, "Visible units", chain.v)
        chain.sample_hidden()
        words = (
            f"Each hidden unit is switched on with its probability, and {chain.h.sum():.0f} are on."
        )
        yield chain.frame(words if slow else f"{start} {words}", False, "Visible units", chain.v)
        chain.reconstruct()
        chain.keep()
        words = "The filters of the units that are on are added up, and give a reconstruction."
        yield chain.frame(words, True, "Reconstruction", chain.means)
        chain.sample_visible()
        if slow:
            words = (
                "The visible units are drawn at random from the reconstruction. "
                "A lower free energy means that the model finds them more probable."
            )
            yield chain.frame(words, True, "Visible units", chain.v)
    leap = int(np.clip(_LEAP_WORK // chain.rbm.W.size, 1, 80))
    for _ in range(_LEAPS):
        for _ in range(leap):
            chain.infer()
            chain.sample_hidden()
            chain.reconstruct()
            chain.sample_visible()
        chain.keep()
        words = f"This is step {chain.steps}. The chain moves toward what the model finds probable."
        yield chain.frame(words, True, "Reconstruction", chain.means)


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
    data, samples = (rbm.from_visible(v[:_SHOWN]) for v in (v0, v1))
    parts = [
        scene.tiles("Filters", rbm.W[units], limits=None),
        scene.tiles("Data", data),
        scene.tiles("Positive statistics", positive, limits=limits),
        scene.tiles("Samples", samples),
        scene.tiles("Negative statistics", negative, limits=limits),
        scene.tiles("Difference", positive - negative, limits=(-reach, reach)),
    ]
    captions = (
        f"Here are {len(units)} units and a batch of {len(x)} examples. A unit's positive "
        "statistics are the mean of the examples, each times the unit's activity.",
        f"These are the model's own samples, after {steps} from {origin}.",
        "The negative statistics are the same mean, taken over the samples.",
        "Each filter grows where the difference is positive, and shrinks where it is negative.",
    )
    lit = np.isin(np.arange(len(rbm.W)), units).astype(np.float32)
    for count, caption in enumerate(captions, len(parts) - len(captions) + 1):
        shown = [*parts[:count], *map(_blank, parts[count:])]
        yield Page(caption, [[shown[i] for i in row] for row in ((1, 3, 0), (2, 4, 5))], lit)


def _blank(tiles: Tiles) -> Tiles:
    blank = np.zeros_like(tiles.pictures)
    return replace(tiles, title=f"{tiles.title} (later)", pictures=blank, limits=(-1.0, 1.0))
