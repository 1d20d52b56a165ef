import threading
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog

from faceloupe.core.base.progress import GridCell, Progress
from faceloupe.core.data.faces import Face
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.formats.csv_writer import point_cells, point_columns, writing_table
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import fingerprint
from faceloupe.core.project.model_history import ModelHistory
from faceloupe.core.training import run
from faceloupe.gui.session.learner import Learner
from faceloupe.gui.views.train import models
from faceloupe.gui.views.train.status import time_left
from tests.data import faceloupe, labelled_folder
from tests.gui.hands import aim, click, click_button, drag, press
from tests.labelling import one_face_each, summary  # noqa: F401
from tests.mistakes import NOSE, relabelled, slipped, with_low_noses

pytestmark = pytest.mark.usefixtures("one_face_each")


@pytest.fixture(autouse=True)
def only_on_request(monkeypatch):
    monkeypatch.setattr(Learner, "enabled", False)


def confirm(window, labels, count=None):
    window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image) for image in labels.images[:count]}))


def visit_train(window, settle):
    click(window.tabs["Train"])
    settle()
    return window.view


def train(window, settle):
    view = visit_train(window, settle)
    click(view.train)
    settle()
    return view


def lower_the_nose_and_confirm(window, settle):
    canvas, points = window.view.canvas, window.session.selection.face.points
    drag(canvas, aim(canvas, points[NOSE]), aim(canvas, slipped(points, by=0.15)[NOSE]))
    press(window, "Return")
    settle()


def nose_error(window, image):
    return np.linalg.norm(window.session.selection.faces_of(image.file)[0].points[NOSE] - image.faces[0].points[NOSE])


@pytest.fixture
def low_noses(window, faces):
    """Labels with low noses, of which the window has the first four."""
    labels = with_low_noses(faces)
    confirm(window, labels, 4)
    return labels


@pytest.fixture
def gate(monkeypatch):
    """Holds adapting at 50% until it is set. `gate.labels` is what it was last given."""
    gate, adapt = threading.Event(), run.adapt

    def held(model, labels, *, progress, analysis):
        gate.labels = labels
        while not gate.wait(0.01):
            progress(Progress("Waiting", 0.5))
        return adapt(model, labels, progress=progress, analysis=analysis)

    monkeypatch.setattr(run, "adapt", held)
    return gate


def test_correct_some_faces_train_and_see_the_rest_placed_that_way(window, open_window, faces, settle):
    last = faces.images[-1]
    last = replace(last, faces=(Face(slipped(window.session.selection.faces_of(last.file)[0].points, by=0.15)),))
    before = nose_error(window, last)
    for _ in range(4):
        lower_the_nose_and_confirm(window, settle)
    view = train(window, settle)
    assert view.setup.faces.text() == "4 confirmed faces"
    assert len(view.windows.positives.windows) == len(view.windows.negatives.windows) > 0
    assert view.status.title.text() == "Better on 4 held-out faces"
    assert nose_error(window, last) < 0.7 * before
    adapted = window.session.prelabeller.model.identity
    window.close()

    again = open_window(faces.root)
    assert again.session.prelabeller.model.identity == adapted
    click(visit_train(again, settle).models.use_buttons["Default model"])
    settle()
    assert nose_error(again, last) == pytest.approx(before)
    again.close()
    assert open_window(faces.root).session.prelabeller.model is default_model()


def test_train_on_the_two_samples_without_leaving_the_labelling(open_window, samples, settle):
    window = open_window(samples)
    predicted = window.session.selection.face.points
    for _ in range(2):
        lower_the_nose_and_confirm(window, settle)
    press(window, "Ctrl+T")
    settle()
    assert window.views.current_name == "Label"
    assert window.status.notice.text().endswith("on 2 held-out faces. It is now in use.")
    assert window.session.prelabeller.of("astronaut.jpg")[0].points[NOSE, 1] > predicted[NOSE, 1] + 1


def test_nothing_confirmed_says_what_to_do(window, open_window, settle):
    view = visit_train(window, settle)
    assert (view.train.isEnabled(), view.status.title.text()) == (False, "Confirm a face first")
    click_button(view, "Go to labelling")
    assert window.views.current_name == "Label"
    assert not visit_train(open_window(), settle).train.isVisible()


def test_a_worse_model_is_shown_and_not_used_unless_asked(window, low_noses, settle, monkeypatch):
    wrong = run.adapt(default_model(), relabelled(low_noses, partial(slipped, by=-0.24)))
    monkeypatch.setattr(run, "adapt", lambda *arguments, **options: wrong)
    view = train(window, settle)
    assert view.status.title.text() == "Worse on 4 held-out faces"
    _, old, new = view.status.table.rows[1]
    assert float(new.rstrip("%")) > float(old.rstrip("%"))
    assert window.session.prelabeller.model is default_model()
    click_button(view, "Use Model 1 anyway")
    settle()
    assert window.session.prelabeller.model.identity == wrong.identity
    click_button(view, "Return to Default model")
    settle()
    assert window.session.prelabeller.model is default_model()


def test_the_training_set_is_what_the_window_shows_as_confirmed(window, faces, gate, settle):
    session = window.session
    for keys in (["Return"], ["3", "Q", "Return"], ["3", "Right", "D"], ["Return", "A", "K"]):
        press(window, *keys)
        settle()
    session.labels.apply(Edit("No face", {"face-005.png": Entry(mark=Mark.NO_FACE)}))
    gate.set()
    view = train(window, settle)
    shown = {
        file: [face for face in session.selection.faces_of(file) if face.confirmed] for file in session.images.files
    }
    given = {image.file: summary(Entry(image.faces)) for image in gate.labels.images if image.faces}
    assert given == {file: summary(Entry(tuple(each))) for file, each in shown.items() if each}
    assert list(given) == ["face-000.png", "face-001.png"]
    learnt = view.training.result.outcome.model.trained_on - default_model().trained_on
    assert learnt == {fingerprint(faces.root / file) for file in (*given, "face-005.png")}
    assert [count for _, count in view.setup.used.rows + view.setup.left_out.rows] == list("900131")


