"""`run.npz`: a whole run as plain arrays and one JSON text, with no pickle."""

import io
import json
import zipfile
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from uflviz import methods, progress
from uflviz.arrays import Array, Weights, frozen
from uflviz.checks import reading
from uflviz.data.dataset import Dataset, Layout
from uflviz.data.origin import Origin
from uflviz.data.preparation.images import PictureStep
from uflviz.data.preparation.scaling import Preparation
from uflviz.data.readers.signatures import signature
from uflviz.errors import InputError
from uflviz.files import replacing
from uflviz.memory import require_memory
from uflviz.optim.stop import Stop
from uflviz.runs.declaration import (
    FILTERS,
    Json,
    declaration_of,
    drawn_filters,
    for_viewing,
    is_for_viewing,
)
from uflviz.runs.history import History, Row
from uflviz.runs.options import options_of, split_options
from uflviz.runs.record import Record, StartingWeights
from uflviz.runs.source import IN_MEMORY, DataSource
from uflviz.runs.timeline import Replay, Timeline
from uflviz.runs.upgrade import upgrade
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings
from uflviz.training.state import Event, State

FORMAT_VERSION = 2
SNAPSHOT_BYTES = 24e6  # of the present path's snapshots in a file; its branches share as much
SNAPSHOTS = 120


class _ArrayStore:
    """Gives each distinct array a key in the file, so that states can share arrays."""

    def __init__(self) -> None:
        self.arrays: dict[str, Array] = {}
        self._keys: dict[int, str] = {}

    def put(self, arrays: Weights) -> dict[str, str]:
        for array in arrays.values():
            key = self._keys.setdefault(id(array), f"stored/{len(self._keys)}")
            self.arrays[key] = array
        return {name: self._keys[id(array)] for name, array in arrays.items()}


def save(run: Record, path: Path) -> None:
    with replacing(path) as file:
        write(run, file)


def write(run: Record, file: BinaryIO) -> None:
    run, store = run.copy(), _ArrayStore()
    arrays: dict[str, Any] = {**run.scene().model.arrays(), "filters": run.filters}
    run.history.thin(SNAPSHOT_BYTES, SNAPSHOTS)
    for branch in run.timeline.branches:
        branch.thin(SNAPSHOT_BYTES / len(run.timeline.branches), SNAPSHOTS)
    text = np.array(_description(run, store))
    arrays |= store.arrays
    np.savez(file, format_version=FORMAT_VERSION, run=text, **arrays)


def for_pickle(run: Record) -> tuple[Any, ...]:
    """Return the arguments of `from_pickle`: every snapshot, and any loaded examples."""
    run, store = run.copy(), _ArrayStore()
    text, timeline = _description(run, store), run.timeline
    experiment = methods.pickled(run.experiment)
    return text, store.arrays, experiment, run.source.loaded, timeline.replay, timeline.resumed


def from_pickle(
    text: bytes,
    stored: Weights,
    experiment: bytes,
    dataset: Dataset | None,
    replay: Replay | None,
    resumed: bool,
) -> Record:
    run = _run(text, stored, methods.unpickled(experiment))
    run.source.loaded, run.timeline.replay, run.timeline.resumed = dataset, replay, resumed
    return run


def _description(run: Record, store: _ArrayStore) -> bytes:
    layout = {name: value for name, value in vars(run.layout).items() if value is not None}
    preparation = preparation_fields(layout.pop("preparation"))
    source = run.source.origin.source
    description = {
        "format_version": FORMAT_VERSION,
        "experiment": run.experiment.name,
        "declaration": None if methods.is_bundled(run.experiment) else declaration_of(run),
        "preset": run.preset,
        "seed": run.seed,
        "settings": run.settings.values,
        "source": str(source.absolute()) if isinstance(source, Path) else None,
        "in_memory": not isinstance(source, Path | None),
        "options": options_of(run.source.origin),
        "start": run.start
        and {
            "stages": [store.put(weights) for weights in run.start.stages],
            "file": run.start.file and str(run.start.file),
            "remark": run.start.remark,
        },
        **_fields_json("layout", layout, store),
        **_fields_json("preparation", preparation, store),
        "paths": [
            _history_json(run, history, store) for history in (run.history, *run.timeline.branches)
        ],
    }
    return json.dumps(description, default=np.generic.item).encode()


