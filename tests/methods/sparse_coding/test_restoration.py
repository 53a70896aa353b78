import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import uflviz
from uflviz.bundled import resource
from uflviz.errors import InputError
from uflviz.methods.sparse_coding.restoration import picture as pictures
from uflviz.methods.sparse_coding.restoration.denoising import denoising
from uflviz.methods.sparse_coding.restoration.filters import _inverse_root
from uflviz.methods.sparse_coding.restoration.inpainting import fill_smoothly_in_place, inpainting


def photo(name):
    return np.array(Image.open(resource(f"photos/{name}.png")))


GREY, COLOUR = photo("camera")[90:190, 170:290], photo("astronaut")[60:130, 170:250]


def noisy(clean, sigma=25):
    return clean + sigma * np.random.default_rng(0).standard_normal(clean.shape)


def half_of(picture):
    return np.random.default_rng(0).random(picture.shape[:2]) < 0.5


def psnr(picture, clean):
    return 10 * np.log10(255**2 / np.mean(np.square(picture - clean.astype(float))))


def test_the_picture_improves_and_the_noise_is_estimated():
    states = list(denoising(noisy(GREY)))
    first, learned, last = (psnr(states[i].picture, GREY) for i in (0, -2, -1))
    assert 25 < first < learned < last
    assert last > 28
    assert states[-1].sigma == pytest.approx(25, rel=0.05)
    assert np.array_equal(states[-1].picture, uflviz.denoise(noisy(GREY)))


def test_units_type_and_tiles_do_not_change_the_result(monkeypatch):
    x = noisy(GREY)
    usual = psnr(uflviz.denoise(x, 25), GREY)
    tiny = uflviz.denoise((x * 1e-9).astype(np.float32), 25e-9)
    deep = uflviz.denoise((30_000 + 10 * x[..., None]).round().astype(">u2"))
    assert (tiny.dtype, deep.dtype, deep.shape) == (np.float32, ">u2", (*x.shape, 1))
    monkeypatch.setattr(pictures, "_TILE", 50)
    for result in (tiny * 1e9, (deep[..., 0] - 30_000.0) / 10, uflviz.denoise(x, 25)):
        assert psnr(result, GREY) == pytest.approx(usual, abs=0.15)


def test_each_channel_has_its_own_noise():
    x = np.dstack([noisy(COLOUR, np.array([25, 10, 25])) * [1, 1, 100], np.full((70, 80), 7)])
    result = uflviz.denoise(x)
    assert (result[..., 3] == 7).all()
    assert psnr(result[..., :3] / [1, 1, 100], COLOUR) > 31


def test_channels_that_are_flat_in_different_places_are_all_denoised():
    waves = 200 * np.sin(np.add.outer(np.arange(60), np.arange(60)) / 1.5) * (np.arange(60) < 30)
    clean = np.dstack([waves, waves[:, ::-1]])
    assert (np.std(uflviz.denoise(noisy(clean)) - clean, (0, 1)) < 15).all()


def test_the_inverse_root_inverts():
    y = np.random.default_rng(0).standard_normal((3, 9, 5))
    W = _inverse_root(y.mT @ y)
    np.testing.assert_allclose(W.mT @ W, np.linalg.inv(y.mT @ y), atol=1e-10)


@pytest.mark.parametrize("sigma", [None, 25])
def test_grey_stored_as_colour_is_denoised_as_grey(sigma):
    result = uflviz.denoise(np.dstack([noisy(GREY)] * 3), sigma)
    assert np.ptp(result, axis=2).max() < 1e-6
    assert psnr(result[..., 0], GREY) > 28


def test_clipped_noise_does_not_lighten_the_shadows():
    clean = np.repeat([8, 128], 40) * np.ones((60, 1))
    result = uflviz.denoise(noisy(clean).round().clip(0, 255).astype(np.uint8))
    assert result[:, :30].mean() == pytest.approx(8, abs=2)  # the noisy mean is 14


def test_clean_and_flat_pictures_come_back_unchanged():
    stars = np.where(np.random.default_rng(0).random((64, 64)) < 0.01, 255, 0)
    ramp, flat = np.add.outer(np.arange(40.0), np.arange(50)) / 7, np.full((9, 8, 3), 0.3)
    for clean in (
        photo("camera"),
        photo("grass"),
        photo("astronaut"),
        stars,
        stars > 0,
        ramp,
        flat,
    ):
        assert np.array_equal(uflviz.denoise(clean), clean)
    assert np.array_equal(uflviz.denoise(flat, 25), flat)
    assert np.array_equal(uflviz.denoise(GREY, 0), GREY)
    assert np.array_equal(uflviz.denoise(GREY, 1e-30), GREY)
    assert np.array_equal(uflviz.inpaint(flat, half_of(flat)), flat)
    assert np.array_equal(uflviz.inpaint(GREY, np.zeros(GREY.shape)), GREY)


def drawing(marks, smooth):
    """Return black lines or lines of small print on white, with or without anti-aliasing."""
    rng, k = np.random.default_rng(0), 4 if smooth and marks == "lines" else 1
    draw = ImageDraw.Draw(page := Image.new("L", (160 * k, 160 * k), 255))
    draw.fontmode = "L" if smooth else "1"
    for row in range(0, 160, 10):
        if marks == "lines":
            draw.line(list(k * rng.integers(160, size=4)), 0, k)
        else:
            letters = "".join(map(chr, rng.integers(97, 123, 50)))
            draw.text((2, row), letters, 0, ImageFont.load_default(8))
    return np.array(page.reduce(k))


