from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.conflicts import Side
from faceloupe.core.exchange.loading import Loaded, read_labels
from faceloupe.core.exchange.merging import plan_import
from faceloupe.core.labels.entry import Entry, Mark, Status
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from tests.data import faceloupe
from tests.label_files import HEADER, POINTS, ROW, picture

MINE, NEAR, FAR = Face(POINTS), Face(POINTS + 3), Face(POINTS + np.array([200, 0]))


@pytest.fixture
def store(tmp_path):
    for seed, name in enumerate("abcd"):
        picture(tmp_path / f"photos/{name}.png", seed=seed)
    with Store.open(tmp_path / "photos") as store:
        yield store


def plan(store, **theirs):
    images = tuple(LabelledImage(f"{name}.png", faces, no_face=not faces) for name, faces in theirs.items())
    return plan_import(store, Loaded("CSV", LabelSet(store.folder, images), (), ()))


def points(store, file):
    return [face.points.tolist() for face in store.entry(file).faces or ()]


def test_an_import_adds_keeps_yours_and_is_one_undo_step(store):
    store.apply(Edit("Label", {"a.png": Entry((MINE,)), "b.png": Entry((MINE,))}))
    found = plan(store, a=(NEAR, FAR), b=(Face(POINTS + 0.001),), c=(NEAR, NEAR), d=())
    assert found.summary() == "2 faces on 2 images, and 1 image marked as holding no face"
    assert (found.already_there, [conflict.file for conflict in found.conflicts]) == (1, ["a.png"])
    assert "4.2 px apart" in found.conflicts[0].cause
    store.apply(found.edit())
    assert points(store, "a.png") == [MINE.points.tolist(), FAR.points.tolist()]
    assert (points(store, "b.png"), store.status("d.png")) == ([POINTS.tolist()], Status.NO_FACE)
    store.undo()
    assert (store.statuses().keys(), points(store, "a.png")) == ({"a.png", "b.png"}, [POINTS.tolist()])


def test_every_kind_of_disagreement_waits_for_the_person(store):
    entries = {
        "a.png": Entry((FAR, MINE)),
        "b.png": Entry(mark=Mark.NO_FACE),
        "c.png": Entry((MINE,)),
        "d.png": Entry((FAR,), (Face(POINTS),)),
    }
    store.apply(Edit("Label", entries))
    found = plan(store, a=(replace(MINE, occluded=np.arange(5) == 2),), b=(NEAR,), c=(), d=(NEAR,))
    assert len(found.conflicts) == 4 and store.apply(found.edit()) == []
    assert found.conflicts[-1].cause == "nose tip is occluded on one side only"
    store.apply(found.edit(found.all_to(Side.THEIRS)))
    assert [face.occluded.sum() for face in store.entry("a.png").faces] == [0, 1]
    assert (points(store, "b.png"), store.status("c.png")) == ([NEAR.points.tolist()], Status.NO_FACE)
    assert points(store, "d.png") == [FAR.points.tolist(), NEAR.points.tolist()]


def test_an_import_does_not_confirm_labels_of_an_image_that_changed(store):
    store.apply(Edit("Label", {"a.png": Entry((MINE, FAR))}))
    picture(store.folder / "a.png", seed=8)
    store.reconcile(["a.png"])
    store.apply(plan(store, a=(FAR,)).edit())
    assert [face.confirmed for face in store.entry("a.png").faces] == [False, True]


@pytest.mark.parametrize("theirs", [(NEAR,), (FAR,), ()])
def test_importing_the_labels_of_a_second_card_with_the_same_names(store, theirs):
    store.apply(Edit("Label", {"a.png": Entry((MINE,))}))
    picture(store.folder / "a.png", seed=8)
    store.reconcile(["a.png"])
    store.apply(plan(store, a=theirs).edit())
    assert store.status("a.png") is (Status.CONFIRMED if theirs else Status.NO_FACE)
    assert points(store, "a.png") == [face.points.tolist() for face in theirs]
    picture(store.folder / "first card.png", seed=0)
    store.reconcile(["a.png", "first card.png"])
    assert points(store, "first card.png") == [POINTS.tolist()]


def test_the_commands_import_report_and_export(store, tmp_path):
    store.apply(Edit("Label", {"a.png": Entry((NEAR,)), "c.png": Entry((replace(MINE, confirmed=False),))}))
    folder, table = store.folder, tmp_path / "theirs.csv"
    rows = [HEADER, *(f"{name}.png,{ROW}" for name in ("a", "b", "lost"))]
    table.write_text("\n".join(rows))
    assert faceloupe("import", folder, table, "--dry-run").stdout.startswith("Would add 1 face on 1 image")

    table.write_text("\n".join([*rows, "d.png,1,2,3"]))
    broken = faceloupe("import", folder, table)
    assert broken.returncode == 1 and "line 5" in broken.stderr
    assert [image.file for image in read_labels(folder).images] == ["a.png"]

    table.write_text("\n".join(rows))
    said = faceloupe("import", folder, table).stdout
    assert all(words in said for words in ("Added 1 face", "lost.png: image not found", "1 conflict", "  a.png: "))

    said = faceloupe("export", folder, "--format", "coco", "-o", tmp_path / "out.json").stdout
    assert "Wrote 2 faces" in said and "1 image not labelled; 1 image with faces that are not confirmed" in said
    exported = read_labels(tmp_path / "out.json").images
    np.testing.assert_array_equal([image.faces[0].points for image in exported], [NEAR.points, POINTS])
    assert (
        "3 faces" in faceloupe("export", folder, "--format", "csv", "-o", table, "--unconfirmed", "--overwrite").stdout
    )
