"""Two commands with one folder, a full disk, and interrupts that come twice."""

import json
import os
import signal
import subprocess
import sys

import pytest

import uflviz
from uflviz import cli
from uflviz.runs import storage

TRAIN = ["train", "sparse-autoencoder", "--hidden", "4", "--examples", "200", "--iterations", "5"]
STUCK = """
import sys, uflviz
from uflviz import cli
uflviz.Run.step = lambda run: (print("training", flush=True), sys.stdin.read())
cli.main(sys.argv[1:])
"""


def test_a_folder_that_takes_no_more_bytes_is_refused_before_training(tmp_path):
    resource = pytest.importorskip("resource")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "uflviz", *TRAIN, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout, [*tmp_path.iterdir()]) == (2, "", [])
    assert "Cannot write to the folder" in done.stderr


def test_a_second_train_into_one_folder_is_refused_until_the_first_is_gone(tmp_path, capsys):
    words = [*TRAIN, "--out", str(tmp_path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", STUCK, *words], **pipes) as first:
        assert "training\n" in first.stdout
        assert cli.main(words) == cli.main([*words, "--force"]) == 2
        assert "Another uflviz is writing" in capsys.readouterr().err
        first.kill()
    assert cli.main(words) == 0
    assert len(list(tmp_path.iterdir())) == 4


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("in_step", [1, 2])
def test_no_later_interrupt_aborts_the_save(tmp_path, monkeypatch, in_step):
    step, save = uflviz.Run.step, storage.save

    def interrupted_step(run):
        for _ in range(in_step if len(run.history.rows) == 3 else 0):
            signal.raise_signal(signal.SIGINT)
        return step(run)

    def interrupted_save(*given):
        for number in (signal.SIGINT, signal.SIGINT, signal.SIGTERM):
            signal.raise_signal(number)
        save(*given)

    monkeypatch.setattr(uflviz.Run, "step", interrupted_step)
    monkeypatch.setattr(storage, "save", interrupted_save)
    assert cli.main([*TRAIN, "--out", str(tmp_path)]) == 130
    assert json.loads((tmp_path / "summary.json").read_bytes())["steps"] == 2
    assert uflviz.load(tmp_path).state.step == 2
