import numpy as np
import pytest

import uflviz
from uflviz.errors import InputError


@pytest.fixture
def run():
    return uflviz.train("pca", patch=6, examples=2000, hidden=10)


def centred(run):
    x = run.dataset.train.x.astype(float)
    return x - x.mean(1, keepdims=True)


def test_the_components_are_the_singular_vectors(run):
    x = centred(run)
    _, values, vectors = np.linalg.svd(x, full_matrices=False)
    agreement = np.vecdot(run.filters.reshape(10, 36), vectors[:10])
    np.testing.assert_allclose(np.abs(agreement), 1, atol=1e-5)
    np.testing.assert_allclose(run.scene().model.variances, values**2 / len(x), atol=1e-10)


def test_the_cost_is_the_error_of_the_reduced_patches(run):
    x, results = run.dataset.train.x, run.results()
    error = np.square(x - run.reconstruct(x)).sum()
    assert results["cost"] == pytest.approx(error / len(x), rel=1e-4)
    assert results["variance_kept"] == pytest.approx(1 - error / np.sum(centred(run) ** 2), 1e-4)


def test_zero_keeps_the_fewest_that_reach_99_percent(run):
    run.steer(hidden=0)
    enough = run.train().results()
    run.steer(hidden=enough["components"] - 1)
    assert run.train().results()["variance_kept"] < 0.99 <= enough["variance_kept"]
    assert len(run.filters) == enough["components_for_99"] - 1


def test_zca_is_the_inverse_root_of_the_covariance(run):
    run.steer(hidden=36, outputs="zca", epsilon=0.003)
    Z, x = run.train().filters.reshape(36, 36), centred(run)
    np.testing.assert_allclose(Z, Z.T, atol=1e-5)
    np.testing.assert_allclose(
        Z @ (x.T @ x / len(x) + 0.003 * np.eye(36)) @ Z, np.eye(36), atol=1e-4
    )
    white = run.encode(run.dataset.train.x)
    np.testing.assert_allclose(white, x @ Z, atol=1e-3)
    np.testing.assert_allclose(run.scene().model.decode(white), x, atol=1e-4)


def test_pca_whitening_decorrelates(run):
    model = run.scene().model
    white, variances = model.pca_whitened(run.dataset.train.x), model.variances[:10]
    expected = np.diag(variances / (variances + model.epsilon))
    np.testing.assert_allclose(white.T @ white / len(white), expected, atol=1e-4)


def test_more_components_than_pixels(run):
    with pytest.raises(InputError, match="--hidden 36 or less"):
        uflviz.start("pca", patch=6, hidden=37)
    run.steer(hidden=100)
    assert "only 36 components" in run.train().state.notice
    assert len(run.filters) == 36


def test_flat_patches_give_finite_pages():
    flat = np.arange(40.0)[:, None, None] * np.ones((4, 4))
    run = uflviz.train("pca", data=flat, as_is=True)
    assert np.isfinite(list(run.results().values())).all()
    assert all(np.isfinite(tiles.canvas()).all() for tiles in run.report("whitening").rows[1])
    assert "nan" not in run.report("spectrum").text()
