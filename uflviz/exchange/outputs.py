"""The folder that `uflviz train` fills, and each cell of a sweep."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
from filelock import FileLock, Timeout

from uflviz.errors import InputError
from uflviz.exchange.export import WRITERS
from uflviz.files import make_folder, replacing, require_writable
from uflviz.runs import storage
from uflviz.runs.record import Record
from uflviz.training.state import Metrics

FILES = ("run.npz", "weights.jpg", "metrics.csv", "summary.json")
LOCK = ".uflviz.lock"


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other commands and threads out of the folder, or raise InputError if one is in it.

    The operating system holds the lock, so it ends with the process, however that ends. A folder
    that was made only for the lock is removed again.
    """
    require_writable(folder)
    whole = folder.resolve()
    made = [path for path in (whole, *whole.parents) if not path.exists()]
    make_folder(whole)
    lock = FileLock(whole / LOCK, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another uflviz is writing to {folder}. Wait until it ends, or choose another folder."
        ) from None
    except OSError:  # some network disks have no locks, and are no reason to refuse the work
        pass
    try:
        yield
    finally:
        with suppress(OSError):
            (whole / LOCK).unlink()  # while it is held, or it might be another's by then
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


@contextmanager
def claim_folder(folder: Path, force: bool, extra: Sequence[str] = ()) -> Iterator[None]:
    """Lock the folder for a run's files and the `extra` ones. Only `force` may replace any."""
    with locked(folder):
        _require_absent(folder, (*FILES, *extra), force)
        yield


def _require_absent(folder: Path, names: Sequence[str], force: bool) -> None:
    present = [name for name in names if (folder / name).exists()]
    for name in present:
        if (folder / name).is_dir():
            raise InputError(f"Cannot write {folder / name}: it is a folder.")
    if present == ["run.npz"] and not force:
        raise InputError(
            f"{folder} holds run.npz, perhaps the checkpoint of a run that was cut off. Add "
            f"--start {folder / 'run.npz'} --force to go on from it, or choose another folder."
        )
    if present and not force:
        raise InputError(
            f"{folder} already holds {', '.join(present)}. "
            "Choose another folder, or add --force to replace them."
        )


def write_checkpoint(run: Record, folder: Path) -> None:
    """Write run.npz, and remove the other three files, which describe the run it replaces."""
    make_folder(folder)
    storage.save(run, folder / "run.npz")
    for name in FILES[1:]:
        with suppress(OSError):
            (folder / name).unlink()


def write_outputs(run: Record, folder: Path, failure: str = "") -> Metrics:
    """Write the four files, the run itself first, and return the results."""
    write_checkpoint(run, folder)
    results = run.results()
    for name in FILES[1:]:
        with replacing(folder / name) as file:
            writers(results, failure)[name](run, file)
    return results


def writers(results: Metrics, failure: str = "") -> dict[str, Callable[[Record, BinaryIO], object]]:
    """Return the writer of each of FILES, in order. A folder that has the last is complete."""

    def write_summary(run: Record, file: BinaryIO) -> None:
        state = run.state
        summary = {
            "experiment": run.experiment.name,
            "preset": run.preset,
            "seed": run.seed,
            "data": run.layout.description,
            "settings": {each.name: state.settings[each] for each in state.settings.in_use()},
            "steps": state.step,
            "seconds": state.seconds,
            "stop_reason": "failed" if failure else run.stop_reason,
            "notice": failure or state.notice,
            "metrics": _valid_json(state.metrics),
            "results": _valid_json(results),
        }
        file.write(json.dumps(summary, indent=2, default=np.generic.item).encode() + b"\n")

    every = storage.write, WRITERS[".jpg"], WRITERS[".csv"], write_summary
    return dict(zip(FILES, every, strict=True))


def _valid_json(metrics: Metrics) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in metrics.items()}
