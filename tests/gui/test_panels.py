import numpy as np
from PySide6.QtCore import QPoint, Qt
from small_runs import small_run

from uflviz.analysis.pages import Table


def draw_a_one(ui, pad):
    x, left = pad.width() // 2, Qt.MouseButton.LeftButton
    ui.qtbot.mousePress(pad, left, pos=QPoint(x + 4, 15))
    ui.qtbot.mouseMove(pad, QPoint(x - 4, pad.height() - 15))
    ui.qtbot.mouseRelease(pad, left)
    ui.settle()


def test_stepping_follows_the_keys_and_leaves_training_alone(ui):
    run = ui.open("rbm", playing=False)
    stepper = ui.tab("Step through")
    for key, index in ((Qt.Key.Key_Right, 1), (Qt.Key.Key_Right, 2), (Qt.Key.Key_Left, 1)):
        ui.qtbot.keyClick(stepper, key)
        assert stepper.caption.text() == stepper.frames[index].caption
    assert ui.bench.preview.mosaic.lit.shape == (9,)
    ui.bench.transport.play.trigger()
    ui.settle()
    assert stepper.index == 1
    assert np.array_equal(run.filters, small_run("rbm").train().filters)


def test_a_gibbs_chain_starts_from_the_drawing(ui):
    ui.open("rbm")
    stepper = ui.tab("Step through")
    ui.choose(stepper.input.start, "From a drawing")
    draw_a_one(ui, stepper.input.pad)
    first = stepper.frames[0].columns[0].tiles.pictures[0]
    assert first[14, 13:15].max() > 0.9
    assert not first[:, :8].any()


def test_a_click_on_a_tile_inspects_it_wherever_it_is_sorted_to(ui):
    ui.open()
    filters = ui.tab("Filters")
    ui.choose(filters.order, "activity")
    ui.settle()
    ui.click(filters.view, filters.view.tile_area(0).center())
    ui.settle()
    busiest = ui.session.scene.activations.mean(0).argmax()
    shown = ui.bench.tabs.panels["Unit"].page.page.rows[0][0]
    assert ui.bench.tabs.current.title == "Unit"
    assert np.array_equal(shown.pictures[0], ui.run.filters[busiest])


def test_the_window_offers_the_gradient_check(ui):
    ui.open()
    ui.window.check_gradient.trigger()
    ui.settle()
    page = ui.bench.tabs.panels["Analysis"].page.page
    assert isinstance(page.rows[0][0], Table)
    assert "The gradients agree" in page.caption


def test_the_classifier_reads_the_pad_and_opens_a_cell(ui):
    run = ui.open("softmax", examples=3000, iterations=30)
    panel = ui.tab("Classify")
    assert panel.confusion.accuracy == run.results()["test_accuracy"]
    draw_a_one(ui, panel.pad)
    assert panel.guesses[0][0].text().startswith("1 ")
    ui.click(panel.matrix, panel.matrix.area(4, 9).center())
    title = f"{panel.confusion.counts[4, 9]} examples of class 4 classified as 9"
    assert panel.examples.picture.accessibleName() == title


def test_choosing_a_stage_shows_its_filters_and_curves(ui):
    run = ui.open("stacked-autoencoder", hidden=(9, 4))
    assert f"{run.results()['test_accuracy']:.1%}" in ui.bench.stages.buttons[-1].text()
    ui.click(ui.bench.stages.buttons[1])
    ui.settle()
    assert ui.session.scene.filters.shape == (4, 28, 28)
    assert "sparsity" in ui.bench.curves.values


def test_a_pinned_run_stands_beside_the_next(ui):
    ui.open()
    panel = ui.tab("Compare")
    panel.pin_current()
    ui.type_into("beta", "1")
    ui.type_into("hidden", "4")
    ui.settle()
    mosaics, details = panel.page.page.rows
    assert [len(tiles.pictures) for tiles in mosaics] == [9, 4]
    assert details[-1].rows == [("Sparsity weight β", "3", "1"), ("Hidden units", "9", "4")]
    panel.pin(small_run("rbm").train())
    ui.settle()
    mosaics, details = panel.page.page.rows
    assert [tiles.pictures.shape[1] for tiles in mosaics] == [8, 28, 8]
    assert [list(tiles.names) for tiles in details[:2]] == [["input", "A", "C"], ["input", "B"]]
    assert ("Shape of an example", "8 × 8", "28 × 28", "8 × 8") in details[-1].rows


