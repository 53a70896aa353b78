"""Questions for the user. None blocks: training and the screen go on behind them."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QLabel, QMessageBox, QWidget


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
    """Ask for a path, and before replacing a file. `kinds` describes each suffix."""
    dialog = QFileDialog(parent, "Save")
    dialog.setAcceptMode(dialog.AcceptMode.AcceptSave)
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog.setNameFilters(list(suffixes))
    dialog.selectNameFilter(next(text for text, own in suffixes.items() if name.endswith(own)))
    dialog.selectFile(name)

    def selected(text: str) -> None:
        # Not `setDefaultSuffix`: Qt adds that after a GTK or portal dialog has looked for the file.
        typed = Path(text)
        suffix = suffixes.get(dialog.selectedNameFilter(), Path(name).suffix)
        path = typed if typed.suffix else typed.with_name(typed.name + suffix)
        if path != typed and path.exists():
            _ask_to_replace(parent, path, chosen)
        else:
            chosen(path)

    dialog.fileSelected.connect(selected)
    present(dialog)


def _ask_to_replace(parent: QWidget, path: Path, chosen: Callable[[Path], object]) -> None:
    answer = QMessageBox.StandardButton
    question = QMessageBox(parent, text=f"{path.name} exists. Replace it?")
    question.setTextFormat(Qt.TextFormat.PlainText)
    question.setStandardButtons(answer.Yes | answer.No)
    question.setDefaultButton(answer.No)
    question.button(answer.Yes).clicked.connect(lambda: chosen(path))
    present(question)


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


def dropped_paths(event: QDropEvent) -> list[Path]:
    """Return the dropped files. The drop counts as a copy, since after a move they are deleted."""
    paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
    event.setDropAction(Qt.DropAction.CopyAction)
    event.setAccepted(bool(paths))
    return paths
