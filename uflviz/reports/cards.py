"""The picture on an experiment's card in the gallery."""

from dataclasses import replace

from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import Mosaic
from uflviz.arrays import Array
from uflviz.data.origin import Origin
from uflviz.runs.options import SEED
from uflviz.runs.record import Record
from uflviz.training.experiment import Experiment

_WIDTH = 230  # pixels of a card, which shows whole tiles enlarged to about this


def card_canvas(experiment: Experiment) -> Array:
    """Train the default preset, and return as many of its filters as fill a card, as bytes."""
    run = Record.new(experiment, None, experiment.defaults(), SEED.default, Origin())
    for _ in run.steps():
        pass
    filters = run.filters
    side = filters.shape[2] + 1
    zoom = max(1, round(30 / side))
    columns = min(-(-_WIDTH // (zoom * side)), max(1, round(1.2 * len(filters) ** 0.5)))
    whole_rows = min(len(filters) // columns, 7) * columns
    tiles = Tiles.of_filters(filters[:whole_rows], run.layout)
    return Mosaic.of(replace(tiles, columns=columns)).pixels()
