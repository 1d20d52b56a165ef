"""Remakes the manual's pictures from the sample portraits, with the product's own drawing code.

    python -m tests.benchmarks.readme_pictures

The window shows each stage's real time, so run this on a quiet machine.
"""

import shutil

from PIL import Image
from PySide6.QtTest import QTest

import faceloupe
from faceloupe.core.base.resources import SAMPLES
from faceloupe.gui.figures.animation import save_animation
from faceloupe.gui.figures.stills import Figure
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.drawing_cache import LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.tasks.workers import any_busy
from faceloupe.gui.widgets.canvas.picture import Picture
from tests.benchmarks.desktop import print_table, scratch_home, wait_until, window_on
from tests.data import ROOT, portrait

IMAGES = ROOT / "docs" / "images"
CHIN = 8  # of the 68
STAGES = ("depth", "landmarks", "pca", "mirror", "aligned")


def window_picture(window):
    session = window.session
    wait_until(lambda: window.view.layers and not any_busy())
    window.registry["confirm"].trigger()
    wait_until(lambda: session.selection.face and session.navigation.picture and not any_busy())
    window.registry["stages"].trigger()
    selection = window.view.layers.selection
    selection.show_only(["pca"])
    wait_until(lambda: selection.overview and not any_busy())
    window.view.canvas.zoom_to(selection.drawings.drawing("pca").view_rect.span, margin=0.02)
    window.status.notice.clear()
    QTest.qWait(300)  # for the layouts to settle
    return Figure(window.size(), lambda painter: painter.drawPixmap(0, 0, window.grab())).pixels()


def save_window(window, name):
    wait_until(lambda: not any_busy())
    window.status.notice.clear()
    QTest.qWait(600)  # for the layouts and the thumbnails to settle
    wait_until(lambda: not any_busy())
    pixels = Figure(window.size(), lambda painter: painter.drawPixmap(0, 0, window.grab())).pixels()
    Image.fromarray(pixels).save(IMAGES / f"{name}.jpg", quality=88, subsampling=0)


def tutorial_pictures(window):
    session = window.session
    view = window.view
    wait_until(lambda: view.layers and session.selection.face and not any_busy())
    view.layers.selection.show_only([])
    view.canvas.zoom_to_face()
    save_window(window, "tutorial-label")

    window.views.switch_to("Inspect")
    wait_until(lambda: window.view.selection.overview and not any_busy())
    window.view.show_stage("depth")
    save_window(window, "tutorial-inspect")

    window.views.switch_to("Label")
    view.edit_scheme(True)
    (face,) = faceloupe.detect(session.navigation.picture.pixels, scheme="ibug68")
    view.scheme_panel.editor.add_at(face.points[CHIN])
    wait_until(lambda: len(session.scheme) == 6 and not any_busy())
    view.scheme_panel.editor.rename(session.scheme.ids[-1], "Chin")
    save_window(window, "tutorial-scheme")


def main():
    with scratch_home() as scratch:
        folder = shutil.copytree(SAMPLES, scratch / "Samples", ignore=shutil.ignore_patterns(".*"))
        with window_on(folder, (1366, 820)) as window:
            Image.fromarray(window_picture(window)).save(IMAGES / "window.png", optimize=True)
            # Tilted, so that there is something for the last stage to put upright.
            tilted, _ = portrait(eye_distance=80, degrees=-18, size=(430, 400))
            walkthrough = Walkthrough(Experiment(Picture(tilted)).run(), dict.fromkeys(STAGES, LayerStyle()))
            save_animation(walkthrough, IMAGES / "walkthrough.gif", 680, rate=6.4, hold=2.2)
    with scratch_home() as scratch:
        folder = shutil.copytree(SAMPLES, scratch / "Samples", ignore=shutil.ignore_patterns(".*"))
        with window_on(folder, (1280, 700)) as window:
            tutorial_pictures(window)
    size = sum((IMAGES / name).stat().st_size for name in ("window.png", "walkthrough.gif")) / 1e6
    print_table(("Pictures", "Size", "Target"), [("window.png and walkthrough.gif", f"{size:.2f} MB", "3 MB")])


if __name__ == "__main__":
    main()
