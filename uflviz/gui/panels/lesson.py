"""A lesson in five steps: question, prediction, experiment, evidence and answer."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QPushButton

from uflviz.analysis.pages import Page
from uflviz.gui.panels.panel import Panel
from uflviz.gui.playback.session import Session
from uflviz.gui.widgets.controls import button, label
from uflviz.gui.widgets.layouts import STRETCH, column, frame, refill, row
from uflviz.gui.widgets.page_view import PageView
from uflviz.reports.comparison import steps_in_turn
from uflviz.reports.lessons import design, evidence, lesson_runs
from uflviz.run import Run
from uflviz.training.experiment import Lesson


class LessonPanel(Panel):
    """Run A is the run on screen. Run B trains here, and is dropped when the lesson ends."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.lesson: Lesson | None = None
        self.runs: list[Run] = []
        self._asked_of: Run | None = None  # the run on screen, for as long as the lesson lasts
        self._loading = session.job(self, "Preparing the lesson", awaited=True)
        self._training = session.job(self, "Training run B")
        self._measuring = session.job(self, "Measuring")
        self.question, self._design = label("", "title", True), label(wrap=True)
        self.predictions: list[QPushButton] = []
        self._options, self._group = column(), QButtonGroup(self)
        self.start = button("Run the experiment", "Train the runs.", self._load, "primary")
        self._asking = frame(
            column(
                label("What do you predict?", "heading"),
                self._options,
                label("The experiment", "heading"),
                self._design,
                row(self.start, STRETCH),
                STRETCH,
                gap=10,
            )
        )
        self.page, self.answer = PageView(), label(wrap=True)
        self.page.caption.hide()
        self.reveal = button("Show the answer", "Check your prediction.", self._reveal, "primary")
        self._watching = frame(column((self.page, 1), row((self.answer, 1), self.reveal)))
        self.close_button = button("End the lesson", "Go back to the filters.", self.end, "quiet")
        heading = row((self.question, 1), self.close_button)
        self.setLayout(column(heading, (self._asking, 1), (self._watching, 1), margin=6))
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # Space must pause, and press no button
        session.opened.connect(self._end_with_run)
        session.left.connect(self.end)

    def rebuild(self) -> None:
        if self.lesson is None:  # the tab was opened from the menu
            self.begin(self.session.run.experiment.lessons[0])

    def begin(self, lesson: Lesson) -> None:
        """Ask the question. Nothing is trained until the user has made a prediction."""
        self._drop_runs()
        self.lesson, self._asked_of = lesson, self.session.run
        self.question.setText(lesson.question)
        self._design.setText(design(self.session.run.experiment, lesson))
        choose = partial(self.start.setEnabled, True)
        self.predictions = [
            button(text, "Choose this as your prediction.", choose, "option")
            for text in lesson.predictions
        ]
        for option in self.predictions:
            option.setCheckable(True)
            self._group.addButton(option)
        refill(self._options, column(*self.predictions, gap=6))
        self.start.setEnabled(not self.predictions)
        self._watching.hide()
        self._asking.show()

    def end(self) -> None:
        self._drop_runs()
        self.lesson = self._asked_of = None
        self._outdate()
        self.session.lesson_ended.emit()

    def _drop_runs(self) -> None:
        for job in (self._loading, self._training, self._measuring):
            job.cancel()
        self.runs = []
        self.page.clear()

    def _end_with_run(self) -> None:
        if self.lesson and self.session.run is not self._asked_of:
            self.end()

    def _load(self) -> None:
        experiment, lesson = self.session.run.experiment, self.lesson
        assert lesson is not None
        self._loading.ask(lambda: [*map(Run.of, lesson_runs(experiment, lesson))], self._train)

    def _train(self, runs: list[Run]) -> None:
        self.runs, self._asked_of = runs, runs[0]
        self._prompt(finished=False)
        self.reveal.show()
        self._asking.hide()
        self._watching.show()
        self.session.open(runs[0])
        self._training.stream(lambda: steps_in_turn(runs[1:]), lambda _: self._follow(), True)

    def refresh(self) -> None:
        if (lesson := self.lesson) and self.runs:
            runs = [run.copy() for run in self.runs]
            finished = all(run.finished for run in runs)

            def show(page: Page) -> None:
                self.page.show_page(page)
                if self.reveal.isVisibleTo(self):
                    self._prompt(finished)

            self._measuring.ask(lambda: evidence(lesson, runs).rendered(), show, not finished)

    def _prompt(self, finished: bool) -> None:
        guess = next((each.accessibleName() for each in self.predictions if each.isChecked()), "")
        state = (
            "Does the evidence agree?" if finished else "The evidence appears when training ends."
        )
        self.answer.setText(f"You predicted: {guess} {state}" if guess else state)
        self.reveal.setEnabled(finished)

    def _reveal(self) -> None:
        assert self.lesson is not None
        sentences = [self.lesson.answer]
        if any(event.changes for event in self.runs[0].history.events):
            sentences.append("You changed a setting of run A, so your evidence may differ.")
        elif self.predictions:
            right = self.predictions[self.lesson.right].isChecked()
            sentences.insert(0, f"Your prediction was {'right' if right else 'wrong'}.")
        self.answer.setText(" ".join(sentences))
        self.reveal.hide()
