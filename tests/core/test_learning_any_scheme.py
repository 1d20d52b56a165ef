import shutil
from dataclasses import replace

import numpy as np
import pytest

import faceloupe
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import no_progress
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.scheme import FIVE_POINTS, Landmark, Scheme
from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.formats.csv_writer import point_cells, point_columns, writing_table
from faceloupe.core.media.images import fingerprint, read_image
from faceloupe.core.project.background_learning import BackgroundLearning
from faceloupe.core.project.model_history import DEFAULT, ModelHistory
from faceloupe.core.training.adapting.adapt import adapt
from faceloupe.core.training.data.loading import load_training_images
from faceloupe.core.training.data.training_set import gather
from faceloupe.core.training.folds import make_folds
from faceloupe.core.training.run import adapt_and_compare
from faceloupe.core.training.scheme_cascades import rows_named, with_cascades
from faceloupe.core.training.scratch import TrainingSettings
from faceloupe.main import run_command
from tests.clips import write_clip
from tests.data import labelled_folder, portrait
from tests.mistakes import relabelled, with_low_noses

# Places in eye distances from the left eye: two on the cheeks, and one on the forehead.
PLACES = np.array([-0.1 + 0.55j, 1.1 + 0.55j, 0.5 - 0.6j])


def own_scheme(count):
    """Its mean shape is a poor guess, and it does not say where the eyes are."""
    return Scheme(
        "own", tuple(Landmark(f"p{at}", f"p{at}", f"P{at}", "#ffffff", "", "", (at / count, 0)) for at in range(count))
    )


def in_own_scheme(labels, places=PLACES):
    def change(points):
        left, right = to_complex(points)[:2]
        return to_points(left + (right - left) * places)

    return replace(relabelled(labels, change), scheme=own_scheme(len(places)))


def first(labels, count):
    return replace(labels, images=labels.images[:count])


def error(model, labels, method=Method.AUTO):
    """Each landmark's mean, in pixels; the eyes are about 48 apart."""
    found = [pipeline.detect(read_image(labels.root / each.file), model, Settings(method))[0] for each in labels.images]
    truth = [each.faces[0].points for each in labels.images]
    return np.linalg.norm(np.array([face.points for face in found]) - truth, axis=-1).mean(axis=0)


@pytest.fixture
def five(tmp_path):
    return labelled_folder(tmp_path / "training", 8)


@pytest.fixture
def others(tmp_path):
    return labelled_folder(tmp_path / "others", 4, seed=1)


@pytest.mark.parametrize("places", [PLACES[:1], PLACES, 0.5 + 0.3j + np.exp(np.linspace(0, 6.2j, 500))], ids=len)
def test_a_scheme_of_any_size_is_learnt_from_a_few_faces(five, others, places, tmp_path):
    faceloupe.train(in_own_scheme(first(five, 4), places)).save(tmp_path / "own.npz")
    assert error(Model.load(tmp_path / "own.npz"), in_own_scheme(others, places)).max() < 2.5


def test_one_face_is_enough_to_replace_a_guess(five, others):
    outcome = adapt_and_compare(default_model(), in_own_scheme(first(five, 1)))
    assert (outcome.no_worse, outcome.comparison) == (True, None)
    assert error(outcome.model, in_own_scheme(others)).max() < 6


def test_wrong_hidden_and_unvouched_points_teach_nothing(five, others):
    labels = in_own_scheme(five)
    flags, points = np.arange(3) == 0, [image.faces[0].points + 30 for image in labels.images]
    spoilt = [Face(points[0]), Face(points[1], occluded=~flags, todo=flags), Face(points[2], confirmed=False)]
    images = (
        *(replace(image, faces=(face,)) for image, face in zip(labels.images, spoilt, strict=False)),
        *labels.images[3:],
    )
    assert error(adapt(default_model(), replace(labels, images=images)), in_own_scheme(others)).max() < 2


def test_what_was_learnt_outlasts_a_change_of_scheme(five, others):
    model = adapt(default_model(), in_own_scheme(five))
    added = Landmark("new", "new", "New", "#ffffff", "", "", FIVE_POINTS.landmarks[0].mean)
    changed = model.for_scheme(replace(model.scheme, landmarks=(added, *model.scheme.landmarks[:0:-1])))
    expected = in_own_scheme(others, np.array([0, *PLACES[:0:-1]]))
    assert error(changed, expected).max() < 3
    assert changed.origin == model.identity
    with pytest.raises(FaceloupeError, match="places the 3 landmarks of the scheme “own”, and not the 5"):
        faceloupe.train(five, model=model)


def test_a_colleagues_model_is_built_on_and_not_twice(five, others):
    theirs = adapt(default_model(), in_own_scheme(five))
    mine = in_own_scheme(others, PLACES + np.array([0.15, 0, 0]))
    once = adapt(theirs, mine)
    assert error(once, in_own_scheme(five, PLACES + np.array([0.15, 0, 0]))).max() < 2
    assert len(adapt(once, mine).dense.placer.rounds) == len(once.dense.placer.rounds) > len(theirs.dense.placer.rounds)


