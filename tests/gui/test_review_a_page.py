import shutil

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtWidgets import QApplication

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.views.review.pages import PAGE
from tests.labelling import one_face_each, points_at, read_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("one_face_each")

LEFT, CONTROL = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def review(qtbot, settle):
    def review(window):
        qtbot.mouseClick(window.tabs["Review"], LEFT)
        settle()
        return window.view.sheet

    return review


@pytest.fixture
def press(qtbot, settle):
    def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
        qtbot.keyClick(window, key, modifier)
        settle()

    return press


def caption(cell):
    return cell.outline.bottomLeft() + QPoint(20, -8)


def files_on(sheet):
    return [cell.tile.file for cell in sheet.cells]


def test_one_key_confirms_a_page_as_one_undo_step(open_window, faces, review, press):
    for index in range(54):
        shutil.copyfile(faces.root / "face-000.png", faces.root / f"more-{index}.png")
    window = open_window(faces.root)
    session, sheet = window.session, review(window)
    first = {cell.tile.file: cell.tile.face.points for cell in sheet.cells}
    assert list(first) == session.images.files[:PAGE]
    assert all(sheet.rect().contains(cell.outline) and cell.box.width() > 90 for cell in sheet.cells)

    press(window, Qt.Key.Key_Return)
    saved = read_folder(faces.root).images
    assert [image.file for image in saved] == list(first)
    assert all(np.array_equal(image.faces[0].points, first[image.file]) for image in saved)
    assert files_on(sheet) == session.images.files[PAGE:]

    press(window, Qt.Key.Key_Z, CONTROL)
    assert (files_on(sheet), session.store.counts(), session.labels.can_undo) == (list(first), {}, False)
    press(window, Qt.Key.Key_D)
    press(window, Qt.Key.Key_A)
    assert files_on(sheet) == list(first)


def test_faces_that_have_yet_to_appear_are_not_confirmed(window, qtbot):
    window.views.switch_to("Review")
    window.registry["review_confirm"].trigger()
    assert not window.session.store.counts()
    assert "yet to appear" in window.status.notice.text()


def test_a_point_is_dragged_or_clicked_into_place(window, review, press, qtbot):
    sheet = review(window)
    cell = sheet.cells[2]
    before, mark = cell.tile.face.points, cell.handles[3]
    qtbot.mouseClick(sheet, LEFT, pos=mark.toPoint())
    assert (window.session.navigation.file, window.session.labels.can_undo) == (cell.tile.file, False)

    qtbot.mousePress(sheet, LEFT, pos=mark.toPoint())
    for step in (5, 10, 15):
        qtbot.mouseMove(sheet, mark.toPoint() + QPoint(0, step))
    qtbot.mouseRelease(sheet, LEFT, pos=mark.toPoint() + QPoint(0, 15))
    face = window.session.selection.face
    assert face.points[3] == pytest.approx(cell.to_image(mark + QPointF(0, 15)))
    assert np.array_equal(face.points[~face.moved], np.delete(before, 3, axis=0))
    assert sheet.cells[2].handles[0] == cell.handles[0], "the face stays still"

    beside_eye = cell.handles[1].toPoint() + QPoint(12, -9)
    qtbot.mouseClick(sheet, LEFT, pos=beside_eye)
    assert window.session.selection.face.points[1] == pytest.approx(cell.to_image(QPointF(beside_eye)))
    press(window, Qt.Key.Key_Z, CONTROL)
    press(window, Qt.Key.Key_Z, CONTROL)
    assert not window.session.store.counts()


