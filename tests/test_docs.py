"""The manual's tables are up to date, and its examples run."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

import uflviz
from uflviz import methods
from uflviz.cli.arguments import parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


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
    for page in PAGES:
        for file, anchor in re.findall(r"\]\(([^)#:]*)#?([\w-]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {file}#{anchor}"


def test_the_readmes_python_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)[1], names)
    assert names["codes"].shape == (10_000, 25)
    assert (tmp_path / "weights.jpg").exists()


def snippets(page):
    return re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [*filter(snippets, PAGES[1:])], ids=lambda page: page.stem)
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    np.savez("my_set.npz", x_train=rng.random((40, 8, 8)), y_train=np.arange(40) % 2)
    uflviz.train("pca").save("run.npz")
    given = {"uflviz": uflviz, "np": np, "images": rng.random((2, 30, 30))}
    given["x"] = rng.random((3, 8, 8))
    names = dict(given)
    for snippet in snippets(page):
        exec(snippet, names)
        if isinstance(run := names.get("run"), uflviz.Run):
            assert run.finished and np.isfinite(run.filters).all(), snippet
    assert names.keys() > {*given, "__builtins__"}


@pytest.mark.parametrize("name", methods.names())
def test_no_setting_is_named_like_a_flag(name):
    assert parse(["train", name, "--out", "out"]).target == name


def test_the_manuals_commands_are_understood():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^uflviz ([a-z]+ .*(?:--|npz).*)$", text, re.MULTILINE)
    assert len(lines) >= 8
    for line in lines:
        assert parse(shlex.split(line, comments=True)).command, line
