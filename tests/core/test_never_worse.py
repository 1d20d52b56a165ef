import shutil
from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.progress import no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.model import default_model
from faceloupe.core.evaluation.evaluation import UNSEEN, Predictor, evaluate
from faceloupe.core.media.images import fingerprint, read_grey, write_image
from faceloupe.core.training.adapting.adapt import adapt, analyse
from faceloupe.core.training.comparison import HeldOutImage, compare
from faceloupe.core.training.data.training_set import Counts, TrainingSet, count_examples, gather, usable_faces
from faceloupe.core.training.folds import make_folds
from faceloupe.core.training.run import adapt_and_compare
from tests.data import labelled_folder
from tests.labelling import points_at
from tests.mistakes import NOSE, relabelled, slipped, swapped, with_low_noses

FACE = points_at(100)  # 40 pixels between the eyes
ELSEWHERE = points_at(400)


def compared(*cases):
    """Each case is an image's labelled faces, the old model's and the new model's."""
    images = [HeldOutImage(LabelledImage(str(at), faces), old, new) for at, (faces, old, new) in enumerate(cases)]
    return compare(images, FIVE_POINTS, independent=True)


def examples(count, **extra):
    images = tuple(LabelledImage(f"{index}", (Face(FACE),)) for index in range(count))
    images += tuple(LabelledImage(file, **fields) for file, fields in extra.items())
    return TrainingSet(LabelSet(None, images), {image.file: image.file.removeprefix("copy") for image in images}, ())


def files(images):
    return {image.file for image in images}


def test_closer_is_better_and_further_is_worse():
    closer = ([Face(FACE)], [FACE + 3], [FACE + 1])
    assert compared(*[closer] * 3).finding() == "better on 3 held-out faces"
    assert not compared(([Face(FACE)], [FACE + 1], [FACE + 3])).no_worse


def test_a_gain_on_one_face_is_not_called_better():
    same, found = ([Face(FACE)], [FACE + 1], [FACE + 1]), ([Face(FACE)], [], [FACE])
    assert compared(found).finding() == "no worse on 1 held-out face"
    assert compared(found, *[same] * 20).finding() == "no worse on 21 held-out faces"


def test_accepted_predictions_do_not_make_the_old_model_unbeatable():
    assert compared(([Face(FACE)], [FACE], [FACE + 1.2])).no_worse
    assert not compared(([Face(FACE)], [FACE], [FACE + 3])).no_worse


@pytest.mark.parametrize("wrong", [swapped(FACE), slipped(FACE, by=1.0)])
def test_a_wrong_label_cannot_outvote_the_right_ones(wrong):
    right = [([Face(FACE)], [FACE + 1], [FACE + 2])] * 9
    assert not compared(*right, ([Face(wrong)], [FACE], [wrong])).no_worse


def test_missed_and_false_faces_count_against_a_model():
    assert not compared(([Face(FACE)], [FACE + 3], [])).no_worse
    assert not compared(([Face(FACE)], [FACE], [FACE]), ([], [], [ELSEWHERE])).no_worse
    both = compared(([Face(FACE)], [FACE, ELSEWHERE], [FACE, ELSEWHERE]))
    assert both.old["excess_error"] == both.new["excess_error"] == 0


def test_only_confirmed_visible_points_are_truth():
    hidden = Face(slipped(FACE), occluded=np.arange(5) == NOSE)
    faces = [hidden, Face(ELSEWHERE, confirmed=False)]
    result = compared((faces, [hidden.points], [FACE, ELSEWHERE + 4]))
    assert result.old["excess_error"] == result.new["excess_error"] == 0
    assert result.new["faces"] == 1


def test_faces_with_a_hidden_eye_are_compared_too():
    face = Face(FACE, occluded=np.arange(5) == 0)
    assert not compared(([face], [FACE], [FACE + 3])).no_worse


@pytest.mark.parametrize(("count", "folds", "tested"), [(1, 0, 0), (2, 2, 2), (5, 5, 5), (50, 4, 40), (200, 1, 40)])
def test_held_out_faces_are_never_trained_on(count, folds, tested):
    made = make_folds(examples(count), (), 0)
    assert len(made) == folds
    assert len(set().union(*(files(fold.held_out) for fold in made))) == tested
    for fold in made:
        assert files(fold.training.images) == files(examples(count).labels.images) - files(fold.held_out)


def test_faces_that_the_old_model_has_seen_are_held_out_only_as_a_last_resort():
    (fold,) = make_folds(examples(30), set(map(str, range(27))), 0)
    assert (files(fold.held_out), fold.independent) == ({"27", "28", "29"}, True)
    assert [fold.independent for fold in make_folds(examples(2), {"0", "1"}, 0)] == [False, False]


def test_copies_of_an_image_stay_on_one_side_and_negatives_are_tested():
    folds = make_folds(examples(2, copy0={"faces": (Face(FACE),)}, wall={"no_face": True}), (), 0)
    assert sorted(sorted(files(fold.held_out) - {"wall"}) for fold in folds) == [["0", "copy0"], ["1"]]
    assert sum("wall" in files(fold.held_out) for fold in folds) == 1