def test_the_test_split_and_its_copies_are_never_trained_on(five):
    shutil.copy(five.root / "face-000.png", five.root / "copy.png")
    kept_out = replace(five.images[0], split="test")
    labels = replace(five, images=(kept_out, replace(five.images[0], file="copy.png"), *five.images[1:3]))
    outcome = adapt_and_compare(default_model(), labels)
    assert fingerprint(five.root / "copy.png") not in outcome.model.trained_on
    assert outcome.counts.faces == 2
    assert [line[:24] for line in outcome.left_out] == ["Left out 1 image in the ", "Left out 1 image with th"]


def test_incomplete_images_and_ignored_regions_are_no_background(five):
    images = (
        replace(five.images[0], complete=False),
        replace(five.images[1], ignored=(Box(0, 0, 9, 9),)),
        five.images[2],
    )
    loaded = load_training_images(replace(five, images=images))
    assert (len(loaded.crops), len(loaded.negatives.people)) == (3, 1)


def test_a_clips_frames_neither_outweigh_photos_nor_straddle_folds(five):
    pixels, points = portrait(degrees=40)
    write_clip(five.root / "clip.mp4", [pixels] * 30)
    frames = [LabelledImage(f"clip.mp4/{number}", (Face(points),)) for number in range(30)]
    examples = gather(replace(five, images=(*five.images, *frames)), no_progress)
    assert examples.left_out == ("Left out 25 images from clips that have many other frames.",)
    held_out = [sum("clip" in image.file for image in fold.held_out) for fold in make_folds(examples, (), 0)]
    assert sorted(held_out) == [0, 0, 0, 0, 5]


def test_background_learning_keeps_one_model_and_reads_each_face_once(five, monkeypatch):
    history, labels, reads = ModelHistory(five.root), with_low_noses(five), []
    detect, learning = pipeline.detect, BackgroundLearning(history)
    monkeypatch.setattr(pipeline, "detect", lambda *arguments: reads.append(1) or detect(*arguments))
    for count in range(1, 9):
        update = learning.run(first(labels, count))
        history.choose(update.record.identity)
    index = history.read()
    assert [record.title for record in index.records] == ["Default model", "Learnt while labelling"]
    assert (index.base_record.identity, len(reads), len(list(five.root.rglob("*.npz")))) == (DEFAULT, 8, 1)
    before, after = update.outcome.comparison.point_errors
    assert after < 0.7 * before


def test_background_learning_leaves_a_model_that_the_labels_only_accept(five):
    accepted = [replace(each, faces=(Face(faceloupe.detect(five.root / each.file)[0].points),)) for each in five.images]
    update = BackgroundLearning(ModelHistory(five.root)).run(replace(five, images=tuple(accepted)))
    assert (update.model, update.outcome.comparison.point_errors) == (default_model(), None)
    assert not list(five.root.rglob("*.npz"))


def test_a_cascade_is_trained_for_a_persons_own_landmark(five, others, tmp_path):
    corner = np.array([-0.2 + 0j, 0.5 + 1j])  # the outer corner of an eye
    labels, settings = (
        in_own_scheme(five, corner),
        TrainingSettings(positives=20_000, positives_per_column=6_000, columns=2),
    )
    with pytest.raises(FaceloupeError, match="“chin” is no landmark"):
        rows_named(labels.scheme, ["chin"])
    model = adapt(default_model(), labels)
    with_cascades(model, labels, rows_named(labels.scheme, ["p0"]), settings=settings).save(tmp_path / "own.npz")
    trained = Model.load(tmp_path / "own.npz")
    (face,) = pipeline.trace(read_image(others.root / "face-000.png"), trained, Settings(Method.CASCADE)).faces
    assert np.array_equal(face.scheme_searches[0].point, face.prediction.points[0])
    assert error(trained, in_own_scheme(others, corner), Method.CASCADE)[0] < 3
    assert np.array_equal(error(trained, in_own_scheme(others, corner)), error(model, in_own_scheme(others, corner)))


def test_the_command_learns_a_label_files_own_points_and_detect_places_them(five, others, tmp_path):
    labels = in_own_scheme(five)
    with writing_table(five.root / "own.csv", ["file", *point_columns(labels.scheme)]) as table:
        table.writerows([each.file, *point_cells(each.faces[0].points)] for each in labels.images)
    model, found = tmp_path / "own.npz", tmp_path / "found.csv"
    for arguments in (
        ["train", five.root / "own.csv", "--scheme", "labels", "-o", model],
        ["detect", others.root, "--model", model, "-o", found, "--jobs", "1"],
    ):
        with pytest.raises(SystemExit, match="0"):
            run_command(list(map(str, arguments)))
    placed = np.loadtxt(found, delimiter=",", skiprows=1, usecols=range(1, 7)).reshape(-1, 3, 2)
    assert np.abs(placed - [each.faces[0].points for each in in_own_scheme(others).images]).max() < 3
    assert faceloupe.read_labels(five.root / "own.csv", scheme="labels").scheme.ids == Model.load(model).scheme.ids
