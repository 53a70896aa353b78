"""The menu bar. It holds every action of the window, and enables those that suit the run."""

from collections.abc import Callable, Iterator

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from uflviz.gui.widgets.controls import action, tooltip
from uflviz.run import Run

Suits = Callable[[Run], bool]


def any_run(run: Run) -> bool:
    return True


def has_data(run: Run) -> bool:
    """Return whether the run has data and a model. Another program's filters have neither."""
    return run.source.exists


class Menus(QMenuBar):
    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.setAccessibleName("Menu bar")
        self._window = window
        self.named = {name: self.addMenu(f"&{name}") for name in ("File", "Run", "View", "Help")}
        for menu in self.named.values():
            menu.setToolTipsVisible(True)
        self._conditions: list[tuple[QAction, Suits]] = []

    def add(
        self,
        menu: str,
        text: str,
        help: str,
        does: Callable[[], object],
        *keys: str,
        suits: Suits | None = any_run,
    ) -> QAction:
        """Add an action to the end of a menu, and return it.

        It is enabled while a run that `suits` it is open. With `suits=None` it always is.
        """
        return self.include(menu, action(self._window, text, help, does, *keys), suits)

    def include(self, menu: str, made: QAction, suits: Suits | None = any_run) -> QAction:
        """Add an action that a panel has made, and return it."""
        self.named[menu].addAction(made)
        self._window.addAction(made)  # its keys must work while the bar is hidden
        if suits:
            self._conditions.append((made, suits))
        return made

    def separate(self, menu: str) -> None:
        self.named[menu].addSeparator()

    def follow(self, run: Run | None) -> None:
        """Enable the actions that suit the run on screen, if there is one."""
        for each, suits in self._conditions:
            each.setEnabled(run is not None and suits(run))

    def keys(self) -> Iterator[tuple[str, str]]:
        """Yield the keys and the text of each action that has keys."""
        for each in (each for menu in self.named.values() for each in menu.actions()):
            text, _, written = each.text().partition("\t")
            if keys := written or each.shortcut().toString(QKeySequence.SequenceFormat.NativeText):
                yield keys, text.rstrip("…")


def menu_of(owner: QWidget, name: str, help: str, *items: QAction) -> QAction:
    """Return an action that opens a menu of these items, for a button."""
    menu = QMenu(name, owner)
    menu.addActions(items)
    menu.menuAction().setToolTip(tooltip(help))
    return menu.menuAction()
