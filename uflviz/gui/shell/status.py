"""Messages, and the progress of what the user is waiting for. They float, so no panel moves."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import (
    STRETCH,
    action,
    button,
    column,
    label,
    row,
    short_label,
    tool,
    with_role,
)

_DONE_MS = 5000


class Banner(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setAccessibleName("Message")
        dismiss = action(self, "Dismiss", "Close this message.", self.hide, "Esc")
        layout = row((self.text, 1), column(tool(dismiss, "close", "quiet"), STRETCH), gap=2)
        layout.setContentsMargins(12, 6, 4, 6)
        self.setLayout(layout)
        self.hide()
        self._expiry = QTimer(self, singleShot=True, interval=_DONE_MS)
        self._expiry.timeout.connect(self.hide)
        session.said.connect(self._show)

    def _show(self, text: str, role: str) -> None:
        self.text.setText(text)
        with_role(self, "error" if role == "error" else "note").setVisible(bool(text))
        self._expiry.stop()
        if role == "done":
            self._expiry.start()


class ProgressLine(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.doing, self._bar = short_label(role="small"), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", "Stop this work.", self._cancel, "quiet")
        layout = row((column(self.doing, self._bar, gap=0, margin=4), 1), self.cancel)
        layout.setContentsMargins(8, 0, 0, 0)
        self.setLayout(layout)
        self.setProperty("role", "note")
        keeps_its_place = self.sizePolicy()
        keeps_its_place.setRetainSizeWhenHidden(True)
        self.setSizePolicy(keeps_its_place)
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
            self.doing.setText(doing)
            self._bar.setMaximum(0 if fraction is None else 1000)
            self._bar.setValue(round(1000 * (fraction or 0)))
