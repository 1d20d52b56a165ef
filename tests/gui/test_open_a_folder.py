import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QPushButton

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.images import write_image
from faceloupe.gui.app import opening
from faceloupe.gui.views.panels.status_style import summary
from faceloupe.gui.widgets import system_libraries
from tests.data import ROOT, SAMPLE_POINTS, faceloupe, labelled_folder, portrait
from tests.gui.hands import LEFT, NO_BUTTON, PLAIN, aim, click, click_button, drag, mouse, pixels_of, press, wheel

LAUNCH = """
import sys
from faceloupe.gui.app.window import Window
from faceloupe.gui.app.application import launch

def show(window, show=Window.show):
    def look():
        if window.session.navigation.picture and not seen:
            seen.append(True)
            print("heavy:", sorted({"numba", "pyqtgraph", "qtawesome"} & early))
        if window.session.selection.faces:
            print(window.session.folder.name, window.session.navigation.file)
            window.close()
    seen, early = [], set(sys.modules)
    window.session.navigation.picture_changed.connect(look)
    from PySide6.QtCore import Qt
    window.session.selection.faces_changed.connect(look, Qt.ConnectionType.QueuedConnection)
    show(window)

Window.show = show
sys.exit(launch(None))
"""


def test_launching_with_no_argument_shows_the_samples_with_landmarks():
    run = subprocess.run([sys.executable, "-c", LAUNCH], cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert (run.returncode, run.stdout.splitlines()[:2]) == (0, ["heavy: []", "Samples astronaut.jpg"]), run.stderr
    assert "Traceback" not in run.stderr


def test_labels_of_the_samples_are_not_written_into_the_install(open_window, settle):
    window = open_window()
    assert window.view.empty.title.text() == "Open a folder of photos"
    click_button(window.view.empty, "Open the samples")
    settle()
    assert np.abs(window.session.selection.face.points - SAMPLE_POINTS["astronaut.jpg"]).max() < 8
    press(window, "Return")
    assert window.session.store.status("astronaut.jpg") is Status.CONFIRMED
    assert not (SAMPLES / ".faceloupe").exists()


def test_a_path_that_is_not_there_is_one_line(tmp_path):
    run = faceloupe(tmp_path / "nothing")
    assert (run.returncode, run.stderr) == (1, f"faceloupe: {tmp_path / 'nothing'}: there is no such file or folder\n")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux leaves these libraries to the user")
def test_a_missing_system_library_is_named_with_its_package(monkeypatch):
    def load(path):
        if "libqxcb" in path:
            raise OSError("libxcb-cursor.so.0: cannot open shared object file: No such file or directory")

    monkeypatch.setattr(system_libraries.ctypes, "CDLL", load)
    for name in ("QT_QPA_PLATFORM", "WAYLAND_DISPLAY", "DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in system_libraries.qt_startup_error()
    monkeypatch.setenv("DISPLAY", ":999")
    assert "libxcb-cursor0" in system_libraries.qt_startup_error().split("apt install")[1].split()
    libraries = ["libEGL.so.1", "libdbus-1.so.3", "libxkbcommon-x11.so.0", "libglib-2.0.so.0"]
    packages = ["libegl1", "libdbus-1-3", "libxkbcommon-x11-0", "libglib2.0-0"]
    assert list(map(system_libraries.debian_package, libraries)) == packages


def test_open_by_menu_by_drop_and_from_the_recent_folders(open_window, faces, tmp_path, monkeypatch, settle):
    window, other = open_window(), labelled_folder(tmp_path / "R&D", 2).root
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(faces.root))
    press(window, "Ctrl+O")
    settle()
    assert window.session.navigation.file == "face-000.png"

    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(other / "face-001.png"))])
    at, actions = QPointF(600, 300), Qt.DropAction.CopyAction | Qt.DropAction.MoveAction
    QApplication.sendEvent(window.windowHandle(), QDragEnterEvent(at.toPoint(), actions, data, LEFT, PLAIN))
    QApplication.sendEvent(window.windowHandle(), QDropEvent(at, actions, data, LEFT, PLAIN))
    settle()
    assert (window.session.folder, window.session.navigation.file) == (other, "face-001.png")
    assert opening.recent_folders() == [other, faces.root]

    recent = next(menu for menu in window.findChildren(QMenu) if menu.title() == "Open recent")
    recent.aboutToShow.emit()
    recent.actions()[1].trigger()
    settle()
    assert window.session.folder == faces.root
    assert window.session.store.save_status.editable


