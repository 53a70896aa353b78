"""What each command does with its arguments. Each returns the exit status."""

import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from uflviz import api, methods, process, progress
from uflviz.analysis.pages import Page
from uflviz.cli import your_code
from uflviz.cli.headless import train_into
from uflviz.cli.terminal import INTERRUPTED, abrupt_interrupts, gentle_interrupts, progress_bar, say
from uflviz.errors import Cancelled, InputError
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.outputs import claim_folder
from uflviz.files import by_suffix, require_absent
from uflviz.reports.check import check_gradients
from uflviz.reports.diagrams import walkthroughs_of
from uflviz.reports.figures import PAGE_WRITERS, export_page
from uflviz.reports.lessons import introduction
from uflviz.reports.views import export_walkthrough, find_view, reports_of
from uflviz.run import Run
from uflviz.runs.options import Request, origin_of, split_options


@abrupt_interrupts()  # until the window answers Ctrl-C itself
def open_window(arguments: Namespace) -> int:
    from uflviz.gui.shell.launch import launch
    from uflviz.gui.shell.preload import begun_while_qt_loads

    process.share_one_heap()
    if not arguments.target:
        return launch(None)
    with begun_while_qt_loads(lambda: _opened(arguments)) as opened:
        return launch(opened)


def _opened(arguments: Namespace) -> Run:
    target = Path(arguments.target)
    is_file = target.suffix != ".py" and (target.suffix or target.exists())
    if methods.has(arguments.target) or not is_file:
        return _start(arguments)
    for name in ("preset", "seed", "start", "replay"):
        if getattr(arguments, name) is not None:
            raise InputError(f"--{name} goes with an experiment's name, not with a file.")
    kind = api.identify(target)
    if kind == "data" and (declared := methods.preset_for(target)):
        options: dict[str, Any] = {"preset": declared[1], "data": target}
        return api.start(declared[0], **_options(arguments) | options)
    if kind == "run":
        return _load(target, arguments)
    return api.open_file(target, origin_of(arguments.data, **_data_options(arguments)))


def train(arguments: Namespace) -> int:
    if arguments.code is not None:
        return _train_with_code(arguments)
    out, pictures = arguments.out, {view: f"{view}.png" for view in arguments.report}
    for view in pictures:
        find_view(methods.find(arguments.target), view)
    with claim_folder(out, arguments.force, [*pictures.values()]):
        with progress_bar():
            run = _start(arguments)
        train_into(run, out, arguments.until, _settings(arguments))
        for view, name in pictures.items():
            print()
            _report(run, view, out / name)
    print(f"The results are in {out}.")
    return 0


def _train_with_code(arguments: Namespace) -> int:
    for name in ("start", "replay", "at", "until", "report"):
        if getattr(arguments, name) not in (None, []):
            raise InputError(f"--{name} cannot be used with --code.")
    experiment, code = methods.find(arguments.target), CodeFile.named(arguments.code)
    request = Request.of(**_options(arguments))
    return your_code.train(experiment, code, request, arguments.out, arguments.force)


def check(arguments: Namespace) -> int:
    experiment = methods.find(arguments.target)
    request = Request.of(arguments.preset, arguments.seed, None, **_settings(arguments))
    settings = request.settings(experiment)
    if arguments.code is not None:
        return your_code.check(experiment, settings, CodeFile.named(arguments.code), request.seed)
    page, passed = check_gradients(experiment, settings, request.seed)
    print(page.text())
    return 0 if passed else 1


def export(arguments: Namespace) -> int:
    require_absent(arguments.file, arguments.force)
    with progress_bar():
        run = _load(arguments.run, arguments)
        run.export(arguments.file, arguments.order, not arguments.one_scale, arguments.tint)
    return 0


def figure(arguments: Namespace) -> int:
    require_absent(arguments.file, arguments.force)
    run = api.open_file(arguments.run, origin_of(None, **_data_options(arguments)))
    units = arguments.units and [number - 1 for number in arguments.units]
    numbers, colour_bar = not arguments.no_numbers, not arguments.no_colour_bar
    run.figure(arguments.file, arguments.width, units, numbers, colour_bar)
    return 0


