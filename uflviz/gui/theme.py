"""The light and dark looks, and the large type of a presentation."""

from dataclasses import asdict, dataclass
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from uflviz.bundled import resource

ASIDE = 330  # pixels: the width of the right column, and of the messages that float over it
_TYPE_SCALE = {"small": 12, "body": 13, "title": 17, "display": 26}  # pixels


@dataclass(frozen=True)
class Colours:
    ground: str
    surface: str
    line: str
    text: str
    muted: str
    faint: str
    accent: str
    tint: str
    alarm: str
    fill: str = "#0b6fc2"  # behind white text
    pressed: str = "#095a9e"


LIGHT = Colours(
    "#f3f5f8",
    "#ffffff",
    "#dde1e8",
    "#1b2230",
    "#596374",
    "#a3abb8",
    "#0b6fc2",
    "#e6f1fb",
    "#fde8e2",
)
DARK = Colours(
    "#121519",
    "#1c2027",
    "#323945",
    "#e6e9ee",
    "#9ca6b5",
    "#626c7b",
    "#55aaf2",
    "#1f3347",
    "#4a2620",
)


INK = QColor(LIGHT.text)  # icons hold this very object, so they follow a change of look


def system_is_dark() -> bool:
    return QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark


def colours() -> Colours:
    """Those in force, for widgets that paint themselves."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def apply(window: QWidget, dark: bool, type_scale: float = 1.0) -> None:
    chosen = DARK if dark else LIGHT
    palette = QPalette(QColor(chosen.surface), QColor(chosen.ground))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.Text, role.WindowText, role.ButtonText), chosen.text),
        ((role.Base,), chosen.surface),
        ((role.Highlight, role.Accent), chosen.fill),
        ((role.HighlightedText,), "white"),
        ((role.PlaceholderText,), chosen.faint),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    QApplication.setPalette(palette)
    INK.setRgb(QColor(chosen.text).rgb())
    sizes = {name: f"{round(size * type_scale)}px" for name, size in _TYPE_SCALE.items()}
    sheet = Template(resource("theme.qss").read_text(encoding="utf-8"))
    icons = resource("icons").as_posix()
    window.setStyleSheet(
        sheet.substitute(asdict(chosen), icons=icons, notice=f"{ASIDE - 2}px", **sizes)
    )