def test_page_in_natural_order_by_key_and_by_the_list(open_window, tmp_path, settle):
    for number in (10, 2, 1):
        write_image(tmp_path / f"{number}.png", np.full((40, 60), 20 * number, np.uint8))
    window = open_window(tmp_path)
    for key, number in (("D", 2), ("D", 10), ("D", 10), ("A", 2), ("Home", 1), ("End", 10)):
        press(window, key)
        assert window.session.navigation.file == f"{number}.png"
    images = window.view.images.list
    click(images.viewport(), images.rectangle_of(1).center().toTuple())
    settle()
    assert window.session.navigation.file == "2.png"
    assert pixels_of(window.view.canvas)[300, 400].tolist() == [40, 40, 40]


def test_zoom_about_the_cursor_pan_and_fit(window):
    canvas = window.view.canvas
    fitted, corner = canvas.zoom, np.array([20.0, 30.0])
    place = canvas.to_widget(corner)
    wheel(canvas, place, 3)
    assert canvas.zoom > 1.5 * fitted
    assert canvas.to_widget(corner) == pytest.approx(place)
    drag(canvas, place, place + np.array([50, 20]))
    assert canvas.to_widget(corner) == pytest.approx(place + np.array([50, 20]))
    assert not window.session.labels.can_undo
    press(window, "Ctrl+F")
    assert canvas.zoom == pytest.approx(fitted)
    press(window, "Ctrl+0")
    assert canvas.zoom == pytest.approx(1)


def test_a_large_photo_shows_a_preview_and_then_its_own_pixels(open_window, tmp_path, settle):
    rgb, points = portrait(eye_distance=300, size=(2000, 1500))
    write_image(tmp_path / "large.jpg", rgb)
    window, seen = open_window(), []
    session = window.session
    session.navigation.picture_changed.connect(
        lambda: (
            session.navigation.picture
            and seen.append((session.navigation.picture.size, session.navigation.picture.complete))
        )
    )
    session.open(tmp_path)
    settle()
    assert seen == [((2000, 1500), False), ((2000, 1500), True)]
    assert np.abs(session.selection.face.points - points).max() < 50


def test_an_unreadable_image_says_why_and_the_rest_work(open_window, faces, settle):
    name = "face-000<b>&.jpg"
    (faces.root / name).write_bytes(b"")
    window = open_window(faces.root / name)
    assert window.view.empty.isVisible()
    assert window.view.empty.text.text() == f"{name}: the file is empty"
    assert window.view.empty.text.textFormat() == Qt.TextFormat.PlainText
    assert summary(window.session, name)[0] == "Unreadable: the file is empty"
    press(window, "Return", "D")
    settle()
    press(window, "Shift+Return")
    assert list(window.session.store.statuses().values()) == [Status.CONFIRMED]

    shutil.copy(SAMPLES / "astronaut.jpg", faces.root / name)  # as when a slow copy finishes
    window.session.selection.go_to(name)
    settle()
    assert window.session.selection.face and not window.session.images.unreadable


def test_the_paging_keys_lead_away_from_an_unreadable_image(open_window, faces, settle):
    (faces.root / "last.jpg").write_bytes(b"")
    window = open_window(faces.root / "last.jpg")
    next(button for button in window.view.empty.findChildren(QPushButton) if button.isVisible()).setFocus()
    press(window, "Home")
    settle()
    assert window.session.navigation.file == "face-000.png"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_a_name_that_is_not_utf8_can_be_labelled(open_window, tmp_path):
    folder = tmp_path / os.fsdecode(b"\xe9t\xe9")
    folder.mkdir()
    name = os.fsdecode(b"caf\xe9.jpg")
    shutil.copy(SAMPLES / "astronaut.jpg", folder / name)
    window = open_window(folder)
    window.grab()
    press(window, "Return")
    assert window.session.store.status(name) is Status.CONFIRMED
    assert "caf" in window.view.header.name.text()


def test_new_files_are_noticed(open_window, tmp_path, qtbot):
    window = open_window(tmp_path)
    assert window.view.empty.title.text() == "This folder has no images"
    labelled_folder(tmp_path / "later", 2)
    qtbot.waitUntil(lambda: len(window.session.prelabeller.confidences) == 2, timeout=120_000)
    assert window.session.navigation.order == ["later/face-000.png", "later/face-001.png"]
    assert window.session.navigation.file == "later/face-000.png"


def test_the_pixel_under_the_cursor_is_read_out(window):
    mouse(window.view.canvas, "move", aim(window.view.canvas, (30, 40)), NO_BUTTON)
    red, green, blue = window.session.navigation.picture.pixels[40, 30]
    assert window.status.readout.text().startswith(f"x 30.0  y 40.0  ·  RGB {red} {green} {blue}")
