"""The commands and flags of the command line."""

import argparse
import re
from collections.abc import Callable, Sequence
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

from uflviz import methods
from uflviz.errors import InputError
from uflviz.files import as_path
from uflviz.reports.arrangement import ORDERS
from uflviz.runs.options import DATA_OPTIONS, SEED
from uflviz.training.experiment import Experiment
from uflviz.training.kinds import Choice, Count, PerLayer, Switch, show
from uflviz.training.settings import Setting

_UNTIL = Setting("until", Count(0, 10**12), 0, "stop after this step, as if paused there")
_AT = Setting("at", _UNTIL.kind, 0, "rewind the saved run to its last kept state up to this step")
_SIGMA_HELP = "the noise's deviation in the file's units, such as 25 of 255; by default estimated"
_UNITS = Setting("units", PerLayer(Count(1, 10**7)), (), "which to draw, counting from 1")
_PATH_FLAGS = ("--data", "--out", "--start", "--replay", "--code")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _join_negative_numbers(words: Sequence[str]) -> list[str]:
    """Join each negative number to its flag, because argparse takes -1e-4 for a flag."""
    joined: list[str] = []
    for word in words:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-([\d.]|inf)", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def parse(words: Sequence[str]) -> argparse.Namespace:
    """Return the parsed arguments. The experiment is found first, since its settings are flags."""
    words = _join_negative_numbers(words)
    after_flags = {index + 1 for index, word in enumerate(words) if word.startswith("--")}
    # A word that follows a flag may be that flag's value, as in `--out pca`.
    files = [
        word
        for before, word in pairwise(["", *words])
        if word.endswith(".py") and before not in _PATH_FLAGS and not word.startswith("--")
    ]
    likely = (words[i] for i in sorted(range(1, len(words)), key=after_flags.__contains__))
    named = next((methods.find(w) for w in likely if w in files or methods.has(w)), None)
    arguments, unknown = _parser(named).parse_known_args(words)
    if arguments.command in ("train", "check", "sweep"):
        methods.find(arguments.target)  # a wrong name makes its flags unknown too
    if unknown:
        known = f"uflviz {words[0]} {named.name}" if named else "uflviz"
        raise InputError(f"There is no option or argument {unknown[0]} here. See `{known} --help`.")
    arguments.command = _command(arguments.command)
    return arguments


def _command(name: str) -> Callable[[argparse.Namespace], int]:
    """Import and return a command's function. It is imported late so that --help is quick."""
    if name == "list_experiments":
        return _list_experiments
    home = "restore" if name in ("denoise", "inpaint") else "commands"
    command: Callable[[argparse.Namespace], int] = getattr(
        import_module(f"uflviz.cli.{home}"), name
    )
    return command


def _list_experiments(arguments: argparse.Namespace) -> int:
    every = methods.every()
    width = max(len(preset.name) for experiment in every for preset in experiment.presets)
    for experiment in every:
        print(f"{experiment.name}: {experiment.summary}")
        for preset in experiment.presets:
            print(f"    {preset.name:<{width}}  {preset.summary}")
    return 0


