"""Measuring, filtering, summarising and splitting labels."""

import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from faceloupe.core.base.progress import no_progress
from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.matching import BOX_SIDE, face_size
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.dataset import bulk
from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.dataset.filters import FaceFilter, FilterError, quoted
from faceloupe.core.dataset.measures import measure_faces
from faceloupe.core.dataset.splits import group_pictures, split_by_chance
from faceloupe.core.dataset.summary import summarise
from faceloupe.core.labels.entry import PINS_TAG, Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_image, write_image
from faceloupe.core.project.project import Project
from faceloupe.core.training.data.training_set import gather
from tests.clips import write_numbered_clip
from tests.data import labelled_folder
from tests.labelling import points_at

NO_POINTS = np.full((5, 2), np.nan)


def face(size=40, **fields):
    return Face(FIVE_POINTS.mean_shape * size + 100, **fields)


@pytest.mark.parametrize("scheme", [FIVE_POINTS, IBUG68, replace(IBUG68, anchors=((),) * 5)])
def test_size_and_roll_follow_the_points_of_any_scheme(scheme):
    points = geometry.apply(geometry.similarity(scale=40, angle=np.radians(25), shift=(90, 70)), scheme.mean_shape)
    partial = points.copy()
    partial[0] = np.nan
    faces = [Face(points), Face(partial), Face(points * np.nan, box=Box(0, 0, 40, 90))]
    size, roll, turn = measure_faces(faces, scheme)
    np.testing.assert_allclose(size, [100, 100, 60])
    np.testing.assert_allclose(size, [BOX_SIDE * face_size(each, scheme) for each in faces])
    np.testing.assert_allclose(roll, [25, 25, np.nan])
    np.testing.assert_allclose(turn, [0, 0, np.nan], atol=2)


@pytest.mark.parametrize("degrees", [-60, -20, 35])
def test_turn_is_that_of_a_head_turned_in_space(degrees):
    points = FIVE_POINTS.mean_shape.copy()
    depth = np.array([0, 0, 0.45, 0, 0])
    points[:, 0] = points[:, 0] * np.cos(np.radians(degrees)) + depth * np.sin(np.radians(degrees))
    assert measure_faces([Face(points * 50)], FIVE_POINTS).turn[0] == pytest.approx(degrees, abs=2)


@pytest.fixture
def described(tmp_path):
    images = (
        LabelledImage("day1/a.png", (face(attributes={"glasses": "yes", "age": "31"}, author="Ann"),), split="test"),
        LabelledImage("day1/in/b.png", (face(10, comment='the "chin", or not'),), tags={"light": "low sun"}),
        LabelledImage("day10/c.png", (face(attributes={"glasses": "no"}), face(80, attributes={"glasses": "yes"}))),
        LabelledImage("d.png", no_face=True, split="train"),
    )
    return LabelSet(tmp_path, images)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", "abcd"),
        ("glasses", "ac"),
        ("-Glasses", "bcd"),
        ("not glasses and size > 30", "c"),
        ("glasses=no size<30", "b"),
        ("size<30 or age>=31", "ab"),
        ("split!=test", "bcd"),
        ("split=train,test", "ad"),
        ("folder=day1", "ab"),
        ("light='low sun'", "b"),
        ("comment~" + quoted('"chin", or'), "b"),
        ("author=ann", "a"),
        ("faces=0", "d"),
        ("faces>1 turn<5 roll<5 -occluded", "c"),
        ("file~.*", ""),
    ],
)
def test_a_filter_chooses_images_by_their_faces(described, text, expected):
    assert "".join(image.file[-5] for image in FaceFilter.parse(text).narrow(described).images) == expected


def test_the_faces_that_a_filter_drops_do_not_become_background(described):
    (image,) = FaceFilter.parse("size>150").narrow(described).images
    assert [face.attributes for face in image.faces] == [{"glasses": "yes"}]
    assert image.ignored[0].centre == pytest.approx((100, 100), abs=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("glases", "no attribute or tag is named “glases”"),
        ("size>big", "needs a number"),
        ("size>1,5", "one number"),
        ("size>", "cannot read"),
        ('light="low', "cannot read"),
        ("glasses or", "each side"),
        ("split=val", "train, validation or test"),
        ("x" * 3000, "at most"),
    ],
)
def test_a_mistyped_filter_is_refused_with_its_cause(described, text, cause):
    with pytest.raises(FilterError, match=cause):
        FaceFilter.parse(text).narrow(described)


def test_the_summary_says_where_a_set_is_thin(tmp_path):
    images = [LabelledImage(f"{n}.png", (face(attributes={"blur": "some"}),), split="test") for n in range(30)]
    images += [LabelledImage(f"b{n}.png", (face(20, attributes={"blur": 'a "lot"'}),)) for n in range(5)]
    images += [LabelledImage("box.png", (Face(NO_POINTS, box=Box(0, 0, 20, 20)),))]
    labels = LabelSet(tmp_path, tuple(images))
    lines = summarise(labels, [Attribute("blur", ("some", "none"))]).lines
    found = {(line.topic, line.value): (line.faces, line.thin) for line in lines}
    assert found["Size", "64 to 128 px"] == found["blur", "some"] == (30, "")
    assert found["Size", "under 32 px"] == (1, "few")
    assert found["blur", "none"] == found["Turn", "35° or more"] == (0, "none")
    assert found["blur", 'a "lot"'] == (5, "none to test on")
    assert found["Points", "only a box"] == found["blur", "not set"] == (1, "")


