"""A run for each combination of some settings' values."""

import functools
import io
import itertools
import math
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from uflviz import methods, progress
from uflviz.data.dataset import Dataset, Recipe
from uflviz.data.origin import Origin
from uflviz.data.prepare import prepare
from uflviz.errors import InputError, UflvizError, plain_message
from uflviz.exchange.outputs import locked, writers
from uflviz.process import thread_count
from uflviz.runs.options import SEED, options_of
from uflviz.runs.record import Record
from uflviz.runs.source import IN_MEMORY, DataSource, absolute
from uflviz.runs.timeline import Timeline
from uflviz.sweeps import workers
from uflviz.sweeps.folder import CellResult, SweepFolder, cells_of
from uflviz.sweeps.workers import Cluster, Job, Pool, Processes
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings, flag_name

MOST_CELLS = 1000
_SNAPSHOTS, _SNAPSHOT_BYTES = 30, 4e6  # in a cell's run.npz, of which there are many

DataKey = tuple[Recipe, int]  # cells with the same one train on the same examples


class Sweep:
    """A checked grid of settings. Nothing is read or written until it is run."""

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
        self.cells = cells_of(self.grid)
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
        store = SweepFolder(folder, self.grid)
        with locked(folder), ExitStack() as stack:
            if not force:
                store.require_own(self._identity())
            pool = Cluster(scheduler) if scheduler else Processes(len(self.cells), thread_count())
            stack.callback(pool.close)
            data = functools.lru_cache(4)(lambda key: prepare(self.origin, *key))
            groups = self._groups()
            fingerprints = {key: self._checked(data(key), cells) for key, cells in groups.items()}
            store.open(self._identity() | {"data": list(fingerprints.values())}, force)
            finished = store.read_finished(functools.partial(self._is_cell, fingerprints))
            try:
                yield from finished
                yield from self._train(self._tasks(groups, data, pool, store), pool, store)
            except BaseException:
                with suppress(UflvizError):
                    store.write_overview()
                raise
            store.write_overview()

    def _identity(self) -> dict[str, Any]:
        """Return what must be the same for a folder's sweep to be this one, besides the data."""
        common = {**self.settings.values, SEED.name: self.seed}
        return {
            "experiment": self.experiment.name,
            "preset": self.preset,
            "settings": {name: value for name, value in common.items() if name not in self.grid},
            "grid": list(self.grid.items()),
            "options": options_of(self.origin) or None,
        }

    def _data_key(self, index: int) -> DataKey:
        seed = self.cells[index].get(SEED.name, self.seed)
        return self.experiment.recipe(self._settings[index]), seed

    def _groups(self) -> dict[DataKey, list[int]]:
        """Return the cells that train on each data set."""
        groups: dict[DataKey, list[int]] = {}
        for index in range(len(self.cells)):
            groups.setdefault(self._data_key(index), []).append(index)
        return groups

    def _is_cell(self, fingerprints: Mapping[DataKey, str], index: int, run: Record) -> bool:
        """Return whether a saved run is this cell's, and has not been steered or trained on."""
        key = self._data_key(index)
        return (
            (run.experiment.name, run.seed) == (self.experiment.name, key[1])
            and run.settings.values == self._settings[index].values
            and run.layout.fingerprint == fingerprints[key]
            and not (run.history.events or run.timeline.branches or run.start)
        )

    def _checked(self, dataset: Dataset, cells: list[int]) -> str:
        """Suit the cells' defaults to the data, check them, and return the data's fingerprint."""
        for index in cells:
            self._settings[index] = self._settings[index].suited_to(dataset)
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
        """Submit and yield one unfinished cell at a time, so that few data sets are held."""
        origin, code = absolute(self.origin), methods.pickled(self.experiment)
        if not isinstance(origin.source, Path | None):
            origin = replace(origin, source=IN_MEMORY)
        for key, cells in groups.items():
            if waiting := [index for index in cells if index not in store.results]:
                # The photos are only for looking at, and are five times the size of the patches.
                shared = pool.share(replace(data(key), pictures=(), originals=(), places=None))
                for index in waiting:
                    values = dict(self._settings[index].values)
                    work = functools.partial(_train_cell, code, self.preset, values, key[1], origin)
                    yield index, pool.submit(work, shared)

    def _train(
        self, tasks: Iterator[tuple[int, Job]], pool: Pool, store: SweepFolder
    ) -> Iterator[CellResult]:
        """Keep the pool busy with the tasks, and yield each cell's result as it comes."""
        control = progress.current()
        running: dict[int, Job] = {}

        def submit_more() -> None:
            for index, job in itertools.islice(tasks, pool.room - len(running)):
                running[index] = job
                job.add_done_callback(lambda _: control.wake())

        def ended() -> list[int]:
            return [index for index, job in running.items() if job.done()]

        submit_more()
        while running:
            progress.report("Sweeping", len(store.results) / len(self.cells))
            while not control.wait_until(ended, workers.TIMEOUT):
                pool.require_workers()
            done = {index: running.pop(index) for index in ended()}
            try:
                submit_more()  # first, so that no core waits for the writing
            finally:
                results = [_collected(job, index, store) for index, job in done.items()]
            yield from results


def _parsed(grid: Mapping[str, Sequence[object]], settings: Settings) -> dict[str, list[Any]]:
    """Return the grid with checked values under the settings' own names."""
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
    code: bytes, preset: str, values: dict[str, Any], seed: int, origin: Origin, dataset: Dataset
) -> dict[str, bytes]:
    """Train one cell and return its files' contents, since a worker may share no disk with us."""
    experiment = methods.unpickled(code)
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
    """Add the files of a job that has ended to the folder, or record why it failed."""
    try:
        contents = job.result()
    except CancelledError:
        return store.add_failure(index, "The cluster dropped it, or was lost.")
    except Exception as error:
        return store.add_failure(index, plain_message(error))
    return store.add(index, contents)