def test_a_single_group_photo_is_split_by_face():
    folds = make_folds(examples(0, group={"faces": tuple(Face(points_at(x)) for x in (100, 200, 300))}), (), 0)
    assert [(len(usable_faces(*fold.training.images)), len(usable_faces(*fold.held_out))) for fold in folds] == [
        (2, 1)
    ] * 3


def test_counts_leave_out_what_is_not_visible_truth():
    first, lone = np.arange(5) == 0, np.where(np.arange(5)[:, None] == 0, FACE, np.nan)
    faces = Face(FACE, occluded=first, moved=np.arange(5) < 2), Face(FACE, confirmed=False), Face(lone)
    labels = LabelSet(None, (LabelledImage("a", faces, (ELSEWHERE,)), LabelledImage("b", no_face=True)))
    assert count_examples(labels) == Counts(1, 4, 1, 1, 1, hidden_points=1, sparse_faces=1)


@pytest.fixture
def labels(tmp_path):
    return with_low_noses(labelled_folder(tmp_path / "training", 6))


def nose_error(model, labels):
    (scores,) = evaluate(labels, [Predictor("", model)]).scores[UNSEEN]
    return scores.landmark_metrics()["nose_tip"]["mean_error"]


def test_a_labellers_bias_is_learnt_from_every_face_and_carries_over_to_new_ones(labels, tmp_path):
    steps = []
    outcome = adapt_and_compare(default_model(), labels, progress=steps.append)
    assert outcome.verdict() == "The new model is better on 6 held-out faces."
    assert outcome.model.trained_on >= {fingerprint(labels.root / image.file) for image in labels.images}
    others = with_low_noses(labelled_folder(tmp_path / "others", 4, seed=1))
    assert nose_error(outcome.model, others) < nose_error(default_model(), others) / 2
    assert (np.diff([step.share for step in steps]) > -1e-9).all()


def test_training_again_on_the_same_labels_changes_nothing(labels):
    again = adapt_and_compare(adapt_and_compare(default_model(), labels).model, labels)
    assert (again.verdict(), again.comparison.independent) == ("There was nothing new to learn.", False)


def test_an_image_with_only_a_deleted_face_is_part_of_the_training_set(labels):
    deleted = LabelledImage(labels.images[1].file, false_faces=(ELSEWHERE,))
    assert gather(replace(labels, images=(labels.images[0], deleted)), no_progress).labels.images[1] is deleted


def test_unconfirmed_faces_and_occluded_points_are_not_trained_on(labels):
    def adapted(change):
        *confirmed, last = relabelled(labels, change).images[:3]
        hidden = [replace(each, faces=(Face(each.faces[0].points, np.arange(5) == NOSE),)) for each in confirmed]
        unconfirmed = replace(last, faces=(Face(last.faces[0].points, confirmed=False),))
        return adapt_and_compare(default_model(), replace(labels, images=(*hidden, unconfirmed))).model

    model = adapted(slipped)
    assert model.identity == adapted(np.copy).identity
    assert fingerprint(labels.root / labels.images[2].file) not in model.trained_on


def test_one_face_gives_a_model_that_does_not_replace_the_old_one(labels):
    outcome = adapt_and_compare(default_model(), replace(labels, images=labels.images[:1]))
    assert not outcome.no_worse
    assert outcome.verdict() == "The new model is untested."


def test_unreadable_images_are_named_and_left_out(labels):
    (labels.root / "face-001.png").write_bytes(b"no picture")
    gathered = gather(labels, no_progress)
    assert files(gathered.labels.images) == files(labels.images) - {"face-001.png"}
    assert "face-001.png: this is not an image" in gathered.problems[0]
    shutil.rmtree(labels.root)
    with pytest.raises(FaceloupeError, match=r"no image with a confirmed face can be read.*face-000"):
        gather(labels, no_progress)


def test_a_run_stops_when_told(labels):
    def progress(step):
        if step.share > 0.1:
            raise Cancelled

    with pytest.raises(Cancelled):
        adapt_and_compare(default_model(), labels, progress=progress)


def test_a_shared_analysis_gives_each_fold_only_its_own_faces(labels):
    pixels = [read_grey(labels.root / image.file) for image in labels.images[:3]]
    write_image(labels.root / "group.png", np.hstack(pixels))
    faces = tuple(Face(image.faces[0].points + np.array([240 * at, 0])) for at, image in enumerate(labels.images[:3]))
    group = gather(replace(labels, images=(LabelledImage("group.png", faces),)), no_progress)
    analysis = analyse(default_model(), group)
    folds = make_folds(group, (), 0)
    assert [len(analysis.errors.errors_in(fold.training).faces) for fold in folds] == [2, 2, 2]
    shared = adapt(default_model(), folds[0].training, analysis=analysis)
    assert shared.identity == adapt(default_model(), folds[0].training).identity
