from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Landmark, Scheme
from faceloupe.core.data.scheme_files import read_scheme
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.panels.status_style import summary
from tests.gui.hands import aim, click, click_button, drag, mouse, press

CONTROL = Qt.KeyboardModifier.ControlModifier
JAW = IBUG68.groups["Jaw"]


def points(window):
    return window.session.selection.face.points


def use(window, scheme, settle):
    window.session.labels.apply(Edit("Change scheme", scheme=scheme))
    settle()


def confirm(window, settle, images):
    for _ in range(images):
        press(window, "Return")
        settle()


def type_in(window, text):
    QTest.keyClicks(QApplication.focusWidget(), text)
    press(window, "Return")


def choose_scheme(window, text):
    next(action for action in window.view.scheme_panel.menu.actions() if action.text().startswith(text)).trigger()


@pytest.fixture
def dense(window, settle):
    """A window with the 68 points, zoomed to its first face."""
    use(window, IBUG68, settle)
    press(window, "Z")
    return window


def test_define_name_pair_group_and_join_landmarks_then_undo_it_all(window, settle):
    session, canvas = window.session, window.view.canvas
    left_eye, right_eye = points(window)[:2]
    places = [
        left_eye - np.array([20, 0]),
        right_eye + np.array([20, 0]),
        points(window)[3:].mean(axis=0) + np.array([0, 30]),
    ]
    press(window, "Ctrl+L")
    panel = window.view.scheme_panel
    click_button(panel, "Add by clicking")
    for place, name in zip(places, ["Left temple", "Right temple", "Chin"], strict=True):
        click(canvas, aim(canvas, place))
        type_in(window, name)
    assert session.scheme.names[5:] == ("image_left_temple", "image_right_temple", "chin")
    assert session.scheme.mirror[5:] == [6, 5, 7]
    assert points(window)[5:] == pytest.approx(np.array(places))
    assert not session.selection.face.confirmed

    press(window, "Esc", "6")
    for place in (places[2], places[1]):
        mouse(canvas, "press", aim(canvas, place), modifiers=CONTROL)
        mouse(canvas, "release", aim(canvas, place), modifiers=CONTROL)
    click_button(panel, "Join")
    panel.group.setFocus()
    type_in(window, "Outline")
    assert (session.scheme.curve_rows, session.scheme.groups) == ([[5, 7, 6]], {"Outline": [5, 6, 7]})
    press(window, "8")
    click(panel.up)
    assert (session.scheme.names[6], window.view.controller.picked) == ("chin", [6])
    assert points(window)[6] == pytest.approx(places[2])

    press(window, "D")
    settle()
    assert np.isfinite(points(window)).all() and len(points(window)) == 8
    while session.labels.can_undo:
        press(window, "Ctrl+Z")
    settle()
    assert (session.scheme, len(points(window)), len(window.view.panel.loupes.loupes)) == (FIVE_POINTS, 5, 5)


def test_the_points_of_a_label_file_become_the_scheme(window, faces, settle, monkeypatch):
    rows = ["file,left_eye_x,left_eye_y,right_eye_x,right_eye_y,philtrum_x,philtrum_y"]
    for image in faces.images:
        five = image.faces[0].points
        rows.append(",".join(map(str, [image.file, *five[:2].ravel(), *five[2:].mean(axis=0)])))
    table = faces.root / "clinic.csv"
    table.write_text("\n".join(rows))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(table), ""))
    press(window, "Ctrl+L")
    choose_scheme(window, "The points of a label file")
    settle()
    assert window.session.scheme.names[2] == "philtrum"
    assert np.abs(points(window)[2] - faces.images[0].faces[0].points[2:].mean(axis=0)).max() < 4


def test_a_name_that_is_taken_is_refused(window):
    press(window, "Ctrl+L", "1")
    window.view.scheme_panel.name.setFocus()
    window.view.scheme_panel.name.selectAll()
    type_in(window, "Nose tip")
    assert "two landmarks are named" in window.status.notice.text()
    assert window.session.scheme == FIVE_POINTS


