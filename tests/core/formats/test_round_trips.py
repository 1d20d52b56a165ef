from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Landmark, Scheme
from faceloupe.core.exchange.exporting import export
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.formats.interface import Holds
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.media.folders import find_media
from faceloupe.core.media.images import read_image
from tests.clips import write_numbered_clip
from tests.label_files import POINTS, picture

FOR_PHOTOS = sorted(EXPORTED.keys() - {"cvat-video"})


def made_up_scheme(names):
    means = np.random.default_rng(0).uniform(-1, 1, (len(names), 2)).tolist()
    fields = zip(names, means, strict=True)
    return Scheme("mine", tuple(Landmark(name, name, name, "#FFFFFF", "", "", tuple(mean)) for name, mean in fields))


SCHEMES = {
    1: made_up_scheme(["chin"]),
    4: made_up_scheme(['=a <b> & "c", d', "left thing", "Größe", "brow_2"]),
    20: made_up_scheme([f"point_{index}" for index in range(20)]),
    68: IBUG68,
    500: made_up_scheme([f"point_{index}" for index in range(500)]),
}


def there_and_back(labels, name, *, target="out", **options):
    path = labels.root.parent / target
    report = export(labels, EXPORTED[name], path, **options)
    return load_for(labels.root, find_media(labels.root), path, scheme=labels.scheme, check=False).labels, report


@pytest.fixture
def root(tmp_path):
    return picture(tmp_path / "photos/a.png").parent


@pytest.mark.parametrize("size", SCHEMES)
@pytest.mark.parametrize("name", [name for name in FOR_PHOTOS if name != "retinaface"])
def test_any_scheme_comes_back(root, name, size):
    scheme = SCHEMES[size]
    points = 40 * scheme.mean_shape + 80
    points[2:3] = np.nan
    back, _ = there_and_back(LabelSet(root, (LabelledImage("a.png", (Face(points),)),), scheme), name)
    (face,) = back.images[0].faces
    np.testing.assert_allclose(face.points, points, atol=0.5 if name == "dlib" else 1e-3)
    assert face.box is None and not face.todo.any()


@pytest.mark.parametrize("name", FOR_PHOTOS)
def test_68_points_are_their_own_scheme_or_become_five(root, name):
    points = 40 * IBUG68.mean_shape + 80
    export(LabelSet(root, (LabelledImage("a.png", (Face(points),)),), IBUG68), EXPORTED[name], root.parent / "out")
    assert read_labels(root.parent / "out", scheme=None).scheme == (FIVE_POINTS if name == "retinaface" else IBUG68)
    (image,) = read_labels(root.parent / "out").images
    np.testing.assert_allclose(image.faces[0].points, IBUG68.to_five(points), atol=0.5)


@pytest.mark.parametrize("name", FOR_PHOTOS)
def test_a_format_keeps_all_that_it_can_hold_and_names_the_rest(root, name):
    attributes = {"glasses": "yes", "mood": "=sad, <very>", "status": "new"}
    face = Face(POINTS, box=Box(30, 20, 150, 140), attributes=attributes, comment="look", author="someone", track=7)
    box_only = Face(np.full((5, 2), np.nan), box=Box(160, 10, 180, 34))
    image = LabelledImage("a.png", (face, box_only), ignored=(Box(160, 100, 190, 150),), tags={"place": "inside"})
    back, report = there_and_back(LabelSet(root, (image,)), name)
    holds, notes, (image_back,) = EXPORTED[name].holds, " ".join(report.notes), back.images
    first = image_back.faces[0]

    for held, word, kept, expected in (
        (
            Holds.BOXES,
            "boxes",
            [each.box and tuple(np.round(each.box, 3)) for each in image_back.faces],
            [face.box, box_only.box],
        ),
        (Holds.IGNORED, "ignore regions", image_back.ignored, image.ignored),
        (Holds.ATTRIBUTES, "attributes", (first.attributes, first.comment), (attributes, "look")),
        (Holds.TAGS, "tags", image_back.tags, image.tags),
        (Holds.TRACKS, "track", first.track, 7),
    ):
        assert (kept == expected) == (held in holds) == (word not in notes), word
    assert first.author == ""
    back, _ = there_and_back(LabelSet(root, (image,)), name, authors=True)
    assert (back.images[0].faces[0].author == "someone") == (Holds.ATTRIBUTES in holds)


def test_yolo_gets_no_crowd_as_background(root):
    image = LabelledImage("a.png", (Face(POINTS, box=Box(30, 20, 150, 140)),), ignored=(Box(0, 0, 199, 159),))
    there_and_back(LabelSet(root, (image,)), "yolo")
    copy, original = read_image(root.parent / "out/train/images/a.png"), read_image(root / "a.png")
    assert np.ptp(copy[:, 152:]) == 0 and np.array_equal(copy[20:140, 30:150], original[20:140, 30:150])


@pytest.mark.parametrize("name", [name for name in FOR_PHOTOS if Holds.PREDICTIONS in EXPORTED[name].holds])
def test_predictions_never_come_back_as_confirmed(root, name):
    face = Face(POINTS, confirmed=False, attributes={"confidence": "1.0"})
    back, _ = there_and_back(LabelSet(root, (LabelledImage("a.png", (face,)),)), name)
    assert not back.images[0].faces[0].confirmed


@pytest.mark.parametrize(
    ("name", "target"),
    [(name, "out") for name in EXPORTED if name != "csv"]
    + [("csv", "o.csv"), ("coco", "o.json"), ("dlib", "o.xml"), ("cvat-video", "o.xml")],
)
def test_a_videos_frames_come_back_on_the_video(tmp_path, name, target):
    (tmp_path / "clips").mkdir()
    write_numbered_clip(tmp_path / "clips/talk.mp4", 6)
    face = Face(POINTS / 3, track=4, box=Box(10, 10, 50, 45))
    images = tuple(
        LabelledImage(f"talk.mp4/{frame}", (replace(face, points=face.points + frame),)) for frame in (0, 1, 4)
    )
    back, _ = there_and_back(LabelSet(tmp_path / "clips", images), name, target=target)
    assert [image.file for image in back.images] == [image.file for image in images]
    for found, image in zip(back.images, images, strict=True):
        (face_back,) = found.faces
        np.testing.assert_allclose(face_back.points, image.faces[0].points, atol=0.5 if name == "dlib" else 1e-3)
        assert face_back.track == (4 if Holds.TRACKS in EXPORTED[name].holds else None)
    needs_images = name != "cvat-video" and target != "o.csv"
    assert len(list(tmp_path.rglob("*.png"))) == 3 * needs_images
