"""The base of every part of the window that follows the session."""

import sys

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from uflviz.gui.playback.session import Session
from uflviz.gui.playback.worker import Job


class Panel(QFrame):
    """It does no work while hidden, and catches up when shown."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self._outdated = True
        session.opened.connect(self._outdate)
        session.moved.connect(self._follow)

    def rebuild(self) -> None:
        """Another run has been opened."""

    def refresh(self) -> None:
        """Show the session's scene."""

    def showEvent(self, event: QShowEvent) -> None:
        try:
            self._follow()
        except Exception as error:  # PySide crashes on one that leaves an event handler here
            sys.excepthook(type(error), error, error.__traceback__)

    def _outdate(self) -> None:
        """Answers about the last run must not arrive, even while the panel is hidden."""
        self._outdated = True
        for job in self.findChildren(Job):
            if not job.awaited:
                job.cancel()

    def _follow(self) -> None:
        if self.isVisible() and self.session.is_open:
            if self._outdated:
                self._outdated = False
                self.rebuild()
            self.refresh()
