from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.detection.model import default_model
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.session import learner
from tests.gui.hands import click
from tests.labelling import one_face_each  # noqa: F401
from tests.mistakes import NOSE, relabelled, slipped

pytestmark = pytest.mark.usefixtures("one_face_each")


@pytest.fixture
def labels(faces):
    return relabelled(faces, lambda points: slipped(points, by=0.2))


def confirm_in_turn(window, settle, images):
    for image in images:
        window.session.navigation.go_to(image.file)
        window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image)}))
        settle()


def nose_error(window, image):
    return np.linalg.norm(window.session.selection.faces_of(image.file)[0].points[NOSE] - image.faces[0].points[NOSE])


def test_the_next_face_arrives_as_i_label_and_i_see_the_error_fall(window, open_window, labels, settle):
    *taught, last = labels.images
    before = nose_error(window, last)
    confirm_in_turn(window, settle, taught)
    assert nose_error(window, last) < 0.5 * before
    first, *_, latest = window.session.learner.curve
    assert latest.error < 0.7 * first.error
    assert window.status.learning.text.text() == f"Held-out error {latest.error:.1%}"
    assert [each.title for each in window.session.project.models.read().records[1:]] == ["Learnt while labelling"]
    window.close()

    again = open_window(labels.root)
    assert again.session.learner.curve[-1] == latest
    assert nose_error(again, last) < 0.5 * before


def test_points_that_i_have_been_looking_at_stay_until_i_move_on(window, labels, settle, monkeypatch):
    monkeypatch.setattr(learner, "_GLANCE_SECONDS", 0)
    *taught, last = labels.images
    window.session.navigation.go_to(last.file)
    window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image) for image in taught}))
    settle()
    assert window.session.prelabeller.model is default_model()
    window.session.navigation.go_to(taught[0].file)
    settle()
    assert window.session.prelabeller.model.dense.is_trained


def test_learning_can_be_switched_off_and_forgets_labels_that_are_taken_back(window, labels, faces, settle):
    click(window.tabs["Train"])
    settle()
    window.view.learning.enabled.click()
    confirm_in_turn(window, settle, labels.images)
    assert (window.session.prelabeller.model, window.session.learner.curve) == (default_model(), [])
    window.view.learning.enabled.click()
    settle()
    assert "without learning" in window.view.learning.summary.text()
    lowered = nose_error(window, replace(labels.images[0], faces=faces.images[0].faces))
    confirm_in_turn(window, settle, faces.images)
    predicted = window.session.prelabeller.of(faces.images[0].file)[0].points
    assert np.linalg.norm(predicted[NOSE] - faces.images[0].faces[0].points[NOSE]) < lowered / 3


def test_undoing_every_confirmation_returns_to_the_chosen_model(window, labels, settle, monkeypatch):
    monkeypatch.setattr(learner, "_GLANCE_SECONDS", np.inf)
    window.session.labels.apply(Edit("Confirm", {image.file: Entry.of(image) for image in labels.images}))
    settle()
    assert window.session.prelabeller.model.dense.is_trained
    window.session.labels.undo()
    settle()
    assert (window.session.prelabeller.model, window.session.learner.curve) == (default_model(), [])


def test_the_model_follows_the_scheme_and_i_train_a_cascade_for_one_of_its_landmarks(window, labels, settle):
    session, corner = window.session, 36
    session.labels.apply(Edit("Use 68 points", {}, scheme=IBUG68))
    settle()
    faces = {image.file: (Face(session.prelabeller.of(image.file)[0].points),) for image in labels.images}
    session.labels.apply(Edit("Confirm", {file: Entry.of(LabelledImage(file, each)) for file, each in faces.items()}))
    click(window.tabs["Train"])
    settle()
    window.view.windows.landmark.setCurrentIndex(corner)
    window.view.windows.landmark.activated.emit(corner)
    click(window.view.windows.train_cascade)
    settle()
    assert session.prelabeller.model.dense.cascade_for(corner).columns
    assert window.view.windows.positives.windows
    assert [tab.text() for tab in window.view.grid.tabs.values() if tab.isVisible()][-1] == IBUG68.names[corner][:18]
