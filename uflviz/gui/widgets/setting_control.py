"""The control of one setting, made from its declaration."""

from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from uflviz.errors import InputError
from uflviz.gui.widgets.controls import (
    action,
    choice,
    described,
    label,
    switch,
    text_box,
    with_role,
)
from uflviz.gui.widgets.layouts import column, row
from uflviz.gui.widgets.slider import Slider, notches
from uflviz.training.kinds import Choice, Count, Linear, Log, Switch, show
from uflviz.training.settings import Setting

_DELETE = ("Del", "Backspace")  # the key that a Mac calls Delete is Backspace


class SettingControl(QWidget):
    changed = Signal(str, object)  # by the user: the setting's name and its new, valid value
    refused = Signal(Exception)
    entered = Signal()

    def __init__(self, setting: Setting[Any]) -> None:
        super().__init__()
        self.setting = setting
        self.value = self._default = setting.default
        self.slider: Slider | None = None
        self._help = f"{setting.help}\nOn the command line: --{setting.name}"
        self.editor = self._editor()
        words = setting.title
        described(self, words, self._help)
        layout = column(row((label(words, wrap=True), 1), self.editor, gap=4), gap=0)
        self.setMinimumHeight(26)  # a switch takes as much room as a box
        if setting.live and isinstance(setting.kind, Linear | Log | Count):
            self.slider = slider = described(Slider(), f"{words} slider", setting.help)
            slider.actionTriggered.connect(lambda: self._slid(slider))
            reset = action(slider, "Default", "", lambda: self._take(self._default), *_DELETE)
            reset.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            layout.addWidget(slider)
        self.setLayout(layout)
        self.set_default(setting.default)

    def set_default(self, default: Any) -> None:
        """Set the value that the slider marks, snaps to and is reset to."""
        self._default, kind = default, self.setting.kind
        if self.slider is not None and isinstance(kind, Linear | Log | Count):
            self._notches = notches(kind, default)
            self.slider.setMaximum(len(self._notches) - 1)
            self.slider.marks = [(self._notches.index(default), None)]
            self.slider.update()
        if isinstance(self.editor, QLineEdit):
            help = f"{self._help}\nIt takes {kind.allowed}. The default is {show(default)}."
            described(self.editor, self.setting.title, help)
        self.show_value(self.value)

    def _editor(self) -> QComboBox | QCheckBox | QLineEdit:
        name, kind, help = self.setting.title, self.setting.kind, self._help
        if isinstance(kind, Choice):
            box: QComboBox = choice(
                name, help, lambda: self._take(box.currentText()), *kind.options
            )
            return with_role(box, "setting")
        if isinstance(kind, Switch):
            tick: QCheckBox = switch("", help, lambda: self._take(tick.isChecked()))
            return described(tick, name, help)
        text = text_box(name, help)
        text.setAlignment(Qt.AlignmentFlag.AlignRight)
        text.editingFinished.connect(self.commit)
        text.returnPressed.connect(lambda: self.entered.emit() if self.commit() else None)
        return with_role(text, "setting")

    def _slid(self, slider: Slider) -> None:
        """Snap a drag to the default, which would otherwise be only two pixels wide."""
        position, (default, _) = slider.sliderPosition(), slider.marks[0]
        near = abs(slider.x_of(position) - slider.x_of(default)) <= 4
        self._take(self._notches[default if near and slider.isSliderDown() else position])

    def commit(self) -> bool:
        """Apply what has been typed, and return whether it was valid."""
        if not (isinstance(self.editor, QLineEdit) and self.editor.isModified()):
            return True
        self.editor.setModified(False)
        return self._take(self.editor.text())

    def _take(self, given: object) -> bool:
        try:
            value = self.setting.parse(given)
        except InputError as error:
            self.show_value(self.value)
            self.refused.emit(error)
            return False
        if value != self.value:
            self.show_value(value)
            self.changed.emit(self.setting.name, value)
        return True

    def show_value(self, value: Any) -> None:
        self.value = value
        if isinstance(self.editor, QComboBox):
            self.editor.setCurrentText(value)
        elif isinstance(self.editor, QCheckBox):
            self.editor.setChecked(value)
        else:
            kind = self.setting.kind
            word = kind.zero if isinstance(kind, Count) and value == 0 else ""
            self.editor.setText(word or show(value))
            self.editor.setCursorPosition(0)  # of a long number, show the digits that matter
        if self.slider is not None and not self.slider.isSliderDown():
            gaps = [abs(notch - value) for notch in self._notches]
            self.slider.setValue(gaps.index(min(gaps)))
