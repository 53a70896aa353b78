"""Messages for the user, and the progress of whatever they are waiting for."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame, QProgressBar

from uflviz.gui.session import Session
from uflviz.gui.widgets import action, button, label, row, tool, with_role
from uflviz.gui.worker import Job

_DONE_MS = 5000
_PATIENCE = 0.3  # seconds of work before its progress is shown


class Banner(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setAccessibleName("Message")
        dismiss = action(self, "Dismiss", "Close this message.", self.hide, "Esc")
        layout = row((self.text, 1), tool(dismiss, "close", "quiet"), margin=3)
        layout.insertSpacing(0, 10)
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
        self._job: Job | None = None
        self._doing, self._bar = label(role="muted"), QProgressBar(textVisible=False)
        self._bar.setAccessibleName("Progress")
        self.cancel = button("Cancel", "Stop this work.", self._cancel)
        self.setLayout(row(self._doing, (self._bar, 1), self.cancel, gap=12))
        self.hide()
        session.ticked.connect(self._follow)
        self._session = session

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _follow(self) -> None:
        slow = (job for job in self._session.awaited if job.seconds > _PATIENCE)
        self._job = next(slow, None)
        self.setVisible(self._job is not None)
        if self._job and self._job.worker:
            doing, fraction = self._job.worker.progress or ("Working", None)
            self._doing.setText(doing)
            self._bar.setMaximum(0 if fraction is None else 1000)
            self._bar.setValue(round(1000 * (fraction or 0)))
