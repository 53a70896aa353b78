"""A walkthrough as an animated GIF, drawn without Qt."""

import io
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from uflviz import progress
from uflviz.analysis.diagram.canvas import Canvas
from uflviz.analysis.diagram.figure import COLOURS, MARGIN, draw_network
from uflviz.analysis.diagram.parts import Network
from uflviz.analysis.pages import Page
from uflviz.errors import InputError
from uflviz.files import replacing
from uflviz.reports.diagrams import walkthroughs_of
from uflviz.reports.figures import draw_page
from uflviz.training.experiment import Experiment, Walkthrough
from uflviz.training.scene import Probe, Scene

if TYPE_CHECKING:
    from PIL.Image import Image

FRAME_MS = 1200  # for which a frame is shown, here and in the window
_LAST_MS = 2500
_PHASES = 6  # pictures of a frame whose links have moving dots
_MOST_FRAMES = 100
_RATIO = 1.25  # dots to a pixel of a diagram
_PAGE_SIDE = 1000  # dots, at most, of any other page


def find_walkthrough(experiment: Experiment, name: str | None = None) -> Walkthrough:
    """Return the walkthrough of this name, or without one the first."""
    walkthroughs = walkthroughs_of(experiment)
    for walkthrough in walkthroughs:
        if name in (None, walkthrough.name):
            return walkthrough
    known = ", ".join(walkthrough.name for walkthrough in walkthroughs)
    raise InputError(f"There is no walkthrough {name}. This run has: {known}.")


def export_film(walkthrough: Walkthrough, scene: Scene, probe: Probe, path: Path) -> None:
    """Write the walkthrough's frames to a .gif file."""
    from PIL import Image, ImageOps

    if path.suffix.lower() != ".gif":
        raise InputError(f"A walkthrough is written as .gif, and {path.name} is not.")
    pictures, durations = list[Image.Image](), list[int]()
    with replacing(path) as file:
        for phases in _pictures(list(islice(walkthrough.frames(scene, probe), _MOST_FRAMES))):
            size = (pictures or phases)[0].size
            phases = [ImageOps.pad(picture, size, color="white") for picture in phases]
            # One palette for a frame's pictures lets the file hold only the dots that have moved.
            palette = phases[0].quantize(255)
            pictures += [
                each.quantize(palette=palette, dither=Image.Dither.NONE) for each in phases
            ]
            durations += [FRAME_MS // len(phases)] * len(phases)
        if not pictures:
            raise InputError("This walkthrough has no frames.")
        durations[-1] = _LAST_MS
        pictures[0].save(
            file, "GIF", save_all=True, append_images=pictures[1:], duration=durations, loop=0
        )


def _pictures(frames: Sequence[Page]) -> Iterator[list["Image"]]:
    """Yield the pictures of each frame: one, or several in which dots move along its links."""
    from PIL import Image

    canvas = Canvas(0, 0)
    for index, frame in enumerate(frames):
        progress.report("Drawing the frames", index / len(frames))
        file = io.BytesIO()
        if isinstance(frame, Network):
            canvas = draw_network(frame, file, "png", _RATIO, canvas.units)
        else:
            draw_page(frame, file, "png")
        picture = Image.open(file).convert("RGB")
        picture.thumbnail((_PAGE_SIDE, _PAGE_SIDE))
        if isinstance(frame, Network) and frame.flow is not None:
            yield [_with_dots(picture, canvas, turn / _PHASES) for turn in range(_PHASES)]
        else:
            yield [picture]


def _with_dots(picture: "Image", canvas: Canvas, phase: float) -> "Image":
    from PIL import ImageDraw

    draw = ImageDraw.Draw(picture := picture.copy())
    for box, colour, *_ in canvas.dots(phase):
        centre = [_RATIO * (MARGIN + at) for at in box.centre]
        draw.circle(centre, _RATIO * box.width / 2, COLOURS[colour])
    return picture
