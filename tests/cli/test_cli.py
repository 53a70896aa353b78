"""The command line, as a user meets it."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from run_checks import assert_same_path, pictures
from scipy.io import savemat

import uflviz
from uflviz import cli, methods
from uflviz.analysis.pages import Page, Table
from uflviz.cli.terminal import gentle_interrupts
from uflviz.exchange.outputs import FILES
from uflviz.methods.autoencoder.stage import SparseAutoencoder
from uflviz.training.experiment import View

SMALL = "sparse-autoencoder --data p.npy --hidden 4 --examples 200 --iterations 5"


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("p.npy", pictures())
    np.save("low.npy", pictures()[:, :20])


@pytest.fixture
def command(capsys):
    def call(line, status=0):
        result = cli.main(line.split())
        out, error = capsys.readouterr()
        assert result == status, error
        return error if status else out

    return call


@pytest.fixture
def altered(monkeypatch):
    """Change parts of the sparse autoencoder's declaration."""
    sparse = methods.find("sparse-autoencoder")

    def alter(**parts):
        every = [replace(sparse, **parts)]
        monkeypatch.setattr(methods, "_imported", lambda: every)

    return alter


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def summary(folder="out"):
    return json.loads(Path(folder, "summary.json").read_text())


def test_train_writes_four_files_that_agree_with_python(command):
    out = command(f"train {SMALL} --lambda 1e-3 --seed 2 --out a/b")
    assert {path.name for path in Path("a/b").iterdir()} == set(FILES)
    assert "200 patches of 8 × 8" in out and "weight decay: " in out
    options = {"hidden": 4, "examples": 200, "iterations": 5, "lambda_": 1e-3, "seed": 2}
    run = uflviz.train("sparse-autoencoder", data=pictures(), **options)
    assert_same_path(uflviz.load("a/b/run.npz"), run)
    assert summary("a/b")["results"] == run.results()
    assert summary("a/b")["stop_reason"] == "budget spent"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train nonsense --beta 1 --out out", "no experiment nonsense"),
        ("open nonsense", "no experiment nonsense"),
        ("open gone.npz", "gone.npz"),
        ("fly", "fly"),
        (f"train {SMALL}", "--out"),
        (f"train {SMALL} --preset odd --out out", "no preset odd"),
        (f"train {SMALL} --bet 1 --out out", "--bet"),
        (f"train {SMALL} --beta -1e-3 --out out", "beta must be at least 0"),
        (f"train {SMALL} --beta nan --out out", "beta"),
        (f"train {SMALL} --rho 1 --out out", "rho"),
        (f"train {SMALL} --hidden 0 --out out", "hidden"),
        (f"train {SMALL} --seed -1 --out out", "seed"),
        (f"train {SMALL} --until -1 --out out", "until"),
        (f"train {SMALL} --data low.npy --patch 21 --out out", "21"),
        (f"train {SMALL} --data gone.npy --out out", "gone.npy"),
        (f"train {SMALL} --report odd --out out", "no report odd"),
        (f"train {SMALL} --out p.npy/out", "Cannot write"),
        (f"train {SMALL} --out p.npy --force", "Cannot write"),
        (f"train {SMALL} --out=", "empty"),
        (f"train {SMALL} --out done", "--force"),
        (f"train {SMALL} --start p.npy --out out", "p.npy"),
        (f"train {SMALL} --start done/run.npz --hidden 5 --out out", "hidden"),
        (f"train {SMALL} --start done/run.npz --seed 5 --out out", "seed"),
        (f"train {SMALL} --replay done/run.npz --beta 5 --out out", "beta"),
        (f"train {SMALL} --replay done --start done --out out", "both"),
        ("train rbm --start done/run.npz --out out", "sparse-autoencoder"),
        ("export done/run.npz a.doc", ".jpg"),
        ("export done/run.npz done/weights.jpg", "--force"),
        ("export done/run.npz gone/a.png", "gone"),
        ("export p.npy a.png", "not a saved run"),
        ("report done/run.npz odd", "no report odd"),
        (f"sweep {SMALL} --grid odd=1,2 --out out", "odd"),
        (f"sweep {SMALL} --grid beta=1,-2 --out out", "beta"),
        (f"sweep {SMALL} --grid beta=1,,2 --out out", "beta"),
        (f"sweep {SMALL} --grid beta=1,1.0 --out out", "repeats"),
        (f"sweep {SMALL} --grid beta=1 --grid beta=2 --out out", "once"),
        (f"sweep {SMALL} --grid beta --out out", "NAME=A,B"),
        (f"sweep {SMALL} --data low.npy --grid patch=8,21 --out out", "21"),
        (f"sweep {SMALL} --grid beta=1,2 --out p.npy", "Cannot write"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(command, line, cause):
    if "done" in line:
        command(f"train {SMALL} --out done")
    before = files()
    message = command(line, 2)
    assert cause in message and message.count("\n") == 1
    assert files() == before
    assert not any(Path(os.environ["UFLVIZ_HOME"]).iterdir())


def test_a_folder_may_have_an_experiments_name(command):
    command(f"train --out rbm {SMALL} --beta 2")
    assert summary("rbm")["settings"]["beta"] == 2


def test_variable_chooses_among_several(command):
    savemat("two.mat", {"first": pictures().T, "second": pictures(1).T})
    assert "--variable second" in command(f"train {SMALL} --data two.mat --out out", 2)
    command(f"train {SMALL} --data two.mat --variable second --out out")
    command("train sparse-autoencoder --start out/run.npz --iterations 2 --out more")
    assert summary("more")["steps"] == summary()["steps"] + 2


def test_report_lists_prints_and_writes(command, altered):
    def page(scene, probe):
        return Page("A caption.", [[Table("Sizes", ["units"], [[str(len(scene.filters))]])]])

    altered(views=[View("sizes", "How large", page)])
    assert "A caption." in command(f"train {SMALL} --report sizes --out out")
    assert Path("out/sizes.png").read_bytes().startswith(b"\x89PNG")
    Path("p.npy").unlink()
    assert command("report out/run.npz").split()[:3] == ["sizes", "How", "large"]
    assert "A caption." in command("report out/run.npz sizes --out a.csv")
    assert Path("a.csv").read_text().split() == ["units", "4"]


@pytest.mark.parametrize(
    ("error", "words"), [(MemoryError, "memory ran out"), (KeyError, "KeyError")]
)
def test_a_failing_stage_leaves_the_finished_ones_saved(command, altered, error, words):
    class Failing(SparseAutoencoder):
        def initial(self, task):
            raise error

    altered(stages=lambda settings: [SparseAutoencoder(4), Failing(4)])
    assert words in command(f"train {SMALL} --out out", 1)
    assert (summary()["stop_reason"], summary()["steps"]) == ("failed", 5)
    assert uflviz.load("out/run.npz").state.stop


def test_a_notice_is_printed_once(command, altered):
    class Talkative(SparseAutoencoder):
        def steps(self, task):
            for index, update in enumerate(super().steps(task)):
                yield replace(update, notice=f"{index} units are odd." if index < 3 else "")

    altered(stages=lambda settings: [Talkative(4)])
    assert command(f"train {SMALL} --out out").count("units are odd") == 1


def test_a_notice_that_lasts_to_the_end_is_printed_once(command):
    line = "train sparse-coding --data p.npy --hidden 4 --examples 50 --iterations 3 --lambda 99"
    assert command(f"{line} --out out").count("every code is zero") == 1
    verdict = uflviz.load("out").verdict()
    assert "every code is zero" in verdict.notice and verdict.text.endswith(verdict.notice)
    assert verdict.notice not in verdict.detail


def test_a_unit_or_example_that_does_not_exist_is_refused(command):
    command(f"train {SMALL} --out out")
    for choice in ("--unit 0", "--unit 5", "--example 201"):
        assert "There is no such" in command(f"report out unit {choice}", 2)


def test_python_reads_paths_as_the_command_line_does(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    run = uflviz.train("pca", data="~/p.npy", patch=4, examples=50)
    for name in ("~/a.npz", "~draft.npz"):
        run.save(name)
        assert np.array_equal(uflviz.load(name).filters, run.filters)
    with pytest.raises(uflviz.InputError, match="empty"):
        uflviz.start("pca", data="")


def test_a_flag_without_effect_is_named(command):
    assert "--rate has no effect" in command(f"train {SMALL} --rate 5 --out out")


def test_training_goes_on_when_nobody_reads_its_output(monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert cli.main(f"train {SMALL} --out out".split()) == 0
    assert summary()["steps"] == 5


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize(("before", "asked"), [(signal.SIG_DFL, True), (signal.SIG_IGN, False)])
def test_closing_the_terminal_interrupts_gently_unless_under_nohup(before, asked):
    usual = signal.signal(signal.SIGHUP, before)
    with gentle_interrupts() as interrupted:
        signal.raise_signal(signal.SIGHUP)
        signal.raise_signal(signal.SIGHUP)
    assert (interrupted.cancelled, signal.signal(signal.SIGHUP, usual)) == (asked, before)


def test_open_hands_the_window_a_run(command, monkeypatch):
    opened = []
    window = types.SimpleNamespace(launch=lambda make: opened.append(make and make()) or 0)
    monkeypatch.setitem(sys.modules, "uflviz.gui.shell.launch", window)
    command(f"train {SMALL} --out out")
    command("export out/run.npz a.mat")
    for line in ("", f"open {SMALL}", "open out/run.npz", "open a.mat"):
        command(line)
    gallery, fresh, saved, weights = opened
    assert gallery is None and not fresh.history.rows and saved.finished
    assert np.array_equal(weights.train(until=0).filters, saved.filters)


def test_a_terminal_gets_a_bar_for_loading_and_for_training(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert cli.main(f"train {SMALL} --out out".split()) == 0
    bars = {line.split("%")[0][:-4] for line in capsys.readouterr().err.split("\r") if "%|" in line}
    assert len(bars - {"", "sparse autoencoder"}) >= 1 and "sparse autoencoder" in bars


def test_no_headless_command_loads_qt():
    lines = ["list", f"train {SMALL} --out out", "check sparse-autoencoder", "report out/run.npz"]
    lines += [f"export out/run.npz a.{suffix}" for suffix in ("gif", "svg", "mat")]
    lines += [f"sweep {SMALL} --grid beta=1 --out grid"]
    script = f"""
import sys
from uflviz.cli import main
assert all(main(line.split()) == 0 for line in {lines!r})
assert not [name for name in sys.modules if name.startswith(("PySide", "pyqtgraph", "uflviz.gui"))]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_main_job_loads_one_method_and_collects_garbage_again():
    script = """
import gc, sys
from uflviz.cli import main
sys.argv[1:] = "train sparse-autoencoder --iterations 2 --out out".split()
assert main() == 0 and gc.isenabled() and gc.get_freeze_count()
assert not {"uflviz.methods.rbm", "scipy", "tqdm"} & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


ENDLESS = """
import sys, time, uflviz
from uflviz import cli
from uflviz.runs import checkpoints
checkpoints.INTERVAL, step = 0.05, uflviz.Run.step
uflviz.Run.step = lambda run: time.sleep(0.05) or step(run)
sys.exit(cli.main(sys.argv[1:]))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_or_killed_run_goes_on(command, name):
    words = f"train {SMALL} --iterations 5000 --out out".split()
    with subprocess.Popen([sys.executable, "-c", ENDLESS, *words]) as process:
        while not Path("out/run.npz").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
    if name == "SIGINT":
        assert (process.returncode, summary()["stop_reason"]) == (130, "cancelled")
    else:
        assert "--start" in command(" ".join(words), 2)
    reached = uflviz.load("out/run.npz").state.step
    command(" ".join([*words, "--start out/run.npz --force"]))
    assert summary()["steps"] > reached and summary()["stop_reason"] != "cancelled"


EARLY = """
import signal, sys
def interrupt(event, details):
    if event == "import" and details[0] == "numpy":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
from uflviz.cli import main
sys.exit(main(["list"]))
"""


def test_ctrl_c_during_the_first_imports_is_quiet():
    done = subprocess.run([sys.executable, "-c", EARLY], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_every_public_name_is_found():
    assert all(getattr(uflviz, name).__name__ == name for name in dir(uflviz))
    assert "train" in dir(uflviz) and not hasattr(uflviz, "odd")


def test_a_lesson_asks_then_shows_its_evidence_and_answers_last(capsys):
    assert cli.main(["explain", "pca", "--lesson", "1"]) == 0
    out, lesson = capsys.readouterr().out, methods.find("pca").lessons[0]
    parts = [
        lesson.question,
        lesson.predictions[0],
        "The experiment",
        "The evidence",
        lesson.answer,
    ]
    assert sorted(parts, key=out.index) == parts
    assert cli.main(["explain", "pca", "--lesson", "9"]) == 2


def test_a_windows_pipe_loses_no_greek_letter(monkeypatch):
    monkeypatch.setattr(sys, "stdout", pipe := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli.main(["explain", "sparse-autoencoder"]) == 0
    assert b"BETA" in pipe.buffer.getvalue()


def test_it_trains_with_no_streams_as_under_pythonw(monkeypatch):
    for stream in ("stdout", "stderr"):
        monkeypatch.setattr(sys, stream, None)
    assert cli.main(f"train {SMALL} --out out".split()) == 0
    assert summary()["steps"] == 5
