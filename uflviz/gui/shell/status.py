"""The window's bottom line: messages, and the progress of what the user is waiting for."""

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QFrame, QProgressBar

from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import action, button, label, short_label, tool, with_role
from uflviz.gui.widgets.layouts import row

_DONE_MS = 5000
HINT = "Point at any control to read what it does. Press F1 for help."


class StatusLine(QFrame):
    """It has room of its own, so it covers nothing. Only a message of two lines moves a panel."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.banner, self.progress = Banner(session), ProgressLine(session)
        self.hint = short_label(HINT, "small")
        self.banner.shown.connect(self.hint.setHidden)
        self.setLayout(row((self.hint, 1), (self.banner, 1), self.progress))
        self.setProperty("role", "status")


class Banner(QFrame):
    shown = Signal(bool)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setAccessibleName("Message")
        self.text.setMinimumWidth(1)  # a long path must not widen the window
        dismiss = action(self, "Dismiss", "Close this message.", lambda: self._show("", ""), "Esc")
        layout = row((self.text, 1), tool(dismiss, "close", "quiet"), gap=2)
        layout.setContentsMargins(10, 0, 2, 0)
        self.setLayout(layout)
        self.hide()
        self._expiry = QTimer(self, singleShot=True, interval=_DONE_MS)
        self._expiry.timeout.connect(dismiss.trigger)
        session.said.connect(self._show)

    def _show(self, text: str, role: str) -> None:
        self.text.setText(text)
        self.shown.emit(bool(text))
        with_role(self, "error" if role == "error" else "note").setVisible(bool(text))
        self._expiry.stop()
        if role == "done":
            self._expiry.start()


class ProgressLine(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.doing, self._bar = label(role="small"), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self._bar.setFixedWidth(140)
        self.cancel = button("Cancel", "Stop this work.", self._cancel, "quiet")
        self.setLayout(row(self.doing, self._bar, self.cancel))
        self.hide()
        session.ticked.connect(self._follow)

    def _cancel(self) -> None:
        if task := self._session.slow_task():
            task.cancel()

    def _follow(self) -> None:
        task = self._session.slow_task()
        self.setVisible(task is not None)
        if task:
            doing, fraction = task.latest or (task.doing, None)
            self.doing.setText(doing[:80])
            self._bar.setMaximum(0 if fraction is None else 1000)
            self._bar.setValue(round(1000 * (fraction or 0)))
