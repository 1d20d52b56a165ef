"""Exports as other people's code reads them. The large libraries are tried only where they are installed."""

import json

import numpy as np
import pytest

from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.exporting import export
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.formats.registry import EXPORTED
from tests.label_files import FILES, POINTS, SIZE, awkward_set, picture


@pytest.fixture
def labels(tmp_path):
    return awkward_set(tmp_path / "photos")


def written(labels, name, target, **options):
    export(labels, EXPORTED[name], labels.root.parent / target, **options)
    return labels.root.parent / target


def assert_faces(found, labels, *, offset=0.0, tolerance=1e-3):
    expected = [face.points + offset for image in labels.images for face in image.faces]
    found, expected = (sorted(faces, key=lambda points: points[0, 0]) for faces in (found, expected))
    np.testing.assert_allclose(found, expected, atol=tolerance)


def test_pycocotools_scores_the_export_as_perfect(labels):
    coco = pytest.importorskip("pycocotools.coco").COCO(written(labels, "coco", "o.json"))
    keypoints = np.array([face["keypoints"] for face in coco.anns.values()]).reshape(-1, 5, 3)
    assert_faces(np.where(keypoints[..., 2:] > 0, keypoints[..., :2], np.nan), labels)
    assert (keypoints[..., 2] == 1).sum() == 1
    results = coco.loadRes([{**face, "score": 1.0} for face in coco.anns.values()])
    scoring = pytest.importorskip("pycocotools.cocoeval").COCOeval(coco, results, "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(5, 0.025)
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[0] == pytest.approx(1)


def test_sleap_io_reads_yolo(labels):
    sleap_io = pytest.importorskip("sleap_io")
    folder = written(labels, "yolo", "out", validation=0.4)
    frames = [frame for split in ("train", "val") for frame in sleap_io.load_ultralytics(str(folder), split=split)]
    assert len(frames) == len(labels.images)
    assert_faces([face.numpy() for frame in frames for face in frame.instances], labels, offset=0.5)


def test_supervision_reads_yolo(labels):
    supervision = pytest.importorskip("supervision")
    folder = written(labels, "yolo", "out")
    paths = (str(folder / part) for part in ("train/images", "train/labels", "data.yaml"))
    data = supervision.DetectionDataset.from_yolo(*paths)
    assert (len(data), data.classes) == (len(labels.images), ["face"])
    boxes = np.concatenate([found.xyxy for found in data.annotations.values()])
    assert len(boxes) == 5 and (boxes >= -1e-3).all() and (boxes <= np.tile(SIZE, 2) + 1e-3).all()
    for face in (face for image in labels.images for face in image.faces):
        low, high = np.nanmin(face.points, axis=0), np.nanmax(face.points, axis=0)
        assert ((boxes[:, :2] <= low) & (boxes[:, 2:] >= high)).all(axis=1).any()


def test_sleap_io_reads_label_studio(labels):
    sleap_io = pytest.importorskip("sleap_io")
    path = written(labels, "labelstudio", "out.json")
    # It reads only tasks that name a video in a field of its own.
    video = {"video": {"filename": "a.png", "frame_idx": 0, "shape": None}}
    path.write_text(json.dumps([task | {"meta": video} for task in json.loads(path.read_text())]))
    found = sleap_io.load_labelstudio(str(path), skeleton=list(labels.scheme.names))
    assert_faces(np.array([face.numpy() for frame in found for face in frame]), labels, offset=0.5, tolerance=0.01)


def test_datumaro_reads_cvat(labels):
    datumaro = pytest.importorskip("datumaro")
    data = datumaro.Dataset.import_from(str(written(labels, "cvat", "out")), "cvat")
    # It knows no skeletons, and gives their points one by one, with those that are outside.
    shapes = [shape for item in data for shape in item.annotations if shape.type == datumaro.AnnotationType.points]
    faces = np.array([shape.points for shape in shapes]).reshape(-1, 5, 2)
    faces[:, 3][(faces[:, 3] == faces[:, 0]).all(axis=1)] = np.nan
    assert_faces(faces, labels, offset=0.5, tolerance=0.01)
    assert sum(shape.attributes["occluded"] for shape in shapes) == 1
    assert all(item.media.data.shape[1::-1] == SIZE for item in data)


def test_datumaro_and_we_read_celeba_alike(tmp_path):
    datumaro = pytest.importorskip("datumaro")
    picture(tmp_path / "Img/img_celeba/a.png")
    (tmp_path / "Anno").mkdir()
    (tmp_path / "Anno/identity_CelebA.txt").write_text("a.png 1\n")
    (tmp_path / "Anno/list_landmarks_celeba.txt").write_text(FILES["celeba"][1])
    (item,) = datumaro.Dataset.import_from(str(tmp_path), "celeba")
    (theirs,) = (shape.points for shape in item.annotations if shape.type == datumaro.AnnotationType.points)
    ours = read_labels(tmp_path / "Anno/list_landmarks_celeba.txt")
    assert ours.images[0].faces[0].points.ravel().tolist() == list(theirs)
    assert (ours.root / ours.images[0].file).is_file()


def test_we_read_what_dlib_writes(tmp_path):
    metadata = pytest.importorskip("dlib").image_dataset_metadata
    picture(tmp_path / "photos/Zoë & Al.png")
    labels = LabelSet(tmp_path / "photos", (LabelledImage("Zoë & Al.png", (Face(POINTS),)),))
    data = metadata.load_image_dataset_metadata(str(written(labels, "dlib", "o.xml")))
    data.images[0].filename = "photos/Zoë & Al.png"
    metadata.save_image_dataset_metadata(data, str(tmp_path / "theirs.xml"))
    (image,) = read_labels(tmp_path / "theirs.xml").images
    assert (image.file, image.faces[0].points.tolist()) == ("photos/Zoë & Al.png", POINTS.tolist())


@pytest.mark.parametrize("target", ["o.xml", "out"])
def test_dlib_reads_and_trains_on_its_xml(labels, tmp_path, target):
    dlib = pytest.importorskip("dlib")
    extra = ["it's.png", 'say "hi".png', "both ' and \".png", "<b>.png", "other.tif"]
    for file in extra:
        picture(labels.root / file)
    more = tuple(LabelledImage(file, (Face(POINTS + index + 1),)) for index, file in enumerate(extra))
    labels = LabelSet(labels.root, labels.images + more)
    path = written(labels, "dlib", target)
    path = str(path / "annotations.xml" if path.is_dir() else path)
    boxes = [
        box for image in dlib.image_dataset_metadata.load_image_dataset_metadata(path).images for box in image.boxes
    ]
    faces = np.full((len(boxes), 5, 2), np.nan)
    for face, box in zip(faces, boxes, strict=True):
        for name, point in box.parts.items():
            face[int(name)] = point.x, point.y
    assert_faces(faces, labels, tolerance=0.5)
    options = dlib.shape_predictor_training_options()
    options.cascade_depth, options.num_trees_per_cascade_level, options.oversampling_amount = 2, 5, 2
    dlib.train_shape_predictor(path, str(tmp_path / "model.dat"), options)
    assert (tmp_path / "model.dat").stat().st_size


def test_menpo_reads_pts(labels):
    menpo = pytest.importorskip("menpo.io")
    folder = written(labels, "pts", "out")
    images = [menpo.import_image(path) for path in folder.rglob("[!.]*.*") if path.suffix != ".pts"]
    assert_faces([image.landmarks["PTS"].points[:, ::-1] for image in images], labels)