@pytest.mark.parametrize("smooth", [False, True])
@pytest.mark.parametrize("marks", ["lines", "print"])
def test_clean_drawings_come_back_unchanged(marks, smooth):
    clean = drawing(marks, smooth)
    assert np.array_equal(uflviz.denoise(clean), clean)


def test_a_clean_hatching_comes_back_unchanged():
    clean = 255 * (np.add.outer(np.arange(40), np.arange(40)) % 3 > 0)
    assert np.array_equal(uflviz.denoise(clean), clean)


@pytest.mark.parametrize("kind", ["border", "overexposed"])
def test_noise_beside_a_clean_ground_is_removed(kind):
    if kind == "border":
        clean, x = np.pad(GREY[:40, :40], 30), np.pad(noisy(GREY[:40, :40]), 30)
    else:
        clean = drawing("lines", True)[:80, :80]
        x = noisy(clean + 10.0).clip(0, 255)
    assert psnr(uflviz.denoise(x), clean) > psnr(x, clean) + 1


@pytest.mark.parametrize("shape", [(8, 8), (8, 70), (33, 9, 2)])
def test_the_smallest_pictures_work(shape):
    x = noisy(np.zeros(shape), 1)
    assert uflviz.denoise(x, 1).std() < 0.6
    assert np.isfinite(uflviz.inpaint(x, half_of(x))).all()


def test_the_smooth_filling_is_exact_for_a_quadratic_surface():
    ys, xs = np.indices((40, 45), np.float32) / 40
    surface, missing = ys**2 + xs * ys, np.zeros((40, 45), bool)
    missing[10:17, 20:31] = True
    fill_smoothly_in_place(filled := surface * ~missing, missing)
    np.testing.assert_allclose(filled, surface, atol=2e-3)


@pytest.mark.parametrize("clean", [GREY, COLOUR], ids=["grey", "colour"])
def test_filling_in_beats_the_smooth_filling_and_keeps_what_is_known(clean):
    mask = half_of(clean)
    holed = clean.astype(np.float32)
    holed[mask] = np.nan
    smooth, *_, result = (state.picture for state in inpainting(holed, mask))
    assert psnr(result, clean) > psnr(smooth, clean) + 0.5
    assert result.dtype == np.float32
    assert np.array_equal(result[~mask], clean[~mask])


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: uflviz.denoise(GREY[:7]), "smaller than a patch"),
        (lambda: uflviz.denoise(COLOUR.T), "channels must come last"),
        (lambda: uflviz.denoise(GREY[0]), "must be .height, width."),
        (lambda: uflviz.denoise(GREY * np.nan), "NaN"),
        (lambda: uflviz.denoise(GREY, -1), "0 or more"),
        (lambda: uflviz.denoise(GREY, np.nan), "0 or more"),
        (lambda: uflviz.inpaint(GREY, half_of(GREY.T)), "same size"),
        (lambda: uflviz.inpaint(GREY, GREY >= 0), "no pixel known"),
        (lambda: uflviz.inpaint(GREY * np.nan, half_of(GREY)), "NaN"),
    ],
)
def test_bad_input_is_refused(call, words):
    with pytest.raises(InputError, match=words):
        call()


@pytest.mark.slow
def test_the_camera_reaches_its_mark():
    clean = photo("camera")
    assert psnr(uflviz.denoise(noisy(clean)), clean) >= 29.4


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (2.5, 100)])
def test_photon_noise_is_removed_where_it_is_bright_too(gain, offset):
    y, x = np.mgrid[:128, :128]
    counts = 3 + 400 * np.maximum(np.sin(y / 9) * np.sin(x / 11), 0) ** 2
    clean = offset + gain * counts
    noisy = offset + gain * np.random.default_rng(0).poisson(counts).astype(float)
    error = uflviz.denoise(noisy) - clean
    for part in (counts > 100, counts < 5):
        assert error[part].std() < 0.4 * (noisy - clean)[part].std()
    assert abs(error[counts < 5].mean()) < 0.1 * gain


@pytest.mark.parametrize(("spots", "width", "peak"), [(80, 2, 30), (4, 6, 4)])
def test_photons_on_a_background_of_zero_are_denoised_and_keep_their_sum(spots, width, peak):
    rng, (y, x) = np.random.default_rng(0), np.mgrid[:200, :200]
    distances = (np.hypot(y - i, x - j) for i, j in rng.uniform(10, 190, (spots, 2)))
    clean = sum(peak * np.exp(-((d / width) ** 2) / 2) * (d < 4 * width) for d in distances)
    noisy = rng.poisson(clean).astype(float)
    result = uflviz.denoise(noisy)
    assert (result - clean).std() < 0.5 * (noisy - clean).std()
    assert result.sum() == pytest.approx(noisy.sum(), rel=0.03)
    np.testing.assert_array_equal(uflviz.denoise(20 * clean), 20 * clean)


def test_clean_dots_on_black_are_not_taken_for_photons():
    rng = np.random.default_rng(0)
    dots = (rng.random((150, 150)) < 0.003) * rng.uniform(50, 255, (150, 150))
    np.testing.assert_array_equal(uflviz.denoise(dots), dots)
