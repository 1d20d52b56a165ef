"""Everything that a person can say of an image is kept, under any scheme."""

import json
from dataclasses import astuple, replace

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, PointLabel, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark, Status, shown
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from tests.labelling import label, points_at

BOX = Box(1.5, 2.0, 30.0, 40.0)
NO_POINTS = np.full((5, 2), np.nan)


def flags(*rows):
    return np.isin(np.arange(5), rows)


def test_every_field_comes_back(store, folder):
    points = points_at(1 / 3)
    points[[1, 4]] = np.nan
    face = Face(
        points,
        flags(0),
        flags(2),
        confirmed=False,
        box=Box(*np.array(BOX)),
        todo=flags(4),
        other_points=(PointLabel("chin", 5.0, 6.0, occluded=True, moved=True),),
        track=np.int64(3),
        attributes={"glasses": 'yes, "dark"'},
        comment="two\nlines\t中",
        author="one",
    )
    only_box = Face(NO_POINTS, box=BOX)
    entry = Entry(
        (face, only_box),
        (replace(only_box, confirmed=False),),
        Mark.LOOK_AGAIN,
        ignored=(BOX,),
        tags={"light": "dim"},
        split="test",
        deleted=(face,),
    )
    store.apply(Edit("Label", {"1.jpg": entry}))
    np.testing.assert_equal(astuple(open_for_reading(folder).entry("1.jpg")), astuple(entry))
    (path,) = store.directory.glob("labels/*")
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    (row,) = [row for row in rows if row.get("kind") == "look_again"]
    assert row["value"]["faces"][0]["points"]["chin"] == [5, 6]


def test_an_image_with_only_tags_is_unlabelled_and_keeps_them_when_renamed(store, folder):
    revision = store.revision
    store.apply(Edit("Tag", {"1.jpg": Entry(tags={"light": "dim"}, split="train")}))
    assert (store.changed_since(revision), store.changed_since(store.revision)) == ({"1.jpg"}, set())
    (folder / "1.jpg").rename(folder / "new.jpg")
    again = open_for_reading(folder)
    assert {file: (entry.tags, entry.split) for file, entry in again.entries().items()} == {
        "new.jpg": ({"light": "dim"}, "train")
    }
    assert (again.statuses(), again.label_set().images) == ({}, ())


def test_changing_the_scheme_is_one_step_that_rewrites_no_label_and_loses_none(labelled):
    with Store.open(labelled) as store:
        assert store.apply(Edit("Use 68 points", scheme=IBUG68, attributes={"glasses": ["yes", "no"]})) == []
        assert max(labelled.glob(".faceloupe/labels/*")).read_bytes().count(b"\n") == 3
        (face,) = store.entry("2.jpg").faces
        nose = IBUG68.index_of["nose_tip"]
        assert (face.confirmed, face.todo.sum(), face.points[nose, 0]) == (True, 65, 2)
        assert [point.id for point in face.other_points] == ["image_left_eye", "image_right_eye"]
        assert store.counts() == {Status.EDITED: 4}
        entry = gestures.move_point(store.entry("2.jpg"), (face,), 0, 8, (7, 7))
        store.apply(Edit("Move", {"2.jpg": entry}))
        store.apply(Edit("Use five points", scheme=FIVE_POINTS))
        (face,) = store.entry("2.jpg").faces
        assert np.array_equal(face.points, points_at(2)) and store.counts() == {Status.CONFIRMED: 4}
        assert face.other_points == (PointLabel(IBUG68.ids[8], 7, 7, moved=True),)
        store.undo()
        assert open_for_reading(labelled).scheme == IBUG68
        store.undo()
        store.undo()
    again = open_for_reading(labelled)
    assert (again.scheme, again.attributes, again.entry("2.jpg").faces[0].other_points) == (FIVE_POINTS, None, ())


def test_points_that_are_to_do_show_the_prediction_and_are_not_saved_from_it(store):
    label(store, "1.jpg", 100)
    store.apply(Edit("Use 68 points", scheme=IBUG68))
    near, far = (Prediction(IBUG68.mean_shape * 40 + (x, 100), 0.9, np.ones(68)) for x in (101, 500))
    entry = store.entry("1.jpg")
    (face,) = faces = shown(entry, [far, near], IBUG68)
    assert np.array_equal(face.points[face.todo], near.points[face.todo])
    store.apply(Edit("Vouch", {"1.jpg": gestures.confirm_points(entry, faces, 0, 8)}))
    assert np.isfinite(store.label_set().images[0].faces[0].points[:, 0]).sum() == 4


def test_predictions_show_with_their_boxes_but_suggestions_do_not():
    found = Prediction(points_at(1), 0.9, np.ones(5), BOX, flags(1), track=2)
    (face,) = shown(Entry(), [replace(found, suggested=True), found])
    assert (face.box, face.occluded.tolist(), face.track, face.confirmed) == (BOX, flags(1).tolist(), 2, False)


def test_only_what_can_be_relied_on_is_exported(store, folder):
    done, unfinished = Face(points_at(1)), Face(points_at(300), confirmed=False)
    entries = [Entry((done,)), Entry((done, unfinished)), Entry((done,), mark=Mark.SKIP), Entry((done,))]
    store.apply(Edit("Label", dict(zip(["1.jpg", "2.jpg", "3.jpg", "trip/1.jpg"], entries, strict=True))))
    (folder / "trip" / "1.jpg").write_bytes(b"another picture")
    for unconfirmed, second in ((False, (1, False)), (True, (2, True))):
        images = open_for_reading(folder).label_set(unconfirmed=unconfirmed).images
        assert {image.file: (len(image.faces), image.complete) for image in images} == {
            "1.jpg": (1, True),
            "2.jpg": second,
        }


def test_a_face_bears_the_name_of_whoever_last_changed_it(store):
    def authors_after(author, change, **options):
        store.author = author
        entry = store.entry("1.jpg")
        store.apply(Edit("Edit", {"1.jpg": change(entry)}, **options))
        return [face.author for face in store.entry("1.jpg").faces]

    def moved(entry):
        return gestures.move_face(entry, entry.faces, 1, (1, 0))

    assert authors_after("one", lambda _: Entry((Face(points_at(1)), Face(points_at(300))))) == ["one", "one"]
    assert authors_after("two", moved) == ["one", "two"]
    assert authors_after("three", moved, keep_authors=True) == ["one", "two"]
    assert authors_after("", moved) == ["one", ""]
    store.undo()
    assert [face.author for face in store.entry("1.jpg").faces] == ["one", "two"]
