from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from faceloupe.core.data.faces import Face
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from faceloupe.gui.session.learner import Learner
from faceloupe.gui.session.trials import Trial
from tests.gui.hands import choose, click, click_button, press
from tests.mistakes import relabelled, slipped, with_low_noses


def confirm(window, images):
    window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image) for image in images}))


@pytest.fixture(autouse=True)
def no_learning(monkeypatch):
    """A model that was learnt in the background would be scored in place of the one that a test means."""
    monkeypatch.setattr(Learner, "enabled", False)


@pytest.fixture
def evaluate(window, settle):
    def evaluate():
        click(window.tabs["Evaluate"])
        settle()
        return window.view

    return evaluate


def figures(view, title):
    return next(row[1:] for row in view.results.measures.rows if row[0] == title)


def drawn(view):
    """How many lines each chart has on screen."""
    return [len(plot.listDataItems()) for plot in view.results.grid.plots]


def captions(view):
    return [view.results.faces.item(row).text() for row in range(view.results.faces.count())]


def test_without_confirmed_faces_it_leads_back_to_labelling(window, evaluate):
    view = evaluate()
    assert view.empty.title.text() == "No confirmed faces yet"
    click_button(view, "Go to labelling")
    press(window, "Return")
    assert figures(evaluate(), "Faces") == ["1"]


def test_accepted_predictions_are_not_passed_off_as_a_test(window, faces, evaluate):
    press(window, "Return")
    view = evaluate()
    assert view.group.currentText() == "Model's own answers: 1 face"
    assert "flatter" in view.banner.text.text()
    confirm(window, faces.images[1:3])
    assert evaluate().group.currentText() == "Unseen: 2 faces"
    assert figures(view, "Mean error") != ["0.00%"]


def test_click_the_worst_face_to_open_it(window, faces, evaluate):
    images = list(relabelled(faces, slipped, ["face-003.png"]).images)
    images[3] = replace(images[3], faces=(Face(images[3].faces[0].points / 4, confirmed=False), *images[3].faces))
    confirm(window, images)
    view = evaluate()
    assert drawn(view) == [1] * 6
    assert view.results.faces.item(0).text().startswith("Nose tip off by 0.")
    click(
        view.results.faces.viewport(), view.results.faces.visualItemRect(view.results.faces.item(0)).center().toTuple()
    )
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
    assert window.view.results.faces.item(0).text() == "Missed"


def test_overlay_two_methods_and_save_the_page(window, faces, evaluate, settle, tmp_path, monkeypatch):
    confirm(window, faces.images)
    view = evaluate()
    choose(view.controls.second.model, "Default model")
    choose(view.controls.second.method, "Cascades, first hit")
    settle()
    assert view.results.measures.rows[0][1:] == ["Default model", "Cascades, first hit"]
    assert drawn(view) == [2] * 6
    assert len(set(figures(view, "Mean error"))) == 2
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "page.html"), ""))
    click(view.save)
    settle()
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.partition("Precision against recall")[0].count("<polyline") == 12
    assert "method cascade" in page
    assert "method cascade" in view.settings.text()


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
    assert view.results.measures.rows[0][1:] == ["Model 1", "Default model"]
    new, old = (float(text.rstrip("%")) for text in figures(view, "Mean error"))
    assert new < old
    choose(view.group, "Trained on: 4 faces")
    assert figures(view, "Faces") == ["4", "4"]


def test_list_the_faces_that_another_method_places_worse(window, faces, evaluate, settle):
    confirm(window, faces.images)
    view = evaluate()
    choose(view.controls.second.model, "Default model")
    choose(view.controls.second.method, "Symmetry, paper's recipe")
    settle()
    assert "the symmetry paper's recipe" in view.settings.text()
    choose(view.results.which_faces, "Better than with Symmetry, paper's recipe")
    missed = round(6 * (1 - float(figures(view, "Found")[1].rstrip("%")) / 100))
    assert sum(caption.startswith("missed → 0.0") for caption in captions(view)) == missed > 0
    choose(view.results.which_faces, "Worse than with Symmetry, paper's recipe")
    assert not any(caption.startswith("missed") for caption in captions(view))


def test_score_what_inspect_is_trying(window, faces, evaluate, settle):
    confirm(window, faces.images[:2])
    window.context.trials.set_current((Trial("cascade", Settings(Method.CASCADE, vote_radius=0.2), None),))
    view = evaluate()
    choose(view.controls.second.model, "Inspect: cascade")
    settle()
    assert "method cascade, vote_radius=0.2" in view.settings.text()
    assert len(set(figures(view, "Mean error"))) == 2


def test_sweep_a_setting_and_save_its_curves(window, faces, evaluate, settle, tmp_path, monkeypatch):
    confirm(window, faces.images[:2])
    view = evaluate()
    choose(view.controls.mode, "Sweep a setting")
    settle()
    choose(view.controls.setting, "min_face")
    settle()
    found, *_, time = view.results.grid.charts
    assert (found.title, time.title) == ("Found", "Time for an image")
    assert found.series[0].y[[0, -1]].tolist() == [100, 0]  # These faces are under 160 px wide.
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "curves.csv"), ""))
    click(view.save_charts)
    settle()
    assert "Found,Found,160,0," in (tmp_path / "curves.csv").read_text("utf-8")


def test_run_the_papers_table_and_overlay_the_landmarks(window, faces, evaluate, settle):
    confirm(window, faces.images[:2])
    view = evaluate()
    choose(view.controls.mode, "Paper's Table 2")
    settle()
    assert view.results.measures.rows[0][1:] == ["Weighted", "First hit", "One-way, fused", "One-way"]
    assert len(set(figures(view, "Mean error"))) == 4
    click(view.results.tabs["Landmarks overlaid"])
    assert drawn(view) == [5] * 4


def test_break_the_figures_down_by_an_attribute(window, faces, evaluate):
    glasses = [{"glasses": "yes"}, {"glasses": "yes"}, {}]
    confirm(
        window,
        [replace(i, faces=(replace(i.faces[0], attributes=a),)) for i, a in zip(faces.images, glasses, strict=False)],
    )
    view = evaluate()
    click(view.results.tabs["Breakdown"])
    choose(view.results.attribute, "glasses")
    assert [row[:2] for row in view.results.breakdown.rows[1:]] == [["not set", "1"], ["yes", "2"]]
