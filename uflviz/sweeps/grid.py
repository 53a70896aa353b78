"""A run for each combination of some settings' values."""

import functools
import io
import itertools
import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import methods, progress
from uflviz.data.dataset import Dataset, Recipe
from uflviz.data.prepare import Origin, prepare
from uflviz.errors import InputError, UflvizError, plain_message
from uflviz.exchange.outputs import writers
from uflviz.files import require_writable
from uflviz.process import thread_count
from uflviz.runs.options import SEED
from uflviz.runs.record import Record
from uflviz.runs.source import IN_MEMORY, DataSource
from uflviz.runs.timeline import Timeline
from uflviz.sweeps.folder import CellResult, SweepFolder
from uflviz.sweeps.workers import Cluster, Job, Pool, Processes
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings, flag_name

__all__ = ["CellResult", "Sweep"]

MOST_CELLS = 1000
_SNAPSHOTS, _SNAPSHOT_BYTES = 30, 4e6  # in a cell's run.npz, of which there are many
_POLL = 0.01  # seconds

DataKey = tuple[Recipe, int]  # cells with the same one train on the same examples


class Sweep:
    """Making one checks the grid. Nothing is read or written until it is run."""

    def __init__(
        self,
        experiment: Experiment,
        preset: str | None,
        settings: Settings,
        seed: int,
        origin: Origin,
        grid: Mapping[str, Sequence[object]],
    ) -> None:
        self.experiment, self.preset = experiment, experiment.preset(preset).name
        self.settings, self.seed, self.origin = settings, seed, origin
        self.grid = _parsed(grid, settings)
        combinations = itertools.product(*self.grid.values())
        self.cells = [dict(zip(self.grid, values, strict=True)) for values in combinations]
        self._settings = [
            settings.changed({name: value for name, value in cell.items() if name != SEED.name})
            for cell in self.cells
        ]
        in_use = {SEED.name}
        for own in self._settings:
            experiment.stages(own)  # refuses settings that conflict
            in_use |= {setting.name for setting in own.in_use()}
        for name in self.grid.keys() - in_use:
            raise InputError(
                f"{name} has no effect with these settings, so all cells would be alike."
            )

    def run(
        self, folder: Path, scheduler: str | None = None, force: bool = False
    ) -> Generator[CellResult, None, None]:
        """Yield the cells that `folder` holds already, then the others as they finish.

        Closing the generator, or cancelling through `progress`, keeps the finished cells.
        """
        require_writable(folder)
        store = SweepFolder(folder, self.grid, self.cells, self.experiment.declared_values())
        if not force:
            store.require_own(self._identity())
        pool = Cluster(scheduler) if scheduler else Processes(len(self.cells), thread_count())
        with closing(pool):
            data = functools.lru_cache(4)(lambda key: prepare(self.origin, *key))
            groups = self._groups()
            fingerprints = [self._checked(data(key), cells) for key, cells in groups.items()]
            store.open(self._identity() | {"data": fingerprints}, force)
            try:
                yield from store.finished()
                yield from self._train(self._tasks(groups, data, pool, store), pool, store)
            except BaseException:
                with suppress(UflvizError):
                    store.write_overview()
                raise
            store.write_overview()

    def _identity(self) -> dict[str, Any]:
        common = {**self.settings.values, SEED.name: self.seed}
        return {
            "experiment": self.experiment.name,
            "preset": self.preset,
            "settings": {name: value for name, value in common.items() if name not in self.grid},
            "grid": list(self.grid.items()),
            "as_is": self.origin.as_is,
        }

    def _groups(self) -> dict[DataKey, list[int]]:
        groups: dict[DataKey, list[int]] = {}
        for index, (cell, settings) in enumerate(zip(self.cells, self._settings, strict=True)):
            key = self.experiment.recipe(settings), cell.get(SEED.name, self.seed)
            groups.setdefault(key, []).append(index)
        return groups

    def _checked(self, dataset: Dataset, cells: list[int]) -> str:
        for index in cells:
            for stage in self.experiment.stages(self._settings[index]):
                stage.validate(dataset, self._settings[index])
        return dataset.layout.fingerprint

    def _tasks(
        self,
        groups: dict[DataKey, list[int]],
        data: Callable[[DataKey], Dataset],
        pool: Pool,
        store: SweepFolder,
    ) -> Iterator[tuple[int, Job]]:
        """Submits each job only when it is asked for, so that few data sets are held at once."""
        source = self.origin.source
        if source is not None:
            source = source.absolute() if isinstance(source, Path) else IN_MEMORY
        origin, name = replace(self.origin, source=source), self.experiment.name
        for key, cells in groups.items():
            if waiting := [index for index in cells if index not in store.results]:
                # The photos are only for looking at, and are five times the size of the patches.
                shared = pool.share(replace(data(key), pictures=(), places=None))
                for index in waiting:
                    values = dict(self._settings[index].values)
                    work = functools.partial(_train_cell, name, self.preset, values, key[1], origin)
                    yield index, pool.submit(work, shared)

    def _train(
        self, tasks: Iterator[tuple[int, Job]], pool: Pool, store: SweepFolder
    ) -> Iterator[CellResult]:
        running: dict[int, Job] = {}
        while True:
            progress.report("Sweeping", len(store.results) / len(self.cells))
            running |= itertools.islice(tasks, pool.room - len(running))
            if not running:
                return
            time.sleep(_POLL)
            ended = [index for index, job in running.items() if job.done()]
            done = {index: running.pop(index) for index in ended}
            running |= itertools.islice(tasks, len(done))  # so no core waits for the writing
            yield from [_collected(job, index, store) for index, job in done.items()]


