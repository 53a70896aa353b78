"""Runs that nobody saved, kept so that closing, restarting or a crash does not lose them."""

import os
import secrets
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from uflviz.analysis.images import thumbnail
from uflviz.errors import UflvizError
from uflviz.files import as_path, make_folder, replacing, write_file
from uflviz.runs import storage
from uflviz.runs.checkpoints import Checkpoints
from uflviz.runs.record import Record

MOST_RUNS = 20
MOST_BYTES = 500e6  # the newest run stays even if it alone is larger
REAL_TIME = 3.0  # seconds of training that are worth keeping
_PICTURE_SIDE = 240
_ABANDONED = 3600  # seconds after which a half-written file is surely a crash's


@dataclass(frozen=True)
class Recent:
    path: Path
    picture: Path  # a small PNG
    title: str
    when: datetime


def folder() -> Path:
    from platformdirs import user_data_path

    home = os.environ.get("UFLVIZ_HOME")
    return (as_path(home) if home else user_data_path("uflviz", appauthor=False)) / "recent"


def recent_runs() -> list[Recent]:
    """Newest first. It opens no run."""
    found = []
    for path in folder().glob("[!.]*.npz"):  # macOS leaves a ._ twin on some disks
        with suppress(OSError):  # another window may be clearing it away
            title = path.with_suffix(".txt").read_text("utf-8", "replace")
            when = datetime.fromtimestamp(path.stat().st_mtime)
            found.append(Recent(path, path.with_suffix(".png"), title, when))
    return sorted(found, key=lambda recent: recent.when, reverse=True)


def keep(run: Record, path: Path | None = None) -> Path:
    """Add the run to the recent ones, or replace the one at `path`."""
    run = run.copy()
    path = path or folder() / f"{run.experiment.name}-{secrets.token_hex(4)}.npz"
    make_folder(path.parent)
    source = run.source.origin.source
    data = source.name if isinstance(source, Path) else run.preset
    title = f"{run.experiment.title}, {data}, iteration {run.state.iteration:,}"
    with replacing(path.with_suffix(".png")) as file:
        thumbnail(run.filters, _PICTURE_SIDE).save(file, "PNG")
    write_file(path.with_suffix(".txt"), title.encode())
    storage.save(run, path)
    with suppress(OSError):
        _clear_away(path)
    return path


def rescue(run: Record) -> str:
    """Keep a run that is about to be lost. Gives a sentence that says where, if that worked."""
    try:
        return f"What was learned so far is in {keep(run)}."
    except (UflvizError, MemoryError):
        return ""


def _clear_away(newest: Path) -> None:
    size = newest.stat().st_size
    older = [recent.path for recent in recent_runs() if recent.path != newest]
    for count, path in enumerate(older, 2):
        size += path.stat().st_size
        if count > MOST_RUNS or size > MOST_BYTES:
            for suffix in (".npz", ".png", ".txt"):
                path.with_suffix(suffix).unlink(missing_ok=True)
    for partial in newest.parent.glob(".uflviz-*.part"):
        if time.time() - partial.stat().st_mtime > _ABANDONED:
            partial.unlink()


class Keeper:
    """Looks after one open run. Make it when the run is opened."""

    def __init__(self, run: Record) -> None:
        self._run, self._kept = run, self._mark(run)
        self._checkpoints = Checkpoints()
        self.path: Path | None = None  # once the run has been kept

    def tick(self) -> None:
        """Call after each step. It never waits, and never raises."""
        self._checkpoints.tick(self._keep)

    def close(self) -> None:
        """Keep the run if it is worth it. Raises InputError if that cannot be written."""
        self._checkpoints.close()
        self._keep()

    def _keep(self) -> None:
        run = self._run.copy()
        paths = [history for history in (run.history, *run.timeline.branches) if history.rows]
        worthwhile = any(path.events or path.rows[-1].seconds >= REAL_TIME for path in paths)
        if worthwhile and self._mark(run) != self._kept:
            self.path, self._kept = keep(run, self.path), self._mark(run)

    @staticmethod
    def _mark(run: Record) -> set[tuple[int, float]]:
        """Differs once there is a step that there was not before, on any path."""
        ends = [
            history.rows[-1] for history in (run.history, *run.timeline.branches) if history.rows
        ]
        return {(row.step, row.seconds) for row in ends}
