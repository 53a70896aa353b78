"""Make the gallery's cards with the product: `python docs/make_pictures.py`."""

import sys
from pathlib import Path

from PIL import Image

from uflviz import experiments
from uflviz.analysis.mosaic import to_bytes
from uflviz.runs.cards import card_canvas

ROOT = Path(__file__).parents[1]


def make_cards(names):
    for name in names:
        canvas = card_canvas(experiments.find(name))
        Image.fromarray(to_bytes(canvas)).save(ROOT / f"resources/cards/{name}.png", optimize=True)


if __name__ == "__main__":
    make_cards(sys.argv[1:] or experiments.names())
