import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.images import write_image
from faceloupe.gui.widgets.canvas.handles import state_of
from tests.data import portrait
from tests.gui.hands import RIGHT, SHIFT, aim, click, click_button, drag, mouse, pixels_of, press


def points(window):
    return window.session.selection.face.points


def states(window):
    return [state_of(window.session.selection.face, landmark).value for landmark in range(len(FIVE_POINTS))]


def test_drag_undo_confirm_close_and_find_it_all_on_reopening(window, open_window, faces, settle):
    canvas, predicted = window.view.canvas, points(window)
    target = predicted[2] + np.array([7, -4])
    drag(canvas, aim(canvas, predicted[2]), aim(canvas, target))
    assert points(window)[2] == pytest.approx(target)
    assert np.array_equal(np.delete(points(window), 2, 0), np.delete(predicted, 2, 0))
    assert states(window) == ["predicted", "predicted", "moved", "predicted", "predicted"]
    press(window, "Ctrl+Z")
    assert np.array_equal(points(window), predicted)
    assert not window.session.labels.can_undo
    press(window, "Ctrl+Shift+Z", "Return")
    assert (window.status.progress.text(), window.status.saved.text()) == ("1 of 6 confirmed", "Saved")
    window.close()

    again = open_window(faces.root)
    assert again.session.navigation.file == "face-001.png"
    press(again, "A")
    assert points(again)[2] == pytest.approx(target)
    assert states(again) == ["confirmed", "confirmed", "moved", "confirmed", "confirmed"]


def test_a_right_face_costs_one_key(window, settle):
    for index in range(sum(len(window.session.selection.faces_of(file)) for file in window.session.images.files)):
        press(window, "Return" if index % 2 else "Enter")
        settle()
    assert window.session.store.counts()[Status.CONFIRMED] == 6
    assert window.view.images.count.text() == "All done"


def test_an_image_that_is_not_on_screen_yet_cannot_be_confirmed(window):
    window.session.navigation.pictures.reload()
    window.session.navigation.go_to_row(4)
    window.registry["confirm"].trigger()
    window.registry["no_face"].trigger()
    assert window.session.selection.faces
    assert not window.session.labels.can_undo


def test_a_click_on_a_point_only_picks_it(window):
    click(window.view.canvas, aim(window.view.canvas, points(window)[3]) + 4)
    assert window.view.controller.landmark == 3
    assert not window.session.labels.can_undo


def test_click_and_drag_in_a_loupe(window):
    loupe, start = window.view.panel.loupes.loupes[1], points(window)[1]
    assert loupe.centre == pytest.approx(start)
    click(loupe, aim(loupe, start + np.array([4, 3])))
    assert points(window)[1] == pytest.approx(start + np.array([4, 3]))
    aligned = pixels_of(window.view.panel.loupes.aligned)
    drag(loupe, aim(loupe, start + np.array([4, 3])), aim(loupe, start + np.array([-5, 6])), release=False)
    assert (pixels_of(window.view.panel.loupes.aligned) != aligned).mean() > 0.3
    mouse(loupe, "release", aim(loupe, start + np.array([-5, 6])))
    assert points(window)[1] == pytest.approx(start + np.array([-5, 6]))
    press(window, "Ctrl+Z")
    assert points(window)[1] == pytest.approx(start + np.array([4, 3]))


def test_escape_or_paging_abandons_a_drag(window):
    canvas = window.view.canvas
    for key in ("Esc", "D"):
        start = aim(canvas, points(window)[0])
        drag(canvas, start, start + 30, release=False)
        press(window, key)
        mouse(canvas, "move", start + 40)
        mouse(canvas, "release", start + 40)
        assert not window.session.labels.can_undo


def test_arrows_nudge_by_a_pixel_a_tenth_or_ten(window):
    start = points(window)
    press(window, "Right")
    assert "Pick a point" in window.status.notice.text()
    press(window, "2", "Right", "Shift+Down", "Ctrl+Left")
    assert points(window)[1] == pytest.approx(start[1] + np.array([-9, 0.1]))
    press(window, "Ctrl+Z")
    assert points(window)[1] == pytest.approx(start[1] + np.array([1, 0.1]))


def test_a_held_arrow_is_one_undo_step(window):
    start = points(window)
    press(window, "1")
    for _ in range(4):
        QTest.keyPress(window.windowHandle(), Qt.Key.Key_Up)
        repeat = QKeyEvent(QEvent.Type.KeyRelease, Qt.Key.Key_Up, Qt.KeyboardModifier.NoModifier, "", True)
        QApplication.sendEvent(window.windowHandle(), repeat)
    QTest.keyRelease(window.windowHandle(), Qt.Key.Key_Up)
    assert points(window)[0] == pytest.approx(start[0] + np.array([0, -4]))
    press(window, "Ctrl+Z")
    assert not window.session.labels.can_undo


def test_the_whole_face_moves_only_when_asked(window):
    canvas, start = window.view.canvas, points(window)
    cheek = aim(canvas, start[0] + np.array([0, 22]))
    drag(canvas, cheek, cheek + 20)
    assert not window.session.labels.can_undo
    drag(canvas, cheek + 20, cheek + 20 + 5 * canvas.zoom, SHIFT)
    assert points(window) == pytest.approx(start + 5)
    press(window, "0", "Left")
    assert points(window) == pytest.approx(start + np.array([4, 5]))


def test_occluded_and_absent_points(window):
    press(window, "3", "Q", "5", "O")
    assert states(window) == ["predicted", "predicted", "occluded", "predicted", "absent"]
    click(window.view.canvas, aim(window.view.canvas, (150, 160)), RIGHT)
    press(window, "3", "Q")
    assert states(window) == ["predicted"] * 4 + ["moved"]
    assert points(window)[4] == pytest.approx((150, 160))


