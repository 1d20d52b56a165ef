import threading
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QPushButton

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.exchange.conflicts import Side
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.project import Project
from faceloupe.gui.dialogs.dialog import WorkDialog
from tests.gui import hands
from tests.label_files import HEADER, picture


@pytest.fixture
def open_dialog(qtbot, window):
    def open_dialog(key):
        qtbot.keyClick(window, key, Qt.KeyboardModifier.ControlModifier)
        dialog = QApplication.activeModalWidget()
        with qtbot.waitActive(dialog):
            dialog.activateWindow()
        return dialog

    return open_dialog


@pytest.fixture
def click(settle):
    def click(widget):
        hands.click(widget, (8, 8))
        settle()

    return click


@pytest.fixture
def start_import(open_dialog, click, monkeypatch, tmp_path):
    def start_import(rows, header=HEADER):
        table = tmp_path / "<b>theirs.csv"
        table.write_text("\n".join([header, *rows]))
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *arguments: (str(table), ""))
        dialog = open_dialog(Qt.Key.Key_I)
        click(dialog.message.findChild(QPushButton))
        return dialog

    return start_import


def row(file, points):
    return ",".join([file, *map(str, points.ravel())])


def confirm(window, images):
    window.session.labels.apply(Edit("Confirm", {image.file: Entry(image.faces) for image in images}))


def test_export_the_samples_to_the_suggested_place(window, open_dialog, click, settle, monkeypatch, tmp_path):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    window.registry["samples"].trigger()
    settle()
    hands.press(window, "Return")
    click(open_dialog(Qt.Key.Key_E).export_button)
    assert "astronaut.jpg" in (tmp_path / "Samples-csv.csv").read_text()


def test_a_retinaface_export_keeps_images_with_ignore_regions(window, faces, open_dialog, click, tmp_path):
    image = faces.images[0]
    window.session.labels.apply(Edit("Confirm", {image.file: Entry(image.faces, ignored=(Box(0, 0, 20, 20),))}))
    dialog = open_dialog(Qt.Key.Key_E)
    dialog.format.setCurrentIndex(dialog.format.findData("retinaface"))
    click(dialog.export_button)
    (written,) = (tmp_path / "faces-retinaface").rglob("label.txt")
    assert image.file in written.read_text()


