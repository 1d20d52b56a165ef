from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from tests.data import portrait
from tests.gui.hands import RIGHT, SHIFT, aim, click, click_button, drag, pixels_of, press

FILE = "pair.png"
NO_POINTS = np.full((5, 2), np.nan)


@pytest.fixture
def pair(open_window, tmp_path):
    """A window on a photo of two faces, both of which the model finds."""
    write_image(tmp_path / FILE, np.hstack([portrait()[0], portrait("grace-hopper.jpg")[0]]))
    window = open_window(tmp_path)
    assert len(window.session.selection.faces) == 2
    return window


def label(window, *faces):
    window.session.labels.apply(Edit("Import", {FILE: Entry(faces)}))


def draw(window, box):
    canvas = window.view.canvas
    drag(canvas, aim(canvas, box[:2]), aim(canvas, box[2:]))


def test_a_box_is_resized_by_its_corner_and_moves_with_its_face(pair):
    canvas, selection = pair.view.canvas, pair.session.selection
    before = selection.face
    drag(canvas, aim(canvas, before.box[2:]), aim(canvas, np.add(before.box[2:], (6, 9))))
    assert selection.face.box == pytest.approx(np.add(before.box, (0, 0, 6, 9)))
    assert np.array_equal(selection.face.points, before.points)
    press(pair, "Ctrl+Z")
    drag(canvas, aim(canvas, before.points[2]), aim(canvas, before.points[2] + 4), SHIFT)
    assert selection.face.box == pytest.approx(np.add(before.box, 4))
    press(pair, "Shift+B")
    assert selection.face.box is None
    press(pair, "B")
    draw(pair, before.box)
    assert len(selection.faces) == 2
    assert selection.face.box == pytest.approx(before.box)


def test_boxes_drawn_in_quick_succession_all_become_faces_with_points(pair, settle):
    found = pair.session.selection.faces
    label(pair)
    press(pair, "B")
    for face in found:
        draw(pair, np.add(face.box, (-3, 2, 1, 4)))
    settle()
    for face, drawn in zip(found, pair.session.selection.faces, strict=True):
        assert drawn.box == pytest.approx(np.add(face.box, (-3, 2, 1, 4)))
        assert np.abs(drawn.points - face.points).max() < 6
    assert pair.session.selection.suggestions == ()


def test_a_mistaken_box_does_not_teach_the_model_a_false_face(pair, settle):
    press(pair, "B")
    draw(pair, (5, 180, 45, 230))
    settle()
    press(pair, "Esc", "Del")
    assert pair.session.store.entry(FILE).false_faces == ()
    press(pair, "Del")
    assert len(pair.session.store.entry(FILE).false_faces) == 1


def test_a_face_that_the_labels_lack_is_suggested_and_one_click_accepts_it(pair):
    canvas, session = pair.view.canvas, pair.session
    first, second = session.selection.faces
    label(pair, replace(first, confirmed=True))
    shown = pixels_of(canvas)
    press(pair, "V")
    assert (pixels_of(canvas) != shown).any()
    press(pair, "V")
    assert len(session.store.label_set(unconfirmed=True).images[0].faces) == 1
    click(canvas, aim(canvas, second.box.centre))
    assert session.selection.face.box == pytest.approx(second.box)
    assert session.store.status(FILE) is Status.EDITED
    press(pair, "Ctrl+Z")
    click(canvas, aim(canvas, second.box.centre), RIGHT)
    assert second.box not in [face.box for face in session.selection.suggestions]
    assert (len(session.store.entry(FILE).false_faces), session.store.status(FILE)) == (1, Status.CONFIRMED)


def test_an_ignore_region_takes_only_the_models_faces_and_can_be_changed(pair):
    canvas, session = pair.view.canvas, pair.session
    press(pair, "Return", "I")
    draw(pair, (10, 10, 470, 220))
    press(pair, "Esc")
    entry = session.store.entry(FILE)
    assert ([face.confirmed for face in entry.faces], entry.false_faces, session.selection.suggestions) == (
        [True],
        (),
        (),
    )
    click(canvas, aim(canvas, (240, 30)))
    drag(canvas, aim(canvas, (240, 220)), aim(canvas, (240, 200)))
    assert session.store.label_set().images[0].ignored[0] == pytest.approx((10, 10, 470, 200))
    press(pair, "Del")
    assert (session.store.entry(FILE).ignored, len(session.selection.faces)) == ((), 1)
    assert session.selection.suggestions


def test_imported_boxes_are_given_landmarks(pair, settle):
    session = pair.session
    found = session.selection.faces
    label(pair, *(Face(NO_POINTS, box=face.box) for face in found))
    loupe, box = pair.view.panel.loupes.box_loupe, found[0].box
    drag(loupe, aim(loupe, (box.left, box.centre[1])), aim(loupe, (box.left - 5, box.centre[1])))
    assert session.selection.face.box == pytest.approx(np.subtract(box, (5, 0, 0, 0)))
    press(pair, "Ctrl+Z", "R")
    settle()
    assert [np.isfinite(face.points).all() for face in session.selection.faces] == [True, False]
    pair.registry["place_in_boxes"].trigger()
    settle()
    click_button(pair, "Place the points")
    settle()
    for face, placed in zip(found, session.selection.faces, strict=True):
        assert (placed.box, placed.confirmed) == (pytest.approx(face.box), False)
        assert np.abs(placed.points - face.points).max() < 6


def test_suggestions_are_accepted_and_taken_back_on_a_page_of_their_own(pair, settle):
    session = pair.session
    found = session.selection.faces
    label(pair)
    press(pair, "Ctrl+2", "V")
    settle()
    sheet = pair.view.sheet
    boxes = [cell.tile.face.box for cell in sheet.cells]
    middle = sheet.cells[boxes.index(found[1].box)].box.center().toTuple()
    click(sheet, middle)
    assert [face.box for face in session.selection.faces] == [pytest.approx(found[1].box)]
    assert [cell.tile.face.box for cell in sheet.cells] == boxes
    press(pair, "Return")
    assert not session.selection.faces[0].confirmed
    click(sheet, middle)
    assert (session.selection.faces, session.store.entry(FILE).false_faces) == ((), ())
    press(pair, "Del")
    assert len(sheet.cells) == len(boxes) - 1


def test_a_crowd_is_reviewed_sheet_by_sheet_and_only_what_was_seen_is_confirmed(pair, settle):
    session = pair.session
    boxes = [Box(x, y, x + 20, y + 24) for x in range(0, 480, 40) for y in range(0, 200, 40)]
    label(pair, *(Face(NO_POINTS, box=box, confirmed=False) for box in boxes))
    press(pair, "Ctrl+2")
    settle()
    cell = pair.view.sheet.cells[7]
    click(pair.view.sheet, cell.to_sheet(np.array([boxes[7].right + 3, boxes[7].centre[1]])).toTuple())
    assert session.selection.faces[7].box == pytest.approx(np.add(boxes[7], (0, 0, 3, 0)))
    settle()
    press(pair, "Return")
    settle()
    assert [face.confirmed for face in session.selection.faces] == [True] * 48 + [False] * 12
    assert (len(pair.view.sheet.cells), session.store.status(FILE)) == (12, Status.EDITED)
    press(pair, "Return")
    assert session.store.status(FILE) is Status.CONFIRMED
