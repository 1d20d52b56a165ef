"""What the window shows, and offers, when the labels are in danger."""

import shutil

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QPushButton

from faceloupe.core.labels.entry import Status
from tests.labelling import full_disk, one_face_each, read_folder  # noqa: F401

pytestmark = pytest.mark.usefixtures("one_face_each")

ENTER = Qt.Key.Key_Return


def click_remedy(qtbot, window, text):
    (remedy,) = [button for button in window.banner.findChildren(QPushButton) if button.isVisible()]
    assert remedy.text() == text
    qtbot.mouseClick(remedy, Qt.MouseButton.LeftButton)


def on_disk(folder):
    return [image.file for image in read_folder(folder).images]


def test_a_full_disk_shows_at_once_and_the_edit_waits_for_a_retry(window, faces, qtbot, settle):
    window.session.may_discard = lambda message: False
    with full_disk():
        qtbot.keyClick(window, ENTER)
        shown = window.status.saved.text(), window.banner.isVisible(), window.close()
    assert shown == ("Not saved", True, False)
    click_remedy(qtbot, window, "Retry")
    settle()
    assert (window.status.saved.text(), window.banner.isVisible()) == ("Saved", False)
    assert on_disk(faces.root) == ["face-000.png"]


def test_a_second_window_reads_and_can_take_over(window, open_window, faces, qtbot, settle):
    qtbot.keyClick(window, ENTER)
    second = open_window(faces.root / "face-003.png")
    qtbot.keyClick(second, ENTER)
    assert "another Faceloupe window" in second.banner.text.text()
    assert on_disk(faces.root) == ["face-000.png"]
    window.close()
    click_remedy(qtbot, second, "Try again")
    settle()
    qtbot.keyClick(second, ENTER)
    assert on_disk(faces.root) == ["face-000.png", "face-003.png"]


def test_damaged_labels_are_restored_with_one_click(window, open_window, faces, qtbot, settle):
    qtbot.keyClick(window, ENTER)
    window.close()
    (faces.root / ".faceloupe" / "labels.sqlite").write_bytes(b"")
    again = open_window(faces.root)
    qtbot.keyClick(again, ENTER)
    assert again.status.saved.text() == "Damaged"
    click_remedy(qtbot, again, "Restore labels")
    settle()
    assert again.status.progress.text().startswith("1 of 6")
    assert on_disk(faces.root) == ["face-000.png"]


def test_renamed_changed_and_removed_images_are_noticed_while_the_window_is_open(window, faces, qtbot, settle):
    session, folder = window.session, faces.root
    for _ in range(3):
        qtbot.keyClick(window, ENTER)
        settle()
    (folder / "face-000.png").rename(folder / "renamed.png")
    cv2.imwrite(str(folder / "face-001.png"), np.fliplr(cv2.imread(str(folder / "face-001.png"))))
    shutil.move(folder / "face-002.png", folder.parent)
    expected = {"renamed.png": Status.CONFIRMED, "face-001.png": Status.CHANGED, "face-002.png": Status.MISSING}
    qtbot.waitUntil(lambda: session.store.statuses() == expected, timeout=60_000)
    settle()
    assert window.status.progress.text().startswith("1 of 5")
    session.selection.go_to("face-001.png")
    settle()
    assert "changed" in window.view.hint.text.text()
