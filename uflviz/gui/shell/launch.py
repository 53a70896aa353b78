"""Starting the application, or saying in one sentence why it cannot start."""

import ctypes
import gc
import os
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from uflviz.errors import InputError
from uflviz.run import Run

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

_DEBIAN_PACKAGES = (
    "libegl1 libgl1 libglib2.0-0 libfontconfig1 libdbus-1-3 fonts-dejavu-core libxkbcommon-x11-0 "
    "libxcb-cursor0 libxcb-icccm4 libxcb-image0 libxcb-keysyms1 libxcb-render-util0 libxcb-shape0"
)


def launch(make: Callable[[], Run] | None) -> int:
    """Show the window until it is closed: on the gallery, or on the run that `make` gives.

    If `make` fails, the window closes and its error is raised.
    """
    application = make_application()
    import numpy.ma  # noqa: F401  (NumPy would load it at the first quantile, in mid-frame)
    from pyqtgraph.util.garbage_collector import GarbageCollector
    from PySide6.QtCore import QTimer

    from uflviz.gui.shell.window import Window

    # A collection in a worker thread could destroy a widget there, which crashes Qt.
    collector = GarbageCollector(interval=2.0)
    window = Window()
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.quit))
    signal.signal(signal.SIGTERM, lambda *_: QTimer.singleShot(0, window.quit))
    application.aboutToQuit.connect(window.close)
    refusals: list[Exception] = []
    if make:
        window.begin_with(make, refusals.append)
    window.show()
    gc.freeze()  # so that later collections skip all that start-up made
    sys.setswitchinterval(0.0002)  # a paint takes the GIL many times, and must not wait 5 ms each
    status = application.exec()
    collector.timer.stop()
    if refusals:
        raise refusals[0]
    return status


def make_application() -> "QApplication":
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
