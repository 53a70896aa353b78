"""The manual's generated pages are up to date, its links work, and every snippet runs."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from small_runs import CONVOLVING, few_digits, small_run, small_settings

import uflviz
from uflviz import methods
from uflviz.cli import main
from uflviz.cli.arguments import parse
from uflviz.training.kinds import show
from uflviz.training.settings import flag_name

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOLUTIONS = ROOT / "tests/exchange/solutions"
# The window needs a process of its own. This one ends as soon as the run has been shown.
OPEN_AND_CLOSE = """
import sys
from PySide6.QtCore import QTimer
from uflviz.cli import main
from uflviz.gui.shell.window import Window

def show(window, show=Window.show):
    show(window)
    timer = QTimer(window, interval=50)
    timer.timeout.connect(lambda: window.session.is_open and (print("shown"), window.quit()))
    timer.start()

Window.show = show
sys.exit(main())
"""
WORKSPACE = (
    "opttheta = randn(3289, 1) / 9; patches = rand(64, 100);"
    "lambda = 1e-4; beta = 3; sparsityParam = 0.01;"
)


def test_the_table_of_settings_is_up_to_date():
    page = runpy.run_path(ROOT / "docs/make_settings.py")["settings_page"]()
    assert (ROOT / "docs/settings.md").read_text("utf-8") == page, "run docs/make_settings.py"


def test_the_reference_is_up_to_date():
    page = runpy.run_path(ROOT / "docs/make_reference.py")["reference_page"]()
    assert (ROOT / "docs/reference.md").read_text("utf-8") == page, "run docs/make_reference.py"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere():
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"


@pytest.mark.parametrize("name", methods.names())
def test_no_setting_is_named_like_a_flag(name):
    assert parse(["train", name, "--out", "out"]).target == name


def snippets(page):
    """Return the language and the text of each snippet, but not the project's own set-up."""
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [(kind, text) for kind, text in found if kind != "bat" and not text.startswith("./run")]


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    """A folder with a small example of each file that the manual names."""
    folder, rng = tmp_path_factory.mktemp("manual"), np.random.default_rng(0)
    for name in ("docs", "microscope", "animals/cat", "animals/dog"):
        (folder / name).mkdir(parents=True)
    for name in ("microscope", "animals/cat", "animals/dog"):
        for number, picture in enumerate(rng.integers(0, 256, (10, 16, 16), np.uint8)):
            Image.fromarray(picture).save(folder / name / f"{number}.png")
    for name in ("noisy.png", "torn.png"):
        shutil.copy(folder / "microscope/0.png", folder / name)
    Image.fromarray(np.eye(16, dtype=bool)).save(folder / "mask.png")
    np.savez(folder / "animals.npz", x_train=rng.random((40, 8, 8)), y_train=np.arange(40) % 2)
    part = {"inputs": rng.random((256, 100)), "targets": np.tile(np.eye(10), 10)}
    parts = dict.fromkeys(("training", "validation", "test"), part)
    savemat(folder / "data_set.mat", {"data": parts})
    small_run("sparse-autoencoder", hidden=16, patch=4).train().save(folder / "run.npz")
    solutions = (SOLUTIONS / "exercises.py").read_text("utf-8")
    (folder / "mine.py").write_text(f"{solutions}\nfine_tuning_cost = stackedAECost\n", "utf-8")
    softmax = re.search(r"function .*?end\n", (SOLUTIONS / "several.m").read_text(), re.DOTALL)
    (folder / "softmaxCost.m").write_text(softmax[0])
    shutil.copy(ROOT / "docs/k_sparse_autoencoder.py", folder / "docs")
    return folder


def shrunk(words):
    """Return a command with a small model and few examples. Its own flags come last, and win."""
    command, target, *flags = words
    if command not in ("train", "sweep"):
        return words
    small = small_settings(target)
    if target in CONVOLVING or target in ("softmax", "stacked-autoencoder", "rbm"):
        small["data"] = few_digits()
    if "--start" in flags or "--replay" in flags:  # the file decides the size
        small = small if target in CONVOLVING else {}
        small = {key: small[key] for key in small.keys() - {"hidden", "patch"}}
    pairs = [(f"--{flag_name(key)}", show(value)) for key, value in small.items()]
    return [command, target, *(word for pair in pairs for word in pair), *flags]


def run_command(line):
    program, *words = shlex.split(line, comments=True)
    assert program == "uflviz", line
    if words[0] == "open":
        command = [sys.executable, "-c", OPEN_AND_CLOSE, *words]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert done.returncode == 0 and "shown" in done.stdout, (line, done.stderr)
        assert "Traceback" not in done.stderr, (line, done.stderr)
    elif shutil.which("octave") or not line.endswith(".m"):
        assert main(shrunk(words)) == 0, line
        assert "--out" not in words or Path(words[words.index("--out") + 1]).exists(), line


@pytest.mark.parametrize("page", [*filter(snippets, PAGES)], ids=lambda page: page.stem)
def test_a_page_runs_from_top_to_bottom(page, named_files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "here"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # a sweep then starts only one worker
    rng = np.random.default_rng(0)
    names = {"uflviz": uflviz, "np": np, "images": rng.random((2, 30, 30))}
    names["x"] = rng.random((3, 8, 8))
    for language, text in snippets(page):
        if language == "python":
            exec(text, names)
            if isinstance(run := names.get("run"), uflviz.Run):
                assert run.finished and np.isfinite(run.filters).all(), text
        elif language == "octave":
            if not shutil.which("octave"):
                pytest.skip("Octave is not installed")
            subprocess.run(["octave", "--norc", "--eval", WORKSPACE + text], check=True)
        else:
            assert language == "sh", f"no test runs this snippet: {text}"
            for line in text.splitlines():
                run_command(line)
    if page == PAGES[0]:
        assert names["codes"].shape == (10_000, 25) and Path("weights.jpg").exists()


def test_the_manuals_own_diagram_is_drawn(tmp_path):
    exec(dict(snippets(ROOT / "docs/extending.md"))["python"], names := {})
    own = replace(methods.find(ROOT / "docs/k_sparse_autoencoder.py"), network=names["network"])
    run = uflviz.train(own, **small_settings(own))
    uflviz.export_page(run.report("network"), tmp_path / "network.svg")
    assert "Detectors" in (tmp_path / "network.svg").read_text("utf-8")
