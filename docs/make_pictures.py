"""Make the gallery's cards, the README's animation and the manual's pictures with the product.

    python docs/make_pictures.py [cards] [figures] [screens]

The screens need a display, or Xvfb.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEventLoop, QTimer

import uflviz
from uflviz import methods
from uflviz.gui.playback.worker import Job
from uflviz.gui.shell.data_dialog import DataDialog
from uflviz.gui.shell.launch import make_application
from uflviz.gui.shell.window import Window
from uflviz.reports.cards import card_png

DOCS = Path(__file__).parent


def make_cards():
    for experiment in methods.every():
        (DOCS.parent / f"resources/cards/{experiment.name}.png").write_bytes(card_png(experiment))


def make_figures():
    """Make the pictures that the pages' first examples write."""
    pictures, time = DOCS / "pictures", np.linspace(0, 1, 50)
    pulses = np.exp(-(((time - np.random.default_rng(0).uniform(0.3, 0.7, (500, 1))) / 0.1) ** 2))
    uflviz.train("pca", data=pulses, hidden=5).export(pictures / "pulses.png")
    uflviz.train("sparse-autoencoder").figure(pictures / "figure.png", 8.5, [0, 3, 6, 11])
    uflviz.train(DOCS / "k_sparse_autoencoder.py").export(pictures / "k-sparse.png")
    with tempfile.TemporaryDirectory() as folder:
        uflviz.sweep("sparse-autoencoder", {"lambda": [1e-5, 1e-4], "beta": [0, 1, 3]}, folder)
        shutil.copy(Path(folder) / "sweep.png", pictures)
    for name in ("pulses", "figure", "k-sparse"):
        with Image.open(path := pictures / f"{name}.png") as picture:
            picture.thumbnail((408, 408))
            picture.save(path)


def grab(window, dialog=None):
    """Return a picture of the window or of its dialog, once it has nothing left to do."""
    calm = 0
    while calm < 7:  # long enough for the diagram to fade from one frame to the next
        loop = QEventLoop()
        QTimer.singleShot(40, loop.quit)
        loop.exec()
        busy = window.session.playback.busy or any(job.busy for job in window.findChildren(Job))
        calm = 0 if busy else calm + 1
    return Image.fromqpixmap((window.findChild(dialog) if dialog else window).grab()).convert("RGB")


def animation(window):
    """Film edges that form, vanish under a large lambda and return, and then the diagram."""
    session, frames = window.session, []

    def film(*strides):
        for stride in strides:
            for _ in range(stride):
                if not session.run.finished:
                    session.run.step()  # safe here, since the window's own thread is paused
            frames.append(grab(window))

    session.open(uflviz.start("sparse-autoencoder"), playing=False)
    frames.append(grab(window))
    film(*[1] * 12, 2, 2, 3, 3, 4, 6, 10, 20, 400, 0, 0, 0)
    for value, strides in (
        (1e-3, (2, 4, 8)),
        (0.02, (2, 4, 30, 0)),
        (1e-4, (1, 2, 2, 3, 4, 6, 12, 400)),
    ):
        session.run.steer(lambda_=value)
        film(*strides)
    window.workbench.tabs.show_tab("Network")
    frames += [grab(window)] * 4
    place = session.scene.patch_place(session.selection.probe)
    for moved in (*range(-1, 7), *range(5, -7, -1), *range(-5, 1)):  # the patch is dragged
        session.selection.patch = place[0], place[1], abs(place[2] - moved)
        frames.append(grab(window))
    session.selection.patch = None
    # With one palette and no dithering, each frame stores only the pixels that have changed.
    sample = Image.fromarray(np.concatenate([frames[0], frames[len(frames) // 2], frames[-1]]))
    palette = sample.quantize(128, Image.Quantize.MAXCOVERAGE)
    greys = np.linspace(0, 255, 52).astype(int).repeat(3).tolist()  # or the filters are tinted
    palette.putpalette([*greys, *sample.quantize(64).getpalette(), *palette.getpalette()])
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    durations = [220] * (len(frames) - 1) + [2500]
    path = DOCS / "pictures/window.gif"
    frames[0].save(path, save_all=True, append_images=frames[1:], duration=durations, loop=0)


def make_screens():
    application = make_application()
    window = Window()
    window.resize(1280, 720)
    window.show()
    session, tabs = window.session, window.workbench.tabs
    session.playback.set_pace(0)

    def save(name, dialog=None, box=None):
        picture = grab(window, dialog).crop(box).quantize(256, dither=0)
        picture.save(DOCS / f"pictures/{name}.png", optimize=True)

    save("gallery")
    animation(window)
    tabs.show_tab("Network")
    grab(window)
    view = tabs.panels["Network"].view
    view.point_at([*view.canvas.units][1])
    save("network")
    tabs.show_tab("Unit")
    save("unit")
    solution = (DOCS.parent / "tests/exchange/solutions/exercises.py").read_text("utf-8")
    mine = Path(os.environ["UFLVIZ_HOME"]) / "mine.py"
    mine.write_text(solution.replace("W2.T @ d3 + push", "W2.T @ d3"), "utf-8")
    tabs.show_tab("Check my code")
    tabs.panels["Check my code"].take(mine)
    save("my-code", box=(274, 70, 1270, 340))
    window.imports.take(DOCS.parent / "resources/photos")
    save("preview", DataDialog)
    window.findChild(DataDialog).reject()
    session.open(uflviz.start("sparse-coding"), playing=False)
    grab(window)
    tabs.show_tab("Denoise")
    save("denoise")
    window.dark.trigger()
    session.open(uflviz.train("rbm"))
    tabs.show_tab("Step through")
    grab(window)
    tabs.panels["Step through"].go(17)
    save("stepper")
    window.close()
    application.quit()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["UFLVIZ_HOME"] = home  # keeps the user's recent runs out of the pictures
        for part in sys.argv[1:] or ("cards", "figures", "screens"):
            {"cards": make_cards, "figures": make_figures, "screens": make_screens}[part]()
