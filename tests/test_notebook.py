"""In a real Jupyter kernel, and figures for papers."""

import re
import sys

import numpy as np
import pytest
import tifffile
from jupyter_client.manager import KernelManager
from matplotlib.figure import Figure
from small_runs import small_run

import uflviz
from uflviz.cli import main


@pytest.mark.filterwarnings("ignore")
def test_a_kernel_shows_a_bar_and_then_pictures_and_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    manager = KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel(cwd=tmp_path)
    client = manager.client()

    def outputs(code):
        seen = []
        reply = client.execute_interactive(code, timeout=120, output_hook=seen.append)
        assert reply["content"]["status"] == "ok", reply["content"]
        return [each["content"]["data"] for each in seen if "data" in each["content"]]

    try:
        client.start_channels()
        client.wait_for_ready(60)
        *bars, run = outputs("import uflviz; run = uflviz.train('pca', examples=500); run")
        assert '<progress value="1.000">' in bars[-1]["text/html"]
        for shown in (
            run,
            *outputs("uflviz.compare([run, run])"),
            *outputs("run.report('spectrum')"),
        ):
            assert "<img" in shown["text/html"] and "<table>" in shown["text/html"]
            assert len(shown["text/plain"]) < 1000
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert "IPython" not in sys.modules or not hasattr(
        sys.modules["IPython"].get_ipython(), "kernel"
    )


def test_no_repr_is_long():
    run = small_run("sparse-coding", iterations=300).train()
    parts = run, run.history, run.state, run.scene(), run.dataset, run.report("units"), run.settings
    assert max(len(repr(part)) for part in parts) < 20_000


def test_a_users_text_stays_text_in_html():
    x = np.random.default_rng(0).random((40, 8, 8))
    run = small_run("softmax", data=(x, ["<b>a", "b"] * 20)).train()
    html = run.report("mistakes")._repr_html_()
    assert "&lt;b&gt;a" in html and "<b>a" not in html


def test_a_figure_has_its_width_its_units_and_a_colour_bar(tmp_path):
    run = small_run("sparse-autoencoder").train()
    run.save(tmp_path / "run.npz")
    command = ["figure", str(tmp_path / "run.npz"), str(tmp_path / "f.svg"), "--width", "12.7"]
    assert main([*command, "--units", "2,7"]) == 0
    svg = (tmp_path / "f.svg").read_text("utf-8")
    assert 'width="360pt"' in svg
    assert {"2", "7", "weight"} <= set(re.findall(r">([^<>]+)</text>", svg))
    assert main([*command, "--units", "10", "--force"]) == 2
    run.figure(tmp_path / "f.pdf", width=2.54 * 4)
    assert re.search(rb"MediaBox \[ 0 0 288 ", (tmp_path / "f.pdf").read_bytes())
    uflviz.export_page(run.report("unit"), tmp_path / "unit.pdf")
    assert (tmp_path / "unit.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("count", "names", "key"),
    [
        (2, None, "Magenta is channel 1, green is channel 2."),
        (3, ["DAPI", "GFP", "$a$"], "Red is DAPI, green is GFP, blue is $a$."),
        (5, list("ABCDE"), "From left to right, each tile shows A, B, C, D, E."),
    ],
)
def test_figures_name_the_channels(tmp_path, count, names, key):
    stack = np.random.default_rng(0).integers(0, 999, (2, count, 30, 30), np.uint16)
    metadata = {"axes": "TCYX"} | ({"Labels": 2 * names} if names else {})
    tifffile.imwrite(tmp_path / "cells.tif", stack, imagej=True, metadata=metadata)
    small_run("sparse-autoencoder", data=tmp_path / "cells.tif").train().save(tmp_path / "run.npz")
    run = uflviz.load(tmp_path / "run.npz")
    run.figure(tmp_path / "figure.svg")
    uflviz.export_page(run.report("unit"), tmp_path / "page.svg")
    for name in ("figure.svg", "page.svg"):
        assert key in " ".join(
            re.findall(r">([^<>]+)</text>", (tmp_path / name).read_text("utf-8"))
        )


def test_plot_draws_the_chosen_filters_on_one_scale():
    run = small_run("sparse-autoencoder").train()
    axes = run.plot(Figure().subplots(), units=[4], numbers=False)
    drawn = axes.images[0].get_array()
    expected = 127.5 * (1 + run.filters[4] / np.abs(run.filters[4]).max())
    np.testing.assert_allclose(drawn[drawn[..., 3] > 0][:, 0], expected.ravel(), atol=0.51)
