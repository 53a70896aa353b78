"""The command line: reads the arguments, then opens the window or runs headless."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from uflviz import experiments
from uflviz.errors import InputError, TrainingError, UflvizError
from uflviz.optim.stop import Stop
from uflviz.runs import api
from uflviz.runs.check import check_gradients
from uflviz.runs.outputs import claim_folder, write_outputs
from uflviz.runs.run import Run
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import Switch, show


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def main(argv: Sequence[str] | None = None) -> int:
    words = _join_negative_numbers(sys.argv[1:] if argv is None else argv)
    try:
        arguments = _parser(words).parse_args(words)
        return int(arguments.command(arguments))
    except UflvizError as error:
        print(f"uflviz: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130


def _join_negative_numbers(words: Sequence[str]) -> list[str]:
    """argparse takes -1e-4 for a flag, and would then complain of a missing value."""
    joined: list[str] = []
    for word in words:
        if joined and joined[-1].startswith("--") and re.match(r"-[\d.]", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(prog="uflviz", description="With no command, uflviz opens its window.")
    parser.set_defaults(command=_open, target=None)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    named = next((experiments.find(word) for word in words if word in experiments.names()), None)

    def command(name: str, action: Any, help: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=help, description=help, allow_abbrev=False)
        added.set_defaults(command=action)
        return added

    window = command("open", _open, "Open the window on an experiment or a saved run.")
    window.add_argument("target", metavar="EXPERIMENT|RUN.npz")
    command("list", _list, "List the experiments and their presets.")
    train = command("train", _train, "Train without the window, and write the results.")
    check = command("check", _check, "Compare the analytic gradient with a numerical one.")
    for sub in (train, check):
        sub.add_argument("target", metavar="EXPERIMENT", choices=experiments.names())
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the results' folder")
    for sub in (window, train):
        sub.add_argument("--data", metavar="PATH", help="your own pictures or examples")
        sub.add_argument("--as-is", action="store_true", help="use every example, unprepared")
    for sub in (window, train, check):
        _add_settings(sub, named)
    export = command("export", _export, "Write a saved run as a picture or a table, by suffix.")
    export.add_argument("run", type=Path, metavar="RUN.npz")
    export.add_argument("file", type=Path, metavar="FILE")
    for sub in (train, export):
        sub.add_argument("--force", action="store_true", help="replace files that exist")
    return parser


def _add_settings(parser: argparse.ArgumentParser, experiment: Experiment | None) -> None:
    parser.add_argument("--preset", metavar="NAME", help="see `uflviz list`")
    parser.add_argument("--seed", default=api.SEED.default, metavar="N", help=api.SEED.help)
    if experiment is None:
        parser.epilog = "Name an experiment before --help to see the flags for its settings."
    else:
        group = parser.add_argument_group("settings")
        for setting in experiment.settings:
            switch: dict[str, Any] = {"nargs": "?", "const": "on"}
            help = f"{setting.help} Takes {setting.kind.allowed}; default {show(setting.default)}."
            group.add_argument(
                f"--{setting.name}",
                dest=f"setting {setting.name}",
                metavar="VALUE",
                default=argparse.SUPPRESS,
                help=help.replace("%", "%%"),
                **(switch if isinstance(setting.kind, Switch) else {}),
            )


def _settings(arguments: argparse.Namespace) -> dict[str, Any]:
    given = vars(arguments).items()
    return {key.removeprefix("setting "): value for key, value in given if " " in key}


def _start(arguments: argparse.Namespace) -> Run:
    options = {name: getattr(arguments, name) for name in ("preset", "seed", "data", "as_is")}
    return api.start(arguments.target, **options, **_settings(arguments))


def _open(arguments: argparse.Namespace) -> int:
    run = None
    if arguments.target and Path(arguments.target).suffix:
        run = api.load(arguments.target)
    elif arguments.target:
        run = _start(arguments)
    from uflviz.gui.launch import launch

    return launch(run)


def _list(arguments: argparse.Namespace) -> int:
    for experiment in experiments.every():
        print(f"{experiment.name}: {experiment.summary}")
        for preset in experiment.presets:
            print(f"    {preset.name:<14}{preset.summary}")
    return 0


def _train(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    claim_folder(arguments.out, arguments.force)
    run = _start(arguments)
    print(f"Data: {run.layout.description}")
    with tqdm(disable=None, leave=False) as bar:
        for state in run.steps():
            bar.total, bar.desc = state.budget.stop, run.stages[state.stage].name
            bar.update(state.iteration - bar.n)
    results = write_outputs(run, arguments.out)
    if run.stop_reason is Stop.NOT_FINITE:
        raise TrainingError(run.state.notice)
    print(f"Stopped after {run.state.step} steps and {run.state.seconds:.2f} s: {run.stop_reason}.")
    for name, value in results.items():
        print(f"{name.replace('_', ' ')}: {value:{'d' if isinstance(value, int) else '.6f'}}")
    print(f"The results are in {arguments.out}.")
    return 0


def _check(arguments: argparse.Namespace) -> int:
    experiment = experiments.find(arguments.target)
    settings = experiment.defaults(arguments.preset).changed(_settings(arguments))
    page, passed = check_gradients(experiment, settings, api.SEED.parse(arguments.seed))
    print(page.text())
    return 0 if passed else 1


def _export(arguments: argparse.Namespace) -> int:
    if arguments.file.exists() and not arguments.force:
        raise InputError(f"{arguments.file} exists. Add --force to replace it.")
    api.load(arguments.run).export(arguments.file)
    return 0
