"""Present. No test opens a real camera."""

import cv2
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QFileDialog

from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import EYES
from faceloupe.core.media.images import read_image
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.present.screen import Screen
from tests.gui.hands import click, pixels_of, press
from tests.gui.made_up import FIVE_POINT_LAYERS, write_video


@pytest.fixture(autouse=True)
def cameras(monkeypatch):
    """The cameras that were asked for. None of them is there."""
    asked, real = [], cv2.VideoCapture

    def capture(source, *options):
        if isinstance(source, int):
            asked.append(source)
            return real()
        return real(source, *options)

    monkeypatch.setattr(cv2, "VideoCapture", capture)
    return asked


@pytest.fixture
def present(qtbot, settle, open_window):
    windows = []

    def present(window):
        windows.append(window)
        press(window, "F5")
        screen = window.findChild(Screen)
        qtbot.waitUntil(screen.isActiveWindow)
        settle()
        return screen

    yield present
    for window in windows:
        for screen in window.findChildren(Screen):
            screen.close()
    settle()


def title(screen):
    return screen.slides.walkthrough.slides[screen.slides.slide].title


def choose_video(screen, path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
    press(screen, "V")


def test_present_the_samples_with_no_folder_open(open_window, present, cameras, settle):
    window = open_window()
    screen = present(window)
    assert screen.isFullScreen() and title(screen) == "Finding a face"
    for index, layer in enumerate(map(LAYERS.get, FIVE_POINT_LAYERS)):
        press(screen, ("Right", "Space", "PgDown")[index % 3])
        if title(screen) == "Down and across":
            press(screen, "Right")
        slide = screen.slides.walkthrough.slides[screen.slides.slide]
        assert (slide.title, slide.equation) == (layer.title, layer.equation) and slide.metrics
    press(screen, "PgUp")
    assert title(screen) == "Coarse to fine"
    press(screen, "End")
    click(screen, (50, 50))
    settle()
    assert (screen.slides.row, title(screen)) == (1, "Finding a face")
    press(screen, "B")
    assert not pixels_of(screen)[:100].any()
    press(screen, "Esc")
    assert window.findChild(Screen) is None or not screen.isVisible()
    assert not cameras


def test_the_face_swings_upright_at_the_end(window, present):
    screen = present(window)
    press(screen, "End")
    motion, pictures = screen.slides.motion, set()
    for share in (0.3, 0.6, 0.9):
        motion.setCurrentTime(round(share * motion.duration()))
        pictures.add(pixels_of(screen).tobytes())
    assert len(pictures) == 3
    eyes = window.session.selection.face.points[EYES]
    left, right = geometry.apply(screen.slides.walkthrough.slides[-1].view_rect.to_screen(100, 100), eyes)
    assert abs(eyes[0, 1] - eyes[1, 1]) > 2 and left[1] == pytest.approx(right[1])


def test_autoplay_loops_past_an_unreadable_image(window, present, faces, qtbot):
    press(window, "End")
    qtbot.waitUntil(lambda: window.session.navigation.picture is not None)
    (faces.root / "face-000.png").write_text("not an image")
    screen = present(window)
    screen.slides.hold.setInterval(1)
    press(screen, "End", "Left", "P")
    screen.slides.motion.setCurrentTime(screen.slides.motion.duration())
    qtbot.waitUntil(lambda: (screen.slides.row, screen.slides.slide) == (1, 1), timeout=30_000)
    assert "face-000.png" in screen.message.text()
    press(screen, "P")
    assert not screen.slides.playing


def test_no_key_changes_a_label(window, present, settle):
    press(window, "Return")
    settle()
    store, file = window.session.store, window.session.navigation.file
    statuses, screen = store.statuses(), present(window)
    press(screen, "Return", "Shift+Return", "Del", "X", "K", "L", "Q", "O", "1", "Left", "Ctrl+Z", "Ctrl+T", "D")
    settle()
    assert (
        store.statuses() == statuses and window.session.navigation.file == file and not window.session.labels.can_redo
    )


def test_play_a_video_and_keep_a_frame_for_labelling(window, present, tmp_path, monkeypatch, qtbot, faces):
    screen = present(window)
    path = write_video(tmp_path / "talk.avi", 4, (320, 240), rate=120).rename(tmp_path / "talk %d.avi")
    choose_video(screen, path, monkeypatch)
    live, turns = screen.live, []
    live.advanced.connect(lambda: turns.append(live.drawings.drawing("aligned").view_rect.angle))
    qtbot.waitUntil(lambda: len(turns) > 8, timeout=30_000)
    assert np.degrees(turns[1] - turns[3]) == pytest.approx(40, abs=6)
    assert turns[:4] == turns[4:8] and live.rate > 0
    press(screen, "P")
    together = pixels_of(screen)
    press(screen, "Z")
    assert np.abs(pixels_of(screen).astype(int) - together).mean() > 5
    press(screen, "Z")
    assert np.array_equal(pixels_of(screen)[:500, :400], together[:500, :400])
    press(screen, "Right", "K")
    assert live.layer == "proposals" and not np.array_equal(pixels_of(screen), together)
    qtbot.waitUntil(lambda: len(window.session.images.files) == 7, timeout=30_000)
    kept = next(faces.root.glob("frame-*.png"))
    assert np.array_equal(read_image(kept), live.drawings.traced.picture.pixels)
    assert kept.name in screen.message.text()
    press(screen, "Esc")
    QApplication.processEvents()
    assert screen.live is None and screen.isVisible()


def test_a_missing_camera_and_a_file_that_is_no_video_are_named(
    window, present, cameras, tmp_path, monkeypatch, settle
):
    screen = present(window)
    assert not cameras
    press(screen, "C")
    settle()
    assert cameras == [0] and screen.live is None
    assert screen.message.isVisible() and screen.message.text().startswith("No camera answers")
    (tmp_path / "notes.mp4").write_text("not a video")
    choose_video(screen, tmp_path / "notes.mp4", monkeypatch)
    settle()
    assert screen.message.text().count("notes.mp4: this is not a video") == 1
