"""Drives the window as a user does."""

import faulthandler
import sys
import threading

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QThread, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QLineEdit
from small_runs import small_run

from uflviz.gui.playback.worker import Job
from uflviz.gui.shell.window import Window

LEFT = Qt.MouseButton.LeftButton
PATIENCE = 60_000  # milliseconds; only a hang takes this long


def running_threads(window):
    ours = ("uflviz-job", "uflviz-checkpoint")
    pooled = [thread for thread in threading.enumerate() if thread.name.startswith(ours)]
    return pooled + [thread for thread in window.findChildren(QThread) if thread.isRunning()]


class Driver:
    def __init__(self, qtbot):
        self.qtbot, self.window = qtbot, Window()
        qtbot.addWidget(self.window)
        self.session, self.bench = self.window.session, self.window.workbench
        self.window.resize(1280, 720)
        self.window.show()
        self.bench.transport.full_speed.setEnabled(True)  # the gallery has it disabled
        self.bench.transport.full_speed.trigger()

    @property
    def run(self):
        return self.session.run

    @property
    def message(self):
        return self.window.banner.text.text()

    def until(self, condition):
        try:
            self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)
        except self.qtbot.TimeoutError as error:  # say whether it was a hang, or slow work
            tasks = [job.task for job in self.window.findChildren(Job) if job.task]
            error.add_note(f"Jobs: {[(task.doing, task.seconds, task.latest) for task in tasks]}")
            faulthandler.dump_traceback(sys.__stderr__)
            raise

    def idle(self):
        jobs = self.window.findChildren(Job)
        return not (self.session.playback.busy or any(job.busy for job in jobs))

    def settle(self):
        """Until training has ended and every panel shows it."""
        self.until(self.idle)
        self.qtbot.waitSignal(self.session.ticked).wait()
        self.until(self.idle)

    def open(self, name="sparse-autoencoder", preset=None, playing=True, **options):
        self.session.open(small_run(name, preset, **options), playing)
        self.settle()
        return self.run

    def tab(self, title):
        self.bench.tabs.show_tab(title)
        self.settle()
        return self.bench.tabs.panels[title]

    def click(self, widget, at=None):
        point = at.toPoint() if isinstance(at, QPointF) else at or widget.rect().center()
        self.qtbot.mouseClick(widget, LEFT, pos=point)

    def slide(self, slider, position):
        self.click(slider, QPoint(round(slider.x_of(position)), slider.height() // 2))

    def type_into(self, setting, text):
        box = self.bench.settings.controls[setting].editor
        box.selectAll()
        self.qtbot.keyClicks(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Return)

    def choose(self, box, text):
        box.setCurrentText(text)
        box.activated.emit(box.currentIndex())

    def dialog(self, kind):
        self.until(lambda: any(each.isVisible() for each in self.window.findChildren(kind)))
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def answer_with_file(self, path):
        dialog = self.dialog(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()

    def drop(self, path, target=None):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path)])
        plain = Qt.KeyboardModifier.NoModifier
        event = QDropEvent(
            QPointF(), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, LEFT, plain
        )
        event.setDropAction(Qt.DropAction.MoveAction)
        (target or self.window).dropEvent(event)
        assert event.dropAction() is Qt.DropAction.CopyAction  # after a move, the source deletes
        self.settle()