def test_a_retired_landmark_comes_back_with_its_labels(window, settle):
    press(window, "3", "Right", "Return", "A")
    settle()
    nose = points(window)[2]
    press(window, "Ctrl+L", "3", "Del")
    assert (len(points(window)), window.session.store.status("face-000.png")) == (4, Status.CONFIRMED)
    window.view.scheme_panel.retired.menu().actions()[0].trigger()
    settle()
    assert points(window)[4] == pytest.approx(nose)
    assert window.session.store.status("face-000.png") is Status.CONFIRMED


def test_a_new_landmark_is_to_do_and_review_goes_through_just_that_one(window, settle):
    session, canvas = window.session, window.view.canvas
    confirm(window, settle, 3)
    press(window, "Home", "Ctrl+L")
    settle()
    click_button(window.view.scheme_panel, "Add by clicking")
    for offset in ((0, 55), (0, -45)):
        click(canvas, aim(canvas, points(window)[2] + offset))
        press(window, "Return")
    press(window, "Ctrl+L", "Esc", "D")
    settle()
    files = session.images.files[:3]
    assert [session.store.status(file) for file in files] == [Status.CONFIRMED, Status.EDITED, Status.EDITED]
    assert summary(session, files[1]).text == "2 landmarks to do"
    assert np.isnan(session.store.label_set().images[1].faces[0].points[5:]).all()
    five = points(window)[:5]

    click_button(window.view.hint, "One by one in Review")
    settle()
    assert [(cell.tile.file, cell.landmark) for cell in window.view.sheet.cells] == [(files[1], 5), (files[2], 5)]
    press(window, "Return")
    assert session.store.entry(files[1]).faces[0].todo.tolist() == [False] * 6 + [True]
    assert summary(session, files[1]).text == f"{session.scheme.titles[6]} to do"
    press(window, "Ctrl+Z", "Ctrl+Y", "7")
    settle()
    press(window, "Return")
    assert [session.store.status(file) for file in files] == [Status.CONFIRMED] * 3
    assert session.store.entry(files[1]).faces[0].points[:5] == pytest.approx(five)


def test_moving_to_68_points_and_back_keeps_the_five(window, settle):
    press(window, "1", "Right", "3", "Down", "Return", "A", "Ctrl+L")
    settle()
    five = points(window)
    choose_scheme(window, "68 points")
    settle()
    assert points(window)[[30, 48, 54]] == pytest.approx(five[2:])
    assert np.abs(IBUG68.to_five(points(window)) - five).max() < 5
    assert window.session.selection.face.todo.sum() == 65
    canvas, before = window.view.canvas, points(window)
    press(window, "Z")
    drag(canvas, aim(canvas, before[8]), aim(canvas, before[8] + 6), release=False)
    settle()
    mouse(canvas, "release", aim(canvas, before[8] + 6))
    assert np.abs(points(window)[7] - before[7]).max() > 1, "a neighbour that is to do follows, and stays there"
    press(window, "R")
    settle()
    assert points(window)[[8, 30]] == pytest.approx(np.array([before[8] + 6, before[30]]))
    assert window.session.selection.face.confirmed
    choose_scheme(window, "Five points")
    assert points(window) == pytest.approx(five)
    assert window.session.store.status("face-000.png") is Status.CONFIRMED