def test_a_point_outside_the_image_can_be_grabbed(window):
    canvas = window.view.canvas
    press(window, "4", *["Ctrl+Down"] * 20, "Esc", "Ctrl+F")
    outside = points(window)[3]
    assert outside[1] > 300 and 0 < aim(canvas, outside)[1] < canvas.height()
    drag(canvas, aim(canvas, outside), aim(canvas, (100, 150)))
    assert points(window)[3] == pytest.approx((100, 150))


def test_undo_goes_back_across_images_and_shows_each(window, settle):
    for key in ("Return", "K", "L", "X"):
        press(window, key)
        settle()
    store = window.session.store
    assert list(store.statuses().values()) == [Status.CONFIRMED, Status.SKIP, Status.LOOK_AGAIN, Status.NO_FACE]
    for number in (3, 2, 1, 0):
        press(window, "Ctrl+Z")
        assert window.session.navigation.file == f"face-{number:03}.png"
    assert not store.statuses()
    press(window, "End", "Ctrl+Y")
    assert (window.session.navigation.file, window.session.selection.face.confirmed) == ("face-000.png", True)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_delete_a_face_and_add_it_by_its_eyes(window, faces, settle, order):
    canvas, truth = window.view.canvas, faces.images[0].faces[0].points
    press(window, "Del")
    assert len(window.session.store.entry("face-000.png").false_faces) == 1
    click_button(window.view.hint, "Add a face")
    for eye in order:
        click(canvas, aim(canvas, truth[eye]))
    settle()
    assert points(window)[:2] == pytest.approx(truth[:2])
    assert np.abs(points(window) - truth).max() < 0.2 * FIVE_POINTS.eye_distance(truth)
    assert states(window) == ["moved"] * 2 + ["predicted"] * 3


def test_an_image_with_no_face_says_so_and_is_labelled_without_a_mouse(open_window, tmp_path):
    write_image(tmp_path / "wall.png", np.full((101, 101), 128, np.uint8))
    window = open_window(tmp_path)
    assert window.view.hint.text.text() == "No face was found in this image."
    press(window, "Return")
    assert not window.session.labels.can_undo
    press(window, "Shift+N", "Ctrl+Left", "Return", "Ctrl+Right", "Ctrl+Right", "Return", "O")
    press(window, "Ctrl+Down", "Ctrl+Left", "Ctrl+Left", "Return", "Ctrl+Right", "Right", "Return", "Return")
    expected = np.array([(40, 50), (60, 50), (np.nan, np.nan), (40, 60), (51, 60)])
    assert points(window) == pytest.approx(expected, nan_ok=True)
    assert window.session.store.status("wall.png") is Status.CONFIRMED


def test_several_faces_are_confirmed_in_turn(open_window, tmp_path):
    write_image(tmp_path / "pair.png", np.hstack([portrait()[0], portrait("grace-hopper.jpg")[0]]))
    window = open_window(tmp_path)
    session, canvas = window.session, window.view.canvas
    assert window.view.panel.title.text() == "Face 1 of 2"
    click(canvas, aim(canvas, session.selection.faces[1].points[0] + np.array([0, 22])))
    assert session.selection.face_index == 1
    press(window, "Return")
    assert ([face.confirmed for face in session.selection.faces], session.selection.face_index) == ([False, True], 0)
    press(window, "S", "U", "Shift+Return")
    assert session.store.status("pair.png") is Status.CONFIRMED


def test_swap_sides_predict_again_and_clear(window, settle):
    start = points(window)
    press(window, "M")
    assert np.array_equal(points(window), start[FIVE_POINTS.mirror])
    press(window, "M", "1", "Right", "2", "Right", "3", "O", "R")
    settle()
    assert window.session.store.history.undo_title == "Predict again"
    assert points(window)[:2] == pytest.approx(start[:2] + np.array([1, 0]))
    assert states(window) == ["moved", "moved", "absent", "predicted", "predicted"]
    press(window, "Shift+R")
    assert np.array_equal(points(window), start)


def test_display_settings_and_hiding_change_only_what_is_shown(window):
    canvas, before = window.view.canvas, window.session.navigation.picture.pixels.copy()
    plain = pixels_of(canvas)
    click_button(window.view.panel, "DISPLAY")
    QApplication.processEvents()
    slider = window.view.panel.tone.sliders["brightness"]
    drag(slider, (slider.width() / 2, slider.height() / 2), (slider.width() * 0.8, slider.height() / 2))
    assert pixels_of(canvas).mean() > plain.mean() + 10
    assert np.array_equal(window.session.navigation.picture.pixels, before)
    assert canvas.hasFocus()
    click_button(window.view.panel, "Reset")
    press(window, "H")
    assert 0 < (pixels_of(canvas) != plain).any(axis=2).mean() < 0.02
    drag(canvas, aim(canvas, points(window)[0]), aim(canvas, points(window)[0]) + 20)
    assert not window.session.labels.can_undo


def test_zoom_to_the_face_on_arrival(window, settle):
    canvas = window.view.canvas
    fitted = canvas.zoom
    press(window, "Shift+Z", "D")
    settle()
    assert canvas.zoom > 1.2 * fitted
    assert np.abs(canvas.centre - points(window).mean(axis=0)).max() < 8


def test_a_layer_is_traced_only_while_it_is_on(window, settle):
    assert window.session.tracer.trace is None
    plain = pixels_of(window.view.canvas)
    click_button(window.view.panel, "Wavelet")
    settle()
    assert window.session.tracer.trace.faces[0].prediction.points == pytest.approx(points(window))
    assert (pixels_of(window.view.canvas) != plain).any()
    click_button(window.view.panel, "Wavelet")
    press(window, "D")
    settle()
    assert window.session.tracer.trace is None
