"""What the window shows, and offers, when the labels are in danger."""

import errno
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QPushButton

from faceloupe.core.labels import database
from faceloupe.core.labels.entry import Status
from tests.gui.hands import aim, choose, click, drag, press
from tests.labelling import full_disk, one_face_each, read_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("one_face_each")


@contextmanager
def no_space_left():
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "write", refuse)
        patch.setattr(database, "create", refuse)
        yield


def click_remedy(window, text):
    QApplication.processEvents()
    (remedy,) = [button for button in window.banner.findChildren(QPushButton) if button.isVisible()]
    assert remedy.text() == text
    click(remedy)


def on_disk(folder):
    return [image.file for image in read_folder(folder).images]


@pytest.mark.parametrize("failing_writes", [no_space_left, full_disk])
def test_a_failed_write_shows_at_once_and_is_retried(window, faces, settle, failing_writes):
    window.session.may_discard = lambda message: False
    with failing_writes():
        press(window, "Return")
        shown = window.status.saved.text(), window.banner.isVisible(), window.close()
    assert shown == ("Not saved", True, False)
    if failing_writes is no_space_left:
        assert "No space left" in window.banner.text.text()
    click_remedy(window, "Retry")
    settle()
    assert (window.status.saved.text(), window.banner.isVisible()) == ("Saved", False)
    assert on_disk(faces.root) == ["face-000.png"]


def test_a_second_window_only_reads_until_the_first_closes(window, open_window, faces, settle):
    press(window, "Return", "A")
    second = open_window(faces.root / "face-000.png")
    session, canvas = second.session, second.view.canvas
    assert "another Faceloupe window" in second.banner.text.text()
    before = session.selection.face.points
    drag(canvas, aim(canvas, before[0]), aim(canvas, before[0] + 9))
    press(second, "Del", "X")
    assert np.array_equal(session.selection.face.points, before) and session.selection.face.confirmed
    session.navigation.go_to("face-003.png")
    settle()
    press(second, "Return")
    assert "another Faceloupe window" in second.banner.text.text()
    assert on_disk(faces.root) == ["face-000.png"]

    window.close()
    click_remedy(second, "Try again")
    settle()
    press(second, "Return")
    assert on_disk(faces.root) == ["face-000.png", "face-003.png"]
    press(second, "Home")
    settle()
    press(second, "K")
    assert session.store.status("face-000.png") is Status.SKIP


@pytest.mark.parametrize("noticed_by", ["polling", "a check"])
def test_renamed_changed_and_missing_images(window, faces, qtbot, settle, noticed_by):
    session, root = window.session, faces.root
    for _ in range(3):
        press(window, "Return")
        settle()
    press(window, "Home")
    (root / "face-000.png").rename(root / "renamed.png")
    expected = {"renamed.png": Status.CONFIRMED, "face-001.png": Status.CHANGED, "face-002.png": Status.MISSING}
    if noticed_by == "polling":
        cv2.imwrite(str(root / "face-001.png"), np.fliplr(cv2.imread(str(root / "face-001.png"))))
        shutil.move(root / "face-002.png", root.parent)
        qtbot.waitUntil(lambda: session.store.statuses() == expected, timeout=60_000)
    else:
        shutil.copy(root / "face-005.png", root / "face-001.png")
        (root / "face-002.png").unlink()
        session.watcher.check()
    settle()
    assert session.store.statuses() == expected
    assert window.status.progress.text().startswith("1 of 5")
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


@pytest.mark.parametrize("content", [b"", b"rubbish" * 999], ids=["empty", "rubbish"])
def test_a_damaged_store_is_restored_from_the_banner(window, open_window, faces, settle, content):
    press(window, "Shift+Return")
    window.close()
    (faces.root / ".faceloupe" / database.NAME).write_bytes(content)
    again = open_window(faces.root)
    press(again, "Return")
    assert again.status.saved.text() == "Damaged"
    click_remedy(again, "Restore labels")
    settle()
    assert again.session.store.statuses() == {"face-000.png": Status.CONFIRMED}
    assert (again.status.progress.text(), again.banner.isVisible()) == ("1 of 6 confirmed", False)
    assert on_disk(faces.root) == ["face-000.png"]
