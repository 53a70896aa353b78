"""Questions for the user. None blocks: training and the screen go on behind them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QLabel, QWidget


def present(dialog: QDialog) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.open()


def ask_to_open(
    parent: QWidget, title: str, chosen: Callable[[Path], object], folder: bool = False
) -> None:
    dialog = QFileDialog(parent, title)
    dialog.setFileMode(dialog.FileMode.Directory if folder else dialog.FileMode.ExistingFile)
    dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    present(dialog)


def ask_to_save(
    parent: QWidget, name: str, kinds: Mapping[str, str], chosen: Callable[[Path], object]
) -> None:
    """`kinds` describes each suffix. The dialog asks before it replaces a file."""
    dialog = QFileDialog(parent, "Export")
    dialog.setAcceptMode(dialog.AcceptMode.AcceptSave)
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog.setNameFilters(list(suffixes))
    dialog.selectNameFilter(next(text for text, own in suffixes.items() if name.endswith(own)))
    # The dialog adds the suffix itself, so the name that it asks about is the one written.
    dialog.setDefaultSuffix(Path(name).suffix)
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(suffixes[text]))
    dialog.selectFile(name)
    dialog.fileSelected.connect(lambda path: chosen(Path(path)))
    present(dialog)


def ask_to_choose(
    parent: QWidget, question: str, options: Sequence[str], chosen: Callable[[str], object]
) -> None:
    dialog = QInputDialog(parent)
    dialog.setWindowTitle("Choose")
    dialog.setLabelText(question)
    dialog.setComboBoxItems(options)
    for text in dialog.findChildren(QLabel):
        text.setTextFormat(Qt.TextFormat.PlainText)
        text.setWordWrap(True)
    dialog.textValueSelected.connect(chosen)
    present(dialog)
