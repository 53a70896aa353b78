"""`run.npz`: a whole run as plain arrays and one JSON text, with no pickle."""

import io
import json
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from uflviz import methods, progress
from uflviz.arrays import Array, Weights, frozen
from uflviz.data.dataset import Dataset, Layout
from uflviz.data.prepare import Origin
from uflviz.data.readers.contents import reading
from uflviz.data.readers.signatures import signature
from uflviz.errors import InputError
from uflviz.files import replacing
from uflviz.memory import require_memory
from uflviz.optim.stop import Stop
from uflviz.runs.history import History, Row
from uflviz.runs.run import IN_MEMORY, Run, Script
from uflviz.runs.upgrade import upgrade
from uflviz.training.settings import Settings
from uflviz.training.state import Event, State

FORMAT_VERSION = 2
SNAPSHOT_BYTES = 24e6  # of the present path's snapshots in a file; its branches share as much
SNAPSHOTS = 120

Json = dict[str, Any]


class _Shelf:
    """Gives each distinct array a key in the file, so that states can share arrays."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._keys: dict[int, str] = {}

    def put(self, arrays: Weights) -> dict[str, str]:
        for array in arrays.values():
            key = self._keys.setdefault(id(array), f"stored/{len(self._keys)}")
            self.arrays[key] = array
        return {name: self._keys[id(array)] for name, array in arrays.items()}


def save(run: Run, path: Path) -> None:
    with replacing(path) as file:
        write(run, file)


def write(run: Run, file: BinaryIO) -> None:
    run, shelf = run.copy(), _Shelf()
    arrays: dict[str, Any] = {**run.scene().model.arrays(), "filters": run.filters}
    run.history.thin(SNAPSHOT_BYTES, SNAPSHOTS)
    for branch in run.branches:
        branch.thin(SNAPSHOT_BYTES / len(run.branches), SNAPSHOTS)
    text = np.array(_description(run, shelf))
    arrays |= shelf.arrays
    np.savez(file, format_version=FORMAT_VERSION, run=text, **arrays)


def for_pickle(run: Run) -> tuple[Any, ...]:
    """All that a file has, with no snapshot left out, and with the examples if they are loaded."""
    run, shelf = run.copy(), _Shelf()
    text, below = _description(run, shelf), [*map(dict, run.given_below)]
    return _from_pickle, (text, shelf.arrays, below, run.loaded, run.script, run.woken)


def _from_pickle(
    text: bytes,
    stored: Weights,
    below: list[Weights],
    dataset: Dataset | None,
    script: Script | None,
    woken: bool,
) -> Run:
    run = replace(_run(text, stored), loaded=dataset, script=script, woken=woken)
    return replace(run, given_below=tuple(map(frozen, below)))


def _description(run: Run, shelf: _Shelf) -> bytes:
    layout = {name: value for name, value in vars(run.layout).items() if value is not None}
    source = run.origin.source
    description = {
        "format_version": FORMAT_VERSION,
        "experiment": run.experiment.name,
        "preset": run.preset,
        "seed": run.seed,
        "settings": run.settings.values,
        "source": str(source.absolute()) if isinstance(source, Path) else None,
        "in_memory": not isinstance(source, Path | None),
        "as_is": run.origin.as_is,
        "variable": run.origin.variable,
        "given": run.given and shelf.put(run.given),
        "given_file": run.given_file and str(run.given_file),
        "layout": {k: v for k, v in layout.items() if not isinstance(v, np.ndarray)},
        "layout_arrays": shelf.put({k: v for k, v in layout.items() if isinstance(v, np.ndarray)}),
        "paths": [_history_json(history, shelf) for history in (run.history, *run.branches)],
    }
    return json.dumps(description, default=np.generic.item).encode()


def _history_json(history: History, shelf: _Shelf) -> Json:
    return {
        "rows": [[r.stage, r.step, r.iteration, r.seconds, dict(r.metrics)] for r in history.rows],
        "events": [asdict(event) for event in history.events],
        "snapshots": [
            {
                **vars(state),
                "settings": state.settings.values,
                "weights": [shelf.put(weights) for weights in state.weights],
                "optimiser_state": shelf.put(state.optimiser_state),
                "budget": [state.budget.start, state.budget.stop],
                "event": state.event and asdict(state.event),
            }
            for state in history.snapshots
        ],
    }


def read(path: Path) -> Run:
    """Whatever is wrong with the file, the error is an InputError that names it."""
    if path.is_dir():
        path = path / "run.npz"
    not_a_run = InputError(f"{path} is not a saved run, such as the run.npz that training writes.")
    if signature(path, str(path)) != "npz":
        raise not_a_run
    with reading(str(path), "a saved run"), zipfile.ZipFile(path) as archive:
        if "format_version.npy" not in archive.namelist():
            raise not_a_run
        size = sum(member.file_size for member in archive.infolist())
        require_memory(size, f"Opening {path}", "Open it on a larger machine.")
        version = int(_array(archive, "format_version.npy"))
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} is in run format version {version}, and this uflviz reads up to "
                f"version {FORMAT_VERSION}. Install a newer uflviz."
            )
        stored = {name.removesuffix(".npy"): _array(archive, name) for name in archive.namelist()}
        try:
            run = _run(stored["run"].item(), stored)
        except InputError as error:
            raise InputError(f"{path} cannot be opened. {error}") from None
        if run.filters.shape != stored["filters"].shape:
            raise ValueError("the weights do not fit the layout")
        return run


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """Read whole before it is parsed, so that the checksum covers the header too."""
    progress.check()
    array: Array = np.lib.format.read_array(io.BytesIO(archive.read(name)))
    return array


def _run(text: bytes, stored: Weights) -> Run:
    description, stored = upgrade(json.loads(text), stored)
    experiment = methods.find(description["experiment"])
    defaults = experiment.defaults(description["preset"])
    history, *branches = (_history(path, defaults, stored) for path in description["paths"])
    layout = description["layout"] | {"shape": tuple(description["layout"]["shape"])}
    source = description["source"] and Path(description["source"])
    source = IN_MEMORY if description["in_memory"] else source
    return Run(
        experiment,
        description["preset"],
        defaults.changed(description["settings"]),
        description["seed"],
        Origin(source, description["as_is"], description["variable"]),
        Layout(**layout | dict(_take(description["layout_arrays"], stored))),
        history=history,
        branches=branches,
        given=description["given"] and _take(description["given"], stored),
        given_below=history.snapshots[0].weights[:-1] if history.snapshots else (),
        given_file=description["given_file"] and Path(description["given_file"]),
    )


def _take(keys: dict[str, str], stored: Weights) -> Weights:
    return frozen({name: stored[key] for name, key in keys.items()})


def _history(path: Json, defaults: Settings, stored: Weights) -> History:
    snapshots = [
        State(
            **state
            | {
                "settings": defaults.changed(state["settings"]),
                "weights": tuple(_take(keys, stored) for keys in state["weights"]),
                "optimiser_state": _take(state["optimiser_state"], stored),
                "budget": range(*state["budget"]),
                "results": tuple(state["results"]),
                "event": state["event"] and Event(**state["event"]),
                "stop": state["stop"] and Stop(state["stop"]),
            }
        )
        for state in path["snapshots"]
    ]
    rows = [Row(*row) for row in path["rows"]]
    if [row.step for row in rows] != list(range(snapshots[-1].step + 1 if snapshots else 0)):
        raise ValueError("the rows do not lead to the last state")
    return History(rows, [Event(**event) for event in path["events"]], snapshots)