def preparation_fields(preparation: Preparation) -> Json:
    """Return a preparation as plain numbers and arrays, for a file."""
    fields = {name: getattr(preparation, name) for name in Preparation.__dataclass_fields__}
    if step := fields.pop("pictures"):
        fields |= {f"picture_{name}": value for name, value in vars(step).items()}
    return {name: value for name, value in fields.items() if value is not None}


def preparation_of(fields: Json) -> Preparation:
    """Return the preparation that `preparation_fields` describes. Other fields are ignored."""
    own = {name: x for name, x in fields.items() if name in Preparation.__dataclass_fields__}
    keys = {name: f"picture_{name}" for name in PictureStep.__dataclass_fields__}
    step: Any = {name: fields[key] for name, key in keys.items() if key in fields}
    if "channels" in step:
        own["pictures"] = PictureStep(**step | {"channels": int(step["channels"])})
    return Preparation(**own)


def _fields_json(name: str, fields: Json, store: _ArrayStore) -> Json:
    arrays = {key: value for key, value in fields.items() if isinstance(value, np.ndarray)}
    plain = {key: value for key, value in fields.items() if key not in arrays}
    return {name: plain, f"{name}_arrays": store.put(arrays)}


def _history_json(run: Record, history: History, store: _ArrayStore) -> Json:
    def weights_of(state: State) -> list[Weights]:
        *earlier, last = state.weights
        return [*earlier, last if bundled else {**last, FILTERS: drawn_filters(run, state)}]

    bundled = methods.is_bundled(run.experiment)
    return {
        "rows": [[r.stage, r.step, r.iteration, r.seconds, dict(r.metrics)] for r in history.rows],
        "events": [asdict(event) for event in history.events],
        "snapshots": [
            {
                **vars(state),
                "settings": state.settings.values,
                "weights": [store.put(weights) for weights in weights_of(state)],
                "optimiser_state": store.put(state.optimiser_state),
                "budget": [state.budget.start, state.budget.stop],
                "event": state.event and asdict(state.event),
            }
            for state in history.snapshots
        ],
    }


def read(path: Path, own: Experiment | None = None) -> Record:
    """Return a saved run. Whatever is wrong with the file, raise an InputError that names it.

    `own` is the user's experiment, which is used if the run is one of it.
    """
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
            run = _run(stored["run"].item(), stored, own)
        except InputError as error:
            raise InputError(f"{path} cannot be opened. {error}") from None
        if run.filters.shape != stored["filters"].shape:
            raise ValueError("the weights do not fit the layout")
        return run


def _array(archive: zipfile.ZipFile, name: str) -> Array:
    """Return one array. It is read whole first, so that the checksum covers its header too."""
    progress.check()
    array: Array = np.lib.format.read_array(io.BytesIO(archive.read(name)))
    return array


def _experiment(description: Json, own: Experiment | None) -> Experiment:
    name, declaration = description["experiment"], description["declaration"]
    if declaration is None:
        return methods.bundled(name)
    if own is None or own.name != name or methods.is_bundled(own):
        return for_viewing(name, description["preset"], declaration)
    if not is_for_viewing(own):
        for state in (state for path in description["paths"] for state in path["snapshots"]):
            del state["weights"][-1][FILTERS]
    return own


def _run(text: bytes, stored: Weights, own: Experiment | None) -> Record:
    description, stored = upgrade(json.loads(text), stored)
    experiment = _experiment(description, own)
    defaults = experiment.defaults(description["preset"])
    history, *branches = (_history(path, defaults, stored) for path in description["paths"])
    layout, preparation = (
        description[name] | dict(_take(description[f"{name}_arrays"], stored))
        for name in ("layout", "preparation")
    )
    layout |= {name: tuple(value) for name, value in layout.items() if isinstance(value, list)}
    layout["preparation"] = preparation_of(preparation)
    source = description["source"] and Path(description["source"])
    source = IN_MEMORY if description["in_memory"] else source
    settings = defaults.changed(description["settings"])
    data = DataSource(
        Origin(source, **split_options(description["options"])[0]),
        experiment.recipe(settings),
        description["seed"],
        Layout(**layout),
    )
    start = description["start"] and StartingWeights(
        tuple(_take(keys, stored) for keys in description["start"]["stages"]),
        description["start"]["file"] and Path(description["start"]["file"]),
        description["start"]["remark"],
    )
    timeline = Timeline(settings, history, branches)
    return Record(experiment, description["preset"], data, timeline, start)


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
