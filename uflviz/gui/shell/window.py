"""The main window: the gallery or a run, the menus, drops, and a clean end."""

from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QMargins, QSize, Qt
from PySide6.QtGui import (
    QAction,
    QCloseEvent,
    QContextMenuEvent,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QKeyEvent,
)
from PySide6.QtWidgets import QDialog, QGridLayout, QMainWindow, QMenu, QStackedLayout, QWidget

from uflviz.bundled import resource
from uflviz.gui.panels.analysis import GRADIENT, AnalysisPanel
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.shell.exports import Exports
from uflviz.gui.shell.gallery import Gallery
from uflviz.gui.shell.imports import Imports
from uflviz.gui.shell.status import Banner, ProgressLine
from uflviz.gui.shell.workbench import Workbench
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import (
    STRETCH,
    action,
    column,
    frame,
    laid_out,
    row,
    tool,
    tooltip,
)
from uflviz.run import Run

_BACK = ("Alt+Left", "Ctrl+[")  # Qt's standard keys include Backspace on Windows, which wipes a pad
_FRAME = QMargins(2, 36, 2, 8)  # room for the title bar and borders on a small screen


class Window(QMainWindow):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.session = session = Session(self)
        self.imports, self.exports = Imports(self, session), Exports(self, session)
        self._declare_actions()
        self.setWindowIcon(QIcon(str(resource("icons/window.svg"))))
        self._follow_system()
        self.setStyleSheet(theme.style_sheet())
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._follow_system)

        data, folder = [self.open_file, self.open_folder], "folder-open-outline"
        opening = self._menu("Open", "Your own data, a saved run, or weights.", data)
        changing = self._menu("Change", "Train on other data.", [*data, self.bundled])
        more = self._menu("More", "Saving, comparing, sweeps and more.", self._more)
        self.gallery = Gallery(
            session, tool(opening, folder, text=True), tool(self.dark, "theme-light-dark")
        )
        self.gallery.opened.connect(self.imports.take)
        self.workbench = Workbench(
            session,
            back=tool(self.back, "chevron-left", "quiet", text=True),
            data=tool(changing, folder, "quiet", text=True),
            export=tool(self.export, "tray-arrow-down", text=True),
            menu=tool(more, "dots-horizontal"),
        )
        self.gallery.starting.connect(self.workbench.expect)
        session.wants_export.connect(self.exports.export_page)
        self._screens = QStackedLayout()
        self._screens.addWidget(self.gallery)
        self._screens.addWidget(self.workbench)
        self.banner, self.progress = Banner(session), ProgressLine(session)
        layers = QGridLayout()
        layers.setContentsMargins(12, 12, 12, 8)
        layers.addLayout(self._screens, 0, 0)
        layers.addLayout(row(STRETCH, column(STRETCH, self.banner, self.progress, gap=4)), 0, 0)
        self.setCentralWidget(frame(layers))
        self.workbench.ensurePolished()  # now, so that the first click does not wait for it
        session.opened.connect(self._show_run)
        self._show_gallery()
        self.setMinimumSize(1024, 560)  # or a long message could make the window grow
        self.resize(self.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1280, 720)))

    def begin_with(self, make: Callable[[], Run], refused: Callable[[Exception], object]) -> None:
        """Stay blank until the run has begun, so that the gallery does not flash by."""
        session = self.session
        making = session.job(self, "Preparing the run", awaited=True)

        def begin(run: Run) -> None:
            session.open(run)
            if not session.is_open:
                self.workbench.expect(run.settings)

        self._screens.setCurrentIndex(self._screens.addWidget(frame()))
        making.failed.connect(refused)
        making.failed.connect(self.quit)
        making.ended.connect(self._stop_waiting)
        session.loading.ended.connect(self._stop_waiting)
        making.ask(make, begin)

    def _stop_waiting(self) -> None:
        if not (self.session.is_open or self.session.loading.busy):
            self._show_screen(self.gallery)

    def _show_screen(self, screen: QWidget) -> None:
        self._screens.setCurrentWidget(screen)
        self.banner.raise_()
        self.progress.raise_()

    def _declare_actions(self) -> None:
        imports, exports, show_tab = self.imports, self.exports, self.session.wants_tab.emit
        self.open_file = action(
            self, "Open a file…", "Data, a saved run, or weights.", imports.ask, "Ctrl+O"
        )
        self.open_folder = action(
            self,
            "Open a folder…",
            "A folder of pictures.",
            lambda: imports.ask(True),
            "Ctrl+Shift+O",
        )
        self.dark = action(self, "Dark", "Switch between light and dark.", self._restyle, "Ctrl+D")
        action(self, "Quit", "", self.close, "Ctrl+Q", "Ctrl+W")
        self._run_actions: list[QAction] = []

        def on_run(text: str, help: str, does: Callable[[], object], *keys: str) -> QAction:
            self._run_actions.append(action(self, text, help, does, *keys))
            return self._run_actions[-1]

        self.bundled = on_run("Use the bundled data", "", imports.use_bundled)
        self.back = on_run("Experiments", "Back to the gallery.", self._show_gallery, *_BACK)
        self.export = on_run(
            "Export weights.jpg", "Write the mosaic, or other results.", exports.export, "Ctrl+E"
        )
        self.present = on_run("Present", "", self._restyle, "F5")
        self.check_gradient = on_run("Check the gradient", "", self._check_gradient, "Ctrl+G")
        self._more = [
            on_run("Save the run…", "", exports.save_run, "Ctrl+S"),
            on_run(
                "Export an animation…", "", lambda: exports.export("weights.gif"), "Ctrl+Shift+E"
            ),
            on_run(
                "Copy the panel",
                "",
                lambda: exports.copy_picture(self.workbench.tabs),
                "Ctrl+Shift+C",
            ),
            on_run("Copy as command", "", exports.copy_command),
            on_run("Copy as Python", "", exports.copy_python),
            None,
            self.check_gradient,
            on_run("Compare runs", "", lambda: show_tab("Compare")),
            on_run("Sweep settings", "", lambda: show_tab("Sweep")),
            None,
            on_run(
                "Go to the live sliders", "", lambda: self.workbench.settings.focus_live(), "Ctrl+L"
            ),
            on_run(
                "Go to the timeline",
                "",
                lambda: self.workbench.timeline.slider.setFocus(),
                "Ctrl+T",
            ),
            self.present,
            self.dark,
        ]
        for switch in (self.dark, self.present):
            switch.setCheckable(True)

    def _menu(self, name: str, help: str, items: Sequence[QAction | None]) -> QAction:
        menu = QMenu(name, self)
        for item in items:
            menu.addAction(item) if item else menu.addSeparator()
        menu.menuAction().setToolTip(tooltip(help))
        return menu.menuAction()

    def _show_run(self) -> None:
        if self._screens.currentWidget() is not self.workbench:
            self.workbench.tabs.show_tab("Filters")
            self._show_screen(self.workbench)
            self.workbench.tabs.panels["Filters"].setFocus()
        self.setWindowTitle(f"{self.session.run.experiment.title} – uflviz")
        for each in self._run_actions:
            each.setEnabled(True)

    def _show_gallery(self) -> None:
        if self.present.isChecked():
            self.present.trigger()
        self.session.close()
        self.session.said.emit("", "note")
        self._show_screen(self.gallery)
        self.setWindowTitle("uflviz")
        for each in self._run_actions:
            each.setEnabled(False)

    def _follow_system(self) -> None:
        self.dark.setChecked(theme.system_is_dark())
        self._restyle()

    def _restyle(self) -> None:
        presenting = self.present.isChecked()
        if self.session.is_open:
            self.workbench.present(presenting)
        theme.apply(self, self.dark.isChecked(), presenting)

    def _check_gradient(self) -> None:
        self.workbench.tabs.show_tab("Analysis")
        analysis = self.workbench.tabs.panels["Analysis"]
        assert isinstance(analysis, AnalysisPanel)
        analysis.choose(GRADIENT)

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
        """Tab follows the layout. Qt would put the controls that were made last at the end."""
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
        _dropped_paths(event)

    def dropEvent(self, event: QDropEvent) -> None:
        paths = _dropped_paths(event)
        if len(paths) == 1:
            self.imports.take(paths[0])
        elif paths:
            self.imports.take_data(paths)

    def quit(self) -> None:
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.exports.finish()
        self.session.shut_down()


def _dropped_paths(event: QDropEvent) -> list[Path]:
    """Taken as a copy, never as the move that may be proposed, after which the source deletes."""
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(bool(paths))
    return paths
