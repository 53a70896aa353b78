"""The tab in which a photo is denoised or filled in."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from driver import LEFT
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtWidgets import QWidget

import uflviz
from uflviz.bundled import resource
from uflviz.gui.panels import denoise
from uflviz.reports import restoration

CLEAN = np.array(Image.open(resource("photos/camera.png")))[100:160, 200:280]


@pytest.fixture
def panel(ui, monkeypatch, tmp_path):
    monkeypatch.setattr(denoise, "_STATE_SECONDS", 0)
    ui.open("sparse-coding", playing=False)
    ui.bench.tabs.show_tab("Denoise")
    shown = ui.bench.tabs.panels["Denoise"]
    Image.fromarray(CLEAN).save(tmp_path / "small.png")
    ui.drop(tmp_path / "small.png", shown)
    return shown


def pixels(image):
    values = np.frombuffer(image.constBits(), np.uint8)
    return values.reshape(image.height(), image.width(), 4)[..., 2].copy()


def psnr(picture):
    return 10 * np.log10(255**2 / np.mean(np.square(picture - CLEAN.astype(float))))


def saved(ui, panel, path):
    panel.save.click()
    ui.answer_with_file(path)
    return path


def paint(ui, panel, *points):
    places = [panel.view.to_widget().map(QPointF(*point)).toPoint() for point in points]
    ui.qtbot.mousePress(panel.view, LEFT, pos=places[0])
    ui.qtbot.mouseMove(panel.view, places[-1])
    ui.qtbot.mouseRelease(panel.view, LEFT, pos=places[-1])
    ui.settle()


def test_the_last_drag_counts_and_what_is_saved_is_what_is_shown(ui, panel, tmp_path):
    for level in (80, 5, 15):
        panel.added.slider.setValue(level)
        ui.qtbot.wait(5)
    ui.settle()
    before, after = pixels(panel.view.before), pixels(panel.view.after)
    assert np.std(before - CLEAN.astype(float)) == pytest.approx(15, rel=0.1)
    assert psnr(after) > psnr(before) + 3
    assert f"{psnr(before):.1f} dB with the noise, and {psnr(after):.1f}" in panel.headline.text()
    assert len(panel.bases.tiles.pictures) == 128
    assert np.array_equal(Image.open(saved(ui, panel, tmp_path / "out.png")), after)


def test_a_noisy_photo_gets_no_psnr_and_keeps_its_depth_and_alpha(ui, panel, tmp_path):
    noise = np.random.default_rng(0).normal(0, 200, (*CLEAN.shape, 4))
    x = (10.0 * CLEAN[..., None] + 2000 + noise).astype(np.uint16)
    (tmp_path / "deep.png").write_bytes(imagecodecs.png_encode(x))
    ui.choose(panel.task, denoise.OWN)
    ui.drop(tmp_path / "deep.png", panel)
    assert "estimated" in panel.headline.text()
    assert "dB" not in panel.headline.text()
    result = tifffile.imread(saved(ui, panel, tmp_path / "out.tif"))
    assert result.dtype == np.uint16
    assert np.array_equal(result, np.dstack([uflviz.denoise(x[..., :3]), x[..., 3]]))


def test_only_painted_pixels_change_and_the_handle_paints_nothing(ui, panel):
    ui.choose(panel.task, denoise.PAINT)
    paint(ui, panel, (10.5, 20.5), (70.5, 20.5))
    rows, columns = np.nonzero(pixels(panel.view.after) != CLEAN)
    assert 17 <= rows.min() < rows.max() <= 23
    assert 7 <= columns.min() < 15 < 65 < columns.max() <= 73
    paint(ui, panel, (40, 30), (20, 30))
    assert (len(panel.strokes), panel.view.divider) == (1, pytest.approx(0.25, abs=0.01))
    ui.qtbot.keyClick(panel.view, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    panel.undo.trigger()
    assert len(panel.strokes) == 1
    panel.wipe.click()
    ui.settle()
    assert np.array_equal(pixels(panel.view.after), CLEAN)


def test_a_large_photo_is_shown_in_part_and_saved_whole(ui, panel, tmp_path, monkeypatch):
    monkeypatch.setattr(restoration, "_WHOLE_PIXELS", 1000)
    monkeypatch.setattr(restoration, "_PART", (20, 30))
    ui.choose(panel.task, denoise.PAINT)
    ui.drop(panel.path, panel)
    ui.click(panel.overview, panel.overview.to_widget().map(QPointF(79, 59)))
    ui.settle()
    assert np.array_equal(pixels(panel.view.before), CLEAN[40:, 50:])
    paint(ui, panel, (55.5, 45.5))
    changed = np.argwhere(np.array(Image.open(saved(ui, panel, tmp_path / "out.png"))) != CLEAN)
    assert 0 < np.abs(changed - (45, 55)).max() <= 3


def test_any_picture_of_a_stack_is_shown_and_all_are_saved(ui, panel, tmp_path):
    noise = np.random.default_rng(0).normal(0, 12, (3, 2, 30, 40))
    stack = (CLEAN[:30, :40] / 2 + 60 + noise).astype(np.uint8)
    tifffile.imwrite(tmp_path / "stack.tif", stack, imagej=True, metadata={"axes": "TCYX"})
    ui.choose(panel.task, denoise.OWN)
    ui.drop(tmp_path / "stack.tif", panel)
    ui.slide(panel.picture.slider, 3)
    ui.settle()
    assert np.array_equal(pixels(panel.view.before), stack[2, 0])
    result = tifffile.imread(saved(ui, panel, tmp_path / "out.tif"))
    for given, restored in zip(stack, result, strict=True):
        assert np.array_equal(np.dstack(restored), uflviz.denoise(np.dstack(given)))
    ui.drop(tmp_path / "small.png", panel)
    assert not panel.picture.isVisible()


def test_bad_files_get_one_message(ui, panel, tmp_path):
    (tmp_path / "text.png").write_text("no picture")
    np.save(tmp_path / "row.npy", np.arange(9))
    np.save(tmp_path / "nan.npy", CLEAN * np.nan)
    for name in ("text.png", "row.npy", "nan.npy"):
        ui.session.said.emit("", "note")
        ui.drop(tmp_path / name, panel)
        assert ui.message
        assert panel.photos.currentText() == "small.png"
    np.save(tmp_path / "tiny.npy", CLEAN[:5])
    ui.drop(tmp_path / "tiny.npy", panel)
    assert "smaller than a patch" in panel.step.text()


def test_hiding_stops_the_work_and_showing_resumes_it(ui, panel):
    earlier = panel.headline.text()
    panel.added.slider.setValue(30)
    ui.tab("Filters")
    assert panel.headline.text() == earlier
    ui.tab("Denoise")
    assert panel.headline.text() != earlier
    assert "after denoising" in panel.headline.text()
    ui.open("pca")
    assert ui.bench.tabs.current.title == "Filters"
    controls = [c for c in panel.findChildren(QWidget) if c.focusPolicy() & Qt.FocusPolicy.TabFocus]
    named = [c for c in controls if c.window() is ui.window]
    assert len(named) > 10
    assert all(each.toolTip() and each.accessibleName() for each in named)
