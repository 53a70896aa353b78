"""The left column: the data, the live settings, and those that need a restart."""

import secrets
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import (
    STRETCH,
    button,
    column,
    frame,
    label,
    refill,
    row,
    scrolling,
)
from uflviz.gui.widgets.setting_control import SettingControl
from uflviz.run import Run
from uflviz.runs.options import SEED
from uflviz.training.common_settings import EXAMPLES, PATCH
from uflviz.training.settings import Settings


class SettingsPanel(Panel):
    _followed: Settings  # the run's, when the controls last caught up with it
    _draft: Settings  # what the controls showed before the change in hand

    def __init__(self, session: Session, data_button: QWidget) -> None:
        super().__init__(session)
        self.controls: dict[str, SettingControl] = {}
        self._description = label(role="muted", wrap=True)
        self._live, self._fixed = column(), column()
        self._description.setMinimumWidth(1)  # a long file name must not widen the column
        self._apply = button(
            "Restart with these", "Train anew with these settings.", self.restart, "primary"
        )
        heading = row(label("Data", "heading"), STRETCH, data_button)
        self._extras = (
            frame(column(heading, self._description, frame(role="rule"))),
            frame(column(frame(role="rule"), label("Needs a restart", "heading"), self._fixed)),
        )
        parts = (self._extras[0], label("Live", "heading"), self._live, self._extras[1], STRETCH)
        self._footer = frame(column(self._apply, margin=10))
        self.setLayout(column(scrolling(column(*parts, margin=12)), self._footer, gap=0))
        self.setProperty("role", "card")
        self.show_only_live(False)

    def show_only_live(self, only: bool) -> None:
        for extra in (*self._extras, self._apply):
            extra.setVisible(not only)

    def make_controls(self, settings: Settings) -> None:
        """A restart keeps the controls, and with them the keyboard's focus."""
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
        self._followed = run.settings
        self._show_relevant()

    def refresh(self) -> None:
        """Live controls lead the run, but follow it to another moment, or through a replay."""
        session = self.session
        now = session.run.settings if session.selection.past is None else session.scene.settings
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
            for follower, new in (
                self._draft.changed({name: value}).changes_from(self._draft).items()
            ):
                self.controls[follower].show_value(new)
        self._show_relevant()

    def _show_relevant(self) -> None:
        run, wanted = self.session.run, self.wanted()
        self._draft = wanted
        in_use = {SEED.name, *(setting.name for setting in wanted.in_use())}
        in_use -= _ignored(run, wanted)
        for name, control in self.controls.items():
            control.setVisible(name in in_use)
        pending = any(not wanted.declared[name].live for name in wanted.changes_from(run.settings))
        self._footer.setVisible(pending or self.controls[SEED.name].value != run.seed)


def _ignored(run: Run, wanted: Settings) -> set[str]:
    """The settings for preparing data that have no hold on this data."""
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
