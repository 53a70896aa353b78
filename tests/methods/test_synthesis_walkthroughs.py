import numpy as np
import pytest
from diagram_checks import values
from small_runs import small_run

from uflviz.methods.shared import synthesis_walkthroughs
from uflviz.methods.shared.synthesis_walkthroughs import patch_frames, photo_frames
from uflviz.training.scene import Probe


@pytest.fixture(
    scope="module",
    params=[("sparse-coding", "l1"), ("topographic-coding", "exercise"), ("pca", "exercise")],
    ids="/".join,
)
def run(request):
    return small_run(*request.param, hidden=36).train()


def arrangements(frames):
    return {tuple(tuple(map(type, row)) for row in frame.rows) for frame in frames}


def test_a_patch_is_built_up_largest_share_first(run):
    x = run.dataset.train.x
    example = int(x.std(1).argmax())
    frames = list(patch_frames(run.scene(), Probe(example)))
    for frame in frames:  # the equation holds, as it is written
        patch, *terms = frame.strip
        signs = [term.sign.replace("−", "-").strip("=× ").replace(" ", "") for term in terms]
        factors = [float(sign + "1" * (len(sign) < 2)) for sign in signs]
        total = sum(factor * values(term) for factor, term in zip(factors, terms, strict=True))
        np.testing.assert_allclose(total, values(patch), atol=0.01)  # the codes are rounded
    sums = np.array([values(frame.columns[-1]) for frame in frames])
    np.testing.assert_allclose(sums[-1], run.reconstruct(x[example]), atol=1e-5)
    shares = np.linalg.norm(np.diff(sums[:11], axis=0), axis=1)
    assert len(shares) > 3
    assert (np.diff(shares) <= 1e-6).all()
    assert frames[1].caption.startswith(f"Basis {frames[1].lit.argmax() + 1} ")


def test_a_photo_fills_in_and_ends_at_its_reconstruction(run, monkeypatch):
    scene, side = run.scene(), run.layout.shape[0]
    monkeypatch.setattr(synthesis_walkthroughs, "_PHOTO_PATCHES", 10)
    monkeypatch.setattr(
        synthesis_walkthroughs, "_FRAME_MULTIPLICATIONS", 40 * scene.model.multiplications
    )
    frames = list(photo_frames(scene, Probe(1)))
    assert [frame.caption.startswith("So far") for frame in frames[:3]] == [True, True, False]

    def patches(tiles):
        return tiles.pictures.reshape(10, side, 10, side).swapaxes(1, 2).reshape(100, -1)

    photo, built = map(patches, frames[-1].rows[0])
    np.testing.assert_allclose(built, scene.model.reconstruct(photo), atol=5e-3)
    first, third = (patches(frame.rows[0][1]) for frame in (frames[0], frames[2]))
    assert np.array_equal(first[:40], third[:40])
    assert np.ptp(first[40:], axis=1).max() < 1e-6 < np.ptp(third[40:], axis=1).max()
    assert len(arrangements(frames)) == 1


@pytest.mark.parametrize("shape", [(5, 7), (4, 4, 3)])
def test_examples_stand_in_where_there_is_no_photo(shape):
    data = np.random.default_rng(0).standard_normal((30, *shape))
    scene = small_run("sparse-coding", data=data, as_is=True).train().scene()
    photo = list(photo_frames(scene, Probe()))[-1].rows[0][0].pictures[0]
    assert photo.shape == (5 * shape[0], 5 * shape[1], *shape[2:])
    np.testing.assert_allclose(photo[: shape[0], shape[1] : 2 * shape[1]], data[1], atol=1e-6)


@pytest.mark.parametrize("name", ["sparse-coding", "topographic-coding", "pca"])
@pytest.mark.parametrize("shape", [(14,), (4, 4, 5)])
def test_signals_and_many_channels_are_stepped_through(name, shape):
    data = 1 + np.random.default_rng(0).standard_normal((40, *shape))
    run = small_run(name, data=data, shape=shape, patch=0).train()
    scene = run.scene()
    assert run.filters.shape == (9, *shape)
    last = list(patch_frames(scene, Probe(2)))[-1]
    built = scene.model.reconstruct(scene.input(Probe(2)))
    np.testing.assert_allclose(last.columns[-1].tiles.pictures, built.reshape(1, *shape), atol=1e-5)
    pages = [*photo_frames(scene, Probe()), *(run.report(v.name) for v in run.experiment.views)]
    assert all(page.rendered().caption for page in pages)
    assert "nan" not in run.verdict().text
