import math
import random
from collections import Counter

import numpy as np
import pytest

from faceloupe.core.data.faces import Face
from faceloupe.core.labels import gestures, predictions
from faceloupe.core.labels.entry import Entry, Mark, Status, shown
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.save_status import StoreError
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from tests.labelling import label, noses, points_at, predicted, random_gesture, read_folder, summary


def after(*steps, faces=(100, 300)):
    entry = Entry()
    for gesture, *arguments in steps:
        entry = gesture(entry, shown(entry, predicted(*faces)), *arguments)
    return entry


def trusted(store, entry):
    store.apply(Edit("Edit", {"1.jpg": entry}))
    return next(iter(store.label_set().images), None)


def test_predictions_show_until_a_person_touches_the_image():
    assert [face.confirmed for face in shown(Entry(), predicted(100, 300))] == [False, False]
    first, second = shown(after((gestures.move_point, 0, 2, (5, 6))), predicted(700))
    assert first.points[2].tolist() == [5, 6]
    assert first.moved.tolist() == [False, False, True, False, False]
    assert np.array_equal(second.points, points_at(300))


def test_only_confirmed_faces_are_trusted(store):
    assert trusted(store, after((gestures.move_point, 0, 2, (5, 6)))) is None
    assert len(store.label_set(unconfirmed=True).images[0].faces) == 2
    assert [face.points[2, 0] for face in trusted(store, after((gestures.confirm, 1))).faces] == [300]
    assert store.status("1.jpg") is Status.EDITED
    assert len(trusted(store, after((gestures.confirm,))).faces) == 2
    assert store.status("1.jpg") is Status.CONFIRMED


@pytest.mark.parametrize("mark", [Mark.SKIP, Mark.LOOK_AGAIN, Mark.NO_FACE])
def test_a_mark_withholds_confirmed_faces_and_lifting_it_brings_them_back(store, mark):
    steps = [(gestures.confirm,), (gestures.toggle_mark, mark)]
    image = trusted(store, after(*steps))
    assert store.status("1.jpg").name == mark.name
    assert (image.no_face and not image.faces) if mark is Mark.NO_FACE else image is None
    assert len(trusted(store, after(*steps, (gestures.toggle_mark, mark))).faces) == 2


def test_confirming_an_image_with_nothing_found_does_not_say_that_it_has_no_face(store):
    assert store.apply(Edit("Confirm", {"1.jpg": after((gestures.confirm,), faces=())})) == []
    assert store.history.undo_title == ""


def test_a_deleted_prediction_is_a_false_face_unless_a_face_is_put_in_its_place(store):
    (false,) = trusted(store, after((gestures.delete_face, 0))).false_faces
    assert np.array_equal(false.points, points_at(100))
    redone = after((gestures.delete_face, 0), (gestures.add_face, Face(points_at(110))))
    assert trusted(store, redone).false_faces == ()
    assert after((gestures.confirm,), (gestures.delete_face, 0)).false_faces == ()


def test_absent_and_occluded_points(store):
    steps = [(gestures.toggle_occluded, 0, 0), (gestures.toggle_absent, 0, 4), (gestures.confirm,)]
    face = trusted(store, after(*steps)).faces[0]
    assert np.isnan(face.visible_points[:, 0]).tolist() == [True, False, False, False, True]
    back = after(*steps, (gestures.toggle_absent, 0, 4)).faces[0]
    assert np.allclose(back.points, points_at(100))
    assert not back.confirmed
    last = after(*[(gestures.toggle_absent, 0, landmark) for landmark in range(5)]).faces[0]
    assert np.isfinite(last.points).all(axis=1).sum() == 1


@pytest.mark.parametrize("seed", range(5))
def test_any_edits_can_be_undone_redone_and_read_back(folder, seed):
    chance, files = random.Random(seed), find_images(folder)

    def state(store):
        return [summary(store.entry(file)) for file in files]

    with Store.open(folder) as store:
        states, position = [state(store)], 0
        for _ in range(80):
            action = chance.random()
            if action < 0.2:
                position -= store.undo() is not None
            elif action < 0.3:
                position += store.redo() is not None
            else:
                entries = {file: random_gesture(chance, store.entry(file)) for file in chance.sample(files, 2)}
                if store.apply(Edit("Edit", entries)):
                    assert all(summary(store.entry(file)) == summary(entry) for file, entry in entries.items())
                    position += 1
                    states[position:] = [state(store)]
            assert state(store) == states[position]
            assert store.counts() == Counter(store.statuses().values())
            on_show = [face for file in files for face in shown(store.entry(file), predicted(100)) if face.confirmed]
            to_learn = [face for image in store.label_set().images for face in image.faces]
            assert [face.points.tobytes() for face in to_learn] == [face.points.tobytes() for face in on_show]
        assert state(open_for_reading(folder)) == states[position]
        while store.undo():
            pass
        assert state(open_for_reading(folder)) == states[0]


def test_undo_names_its_images_and_face(store):
    store.apply(Edit("Confirm page", dict.fromkeys(["2.jpg", "1.jpg"], after((gestures.confirm,))), face=1))
    assert (store.history.undo_title, store.history.redo_title) == ("Confirm page", "")
    undone = store.undo()
    assert (undone.files, undone.face, store.counts()) == (["2.jpg", "1.jpg"], 1, Counter())


def test_an_edit_with_one_bad_face_changes_nothing(store):
    with pytest.raises(ValueError, match="5 landmarks"):
        store.apply(Edit("Import", {"1.jpg": after((gestures.confirm,)), "2.jpg": Entry((Face(np.zeros((4, 2))),))}))
    assert not store.counts()
    assert store.undo() is None


def test_predictions_are_kept_by_model_until_the_image_changes(labelled):
    with Store.open(labelled) as store:
        store.predictions.put_many("old", {"1.jpg": predicted(7, 8), "2.jpg": []})
    with Store.open(labelled) as store:
        assert [face.points[2, 0] for face in store.predictions.get("old", "1.jpg")] == [7, 8]
        assert store.predictions.get("old", "2.jpg") == []
        assert store.predictions.get("new", "1.jpg") is None
        confidences = store.predictions.confidences("old")
        assert confidences["1.jpg"] == 0.9
        assert math.isnan(confidences["2.jpg"])
        assert noses(store.label_set())["1.jpg"] == 1
        (labelled / "1.jpg").write_bytes(b"another picture")
        assert store.predictions.get("old", "1.jpg") is None
        for model in range(predictions.MODELS_KEPT):
            store.predictions.put(str(model), "3.jpg", [])
        assert store.predictions.confidences("old") == {}


def test_settings_are_remembered(folder):
    with Store.open(folder) as store:
        store.settings.set("position", "trip/1.jpg")
    with Store.open(folder) as store:
        assert (store.settings.get("position"), store.settings.get("order", "name")) == ("trip/1.jpg", "name")


def test_reading_creates_and_changes_nothing(labelled, tmp_path):
    def everything():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    (tmp_path / "empty").mkdir()
    (labelled / "1.jpg").rename(labelled / "one.jpg")
    before = everything()
    assert noses(read_folder(labelled))["one.jpg"] == 1
    with pytest.raises(StoreError):
        label(open_for_reading(labelled), "2.jpg", 9)
    assert not read_folder(tmp_path / "empty").images
    assert everything() == before