def photo(path, seed):
    coarse = np.random.default_rng(seed).integers(40, 200, (24, 24), np.uint8)
    write_image(path, cv2.resize(coarse, (160, 120), interpolation=cv2.INTER_CUBIC), durable=False)


def labels_of(folder, **fields_by_stem):
    names = sorted(path.name for path in folder.iterdir())
    images = (LabelledImage(name, (Face(points_at(60)),), **fields_by_stem.get(name[:-4], {})) for name in names)
    return LabelSet(folder, tuple(images))


def test_copies_clips_and_identities_stay_together(tmp_path):
    for seed, name in enumerate("abcd"):
        photo(tmp_path / f"{name}.png", seed)
    pixels = read_image(tmp_path / "a.png")
    shutil.copy(tmp_path / "a.png", tmp_path / "a-bytes.png")
    write_image(tmp_path / "a-pixels.bmp", pixels)
    write_image(tmp_path / "a-small.jpg", cv2.resize(pixels, (100, 75)) + 20)
    write_image(tmp_path / "a-mirror.png", pixels[:, ::-1])
    (tmp_path / "broken.png").write_bytes(b"no image")
    labels = labels_of(tmp_path, b={"tags": {"identity": "Ann"}}, c={"tags": {"identity": "ann"}})
    write_numbered_clip(tmp_path / "clip.mp4", 9)
    labels = replace(labels, images=(*labels.images, LabelledImage("clip.mp4/0"), LabelledImage("clip.mp4/8")))
    assert sorted([image.file for image in group.images] for group in group_pictures(labels)) == [
        ["a-bytes.png", "a-mirror.png", "a-pixels.bmp", "a-small.jpg", "a.png"],
        ["b.png", "c.png"],
        ["broken.png"],
        ["clip.mp4/0", "clip.mp4/8"],
        ["d.png"],
    ]


def test_no_image_moves_across_as_the_set_grows(tmp_path):
    def split(**fields):
        return split_by_chance(group_pictures(labels_of(tmp_path, **fields)), {"test": 0.3, "validation": 0.2})

    for seed in range(40):
        photo(tmp_path / f"m{seed}.png", seed)
    before = split()
    assert 6 <= list(before.values()).count("test") <= 18
    for seed in range(40):
        photo(tmp_path / f"a{seed}.png", 100 + seed)
        shutil.copy(tmp_path / f"m{seed}.png", tmp_path / f"{seed}.png")
        write_image(tmp_path / f"{seed}s.jpg", cv2.resize(read_image(tmp_path / f"m{seed}.png"), (120, 90)))
    after = split()
    assert before.items() <= after.items()
    assert all(after[f"{seed}.png"] == after[f"{seed}s.jpg"] == before[f"m{seed}.png"] for seed in range(40))
    trained = next(file[1:-4] for file, part in before.items() if part == "train")
    assert split(**{trained: {"split": "test"}})[f"m{trained}.png"] == "test"


def test_even_two_images_give_each_part_one(tmp_path):
    for seed in range(2):
        photo(tmp_path / f"{seed}.png", seed)
    parts = split_by_chance(group_pictures(labels_of(tmp_path)), {"validation": 0.01})
    assert sorted(parts.values()) == ["train", "validation"]


def test_filter_frames_by_their_videos_name_and_tags(tmp_path):
    write_numbered_clip(tmp_path / "clip.mp4", 3)
    with Project(tmp_path).editing() as project:
        store, dataset = project.store, project.dataset
        store.apply(Edit("Confirm", {f"clip.mp4/{frame}": Entry((face(),)) for frame in (0, 2)}))
        dataset.prepare_filters()
        store.apply(Edit("Hand out", {"clip.mp4": Entry(tags={"share": "Ann", PINS_TAG: "[]"})}))
        assert dataset.listed(project.files, "-share") == []
        assert store.label_set().images[0].tags == {"share": "Ann"}
        for where, count in {"share=Ann": 2, "file=clip.mp4": 2, "file=clip.mp4/2": 1, "-folder": 2}.items():
            assert len(dataset.narrow(store.label_set(), where).images) == count
        store.apply(dataset.plan_edit(bulk.set_tag("share", "Bo"), project.files, "file=clip.mp4/2").edit)
        assert [image.tags["share"] for image in store.label_set().images] == ["Ann", "Bo"]
        store.apply(dataset.plan_edit(bulk.set_tag("share", ""), project.files).edit)
        assert [image.tags for image in store.label_set().images] == [{}, {}]


@pytest.mark.parametrize("where", ["", "size>1"])
def test_a_late_copy_of_an_unlabelled_test_photo_is_not_trained_on(tmp_path, where):
    original, other = labelled_folder(tmp_path, 2).images
    with Project(tmp_path).editing() as project:
        project.store.apply(Edit("Split", {original.file: Entry(split="test")}))
    shutil.copy(tmp_path / original.file, tmp_path / "copy.png")
    with Project(tmp_path).editing() as project:
        project.store.apply(Edit("Confirm", {"copy.png": Entry.of(original), other.file: Entry.of(other)}))
    project = Project(tmp_path)
    labels = project.dataset.narrow(project.labels(), where, to_train=True)
    assert len(labels.images) == 2
    assert [image.file for image in gather(labels, no_progress).labels.images] == [other.file]
