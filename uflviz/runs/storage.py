"""`run.npz`: a whole run as plain arrays and one JSON text, with no pickle."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import experiments
from uflviz.arrays import Array, Weights, frozen
from uflviz.data.dataset import Layout
from uflviz.data.prepare import Origin
from uflviz.optim.stop import Stop
from uflviz.runs.files import replacing
from uflviz.runs.history import History, Row, thinned
from uflviz.runs.run import Run
from uflviz.training.settings import Settings
from uflviz.training.state import Event, State

FORMAT_VERSION = 1
SNAPSHOT_BYTES = 16e6  # of each path's snapshots in a file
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
    run, shelf = run.copy(), _Shelf()
    layout = vars(run.layout)
    source = run.origin.source
    description = {
        "format_version": FORMAT_VERSION,
        "experiment": run.experiment.name,
        "preset": run.preset,
        "seed": run.seed,
        "source": str(source.resolve()) if isinstance(source, Path) else None,
        "as_is": run.origin.as_is,
        "layout": {k: v for k, v in layout.items() if not isinstance(v, np.ndarray)},
        "layout_arrays": shelf.put({k: v for k, v in layout.items() if isinstance(v, np.ndarray)}),
        "paths": [_history_json(history, shelf) for history in (run.history, *run.branches)],
    }
    arrays: dict[str, Any] = {**run.scene().model.arrays(), "filters": run.filters, **shelf.arrays}
    text = np.array(json.dumps(description, default=float).encode())
    with replacing(path) as file:
        np.savez(file, format_version=FORMAT_VERSION, run=text, **arrays)


def _history_json(history: History, shelf: _Shelf) -> Json:
    return {
        "rows": [[r.stage, r.step, r.iteration, r.seconds, dict(r.metrics)] for r in history.rows],
        "events": [asdict(event) for event in history.events],
        "snapshots": [
            {
                **vars(state),
                "settings": state.settings.values,
                "weights": [shelf.put(weights) for weights in state.weights],
                "carry": shelf.put(state.carry),
                "budget": [state.budget.start, state.budget.stop],
                "event": state.event and asdict(state.event),
            }
            for state in thinned(history.snapshots, SNAPSHOT_BYTES, SNAPSHOTS)
        ],
    }


def read(path: Path) -> Run:
    with np.load(path) as file:
        stored = dict(file)
    description = json.loads(stored["run"].item())
    experiment = experiments.find(description["experiment"])
    defaults = experiment.defaults(description["preset"])
    history, *branches = (_history(path, defaults, stored) for path in description["paths"])
    layout = description["layout"] | {"shape": tuple(description["layout"]["shape"])}
    return Run(
        experiment,
        description["preset"],
        history.snapshots[-1].settings,
        description["seed"],
        Origin(description["source"] and Path(description["source"]), description["as_is"]),
        Layout(**layout | dict(_take(description["layout_arrays"], stored))),
        history=history,
        branches=branches,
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
                "carry": _take(state["carry"], stored),
                "budget": range(*state["budget"]),
                "results": tuple(state["results"]),
                "event": state["event"] and Event(**state["event"]),
                "stop": state["stop"] and Stop(state["stop"]),
            }
        )
        for state in path["snapshots"]
    ]
    rows = [Row(*row) for row in path["rows"]]
    return History(rows, [Event(**event) for event in path["events"]], snapshots)
