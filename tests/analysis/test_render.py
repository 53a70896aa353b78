import tracemalloc
import warnings

import numpy as np
import pytest

from uflviz.analysis.fonts import drawing_with
from uflviz.analysis.images import picture, thumbnail
from uflviz.analysis.pages import Chart, Series, Tiles
from uflviz.analysis.plots import bars, curves
from uflviz.analysis.render import Mosaic
from uflviz.data.dataset import Layout

rng = np.random.default_rng(0)


def record(length):
    return Layout((length,), "", feature_names=np.array([f"f{i}" for i in range(length)]))


def ink(indices):
    return (indices.astype(int) - 128) / 127


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5, 11])
def test_every_channel_can_be_seen_and_told_from_the_others(channels):
    alone = np.eye(channels).reshape(channels, 1, 1, channels).repeat(2, 1).repeat(3, 2)
    cells = Tiles("", alone, (0, 1)).cells
    assert all(cell.max() == 255 for cell in cells)
    assert len({cell.tobytes() for cell in cells}) == channels
    assert (cells.ndim == 4) == (channels in (2, 3))


def test_a_curve_passes_through_its_samples_at_their_positions():
    values, positions = np.array([[-1, 1, 0, 0.0]]), np.array([700, 625, 550, 400.0])
    drawn = ink(curves(values, (101, 200), -1, positions, 2))[0]
    heights = drawn[:90].argmax(0)
    assert heights[50] == pytest.approx(6, abs=2)
    assert np.abs(heights[105:] - 50).max() <= 1


def test_one_spike_among_a_million_samples_shows():
    values = np.zeros((1, 10**6), np.float32)
    values[0, 654_321] = 1
    (columns,) = np.nonzero(ink(curves(values, (60, 100), 0, None, 1.1))[0, 8] > 0.3)
    assert len(columns)
    assert np.abs(columns - 65).max() <= 2


def test_a_bars_length_and_side_give_its_value():
    values = np.array([[1, -0.5, 0.25]])
    drawn = ink(bars(values, (30, 201), 0))[0, 5::10]
    np.testing.assert_allclose(drawn.sum(1) / drawn[0].sum(), values[0], atol=0.01)
    assert not drawn[1, 102:].any()


def test_curves_are_never_cut_off_and_keep_their_zero():
    signals = np.array([[0, 4, 8.0]])
    assert Tiles("", signals, (0, 1)).scaled().tolist() == [[-1, 0, 1]]
    assert Tiles("", signals).scaled().tolist() == [[0, 0.5, 1]]


@pytest.mark.parametrize("layout", [None, record(7)])
@pytest.mark.parametrize("count", [1, 2, 13, 100])
def test_plots_and_their_text_fit_any_room(layout, count):
    tiles = Tiles("", rng.random((count, 7)), (0, 1), None, True, None, ["a"] * count, layout)
    for room in rng.integers(60, 700, (8, 2)):
        laid = Mosaic.of(tiles, tuple(room))
        assert (laid.pixels().shape[:2] <= room).all()
        for label in (*laid.tile_labels(), *laid.row_labels()):
            assert 0 <= label.y <= label.y + label.height <= room[0] + 1e-6
            assert 0 <= label.x <= label.x + label.width <= room[1]


@pytest.mark.parametrize("shape", [(5, 4), (9,)])
def test_a_block_of_tiles_is_that_part_of_the_whole(shape):
    laid = Mosaic.of(Tiles("", rng.random((23, *shape)), columns=5), (200, 300))
    y, x = laid.grid.pitch
    block = laid.pixels(range(2, 5), range(1, 4))
    assert np.array_equal(block, laid.pixels()[2 * y :, x : x + block.shape[1]])


def test_the_columns_follow_the_room_unless_they_are_fixed():
    pictures = np.zeros((36, 8, 8))
    assert Mosaic.of(Tiles("", pictures), (100, 400)).grid.columns == 12
    assert Mosaic.of(Tiles("", pictures, columns=6), (100, 400)).grid.columns == 6


@pytest.mark.parametrize(
    ("shape", "layout"),
    [
        ((3, 1, 70_000), None),
        ((2, 200_000), None),
        ((2, 20_000), record(20_000)),
        ((20_000, 6, 6, 5), None),
        pytest.param((20_000, 50), None, marks=pytest.mark.slow),
        pytest.param((20_000, 30), record(30), marks=pytest.mark.slow),
    ],
)
def test_a_mosaic_of_any_size_fits_a_jpeg_in_bounded_memory(shape, layout, tmp_path):
    filters = rng.standard_normal(shape, np.float32)
    tracemalloc.start()
    image = picture(Tiles.of_filters(filters, layout), 720)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    image.save(tmp_path / "weights.jpg")
    assert peak < 250e6
    assert max(thumbnail(filters, 240, layout).size) <= 240


def test_names_are_written_with_the_fonts_that_have_their_letters():
    from matplotlib import rcParams

    with drawing_with("のa"):
        assert len(rcParams["font.family"]) == 2
    with warnings.catch_warnings(action="error"):  # matplotlib warns of a missing letter
        images = [picture(Tiles("", np.zeros((1, 8, 8)), names=[name]), 200) for name in "のⒶ"]
    assert images[0].tobytes() != images[1].tobytes()


def test_only_a_curve_that_another_would_hide_is_wider():
    x = np.arange(1.0, 40)
    start = np.append(1000, np.zeros(38))
    ys = [1 / x + start, 1 / x, 2 / x, 3 / x]
    assert Chart("", "", "", [Series("", x, y) for y in ys]).line_widths() == [5, 2, 2, 2]
