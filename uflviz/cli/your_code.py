"""`check` and `train` with the user's own cost function. Each returns the exit status."""

from pathlib import Path

from uflviz import progress
from uflviz.cli.terminal import gentle_interrupts, progress_bar, say
from uflviz.exchange.check_code import check_code, checked_page
from uflviz.exchange.code_file import CodeFile
from uflviz.exchange.outputs import claim_folder
from uflviz.exchange.train_code import run_for_assignment, train_code
from uflviz.files import make_folder
from uflviz.reports.figures import export_page
from uflviz.runs.options import Request
from uflviz.training.experiment import Experiment
from uflviz.training.settings import Settings

_COMPARISON = "comparison.png"


def check(experiment: Experiment, settings: Settings, code: CodeFile, seed: int) -> int:
    with gentle_interrupts() as control, progress.controlled_by(control):
        found = check_code(experiment, settings, code, seed)
    print(checked_page(found).text())
    return 0 if all(each.passed for each in found) else 1


def train(experiment: Experiment, code: CodeFile, request: Request, out: Path, force: bool) -> int:
    """Train even with a wrong function, to show what it learns. An interrupt keeps the pictures."""
    settings, both = request.settings(experiment), None
    with claim_folder(out, force, [_COMPARISON]), gentle_interrupts() as control:
        try:
            with progress.controlled_by(control), progress_bar():
                checked = check_code(experiment, settings, code, request.seed)[0]
                say(checked_page([checked]).text())
                run = run_for_assignment(experiment, checked.diagnosis.assignment, request)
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
