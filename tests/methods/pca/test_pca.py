import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

import uflviz
from uflviz.errors import InputError
from uflviz.methods.pca import model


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
    pca = run.scene().model
    white, variances = pca.pca_whitened(run.dataset.train.x), pca.variances[:10]
    expected = np.diag(variances / (variances + pca.epsilon))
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
    assert all(np.isfinite(tiles.scaled()).all() for tiles in run.report("whitening").rows[1])
    assert "nan" not in run.report("spectrum").text()


@pytest.mark.parametrize("shape", [(5, 6), (5, 5, 2)])
def test_whole_examples_lose_the_mean_example_and_not_their_own(shape):
    rng = np.random.default_rng(0)
    size = np.prod(shape)
    x = rng.standard_normal((200, size)) * np.arange(1, size + 1) + 9 * rng.random(size)
    run = uflviz.train("pca", data=x.reshape(-1, *shape), patch=0, hidden=4, as_is=True)
    vectors = np.linalg.svd(x - x.mean(0), full_matrices=False).Vh[:4]
    agreement = np.vecdot(run.filters.reshape(4, -1), vectors)
    np.testing.assert_allclose(np.abs(agreement), 1, atol=1e-5)
    reduced = (x - x.mean(0)) @ vectors.T @ vectors + x.mean(0)
    pca = run.scene().model
    np.testing.assert_allclose(pca.reconstruct(x), reduced, atol=1e-3)
    np.testing.assert_allclose(pca.decode(pca.encode(x)), reduced, atol=1e-3)


def test_too_few_components_are_named_and_the_advice_mends_it():
    run = uflviz.train("pca", hidden=1, examples=2000)
    verdict = run.verdict()
    assert f"keeps {run.results()['variance_kept']:.1%} of the variance" in verdict.headline
    assert "too few" in verdict.detail
    run.resume(**verdict.advice)
    assert run.train().results()["variance_kept"] >= 0.9
    assert not run.verdict().advice


@pytest.mark.parametrize(
    ("shape", "large"), [((20, 90), False), ((90, 20), False), ((90, 20), True)]
)
@pytest.mark.parametrize("offset", [0.5, 100])
def test_both_routes_and_precisions_give_the_singular_vectors(shape, large, offset, monkeypatch):
    monkeypatch.setattr(model, "_LARGE", 0 if large else np.inf)
    monkeypatch.setattr(model, "_BLOCK", 7)
    x = offset + np.random.default_rng(0).standard_normal(shape, np.float32)
    U, variances = model.principal_components(x, model.mean_example(x))
    _, values, vectors = np.linalg.svd(x - x.mean(0, dtype=float), full_matrices=False)
    assert len(U) == min(shape[0] - 1, shape[1])
    np.testing.assert_allclose(variances, values[: len(U)] ** 2 / len(x), rtol=1e-4)
    np.testing.assert_allclose(np.abs(U @ vectors[: len(U)].T), np.eye(len(U)), atol=1e-3)


def test_all_whole_examples_count_by_default_and_10000_patches_are_cut():
    x = np.random.default_rng(0).standard_normal((12_000, 6))
    assert [len(uflviz.start("pca", data=own).dataset.train.x) for own in (x, None)] == [
        12_000,
        10_000,
    ]


def test_values_far_from_zero_keep_their_digits():
    x = 30_000 + np.random.default_rng(0).integers(20, size=(50, 30)).astype(np.float32)
    run = uflviz.train("pca", data=x, as_is=True, hidden=5)
    pca = run.scene().model
    np.testing.assert_allclose(run.encode(x), (x.astype(float) - pca.mean) @ pca.A.T, atol=1e-4)


def test_fewer_examples_than_pixels_are_reconstructed_exactly():
    x = np.random.default_rng(0).standard_normal((6, 5, 7))
    run = uflviz.train("pca", data=x, patch=0, hidden=20)
    assert "only 5 components" in run.verdict().text
    np.testing.assert_allclose(run.reconstruct(x), x, atol=1e-4)
    assert "no variance" in uflviz.train("pca", data=x[[0, 0, 0]], patch=0).verdict().text


def test_signals_and_standardised_records_agree_with_scikit_learn(tmp_path):
    wine = load_wine()
    signals = np.random.default_rng(0).standard_normal((200, 13)).cumsum(1) + 50
    table = [",".join(wine.feature_names), *(",".join(map(str, row)) for row in wine.data)]
    (tmp_path / "wine.csv").write_text("\n".join(table))
    for data, x in ((signals, signals), (tmp_path / "wine.csv", scale(wine.data))):
        run = uflviz.train("pca", data=data, hidden=5)
        np.testing.assert_allclose(run.filters, PCA(5).fit(x).components_, atol=1e-5)
