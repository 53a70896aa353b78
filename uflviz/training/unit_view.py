"""All about one unit: its filter, what excites it, and how it came to be."""

from dataclasses import replace

import numpy as np

from uflviz.analysis.pages import Chart, Item, Page, Series, Tiles
from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array
from uflviz.errors import InputError
from uflviz.training.population_view import histogram
from uflviz.training.scene import Probe, Scene

_BEST = 16
_AGES = 12


def unit_page(scene: Scene, probe: Probe) -> Page:
    unit = probe.unit % len(scene.filters)
    own = scene.filters[unit : unit + 1]
    census, reach = Census.of(own), float(np.abs(own).max())
    looks: list[Item] = [
        Tiles(f"Filter {unit + 1}", own, (-reach, reach), colour_bar=True),
        *_decoder(scene, unit),
        _spectrum(own[0]),
        Tiles("Fitted Gabor", census.gabors.pictures, (-reach, reach)),
    ]
    responses = _responses(scene, unit) if scene.dataset else []
    rows: list[list[Item]] = [looks, responses, [_life(scene, unit)]]
    return Page(_caption(scene, unit, census), [row for row in rows if row])


def _caption(scene: Scene, unit: int, census: Census) -> str:
    gabor = census.gabors
    if dead_units(scene.filters)[unit]:
        return f"Unit {unit + 1} is dead: its weights have shrunk to almost nothing."
    if not (scene.layout.patches and census.edges[0]):
        return f"A Gabor function explains {max(0, gabor.explained[0]):.0%} of unit {unit + 1}."
    return (
        f"Unit {unit + 1} is an edge detector: a Gabor function explains {gabor.explained[0]:.0%} "
        f"of it, at {np.degrees(gabor.orientation[0]):.0f}° from upright and "
        f"{gabor.frequency[0]:.2f} cycles a pixel."
    )


def _decoder(scene: Scene, unit: int) -> list[Tiles]:
    """What the unit adds to a reconstruction. Not every model has such a picture."""
    if scene.model.filter_shape:
        return []
    codes = np.zeros((2, len(scene.filters)), np.float32)
    codes[1, unit] = 1
    try:
        silent, active = scene.model.decode(codes)
    except InputError:
        return []
    return [Tiles("Decoder", (active - silent).reshape(1, *scene.layout.shape))]


def _grey(picture: Array) -> Array:
    grey = picture.mean(2) if picture.ndim == 3 else picture
    return np.asarray(grey - grey.mean())


def _spectrum(picture: Array) -> Tiles:
    side = 2 * max(16, *picture.shape[:2]) + 1
    amplitude = np.fft.fftshift(np.abs(np.fft.fft2(_grey(picture), (side, side))))
    return Tiles("Spectrum", amplitude[None], (0, float(amplitude.max())))


def _responses(scene: Scene, unit: int) -> list[Item]:
    activations, rho = scene.activations[:, unit], scene.settings.values.get("rho")
    span = (min(0.0, float(activations.min())), max(float(activations.max()), rho or 0, 1e-6))
    title = f"Mean {activations.mean():.3f}" + (f", ρ {rho:g}" if rho else "")
    bars: list[Series] = [histogram("", activations, span, 16)]
    best = scene.sample[np.argsort(-activations)[:_BEST]]
    return [
        Chart(title, "activation", "examples", bars, log_y=True, marker=rho),
        scene.tiles("Excited most by", scene.data.train.x[best]),
        *_in_a_photo(scene, unit, best),
    ]


def _in_a_photo(scene: Scene, unit: int, best: Array) -> list[Tiles]:
    """The photo that holds most of the best inputs, with a box round each, and the response."""
    if scene.data.places is None or not scene.data.pictures:
        return []
    places = scene.data.places[best]
    kept = places[places[:, 0] >= 0, 0]
    index = np.bincount(kept).argmax() if len(kept) else 0
    photo, kernel = scene.data.pictures[index], _grey(scene.filters[unit])
    spectra = np.fft.rfft2(photo) * np.fft.rfft2(kernel, photo.shape).conj()
    response = np.roll(np.fft.irfft2(spectra, photo.shape), np.array(kernel.shape) // 2, (0, 1))
    marked = np.repeat(np.clip(photo / (3 * photo.std() + 1e-9), -1, 1)[:, :, None], 3, 2)
    pad = max(2, max(photo.shape) // 60)
    height, width = scene.layout.shape[:2]
    for _, top, left in places[places[:, 0] == index]:
        inside = marked[top : top + height, left : left + width].copy()
        box = np.s_[max(0, top - pad) : top + height + pad, max(0, left - pad) : left + width + pad]
        marked[box] = (0.9, 0.25, -1)
        marked[top : top + height, left : left + width] = inside
    reach = float(np.quantile(np.abs(response[::4, ::4]), 0.98))
    return [
        Tiles("Where they lie", marked[None], (-1, 1)),
        Tiles("Its response", np.abs(response)[None], (0, reach)),
    ]


def _life(scene: Scene, unit: int) -> Tiles:
    now = scene.state
    states = [kept for kept in scene.snapshots if kept.stage == now.stage and kept.step < now.step]
    if not states:  # a classifier's stage may show the filters of the stage before it
        states = [now]
    ages = np.geomspace(1, len(states), _AGES - 1).astype(int) - 1
    chosen = [
        *(states[age] for age in np.maximum(ages, np.arange(_AGES - 1)).clip(0, len(states) - 1)),
        now,
    ]
    filters = [replace(scene, state=state).filters for state in chosen]
    pictures = np.stack([own[min(unit, len(own) - 1)] for own in filters])
    centred = pictures - pictures.mean(tuple(range(1, pictures.ndim)), keepdims=True)
    return Tiles(f"Its life, from step {chosen[0].step} to {now.step}", centred, columns=_AGES)
