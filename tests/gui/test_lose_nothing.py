"""What the window shows, and offers, when the labels are in danger."""

import errno
import shutil
import sys
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from PySide6.QtWidgets import QApplication, QPushButton

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.label_files import LabelFiles
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.dialogs.restoring import RestoreDialog
from tests.gui.hands import choose, click, press
from tests.labelling import full_disk, one_face_each, read_folder  # noqa: F401
from tests.photos import send_labels

pytestmark = pytest.mark.usefixtures("one_face_each")


@contextmanager
def no_space_left():
    def refuse(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(LabelFiles, "_append", refuse)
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


def test_two_windows_on_one_folder_both_save_and_see_each_others_work(window, open_window, faces, qtbot, settle):
    second = open_window(faces.root / "face-003.png")
    press(second, "Return")
    window.activateWindow()
    settle()
    press(window, "Return")
    both = dict.fromkeys(["face-000.png", "face-003.png"], Status.CONFIRMED)
    assert on_disk(faces.root) == list(both)
    qtbot.waitUntil(lambda: all(each.status.progress.text().startswith("2 of 6") for each in (window, second)))
    assert window.session.store.statuses() == second.session.store.statuses() == both


def test_a_damaged_store_is_restored_from_the_banner(window, open_window, faces, settle):
    press(window, "Return")
    settle()
    press(window, "Return")
    window.close()
    shutil.rmtree(faces.root / ".faceloupe" / "backups")
    (path,) = faces.root.glob(".faceloupe/labels/*")
    path.write_bytes(path.read_bytes().replace(b"face-001", b"rubbish!"))
    again = open_window(faces.root)
    press(again, "Return")
    assert again.status.saved.text() == "Damaged"
    click_remedy(again, "Restore labels")
    settle()
    assert again.session.store.statuses() == {"face-000.png": Status.CONFIRMED}
    assert (again.status.progress.text(), again.banner.isVisible()) == ("1 of 6 confirmed", False)
    assert on_disk(faces.root) == ["face-000.png"]


def test_two_versions_of_an_image_are_shown_in_turn_until_one_is_confirmed(window, faces, settle, tmp_path):
    session = window.session
    theirs = shutil.copytree(faces.root, tmp_path / "theirs")
    press(window, "Shift+Return")
    mine = session.store.entry("face-000.png").faces[0].points
    with Store.open(theirs) as store:
        store.author = "a colleague"
        store.apply(Edit("Confirm", {"face-000.png": Entry((Face(mine + 3),))}))
    send_labels(theirs, faces.root)
    session.watcher.check()
    settle()
    press(window, "Home")
    settle()
    assert "Two people" in window.view.hint.text.text() and "a colleague" in window.view.hint.text.text()
    assert np.array_equal(session.selection.face.points, mine + 3) and on_disk(faces.root) == []
    window.context.actions["other_version"].trigger()
    assert session.store.status("face-000.png") is Status.CONFLICT
    press(window, "Return")
    (image,) = read_folder(faces.root).images
    assert np.array_equal(image.faces[0].points, mine)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to rename it")
def test_the_window_follows_its_folder_to_a_new_name(window, faces, qtbot, settle):
    press(window, "Return")
    settle()
    moved = faces.root.rename(faces.root.with_name("renamed")).resolve()
    qtbot.waitUntil(lambda: window.session.folder == moved, timeout=60_000)
    settle()
    assert window.session.navigation.file == "face-001.png"
    press(window, "Return")
    assert (on_disk(moved), faces.root.exists()) == (["face-000.png", "face-001.png"], False)


def test_a_backup_is_restored_from_the_menu_and_undone(window, open_window, faces, settle):
    press(window, "Return")
    window.close()
    again = open_window(faces.root / "face-003.png")
    press(again, "Return")
    again.context.actions["restore_backup"].trigger()
    click(again.findChild(RestoreDialog).restore_button)
    settle()
    assert (on_disk(faces.root), again.status.progress.text()) == (["face-000.png"], "1 of 6 confirmed")
    again.session.labels.undo()
    assert on_disk(faces.root) == ["face-000.png", "face-003.png"]
