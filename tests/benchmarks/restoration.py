"""Denoising beside SPAMS and scikit-image, and filling in beside scikit-image."""

import numpy as np
from harness import Result, fastest, timed
from numpy.lib.stride_tricks import sliding_window_view

import uflviz

SIGMA = 25


def photos():
    from skimage import color, data

    yield "camera", data.camera().astype(float), 29.4
    yield "grey astronaut", 255 * color.rgb2gray(data.astronaut()), 30.4


def psnr(picture, clean):
    return 10 * np.log10(255**2 / np.mean(np.square(picture - clean)))


def by_spams(noisy, batches):
    """Elad and Aharon's method in float32: 256 bases from 40,000 patches, and then every patch."""
    import spams

    windows = sliding_window_view(noisy.astype(np.float32), (8, 8))
    x = windows.reshape(-1, 64)
    means = x.mean(1, keepdims=True)
    x -= means
    sample = x[np.random.default_rng(0).integers(len(x), size=40_000)]
    options = {"K": 256, "lambda1": 3.5 * SIGMA, "batchsize": 512, "verbose": False}
    D = spams.trainDL(sample.T, iter=batches, **options)
    codes = spams.omp(x.T, D, eps=64 * (1.15 * SIGMA) ** 2)
    patches = (codes.T @ D.T + means).reshape(windows.shape)
    sums, counts = np.zeros((2, *noisy.shape), np.float32)
    for i, j in np.ndindex(8, 8):
        where = np.s_[i : i + len(patches), j : j + patches.shape[1]]
        sums[where] += patches[..., i, j]
        counts[where] += 1
    return sums / counts


def denoising_rows(name, clean, goal):
    from skimage.restoration import denoise_nl_means

    noisy = clean + SIGMA * np.random.default_rng(0).standard_normal(clean.shape)
    ours, result = fastest(lambda: uflviz.denoise(noisy, SIGMA))
    reached = f"{psnr(result, clean):.2f} dB"
    for batches in (25, 50, 100, 200):  # the fewest that reach the goal
        peer, theirs = timed(lambda: by_spams(noisy, batches))  # noqa: B023
        if psnr(theirs, clean) >= goal:
            break
    note = f"{reached}; SPAMS {psnr(theirs, clean):.2f} dB after {batches} batches"
    yield Result(f"denoise `{name}`", ours, peer, note=note)
    options = {"patch_size": 7, "patch_distance": 6, "h": 0.6 * SIGMA, "sigma": SIGMA}
    peer, theirs = fastest(lambda: denoise_nl_means(noisy, **options))
    note = f"{reached}; non-local means {psnr(theirs, clean):.2f} dB"
    yield Result(f"denoise `{name}`", ours, peer, note=note)


def job_denoise():
    for photo in photos():
        yield from denoising_rows(*photo)


def inpainting_row(name, clean):
    from skimage.restoration import inpaint_biharmonic

    mask = np.random.default_rng(0).random(clean.shape) < 0.5
    ours, result = timed(lambda: uflviz.inpaint(clean * ~mask, mask))
    peer, theirs = timed(lambda: inpaint_biharmonic(clean * ~mask, mask))
    note = f"{psnr(result, clean):.2f} dB; biharmonic {psnr(theirs, clean):.2f} dB"
    return Result(f"fill in half of `{name}`", ours, peer, note=note)


def job_inpaint():
    for name, clean, _ in photos():
        yield inpainting_row(name, clean)