def _parsed(grid: Mapping[str, Sequence[object]], settings: Settings) -> dict[str, list[Any]]:
    known = {**settings.declared, SEED.name: SEED}
    parsed: dict[str, list[Any]] = {}
    for keyword, values in grid.items():
        name = flag_name(keyword)
        if name not in known:
            raise InputError(
                f"There is no setting {name} to sweep. Choose from: {', '.join(known)}."
            )
        if isinstance(values, str) or not np.iterable(values) or not len(values):
            raise InputError(f"The grid needs a list of values for {name}.")
        own = [known[name].parse(value) for value in values]
        if name in parsed or len(set(own)) < len(own):
            raise InputError(f"The grid repeats {name} or one of its values. Give each once.")
        parsed[name] = own
    if not parsed:
        raise InputError("A sweep needs a grid, such as beta=0,1,3.")
    if (count := math.prod(map(len, parsed.values()))) > MOST_CELLS:
        raise InputError(f"The grid has {count:,} cells, and the limit is {MOST_CELLS:,}.")
    return parsed


def _train_cell(
    name: str, preset: str, values: dict[str, Any], seed: int, origin: Origin, dataset: Dataset
) -> dict[str, bytes]:
    """In a worker, which may share no disk with us: so it gives back its files' contents."""
    experiment = methods.find(name)
    settings = experiment.defaults(preset).changed(values)
    source = DataSource(origin, experiment.recipe(settings), seed, dataset.layout, dataset)
    run, failure = Record(experiment, preset, source, Timeline(settings)), ""
    try:
        for _ in run.steps():
            pass
    except Exception as error:
        if not run.history.snapshots:
            raise
        failure = plain_message(error)
    run.history.thin(_SNAPSHOT_BYTES, _SNAPSHOTS)
    contents = {}
    for file_name, write in writers(run.results(), failure).items():
        write(run, file := io.BytesIO())
        contents[file_name] = file.getvalue()
    return contents


def _collected(job: Job, index: int, store: SweepFolder) -> CellResult:
    try:
        contents = job.result()
    except BrokenExecutor:
        return store.add_failure(index, "Its process ended, perhaps for want of memory.")
    except CancelledError:
        return store.add_failure(index, "The cluster dropped it, or was lost.")
    except Exception as error:
        return store.add_failure(index, plain_message(error))
    return store.add(index, contents)