def test_a_scheme_is_saved_for_a_colleague_and_a_broken_one_changes_nothing(window, settle, tmp_path, monkeypatch):
    path = tmp_path / "ours.json"
    for name in ("getSaveFileName", "getOpenFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
    press(window, "Ctrl+L", "3", "Del")
    choose_scheme(window, "Save")
    press(window, "Ctrl+Z")
    choose_scheme(window, "A scheme file")
    settle()
    assert window.session.scheme == read_scheme(path) != FIVE_POINTS
    path.write_text(path.read_text().replace('"mean"', '"place"'))
    choose_scheme(window, "A scheme file")
    settle()
    assert "unknown field 'place'" in window.findChild(QMessageBox).text()
    assert len(window.session.scheme) == 4


def test_untouched_neighbours_follow_a_drag_but_placed_and_confirmed_points_never_do(dense, settle):
    canvas = dense.view.canvas

    def drag_slowly(row):
        before = points(dense)
        start = aim(canvas, before[row])
        drag(canvas, start, start + np.array([0, 25]), release=False)
        settle()
        mouse(canvas, "release", start + np.array([0, 25]))
        return np.linalg.norm(points(dense) - before, axis=1)

    shifts = drag_slowly(8)
    assert shifts[7] > 0.2 * shifts[8] > shifts[19]
    assert np.flatnonzero(dense.session.selection.face.moved).tolist() == [8]
    assert drag_slowly(7)[8] == 0
    press(dense, "Return", "A", "Z")
    settle()
    assert np.flatnonzero(drag_slowly(5)).tolist() == [5]


def test_one_of_the_five_points_moves_alone_even_under_a_model_that_has_learnt_them(window, settle):
    prelabeller, canvas, before = window.session.prelabeller, window.view.canvas, points(window)
    prelabeller.model = replace(prelabeller.model, dense=DenseStage.of(FIVE_POINTS))
    drag(canvas, aim(canvas, before[2]), aim(canvas, before[2] + 8), release=False)
    settle()
    mouse(canvas, "release", aim(canvas, before[2] + 8))
    assert (points(window) != before).any(axis=1).tolist() == [False, False, True, False, False]


def test_a_curve_a_group_and_a_rectangle_of_points_move_together(dense):
    canvas = dense.view.canvas
    dense.registry["refit_neighbours"].trigger()
    before = points(dense)
    between = aim(canvas, before[3:5].mean(axis=0))
    drag(canvas, between, between + 3 * canvas.zoom)
    assert points(dense)[JAW] == pytest.approx(before[JAW] + 3)
    assert np.array_equal(points(dense)[17:], before[17:])
    click(canvas, aim(canvas, before[30]))
    press(dense, "G", "Left")
    assert points(dense)[27:36] == pytest.approx(before[27:36] - np.array([1, 0]))
    drag(canvas, aim(canvas, before[48:].min(axis=0) - 1), aim(canvas, before[48:].max(axis=0) + 1), CONTROL)
    press(dense, "Q")
    assert np.flatnonzero(dense.session.selection.face.occluded).tolist() == list(range(48, 68))
    dense.registry["refit_neighbours"].trigger()


def test_points_are_spaced_evenly_and_a_key_goes_to_the_least_sure(dense):
    confidences = dense.session.selection.prediction.point_confidence
    loupe = dense.view.panel.loupes.loupes[0]
    for row in np.argsort(confidences, kind="stable")[:2]:
        press(dense, "J")
        assert (dense.view.controller.landmark, loupe.landmark) == (row, row)
    press(dense, "4", *["Down"] * 6)
    before = points(dense)
    press(dense, "E")
    steps = np.linalg.norm(np.diff(points(dense)[JAW], axis=0), axis=1)
    assert steps.std() < 0.02 * steps.mean()
    assert np.array_equal(points(dense)[[0, 16]], before[[0, 16]])


@pytest.mark.parametrize("count", [1, 12, 500])
def test_any_number_of_landmarks_fits_the_window_and_can_be_confirmed(window, settle, count):
    places = np.random.default_rng(0).uniform(-1, 1, (count, 2)).tolist()
    landmarks = (Landmark(f"p{n}", f"p{n}", f"P {n}", "#56B4E9", "", "", tuple(at)) for n, at in enumerate(places))
    use(window, Scheme("made up", tuple(landmarks)), settle)
    loupe = window.view.panel.loupes.loupes[0]
    press(window, "1")
    click(loupe, (20, 40))
    assert window.session.selection.face.moved.any()
    assert min(min(loupe.size().toTuple()) for loupe in window.view.panel.loupes.loupes) >= 70
    press(window, "Ctrl+2", "Space", "Space", "0")
    settle()
    press(window, "Return")
    assert window.session.store.counts()[Status.CONFIRMED] == 6
    assert window.size().toTuple() == (1366, 768)
