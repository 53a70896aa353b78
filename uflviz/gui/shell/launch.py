"""Starting the application, or saying in one sentence why it cannot start."""

import ctypes
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from uflviz import process
from uflviz.errors import InputError
from uflviz.run import Run

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_COLLECTION_MS = 2000
_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 fonts-dejavu-core libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0"
)


def launch(make: Callable[[], Run] | None) -> int:
    """Show the window until it is closed: on the gallery, or on the run that `make` returns.

    If `make` fails, the window closes and its error is raised.
    """
    application = make_application()
    import numpy.ma  # noqa: F401  (NumPy would load it at the first quantile, in mid-frame)
    from PySide6.QtCore import QTimer

    from uflviz.gui.shell.window import Window

    process.stop_automatic_collection()
    collector = QTimer(application, interval=_COLLECTION_MS)
    collector.timeout.connect(process.collect_garbage)
    collector.start()
    window = Window()
    application.aboutToQuit.connect(window.close)
    refusals: list[Exception] = []
    # Closing saves the run, and a second signal only asks for that again.
    with process.on_signals(lambda: QTimer.singleShot(0, window.quit), *process.STOP_SIGNALS):
        if make:
            window.begin_with(make, refusals.append)
        window.show()
        process.favour_painting()
        status = application.exec()
    collector.stop()
    if refusals:
        raise refusals[0]
    return status


def make_application() -> "QApplication":
    """Return the application, or say why Qt cannot start, where it would abort."""
    try:
        from PySide6.QtCore import Qt, QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise InputError(_missing_library(error)) from error

    def instead_of_abort(kind: QtMsgType, context: object, message: str) -> None:
        if kind is QtMsgType.QtFatalMsg:
            # Qt aborts as soon as this returns, so no exception can carry the message.
            print(f"uflviz: {_why_no_window()}", file=sys.stderr, flush=True)
            os._exit(2)

    qInstallMessageHandler(instead_of_abort)
    application = QApplication(["uflviz"])
    qInstallMessageHandler(None)
    application.setStyle("Fusion")  # the one style that obeys our palettes on every system
    # On macOS, Tab would otherwise stop only at text boxes and lists.
    application.styleHints().setTabFocusBehavior(Qt.TabFocusBehavior.TabFocusAllControls)
    return application


def _why_no_window() -> str:
    from PySide6.QtCore import QLibraryInfo

    display = os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    plugins = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
    for plugin in plugins.glob("platforms/libqxcb.so") if display else ():
        try:
            ctypes.CDLL(str(plugin))
        except OSError as error:
            return _missing_library(error)
    trouble = f"The display {display} does not answer" if display else "There is no display"
    return (
        f"{trouble}, so start uflviz from a desktop or through `ssh -X`, "
        "or train without a window: `uflviz train EXPERIMENT --out DIR`."
    )


def _missing_library(error: Exception) -> str:
    name = re.search(r"lib[\w.+-]+\.so[\d.]*", str(error))
    if name is None:
        return f"Qt does not load ({error}), so install PySide6-Essentials again."
    return (
        f"The window needs the system library {name[0]}, so install it; on Debian or Ubuntu, "
        f"run `sudo apt install {_DEBIAN_PACKAGES}`."
    )