def test_a_sweep_fills_its_grid_and_a_cell_opens(ui):
    ui.open()
    panel = ui.tab("Sweep")
    assert [setting.currentText() for setting, _ in panel.axes] == [
        "Sparsity weight β",
        "Weight decay λ",
    ]
    for (_, values), text in zip(panel.axes, ("0,2", "1e-4"), strict=True):
        values.setText(text)
    panel.start()
    ui.settle()
    ui.click(panel.cells[1])
    ui.settle()
    assert np.array_equal(ui.run.filters, small_run("sparse-autoencoder", beta=2).train().filters)


def test_a_sweep_shades_the_good_cells_and_not_the_dead_ones(ui):
    ui.open(iterations=60, examples=2000)
    panel = ui.tab("Sweep")
    for (_, values), text in zip(panel.axes, ("3", "1e-4 0.5"), strict=True):
        values.setText(text)
    panel.start()
    ui.settle()
    assert panel.shade_by.currentText() == "edge detectors"
    for result in ("edge detectors", "dead units"):
        ui.choose(panel.shade_by, result)
        assert [cell.shade for cell in panel.cells] == [1, 0]


def test_presenting_fills_the_screen_with_any_tab_the_curves_and_the_live_sliders(ui):
    ui.open()
    analysis = ui.tab("Analysis")
    ui.window.present.trigger()
    ui.settle()
    controls = ui.bench.settings.controls
    assert [name for name in controls if controls[name].isVisible()] == ["beta", "lambda", "rho"]
    assert ui.window.isFullScreen() and analysis.isVisible() and ui.bench.curves.chart.isVisible()
    ui.until(lambda: ui.bench.curves.values["cost"].font().pixelSize() > 17)
    assert ui.tab("Explain").isVisible()
    ui.qtbot.keyClick(ui.window, Qt.Key.Key_Escape)
    assert not ui.window.isFullScreen() and ui.window.menus.isVisible()
    assert ui.bench.curves.isVisible()


def test_a_presentation_goes_on_through_the_gallery_and_shows_an_rbms_samples(ui):
    ui.window.present.trigger()
    ui.open()
    assert not ui.bench.preview.isVisible()
    ui.window.back.trigger()
    assert ui.window.gallery.isVisible() and ui.window.isFullScreen()
    ui.open("rbm")
    preview = ui.bench.preview
    assert ui.window.isFullScreen() and preview.strip.isVisible() and preview.strip.picture.tiles
    ui.window.present.trigger()
    ui.settle()
    assert preview.diagram.isVisible() and preview.strip.isVisible()


def test_a_presentation_ends_with_the_full_screen_but_survives_minimising(ui):
    ui.open(playing=False)
    ui.window.present.trigger()
    ui.until(lambda: ui.window.property("large"))
    ui.window.showMinimized()
    assert ui.window.present.isChecked()
    ui.window.showNormal()
    assert not ui.window.present.isChecked() and ui.window.menus.isVisible()
    ui.until(lambda: not ui.window.property("large"))


def test_the_tiles_keep_their_places_when_the_headline_grows(ui):
    ui.open()
    view = ui.bench.tabs.filters.view
    columns, height = view.mosaic.grid.columns, view.height()
    ui.bench.verdict.setMinimumHeight(ui.bench.verdict.height() + height // 2)
    ui.until(lambda: view.height() < height)
    assert view.mosaic.grid.columns == columns


def test_a_hidden_panel_hears_nothing_of_the_run_before(ui):
    ui.open("softmax")
    panel, heard = ui.tab("Classify"), []
    ui.tab("Filters")
    panel.job.ask(lambda: "stale", heard.append)
    ui.session.open(small_run("pca").train())
    ui.settle()
    assert not heard


def test_going_back_while_a_control_has_the_focus(ui):
    ui.open(playing=False)
    ui.window.activateWindow()
    ui.bench.timeline.slider.setFocus()
    ui.until(ui.bench.timeline.slider.hasFocus)
    ui.window.back.trigger()
    assert ui.window.gallery.isAncestorOf(ui.window.focusWidget())
