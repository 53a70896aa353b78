"""Every dense experiment's views, walkthroughs and exports, on examples of every kind."""

from itertools import islice

import numpy as np
import pytest
from diagram_checks import assert_diagram_is_the_models
from PIL import Image
from shapes import FEATURES, SHAPES, write_examples
from small_runs import small_run

from uflviz import methods
from uflviz.analysis.pages import Tiles
from uflviz.analysis.render import Mosaic
from uflviz.errors import InputError
from uflviz.reports.comparison import compare
from uflviz.reports.figures import export_page
from uflviz.reports.views import views_of
from uflviz.training.scene import Probe

DENSE = [each.name for each in methods.every() if "convolution" not in each.name]


@pytest.fixture(scope="module", params=SHAPES)
def examples(request, tmp_path_factory):
    return request.param, write_examples(tmp_path_factory.mktemp("shapes"), request.param)


def trained(name, path):
    return small_run(name, data=path, **{"hidden": 4} if name == "pca" else {}).train()


@pytest.mark.parametrize("name", DENSE)
def test_every_page_and_export_draws_the_examples_as_what_they_are(name, examples, tmp_path):
    (kind, path), shape = examples, SHAPES[examples[0]]
    run = trained(name, path)
    scene, experiment = run.scene(), run.experiment
    assert run.filters.shape[1:] == shape
    assert len(shape) > 1 or "edge" not in run.verdict().text
    pages = [view.page(scene, Probe()) for view in views_of(experiment) if not view.on_demand]
    for walkthrough in experiment.walkthroughs:
        pages += islice(walkthrough.frames(scene, Probe()), 0, 7, 3)
    assert_diagram_is_the_models(run)
    pages.append(compare([run, run.copy()]))
    for tiles in (item for page in pages for item in page.items if isinstance(item, Tiles)):
        assert np.isfinite(tiles.scaled()).all()
        mosaic = Mosaic.of(tiles, (100, 120))
        assert mosaic.pixels().shape[:2] == mosaic.grid.size
        if len(shape) == 1:
            assert tiles.title not in ("Spectrum", "Fitted Gabor")
            if tiles.pictures.shape[1:] == shape and "PCA-whitened" not in tiles.title:
                assert (tiles.kind, tiles.layout) == (kind, scene.layout), tiles.title
    assert len(shape) > 1 or not {"smoothness", "edge_detectors"} & set(run.results())
    for file in ("weights.jpg", "weights.gif")[: 2 if name == "softmax" else 1]:
        run.export(tmp_path / file)
        with Image.open(tmp_path / file) as image:
            assert np.ptp(np.array(image.convert("L"))) > 100


def test_the_page_of_one_unit_exports(examples, tmp_path):
    run = trained("softmax", examples[1])
    export_page(run.report("unit"), tmp_path / "unit.svg")
    assert f"Class {run.layout.classes[0]}".split()[1] in (tmp_path / "unit.svg").read_text("utf-8")


def test_a_records_bars_are_named_and_have_no_orientation(tmp_path):
    run = trained("softmax", write_examples(tmp_path, "record"))
    mosaic = Mosaic.of(run.scene().filter_tiles())
    assert [label.text for label in mosaic.row_labels()][: len(FEATURES)] == FEATURES
    assert [label.text for label in mosaic.tile_labels()] == list(run.layout.classes)
    with pytest.raises(InputError, match="no Gabor"):
        run.export(tmp_path / "weights.png", order="orientation")
