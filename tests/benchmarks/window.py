"""The window's start-up, frame rate, stalls, answer to a slider and memory. It needs a display.

Each measurement is of a fresh process that runs this file, which starts the product's own
`main` and watches it from a timer.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time


def watch(*arguments):
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, __file__, str(time.time()), *arguments]
        environment = os.environ | {"UFLVIZ_HOME": home}
        return json.loads(subprocess.check_output(command, env=environment))


def job_window():
    from harness import Result

    seconds = statistics.median(watch()["visible"] for _ in range(5))
    yield Result("from the command to a visible window", seconds, note="median of 5")
    for name, preset in (
        ("sparse-autoencoder", "exercise"),
        ("sparse-autoencoder", "digits"),
        ("rbm", None),
        ("sparse-coding", None),
        ("topographic-coding", None),
        ("stacked-autoencoder", None),
    ):
        seen = watch("open", name, *(["--preset", preset] if preset else []))
        note = (
            f"{seen['frames']:.0f} frames a second; slider to iteration {seen['answer']:.0f} ms; "
            f"pause {seen['pause']:.0f} ms; close {seen['close']:.0f} ms; "
            f"peak {seen['memory']:.0f} MB"
        )
        yield Result(
            f"longest stall while training {name} {preset or ''}", seen["stall"], note=note
        )


def script(window, seen):
    """What the user does. Each yield waits for a millisecond's timer."""
    import resource

    session, now = window.session, time.perf_counter
    ticks, gaps = [], []
    session.ticked.connect(lambda: ticks.append(now()))
    began = last = now()
    while now() - began < 6 and (session.playing or not ticks):
        yield
        gaps.append(now() - last)
        last = now()
    seen |= {"frames": len(ticks) / (last - began), "stall": max(gaps)}

    controls = window.workbench.settings.controls.values()
    control = next(each for each in controls if each.slider and each.isVisible())
    answers = []
    for _ in range(7):
        began = now()
        control.slider.triggerAction(control.slider.SliderAction.SliderSingleStepAdd)
        while session.run.state.settings[control.setting] != control.value:
            yield
        answers.append(now() - began)
    seen["answer"] = 1000 * statistics.median(answers)

    began = now()
    session.set_playing(False)
    while session.busy:
        yield
    seen["pause"] = 1000 * (now() - began)
    session.set_playing(True)
    yield
    seen["memory"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3


def watched(launched, arguments):
    from PySide6.QtCore import QEvent, QObject, Qt, QTimer

    from uflviz.cli import main
    from uflviz.gui.window import Window

    seen, show = {}, Window.show

    class Watcher(QObject):
        def eventFilter(self, window, event):
            if event.type() is QEvent.Type.Paint:
                seen["visible"] = time.time() - launched
                window.removeEventFilter(self)
                self.steps = script(window, seen) if arguments else iter(())
                timer = QTimer(self, interval=1, timerType=Qt.TimerType.PreciseTimer)
                timer.timeout.connect(self.advance)
                timer.start()
            return False

        def advance(self):
            if next(self.steps, "ended") and "close" not in seen:
                seen["close"] = began = time.perf_counter()
                self.parent().close()
                seen["close"] = 1000 * (time.perf_counter() - began)

    def show_watched(window):
        window.installEventFilter(Watcher(window))
        show(window)

    Window.show = show_watched
    main(arguments)
    print(json.dumps(seen))


if __name__ == "__main__":
    watched(float(sys.argv[1]), sys.argv[2:])
