"""The left column: the data, the live settings, and those that need a restart."""

import secrets
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, icon, label
from uflviz.gui.widgets.layouts import STRETCH, column, frame, refill, row, scrolling
from uflviz.gui.widgets.setting_control import SettingControl
from uflviz.run import Run
from uflviz.runs.options import SEED
from uflviz.training.common_settings import EXAMPLES, ITERATIONS, PATCH
from uflviz.training.settings import Settings


class SettingsPanel(Panel):
    _followed: Settings  # the run's, when the controls last caught up with it
    _draft: Settings  # what the controls showed before the change in hand
    _had_data: bool  # when the defaults were shown; a reopened run finds its data later

    def __init__(self, session: Session, data_button: QWidget, source: QWidget) -> None:
        super().__init__(session)
        self.controls: dict[str, SettingControl] = {}
        self._description = label(role="muted", wrap=True)
        self._description.setMinimumWidth(1)  # a long file name must not widen the column
        self._live, self._fixed, self._shortcuts = column(), column(), column()
        self._apply = button(
            "Restart with these settings", "Train again from the start.", self.restart, "primary"
        )
        help = "Show or hide the settings that take effect only after a restart."
        self.unfold = button("Model and data", help, self._fold, "fold")
        self.unfold.setCheckable(True)
        self._folded = frame(column(label("These need a restart.", "small"), self._fixed, gap=4))
        self._heading = label("Change these while it trains", "heading")
        data = row(label("Data", "heading"), STRETCH, data_button)
        self._extras = (
            frame(column(data, source, self._description, frame(role="rule"), gap=5)),
            frame(column(self._shortcuts, frame(role="rule"), self.unfold, self._folded, gap=4)),
        )
        parts = (self._extras[0], self._heading, self._live, self._extras[1], STRETCH)
        content = column(*parts, gap=6, margin=12)
        content.setContentsMargins(12, 6, 12, 8)
        self._area, self._footer = scrolling(content), frame(column(self._apply, margin=10))
        self.setLayout(column(self._area, self._footer, gap=0))
        self.setProperty("role", "card")
        self._fold()

    def show_only_live(self, only: bool) -> None:
        for extra in (*self._extras, self._apply):
            extra.setVisible(not only)

    def _fold(self) -> None:
        unfolded = self.unfold.isChecked()
        self._folded.setVisible(unfolded)
        self.unfold.setIcon(icon("chevron-down" if unfolded else "chevron-right"))
        if unfolded:  # scroll to them, once the column has grown
            bar, once = self._area.verticalScrollBar(), Qt.ConnectionType.SingleShotConnection
            bar.rangeChanged.connect(lambda: bar.setValue(self._extras[1].y()), once)

    def make_controls(self, settings: Settings) -> None:
        """Make a control for each setting. A restart keeps them, and so the keyboard's focus."""
        declared = [*settings.declared.values(), SEED]
        if declared == [control.setting for control in self.controls.values()]:
            return
        live, fixed = column(gap=6), column(gap=4)
        self.controls = {setting.name: SettingControl(setting) for setting in declared}
        for control in self.controls.values():
            (live if control.setting.live else fixed).addWidget(control)
            control.changed.connect(self._changed)
            control.refused.connect(self.session.complain)
            if not control.setting.live:
                control.entered.connect(self._restart_if_changed)
        refill(self._live, live)
        refill(self._fixed, fixed)

    def rebuild(self) -> None:
        run = self.session.run
        self.make_controls(run.settings)
        for name, value in {**run.settings.values, SEED.name: run.seed}.items():
            self.controls[name].show_value(value)
        source = run.source.origin.source
        named = f"{source.name}: " if isinstance(source, Path) else ""
        self._description.setText(named + run.layout.description)
        shortcuts = [
            button(view.button, f"{view.title}.", partial(self.session.wants_view.emit, view.name))
            for view in run.experiment.views
            if view.button
        ]
        refill(self._shortcuts, column(*shortcuts))
        self._followed = run.settings
        self._show_defaults()
        self._show_relevant()

    def _show_defaults(self) -> None:
        run = self.session.run
        self._had_data = run.source.loaded is not None
        for name, value in run.settings.usual_for(run.source.loaded).values.items():
            if self.controls[name].setting.live:
                self.controls[name].set_default(value)

    def refresh(self) -> None:
        """Show the settings of the step on screen, unless the run has yet to take up a change."""
        session = self.session
        if not self._had_data and session.run.source.loaded:
            self._show_defaults()
        now = session.settings
        if not session.playback.has_orders and (changes := now.changes_from(self._followed)):
            self._followed = now
            for name, value in changes.items():
                self.controls[name].show_value(value)
            self._show_relevant()

    def restart(self, new_seed: bool = False) -> None:
        if all(control.commit() for control in self.controls.values()):
            run = self.session.run
            seed = secrets.randbelow(100_000) if new_seed else self.controls[SEED.name].value
            self.session.restart(self.wanted(), seed, run.preset, run.source.origin)

    def wanted(self) -> Settings:
        """Return the controls' settings. An untouched default goes on following the data."""
        settings = self.session.run.settings
        return settings.changed(
            {
                name: self.controls[name].value
                for name, setting in settings.declared.items()
                if not setting.for_data or self.controls[name].value != settings[setting]
            }
        )

    def apply(self, changes: Mapping[str, object]) -> None:
        """Change settings: in the running model where that is possible, or else by a restart."""
        session, run = self.session, self.session.run
        fixed = {name for name in changes if not run.settings.declared[name].live}
        if not fixed:
            for name, value in changes.items():
                session.playback.steer(name, value)
        elif fixed == {ITERATIONS.name}:
            moment = session.selection.moment()
            moment.resume(**changes)
            session.open(moment, playing=True)
        else:
            session.restart(run.settings.changed(changes), run.seed, run.preset, run.source.origin)

    def focus_live(self) -> None:
        for control in self.controls.values():
            if control.setting.live and control.isVisible():
                (control.slider or control.editor).setFocus()
                return

    def _restart_if_changed(self) -> None:
        if self._footer.isVisible():
            self.restart()

    def _changed(self, name: str, value: Any) -> None:
        if self.controls[name].setting.live:
            self.session.playback.steer(name, value)
        elif name != SEED.name:  # some defaults follow it, as a rate follows the optimiser
            changed = self._draft.changed({name: value})
            for follower, new in changed.changes_from(self._draft).items():
                self.controls[follower].show_value(new)
        self._show_relevant()

    def _show_relevant(self) -> None:
        run, wanted = self.session.run, self.wanted()
        self._draft = wanted
        in_use = {SEED.name, *(setting.name for setting in wanted.in_use())}
        in_use -= _ignored(run, wanted)
        for name, control in self.controls.items():
            control.setVisible(name in in_use)
        self._heading.setVisible(any(each.live for each in wanted.in_use()))
        pending = any(not wanted.declared[name].live for name in wanted.changes_from(run.settings))
        self._footer.setVisible(pending or self.controls[SEED.name].value != run.seed)


def _ignored(run: Run, wanted: Settings) -> set[str]:
    """Return the settings for preparing data that have no effect on this data."""
    if run.source.origin.as_is:
        return {PATCH.name, EXAMPLES.name}
    was, recipe = run.experiment.recipe(run.settings), run.experiment.recipe(wanted)
    if run.source.loaded is None or (
        run.source.origin.source is None and was.bundled != recipe.bundled
    ):
        return set()
    # Examples that are labelled, or were not cut though patches were asked for, are never cut.
    whole = run.source.loaded.places is None and (
        run.layout.classes is not None or run.layout.patches
    )
    return {PATCH.name} if whole else set()