def report(arguments: Namespace) -> int:
    if arguments.out and arguments.view is None:
        raise InputError("Name the report to write. `uflviz report RUN.npz` lists them.")
    film = arguments.out is not None and arguments.out.suffix.lower() == ".gif"
    _check_out(arguments, ".gif")
    with progress_bar():
        run = _load(arguments.run, arguments)
        if film:
            name = None if arguments.view == "network" else arguments.view
            export_walkthrough(run, arguments.out, name, arguments.example - 1)
            return 0
    if arguments.view is not None:
        _report(run, arguments.view, arguments.out, arguments.example - 1, arguments.unit - 1)
        return 0
    lines = [(view.name, view.title) for view in reports_of(run.experiment)]
    lines += [(w.name, f"{w.title} (with --out FILE.gif)") for w in walkthroughs_of(run.experiment)]
    width = max(len(name) for name, _ in lines)
    print("\n".join(f"{name:<{width}}  {title}" for name, title in lines))
    return 0


def _report(run: Run, view: str, out: Path | None, example: int = 0, unit: int = 0) -> None:
    _show_page(lambda: run.report(view, example, unit), out)


def _show_page(make: Callable[[], Page], out: Path | None) -> None:
    with progress_bar():
        page = make()
    print(page.text())
    if out:
        export_page(page, out)


def compare(arguments: Namespace) -> int:
    _check_out(arguments)
    if not arguments.runs:
        _show_page(lambda: api.compare_methods(arguments.data), arguments.out)
    elif arguments.data:
        raise InputError("--data goes with the comparison of methods, not with saved runs.")
    else:
        _show_page(lambda: api.compare(arguments.runs, arguments.example - 1), arguments.out)
    return 0


def explain(arguments: Namespace) -> int:
    _check_out(arguments)
    if arguments.lesson is not None:
        experiment, index = methods.find(arguments.target), arguments.lesson - 1
        print(introduction(experiment, experiment.lesson(index)), end="\n\n", flush=True)
        _show_page(lambda: api.lesson(experiment, index), arguments.out)
    elif arguments.out:
        raise InputError("--out draws a lesson's result, so name one with --lesson N.")
    else:
        print(api.explain(arguments.target))
    return 0


def _check_out(arguments: Namespace, *other_suffixes: str) -> None:
    """Refuse, before any work, an --out that exists or that no page can be written to."""
    if arguments.out:
        by_suffix(dict.fromkeys([*PAGE_WRITERS, *other_suffixes]), arguments.out)
        require_absent(arguments.out, arguments.force)


def sweep(arguments: Namespace) -> int:
    plan = api.plan_sweep(arguments.target, _grid(arguments.grid), **_options(arguments))
    cells = []
    with gentle_interrupts() as control, process.no_logging():
        try:
            with progress.controlled_by(control), progress_bar():
                for cell in plan.run(arguments.out, arguments.scheduler, arguments.force):
                    cells.append(cell)
        except Cancelled:
            say(f"{len(cells)} of {len(plan.cells)} cells are done. Run it again for the rest.")
            return INTERRUPTED
    failed = [cell for cell in cells if cell.error]
    for cell in failed:
        print(f"uflviz: {cell.folder.name} failed. {cell.error}", file=sys.stderr)
    print(f"{len(cells) - len(failed)} of {len(cells)} cells are done, in {arguments.out}.")
    return 1 if failed else 0


def _grid(entries: list[str]) -> dict[str, list[str]]:
    grid: dict[str, list[str]] = {}
    for entry in entries:
        name, _, values = entry.partition("=")
        if not values or name in grid:
            raise InputError(f"--grid takes NAME=A,B,C, once for each setting, not {entry}.")
        # Slashes separate values that have commas of their own, such as a stack's sizes.
        grid[name] = values.strip("/").split("/") if "/" in values else values.split(",")
    return grid


def _settings(arguments: Namespace) -> dict[str, Any]:
    given = vars(arguments).items()
    return {key.removeprefix("setting "): value for key, value in given if " " in key}


def _data_options(arguments: Namespace) -> dict[str, Any]:
    return split_options(vars(arguments))[0]


def _options(arguments: Namespace) -> dict[str, Any]:
    """Return the keywords that `api.start` and `api.sweep` share."""
    common = {name: getattr(arguments, name) for name in ("preset", "seed", "data")}
    return common | _data_options(arguments) | _settings(arguments)


def _start(arguments: Namespace) -> Run:
    options = _options(arguments) | {"start": arguments.start, "replay": arguments.replay}
    if arguments.at is not None:
        if arguments.start is None:
            raise InputError("--at rewinds a saved run, so name one with --start.")
        options["start"] = _load(arguments.start, arguments, arguments.target)
    return api.start(arguments.target, **options)


def _load(path: Path, arguments: Namespace, experiment: str | None = None) -> Run:
    run = api.load(path, experiment)
    if arguments.data is not None:
        run.relocate(arguments.data, **_data_options(arguments))
    if arguments.at is not None:
        run.rewind(arguments.at)
    return run
