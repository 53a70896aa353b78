from types import SimpleNamespace

import numpy as np
import pytest

from uflviz.analysis.gabor import fit_gabors
from uflviz.analysis.mosaic import Grid, to_bytes
from uflviz.analysis.pages import Tiles
from uflviz.analysis.population import sparseness, twins
from uflviz.analysis.render import Mosaic
from uflviz.analysis.units import Census, dead_units
from uflviz.reports.arrangement import Arrangement, arranged_tiles


@pytest.mark.parametrize("count", [10, 25, 50, 200])
def test_mosaics_match_display_network(reference, count):
    case = reference(f"mosaic_{count}")
    side = round(len(case["A"]) ** 0.5)
    filters = case["A"].T.reshape(count, side, side).swapaxes(1, 2)
    scene = SimpleNamespace(filters=filters, filter_tiles=lambda: Tiles("", filters))
    for name, tolerance in (("per_tile", 1e-10), ("shared", 1e-6)):  # limits are in float32
        mosaic = Mosaic.of(arranged_tiles(scene, Arrangement(per_tile=name == "per_tile"))[0])
        canvas = mosaic.grid.assemble(mosaic.tiles.scaled() + 1) - 1
        np.testing.assert_allclose(canvas, case[name], rtol=0, atol=tolerance)
        assert np.array_equal(mosaic.pixels(), to_bytes(canvas))


def test_a_point_in_a_tile_names_it():
    grid = Grid(50, 9, (3, 5))
    assert [grid.index_at(*np.add(grid.corner(i), 1)) for i in range(50)] == list(range(50))
    assert grid.index_at(*np.add(grid.corner(50), 1)) is None
    assert grid.index_at(2, -1) is None


def test_dead_units_are_flat_grey():
    filters = np.random.default_rng(0).standard_normal((4, 8, 8))
    filters[1] *= 0.04
    assert dead_units(filters).tolist() == [False, True, False, False]
    assert not Tiles.of_filters(filters, None).scaled()[1].any()
    assert dead_units(filters * 1e-3).all()
    assert np.isfinite(Tiles("", 0 * filters).scaled()).all()


def gabors(rng, count, height, width):
    def draw(low, high):
        return rng.uniform(low, high, (count, 1, 1))

    true = {
        "x": draw(0.35, 0.65) * width,
        "y": draw(0.35, 0.65) * height,
        "orientation": draw(0.1, 3.0),
        "frequency": draw(0.22, 0.35),
        "sigma_across": draw(0.16, 0.22) * height,
        "sigma_along": draw(0.18, 0.3) * height,
    }
    ys, xs = np.indices((height, width))
    turned = (xs - true["x"] + 1j * (ys - true["y"])) * np.exp(-1j * true["orientation"])
    spread = (turned.real / true["sigma_across"]) ** 2 + (turned.imag / true["sigma_along"]) ** 2
    wave = np.cos(2 * np.pi * true["frequency"] * turned.real + draw(-3, 3))
    return np.exp(-spread / 2) * wave, {name: value.ravel() for name, value in true.items()}


@pytest.mark.parametrize("shape", [(12, 12), (16, 20)])
def test_the_fit_recovers_known_gabors(shape):
    filters, true = gabors(np.random.default_rng(0), 40, *shape)
    found = fit_gabors(7 * filters)
    assert found.explained.min() > 0.99
    np.testing.assert_allclose(found.amplitude, 7, rtol=0.03)
    for name, values in true.items():
        np.testing.assert_allclose(getattr(found, name), values, rtol=0.03, err_msg=name)


def test_noisy_gabors_are_edges_and_noise_is_not():
    rng = np.random.default_rng(1)
    filters = gabors(rng, 100, 8, 8)[0]
    noise = rng.standard_normal(filters.shape) * filters.std((1, 2), keepdims=True)
    assert Census.of(filters + 0.4 * noise).edges.all()
    assert not Census.of(noise).edges.any()
    assert not Census.of(np.ones((3, 8, 8))).edges.any()


def test_sparseness_runs_from_even_to_one_hot():
    assert sparseness(np.array([[2, 2, 2, 2], [0, 0, -5, 0]]), 1) == pytest.approx([0, 1])


def test_a_negated_filter_is_a_twin_only_where_codes_have_signs():
    filters = np.random.default_rng(0).standard_normal((600, 6, 6))
    filters[550] = -2 * filters[3]
    nearest, likeness = twins(filters, signed_codes=True)
    assert (nearest[3], nearest[550]) == (550, 3)
    assert likeness[3] == pytest.approx(1, abs=1e-5)
    assert twins(filters, signed_codes=False)[1].max() < 0.9


def test_an_edge_detector_is_oriented_and_wider_than_a_dot():
    y, x = np.mgrid[-3.5:4, -3.5:4]
    envelope = np.exp(-(x**2 + y**2) / 6)
    dot, dipole = np.zeros((2, 8, 8))
    dot[4, 4] = dipole[4, 4] = 1
    dipole[4, 5] = -1
    blob = np.exp(-(x**2 + y**2) / 2) - 0.33 * envelope
    edges = [envelope * np.sin(x * np.cos(turn) + y * np.sin(turn)) for turn in (0, 0.5, np.pi / 4)]
    filters = np.array([*edges, dot, dipole, blob])
    assert Census.of(filters).edges.tolist() == [True] * 3 + [False] * 3
    opposed = np.stack([filters, -0.9 * filters, 0 * filters, 0 * filters], 3)
    assert Census.of(opposed).edges.tolist() == [True] * 3 + [False] * 3