@pytest.mark.parametrize(("side", "scale"), [(300, 1), (3000, 14)])
def test_one_landmark_is_centred_and_a_click_lands_on_the_pixel_meant(
    open_window, tmp_path, review, press, qtbot, side, scale
):
    turn = np.array([[0.94, 0.34], [-0.34, 0.94]])
    points = points_at(0, 0) @ turn * scale + side / 2
    spot = (points[2] + np.array([7, -5]) * scale).round().astype(int)
    picture = np.full((side, side, 3), 90, np.uint8)
    cv2.circle(picture, tuple(spot.tolist()), 2 * scale, (0, 0, 255), -1)
    (folder := tmp_path / "photos").mkdir()
    cv2.imwrite(str(folder / "spot.jpg"), picture, [cv2.IMWRITE_JPEG_QUALITY, 100])
    with Store.open(folder) as store:
        store.apply(Edit("Add", {"spot.jpg": Entry((Face(points, confirmed=False),))}))
    window = open_window(folder)
    sheet = review(window)
    press(window, Qt.Key.Key_3)
    (cell,) = sheet.cells
    assert list(cell.handles) == [2]
    assert (cell.handles[2] - QRectF(cell.box).center()).manhattanLength() < 1e-6

    shot = sheet.grab().toImage()
    pixels = np.frombuffer(shot.constBits(), np.uint8).reshape(shot.height(), shot.width(), 4)
    y, x = np.argwhere((pixels[..., 2] > 150) & (pixels[..., 1] < 70)).mean(axis=0) / shot.devicePixelRatio()
    qtbot.mouseClick(sheet, LEFT, pos=QPointF(x + 0.5, y + 0.5).toPoint())
    assert window.session.selection.face.points[2] == pytest.approx(spot, abs=0.15 * scale)


def test_confirming_leaves_alone_what_was_set_aside_or_shows_no_face(open_window, faces, review, press, qtbot):
    cv2.imwrite(str(faces.root / "wall.png"), np.full((200, 300), 128, np.uint8))
    (faces.root / "wrecked.png").write_bytes(b"not a picture")
    window = open_window(faces.root)
    sheet = review(window)
    for key in (Qt.Key.Key_L, Qt.Key.Key_K, Qt.Key.Key_X, Qt.Key.Key_Delete):
        press(window, key)
        press(window, Qt.Key.Key_Right)
    for key in (Qt.Key.Key_1, Qt.Key.Key_Q, Qt.Key.Key_Space, Qt.Key.Key_O):
        press(window, key)
    assert "Confirm 2 faces" in window.view.footer.confirm.text()
    qtbot.mouseClick(window.view.footer.confirm, LEFT)
    assert [cell.tile.status for cell in sheet.cells] == [
        *(Status.LOOK_AGAIN, Status.SKIP, Status.NO_FACE, Status.EDITED, Status.CONFIRMED, Status.CONFIRMED),
        *(Status.UNLABELLED, Status.UNLABELLED),
    ]
    face = window.session.selection.faces_of("face-004.png")[0]
    assert (face.occluded[0], np.isnan(face.points[1, 0])) == (True, True)


def test_each_face_of_a_group_has_a_tile_that_opens_in_label(open_window, faces, review, qtbot):
    cv2.imwrite(str(faces.root / "pair.png"), np.zeros((200, 400), np.uint8))
    with Store.open(faces.root) as store:
        store.apply(Edit("Add", {"pair.png": Entry((Face(points_at(100)), Face(points_at(300))))}))
    window = open_window(faces.root)
    sheet = review(window)
    assert files_on(sheet)[-2:] == ["pair.png", "pair.png"]
    qtbot.mouseClick(sheet, LEFT, pos=caption(sheet.cells[-1]))
    qtbot.mouseDClick(sheet, LEFT, pos=caption(sheet.cells[-1]))
    assert (window.views.current_name, window.session.navigation.file, window.session.selection.face_index) == (
        "Label",
        "pair.png",
        1,
    )
    assert not window.session.labels.can_undo


def test_the_search_narrows_the_sheet(window, review, qtbot, settle):
    sheet = review(window)
    search = window.view.header.controls.search
    qtbot.mouseClick(search, LEFT)
    qtbot.keyClicks(search, "003")
    settle()
    assert files_on(sheet) == ["face-003.png"]
    qtbot.keyClick(search, Qt.Key.Key_Return)
    assert (QApplication.focusWidget(), window.session.labels.can_undo) == (sheet, False)
    qtbot.keyClicks(search, "x")
    settle()
    assert window.view.empty.isVisible()
