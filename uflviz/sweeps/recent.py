"""The window's sweeps, kept beside the recent runs and by the same rules."""

import itertools
import json
import shutil
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from uflviz import methods
from uflviz.errors import InputError
from uflviz.exchange.outputs import LOCK, locked
from uflviz.runs import recent
from uflviz.runs.recent import Recent
from uflviz.sweeps.folder import MANIFEST

MOST_SWEEPS = 10


def _home() -> Path:
    return recent.folder().with_name("sweeps")


def _folders() -> list[Path]:
    return [path for path in _home().glob("????-??-??_*") if path.is_dir()]


def new_sweep_folder() -> Path:
    """Return the path for a new sweep. Nothing is made there yet."""
    return _home() / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"


def recent_sweeps() -> list[Recent]:
    """Return the kept sweeps that have at least one trained cell."""
    found, titles = [], {each.name: each.title for each in methods.every()}
    for folder in _folders():
        with suppress(OSError, ValueError, KeyError):  # another window may be removing it
            if summaries := sorted(folder.glob("*/summary.json")):
                manifest = json.loads((folder / MANIFEST).read_bytes())
                name, varied = manifest["experiment"], " and ".join(dict(manifest["grid"]))
                count = f"{len(summaries)} of {len(manifest['cells'])} cells"
                entry = Recent(
                    folder,
                    summaries[len(summaries) // 2].with_name("weights.jpg"),
                    f"{titles.get(name, name)}, sweep of {varied}, {count}",
                    datetime.fromtimestamp(max(path.stat().st_mtime for path in summaries)),
                    sum(json.loads(path.read_bytes())["seconds"] for path in summaries),
                    sum(path.stat().st_size for path in folder.glob("*/*")),
                )
                found.append(entry)
    return found


def clear_old_sweeps() -> None:
    """Remove the empty sweeps, and make room for one more. A sweep that is running stays."""
    surplus = {entry.path for entry in recent.surplus(recent_sweeps(), MOST_SWEEPS - 1)}
    for folder in _folders():
        if folder in surplus or not any(folder.glob("*/run.npz")):
            with suppress(InputError):
                with locked(folder):
                    pass
                shutil.rmtree(folder, ignore_errors=True)


def copy_sweep(source: Path, place: Path) -> Path:
    """Copy a sweep into a new folder under `place`, and return that folder."""
    names = (place / f"sweep-{number}" for number in itertools.count(1))
    try:
        target = next(path for path in names if not path.exists())
        return shutil.copytree(source, target, ignore=shutil.ignore_patterns(LOCK))
    except OSError as error:
        raise InputError(
            f"Cannot write to {place}: {error.strerror or 'a file failed'}."
        ) from error
