from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from tests.gui.hands import choose, click, click_button, press
from tests.mistakes import relabelled, slipped, with_low_noses


def confirm(window, images):
    window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image) for image in images}))


@pytest.fixture
def evaluate(window, settle):
    def evaluate():
        click(window.tabs["Evaluate"])
        settle()
        return window.view

    return evaluate


def figures(view, title):
    return next(row[1:] for row in view.measures.rows if row[0] == title)


def drawn(view):
    return [[line.xData is not None and len(line.xData) > 0 for line in chart] for chart in view.curves.lines]


def test_without_confirmed_faces_it_leads_back_to_labelling(window, evaluate):
    view = evaluate()
    assert view.empty.title.text() == "No confirmed faces yet"
    click_button(view, "Go to labelling")
    press(window, "Return")
    assert figures(evaluate(), "Faces") == ["1"]


def test_click_the_worst_face_to_open_it(window, faces, evaluate):
    images = list(relabelled(faces, slipped, ["face-003.png"]).images)
    images[3] = replace(images[3], faces=(Face(images[3].faces[0].points / 4, confirmed=False), *images[3].faces))
    confirm(window, images)
    view = evaluate()
    assert drawn(view) == [[True, False]] * 6
    assert view.worst.item(0).text().startswith("Nose tip off by 0.")
    click(view.worst.viewport(), view.worst.visualItemRect(view.worst.item(0)).center().toTuple())
    assert (window.views.current_name, window.session.navigation.file, window.session.selection.face_index) == (
        "Label",
        "face-003.png",
        1,
    )


def test_a_missed_face_is_a_failure(open_window, faces, settle):
    write_image(faces.root / "face-001.png", np.zeros((240, 240), np.uint8))
    window = open_window(faces.root)
    confirm(window, faces.images[:2])
    click(window.tabs["Evaluate"])
    settle()
    assert figures(window.view, "Both eyes within 0.25") == ["50.00%"]
    assert window.view.worst.item(0).text() == "Missed"


def test_overlay_two_methods_and_save_the_page(window, faces, evaluate, settle, tmp_path, monkeypatch):
    confirm(window, faces.images)
    view = evaluate()
    choose(view.second.model, "Default model")
    choose(view.second.method, "Cascades, first hit")
    settle()
    assert view.measures.rows[0][1:] == ["Default model", "Cascades, first hit"]
    assert drawn(view) == [[True, True]] * 6
    assert len(set(figures(view, "Mean error"))) == 2
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "page.html"), ""))
    click(view.save)
    settle()
    assert (tmp_path / "page.html").read_text("utf-8").count("<polyline") == 12


def test_a_new_model_is_set_against_the_old_with_its_own_faces_apart(window, faces, evaluate, settle):
    images = with_low_noses(faces).images
    confirm(window, images[:4])
    press(window, "Ctrl+T")
    settle()
    view = evaluate()
    assert view.group.currentText() == "Trained on: 4 faces"
    assert "flatter" in view.banner.text.text()
    confirm(window, images[4:])
    settle()
    assert view.group.currentText() == "Unseen: 2 faces"
    assert not view.banner.isVisible()
    assert view.measures.rows[0][1:] == ["Model 1", "Default model"]
    new, old = (float(text.rstrip("%")) for text in figures(view, "Mean error"))
    assert new < old
    choose(view.group, "Trained on: 4 faces")
    assert figures(view, "Faces") == ["4", "4"]
