"""Results out: pictures, tables and .mat files."""

import csv
import io
from contextlib import nullcontext
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from run_checks import pictures
from scipy.io import loadmat
from small_runs import small_run

import uflviz
from uflviz import methods
from uflviz.analysis.pages import Chart, Page, Series, Table, Tiles
from uflviz.analysis.render import Mosaic
from uflviz.exchange.export import curves
from uflviz.files import csv_bytes, require_writable, write_file
from uflviz.reports.figures import export_page


def mosaic(filters):
    return Mosaic.of(Tiles("", filters)).pixels()


@pytest.fixture(scope="module")
def run():
    run = small_run("sparse-autoencoder", data=pictures()).train(until=3)
    run.steer(beta=2)
    return run.train()


def texts(path):
    elements = ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")
    return {"".join(element.itertext()) for element in elements}


@pytest.mark.parametrize(("name", "tolerance"), [("a.PNG", 0), ("a.jpg", 12)])
def test_the_mosaic_is_enlarged_by_whole_pixels(run, tmp_path, name, tolerance):
    run.export(tmp_path / name)
    expected, written = mosaic(run.filters), np.array(Image.open(tmp_path / name), int)
    zoom = len(written) // len(expected)
    assert np.abs(written - expected.repeat(zoom, 0).repeat(zoom, 1)).max() <= tolerance


def test_the_gif_runs_from_the_first_mosaic_to_the_last(run, tmp_path):
    run.export(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as film:
        assert film.n_frames > 5
        for frame, state in ((0, run.history.snapshots[0]), (film.n_frames - 1, run.state)):
            film.seek(frame)
            expected = mosaic(run.scene(state).filters)
            zoom = film.height // len(expected)
            assert np.array_equal(np.array(film.convert("L"))[::zoom, ::zoom], expected)


def test_the_curves_have_real_text(run, tmp_path):
    run.export(tmp_path / "a.svg")
    assert {"iteration", "error", "weight decay", "sparsity", "β 2"} <= texts(tmp_path / "a.svg")


def test_the_metrics_read_back_exactly(run, tmp_path):
    run.export(tmp_path / "a.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "a.csv").read_text())))
    assert list(rows[0])[:3] == ["stage", "step", "seconds"]
    assert [float(row["cost"]) for row in rows] == [row.metrics["cost"] for row in run.history.rows]


def test_a_spreadsheet_gets_no_formula_and_keeps_its_numbers():
    formulas, harmless = (
        ["=1+1", "+A1", "-A1", "@x", "\t=1", " =1", "-1+2"],
        ["-1.5e-3", "a,\nb", "β"],
    )
    text = csv_bytes([[*formulas, *harmless, -2]]).decode("utf-8-sig")
    assert next(csv.reader(io.StringIO(text))) == [*(f"'{f}" for f in formulas), *harmless, "-2"]


def test_the_exercises_cost_function_finds_our_cost_in_the_mat_file(run, tmp_path):
    run.export(tmp_path / "a.mat")
    saved = loadmat(tmp_path / "a.mat")
    names = ("hiddenSize", "visibleSize", "lambda", "beta", "sparsityParam")
    h, n, decay, beta, rho = (saved[name].item() for name in names)
    h, n, X, theta = int(h), int(n), saved["patches"], saved["theta"]
    W1, W2, b1, b2 = np.split(theta, [h * n, 2 * h * n, 2 * h * n + h])
    W1, W2 = W1.reshape(h, n, order="F"), W2.reshape(n, h, order="F")
    H = 1 / (1 + np.exp(-W1 @ X - b1))
    Y, p = 1 / (1 + np.exp(-W2 @ H - b2)), H.mean(1)
    cost = ((Y - X) ** 2).sum(0).mean() / 2 + decay / 2 * ((W1**2).sum() + (W2**2).sum())
    cost += beta * (rho * np.log(rho / p) + (1 - rho) * np.log((1 - rho) / (1 - p))).sum()
    assert cost == pytest.approx(run.results()["cost"], rel=1e-5)
    assert np.array_equal(saved["W1"][2].reshape(8, 8, order="F"), run.filters[2])
    assert saved["W1"].dtype == saved["hiddenSize"].dtype == np.float64


@pytest.mark.parametrize("name", methods.names())
def test_every_experiment_exports(name, tmp_path):
    run = small_run(name).train()
    for suffix in ("gif", "mat"):
        run.export(tmp_path / f"a.{suffix}")
    assert loadmat(tmp_path / "a.mat")["patches"].shape == run.dataset.train.x.T.shape
    assert curves(run).rows


def test_a_page_keeps_the_users_text_as_text(tmp_path):
    odd, x = r"$5 \or$ <6>", np.arange(3.0)
    styles = ("line", "dashed", "points", "bars", "faint")
    chart = Chart(
        "chart", "x", "y", [Series("_" + odd, x, x, style) for style in styles], log_y=True
    )
    items = [Tiles("tiles", np.ones((2, 3, 3))), chart, Table("table", ["label"], [[odd], ["=A1"]])]
    export_page(Page(odd, [items]), tmp_path / "a.svg")
    assert {odd, "_" + odd, "tiles", "=A1"} <= texts(tmp_path / "a.svg")
    export_page(Page(odd, [items]), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text().splitlines() == ["label", odd, "'=A1"]
    with pytest.raises(uflviz.InputError, match="only pictures"):
        export_page(Page("", [items[:1]]), tmp_path / "b.csv")
    assert not (tmp_path / "b.csv").exists()


@pytest.mark.parametrize("held", [2, 99])
def test_a_file_that_windows_holds_open_is_waited_for_and_never_lost(tmp_path, monkeypatch, held):
    (path := tmp_path / "a.csv").write_text("earlier")
    pauses, replace = [], Path.replace

    def replace_unless_held(partial, target):
        if len(pauses) < held:
            raise PermissionError(13, "Access is denied")
        replace(partial, target)

    monkeypatch.setattr(Path, "replace", replace_unless_held)
    monkeypatch.setattr("time.sleep", pauses.append)
    with nullcontext() if held == 2 else pytest.raises(uflviz.InputError, match="has it open"):
        write_file(path, b"later")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier" if held > 2 else "later"]


def test_a_folders_name_that_the_system_forbids_is_found_before_any_work(tmp_path):
    with pytest.raises(uflviz.InputError, match="Cannot write to the folder"):
        require_writable(tmp_path / "new" / ("?" * 300))  # too long, and on Windows illegal
    require_writable(tmp_path / "new" / ".." / "other" / "deeper")
    assert not any(tmp_path.iterdir())


def test_a_log_axis_is_labelled_with_plain_numbers(tmp_path):
    curve = Series("cost", np.arange(2), np.array([4.5, 0.45]))
    export_page(Page("", [[Chart("", "x", "y", [curve], log_y=True)]]), tmp_path / "cost.svg")
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "cost.svg").getroot().itertext()}
    assert {"4", "2"} <= texts and not any("e−" in text for text in texts)
