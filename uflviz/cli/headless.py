"""Training without the window: the progress bar, checkpoints, the four files and a summary."""

import re
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from uflviz import progress
from uflviz.cli.terminal import gentle_interrupts, progress_bar, say, second_interrupt_raises
from uflviz.errors import Cancelled, InputError, TrainingError, plain_message
from uflviz.exchange.outputs import write_checkpoint, write_outputs
from uflviz.optim.stop import Stop
from uflviz.run import Run
from uflviz.runs.checkpoints import Checkpoints
from uflviz.runs.recent import rescue
from uflviz.training.state import Metrics
from uflviz.training.verdict import joined


def train_into(run: Run, out: Path, until: int | None, flags: Collection[str]) -> None:
    """Train the run and write its files. An interrupt or a failure is raised only after that."""
    _describe_data(run)
    said, in_use = set[str](), {setting.name for setting in run.settings.in_use()}
    for name in sorted(set(flags) - in_use):
        say(f"--{name} has no effect with these settings.")
    with gentle_interrupts() as control:
        failure = _train(run, out, until, control, said)
        if not run.history.snapshots:
            raise TrainingError(failure) if failure else Cancelled("Cancelled.")
        results = _write(run, out, failure)
    if failure or run.stop_reason is Stop.NOT_FINITE:
        problem = failure or run.state.notice
        raise TrainingError(f"{problem} The run is saved in {out}, up to step {run.state.step}.")
    _describe_results(run, results, said)
    if control.cancelled:
        print(f"The results so far are in {out}. Go on with --start {out / 'run.npz'}.")
        raise Cancelled("Cancelled.")


def _train(
    run: Run, out: Path, until: int | None, control: progress.Control, said: set[str]
) -> str:
    """Train with checkpoints, and return what went wrong, if anything did."""
    checkpoints = Checkpoints()
    with closing(checkpoints):
        try:
            with progress.controlled_by(control), progress_bar(), second_interrupt_raises(control):
                for state in run.steps(until):
                    checkpoints.tick(lambda: write_checkpoint(run, out))
                    progress.current().report(run.stages[state.stage].name, state.budget_used)
                    if state.notice and not state.finished:  # the last comes with the results
                        _say_once(state.notice, said)
                    if problem := checkpoints.error:
                        _say_once(f"No checkpoint. {plain_message(problem)}", said)
        except (Cancelled, KeyboardInterrupt):
            pass
        except Exception as error:
            return f"Training failed. {plain_message(error).removesuffix('.')}."
    return ""


def _say_once(line: str, said: set[str]) -> None:
    """Print a line, unless one that differs only in its numbers has been printed."""
    if (kind := re.sub(r"\d+", "", line)) not in said:
        said.add(kind)
        say(line)


def _write(run: Run, out: Path, failure: str) -> Metrics:
    """Write the files and return the results. If that fails, the run joins the recent ones."""
    try:
        with progress_bar():
            return write_outputs(run, out, failure)
    except InputError as error:
        raise InputError(f"{error} {rescue(run, unwritten=True)}".strip()) from error


def _describe_data(run: Run) -> None:
    notes = run.source.load().notes
    say(f"Data: {run.layout.description}.")
    if notes:
        more = f" ({len(notes) - 3} more notes)" if len(notes) > 3 else ""
        say(f"      {' '.join(notes[:3])}{more}")


def _describe_results(run: Run, results: Metrics, said: set[str]) -> None:
    state, verdict = run.state, run.verdict()
    say(f"Stopped after {state.step} steps and {state.seconds:.2f} s: {run.stop_reason}.")
    if run.start and run.start.remark and state.step:  # before any step, the verdict has it
        say(run.start.remark)
    say(joined(verdict.headline, verdict.detail))
    if verdict.notice:
        _say_once(verdict.notice, said)
    for name, value in results.items():
        print(f"{name.replace('_', ' ')}: {_number(value)}")
        for term in run.stages[state.stage].terms if name == "cost" else ():
            if term.formula and term.metric in state.metrics and term.metric != name:
                print(f"    {term.label}: {_number(state.metrics[term.metric])}")


def _number(value: float) -> str:
    if isinstance(value, int):
        return str(value)
    return f"{value:.3e}" if 0 < abs(value) < 1e-4 else f"{value:.6f}"
