"""Patches from pictures and folders."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from uflviz import progress
from uflviz.bundled import resource
from uflviz.data.dataset import Recipe
from uflviz.data.origin import Origin
from uflviz.data.preparation.whitening import is_white, whiten
from uflviz.data.prepare import prepare
from uflviz.errors import Cancelled, InputError

SQUASH = Recipe("photos", "squash", 8, 600, whiten=True)
CENTRED = replace(SQUASH, scaling="centred")
RECIPES = [SQUASH, CENTRED, Recipe("photos", "unit", 8, 600), Recipe("photos", "zca", 8, 600)]


@pytest.fixture(scope="module")
def photos():
    paths = sorted(resource("photos").iterdir())
    return [np.asarray(Image.open(path).convert("L")) for path in paths]


@pytest.fixture(scope="module")
def scenes(photos):
    return np.stack([photo[100:228, 100:260] for photo in photos[:4]])


def cut(source, recipe=SQUASH, seed=0):
    return prepare(Origin(source), recipe, seed)


def save(folder, pictures):
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        Image.fromarray(picture).save(folder / name)
    return folder


def test_whitening_follows_olshausen_and_field():
    picture = np.random.default_rng(0).random((32, 32))
    f = np.hypot(*np.meshgrid(*[np.arange(-16, 16)] * 2))
    response = np.fft.ifftshift(f * np.exp(-((f / (0.4 * 32)) ** 4)))
    expected = np.fft.ifft2(np.fft.fft2(picture) * response).real / 32
    np.testing.assert_allclose(whiten(picture), expected, atol=1e-6)


def test_photos_are_raw_and_whitened_photos_are_white(photos):
    assert not any(is_white(photo * 1.0) for photo in photos)
    assert all(is_white(whiten(photo * 1.0)) for photo in photos)


def test_the_courses_pictures_are_not_whitened_twice(course_file):
    dataset = cut(course_file("IMAGES.mat"), CENTRED)
    assert "already white" in dataset.layout.description
    np.testing.assert_allclose(dataset.train.x[:64], dataset.raw_sample, atol=1e-4)


def test_bundled_photos_are_chosen_evenly_and_have_variance_a_tenth():
    dataset = cut(None, replace(CENTRED, count=10_000))
    np.testing.assert_allclose([picture.var() for picture in dataset.pictures], [0.1] * 10, 1e-3)
    np.testing.assert_allclose(np.bincount(dataset.places[:, 0]), 1000, 0.15)
    for row, (index, top, left) in zip(dataset.train.x[:200], dataset.places, strict=False):
        assert (dataset.pictures[index][top : top + 8, left : left + 8].ravel() == row).all()


def test_squashing_is_the_exercises(scenes):
    x = cut(scenes, CENTRED).train.x.astype(float)
    x -= x.mean(1, keepdims=True)
    limit = 3 * x.std(ddof=1)
    expected = 0.5 + 0.4 * np.clip(x, -limit, limit) / limit
    np.testing.assert_allclose(cut(scenes).train.x, expected, atol=1e-6)


def test_zca_leaves_the_eigenvalues_that_it_should():
    recipe = Recipe("photos", "unit", 4, 3000, colour=True)
    plain, white = cut(None, recipe), cut(None, replace(recipe, scaling="zca"))
    assert white.layout.shape == (4, 4, 3)
    assert plain.train.x.min() >= 0 and plain.train.x.max() <= 1
    before, after = (np.linalg.eigvalsh(np.cov(d.train.x.T, bias=True)) for d in (plain, white))
    np.testing.assert_allclose(after, before / (before + 0.1), atol=1e-5)
    centred = plain.train.x - plain.train.x.mean(0)
    np.testing.assert_allclose(
        centred @ white.layout.preparation.whitening, white.train.x, atol=1e-4
    )


@pytest.mark.parametrize("recipe", RECIPES)
def test_scale_and_offset_do_not_matter(scenes, recipe):
    expected = cut(scenes, recipe).train.x
    for other in (scenes / 255, scenes * np.uint16(16) + 30_000, scenes * 1e-4, scenes - 1e9):
        np.testing.assert_allclose(cut(other, recipe).train.x, expected, atol=1e-4)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("as_list", [False, True])
def test_a_blank_frame_is_skipped(scenes, noisy, as_list):
    blank = 9 + noisy * np.random.default_rng(0).integers(3, size=scenes[:1].shape)
    stack = np.concatenate([scenes[:2], blank, scenes[2:]])
    dataset = cut(list(stack) if as_list else stack, CENTRED)
    assert "Skipped: picture 3 of the data is blank." in dataset.notes
    np.testing.assert_allclose(dataset.pictures, cut(scenes, CENTRED).pictures, atol=1e-4)
    assert (dataset.places[:, 0] >= 0).all()


def test_uneven_light_does_not_drown_the_picture(photos):
    lit = photos[7] + np.linspace(0, 20_000, 512)
    assert np.median(np.abs(cut([lit], CENTRED).train.x)) > 0.15


def test_a_folder_skips_strays_and_says_why(tmp_path, scenes):
    good = {"a b.PNG": scenes[0], "é[1].tif": scenes[1][:90], "z.bmp": scenes[2]}
    expected = cut(save(tmp_path / "clean", good))
    strays = dict.fromkeys((".hidden.png", "a_thumb.png", "thumbnails/a.png"), scenes[3])
    folder = save(tmp_path / "messy", good | strays | {"icon.png": scenes[3][:5]})
    (folder / "notes.txt").write_text("notes")
    (folder / "Thumbs.db").write_bytes(b"\0")
    (folder / "loop").symlink_to(folder)
    dataset = cut(folder)
    np.testing.assert_array_equal(dataset.train.x, expected.train.x)
    assert dataset.layout.description.endswith("6 skipped")
    for words in ("notes.txt is not a picture", ".hidden.png is hidden", "icon.png is smaller"):
        assert words in " ".join(dataset.notes)


def test_a_folder_with_a_damaged_picture_names_it(tmp_path, scenes):
    save(tmp_path, {"a.png": scenes[0], "b.png": scenes[1]})
    (tmp_path / "b.png").write_bytes((tmp_path / "b.png").read_bytes()[:900])
    dataset = cut(tmp_path)
    assert any(note.startswith("Skipped: b.png is cut short") for note in dataset.notes)
    assert (dataset.places[:, 0] == 0).all()
    (tmp_path / "a.png").unlink()
    with pytest.raises(InputError, match=r"b\.png is cut short"):
        cut(tmp_path)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
def test_a_very_large_picture_is_halved(tmp_path, photos, name):
    large = np.tile(photos[2], (2, 3))[:600, :1000].repeat(2, 0).repeat(2, 1)
    dataset = cut(save(tmp_path, {name: large}), Recipe("photos", "unit", 8, 500))
    assert np.abs(dataset.pictures[0] * 255 - large[::2, ::2][:, :768]).mean() < 3
    assert ((dataset.places[:, 2] > 760) == (dataset.places[:, 0] == -1)).all()
    assert "Halved" in " ".join(dataset.notes)


@pytest.mark.parametrize("side", [64, 100])
def test_a_single_picture_is_not_taken_for_a_matrix(photos, side):
    origin = Origin(photos[0][:side, :side])
    with pytest.raises(InputError, match=f"--shape {side}x{side} "):
        prepare(origin, SQUASH, 0)
    assert prepare(replace(origin, shape=(side, side)), SQUASH, 0).pictures[0].shape == (side, side)


def test_a_patch_larger_than_the_pictures_is_refused(scenes):
    with pytest.raises(InputError, match=r"larger than the pictures .* --patch 20 or less"):
        cut(scenes[:, :20], replace(SQUASH, patch=21))


def test_too_many_patches_are_refused_before_any_is_cut():
    with pytest.raises(InputError, match="would need"):
        cut(None, replace(SQUASH, patch=128, count=10**7))


def test_photos_are_cut_for_an_experiment_that_wanted_whole_examples(scenes):
    dataset = cut(scenes, Recipe("digits", "unit", 0, 300))
    assert dataset.train.x.shape == (300, 256)
    assert dataset.layout.patches and "too large to use whole" in dataset.layout.description


def test_memory_holds_little_but_the_patches(scenes):
    tracemalloc.start()
    x = cut(scenes, replace(SQUASH, count=100_000)).train.x
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * x.nbytes


def test_loading_reports_progress_and_can_be_cancelled(tmp_path, photos):
    save(tmp_path, {f"{i}.bmp": photo for i, photo in enumerate(photos)})
    seen = []

    def listen(*report):
        seen.append(report)
        if report == ("Reading the pictures", 0.2):
            control.cancel()

    with progress.controlled_by(progress.Control(listen)) as control, pytest.raises(Cancelled):
        cut(tmp_path)
    assert seen[-1] == ("Reading the pictures", 0.2)


def test_the_fingerprint_tells_the_same_data_from_other_data(tmp_path, scenes):
    changed = scenes.copy()
    changed[3, 0, 0] ^= 1
    np.save(tmp_path / "a.npy", scenes.astype(">f8"))
    same, *others = (cut(x).layout.fingerprint for x in (tmp_path / "a.npy", scenes, changed))
    assert same == others[0] != others[1]
    assert same != cut(scenes, seed=1).layout.fingerprint
