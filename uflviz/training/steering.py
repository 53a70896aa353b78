"""How new settings get from the thread that wants them to the thread that trains."""

from collections.abc import Iterator
from contextlib import contextmanager

from uflviz import progress
from uflviz.training.settings import Settings


class Steering:
    """The settings that are wanted now. Any thread may post them, and the trainer reads them."""

    def __init__(self, wanted: Settings) -> None:
        self.wanted = wanted
        self._step: tuple[Settings, progress.Control] | None = None  # the one under way

    def post(self, wanted: Settings) -> None:
        """Set the wanted settings, and restart a step that is under way with others."""
        self.wanted = wanted
        self._restart_outdated_step()

    @contextmanager
    def restartable(self, used: Settings) -> Iterator[None]:
        """Make `progress.check` raise `Restart(wanted)` once the settings `used` are outdated."""
        control = progress.Control(parent=progress.current())
        self._step = used, control
        try:
            self._restart_outdated_step()  # they may have been posted just before
            with progress.controlled_by(control):
                yield
        finally:
            self._step = None

    def _restart_outdated_step(self) -> None:
        if step := self._step:
            (used, control), wanted = step, self.wanted
            if wanted is not used and wanted.changes_from(used):
                control.restart(wanted)
