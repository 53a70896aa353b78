"""The picture on an experiment's card in the gallery."""

import io
from dataclasses import replace

from PIL import Image, PngImagePlugin

from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import Mosaic
from uflviz.data.origin import Origin
from uflviz.reports.comparison import train_with_progress
from uflviz.runs.options import SEED
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment

SIDE = 120  # pixels on screen; the picture has at least twice as many
CAPTION = "Description"  # the key of the PNG's text that the card shows


def card_png(experiment: Experiment) -> bytes:
    """Train the default preset, and return a square of the filters that it ends on, as a PNG.

    If several stages have a test accuracy, the file's caption lists them.
    """
    run = Record.new(experiment, None, experiment.defaults(), SEED.default, Origin())
    scene, main = train_with_progress(run).scene(), experiment.main_stage
    scene = scene if main is None else scene.after_stage(main)
    filters = scene.filters
    side = min(int(len(filters) ** 0.5), 4 if filters.shape[1] > 16 else 6)
    pitch = scene.model.map_columns or side  # a map keeps its neighbours
    corner = [row * pitch + column for row in range(side) for column in range(side)]
    tiles = replace(Tiles.of_filters(filters[corner], run.layout), columns=side)
    picture = Image.fromarray(Mosaic.of(tiles).pixels())
    zoom = -(-2 * SIDE // picture.width)
    picture = picture.resize(
        (zoom * picture.width, zoom * picture.height), Image.Resampling.NEAREST
    )
    accuracies = [
        f"{stage.name} {results['test_accuracy']:.1%}"
        for stage, results in zip(run.stages, run.state.results, strict=True)
        if "test_accuracy" in results
    ]
    text, png = PngImagePlugin.PngInfo(), io.BytesIO()
    text.add_text(CAPTION, "\n".join(accuracies) if len(accuracies) > 1 else "")
    picture.save(png, "PNG", optimize=True, pnginfo=text)
    return png.getvalue()
