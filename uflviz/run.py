"""`uflviz.Run`: everything that a user does with one run."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from uflviz.analysis.feature_maps import feature_maps, window_of
from uflviz.analysis.pages import Page
from uflviz.arrays import Array
from uflviz.checks import real_array
from uflviz.data.dataset import Dataset, Prepared
from uflviz.data.preparation.inputs import Inputs, laid_out, new_picture, stored_axes
from uflviz.data.preparation.scaling import Preparation
from uflviz.errors import InputError, TrainingError
from uflviz.exchange.export import export
from uflviz.files import as_path, by_suffix, replacing
from uflviz.layers.affine import NEAR, AffineMap
from uflviz.layers.model import Model
from uflviz.memory import require_memory
from uflviz.notebook import as_report, progress_bar, run_html
from uflviz.optim.stop import Stop
from uflviz.reports import paper
from uflviz.reports.arrangement import Arrangement
from uflviz.reports.verdict import judge
from uflviz.reports.views import export_walkthrough, report
from uflviz.runs import storage
from uflviz.runs.history import History
from uflviz.runs.options import SEED, origin_of, split_options
from uflviz.runs.record import Record
from uflviz.training.kinds import Choice, Count, Log
from uflviz.training.settings import Setting
from uflviz.training.state import State
from uflviz.training.verdict import Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

File = str | os.PathLike[str]

_CHECKED = 1 << 16  # values, which show the units of a large input
_BASES = Setting("bases", Count(1, 1_000_000), 1, "The most bases for each example.")
_TOLERANCE = Setting("tolerance", Log(1e-6, 1, zero=True), 0.0, "The squared residual to stop at.")

_SAMPLES = Setting("n", Count(1, 100_000_000), 1, "How many samples to draw.")
_STRIDE = Setting("stride", Count(1, 1_000_000), 1, "The pixels from one place to the next.")
_POOL = Setting("pool", Count(1, 1_000_000), 1, "The side of a block of places.")
_POOLING = Setting("pooling", Choice(("mean", "max")), "mean", "What a block gives.")
_LAYER = Setting("layer", Count(1, 1000), 1, "The layer, counted from the pixels.")
_STEPS = Setting("steps", Count(1, 100_000_000), 1000, "Gibbs steps for each sample.")


class Run(Record):
    """An experiment in training, or trained. `uflviz.start`, `train` and `load` make one."""

    def __repr__(self) -> str:
        steps = len(self.history.rows)
        return f"<Run of {self.experiment.name}, {self.preset}: {steps} step{'s' * (steps != 1)}>"

    def _repr_html_(self) -> str:
        return run_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, storage.for_pickle(self)

    # Data

    @property
    def dataset(self) -> Dataset:
        """The prepared examples. Raises DataMissing if a reopened run cannot find them."""
        return self.source.load()

    def relocate(self, data: Any, variable: str | None = None, **options: Any) -> None:
        """Take the data from a new place. Raise InputError if it is not the same data."""
        options, unknown = split_options({"variable": variable, **options})
        if unknown:
            raise InputError(f"There is no data option {next(iter(unknown))}.")
        self.source.relocate(replace(self.source.origin, source=origin_of(data).source, **options))

    # Training

    def train(self, until: int | None = None) -> Self:
        """Train to the end, or up to step `until`. Raise TrainingError if the numbers overflow."""
        draw = progress_bar()
        for state in self.steps(until):
            done = (state.stage + state.budget_used) / len(self.stages)
            draw(f"{self.stages[state.stage].name}, iteration {state.iteration:,}", done)
        if self.state.stop is Stop.NOT_FINITE and self.state.step != until:
            raise TrainingError(self.state.notice)
        return self

    def steer(self, **changes: object) -> None:
        """Change live settings, from any thread. The next step uses them."""
        self.timeline.steer(changes)

    def resume(self, **changes: object) -> None:
        """Go on from the present state as a reopened run does, even if it has finished.

        Live settings may change, and so may `iterations`, which then count from here.
        """
        self.timeline.resume(changes)

    @property
    def branches(self) -> list[History]:
        """The paths that rewinding has left."""
        return self.timeline.branches

    def rewind(self, step: int) -> None:
        """Go back to the last kept state at or before `step`. The old path joins `branches`."""
        self.timeline.rewind(step)

    def switch(self, branch: int) -> None:
        """Swap the present path with the one at this index of `branches`."""
        self.timeline.switch(branch)

    # New examples

    # They are in the training data's units, and so are the results. Slices of `dataset.train.x`,
    # and anything given with `prepared=True`, are in the model's units and are answered in those.

    def filters_after(self, stage: str) -> Array:
        """Return the filters as the named stage left them, such as a stack's "layer 1"."""
        names = [each.name for each in self.stages[: self.state.stage + 1]]
        if stage not in names:
            raise InputError(f"This run has no stage {stage}. Its stages are: {', '.join(names)}.")
        return self.scene().after_stage(names.index(stage)).filters.copy()

    def encode(
        self,
        x: ArrayLike,
        layer: int | None = None,
        prepared: bool | None = None,
        *,
        bases: int | None = None,
        tolerance: float | None = None,
    ) -> Array:
        """Return the examples' codes, in the top hidden layer or in `layer`, counted from 1.

        With `bases` or `tolerance`, a dictionary codes by orthogonal matching pursuit. An example
        then stops at that many bases, or at that squared residual in the model's units.
        """
        model, inputs = self._model(), self._inputs(x, prepared)
        if (layer, bases, tolerance) == (None, None, None):
            return _mapped(inputs, model.encoder, lambda rows: model.layer(rows, -1))
        rows = inputs.rows()
        depth = 1 if layer is None else len(model.layers(rows[:1]))
        if layer is not None and layer not in range(1, depth + 1):
            raise InputError(f"There is no layer {layer}. Choose from 1 to {depth}.")
        if bases is None and tolerance is None:
            return model.layer(rows, -1 if layer is None else int(layer) - 1)
        most = rows.shape[1] if bases is None else _BASES.parse(bases)
        return model.pursued(rows, most, _TOLERANCE.parse(tolerance or 0))

    def feature_maps(
        self,
        picture: ArrayLike | File,
        stride: int = 1,
        pool: int = 1,
        pooling: str = "mean",
        layer: int = 1,
        prepared: bool | None = None,
    ) -> Array:
        """Return (rows, columns, units): the codes at every place of a picture of any size.

        Entry [i, j] is the code of the patch whose top left pixel is [i * stride, j * stride].
        With `pool`, each block of pool x pool places gives its "mean" or its "max". The picture
        is prepared as the training pictures were, and so is halved while over 2.1 megapixels.
        """
        prepared = isinstance(picture, Prepared) if prepared is None else prepared
        window = window_of(self._model(), self.layout, _LAYER.parse(layer))
        summary = np.mean if _POOLING.parse(pooling) == "mean" else np.max
        given = new_picture(picture, self.layout, prepared)
        stride, pool = _STRIDE.parse(stride), _POOL.parse(pool)
        return feature_maps(given, self.layout, window, prepared, stride, pool, summary)

    def decode(self, codes: ArrayLike, prepared: bool = False) -> Array:
        """Return the examples that codes stand for, laid out as the training data was."""
        model, given = self._model(), real_array(codes, "The codes")
        shape = model.layers(np.zeros((1, self.layout.pixels), np.float32))[-1].shape[1:]
        if shape not in (given.shape, given.shape[1:]):
            raise InputError(
                f"Each code must have shape {shape}, as encode gives it. These have {given.shape}."
            )
        flat = given.reshape(-1, *shape).astype(np.float32, copy=False)
        own = self.layout.preparation
        if prepared:
            rows: Array = model.decode(flat).view(Prepared)
        elif (decoder := model.decoder) and _folds(own):
            rows = decoder.to_units(own.offset, own.unit)(flat)
        else:
            rows = own.restore(model.decode(flat))
        examples = laid_out(rows, self.layout, stored_axes(self.layout, prepared))
        return examples.reshape(*given.shape[: -len(shape)], *examples.shape[1:])

    def reconstruct(self, x: ArrayLike, prepared: bool | None = None) -> Array:
        """Return what the model makes of the examples, in their own shape and units."""
        inputs = self._inputs(x, prepared)
        return inputs.answer(self._model().reconstruct(inputs.rows()))

    def error(self, x: ArrayLike, prepared: bool | None = None) -> Array:
        """Return each example's mean squared reconstruction error, which is an anomaly score.

        A record's features count on their own scales. No example is refused for its values' size.
        """
        inputs = self._inputs(x, prepared)
        return inputs.error(self._model().reconstruct(inputs.rows(check_units=False)))

    def sample(self, n: int, steps: int = 1000, seed: int = 0) -> Array:
        """Return n examples that an RBM makes up, as (n, *shape), in the training data's units.

        Each is the mean of the visible units after `steps` Gibbs steps, from no example.
        """
        n, steps, seed = _SAMPLES.parse(n), _STEPS.parse(steps), SEED.parse(seed)
        numbers = n * (self.layout.pixels + len(self.scene().filters))
        require_memory(16 * numbers, f"Drawing {n:,} samples", "Ask for fewer at a time.")
        rows = self._model().sample(n, steps, np.random.default_rng(seed))
        rows = self.layout.preparation.restore(rows)
        return laid_out(rows, self.layout, stored_axes(self.layout))

    def predict(self, x: ArrayLike, prepared: bool | None = None) -> Array:
        """Return the most probable label of each example, in the user's own labels."""
        model, inputs = self._model(), self._inputs(x, prepared)
        best = _mapped(inputs, model.scorer, model.probabilities).argmax(1)
        assert self.layout.classes is not None  # a classifier refuses data without labels
        labels: Array = self.layout.classes[best]
        return labels

    def _inputs(self, x: ArrayLike, prepared: bool | None) -> Inputs:
        return Inputs(x, self.layout, prepared)

    def _model(self) -> Model:
        """Return the latest weights under the present settings, which may have been steered."""
        return self.scene(replace(self.state, settings=self.settings)).model

    # Findings and files

    def report(self, view: str, example: int = 0, unit: int = 0) -> Page:
        """Return one of the experiment's pages of findings, by name."""
        return as_report(report(self, view, example, unit))

    def verdict(self, state: State | None = None) -> Verdict:
        """Return how the run went, and the settings that should mend it if it went poorly."""
        return judge(self, state)

    def save(self, path: File) -> None:
        """Write the whole run to a .npz file, which `uflviz.load` opens."""
        storage.save(self, as_path(path))

    def export(
        self, path: File, order: str = "unit", per_tile: bool = True, tint: bool = False
    ) -> None:
        """Write what the suffix names, such as `weights.jpg`. The options arrange a mosaic."""
        export(self, as_path(path), Arrangement(order, per_tile, tint))

    def export_walkthrough(self, path: File, name: str | None = None, example: int = 0) -> None:
        """Write a walkthrough, by default the experiment's first, as an animated .gif file."""
        export_walkthrough(self, as_path(path), name, example)

    def figure(
        self,
        path: File,
        width: float = paper.COLUMN_CM,
        units: Sequence[int] | None = None,
        numbers: bool = True,
        colour_bar: bool = True,
    ) -> None:
        """Write the mosaic for a paper, as .pdf, .svg or .png, `width` centimetres wide."""
        format = by_suffix(paper.FORMATS, as_path(path))
        with replacing(as_path(path)) as file:
            paper.write_figure(self.scene(), file, format, width, units, numbers, colour_bar)

    def plot(
        self,
        ax: "Axes | None" = None,
        units: Sequence[int] | None = None,
        numbers: bool = True,
        colour_bar: bool = True,
    ) -> "Axes":
        """Draw the mosaic on matplotlib's axes, by default the current ones, and return them.

        `units` counts from 0, and the printed numbers from 1. With a colour bar, all filters share
        one scale.
        """
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        paper.plot(self.scene(), ax, units, numbers, colour_bar)
        return ax


def _folds(preparation: Preparation) -> bool:
    """Return whether the preparation can become part of an affine map in float32."""
    offset, unit = np.abs(preparation.offset), preparation.unit
    is_exact = (offset <= NEAR * unit) & (np.abs(np.log10(unit)) < 20)
    return preparation.is_affine and bool(is_exact.all())


def _mapped(inputs: Inputs, affine: AffineMap | None, general: Callable[[Array], Array]) -> Array:
    """Return `general` of the prepared inputs. As an affine map, it reads them only once.

    A few examples then show the units, and NaN or infinity shows in the result. If either looks
    wrong, or the few are all alike, all the examples are checked.
    """
    if affine and _folds(own := inputs.preparation):
        with suppress(InputError), np.errstate(all="ignore"):
            some = inputs.rows(step=1 + inputs.given.size // _CHECKED)
            y = affine.from_units(own.offset, own.unit)(inputs.given)
            if np.isfinite(y[:, 0]).all() and (len(some) == len(y) or np.ptp(some, 0).any()):
                return y
    return general(inputs.rows())


def _unpickled(*parts: Any) -> Run:
    return Run.of(storage.from_pickle(*parts))
