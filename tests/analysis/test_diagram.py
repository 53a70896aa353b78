import numpy as np
import pytest
from diagram_checks import LARGE, SMALL, assert_fits
from small_runs import small_run

from uflviz.analysis.diagram.canvas import Curve, Text
from uflviz.analysis.diagram.layers import choose_units
from uflviz.analysis.diagram.parts import Example, Layer, Network, number
from uflviz.analysis.pages import Tiles
from uflviz.training.scene import Probe


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def network_of(*activities, rng):
    layers, below = [], 1
    for h in activities:
        filters = Tiles("", rng.normal(size=(len(h), 6, 6)))
        links = h if not layers else rng.normal(size=(len(h), below))
        layers.append(Layer("A layer", h, filters, links))
        below = len(h)
    return Network("", columns=[Example(Tiles("Input", rng.random((1, 6, 6)))), *layers])


def test_units_keep_their_places_until_another_is_clearly_stronger(rng):
    h = rng.uniform(0.8, 1, 200)
    first = shown = choose_units(Layer("", h), 7, [], [])
    assert first == np.argsort(-h)[:7].tolist()
    for _ in range(50):
        shown = choose_units(Layer("", h * rng.uniform(0.95, 1.05, 200)), 7, shown, [])
        assert shown == first
    h[h.argmin()] = 2
    assert choose_units(Layer("", h), 7, shown, []) == [*first[:6], h.argmax()]


def test_the_answer_is_always_among_the_classes_that_are_drawn():
    p = np.full(30, 0.033)
    p[17] = 0.034
    classes = Layer("", p, classes=list(map(str, range(30))))
    assert 17 in choose_units(classes, 3, [1, 2, 3], [])


def test_a_links_width_and_colour_show_its_share(rng):
    canvas = assert_fits(network_of(np.array([0.2, -1, 0.6, 0]), rng=rng), LARGE)
    curves = [shape for shape in canvas.shapes if isinstance(shape, Curve)]
    curves.sort(key=lambda curve: curve.points[-1][1])
    assert [curve.colour for curve in curves] == ["accent", "negative", "accent", "faint"]
    np.testing.assert_allclose([(curve.pen - 1) / 8 for curve in curves], [0.2, 1, 0.6, 0])


def test_a_nearly_silent_layer_is_dim_and_has_thin_links(rng):
    network = network_of(np.array([0.02, 0.01]), rng=rng).with_column(1, full=0.5)
    np.testing.assert_allclose(network.layers[0].lit, [0.04, 0.02])
    assert max(s.pen for s in assert_fits(network, LARGE).shapes if isinstance(s, Curve)) < 3


@pytest.mark.parametrize("size", [SMALL, LARGE, (226, 160), (380, 260), (1100, 470)])
@pytest.mark.parametrize("widths", [(1,), (20_000,), (300, 40, 2), (50,) * 5])
def test_any_network_fits_and_counts_the_units_that_it_leaves_out(size, widths, rng):
    canvas = assert_fits(network_of(*(rng.random(n) for n in widths), rng=rng), size)
    texts = [shape.text for shape in canvas.shapes if isinstance(shape, Text)]
    counts = [
        text.strip("+ more").replace(",", "") for text in texts if "more" in text or "+" in text
    ]
    assert len(canvas.units) + sum(map(int, counts)) == sum(widths)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("value", [0, np.inf, np.nan])
def test_a_silent_or_overflowing_layer_is_drawn(value, rng):
    assert assert_fits(network_of(np.full(30, float(value)), rng=rng), LARGE).units


def test_a_shortcut_passes_under_the_layers_to_the_answer(rng):
    network = network_of(rng.random(40), rng.random(30), np.array([0.1, 0.8, 0.1]), rng=rng)
    network = network.with_column(-1, classes="abc", shortcut=np.array([1, -2, 1]))
    for size in (SMALL, LARGE):
        canvas = assert_fits(network, size)
        down, along, up = [shape for shape in canvas.shapes if isinstance(shape, Curve)][-3:]
        answer = canvas.units[2, 1]
        assert (up.points[-1], up.colour) == ((answer.x, answer.centre[1]), "negative")
        assert down.points[0][0] < min(box.x for box in canvas.units.values())
        assert along.points[0][1] > max(box.bottom for box in canvas.units.values())


def test_softmax_shows_scores_until_every_class_has_one():
    run = small_run("softmax").train()
    first, *_, last = run.experiment.walkthroughs[0].frames(run.scene(), Probe())
    score = run.scene().model.scores(run.scene().input(Probe()))[0, 0]
    assert [first.layers[0].value(unit) for unit in (0, 1)] == [number(score), ""]
    assert last.layers[0].value(0).endswith("%")
