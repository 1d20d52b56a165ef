"""Training from scratch and adapting, on variations of the sample portraits."""

from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, MOUTH
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.images import read_grey, to_grey, write_image
from faceloupe.core.training.adapting.adapt import adapt
from faceloupe.core.training.scratch import TrainingSettings, train_from_scratch
from tests.data import labelled_folder, portrait

QUICK = TrainingSettings(columns=2, effort=0.015)
NOSE = FIVE_POINTS.names.index("nose_tip")


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("training"), 24)


@pytest.fixture(scope="module")
def others(tmp_path_factory):
    return labelled_folder(tmp_path_factory.mktemp("others"), 8, seed=1)


def changed(labels, change):
    images = (replace(image, faces=(change(image.faces[0], index),)) for index, image in enumerate(labels.images))
    return LabelSet(labels.root, tuple(images))


def with_low_nose(face, _):
    points = face.points.copy()
    points[NOSE] += 0.35 * (points[MOUTH].mean(axis=0) - points[NOSE])
    return replace(face, points=points)


def errors(model, labels):
    """The mean for each landmark."""
    each = []
    for image in labels.images:
        (found,), truth = pipeline.detect(read_grey(labels.root / image.file), model), image.faces[0].points
        each.append(np.linalg.norm(found.points - truth, axis=1) / FIVE_POINTS.eye_distance(truth))
    return np.mean(each, axis=0)


def test_a_model_from_scratch_finds_faces_and_its_seed_decides_it(labels, others):
    steps = []
    model = train_from_scratch(labels, settings=QUICK, progress=steps.append)
    assert errors(model, others).max() < 0.06
    assert {step.cell.cascade for step in steps if step.cell} == {
        "face",
        "image_left_eye",
        "nose_tip",
        "image_left_mouth",
    }
    assert len(model.trained_on) == 24
    tiny = replace(QUICK, effort=0.002)
    first, again, other = (train_from_scratch(labels, settings=replace(tiny, seed=seed)).identity for seed in (0, 0, 1))
    assert first == again != other


def test_training_can_be_cancelled(labels):
    def cancel(step):
        if step.cell:
            raise Cancelled

    with pytest.raises(Cancelled):
        train_from_scratch(labels, settings=QUICK, progress=cancel)


def test_too_little_to_learn_from_is_explained(labels):
    with pytest.raises(FaceloupeError, match=r"at least 20 confirmed faces, and there are 3"):
        train_from_scratch(LabelSet(labels.root, labels.images[:3]))
    with pytest.raises(FaceloupeError, match="nose_tip is labelled and visible on none"):
        train_from_scratch(changed(labels, lambda face, _: replace(face, occluded=np.arange(5) == NOSE)))
    with pytest.raises(FaceloupeError, match="no confirmed face"):
        adapt(default_model(), changed(labels, lambda face, _: replace(face, confirmed=False)))


def test_adapting_learns_where_the_user_puts_a_point_despite_wrong_labels(labels, others, tmp_path):
    def sloppy(face, index):
        points = with_low_nose(face, index).points
        return Face({0: points[FIVE_POINTS.mirror], 1: points + 14 * np.eye(5)[NOSE, :, None]}.get(index, points))

    truth, training = changed(others, with_low_nose), changed(labels, sloppy)
    adapt(default_model(), training).save(tmp_path / "model.npz")
    model = Model.load(tmp_path / "model.npz")
    assert errors(default_model(), truth)[NOSE] > 0.08
    assert errors(model, truth)[NOSE] < 0.03
    assert errors(adapt(model, training), truth)[NOSE] < 0.03


def test_an_occluded_point_is_not_trained_on_and_an_earlier_correction_is_kept(labels, others):
    def hidden(face, index):
        return replace(with_low_nose(face, index), occluded=np.arange(5) == NOSE)

    assert errors(adapt(default_model(), changed(labels, hidden)), others)[NOSE] == pytest.approx(
        errors(default_model(), others)[NOSE], abs=0.003
    )
    first = adapt(default_model(), changed(labels, with_low_nose))
    assert errors(adapt(first, changed(others, hidden)), changed(others, with_low_nose))[NOSE] < 0.03


@pytest.mark.parametrize("how", ["deleted", "no face"])
def test_a_false_face_is_not_found_again(tmp_path, how):
    (unwanted, points), (wanted, truth) = portrait("grace-hopper.jpg"), portrait()
    write_image(tmp_path / "poster.png", unwanted)
    write_image(tmp_path / "person.png", wanted)
    poster = LabelledImage("poster.png", false_faces=(points,) if how == "deleted" else (), no_face=how == "no face")
    model = adapt(default_model(), LabelSet(tmp_path, (poster, LabelledImage("person.png", (Face(truth),)))))
    assert pipeline.detect(to_grey(portrait("grace-hopper.jpg", eye_distance=52, degrees=8)[0]), model) == []
    assert len(pipeline.detect(to_grey(portrait(eye_distance=52, degrees=8)[0]), model)) == 1


def test_missed_faces_become_a_further_sub_classifier(labels, others, tmp_path):
    def in_negative(source, folder):
        for image in source.images:
            write_image(folder / image.file, 255 - read_grey(source.root / image.file))
        return LabelSet(folder, source.images)

    def found(model, method=Method.CASCADE):
        images = [read_grey(unseen.root / image.file) for image in unseen.images]
        return sum(bool(pipeline.detect(image, model, Settings(method))) for image in images)

    training, unseen = in_negative(labels, tmp_path / "training"), in_negative(others, tmp_path / "unseen")
    model = adapt(default_model(), training)
    assert len(model.finder.cascade.columns) == len(default_model().finder.cascade.columns) + 1
    assert found(default_model()) <= 2
    assert found(model) >= 6
    assert found(model, Method.AUTO) >= 6
