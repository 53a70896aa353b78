"""Verdicts, the inspector, the population and comparisons."""

import csv

import numpy as np
import pytest
from small_runs import small_run

import uflviz
from uflviz import compare, compare_methods, export_page
from uflviz.cli import main
from uflviz.reports.arrangement import Arrangement, arranged_tiles
from uflviz.reports.curves import curve_chart
from uflviz.runs import history

QUICK = {"examples": 4000}


@pytest.fixture(scope="module")
def edges():
    return uflviz.train("sparse-autoencoder", **QUICK)


def titled(page):
    return {item.title: item for row in page.rows for item in row}


@pytest.mark.parametrize("name", ["sparse-autoencoder", "sparse-coding", "topographic-coding"])
def test_edges_are_not_counted_in_filters_too_small_to_be_edges(name):
    for patch, counted in ((4, False), (5, True)):
        run = small_run(name, patch=patch).train()
        assert ("edge" in run.verdict().text) == ("edge_detectors" in run.results()) == counted
        assert ("Gabor fit" in run.report("units").text()) == counted


def test_strokes_and_components_are_not_blamed_for_not_being_edges():
    digits = uflviz.train("sparse-autoencoder", preset="digits", hidden=16, examples=500)
    for run in (digits, uflviz.train("pca")):
        assert not run.verdict().advice
        assert "edge" not in run.verdict().text


def test_the_inspector_shows_the_units_own_things(edges):
    items = titled(edges.report("unit", unit=7))
    assert np.array_equal(items["Unit 8"].pictures[0], edges.filters[7])
    decoder = items["Decoder"].pictures.ravel()
    assert np.corrcoef(decoder, edges.state.weights[0]["W2"][:, 7])[0, 1] > 0.99
    strongest = edges.encode(items["Responds most to"].pictures)[:, 7]
    assert strongest.min() > np.quantile(edges.encode(edges.dataset.train.x)[:, 7], 0.98)
    life = items[f"Its filter from iteration 0 to {edges.state.step}"].pictures
    assert np.corrcoef(life[-1].ravel(), edges.filters[7].ravel())[0, 1] > 0.999
    assert abs(np.corrcoef(life[0].ravel(), edges.filters[7].ravel())[0, 1]) < 0.7


def test_the_response_map_is_the_filter_laid_on_the_photo(edges):
    response = titled(edges.report("unit", unit=2))["Its response"].pictures[0]
    kernel = edges.filters[2] - edges.filters[2].mean()
    photos = [photo for photo in edges.dataset.pictures if photo.shape == response.shape]
    direct = [abs(np.sum(photo[100:108, 50:58] * kernel)) for photo in photos]
    assert np.isclose(direct, response[104, 54], rtol=1e-3).any()


def test_the_table_of_units_exports_a_row_a_unit(edges, tmp_path):
    export_page(edges.report("units"), tmp_path / "units.csv")
    with (tmp_path / "units.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    norms = np.linalg.norm(edges.filters, axis=(1, 2))
    np.testing.assert_allclose([float(row["norm"]) for row in rows], norms, rtol=1e-3)
    assert sum(row["state"] == "edge" for row in rows) == edges.results()["edge_detectors"]


def test_the_mosaic_sorts_by_orientation(edges):
    scene = edges.scene()
    tiles, order = arranged_tiles(scene, Arrangement("orientation", tint=True))
    angles = scene.census.gabors.orientation[order][: scene.census.edges.sum()]
    assert (np.diff(angles) >= 0).all()
    assert tiles.pictures.shape == (25, 8, 8, 3)
    assert np.abs(tiles.pictures).max() <= 1


def test_only_like_curves_overlay(edges):
    same = compare([edges, small_run("sparse-autoencoder").train()])
    other = compare([edges, small_run("sparse-coding").train()])
    assert [series.label for series in titled(same)["cost J"].series] == ["A", "B"]
    assert "cost J" not in titled(other)
    with pytest.raises(uflviz.InputError, match="two to 4 runs"):
        compare([edges])


@pytest.mark.slow
def test_the_methods_differ_as_the_textbook_says():
    table = compare_methods().rows[1][0]
    autoencoder, coding, pca = (dict(zip(table.header, row, strict=True)) for row in table.rows)

    def number(row, name):
        return float(row[name].rstrip("%"))

    assert number(pca, "error") < number(autoencoder, "error")  # the least of any 25 numbers
    for sparse in (autoencoder, coding):
        assert number(sparse, "active units") < number(pca, "active units") / 2
        assert number(sparse, "edges") >= 85
    assert pca["edges"] == "not counted"


def test_history_thins_itself_and_keeps_the_early_steps(monkeypatch):
    monkeypatch.setattr(history, "MOST_SNAPSHOTS", 140)
    run = small_run("sparse-coding", iterations=500).train()  # a batch a step
    kept = [state.step for state in run.history.snapshots]
    assert len(kept) <= 140
    assert sum(step < 50 for step in kept) > 2 * sum(200 <= step < 250 for step in kept) > 0
    assert (kept[0], kept[-1]) == (0, 500)


def test_the_command_line_rewinds_branches_and_compares(tmp_path, capsys):
    first = small_run("sparse-autoencoder").train()
    first.save(tmp_path / "first.npz")
    words = ["train", "sparse-autoencoder", "--start", str(tmp_path / "first.npz"), "--at", "3"]
    assert main([*words, "--beta", "1", "--out", str(tmp_path)]) == 0
    second = uflviz.load(tmp_path / "run.npz")
    assert [(event.step, event.changes) for event in second.history.events] == [(3, {"beta": 1})]
    assert len(second.branches[0].rows) == len(first.history.rows)
    capsys.readouterr()
    assert main(["compare", str(tmp_path / "first.npz"), str(tmp_path / "run.npz")]) == 0
    assert "Sparsity weight β  3  1" in capsys.readouterr().out


def test_the_command_line_explains_and_teaches(capsys):
    assert main(["explain", "pca"]) == 0
    assert "Lesson 1: How much of the variance" in capsys.readouterr().out
    assert main(["explain", "pca", "--lesson", "1"]) == 0
    assert "variance kept" in capsys.readouterr().out
    assert main(["explain", "pca", "--lesson", "9"]) == 2


def test_curves_count_each_stages_own_iterations_after_an_earlier_one_is_woken():
    run = small_run("rbm").train()
    run.steer(rate=0.01)
    run.train()
    rbm, classifier = (curve_chart(run, i, stage.terms[:1]) for i, stage in enumerate(run.stages))
    assert rbm.series[0].x.tolist() == list(range(13))
    assert rbm.events == [(6, "η 0.01")]
    assert classifier.series[0].x.tolist() == list(range(7))