def test_predicting_importing_and_retraining_never_change_a_label(window, faces, settle):

    for _ in range(3):
        lower_the_nose_and_confirm(window, settle)
    press(window, "3", "Right")
    files = window.session.images.files[:4]
    before = [summary(window.session.store.entry(file)) for file in files]
    assert all(faces for faces, _, _ in before)
    train(window, settle)
    assert window.session.prelabeller.model is not default_model()
    assert [summary(window.session.store.entry(file)) for file in files] == before
    window.close()
    with writing_table(faces.root / "other.csv", ["file", *point_columns(faces.scheme)]) as table:
        table.writerows([image.file, *point_cells(image.faces[0].points + 3)] for image in faces.images)
    faceloupe("import", faces.root, faces.root / "other.csv")
    store = open_for_reading(faces.root)
    assert [summary(store.entry(file)) for file in files] == before
    assert store.entry("face-005.png").faces


def test_labelling_goes_on_during_training(window, low_noses, gate, qtbot, settle):
    view = visit_train(window, settle)
    click(view.train)
    qtbot.waitUntil(lambda: view.status.activity.text() == "Trial 1 of 4 · Waiting")
    assert view.status.bar.value() > 0
    click_button(view, "Go to labelling")
    press(window, "End")
    qtbot.waitUntil(lambda: window.session.navigation.picture is not None)
    press(window, "Return")
    assert window.status.progress.text() == "5 of 6 confirmed"
    assert view.share.isVisible()
    gate.set()
    settle()
    assert view.training.result.outcome.counts.faces == 4
    assert not view.share.isVisible()
    assert visit_train(window, settle).setup.faces.text() == "5 confirmed faces"


@pytest.mark.parametrize("stop", [lambda window: click_button(window.view, "Cancel"), lambda window: window.close()])
def test_cancelling_or_closing_leaves_the_model_as_it_was(window, low_noses, gate, qtbot, settle, stop):
    view = visit_train(window, settle)
    click(view.train)
    qtbot.waitUntil(lambda: "Waiting" in view.status.activity.text())
    stop(window)
    settle()
    assert not view.training.running
    assert [record.title for record in ModelHistory(low_noses.root).read().records] == ["Default model"]


def test_a_run_belongs_to_its_folder(window, low_noses, gate, samples, qtbot, settle):
    click(visit_train(window, settle).train)
    window.session.open(samples)
    qtbot.waitUntil(lambda: window.session.folder == samples)
    gate.set()
    settle()
    assert window.session.prelabeller.model is default_model()
    assert ModelHistory(low_noses.root).read().current == ModelHistory(low_noses.root).read().records[1].identity


def test_from_scratch_takes_the_settings_and_grows_the_grid(open_window, tmp_path, settle, monkeypatch):
    labels, calls = labelled_folder(tmp_path / "many", run.FEWEST_TO_RETRAIN), []

    def quick(labels, *, backgrounds, settings, progress):
        calls.append((len(labels.images), settings.columns))
        for place in ((0, 0), (0, 1), (1, 0)):
            progress(Progress("Cascade", 0.5, GridCell("nose_tip", *place, 4, 0.9, 0.02)))
        return default_model()

    monkeypatch.setattr(run, "train_from_scratch", quick)
    window = open_window(labels.root)
    confirm(window, labels, 10)
    view = visit_train(window, settle)
    click(view.setup.from_scratch, (8, 8))
    assert not view.train.isEnabled()
    confirm(window, labels)
    settle()
    view.setup.fields["columns"].setFocus()
    press(window, "Ctrl+A", "2")
    click(view.train)
    settle()
    assert calls == [(20, 2)]
    assert list(view.grid.cells["nose_tip"]) == [(0, 0), (0, 1), (1, 0)]
    assert view.grid.tabs["nose_tip"].isChecked()
    assert len(view.training.result.outcome.model.trained_on - default_model().trained_on) == 25


def test_a_failure_is_named(window, low_noses, settle):
    view = visit_train(window, settle)
    for image in low_noses.images[:4]:
        (low_noses.root / image.file).write_bytes(b"broken")
    click(view.train)
    settle()
    assert view.status.title.text() == "Training failed"
    assert window.session.prelabeller.model is default_model()


def test_add_save_and_delete_model_files(window, tmp_path, settle, monkeypatch):
    other = replace(default_model(), fingerprints=np.array(["other"]))
    other.save(tmp_path / "<b>other.npz")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "<b>other.npz"), ""))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "copy.npz"), ""))
    monkeypatch.setattr(models, "ask", lambda *_: True)
    view = visit_train(window, settle)
    for button in (view.models.add_file, view.models.save_copy):
        click(button)
        settle()
    assert window.session.prelabeller.model.identity == Model.load(tmp_path / "copy.npz").identity == other.identity
    click(view.models.use_buttons["Default model"])
    settle()
    click(view.models.delete_buttons["Model 1"])
    settle()
    assert len(view.training.index().records) == 1


def test_time_left_follows_the_pace():
    assert [time_left(30, share) for share in (0.001, 0.1, 0.75)] == [
        "Estimating the time left…",
        "About 4 minutes left",
        "About 10 seconds left",
    ]
