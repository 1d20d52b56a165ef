import numpy as np
import pytest

from faceloupe.core.alignment.templates import SIZES, AlignmentError, Template, align, alignment
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_image, write_image
from tests.data import faceloupe, labelled_folder, portrait

TILTED = geometry.similarity(scale=1.7, angle=0.6, shift=(140, 30))
ARCFACE = np.array([(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)])


def in_crop(points, template):
    return geometry.apply(geometry.invert(alignment(points, template)[0]), points)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.png")}


def store(folder, entries):
    with Store.open(folder) as labels:
        labels.apply(Edit("Label", entries))


def test_the_paper_template_levels_the_eyes_38_pixels_apart():
    points = geometry.apply(TILTED, 40 * FIVE_POINTS.mean_shape)
    assert in_crop(points, Template.PAPER)[:2] == pytest.approx(np.array([(28, 38), (66, 38)]))
    assert SIZES[Template.PAPER][0] == 2.5 * 38


def test_arcface_is_the_least_squares_fit_onto_its_points():
    assert in_crop(geometry.apply(TILTED, ARCFACE), Template.ARCFACE) == pytest.approx(ARCFACE)
    placed = in_crop(portrait()[1], Template.ARCFACE)
    assert geometry.fit_similarity(placed, ARCFACE) == pytest.approx(geometry.IDENTITY, abs=1e-9)


def test_ffhq_puts_the_eyes_where_its_recipe_does():
    points = geometry.apply(TILTED, np.array([(0, 0), (50, 0), (25, 25), (5, 50), (45, 50)], float))
    from_corner = in_crop(points, Template.FFHQ)[:2] + 0.5
    assert from_corner == pytest.approx(np.array([(384, 486.4), (640, 486.4)]))


@pytest.mark.parametrize("template", Template)
@pytest.mark.parametrize("eye_distance", [30, 400])
def test_a_landmark_shows_in_the_crop_where_the_transform_says(template, eye_distance):
    points = geometry.apply(
        geometry.similarity(scale=eye_distance, angle=0.5, shift=(1200, 1200)), FIVE_POINTS.mean_shape
    )
    rows, columns = np.ogrid[:2400, :2400]
    spot = 255 * np.exp(-((columns - points[0, 0]) ** 2 + (rows - points[0, 1]) ** 2) / (0.1 * eye_distance) ** 2)
    crop = align(spot.round().astype(np.uint8), points, template).astype(float)
    assert crop.shape[::-1] == SIZES[template]
    centre = [np.average(np.arange(len(total)), weights=total) for total in (crop.sum(axis=0), crop.sum(axis=1))]
    assert centre == pytest.approx(in_crop(points, template)[0], abs=0.15)


@pytest.mark.parametrize("template", Template)
def test_shrinking_averages_fine_detail_away(template):
    checks = (np.indices((4000, 4000), np.uint8).sum(axis=0, dtype=np.uint8) % 2) * np.uint8(255)
    points = geometry.apply(geometry.similarity(scale=700, angle=0.2, shift=(2000, 2000)), FIVE_POINTS.mean_shape)
    assert align(checks, points, template).std() < 3


def test_arcface_has_a_black_border_and_ffhq_a_reflected_one():
    white, points = np.full((100, 100, 3), 255, np.uint8), 60 * FIVE_POINTS.mean_shape + 50
    assert align(white, points, Template.ARCFACE)[0, 0].tolist() == [0, 0, 0]
    assert align(white, points, Template.FFHQ).min() == 255


@pytest.mark.parametrize("template", Template)
def test_any_two_points_will_do_but_not_one(template):
    points = geometry.apply(TILTED, 40 * FIVE_POINTS.mean_shape)
    whole = in_crop(points, template)
    points[[0, 2, 3]] = np.nan
    assert in_crop(points, template)[[1, 4]] == pytest.approx(whole[[1, 4]], abs=3)
    points[1] = np.nan
    with pytest.raises(AlignmentError):
        alignment(points, template)


