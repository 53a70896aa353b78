"""`check` and `train` with --code: the user's own cost function. Each gives the exit status."""

from collections.abc import Mapping
from pathlib import Path

from uflviz import progress
from uflviz.cli.terminal import gentle_interrupts, progress_bar, say
from uflviz.data.origin import Origin
from uflviz.exchange.check_code import check_code, checked_page
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.outputs import claim_folder
from uflviz.exchange.train_code import run_for_assignment, train_code
from uflviz.files import make_folder
from uflviz.reports.figures import export_page
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_COMPARISON = "comparison.png"


def check(experiment: Experiment, settings: Settings, code: CodeFile, seed: int) -> int:
    with gentle_interrupts() as control, progress.controlled_by(control):
        found = check_code(experiment, settings, code, seed)
    print(checked_page(found).text())
    return 0 if all(each.passed for each in found) else 1


def train(
    experiment: Experiment,
    code: CodeFile,
    preset: str | None,
    changes: Mapping[str, object],
    seed: int,
    origin: Origin,
    out: Path,
    force: bool,
) -> int:
    """Train even with a wrong function, to show what it learns. An interrupt keeps the pictures."""
    settings, both = experiment.defaults(preset).changed(changes), None
    with claim_folder(out, force, [_COMPARISON]), gentle_interrupts() as control:
        try:
            with progress.controlled_by(control), progress_bar():
                checked = check_code(experiment, settings, code, seed)[0]
                say(checked_page([checked]).text())
                assignment = checked.diagnosis.assignment
                run = run_for_assignment(experiment, assignment, preset, changes, seed, origin)
                say(f"\nData: {run.layout.description}.")
                for both in train_code(run, code, checked):  # noqa: B007
                    pass
        finally:
            if both:
                make_folder(out)
                both.export(out / "weights.jpg")
                export_page(page := both.page(), out / _COMPARISON)
                say(f"{page.caption}\nYour weights.jpg and {_COMPARISON} are in {out}.")
    return 0