def test_merge_a_colleagues_labels_and_undo(qtbot, window, faces, start_import, click, settle):
    mine, store = faces.images[:2], window.session.store
    confirm(window, mine)
    theirs = [row(image.file, image.faces[0].points + 4) for image in faces.images[:4]]
    dialog = start_import([*theirs, row("<i>lost.png", mine[0].faces[0].points)])
    preview = dialog.preview
    assert [tab.text().split("  ") for tab in preview.tabs] == [
        ["To add", "2"],
        ["Updates", "0"],
        ["Conflicts", "2"],
        ["Not found", "1"],
    ]
    assert all(canvas.isVisible() and canvas.picture for canvas in preview.conflict.comparison.canvases)
    assert store.status("face-002.png") is Status.UNLABELLED

    click(preview.conflict.buttons[Side.OURS])
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Right)
    assert dialog.import_button.text() == "Import, and change 1 of yours"
    click(preview.tabs[3])
    naming = [shown for shown in dialog.findChildren(QLabel) if "<" in shown.text()]
    assert len(naming) == 2 and all(shown.textFormat() == Qt.TextFormat.PlainText for shown in naming)
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    settle()

    def shifts():
        held = [(store.entry(image.file).faces, image.faces[0]) for image in faces.images[:4]]
        return [kept and round(np.mean(kept[0].points - true.points)) for kept, true in held]

    # The same gap matters more on the smaller face, whose conflict therefore came first.
    assert shifts() == [4, 0, 4, 4] and QApplication.activeModalWidget() is None
    with qtbot.waitActive(window):
        window.activateWindow()
    qtbot.keyClick(window, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert shifts() == [0, 0, None, None]


def test_a_broken_file_says_where_and_imports_nothing(window, faces, start_import):
    dialog = start_import([row("face-000.png", faces.images[0].faces[0].points), "face-001.png,1,2,3"])
    assert "line 3" in dialog.message.text.text()
    assert not dialog.import_button.isEnabled() and not window.session.store.counts()


def test_export_a_split_for_yolo(qtbot, window, faces, open_dialog, click, tmp_path):
    confirm(window, faces.images[:5])
    unfinished = Face(faces.images[5].faces[0].points, confirmed=False)
    window.session.labels.apply(Edit("Move", {"face-005.png": Entry((unfinished,))}))
    dialog = open_dialog(Qt.Key.Key_E)
    qtbot.keyClicks(dialog.format, "YOLO")
    assert any("1 image with faces that are not confirmed" in shown.text() for shown in dialog.findChildren(QLabel))
    click(dialog.split)
    click(dialog.export_button)
    assert dialog.outcome.text() == f"Wrote 5 faces on 5 images to {tmp_path / 'faces-yolo'}."
    assert [len(read_labels(tmp_path / "faces-yolo" / part).images) for part in ("train", "val")] == [4, 1]

    dialog.destination.clear()
    qtbot.keyClicks(dialog.destination, str(faces.root))
    click(dialog.export_button)
    assert "choose a new or empty folder" in dialog.outcome.text()


@pytest.fixture
def held_up(monkeypatch):
    """Makes the next call of a Project method wait. Gives events: that it was reached, and for letting it go on."""
    reached, go_on = threading.Event(), threading.Event()

    def held_up(name):
        method = getattr(Project, name)

        def waiting(*arguments, **options):
            reached.set()
            go_on.wait(30)
            return method(*arguments, **options)

        monkeypatch.setattr(Project, name, waiting)
        return reached, go_on

    yield held_up
    go_on.set()


@pytest.mark.parametrize("step", ["reconcile", "plan_import"])
def test_close_the_import_dialog_while_it_works(qtbot, window, faces, open_dialog, held_up, settle, tmp_path, step):
    session = window.session
    confirm(window, faces.images[:1])
    table = tmp_path / "theirs.csv"
    table.write_text(f"{HEADER}\n{row('face-001.png', faces.images[1].faces[0].points)}")
    dialog = open_dialog(Qt.Key.Key_I)
    settle()
    notices = []
    session.noticed.connect(notices.append)
    reached, go_on = held_up(step)
    picture(faces.root / "face-000.png")

    dialog.read(table)
    qtbot.waitUntil(reached.is_set)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert QApplication.activeModalWidget() is None
    go_on.set()
    qtbot.waitUntil(lambda: window.findChild(WorkDialog) is None)
    assert notices == ["1 labelled image changed and must be confirmed again."]
    assert session.store.status("face-001.png") is Status.UNLABELLED


def test_close_the_export_dialog_while_it_works(qtbot, window, faces, open_dialog, held_up, tmp_path):
    confirm(window, faces.images[:5])
    dialog = open_dialog(Qt.Key.Key_E)
    dialog.destination.setText(str(tmp_path / "exports" / "labels.csv"))
    reached, go_on = held_up("export")
    dialog.export_button.click()
    qtbot.waitUntil(reached.is_set)
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    assert QApplication.activeModalWidget() is None
    go_on.set()
    qtbot.waitUntil(lambda: window.findChild(WorkDialog) is None)
    assert not list(tmp_path.glob("exports/*"))


OTHER_NAMES = "file," + ",".join(f"{name}_{axis}" for name in ("schnauze", "od", "os") for axis in "xy")


def test_match_unknown_names_to_landmarks_on_a_picture(window, faces, start_import, click):
    dialog = start_import([row(each.file, each.faces[0].points[[2, 0, 1]]) for each in faces.images[:2]], OTHER_NAMES)
    assert dialog.matching.canvas.picture and not dialog.import_button.isEnabled()
    for choice, title in zip(dialog.matching.choices, ("Nose tip", "Left eye", "Right eye"), strict=True):
        choice.setCurrentText(title)
    click(dialog.import_button)
    click(dialog.import_button)
    (face,) = window.session.store.entry(faces.images[0].file).faces
    np.testing.assert_allclose(face.points[:3], faces.images[0].faces[0].points[:3])


def test_keep_a_files_own_points_and_undo(qtbot, window, faces, start_import, click):
    dialog = start_import([row(each.file, each.faces[0].points[[2, 0, 1]]) for each in faces.images[:2]], OTHER_NAMES)
    click(dialog.own_points_button)
    click(dialog.import_button)
    store = window.session.store
    assert store.scheme.names == ("schnauze", "od", "os") and store.status(faces.images[0].file) is Status.CONFIRMED
    window.session.labels.undo()
    assert len(store.scheme) == 5 and store.status(faces.images[0].file) is Status.UNLABELLED


def test_labels_for_another_size_are_imported_only_if_one_insists(faces, start_import, click):
    dialog = start_import([row(each.file, each.faces[0].points * 0.6) for each in faces.images[:2]])
    assert dialog.preview is None and not dialog.import_button.isEnabled()
    click(dialog.anyway_button)
    assert len(dialog.preview.plan.additions) == 2
