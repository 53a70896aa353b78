"""The menu bar, Help, and what the window remembers."""

from collections import Counter

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QDialog, QLabel

from uflviz.gui.widgets import theme


def listed(ui):
    menus = ui.window.menus.named.values()
    return [each for menu in menus for each in menu.actions() if not each.isSeparator()]


def test_each_action_is_described_and_no_two_share_a_key(ui):
    keys = Counter(key.toString() for each in listed(ui) for key in each.shortcuts())
    assert max(keys.values()) == 1
    assert {"F1", "F5", "Ctrl+R", "Ctrl+1", "Ctrl+E"} <= set(keys)
    assert all(len(each.toolTip()) > 15 for each in listed(ui))
    own = [each for each in ui.window.findChildren(QAction) if each.parent() is ui.window]
    assert set(own) <= set(listed(ui))


def test_actions_are_enabled_only_for_a_run_that_they_suit(ui):
    def enabled():
        return {each.text() for each in listed(ui) if each.isEnabled()}

    assert {"Help", "Open a file…", "Present"} <= enabled()
    assert not enabled() & {"Restart", "Filters"}
    ui.open(playing=False)
    assert {"Restart", "Compare", "Sweep", "Present"} <= enabled()
    assert "Classify" not in enabled()


def test_keys_work_while_presenting_hides_the_menus(ui):
    run = ui.open(playing=False)
    ui.window.present.trigger()
    ui.window.activateWindow()
    ui.until(ui.window.isActiveWindow)
    ui.qtbot.keyClick(ui.window, Qt.Key.Key_K, Qt.KeyboardModifier.ControlModifier)
    ui.settle()
    assert run.state.step == 1


def test_another_example_has_its_key_on_every_tab(ui):
    ui.open(playing=False)
    ui.window.activateWindow()
    ui.until(ui.window.isActiveWindow)
    first = ui.session.selection.example
    for count, title in enumerate(("Filters", "Network", "Step through"), 1):
        ui.qtbot.keyClick(ui.tab(title), Qt.Key.Key_J, Qt.KeyboardModifier.ControlModifier)
        assert ui.session.selection.example == first + count


def test_a_preset_can_be_chosen_while_presenting(ui):
    ui.open("pca")
    ui.window.present.trigger()
    assert ui.bench.preset.isVisible()
    ui.choose(ui.bench.preset, ui.bench.preset.itemText(1))
    ui.settle()
    assert ui.run.preset == ui.run.experiment.presets[1].name and ui.window.isFullScreen()


def test_help_lists_the_keys_and_about_gives_the_version(ui):
    for opener, expected in ((ui.window.help, "Ctrl+Shift+O"), (ui.window.about, "uflviz 0.")):
        opener.trigger()
        dialog = ui.dialog(QDialog)
        assert any(expected in each.text() for each in dialog.findChildren(QLabel))
        dialog.accept()


def test_the_next_window_has_the_same_height_and_theme(ui, qtbot):
    ui.window.resize(1024, 611)
    ui.window.dark.trigger()
    ui.open(playing=False)
    ui.window.present.trigger()
    ui.window.close()
    again = type(ui.window)()
    qtbot.addWidget(again)
    assert (again.height(), again.isFullScreen(), theme.colours()) == (611, False, theme.DARK)
    again.close()
