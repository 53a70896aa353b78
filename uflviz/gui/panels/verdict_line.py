"""One line under the centre: what the filters amount to, and a button that follows the advice."""

from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, label, row
from uflviz.training.kinds import show
from uflviz.training.verdict import Verdict


class VerdictLine(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._job = session.job(self, "Judging the filters")
        self.verdict = Verdict("")
        self.text = label(wrap=True)
        self.text.setStyleSheet(
            "min-height: 2.1em"
        )  # so that a second line does not move the mosaic
        self.mend = button("", "Change the setting as the verdict advises.", self._follow_advice)
        self.mend.setAccessibleName("Follow the advice")
        self.setLayout(row((self.text, 1), self.mend))

    def rebuild(self) -> None:
        self._show(Verdict(""))

    def refresh(self) -> None:
        run, state = self.session.run, self.session.scene.state
        self._job.ask(
            lambda: run.verdict(state),
            self._show,
            unhurried=self.session.playback.training,
        )

    def _show(self, verdict: Verdict) -> None:
        self.verdict = verdict
        self.text.setText(verdict.text)
        changes = (f"{name} to {show(value)}" for name, value in verdict.advice.items())
        self.mend.setText(f"Set {', '.join(changes)}")
        self.mend.setVisible(bool(verdict.advice))

    def _follow_advice(self) -> None:
        session, run, advice = self.session, self.session.run, self.verdict.advice
        if all(run.settings.declared[name].live for name in advice):
            for name, value in advice.items():
                session.playback.steer(name, value)
        else:
            moment = session.selection.moment()
            moment.resume(**advice)
            session.open(moment, playing=True)
