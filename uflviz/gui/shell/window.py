"""The main window: the gallery or a run, the menus' actions, drops, and a clean end."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import (
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QIcon,
    QKeyEvent,
    QWindowStateChangeEvent,
)
from PySide6.QtWidgets import QDialog, QMainWindow, QMenu

from uflviz import methods
from uflviz.bundled import resource
from uflviz.gui.panels.analysis import GRADIENT
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.appearance import Appearance
from uflviz.gui.shell.exports import Exports
from uflviz.gui.shell.gallery import Gallery
from uflviz.gui.shell.help import show_about, show_help
from uflviz.gui.shell.imports import Imports
from uflviz.gui.shell.menus import Menus, has_data, menu_of
from uflviz.gui.shell.status import HINT, StatusLine
from uflviz.gui.shell.tabs import TABS
from uflviz.gui.shell.workbench import Workbench
from uflviz.gui.widgets.controls import tool
from uflviz.gui.widgets.dialogs import dropped_paths
from uflviz.gui.widgets.layouts import column, frame, laid_out, stacked
from uflviz.run import Run
from uflviz.training.experiment import View

_BACK = ("Alt+Left", "Ctrl+[")  # Qt's standard keys include Backspace on Windows, which wipes a pad


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.imports, self.exports = Imports(self, session), Exports(self, session)
        self._appearance, self.menus = Appearance(self, session), Menus(self)
        self._appearance.presenting.connect(self._present)
        self.setMenuBar(self.menus)
        self._fill_file_menu()
        self._fill_view_menu()
        self._fill_help_menu()
        self.setWindowIcon(QIcon(str(resource("icons/window.svg"))))

        data, folder = (self.open_file, self.open_folder), "folder-open-outline"
        opening = menu_of(self, "Open", "Open your own data, a saved run, or weights.", *data)
        changing = menu_of(self, "Change", "Train on other data.", *data, self.bundled)
        self.gallery = Gallery(
            session, tool(opening, folder, text=True), tool(self.dark, "theme-light-dark")
        )
        self.gallery.opened.connect(self.imports.take)
        self.workbench = Workbench(
            session,
            back=tool(self.back, "chevron-left", "quiet", text=True),
            data=tool(changing, folder, "quiet", text=True),
            export=tool(self.export, "tray-arrow-down", text=True),
            present=tool(self.present, "presentation", text=True),
        )
        self._fill_run_menu()
        self.gallery.starting.connect(self.workbench.expect)
        self._screens = stacked(self.gallery, self.workbench)
        self._status = StatusLine(session)
        self.banner, self.progress = self._status.banner, self._status.progress
        content = column((self._screens, 1), self._status, gap=2)
        content.setContentsMargins(12, 4, 12, 4)
        self.setCentralWidget(frame(content))
        self.workbench.ensurePolished()  # now, so that the first click does not wait for it
        session.opened.connect(self._show_run)
        self._show_gallery()
        self._appearance.restore_size()

    def _fill_file_menu(self) -> None:
        imports, exports, menus = self.imports, self.exports, self.menus
        add = partial(menus.add, "File")
        help = "Go back to the gallery of experiments."
        self.back = add("Back to the experiments", help, self._show_gallery, *_BACK)
        self.back.setIconText("Experiments")
        help = "Open your own data, a saved run, or weights."
        self.open_file = add("Open a file…", help, imports.ask, "Ctrl+O", suits=None)
        help, ask = "Train on a folder of pictures.", partial(imports.ask, folder=True)
        self.open_folder = add("Open a folder…", help, ask, "Ctrl+Shift+O", suits=None)
        help = "Train on the data that comes with uflviz."
        self.bundled = add("Use the bundled data", help, imports.use_bundled, suits=has_data)
        menus.separate("File")
        add("Save the run…", "Save the whole run, to open it again.", exports.save_run, "Ctrl+S")
        help = "Write the filters as a picture, or the curves or weights in another format."
        self.export = add("Export weights.jpg…", help, exports.export, "Ctrl+E")
        help = "Write a GIF of how the filters developed."
        add("Export an animation…", help, partial(exports.export, "weights.gif"), "Ctrl+Shift+E")
        menus.separate("File")
        help = "Copy a picture of the centre panel. A right click copies any panel."
        add("Copy the panel", help, self._copy_panel, "Ctrl+Shift+C")
        for kind, copy in (("command", exports.copy_command), ("Python", exports.copy_python)):
            add(f"Copy as {kind}", "Copy text that repeats this run.", copy, suits=has_data)
        menus.separate("File")
        add("Quit", "Close the window.", self.close, "Ctrl+Q", "Ctrl+W", suits=None)

    def _fill_run_menu(self) -> None:
        menus, transport = self.menus, self.workbench.transport
        add = partial(menus.add, "Run")
        add("Play or pause\tSpace", "A finished run trains further.", transport.play.trigger)
        for each in (transport.step, transport.restart, transport.reseed, transport.full_speed):
            menus.include("Run", each, has_data)
        menus.separate("Run")
        help, focus = "Move the keyboard's focus there.", self.workbench.settings.focus_live
        add("Go to the live sliders", help, focus, "Ctrl+L", suits=has_data)
        add("Go to the timeline", help, self.workbench.timeline.slider.setFocus, "Ctrl+T")
        menus.separate("Run")
        help = "Compare the gradient with finite differences."
        check = partial(self.session.wants_view.emit, GRADIENT)
        self.check_gradient = add("Check the gradient", help, check, "Ctrl+G", suits=has_data)
        for view in (view for each in methods.every() for view in each.views if view.button):
            show = partial(self.session.wants_view.emit, view.name)
            add(view.button, f"{view.title}.", show, suits=partial(_has_view, view))

    def _fill_view_menu(self) -> None:
        menus, session = self.menus, self.session
        add = partial(menus.add, "View")
        for tab in TABS:
            show = partial(session.wants_tab.emit, tab.title)
            add(tab.title, tab.help, show, *filter(None, [tab.keys]), suits=tab.suits)
        menus.separate("View")
        help = "Give the network the next training example."
        add("Another example", help, session.next_example, "Ctrl+J", suits=has_data)
        zooms = {"Zoom in\t+": 1.5, "Zoom out\t-": 1 / 1.5, "Show all filters\t0": 0}
        for text, times in zooms.items():
            add(text, "The mouse wheel zooms the filters too.", partial(self._zoom, times))
        menus.separate("View")
        self.present = menus.include("View", self._appearance.present, None)
        self.dark = menus.include("View", self._appearance.dark, None)

    def _fill_help_menu(self) -> None:
        add = partial(self.menus.add, "Help", suits=None)
        help = "Show a short guide to the window, and its keys."
        self.help = add("Help", help, lambda: show_help(self, self.menus.keys()), "F1")
        help = "Show the version and the sources."
        self.about = add("About uflviz", help, partial(show_about, self))

    def begin_with(self, make: Callable[[], Run], refused: Callable[[Exception], object]) -> None:
        """Stay blank until the run has begun, so that the gallery does not flash by."""
        session = self.session
        making = session.job(self, "Preparing the run", awaited=True)

        def begin(run: Run) -> None:
            """Draw the screen before the run opens, since both at once would be one long stall."""
            making.ended.disconnect(self._stop_waiting)
            once = Qt.ConnectionType.SingleShotConnection
            session.drawn.connect(lambda: session.load(lambda: run), once)
            self.workbench.expect(run.settings)

        self._screens.setCurrentIndex(self._screens.addWidget(frame()))
        making.failed.connect(refused)
        making.failed.connect(self.quit)
        making.ended.connect(self._stop_waiting)
        session.loading.ended.connect(self._stop_waiting)
        making.ask(make, begin)

    def _stop_waiting(self) -> None:
        if not self.session.is_open:
            self._screens.setCurrentWidget(self.gallery)

    def _show_run(self) -> None:
        if self._screens.currentWidget() is not self.workbench:
            self.workbench.tabs.show_tab("Filters")
            self._screens.setCurrentWidget(self.workbench)
            self.workbench.tabs.panels["Filters"].setFocus()
            self._appearance.follow_screen()
        self.setWindowTitle(f"{self.session.run.experiment.title} – uflviz")
        self.menus.follow(self.session.run)

    def _show_gallery(self) -> None:
        self.session.close()
        self.session.left.emit()
        self.session.said.emit("", "note")
        self._screens.setCurrentWidget(self.gallery)
        self.setWindowTitle("uflviz")
        self.menus.follow(None)
        self._appearance.follow_screen()

    def _copy_panel(self) -> None:
        self.exports.copy_picture(self.workbench.tabs)

    def _zoom(self, times: float) -> None:
        self.workbench.tabs.show_tab("Filters")
        view = self.workbench.tabs.filters.view
        if view.tiles is not None:
            view.magnify(times, view.rect().center().toPointF())

    def _present(self, presenting: bool) -> None:
        self.menus.setHidden(presenting)
        self._status.hint.setText("" if presenting else HINT)
        self.workbench.present(presenting)

    def changeEvent(self, event: QEvent) -> None:
        """End a presentation when the window manager ends the full screen."""
        super().changeEvent(event)
        if (
            isinstance(event, QWindowStateChangeEvent)
            and event.oldState() & ~self.windowState() & Qt.WindowState.WindowFullScreen
            and self.present.isChecked()
        ):
            self.present.trigger()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        widget = self.childAt(event.pos())
        while widget and not isinstance(widget, Panel):
            widget = widget.parentWidget()
        if panel := widget:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.addAction("Copy this panel", lambda: self.exports.copy_picture(panel))
            menu.popup(event.globalPos())

    def focusNextPrevChild(self, forward: bool) -> bool:
        """Make Tab follow the layout. Qt would put the controls that were made last at the end."""
        here = self.focusWidget()
        if here is None or not (here.isVisible() and here.isEnabled()):
            return super().focusNextPrevChild(forward)  # not Tab, but a control that is leaving
        shown = laid_out(self.centralWidget())
        stops = [
            each for each in shown if each is here or each.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        place = stops.index(here) if here in stops else 0
        reason = Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason
        stops[(place + (1 if forward else -1)) % len(stops)].setFocus(reason)
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Space is no shortcut, because a focused button or switch must get it first."""
        if event.key() == Qt.Key.Key_Space and self.session.is_open:
            self.workbench.transport.play.trigger()
        elif event.key() == Qt.Key.Key_Escape and self.present.isChecked():
            self.present.trigger()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        dropped_paths(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = dropped_paths(event)
        if len(paths) == 1:
            self.imports.take(paths[0])
        elif paths:
            self.imports.take_data(paths)

    def quit(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self._appearance.remember_size()
        self.session.shut_down()


def _has_view(view: View, run: Run) -> bool:
    return view in run.experiment.views
