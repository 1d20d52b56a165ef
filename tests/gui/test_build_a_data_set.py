"""Describing, filtering and editing many images in the window, and working with a colleague."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QInputDialog

from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.project import Project
from tests.gui import hands
from tests.gui.hands import click_button, press


@pytest.fixture
def open_dialog(qtbot, window, settle):
    def open_dialog(action):
        window.registry[action].trigger()
        dialog = QApplication.activeModalWidget()
        with qtbot.waitActive(dialog):
            dialog.activateWindow()
        settle()
        return dialog

    return open_dialog


@pytest.fixture
def close_with(qtbot, window, settle):
    def close_with(dialog, text):
        settle()
        click_button(dialog, text)
        settle()
        assert QApplication.activeModalWidget() is None
        with qtbot.waitActive(window):
            window.activateWindow()

    return close_with


def confirm(window, images):
    window.session.labels.apply(Edit("Confirm", {image.file: Entry(image.faces) for image in images}))


def click_row(window, index, modifiers):
    images = window.view.images.list
    centre = images.rectangle_of(index).center()
    for kind in ("press", "release"):
        hands.mouse(images.viewport(), kind, (centre.x(), centre.y()), modifiers=modifiers)


def test_define_an_attribute_set_it_by_its_key_and_filter_by_it(
    qtbot, window, faces, open_dialog, close_with, settle, tmp_path
):
    session = window.session
    confirm(window, faces.images)
    dialog = open_dialog("define_attributes")
    qtbot.keyClicks(dialog.lines[0].name, "size")
    click_button(dialog, "Save")
    assert "already means something" in dialog.problem.text()
    dialog.lines[0].name.setText("<b>glasses")
    dialog.add(Attribute("light", ("low", "high"), is_tag=True, key="X"))
    click_button(dialog, "Save")
    assert "X is already the key" in dialog.problem.text()
    dialog.lines[0].key.setKeySequence("F7")
    dialog.lines[1].key.setKeySequence("F8")
    close_with(dialog, "Save")

    press(window, "F7", "D", "D", "F7", "F8", "F8")
    entry = session.store.entry("face-002.png")
    assert (entry.faces[0].attributes, entry.tags) == ({"<b>glasses": "yes"}, {"light": "high"})
    assert entry.status is Status.CONFIRMED
    where = window.view.images.controls.where
    qtbot.keyClicks(where.text, "lihgt")
    settle()
    assert "lihgt" in where.problem.text()
    where.text.clear()
    qtbot.keyClicks(where.text, '"<b>glasses"')
    settle()
    assert session.navigation.order == ["face-000.png", "face-002.png"] and not where.problem.isVisible()

    dialog = open_dialog("export")
    dialog.destination.setText(str(tmp_path / "out.csv"))
    click_button(dialog, "Export")
    close_with(dialog, "Close")
    assert [image.file[-7:] for image in read_labels(tmp_path / "out.csv").images] == ["000.png", "002.png"]
    session.navigation.go_to_row(0)
    window.views.switch_to("Review")
    settle()
    assert [tile.file for tile in window.view.pages.tiles] == session.navigation.order


def test_review_shows_and_confirms_only_the_faces_that_pass(window, faces, settle):
    large = replace(faces.images[0].faces[0], confirmed=False)
    small = replace(large, points=large.points / 4)
    window.session.labels.apply(Edit("Label", {"face-000.png": Entry((large, small))}))
    window.session.listing.choose(where="size<50")
    window.views.switch_to("Review")
    settle()
    assert [(tile.file, tile.index) for tile in window.view.pages.tiles] == [("face-000.png", 1)]
    press(window, "Return")
    assert [face.confirmed for face in window.session.store.entry("face-000.png").faces] == [False, True]


def test_a_comment_and_its_author_stay_with_the_face(qtbot, window, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *arguments, **options: ("Ann", True))
    window.registry["author"].trigger()
    panel = window.view.panel.attributes
    panel.comment.setFocus()
    qtbot.keyClicks(panel.comment, "dark & blurred")
    press(window, "Return", "D")
    (face,) = window.session.store.entry("face-000.png").faces
    assert (face.comment, face.author, face.confirmed) == ("dark & blurred", "Ann", False)
    assert panel.comment.text() == "" and window.session.store.entry("face-001.png").faces is None


def test_mark_several_images_with_one_press(window, faces):
    store = window.session.store
    click_row(window, 2, hands.SHIFT)
    click_row(window, 4, Qt.KeyboardModifier.ControlModifier)
    press(window, "X")
    assert [store.status(image.file) is Status.NO_FACE for image in faces.images] == [1, 1, 1, 0, 1, 0]
    confirm(window, faces.images[3::2])
    assert window.view.images.count.text() == "0 to do"
    assert window.status.progress.text() == "2 of 6 confirmed, 4 with no face"
    press(window, "Ctrl+Z", "Ctrl+Z")
    assert not store.statuses()


def test_shift_a_landmark_on_all_that_match_after_a_preview(window, faces, open_dialog, close_with, settle):
    confirm(window, faces.images[:3])
    window.session.listing.choose(where="confirmed")
    dialog = open_dialog("edit_many")
    hands.choose(dialog.action, "Shift a landmark")
    dialog.shift[1].setValue(2)
    settle()

    def shifts():
        held = (window.session.store.entry(image.file).faces[0] for image in faces.images[:3])
        pairs = zip(held, faces.images, strict=False)
        return [round((face.points - image.faces[0].points).sum()) for face, image in pairs]

    assert dialog.headline.text() == "Changes 3 faces on 3 images" and shifts() == [0, 0, 0]
    dialog.filter.setFocus()
    press(dialog, "Return")
    assert dialog.isEnabled() and all(canvas.picture for canvas in dialog.comparison.canvases)
    close_with(dialog, "Apply")
    assert shifts() == [2, 2, 2]
    press(window, "Ctrl+Z")
    assert shifts() == [0, 0, 0]


def test_fix_a_test_set_and_list_it_from_the_summary(window, faces, open_dialog, close_with):
    confirm(window, faces.images)
    close_with(open_dialog("fix_split"), "Apply")
    test_part = [image.file for image in Project(faces.root).labels(where="split=test").images]
    assert 0 < len(test_part) < 6
    dialog = open_dialog("summary")
    dialog.table.selectRow([line.filter for line in dialog.summary.lines].index("split=test"))
    close_with(dialog, "List these faces")
    assert window.session.navigation.order == test_part


def test_hand_out_compare_and_take_back_point_by_point(
    qtbot, window, faces, open_dialog, close_with, settle, monkeypatch
):
    confirm(window, faces.images[:2])
    dialog = open_dialog("hand_out")
    qtbot.keyClicks(dialog.people, "Ann")
    dialog.overlap.setValue(50)
    click_button(dialog, "Hand out")
    close_with(dialog, "Close")
    share = faces.root.with_name("faces-shares") / "Ann"
    with Project(share).editing() as theirs:
        shifts = zip(faces.images, [1, 9, 0, 0, 0, 0], strict=True)
        work = {
            image.file: Entry((replace(image.faces[0], points=image.faces[0].points + by),)) for image, by in shifts
        }
        theirs.store.apply(Edit("Label", work))

    dialog = open_dialog("agreement")
    assert dialog.headline.text().startswith("On 2 faces") and dialog.table.text(0) == ["Faces", "2", "2", "2", "2"]
    close_with(dialog, "Close")

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *arguments: str(share))
    dialog = open_dialog("take_back")
    preview = dialog.preview
    assert [conflict.file for conflict in preview.plan.conflicts] == ["face-001.png"]
    preview.tolerance.setValue(0)
    assert [conflict.file for conflict in preview.plan.conflicts] == ["face-001.png", "face-000.png"]
    points = preview.conflict.points
    cell = points.visualRect(points.model().index(0, 4)).center()
    hands.click(points.viewport(), (cell.x(), cell.y()))
    close_with(dialog, "Import")
    (merged,) = window.session.store.entry("face-001.png").faces
    assert sorted(np.round(merged.points - faces.images[1].faces[0].points)[:, 0]) == [0, 0, 0, 0, 9]
    assert window.session.store.counts()[Status.CONFIRMED] == 6
