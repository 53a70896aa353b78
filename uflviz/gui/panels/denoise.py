"""The panel in which a photo is denoised, or painted over and filled in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QRectF
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QHideEvent, QImage

from uflviz import progress
from uflviz.analysis.pages import Tiles
from uflviz.arrays import Array
from uflviz.bundled import resource
from uflviz.errors import InputError
from uflviz.exchange.picture_file import PictureFile
from uflviz.files import write_file
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, button, choice, described, label, short_label, tool
from uflviz.gui.widgets.dialogs import ask_to_open, dropped_paths
from uflviz.gui.widgets.layouts import column, frame, row
from uflviz.gui.widgets.photo_views import BeforeAndAfter, Overview
from uflviz.gui.widgets.picture import Picture, image_of
from uflviz.gui.widgets.slider import NamedSlider
from uflviz.reports.restoration import AddedNoise, Damage, MissingPixels, OwnNoise, Photo, Stroke
from uflviz.training.restorer import Restorer

ADD, OWN, PAINT = "Add noise, and remove it", "Remove its own noise", "Paint, and fill in"
_STATE_SECONDS = 0.3  # each state stays this long, or the learning would be too quick to follow
_SIDE, _OVERVIEW = 290, 400  # pixels


@dataclass(frozen=True)
class _Frame:
    """What is shown of one state. Without `after`, it has only words."""

    headline: str
    step: str = ""
    after: QImage | None = None
    bases: Tiles | None = None


class DenoisePanel(Panel):
    """It learns from the photo itself, so it takes only the method from the run."""

    _part: Photo  # what is on screen of the chosen photo; it exists once a file has been read

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.setAcceptDrops(True)
        self._reading = session.job(self, "Reading the photo", awaited=True)
        # Two jobs: each drag cancels the restoring, and the noise must still follow the slider.
        self._damaging, self.job = (session.job(self, "Restoring") for _ in range(2))
        self.path = resource("photos/camera.png")
        self._file: PictureFile | None = None
        self._photos: list[Photo] = []  # the file's pictures: one, or those of a stack
        self._wanted: Damage | None = None  # what is to be restored
        self.strokes: list[Stroke] = []

        self.view, self.overview = BeforeAndAfter(), Overview()
        self.view.stroke_begun.connect(self._stop)
        self.view.painted.connect(lambda stroke: self._set_strokes([*self.strokes, stroke]))
        self.overview.moved.connect(self._show_part)
        self.headline, self.step = short_label(role="headline"), short_label(role="muted")
        help = "The bases that are learned from this photo's patches, and not those of the run."
        self.bases = described(Picture(titled=True), "Bases", help)
        self.bases.fills = True
        self._bases_title = label(role="heading")
        self._large = frame(column(label("The whole photo", "heading"), (self.overview, 1), gap=2))
        self._make_controls()
        side = frame(
            column(
                row((self.photos, 1), self.open),
                self.picture,
                self.task,
                self.added,
                self.own,
                self._painting,
                (self._large, 2),
                (column(self._bases_title, (self.bases, 1), gap=2), 3),
                self.save,
            )
        )
        side.setFixedWidth(_SIDE)
        centre = column(self.headline, self.step, (self.view, 1), gap=3)
        self.setLayout(row((centre, 1), side, gap=14))
        self.setFocusProxy(self.view)
        self._large.hide()
        self.picture.hide()
        self._arrange()

    def _make_controls(self) -> None:
        help = "Choose a bundled photo, or drop one of your own here."
        self.photos = choice("Photo", help, lambda: self.read(Path(self.photos.currentData())))
        self.photos.setMinimumWidth(90)
        for path in sorted(resource("photos").glob("*.png")):
            self.photos.addItem(path.stem.capitalize(), str(path))
        help = "Open a picture of your own. You can also drop it here."
        self.open = button("Open…", help, lambda: ask_to_open(self, "Open a photo", self.read))
        help = "Choose which picture of the stack is shown. Saving restores all of them."
        self.picture = NamedSlider("Picture of the stack", help, "", range(1, 2), 1)
        self.picture.slider.valueChanged.connect(self._choose_picture)
        self.task = choice(
            "Task", "Choose what is done to the photo.", self._arrange, ADD, OWN, PAINT
        )

        help = "The deviation of the noise that is added, where black is 0 and white is 255."
        self.added = NamedSlider("Noise to add", help, " in 255", range(101), 25)
        help = "The deviation of the photo's noise. At the far left it is estimated from the photo."
        self.own = NamedSlider("Noise to remove", help, " in 255", range(101), 0, "estimated")
        help = "The share of the pixels that is removed at random, besides those that you paint."
        self.lost = NamedSlider("Remove at random", help, "%", range(91), 0)
        for amount in (self.added, self.own, self.lost):
            amount.slider.valueChanged.connect(self._restart)
        self.brush = NamedSlider("Brush", "The width of the brush.", " pixels", range(2, 41), 6)
        self.brush.slider.valueChanged.connect(self._set_brush)
        help = "Take back the last stroke."
        self.undo = action(
            self, "Undo", help, lambda: self._set_strokes(self.strokes[:-1]), "Ctrl+Z"
        )
        self.wipe = button("Wipe", "Take back all the strokes.", lambda: self._set_strokes([]))
        strokes = row((self.brush, 1), tool(self.undo, "undo"), self.wipe)
        self._painting = frame(column(strokes, self.lost))

        help = "Restore the whole photo, and save it in its own size, depth and channels."
        self.save = button("Save the result…", help, self._ask_to_save)
        self.save.setEnabled(False)

    def rebuild(self) -> None:
        if self._file:
            self._restart()
        elif not self._reading.busy:
            self.read(self.path)

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop unfinished work. It begins again when the panel is next shown."""
        if self.job.busy or self._damaging.busy:
            self._outdate()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        dropped_paths(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event)
        if len(paths) == 1:
            self.read(paths[0])
        elif paths:
            self.session.complain(InputError("Drop one photo at a time."))

    def read(self, path: Path) -> None:
        """Show the photo in a file. If it cannot be read, the present one stays."""

        def work() -> tuple[PictureFile, list[Photo]]:
            file = PictureFile.read(path, stack=True)
            photos = [*map(Photo.of, (file.pixels, *file.later))]
            black, white = min(each.black for each in photos), max(each.white for each in photos)
            return file, [Photo(each.pixels, black, white) for each in photos]  # on one scale

        def take(found: tuple[PictureFile, list[Photo]]) -> None:
            self._file, self._photos = found
            self.path, self.strokes = path, []
            if self.photos.findData(str(path)) < 0:
                self.photos.addItem(path.name, str(path))
            self.photos.setCurrentIndex(self.photos.findData(str(path)))
            height, width = self._file.pixels.shape[:2]
            self.overview.area = self.overview.part = QRectF(0, 0, width, height)
            self.picture.slider.setMaximum(len(self._photos))
            self.picture.setVisible(len(self._photos) > 1)
            self.save.setEnabled(True)
            self._choose_picture()

        self.photos.setCurrentIndex(self.photos.findData(str(self.path)))
        self._reading.cancel()
        self._reading.ask(work, take)

    def _choose_picture(self) -> None:
        whole, middle = self._photos[self.picture.value - 1], self.overview.part.center()
        stride = 1 + max(whole.pixels.shape[:2]) // _OVERVIEW
        self.overview.image = image_of(whole.drawn(whole.pixels[::stride, ::stride]))
        self._show_part(middle.y(), middle.x())

    def _show_part(self, y: float, x: float) -> None:
        whole = self._photos[self.picture.value - 1]
        self._part = part = whole.part(y, x)
        self.overview.part = QRectF(*part.corner[::-1], *part.pixels.shape[1::-1])
        self.overview.update()
        self._large.setVisible(part is not whole)
        self._restart()

    def _arrange(self) -> None:
        for task, controls in ((ADD, self.added), (OWN, self.own), (PAINT, self._painting)):
            controls.setVisible(task == self.task.currentText())
        self.undo.setEnabled(self.task.currentText() == PAINT)
        self._set_brush()
        self._restart()

    def _set_brush(self) -> None:
        self.view.brush = self.brush.value * (self.task.currentText() == PAINT)
        self.view.update()

    def _set_strokes(self, strokes: list[Stroke]) -> None:
        self.strokes = strokes
        self._restart()

    def _damage(self, photo: Photo) -> Damage:
        if self.task.currentText() == PAINT:
            return MissingPixels(photo, self.strokes, self.lost.value / 100)
        if self.task.currentText() == OWN:
            return OwnNoise(photo, self.own.value)
        return AddedNoise(photo, self.added.value)

    def _stop(self) -> None:
        self._wanted = None
        self.job.cancel()

    def _restart(self) -> None:
        """Show the photo with its noise or its holes at once, and then restore it."""
        self._stop()
        restorer = self._file and self.session.run.experiment.restorer
        if not restorer:
            return
        self._wanted = damage = self._damage(self._part)

        def begin(found: tuple[QImage, str]) -> None:
            self.view.show_before(found[0], *damage.photo.corner)
            self._show(_Frame(found[1]))
            if damage is self._wanted:
                self.job.stream(lambda: _frames(damage, restorer), self._show)

        self._damaging.ask(lambda: (image_of(damage.before()), damage.headline(None)), begin)

    def _show(self, shown: _Frame) -> None:
        self.headline.setText(shown.headline)
        self.step.setText(shown.step)
        self.view.show_after(shown.after or self.view.before)
        self._bases_title.setText("Bases for this photo" if shown.bases else "")
        self.bases.show_tiles(shown.bases)

    def _ask_to_save(self) -> None:
        file, restorer = self._file, self.session.run.experiment.restorer
        assert file and restorer
        damages = [*map(self._damage, self._photos)]

        def write(path: Path) -> None:
            file.require_fits(path)
            first, *later = _restored(damages, restorer)
            write_file(path, replace(file, pixels=first, later=tuple(later)).encoded(path))

        formats = file.formats()
        name = f"{self.path.stem}-restored{next(iter(formats))}"
        self.session.wants_file.emit(name, formats, write)


def _restored(damages: list[Damage], restorer: Restorer) -> Iterator[Array]:
    """Yield each picture restored. Each is restored by itself, as `uflviz denoise` does it."""
    for number, damage in enumerate(damages):
        progress.report(f"Restoring picture {number + 1} of {len(damages)}", number / len(damages))
        # A copy, so that its noisy picture and its mask are freed afterwards.
        *_, result = replace(damage).states(restorer, previews=False)
        yield result.picture


def _frames(damage: Damage, restorer: Restorer) -> Iterator[_Frame]:
    """Yield a frame for each state of the restoration, or one that says why there is none."""
    due = 0.0
    try:
        for state in damage.states(restorer):
            bases = Tiles("", state.bases) if len(state.bases) else None
            after = image_of(damage.photo.drawn(state.picture))
            shown = _Frame(damage.headline(state), state.step, after, bases)
            progress.current().wait_until(lambda: False, due - progress.clock())
            due = progress.clock() + _STATE_SECONDS
            yield shown
    except InputError as error:
        yield _Frame("This cannot be restored.", str(error))