def _parser(named: Experiment | None) -> argparse.ArgumentParser:
    parser = _Parser(prog="uflviz", description="With no command, uflviz opens its window.")
    parser.set_defaults(command="open_window", target=None)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, action: str, help: str) -> argparse.ArgumentParser:
        added = subparsers.add_parser(name, help=help, description=help, allow_abbrev=False)
        added.set_defaults(command=action)
        return added

    window = command("open", "open_window", "Open an experiment, a run, weights or filters.")
    command("list", "list_experiments", "List the experiments and their presets.")
    train = command("train", "train", "Train without the window, and write the results.")
    check = command("check", "check", "Check your own cost function, or uflviz's gradient.")
    export = command("export", "export", "Write a saved run in another format.")
    figure = command("figure", "figure", "Draw a saved run's mosaic for a paper.")
    report = command("report", "report", "List a saved run's findings, or show one.")
    sweep = command("sweep", "sweep", "Train a run for each cell of a grid of settings.")
    compare = command("compare", "compare", "Set saved runs, or the methods, side by side.")
    explain = command("explain", "explain", "Say what an experiment shows, or do a lesson.")
    denoise = command("denoise", "denoise", "Remove a picture's noise.")
    inpaint = command("inpaint", "inpaint", "Fill in a picture's missing pixels.")

    window.add_argument("target", metavar="EXPERIMENT|FILE.py|RUN.npz")
    for sub in (train, check, sweep, explain):
        sub.add_argument(
            "target", metavar="EXPERIMENT", help="see `uflviz list`; or your own FILE.py"
        )
    for sub in (export, report):
        sub.add_argument("run", type=_path, metavar="RUN.npz")
        sub.add_argument("--data", type=_path, metavar="PATH", help="where the run's data is now")
    export.add_argument(
        "file", type=_path, metavar="FILE", help=".jpg .png .gif .svg .pdf .csv .mat"
    )
    export.add_argument("--order", choices=ORDERS, default="unit", help="of the mosaic's tiles")
    export.add_argument("--one-scale", action="store_true", help="for all the mosaic's tiles")
    export.add_argument("--tint", action="store_true", help="colour each edge by its orientation")
    figure.add_argument("run", type=_path, metavar="RUN.npz", help="or a file of filters")
    figure.add_argument("file", type=_path, metavar="FILE", help=".pdf, .svg or .png")
    figure.add_argument("--width", type=float, default=8.5, metavar="CM", help="8.5 by default")
    figure.add_argument("--units", type=_UNITS.parse, metavar="N,N", help=_UNITS.help)
    figure.add_argument("--no-numbers", action="store_true", help="leave out the units' numbers")
    figure.add_argument(
        "--no-colour-bar", action="store_true", help="stretch each filter by itself"
    )
    compare.add_argument(
        "runs",
        nargs="*",
        type=_path,
        metavar="RUN.npz",
        help="two to four; with none, the methods are trained",
    )
    compare.add_argument("--data", type=_path, metavar="PATH", help="pictures for the methods")
    explain.add_argument("--lesson", type=int, metavar="N", help="train it, and show what came out")
    for sub in (window, train, export, report):
        sub.add_argument("--at", type=_AT.parse, metavar="STEP", help=_AT.help)
    report.add_argument("view", nargs="?", metavar="VIEW", help="without it, the list is shown")
    for sub in (report, compare, explain):
        kinds = ".svg, .pdf, .png, or .csv for tables" + "; .gif for a walkthrough" * (
            sub is report
        )
        sub.add_argument("--out", type=_path, metavar="FILE", help=kinds)
    for sub, flag in ((report, "--example"), (report, "--unit"), (compare, "--example")):
        sub.add_argument(flag, type=int, default=1, metavar="N", help="which, counting from 1")
    for sub in (train, sweep):
        sub.add_argument("--out", type=_path, required=True, metavar="DIR", help="for the results")
    for sub in (window, train, sweep):
        sub.add_argument("--data", type=_path, metavar="PATH", help="your own pictures or examples")
    for sub in (window, train, sweep, export, figure, report):
        _add_data_options(sub)
    for sub in (window, train):
        sub.add_argument(
            "--start", type=_path, metavar="FILE", help="a run or weights to go on from"
        )
        sub.add_argument("--replay", type=_path, metavar="RUN.npz", help="repeat a steered run")
    for sub in (check, train):
        sub.add_argument("--code", metavar="FILE[:FUNCTION]", help="your cost function: .py or .m")
    train.add_argument("--until", type=_UNTIL.parse, metavar="STEP", help=_UNTIL.help)
    repeated: dict[str, Any] = {"action": "append", "default": []}
    train.add_argument("--report", **repeated, metavar="VIEW", help="then print it, and draw it")
    sweep.add_argument("--grid", **repeated, required=True, metavar="NAME=A,B", help="repeatable")
    sweep.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to train on")
    for sub in (denoise, inpaint):
        sub.add_argument("picture", type=_path, metavar="IN", help="a picture file, or .npy")
    inpaint.add_argument("mask", type=_path, metavar="MASK", help="white where pixels are missing")
    for sub in (denoise, inpaint):
        sub.add_argument("out", type=_path, metavar="OUT", help=".png, .tif, .jpg or .npy")
    denoise.add_argument("--sigma", type=float, metavar="S", help=_SIGMA_HELP)
    for sub in (train, sweep, export, figure, report, compare, explain, denoise, inpaint):
        sub.add_argument("--force", action="store_true", help="replace files that exist")
    try:
        for sub in (window, train, check, sweep):
            _add_settings(sub, named)
    except argparse.ArgumentError as error:  # only a user's own experiment gets here
        raise InputError(f"{error.argument_name} is a flag already. Rename that setting.") from None
    return parser


def _path(text: str) -> Path:
    try:
        return as_path(text)
    except InputError:
        raise argparse.ArgumentTypeError("the path is empty") from None


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("how the data is read")
    for option in DATA_OPTIONS:
        if option.default is False:
            group.add_argument(f"--{option.name}", action="store_true", help=option.help)
        else:
            kind = option.kind
            values = "yes|no" if isinstance(kind, Switch) else None
            values = "|".join(kind.options) if isinstance(kind, Choice) else values
            group.add_argument(f"--{option.name}", metavar=values, help=option.help)


def _add_settings(parser: argparse.ArgumentParser, experiment: Experiment | None) -> None:
    parser.add_argument("--preset", metavar="NAME", help="see `uflviz list`")
    parser.add_argument("--seed", metavar="N", help=SEED.help)
    if experiment is None:
        parser.epilog = "Name an experiment before --help to see the flags for its settings."
        return
    group = parser.add_argument_group(f"settings, with the defaults of {experiment.preset().name}")
    for setting in experiment.defaults().declared.values():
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
