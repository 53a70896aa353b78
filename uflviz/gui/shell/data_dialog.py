"""What was understood of the user's data, shown before any training on it."""

from PySide6.QtWidgets import QDialog, QWidget

from uflviz import methods
from uflviz.analysis.pages import Page, Tiles
from uflviz.gui.widgets.controls import (
    STRETCH,
    button,
    choice,
    column,
    label,
    row,
    scrolling,
    switch,
)
from uflviz.gui.widgets.page_view import PageView
from uflviz.run import Run

_SHOWN = 48
CHANGED = 2  # a result, beside accepted and rejected: the data must be prepared anew


class DataDialog(QDialog):
    def __init__(self, parent: QWidget, run: Run) -> None:
        super().__init__(parent)
        self.setWindowTitle("Your data")
        data = run.source.load()
        shape = (-1, *data.layout.shape)
        samples = [run.scene().tiles("As the model will see them", data.train.x[:_SHOWN], 8)]
        if data.raw_sample is not None:
            raw = data.raw_sample[:_SHOWN].reshape(shape)
            samples.insert(0, Tiles("As read", raw, (float(raw.min()), float(raw.max())), 8))
        page = PageView()
        page.show_page(Page("", [samples]))
        page.caption.hide()
        help = "Use every example as it is: no patches, whitening or rescaling."
        self.as_is = switch("Use as it is", help, lambda: self.done(CHANGED))
        self.as_is.setChecked(run.source.origin.as_is)
        self.plans = [(each, preset.name) for each in methods.every() for preset in each.presets]
        names = [f"{each.title}, {preset}" for each, preset in self.plans]
        help = "What to train on this data. Each prepares it in its own way."
        self.plan = choice("Experiment", help, lambda: self.done(CHANGED), *names)
        self.plan.setCurrentText(f"{run.experiment.title}, {run.preset}")
        train = button("Train on this", "Start a new run on this data.", self.accept, "primary")
        train.setDefault(True)
        cancel = button("Cancel", "Keep the present run.", self.reject)
        self.notes = label("\n".join(data.notes), "muted", wrap=True)
        notes = scrolling(column(self.notes, STRETCH))
        notes.setFixedHeight(20 * min(4, sum(1 + len(note) // 90 for note in data.notes)))
        title = label(data.layout.description, "strong", wrap=True)
        buttons = row(self.plan, self.as_is, STRETCH, cancel, train)
        self.setLayout(column(title, notes, (page, 1), buttons, gap=10, margin=18))
        self.resize(720, 460)