def test_the_command_takes_labels_where_they_exist_and_predictions_elsewhere(tmp_path):
    labels = labelled_folder(tmp_path / "photos/group", 3)
    shifted = labels.images[0].faces[0].points + 20
    store(
        tmp_path / "photos",
        {"group/face-000.png": Entry((Face(shifted),)), "group/face-001.png": Entry(mark=Mark.NO_FACE)},
    )
    done = faceloupe("align", tmp_path / "photos", "-o", tmp_path / "out", "--template", "arcface")
    assert done.returncode == 0
    assert done.stderr.splitlines()[-1] == "Aligned 2 faces (1 from labels) in 3 images; 1 had none."
    assert find_images(tmp_path / "out") == ["group/face-000_1.png", "group/face-002_1.png"]
    labelled = align(read_image(labels.root / "face-000.png"), shifted, Template.ARCFACE)
    assert np.array_equal(read_image(tmp_path / "out/group/face-000_1.png"), labelled)
    true = align(read_image(labels.root / "face-002.png"), labels.images[2].faces[0].points, Template.ARCFACE)
    assert np.abs(read_image(tmp_path / "out/group/face-002_1.png").astype(int) - true).mean() < 15

    assert (
        faceloupe("align", labels.root / "face-000.png", "-o", tmp_path / "one", "--template", "arcface").returncode
        == 0
    )
    assert np.array_equal(read_image(tmp_path / "one/face-000_1.png"), labelled)


@pytest.fixture
def photos(tmp_path):
    """A labelled folder whose names invite collisions."""
    rgb, points = portrait()
    names = ["a.jpg", "a.png", "b.png", "b_1.png"]
    for name in names:
        write_image(tmp_path / "photos" / name, rgb)
    store(tmp_path / "photos", dict.fromkeys(names, Entry((Face(points),))))
    return tmp_path / "photos"


def test_no_source_is_ever_overwritten(photos, tmp_path):
    before = contents(photos)
    into_itself = faceloupe("align", photos, "-o", photos)
    assert into_itself.returncode == 1 and "choose another folder" in into_itself.stderr
    beside = faceloupe("align", photos / "b.png", "-o", photos)
    assert beside.returncode == 1 and "b_1.png: this file exists" in beside.stderr
    assert contents(photos) == before

    assert faceloupe("align", photos, "-o", tmp_path / "out").returncode == 0
    crops = contents(tmp_path / "out")
    (photos / "linked.png").symlink_to(tmp_path / "out/b_1.png")
    assert faceloupe("align", photos, "-o", tmp_path / "out", "--template", "arcface").returncode == 1
    assert crops.items() <= contents(tmp_path / "out").items()


def test_a_second_run_replaces_its_own_crops_and_never_reads_them(photos):
    points = portrait()[1]
    store(photos, {"b.png": Entry((Face(points), Face(points + 9)))})
    assert faceloupe("align", photos, "-o", photos / "crops").returncode == 0
    assert find_images(photos / "crops") == ["a.jpg_1.png", "a.png_1.png", "b_1.png", "b_1_1.png", "b_2.png"]
    store(photos, {"b.png": Entry((Face(points),))})
    assert faceloupe("align", photos, "-o", photos / "crops", "--template", "arcface").returncode == 0
    assert [read_image(path).shape for path in contents(photos / "crops")] == [(112, 112, 3)] * 4


def test_what_cannot_be_aligned_is_named_and_the_rest_is_done(photos, tmp_path):
    (photos / "broken.jpg").write_text("not a picture")
    one_point = np.full((len(FIVE_POINTS), 2), np.nan)
    one_point[0] = 50
    store(photos, {"b.png": Entry((Face(one_point),))})
    done = faceloupe("align", photos, "-o", tmp_path / "out")
    assert done.returncode == 1
    assert "broken.jpg" in done.stderr and "b.png: face 1: a face needs two" in done.stderr
    assert len(find_images(tmp_path / "out")) == 3
