"""The window's start-up, frame rate, stalls, answer to a slider and memory. It needs X11.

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
from functools import partial
from time import perf_counter as now


def watch(script, *arguments):
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, __file__, str(time.time()), script.__name__, *arguments]
        environment = os.environ | {"UFLVIZ_HOME": home}
        return json.loads(subprocess.check_output(command, env=environment))


def job_window():
    from harness import Result

    seconds = statistics.median(watch(look)["visible"] for _ in range(5))
    yield Result("from the command to a visible window", seconds, note="median of 5")
    seconds = statistics.median(watch(look, "open", "rbm")["visible"] for _ in range(5))
    yield Result("the same for `uflviz open rbm`", seconds, note="median of 5")
    for words in (
        "sparse-autoencoder",
        "sparse-autoencoder --preset digits",
        "rbm",
        "sparse-coding",
        "topographic-coding",
        "stacked-autoencoder",
    ):
        seen = watch(train, "open", *words.split())
        note = (
            "{frames:.0f} frames a second; slider to iteration {answer:.0f} ms; "
            "pause {pause:.0f} ms; close {close:.0f} ms; peak {memory:.0f} MB"
        )
        yield Result(f"longest stall, `{words}`", seen["stall"], note=note.format(**seen))


def job_window_tour():
    from harness import Result

    for action, (seconds, stall) in watch(tour)["tour"].items():
        yield Result(action, seconds, note=f"longest stall {1000 * stall:.0f} ms")


def job_window_open():
    from harness import Result

    for action, (_, stall) in watch(every_card)["tour"].items():
        yield Result(f"longest stall, {action}", stall)


def job_window_diagram():
    from harness import Result

    for preset, (stall, frames, diagrams) in watch(every_diagram)["tour"].items():
        note = f"{frames:.0f} frames and {diagrams:.0f} new diagrams a second"
        yield Result(f"longest stall in the Network tab, `{preset}`", stall, note=note)


def job_window_big():
    from harness import Result

    for words in (
        "sparse-autoencoder --hidden 250 --patch 16 --iterations 10",
        "sparse-coding --hidden 900 --iterations 5",
        "rbm --hidden 2000 --examples 3000 --iterations 30",
    ):
        seen = watch(every_panel, "open", *words.split())["tour"]
        action, (_, stall) = max(seen.items(), key=lambda item: item[1][1])
        yield Result(f"longest stall in any panel, `{words}`", stall, note=action)


# The scripts: what the user does. Each yield waits for a millisecond's timer.


def look(window, seen):
    yield


def waiting(condition):
    """Gives the seconds until the condition failed, and the longest stall among them."""
    began = last = now()
    stall = 0
    while condition():
        yield
        stall, last = max(stall, now() - last), now()
    return now() - began, stall


def opening(window):
    return (yield from waiting(lambda: not window.session.is_open))[1]


def finish(window, seen):
    window.session.playback.set_pace(0)
    first = yield from opening(window)
    yield from timed(window, seen, "train", lambda: None)
    seen["stall"] = max(first, seen["tour"]["train"][1])
    seen["finished"] = time.time() - seen["launched"]


def train(window, seen):
    from data_scale import peak_megabytes

    yield from opening(window)
    session, frames, began = window.session, [], now()
    session.ticked.connect(lambda: frames.append(now()))
    seconds, seen["stall"] = yield from waiting(
        lambda: session.playback.playing and now() - began < 12
    )
    seen["frames"] = len(frames) / seconds

    controls = window.workbench.settings.controls.values()
    control = next(each for each in controls if each.slider and each.isVisible())
    answers = []
    for _ in range(7):
        control.slider.triggerAction(control.slider.SliderAction.SliderSingleStepAdd)
        answer = waiting(lambda: session.run.state.settings[control.setting] != control.value)
        answers.append((yield from answer)[0])
    seen["answer"] = 1000 * statistics.median(answers)

    session.playback.set_playing(False)
    seen["pause"] = 1000 * (yield from waiting(lambda: session.playback.busy))[0]
    session.playback.set_playing(True)
    yield
    seen["memory"] = peak_megabytes()


def timed(window, seen, name, action):
    """Notes how long until all the work that an action starts is done, and the longest stall."""
    from uflviz.gui.playback.worker import Job

    began = now()
    action()
    blocked, jobs = now() - began, window.findChildren(Job)
    seconds, stall = yield from waiting(
        lambda: window.session.playback.busy or any(job.busy for job in jobs) or now() - began < 0.1
    )
    seen.setdefault("tour", {})[name] = (blocked + seconds, max(blocked, stall))
    yield from waiting(lambda: now() - began < blocked + seconds + 0.1)


def scrubbing(window, seconds):
    session, began = window.session, now()

    def scrub():
        session.playback.scrub(int(100 * (now() - began)) % session.run.state.step)
        return now() - began < seconds

    return scrub


def tour(window, seen):
    tabs, note = window.workbench.tabs, partial(timed, window, seen)
    window.session.playback.set_pace(0)
    yield from note("click a card, and train", window.gallery.cards["sparse-autoencoder"].click)
    for title in ("Analysis", "Explain", "Unit", "Step through"):
        yield from note(f"open {title}", partial(tabs.show_tab, title))
    yield from note("a step in the stepper", tabs.panels["Step through"].forward.trigger)
    tabs.show_tab("Filters")
    shown, scrub, mosaic = set(), scrubbing(window, 3), tabs.panels["Filters"].view
    seconds, stall = yield from waiting(lambda: shown.add(mosaic.image.cacheKey()) or scrub())
    seen["tour"]["a mosaic while scrubbing"] = (seconds / len(shown), stall)
    yield from note("switch to dark", window.dark.trigger)
    yield from note("open Sweep", partial(tabs.show_tab, "Sweep"))
    yield from note("sweep 5 × 5", tabs.panels["Sweep"].start)


def every_card(window, seen):
    """Click each card, and watch its first half second."""
    for name, card in window.gallery.cards.items():
        yield from acted(seen, f"opening {name}", card.click, lambda: window.session.is_open)
        yield from acted(seen, f"leaving {name}", window.back.trigger)
    yield from acted(seen, "opening again", card.click, lambda: window.session.is_open)
    for name in ("presenting", "ending the presentation"):
        yield from acted(seen, name, window.present.trigger)


def acted(seen, name, action, ready=lambda: True):
    """Note the longest stall from an action until half a second after it has had its effect."""
    began = now()
    action()
    blocked = now() - began
    _, before = yield from waiting(lambda: not ready())
    until = now() + 0.5
    _, after = yield from waiting(lambda: now() < until)
    seen.setdefault("tour", {})[name] = (now() - began, max(blocked, before, after))


def every_diagram(window, seen):
    """Train each preset for a second at the usual pace, with its large diagram on screen."""
    import uflviz
    from uflviz.gui.widgets.diagram_view import DiagramView

    session, tabs, paint, painted = (
        window.session,
        window.workbench.tabs,
        DiagramView.paintEvent,
        [],
    )
    DiagramView.paintEvent = lambda view, event: (painted.append(view.network), paint(view, event))[
        1
    ]
    for experiment in uflviz.methods.every():
        for preset in experiment.presets:
            session.load(partial(uflviz.start, experiment, preset=preset.name))
            yield from waiting(lambda: session.loading.busy)
            tabs.show_tab("Network")
            yield from waiting(lambda: tabs.panels["Network"].view.network is None)
            painted.clear()
            end = now() + 1
            seconds, stall = yield from waiting(lambda end=end: now() < end)
            rates = len(painted) / seconds, len(set(map(id, painted))) / seconds
            seen.setdefault("tour", {})[f"{experiment.name} {preset.name}"] = stall, *rates


def every_panel(window, seen):
    from uflviz.gui.shell.tabs import TABS
    from uflviz.reports.views import UNIT, views_of

    session, tabs, note = window.session, window.workbench.tabs, partial(timed, window, seen)

    def visit(name, action):
        yield from note(f"open {name}", action)
        seen["tour"][f"scrub {name}"] = yield from waiting(scrubbing(window, 0.6))
        yield from note(f"rest in {name}", partial(session.playback.scrub, session.run.state.step))

    yield from opening(window)
    yield from note("train", partial(session.playback.set_pace, 0))
    for tab in TABS:
        if tab.suits(session.run):
            yield from visit(tab.title, partial(tabs.show_tab, tab.title))
    tabs.show_tab("Compare")
    yield from visit("a pinned run", tabs.panels["Compare"].pin_current)
    tabs.show_tab("Analysis")
    for view in views_of(session.run.experiment):
        if not view.on_demand and view is not UNIT:
            yield from visit(view.title, partial(tabs.panels["Analysis"].choose, view.name))


def watched(launched, script, arguments):
    from PySide6.QtCore import QEvent, QObject, Qt, QTimer

    from uflviz.cli import main
    from uflviz.gui.shell.window import Window

    seen, show = {"launched": launched}, Window.show

    class Watcher(QObject):
        def eventFilter(self, window, event):
            if event.type() is QEvent.Type.Paint:
                seen["visible"] = time.time() - launched
                window.removeEventFilter(self)
                self.steps = script(window, seen)
                timer = QTimer(self, interval=1, timerType=Qt.TimerType.PreciseTimer)
                timer.timeout.connect(self.advance)
                timer.start()
            return False

        def advance(self):
            if next(self.steps, "ended") and "close" not in seen:
                seen["close"] = began = now()
                self.parent().close()
                seen["close"] = 1000 * (now() - began)

    def show_watched(window):
        window.installEventFilter(Watcher(window))
        show(window)

    Window.show = show_watched
    main(arguments)
    print(json.dumps(seen))


if __name__ == "__main__":
    watched(float(sys.argv[1]), globals()[sys.argv[2]], sys.argv[3:])
