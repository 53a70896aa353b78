"""scikit-learn transformers over uflviz's runs. They need the extra `uflviz[sklearn]`.

An estimator's parameters are its experiment's settings (docs/settings.md), and also `random_state`
and `shape`. None stands for the experiment's own choice, which may follow the data.
"""

import inspect
import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from uflviz import api, methods
from uflviz.arrays import Array
from uflviz.data.shapes import SMALLEST_SIDE, square_shape
from uflviz.optim.curvature import total_variance
from uflviz.run import Run
from uflviz.runs.options import python_name
from uflviz.training.common_settings import EXAMPLES
from uflviz.training.kinds import rounded

try:
    from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.utils import Tags, check_array, check_random_state
    from sklearn.utils.validation import check_is_fitted, validate_data
except ModuleNotFoundError as error:
    raise ImportError("uflviz.estimators needs scikit-learn. Install uflviz[sklearn].") from error

__all__ = [
    "RBM",
    "ContractiveAutoencoder",
    "DenoisingAutoencoder",
    "SparseAutoencoder",
    "SparseCoding",
]

# These choose and cut the data, or train a classifier, which a pipeline does in its other steps.
_LEFT_OUT = ("examples", "patch", "inputs", "classifier-rate", "rules", "wrong-variant")


class _Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Gives each subclass an `__init__` with its experiment's settings as keywords."""

    _experiment: ClassVar[str]
    _preset: ClassVar[str | None] = None
    _changes: ClassVar[dict[str, Any]] = {}  # to the preset; None leaves the value to `_suited`
    # A small set is passed over so many times, but for no fewer iterations than the second number.
    _budget: ClassVar[tuple[int, int]] = 20, 100
    random_state: Any
    shape: tuple[int, ...] | None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "_experiment" not in vars(cls):  # a user's subclass keeps the parameters
            return
        declared = methods.bundled(cls._experiment).defaults(cls._preset).declared
        defaults = (
            {
                python_name(name): None if own.usual or own.for_data else own.default
                for name, own in declared.items()
                if name not in _LEFT_OUT
            }
            | cls._changes
            | {"iterations": None, "shape": None, "random_state": None}
        )
        keyword = inspect.Parameter.KEYWORD_ONLY
        signature = inspect.Signature(
            [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
            + [inspect.Parameter(name, keyword, default=x) for name, x in defaults.items()]
        )

        def __init__(self: _Estimator, **given: Any) -> None:
            signature.bind(self, **given)  # raises TypeError for an unknown keyword
            for name, value in (defaults | given).items():
                setattr(self, name, value)

        __init__.__signature__ = signature  # type: ignore[attr-defined]
        cls.__init__ = __init__  # type: ignore[method-assign, assignment]

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the features of X, which has a row for each example. y is ignored.

        A DataFrame's titles decide as a table's do: named columns are each put on their own scale,
        and wavelengths make each row a signal.
        """
        rows = validate_data(self, X, dtype=(np.float64, np.float32), ensure_min_samples=2)
        given = {name: value for name, value in self.get_params().items() if value is not None}
        seed = given.pop("random_state", None)
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        data, shape = {"x": rows}, given.pop("shape", None)
        titles = [str(title) for title in getattr(X, "columns", ())]
        if titles and titles != [str(i) for i in range(len(titles))]:
            data["feature_names"] = np.array(titles)
        elif shape is None:  # a row of three squares would be ambiguous, and is taken as a signal
            square = square_shape(rows.shape[1], SMALLEST_SIDE)
            shape = square if square and len(square) == 2 else rows.shape[1:]
        options = {"seed": int(seed), "data": data, "shape": shape, "examples_in": "rows"}
        run = api.start(
            self._experiment, preset=self._preset, examples=len(rows), patch=0, **options, **given
        )
        settings = run.settings.changed(self._suited(run) | given)
        run = Run.new(run.experiment, run.preset, settings, run.seed, run.source.origin, run)
        self.run_: Run = run.train()
        self.components_ = self.run_.filters.reshape(len(self.run_.filters), -1)
        return self

    def _suited(self, run: Run) -> dict[str, Any]:
        """Return the defaults that depend on the data of a run that has not begun.

        A set so small that the experiment's own budget would repeat it gets fewer iterations.
        """
        settings, examples = run.settings, run.settings[EXAMPLES]
        enough = max(40, examples // 50)  # for L-BFGS, which is soon done with few examples
        if any(setting.name == "batch" for setting in settings.in_use()):
            epochs, fewest = self._budget
            enough = max(fewest, epochs * math.ceil(examples / settings["batch"]))
        return {"iterations": min(settings["iterations"], enough)}

    def transform(self, X: ArrayLike) -> Array:
        """Return the codes of X, as (examples, hidden) in float32."""
        rows = self._rows(X)
        return np.asarray(self.run_.encode(rows, prepared=False))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Return the examples that the codes X stand for, as rows in the training data's units."""
        check_is_fitted(self)
        codes = check_array(X)
        return self.run_.decode(codes).reshape(len(codes), -1)

    def score_samples(self, X: ArrayLike) -> Array:
        """Return minus each example's mean squared reconstruction error. An anomaly scores low."""
        rows = self._rows(X)
        return -self.run_.error(rows, prepared=False).astype(np.float32)

    def score(self, X: ArrayLike, y: object = None) -> float:
        """Return the mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def _rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        rows: Array = validate_data(self, X, dtype=(np.float64, np.float32), reset=False)
        return rows

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_is_fitted__(self) -> bool:
        """Return whether `fit` has been called.

        scikit-learn's own test would take the parameter `lambda_` for a fitted attribute.
        """
        return hasattr(self, "run_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class SparseAutoencoder(_Estimator):
    """An autoencoder whose units are each active on a share `rho` of the examples."""

    _experiment, _preset = "sparse-autoencoder", "digits"
    _changes: ClassVar = {"lambda_": None}

    def _suited(self, run: Run) -> dict[str, Any]:
        """Give less weight decay to data that varies little, or most units would die."""
        share = np.clip(total_variance(run.dataset.train.x) / 2, 0.1, 1)
        return super()._suited(run) | {"lambda_": rounded(3e-4 * share)}


class DenoisingAutoencoder(_Estimator):
    """An autoencoder that learns to restore examples from noisy copies."""

    _experiment = "denoising-autoencoder"


class ContractiveAutoencoder(_Estimator):
    """An autoencoder whose codes change little when an example changes slightly."""

    _experiment = "contractive-autoencoder"


class SparseCoding(_Estimator):
    """A dictionary of bases, a few of which add up to each example."""

    _experiment, _budget = "sparse-coding", (10, 30)


class RBM(_Estimator):
    """A restricted Boltzmann machine. Its codes are the hidden units' probabilities."""

    _experiment, _budget = "rbm", (10, 100)
    _changes: ClassVar = {"persistent": False, "rate": None}

    def _suited(self, run: Run) -> dict[str, Any]:
        """Give a short run a high rate or, since Gaussian units bear none, more iterations."""
        suited = super()._suited(run)
        if run.settings["visible"] == "binary":
            return suited | {"rate": 1.0}
        return {"iterations": max(400, suited["iterations"])}
