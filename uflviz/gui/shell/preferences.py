"""What the window remembers from one start to the next: its size, and light or dark."""

from PySide6.QtCore import QByteArray, QSettings

from uflviz.runs import recent


class Preferences:
    """They are kept beside the recent runs. If that folder is read-only, nothing is remembered."""

    def __init__(self) -> None:
        self._file = QSettings(
            str(recent.folder().with_name("window.ini")), QSettings.Format.IniFormat
        )

    @property
    def geometry(self) -> QByteArray:
        stored = self._file.value("geometry")
        return stored if isinstance(stored, QByteArray) else QByteArray()

    @property
    def theme(self) -> str:
        """It is "light" or "dark" once the user has chosen, and until then follows the system."""
        return str(self._file.value("theme", "system"))

    def store(self, **values: object) -> None:
        for name, value in values.items():
            self._file.setValue(name, value)

    def write(self) -> None:
        """Write them now. Otherwise Qt does so when it is next idle."""
        self._file.sync()
