"""Where the window's sweeps are kept until the user saves them."""

import itertools
import shutil
from datetime import datetime
from pathlib import Path

from uflviz.errors import InputError
from uflviz.runs import recent

MOST_SWEEPS = 3


def _home() -> Path:
    return recent.folder().with_name("sweeps")


def new_sweep_folder() -> Path:
    return _home() / f"{datetime.now():%Y-%m-%d_%H.%M.%S.%f}"


def clear_old_sweeps() -> None:
    """Make room for one more."""
    for folder in sorted(_home().glob("????-??-??_*"))[: 1 - MOST_SWEEPS]:
        shutil.rmtree(folder, ignore_errors=True)


def copy_sweep(source: Path, place: Path) -> Path:
    """Into a new folder under `place`, so that nothing is replaced."""
    names = (place / f"sweep-{number}" for number in itertools.count(1))
    try:
        return shutil.copytree(source, next(path for path in names if not path.exists()))
    except OSError as error:
        raise InputError(
            f"Cannot write to {place}: {error.strerror or 'a file failed'}."
        ) from error
