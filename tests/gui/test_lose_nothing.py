import errno
import shutil

import numpy as np

from faceloupe.core.labels import database
from faceloupe.core.labels.entry import Status
from tests.gui.hands import aim, choose, click_button, drag, press
from tests.labelling import read_folder


def fill_the_disk(patch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    patch.setattr(database, "write", refuse)
    patch.setattr(database, "create", refuse)


def test_a_failed_write_shows_at_once_and_is_retried(window, faces, monkeypatch, settle):
    with monkeypatch.context() as patch:
        fill_the_disk(patch)
        press(window, "Shift+Return")
        assert window.status.saved.text() == "Not saved"
        assert window.banner.isVisible() and "No space left" in window.banner.text.text()
        window.session.may_discard = lambda message: False
        assert not window.close()
    click_button(window.banner, "Retry")
    settle()
    assert window.status.saved.text() == "Saved" and not window.banner.isVisible()
    assert [image.file for image in read_folder(faces.root).images] == ["face-000.png"]


def test_a_second_window_only_looks_until_the_first_closes(window, open_window, faces, settle):
    press(window, "Return", "A")
    second = open_window(faces.root / "face-000.png")
    assert "another Faceloupe window" in second.banner.text.text()
    canvas, before = second.view.canvas, second.session.selection.face.points
    drag(canvas, aim(canvas, before[0]), aim(canvas, before[0] + 9))
    press(second, "Del", "X")
    assert np.array_equal(second.session.selection.face.points, before) and second.session.selection.face.confirmed
    window.close()
    click_button(second.banner, "Try again")
    settle()
    press(second, "K")
    assert second.session.store.status("face-000.png") is Status.SKIP


def test_renamed_changed_and_missing_images(window, faces, settle):
    session, root = window.session, faces.root
    for _ in range(3):
        press(window, "Shift+Return")
        settle()
    press(window, "Home")
    (root / "face-000.png").rename(root / "renamed.png")
    shutil.copy(root / "face-005.png", root / "face-001.png")
    (root / "face-002.png").unlink()
    session.watcher.check()
    settle()
    assert (session.navigation.file, session.selection.face.confirmed) == ("renamed.png", True)
    press(window, "Home")
    settle()
    assert "has changed" in window.view.hint.text.text() and not session.selection.face.confirmed
    choose(window.view.images.controls.filter, "Missing")
    settle()
    assert session.navigation.order == ["face-002.png"]
    assert window.view.empty.title.text() == "This image is missing"


def test_an_image_replaced_while_it_shows_is_read_again(window, faces, settle):
    before = window.session.navigation.picture.pixels
    shutil.copy(faces.root / "face-001.png", faces.root / "face-000.png")
    window.session.watcher.check()
    settle()
    assert not np.array_equal(window.session.navigation.picture.pixels, before)
    assert np.array_equal(
        window.session.selection.face.points, window.session.selection.faces_of("face-001.png")[0].points
    )


def test_a_face_is_not_confirmed_on_pixels_that_have_been_replaced(window, faces):
    shutil.copy(faces.root / "face-001.png", faces.root / "face-000.png")
    press(window, "Return")
    assert not window.session.labels.can_undo


def test_a_damaged_store_is_restored_from_the_banner(window, open_window, faces, settle):
    press(window, "Shift+Return")
    window.close()
    (faces.root / ".faceloupe" / database.NAME).write_bytes(b"rubbish" * 999)
    again = open_window(faces.root)
    press(again, "Return")
    assert again.status.saved.text() == "Damaged"
    click_button(again.banner, "Restore")
    settle()
    assert again.session.store.statuses() == {"face-000.png": Status.CONFIRMED}
    assert (again.status.progress.text(), again.banner.isVisible()) == ("1 of 6 confirmed", False)
