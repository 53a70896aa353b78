"""The window's size, its theme and its full screen, and what is remembered of them."""

from PySide6.QtCore import QByteArray, QMargins, QObject, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from uflviz.gui.playback.session import Session
from uflviz.gui.widgets import theme
from uflviz.gui.widgets.controls import action
from uflviz.runs import recent

_FRAME = QMargins(2, 36, 2, 8)  # room for the title bar and borders on a small screen


class Appearance(QObject):
    """The choices are kept beside the recent runs, unless that folder is read-only."""

    presenting = Signal(bool)

    def __init__(self, window: QWidget, session: Session) -> None:
        super().__init__(window)
        self._window, self._session = window, session
        file = str(recent.folder().with_name("window.ini"))
        self._stored = QSettings(file, QSettings.Format.IniFormat)
        help = "Fill the screen, with large text for a projector. Esc ends it."
        self.present = action(window, "Present", help, self._present, "F5")
        help = "Switch between the light and the dark theme."
        self.dark = action(window, "Dark theme", help, self._switch_theme, "Ctrl+D")
        for switch in (self.dark, self.present):
            switch.setCheckable(True)
        self._choose_theme()
        window.setStyleSheet(theme.style_sheet())
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._choose_theme)

    def restore_size(self) -> None:
        window = self._window
        window.setMinimumSize(1024, 560)  # or a long message could make the window grow
        window.resize(window.screen().availableSize().shrunkBy(_FRAME).boundedTo(QSize(1280, 720)))
        if isinstance(geometry := self._stored.value("geometry"), QByteArray):
            window.restoreGeometry(geometry)

    def remember_size(self) -> None:
        if not self._window.isFullScreen():
            self._stored.setValue("geometry", self._window.saveGeometry())
        self._stored.sync()

    def follow_screen(self) -> None:
        """Restyle a presentation. It goes on in the gallery, which has no room for large type."""
        if self.present.isChecked():
            self._restyle()

    def _choose_theme(self) -> None:
        chosen = self._stored.value("theme", "system")
        self.dark.setChecked(theme.system_is_dark() if chosen == "system" else chosen == "dark")
        self._restyle()

    def _switch_theme(self) -> None:
        """Remember the choice. Choosing the system's own theme goes back to following it."""
        dark = self.dark.isChecked()
        own = "dark" if dark else "light"
        self._stored.setValue("theme", "system" if dark == theme.system_is_dark() else own)
        self._restyle()

    def _present(self) -> None:
        window, full = self._window, Qt.WindowState.WindowFullScreen
        presenting, state = self.present.isChecked(), window.windowState()
        if presenting:
            self.remember_size()
        self.presenting.emit(presenting)
        QTimer.singleShot(30, self, self._restyle)  # in a frame of its own, or the window stalls
        window.setWindowState(state | full if presenting else state & ~full)

    def _restyle(self) -> None:
        large = self.present.isChecked() and self._session.is_open
        theme.apply(self._window, self.dark.isChecked(), large)
