"""Remakes the README's pictures from the sample portraits, with the product's own drawing code.

    python -m tests.benchmarks.readme_pictures

The window shows each stage's real time, so run this on a quiet machine.
"""

import shutil

from PIL import Image
from PySide6.QtTest import QTest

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


def main():
    with scratch_home() as scratch:
        folder = shutil.copytree(SAMPLES, scratch / "Samples", ignore=shutil.ignore_patterns(".*"))
        with window_on(folder, (1366, 820)) as window:
            Image.fromarray(window_picture(window)).save(IMAGES / "window.png", optimize=True)
            # Tilted, so that there is something for the last stage to put upright.
            tilted, _ = portrait(eye_distance=80, degrees=-18, size=(430, 400))
            walkthrough = Walkthrough(Experiment(Picture(tilted)).run(), dict.fromkeys(STAGES, LayerStyle()))
            save_animation(walkthrough, IMAGES / "walkthrough.gif", 680, rate=6.4, hold=2.2)
    size = sum(path.stat().st_size for path in IMAGES.iterdir()) / 1e6
    print_table(("Pictures", "Size", "Target"), [("window.png and walkthrough.gif", f"{size:.2f} MB", "3 MB")])


if __name__ == "__main__":
    main()
