"""All about one unit: its filter, what excites it, and how the filter developed."""

from dataclasses import replace

import numpy as np

from uflviz.analysis.pages import Chart, Item, Page, Series, Tiles
from uflviz.analysis.units import Census, dead_units
from uflviz.arrays import Array
from uflviz.data.dataset import Layout
from uflviz.errors import InputError
from uflviz.reports.population_view import histogram
from uflviz.training.scene import Probe, Scene
from uflviz.training.state import State

_BEST = {"picture": 16, "signal": 9, "record": 3}  # examples shown
_AGES = 12  # moments of its history


def unit_page(scene: Scene, probe: Probe) -> Page:
    """Return the page about the probe's unit. Only a picture has a spectrum and a fitted Gabor."""
    unit = probe.unit % len(scene.filters)
    own, name = scene.filters[unit : unit + 1], scene.unit_name(unit)
    if dead_units(scene.filters)[unit]:
        caption = f"{name} is dead: its weights have shrunk to almost nothing."
        flat = Tiles(name, 0 * own, layout=scene.layout)
        return Page(caption, [row for row in ([flat], _history(scene, unit)) if row])
    reach = float(np.abs(own).max())
    looks: list[Item] = [
        Tiles(name, own, (-reach, reach), colour_bar=True, layout=scene.layout),
        *_decoder(scene, unit),
    ]
    if scene.layout.kind == "picture":
        census = Census.of(own)
        looks += [_spectrum(own[0]), Tiles("Fitted Gabor", census.gabors.pictures, (-reach, reach))]
        caption = _gabor_caption(name, census)
    else:
        caption = _peak_caption(name, own[0], scene.layout)
    if scene.dead[unit]:
        caption = f"{name} is dead: its response does not vary with the input."
    responses = _responses(scene, unit) if scene.dataset else []
    rows: list[list[Item]] = [looks, responses, _history(scene, unit)]
    if scene.layout.kind == "record":  # one tall row, which has room for the features' names
        rows = [looks + responses[1:], responses[:1] + rows[2]]
    return Page(caption, [row for row in rows if row])


def _gabor_caption(name: str, census: Census) -> str:
    gabor = census.gabors
    fit = f"{name}: a Gabor function explains {max(0, gabor.explained[0]):.0%} of its filter"
    if not census.edges[0]:
        return f"{fit}."
    angle = np.degrees(gabor.orientation[0])
    return f"{fit}, at {angle:.0f}° from upright and {gabor.frequency[0]:.2f} cycles a pixel."


def _peak_caption(name: str, weights: Array, layout: Layout) -> str:
    """Return a sentence that says where a signal's or a record's largest weights are."""
    order = np.argsort(-np.abs(weights), kind="stable")
    if layout.feature_names is not None:
        largest = ", ".join(f"{layout.feature_names[i]} ({weights[i]:+.2g})" for i in order[:3])
        return f"{name}: its largest weights are those of {largest}."
    peak = order[0]
    place = f"sample {peak + 1}" if layout.positions is None else f"{layout.positions[peak]:g}"
    return f"{name}: its largest weight is {weights[peak]:+.2g}, at {place}."


def _decoder(scene: Scene, unit: int) -> list[Tiles]:
    """Return what the unit adds to a reconstruction, if the model has such a picture."""
    if scene.model.filter_shape:
        return []
    codes = np.zeros((2, len(scene.filters)), np.float32)
    codes[1, unit] = 1
    try:
        silent, active = scene.model.decode(codes)
    except InputError:
        return []
    return [scene.tiles("Decoder", active - silent, limits=None)]


def _grey(picture: Array) -> Array:
    """Return the mean of the channels, less its own mean."""
    grey = picture.mean(2) if picture.ndim == 3 else picture
    return np.asarray(grey - grey.mean())


def _spectrum(picture: Array) -> Tiles:
    side = 2 * max(16, *picture.shape[:2]) + 1
    amplitude = np.fft.fftshift(np.abs(np.fft.fft2(_grey(picture), (side, side))))
    return Tiles("Spectrum", amplitude[None], (0, float(amplitude.max())))


def _responses(scene: Scene, unit: int) -> list[Item]:
    """Return the unit's histogram of activations, and the examples that excite it most."""
    activations = scene.activations[:, unit]
    target = scene.stages[_source_stage(scene)].target_activity(scene.settings)
    span = (min(0.0, float(activations.min())), max(float(activations.max()), target or 0, 1e-6))
    title = f"Mean {activations.mean():z.3f}" + (f", target {target:g}" if target else "")
    bars: list[Series] = [histogram("", activations, span, 16)]
    best = scene.sample[np.argsort(-activations)[: _BEST[scene.layout.kind]]]
    return [
        Chart(title, "activation", "examples", bars, log_y=True, marker=target),
        scene.tiles("Responds most to", scene.data.train.x[best]),
        *_in_a_photo(scene, unit, best),
    ]


def _in_a_photo(scene: Scene, unit: int, best: Array) -> list[Tiles]:
    """Return the photo that holds most of the best inputs, each in a box, and the response."""
    if scene.layout.kind != "picture" or scene.data.places is None or not scene.data.pictures:
        return []
    places = scene.data.places[best]
    kept = places[places[:, 0] >= 0, 0]
    index = np.bincount(kept).argmax() if len(kept) else 0
    photo, kernel = _grey(scene.data.pictures[index]), _grey(scene.filters[unit])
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
        Tiles("Their positions", marked[None], (-1, 1)),
        Tiles("Its response", np.abs(response)[None], (0, reach)),
    ]


def _source_stage(scene: Scene) -> int:
    """Return the stage that made the filters. A classifier shows those of the stage before it."""
    now, stage = scene.state, scene.state.stage
    while stage and np.array_equal(
        _filters(scene, replace(now, weights=now.weights[:stage])), scene.filters
    ):
        stage -= 1
    return stage


def _history(scene: Scene, unit: int) -> list[Item]:
    """Return the unit's filter at several moments of the stage that made it."""
    now, stage = scene.state, _source_stage(scene)
    states = [
        kept for kept in scene.snapshots if kept.stage == stage and kept.step <= now.step
    ] or [now]
    # Closer together early, where most changes, but no state twice while there are others.
    ages = np.maximum(np.geomspace(1, len(states), _AGES).round() - 1, np.arange(_AGES))
    chosen = [states[int(age)] for age in np.minimum(ages, len(states) - 1)]
    filters = [_filters(scene, state) for state in chosen]
    pictures = np.stack([own[min(unit, len(own) - 1)] for own in filters])
    if len(states) > 1 and (pictures == pictures[0]).all():  # it was solved at once
        return []
    dead = np.array([dead_units(own)[min(unit, len(own) - 1)] for own in filters])
    if scene.layout.kind == "picture":
        pictures = pictures - pictures.mean(tuple(range(1, pictures.ndim)), keepdims=True)
    title = f"Its filter from iteration {chosen[0].iteration:,} to {chosen[-1].iteration:,}"
    tiles = Tiles(title, pictures, columns=_AGES, dead=dead, layout=scene.layout)
    is_wide = tiles.kind == "signal" or tiles.cells.shape[2:3] > (2 * tiles.cells.shape[1],)
    return [replace(tiles, columns=_AGES // 2) if is_wide else tiles]


def _filters(scene: Scene, state: State) -> Array:
    return replace(scene, state=state).filters
