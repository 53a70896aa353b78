"""The headline above the filters: the verdict, and beside it one thing to try."""

from collections.abc import Callable, Mapping

from PySide6.QtGui import QResizeEvent

from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, described, label
from uflviz.gui.widgets.layouts import STRETCH, column, frame, row
from uflviz.training.experiment import Experiment, Suggestion
from uflviz.training.kinds import show
from uflviz.training.settings import Settings
from uflviz.training.verdict import Verdict


class VerdictLine(Panel):
    def __init__(self, session: Session, apply: Callable[[Mapping[str, object]], object]) -> None:
        super().__init__(session)
        self._job = session.job(self, "Measuring the filters")
        self.verdict, self._offered = Verdict(""), Suggestion("", {})
        self.headline, self.detail = label(role="headline", wrap=True), label("", "small", True)
        self._kind = label(role="heading")
        self.button = button("", "", lambda: apply(self._offered.changes), "suggestion")
        self._offer = frame(row(self._kind, self.button))
        top = row((self.headline, 1), self._offer, gap=12)
        self.setLayout(column(top, self.detail, STRETCH, gap=1))
        self.setContentsMargins(8, 0, 0, 0)

    def rebuild(self) -> None:
        self.setMinimumHeight(0)
        self._show(Verdict(""))

    def refresh(self) -> None:
        run, state = self.session.run, self.session.scene.state
        self._job.ask(lambda: run.verdict(state), self._show, self.session.playback.training)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self.setMinimumHeight(0)

    def _show(self, verdict: Verdict) -> None:
        run, settings, self.verdict = self.session.run, self.session.settings, verdict
        self.headline.setText(verdict.headline)
        self.detail.setText(verdict.body)
        self.detail.setVisible(bool(verdict.body))
        offered = _advice(verdict, settings) or _suggestion(run.experiment, settings)
        self._offer.setVisible(offered is not None and run.source.loaded is not None)
        if offered and offered != self._offered:
            self._offered = offered
            self._kind.setText("Fix:" if verdict.advice else "Try:")
            self.button.setText(offered.text.replace("&", "&&"))
            described(self.button, offered.text, offered.watch or offered.text)
        # It only grows, so that a changing sentence does not move the filters up and down.
        self.setMinimumHeight(max(self.minimumHeight(), self.heightForWidth(self.width())))


def _advice(verdict: Verdict, settings: Settings) -> Suggestion | None:
    """Return the verdict's advice for a poor run, if it has any."""
    changes = [(settings.declared[name], show(value)) for name, value in verdict.advice.items()]
    short = ", ".join(f"{settings.short_name(each.name)} to {value}" for each, value in changes)
    full = " ".join(f"{each.title} becomes {value}." for each, value in changes)
    return Suggestion(f"Set {short}", verdict.advice, full) if changes else None


def _suggestion(experiment: Experiment, settings: Settings) -> Suggestion | None:
    """Return the first of the experiment's suggestions that would change a setting in use."""
    in_use = {setting.name for setting in settings.in_use()}
    for each in experiment.suggestions:
        if each.changes.keys() <= in_use and any(settings[n] != v for n, v in each.changes.items()):
            return each
    return None
