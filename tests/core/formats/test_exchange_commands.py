import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.alignment.templates import five_points
from faceloupe.core.data.boxes import Box, square_around
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.labels.entry import Entry, Mark
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.project import Project
from tests.commands import run_in_process
from tests.data import labelled_folder


@pytest.fixture
def photos(tmp_path):
    return labelled_folder(tmp_path / "photos", 4)


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        code = run_in_process(*arguments)
        said = "".join(capsys.readouterr())
        assert code == status, said
        return said

    return run


def label(photos, *entries):
    with Store.open(photos.root) as store:
        store.apply(Edit("Label", {image.file: entry for image, entry in zip(photos.images, entries, strict=False)}))


def write_table(path, header, rows):
    with path.open("w", newline="") as table:
        csv.writer(table).writerows([header, *rows])
    return path


def test_unfinished_and_skipped_images_are_neither_exported_nor_passed_over_in_silence(photos, tmp_path, run):
    first, second, third, _ = (image.faces[0] for image in photos.images)
    unseen = replace(second, points=second.points + 70, confirmed=False)
    label(photos, Entry((first,)), Entry((second, unseen)), Entry((third,), mark=Mark.SKIP))
    table = tmp_path / "out.csv"
    said = run("export", photos.root, "--format", "csv", "-o", table)
    assert "1 image with faces that are not confirmed" in said and len(read_labels(table).images) == 1
    said = run("export", photos.root, "--format", "csv", "-o", table, "--unconfirmed")
    assert "1 image marked to skip" in said and [len(image.faces) for image in read_labels(table).images] == [1, 2]
    assert "4 faces (2 from labels)" in run("align", photos.root, "-o", tmp_path / "crops", "--jobs", 1)
    assert "1 image marked to skip" in run("audit", photos.root, "-o", tmp_path / "audit.csv", "--jobs", 1)


def test_a_table_of_detections_finds_its_images_from_anywhere(photos, tmp_path, run):
    found = tmp_path / "results/found.csv"
    run("detect", photos.root, "-o", found, "--jobs", 1)
    assert "Audited 4 faces" in run("audit", found, "-o", tmp_path / "audit.csv", "--jobs", 1)


def test_a_files_own_points_become_the_folders_scheme(photos, tmp_path, run):
    names = ["between_eyes", "tip", "lip_centre"]
    weights = np.array([[0.5, 0.5, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 0.5, 0.5]])
    rows = [[image.file, *(weights @ image.faces[0].points).ravel()] for image in photos.images]
    table = write_table(tmp_path / "mine.csv", ["file", *(f"{name}_{axis}" for name in names for axis in "xy")], rows)
    assert "--scheme labels" in run("import", photos.root, table, status=1)
    assert "Added 4 faces" in run("import", photos.root, table, "--scheme", "labels")
    labels = Project(photos.root).labels()
    assert list(labels.scheme.names) == names
    np.testing.assert_allclose(labels.images[0].faces[0].points, weights @ photos.images[0].faces[0].points)
    assert "Already there: 4 faces" in run("import", photos.root, table)

    assert "4 faces (4 from labels)" in run("align", photos.root, "-o", tmp_path / "crops", "--jobs", 1)
    eyes = five_points(labels.images[0].faces[0].points, labels.scheme)[:2]
    true_eyes = photos.images[0].faces[0].points[:2]
    assert np.abs(eyes - true_eyes).max() < 0.1 * np.linalg.norm(true_eyes[0] - true_eyes[1])


def test_moving_to_a_files_68_points_keeps_the_five_on_other_images(photos, tmp_path, run):
    label(photos, Entry(photos.images[0].faces))
    points = 44 * IBUG68.mean_shape + 120
    (photos.root / "face-001.pts").write_text("".join(f"{x} {y}\n" for x, y in points + 1))
    assert "Reduced the 68 points" in run("import", photos.root, photos.root, "--dry-run")
    run("import", photos.root, photos.root, "--scheme", "labels")
    store = Store(photos.root, writing=False)
    assert store.scheme.ids == IBUG68.ids
    np.testing.assert_allclose(store.entry("face-001.png").faces[0].points, points)
    np.testing.assert_allclose(store.entry("face-000.png").faces[0].points[30], photos.images[0].faces[0].points[2])


def test_boxes_are_imported_unchanged_and_get_landmarks_on_request(photos, tmp_path, run):
    boxes = [Box(*np.round(square_around(image.faces[0].points, scale=2.2), 1).tolist()) for image in photos.images]
    rows = [[image.file, *box] for image, box in zip(photos.images, boxes, strict=True)]
    table = write_table(tmp_path / "boxes.csv", ["file", "box_left", "box_top", "box_right", "box_bottom"], rows)
    assert "4 still to be confirmed" in run("import", photos.root, table, "--landmarks")
    for image, box, truth in zip(
        Project(photos.root).labels(unconfirmed=True).images, boxes, photos.images, strict=True
    ):
        assert image.faces[0].box == box
        np.testing.assert_allclose(image.faces[0].points, truth.faces[0].points, atol=6)


def test_predictions_are_exported_as_such_beside_the_labels(photos, tmp_path, run):
    label(photos, Entry((Face(photos.images[0].faces[0].points),)))
    run("export", photos.root, "--format", "coco", "-o", tmp_path / "out.json", "--predictions")
    annotations = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert ["score" in annotation for annotation in annotations] == [False, True, True, True]
    assert "cannot mark" in run(
        "export", photos.root, "--format", "pts", "-o", tmp_path / "o", "--predictions", status=1
    )
