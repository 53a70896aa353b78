"""Text that repeats a run up to its present step: a shell command, or Python."""

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from uflviz import methods
from uflviz.errors import InputError
from uflviz.runs.options import DATA_OPTIONS, options_of, python_name
from uflviz.runs.record import Record
from uflviz.training.kinds import show
from uflviz.training.settings import flag_name

_BARE_FLAGS = [option.name for option in DATA_OPTIONS if option.default is False]


def needs_replay(run: Record) -> bool:
    """Return whether flags cannot describe the run, so that its command needs a saved copy."""
    return bool(run.history.events)


def as_command(run: Record, replay: Path | None = None) -> str:
    """Return a command that repeats the run up to its present step.

    A steered run is repeated from its saved file, whose path is `replay`.
    """
    run = run.copy()
    if not isinstance(run.source.origin.source, Path | None):
        raise InputError("This run's data is an array, which no command can name. Use Python.")
    if not _can_be_named(run):
        raise InputError("This run's experiment is in no file that a command can name. Use Python.")
    words = ["uflviz", "train", str(run.experiment.file or run.experiment.name)]
    if not needs_replay(run):
        for name, value in _options(run).items():
            words += [f"--{name}"] if name in _BARE_FLAGS else _flag(name, value)
        if run.history.snapshots and not run.state.finished:
            words += _flag("until", run.state.step)
    elif replay is None:
        raise InputError(
            "A steered run is repeated from its file. Save it, and pass that as replay."
        )
    else:
        words += _flag("replay", Path(replay).absolute())
    words += _flag("out", f"{run.experiment.name}-results")
    return " ".join(map(_windows_word if sys.platform == "win32" else shlex.quote, words))


def _can_be_named(run: Record) -> bool:
    return bool(run.experiment.file) or methods.is_bundled(run.experiment)


def _windows_word(word: str) -> str:
    """Return the word quoted for cmd and PowerShell. `list2cmdline` leaves & and commas bare."""
    return word if re.fullmatch(r"[\w.:\\-]+", word) else f'"{word}"'


def as_python(run: Record) -> str:
    """Return a Python program that repeats the run up to its present step."""
    run = run.copy()
    lines = ["import uflviz", ""]
    arguments = [repr(str(run.experiment.file or run.experiment.name))]
    if not _can_be_named(run):
        lines.append(f"# EXPERIMENT: your own {run.experiment.name}")
        arguments = ["EXPERIMENT"]
    if not isinstance(run.source.origin.source, Path | None):
        lines.append(f"# data: the array that gave {run.layout.description!r}")
        arguments.append("data=data")
    arguments += _keywords(_options(run))
    lines += ["run = uflviz.start(", *(f"    {argument}," for argument in arguments), ")"]
    for event in run.history.events:
        change = "resume" if event.resumed else "steer"
        lines.append(
            f"run.train(until={event.step}).{change}({', '.join(_keywords(event.changes))})"
        )
    if run.history.snapshots:
        lines.append(f"run.train(until={run.state.step})")
    return "\n".join(lines) + "\n"


def _options(run: Record) -> dict[str, Any]:
    """Return the options that the run began with, less the defaults."""
    first = run.history.snapshots[0].settings if run.history.snapshots else run.settings
    origin, options = run.source.origin, dict[str, Any](preset=run.preset, seed=run.seed)
    if isinstance(origin.source, Path):
        options["data"] = origin.source.absolute()
    options |= {flag_name(name): value for name, value in options_of(origin).items()}
    if run.start and run.start.file:
        # All settings, because those that are left out would be read from the file.
        return options | {"start": run.start.file, **first.values}
    defaults = run.experiment.defaults(run.preset)
    changes = first.changes_from(defaults)
    # A setting that is left out may get a default that follows the other settings or the data.
    implied = defaults.changed(changes)
    if run.source.loaded:
        implied = implied.suited_to(run.source.loaded)
    else:
        changes |= {each.name: first[each] for each in first.in_use() if each.for_data}
    return options | changes | first.changes_from(implied)


def _flag(name: str, value: object) -> list[str]:
    text = str(value) if isinstance(value, Path | str) else show(value)
    return [f"--{name}={text}"] if text.startswith("-") else [f"--{name}", text]


def _keywords(options: Mapping[str, Any]) -> list[str]:
    return [
        f"{python_name(name)}={str(value) if isinstance(value, Path) else value!r}"
        for name, value in options.items()
    ]
