import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils.estimator_checks import check_estimator
from threadpoolctl import threadpool_limits

import uflviz
from uflviz import estimators

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
DIGITS, LABELS = load_digits(return_X_y=True)


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """scikit-learn's solvers use NumPy's and SciPy's thread pools in turn, and those fight."""
    with threadpool_limits(1):
        yield


@pytest.fixture(params=estimators.__all__)
def estimator(request):
    return getattr(estimators, request.param)(random_state=0)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_passes_scikit_learns_checks(estimator):
    # Under AVX-512 a product's last rows are rounded otherwise, and this check allows only 1e-9.
    rounding = {"check_methods_sample_order_invariance": "an iterative solver in float32"}
    is_iterative = isinstance(estimator, estimators.SparseCoding)
    check_estimator(estimator, expected_failed_checks=rounding if is_iterative else None)


def test_the_order_of_the_examples_changes_sparse_codes_only_by_rounding():
    coder = estimators.SparseCoding(random_state=0).fit(x := DIGITS[:203] / 16)
    np.testing.assert_allclose(coder.transform(x[::-1])[::-1], coder.transform(x), atol=1e-5)


def accuracy(transformer):
    pipeline = make_pipeline(transformer, LogisticRegression(max_iter=50))
    return pipeline.fit(DIGITS[:1200] / 16, LABELS[:1200]).score(DIGITS[1200:] / 16, LABELS[1200:])


def test_its_features_classify_digits_better_than_bernoulli_rbms(estimator):
    theirs = accuracy(BernoulliRBM(100, random_state=0))
    assert accuracy(estimator.set_params(hidden=100)) > theirs + 0.02


def test_it_is_a_thin_layer_over_its_run(estimator):
    codes = estimator.set_params(hidden=30).fit_transform(DIGITS)
    run = estimator.run_
    assert isinstance(run, uflviz.Run) and run.filters.shape == (30, 8, 8)
    np.testing.assert_array_equal(estimator.components_, run.filters.reshape(30, 64))
    np.testing.assert_array_equal(codes, run.encode(DIGITS))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(estimator)).transform(DIGITS), codes)
    error = np.square(estimator.inverse_transform(codes) - DIGITS).mean()
    assert error < 0.6 * DIGITS.var(0).mean()
    assert estimator.score(DIGITS) == pytest.approx(-error, rel=1e-3)
    scrambled = np.random.default_rng(0).permuted(DIGITS[:200], axis=1)
    scores = estimator.score_samples(np.vstack([DIGITS[:200], scrambled]))
    assert roc_auc_score(np.arange(400) < 200, scores) > 0.95


def test_a_tables_columns_are_each_put_on_their_own_scale(estimator):
    table, kinds = load_wine(return_X_y=True, as_frame=True)
    pipeline = make_pipeline(
        estimator.set_params(hidden=40), StandardScaler(), LogisticRegression()
    )
    assert cross_val_score(pipeline, table, kinds, cv=2).mean() > 0.88
    codes = estimator.set_output(transform="pandas").fit_transform(table)
    assert isinstance(codes, pd.DataFrame) and codes.shape == (178, 40)
    assert estimator.run_.layout.feature_names.tolist() == list(table.columns)


def test_a_search_runs_in_two_processes():
    pipeline = make_pipeline(estimators.SparseAutoencoder(hidden=25), LogisticRegression())
    grid = {"sparseautoencoder__lambda_": [3e-4, 10]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(DIGITS[:400], LABELS[:400])
    assert search.best_params_ == {"sparseautoencoder__lambda_": 3e-4}


def test_its_parameters_are_the_experiments_settings():
    model = clone(estimators.SparseCoding(lambda_=0.5, non_negative=True, shape=(4, 16), hidden=9))
    assert model.fit_transform(DIGITS[:100]).min() >= 0
    assert model.run_.settings["lambda"] == 0.5 and model.run_.filters.shape == (9, 4, 16)
    with pytest.raises(TypeError, match="contraction"):
        estimators.RBM(contraction=3)
    with pytest.raises(ValueError, match="hidden must be"):
        estimators.RBM(hidden=-1).fit(DIGITS)


@pytest.mark.parametrize("title", [float, "{} nm".format])
def test_spectra_under_their_wavelengths_are_signals(title):
    table = pd.DataFrame(DIGITS[:100], columns=[title(400 + 5 * i) for i in range(64)])
    model = estimators.SparseCoding(hidden=5, random_state=0).fit(table)
    assert model.run_.layout.positions[[0, -1]].tolist() == [400, 715]
    assert model.transform(table).shape == (100, 5)
    assert model.set_params(shape=64).fit(DIGITS[:100]).run_.layout.kind == "signal"


def test_an_rbm_learns_from_a_table_of_real_values():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(1000, 2))
    values = (causes @ rng.normal(size=(2, 6)) + 0.1 * rng.normal(size=(1000, 6))) * 10 ** np.r_[:6]
    table = pd.DataFrame(values, columns=list("abcdef"))
    pipeline = make_pipeline(estimators.RBM(hidden=10, random_state=0), LogisticRegression())
    assert pipeline.fit(table, causes[:, 0] > 0).score(table, causes[:, 0] > 0) > 0.9
    assert pipeline.fit(values, causes[:, 0] > 0).score(values, causes[:, 0] > 0) > 0.85


@pytest.mark.parametrize("data", ["digits", "wine", "standardised wine", "wine table"])
def test_its_verdict_finds_no_fault_with_its_defaults(estimator, data):
    table = load_wine(as_frame=True).data
    sets = {"digits": DIGITS, "wine": table.to_numpy(), "standardised wine": scale(table)}
    verdict = estimator.fit(sets.get(data, table)).run_.verdict()
    assert not verdict.advice
    assert "edge" not in verdict.text and "memorised" not in verdict.text
