"""Merging colleagues' work, handing it out, measuring agreement, and editing a whole folder, as the commands do."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.dataset import bulk
from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.exchange.conflicts import Choice, Side
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.project import Project
from faceloupe.main import run_command
from tests.clips import write_numbered_clip
from tests.data import labelled_folder
from tests.label_files import HEADER, picture
from tests.labelling import points_at

LEFT, RIGHT = Face(points_at(80)), Face(points_at(220))  # with eyes 40 pixels apart


@pytest.fixture
def command(capsys):
    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            run_command(list(map(str, arguments)))
        output = capsys.readouterr()
        assert (stopped.value.code or 0) == status, output.err
        return output.err if status else output.out

    return command


@pytest.fixture
def mine(tmp_path):
    for seed, name in enumerate("abcd"):
        picture(tmp_path / f"mine/{name}.png", seed=seed)
    return tmp_path / "mine"


@pytest.fixture
def theirs(mine):
    return shutil.copytree(mine, mine.with_name("theirs"))


def put(folder, author="", **entries):
    with Project(folder).editing() as project:
        project.store.author = author
        named = {f"{name}.png": Entry(entry) if isinstance(entry, tuple) else entry for name, entry in entries.items()}
        project.store.apply(Edit("Label", named))


def delete(folder, name, index):
    before = entry(folder, name)
    put(folder, **{name: gestures.delete_face(before, before.faces, index)})


def entry(folder, name):
    return Project(folder).store.entry(f"{name}.png")


def noses(folder, name):
    return [(round(face.points[2, 0], 2), face.confirmed) for face in entry(folder, name).faces or ()]


def moved(face, pixels, **fields):
    return replace(face, points=face.points + np.array([pixels, 0]), **fields)


def table(path, rows, *, predicted=False):
    lines = [
        ",".join([f"{name}.png", *map(str, face.points.ravel())] + ["0.9", "predicted"] * predicted)
        for name, face in rows
    ]
    path.write_text("\n".join([HEADER + ",confidence,status" * predicted, *lines]))
    return path


def test_a_persons_labels_replace_imported_predictions(command, mine, tmp_path):
    found = table(tmp_path / "found.csv", [("a", moved(LEFT, 5)), ("a", RIGHT), ("b", LEFT)], predicted=True)
    command("import", mine, found)
    assert noses(mine, "a") == [(85, False), (220, False)]
    said = command("import", mine, table(tmp_path / "labels.csv", [("a", LEFT), ("b", LEFT)]))
    assert (noses(mine, "a"), noses(mine, "b")) == ([(80, True)], [(80, True)])
    assert "conflict" not in said and "Predictions replaced by the file's: 1 face" in said
    assert command("import", mine, table(tmp_path / "more.csv", [("a", RIGHT)])).startswith("Added 1 face")


def test_predictions_never_contest_a_persons_labels(command, mine, tmp_path):
    put(mine, a=(LEFT,), b=Entry(mark=Mark.NO_FACE))
    found = table(tmp_path / "found.csv", [("a", moved(LEFT, 9)), ("b", LEFT)], predicted=True)
    assert "conflict" not in command("import", mine, found, "--on-conflict", "theirs")
    assert (noses(mine, "a"), entry(mine, "b").status) == ([(80, True)], Status.NO_FACE)


def test_predictions_do_not_reopen_a_confirmed_image(command, mine, tmp_path):
    put(mine, a=(LEFT,))
    said = command("import", mine, table(tmp_path / "found.csv", [("a", LEFT), ("a", RIGHT)], predicted=True))
    assert (noses(mine, "a"), entry(mine, "a").status) == ([(80, True)], Status.CONFIRMED)
    assert "finished its image: 1 face" in said


def test_unconfirmed_work_is_not_taken_for_a_prediction(command, mine, tmp_path):
    predicted = [replace(LEFT, confirmed=False)]
    drawn = replace(RIGHT, confirmed=False, box=Box(170, 40, 270, 150))
    put(mine, a=gestures.toggle_occluded(Entry(), predicted, 0, 2), b=gestures.add_face(Entry(), [], drawn))
    assert "1 conflict" in command("import", mine, table(tmp_path / "labels.csv", [("a", LEFT), ("b", LEFT)]))
    assert entry(mine, "a").faces[0].occluded[2] and noses(mine, "b") == [(220, False), (80, True)]


def test_a_colleagues_confirmation_shows_up(command, mine, theirs):
    begun = replace(LEFT, confirmed=False, moved=np.arange(5) == 2)
    put(mine, a=(begun,), b=(replace(LEFT, confirmed=False),), c=(begun,))
    put(theirs, "Ann", a=(LEFT,), b=(LEFT,), c=(moved(LEFT, 1),))
    said = command("import", mine, theirs)
    assert [noses(mine, name) for name in "abc"] == [[(80, True)], [(80, True)], [(80, False)]]
    assert "Confirmed by the file: 2 faces" in said and "theirs is confirmed and yours is not" in said
    assert entry(mine, "a").faces[0].author == "Ann"


def test_a_colleagues_deletion_shows_up(command, mine, theirs):
    for folder in (mine, theirs):
        put(folder, a=(LEFT, RIGHT), b=(LEFT, replace(RIGHT, confirmed=False)), c=(LEFT,))
    delete(theirs, "a", 1)
    delete(theirs, "b", 1)
    delete(theirs, "c", 0)
    said = command("import", mine, theirs)
    assert "2 conflicts" in said and "a.png: they deleted" in said and "c.png: they deleted" in said
    assert [len(noses(mine, name)) for name in "abc"] == [2, 1, 1]
    command("import", mine, theirs, "--on-conflict", "theirs")
    assert (noses(mine, "a"), noses(mine, "c")) == ([(80, True)], [])


def test_a_colleagues_deletion_of_the_models_only_face_shows_up(command, mine, theirs):
    put(mine, a=Entry(tags={"share": "Ann"}))
    put(theirs, a=gestures.delete_face(Entry(), [replace(LEFT, confirmed=False)], 0))
    assert "Predictions removed" in command("import", mine, theirs)
    assert (entry(mine, "a").faces, len(entry(mine, "a").false_faces)) == ((), 1)


@pytest.mark.parametrize("predicted", [False, True])
def test_a_face_that_you_deleted_is_not_offered_back_as_new(command, mine, tmp_path, predicted):
    labels = table(tmp_path / "labels.csv", [("a", LEFT), ("a", RIGHT), ("b", LEFT)], predicted=predicted)
    command("import", mine, labels)
    delete(mine, "a", 1)
    delete(mine, "b", 0)
    said = command("import", mine, labels)
    assert said.startswith("Added 0 faces") and ("a face that you deleted" in said) != predicted
    assert [len(noses(mine, name)) for name in "ab"] == [1, 0]


def test_small_differences_are_no_conflicts_and_the_largest_comes_first(command, mine, theirs):
    put(mine, a=(LEFT,), b=(LEFT,), c=(LEFT,))
    put(theirs, a=(moved(LEFT, 1),), b=(moved(LEFT, 3),), c=(moved(LEFT, 8),))
    said = command("import", mine, theirs)
    assert "2 conflicts" in said and said.index("c.png") < said.index("b.png") and "yours stay: 1 face" in said
    assert "3 conflicts" in command("import", mine, theirs, "--tolerance", "0")
    assert "no tolerance" in command("import", mine, theirs, "--tolerance", "a bit", status=1)
    command("import", mine, theirs, "--tolerance", "4px", "--on-conflict", "average")
    assert [noses(mine, name) for name in "abc"] == [[(80, True)], [(80, True)], [(84, True)]]


def test_each_point_can_come_from_either_side(mine, theirs):
    put(mine, a=(LEFT,))
    put(theirs, a=(moved(LEFT, 8, occluded=np.arange(5) == 1),))
    with Project(mine).editing() as project:
        plan = project.plan_import(theirs)
        choice = Choice().with_point(1, Side.THEIRS).with_point(2, Side.AVERAGE)
        project.store.apply(plan.edit({plan.conflicts[0]: choice}))
    (face,) = entry(mine, "a").faces
    np.testing.assert_allclose((face.points - LEFT.points)[:, 0], [0, 8, 4, 0, 0], atol=1e-3)
    assert face.occluded.tolist() == [False, True, False, False, False]


def test_a_merge_brings_what_only_the_colleague_has_said(command, mine, theirs):
    box = Box(30, 40, 130, 150)
    put(mine, a=(replace(LEFT, comment="chin?"),), b=(replace(LEFT, attributes={"blur": "some"}),))
    described = replace(LEFT, box=box, attributes={"blur": "much"}, comment="fine")
    put(theirs, a=Entry((described,), tags={"light": "low"}), b=(described,), c=Entry(mark=Mark.SKIP))
    assert "blur is “some” in yours and “much” in the file's" in command("import", mine, theirs)
    (face,) = entry(mine, "a").faces
    assert (face.box, face.attributes, face.comment) == (box, {"blur": "much"}, "chin? / fine")
    assert (entry(mine, "a").tags, entry(mine, "c").status) == ({"light": "low"}, Status.SKIP)
    assert entry(mine, "b").faces[0].attributes == {"blur": "some"}
    command("import", mine, theirs)
    assert entry(mine, "a").faces[0].comment == "chin? / fine"


def test_hand_out_shares_take_them_back_and_measure_agreement(command, tmp_path):
    truth = labelled_folder(tmp_path / "set", 9)
    faces = {image.file[:-4]: image.faces[0] for image in truth.images}
    put(truth.root, "Me", **{"face-000": (faces["face-000"],)})
    with Project(truth.root).editing() as project:
        project.store.apply(project.dataset.plan_definitions([Attribute("glasses")]))
    shares = tmp_path / "shares"
    assert "inside the folder" in command("share", truth.root, "Ann", "-o", truth.root / "out", status=1)
    assert "cannot name" in command("share", truth.root, "../Ann", "-o", shares, status=1)
    assert "for everybody: 2" in command("share", truth.root, "Ann", "Bo", "-o", shares, "--overlap", 0.25)
    assert "too few" in command("share", truth.root, "Cy", "-o", shares, status=1)

    given = {person: Project(shares / person) for person in ("Ann", "Bo")}
    assert {*given["Ann"].files, *given["Bo"].files} == set(Project(truth.root).files)
    assert len(set(given["Ann"].files) & set(given["Bo"].files)) == 2
    assert given["Bo"].dataset.attributes == (Attribute("glasses"),) and not given["Bo"].labels().images
    for person, share_of_eye_distance in (("Ann", 0.02), ("Bo", -0.04)):
        work = {}
        for file in given[person].files:
            points = faces[file[:-4]].points.copy()
            points[2, 1] += share_of_eye_distance * np.linalg.norm(points[0] - points[1])
            work[file[:-4]] = (Face(points),)
        put(shares / person, person, **work)
        command("import", truth.root, shares / person)
    authors = [image.faces[0].author for image in Project(truth.root).labels().images]
    assert len(authors) == 9 and set(authors) == {"Me", "Ann", "Bo"}

    figures = json.loads(command("agreement", truth.root, "--json"))
    assert {person: each["faces"] for person, each in figures["by_person"].items()} == {"Ann": 2, "Bo": 2, "Me": 1}
    assert figures["by_person"]["Me"]["landmarks"]["nose_tip"] == pytest.approx(0.03, abs=0.004)
    assert figures["people"]["landmarks"]["image_left_eye"] < 1e-3
    assert figures["model"]["faces"] == 2 and 0 < figures["model"]["mean"] < 0.1
    assert "Nose tip" in command("agreement", truth.root, shares / "Ann")


def test_edit_the_faces_that_a_filter_chooses(command, mine):
    small = Face((points_at(0, 0) / 4) + 200)
    put(mine, a=(LEFT, small), b=(small,), c=(LEFT,))
    assert "--where or --all" in command("edit", mine, "--delete", status=1)
    assert "would change 2 faces on 2 images" in command("edit", mine, "--where", "size<50", "--delete", "--dry-run")
    command("edit", mine, "--where", "size<50", "--set", "blur=much")
    command("edit", mine, "--where", "-blur", "--shift", "nose_tip", "-5%", "0")
    assert noses(mine, "a") == [(78, True), (200, True)]
    command("edit", mine, "--where", "file=c.png", "--swap", "image_left_eye", "image_right_eye")
    assert entry(mine, "c").faces[0].points[:2, 0].tolist() == [100, 60]
    command("edit", mine, "--where", "blur=much", "--unconfirm")
    assert noses(mine, "a") == [(78, True), (200, False)]
    command("edit", mine, "--where", "-confirmed", "--delete")
    command("edit", mine, "--where", "faces=0", "--mark", "no-face")
    assert [entry(mine, name).status for name in "abd"] == [Status.CONFIRMED, Status.NO_FACE, Status.NO_FACE]
    command("edit", mine, "--all", "--tag", "day=1")
    command("edit", mine, "--where", "faces", "--predict-again")
    assert (entry(mine, "a").faces, entry(mine, "a").tags) == (None, {"day": "1"})


def test_a_bulk_edit_confirms_nothing_on_an_image_that_was_set_aside(mine):
    put(mine, a=Entry((LEFT,), mark=Mark.LOOK_AGAIN))
    with Project(mine).editing() as project:
        project.store.apply(project.dataset.plan_edit(bulk.set_attribute("glasses", "yes"), ["a.png"]).edit)
        assert project.store.status("a.png") is Status.LOOK_AGAIN
        project.store.apply(project.dataset.plan_edit(bulk.set_mark(Mark.NONE), ["a.png"]).edit)
    assert (noses(mine, "a"), entry(mine, "a").faces[0].attributes) == ([(80, True)], {"glasses": "yes"})


def test_fix_a_split_and_export_summarise_and_filter_by_it(command, mine, tmp_path):
    shutil.copy(mine / "a.png", mine / "copy.png")
    put(mine, a=(LEFT,), b=(LEFT,), c=(LEFT,), copy=(LEFT,))
    assert "Taken along" in command("split", mine, "--as", "test", "--where", "file=a.png")
    assert [entry(mine, name).split for name in ("a", "copy", "b")] == ["test", "test", ""]
    shutil.copy(mine / "a.png", mine / "later.png")
    command("split", mine, "--validation", 0.4)
    splits = [entry(mine, name).split for name in ("a", "later", "b", "c", "d")]
    assert splits[:2] == ["test", "test"] and set(splits[2:]) == {"train", "validation"}

    said = command("export", mine, "--format", "csv", "-o", tmp_path / "test.csv", "--where", "split=test")
    assert "Wrote 2 faces" in said
    assert [image.file for image in Project(mine).labels(where="split!=test").images] == ["b.png", "c.png"]
    assert "4 confirmed faces on 4 images" in command("summary", mine)
    assert json.loads(command("summary", tmp_path / "test.csv", "--json"))["faces"] == 2
    assert "named “glases”" in command("summary", mine, "--where", "glases", status=1)


def test_frames_that_are_labelled_later_are_in_their_videos_part(command, mine):
    write_numbered_clip(mine / "clip.mp4", 9)
    command("split", mine, "--as", "test", "--where", "file~clip")
    put(mine, a=(LEFT,), b=(moved(LEFT, 0, attributes={"glasses": "yes"}),))
    with Project(mine).editing() as project:
        project.store.apply(Edit("Label", {"clip.mp4/5": Entry((LEFT,))}))
        assert project.dataset.listed(project.files, "split=test faces") == ["clip.mp4"]
        # Training gets the test part whatever the filter, so that it can leave out that part's copies.
        to_train = project.dataset.narrow(project.labels(), "glasses", to_train=True)
    assert [(image.file, image.split) for image in to_train.images] == [("b.png", ""), ("clip.mp4/5", "test")]
