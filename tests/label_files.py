"""One face in every label format, with numbers worked out from each format's origin, order and sides."""

import json

import numpy as np
from PIL import Image

from faceloupe.core.data.faces import Face, LabelledImage, LabelSet

SIZE = (200, 160)
POINTS = np.array([[60.0, 50.0], [120.0, 52.0], [91.0, 84.0], [66.0, 110.0], [114.0, 112.0]])
HEADER = (
    "file,image_left_eye_x,image_left_eye_y,image_right_eye_x,image_right_eye_y,nose_tip_x,nose_tip_y,"
    "image_left_mouth_x,image_left_mouth_y,image_right_mouth_x,image_right_mouth_y"
)
ROW = "60,50,120,52,91,84,66,110,114,112"

COCO = {
    "images": [{"id": 7, "file_name": "a.png", "width": 200, "height": 160}],
    "categories": [{"id": 1, "keypoints": ["nose", "left_eye", "right_eye", "left_mouth", "right_mouth"]}],
    "annotations": [
        {"image_id": 7, "category_id": 1, "keypoints": [91, 84, 1, 120, 52, 2, 60, 50, 2, 114, 112, 2, 66, 110, 2]}
    ],
}
LABELME = {
    "imagePath": "a.png",
    "imageWidth": 200,
    "imageHeight": 160,
    "shapes": [
        {
            "label": label,
            "points": [point],
            "group_id": 1,
            "shape_type": "point",
            "flags": {"occluded": label == "nose"},
        }
        for label, point in [
            ("Left eye", [120.5, 52.5]),
            ("Right eye", [60.5, 50.5]),
            ("nose", [91.5, 84.5]),
            ("mouth_left", [114.5, 112.5]),
            ("mouth_right", [66.5, 110.5]),
        ]
    ],
}
_CVAT = '<annotations>\n<version>1.1</version>\n<image id="0" name="a.png" width="200" height="160">\n{}</image>\n</annotations>\n'  # noqa: E501

# By case: the file's name, its text, and whether it marks the nose as occluded.
FILES = {
    "csv": ("labels.csv", f"{HEADER}\na.png,{ROW}\n", False),
    "coco": ("coco.json", json.dumps(COCO, indent=1), True),
    "labelme": ("a.json", json.dumps(LABELME, indent=1), True),
    "yolo": (
        "a.txt",
        "0 .45 .5 .6 .7 .3025 .315625 2 .6025 .328125 2 .4575 .528125 1 .3325 .690625 2 .5725 .703125 2\n",
        True,
    ),
    "cvat points": (
        "cvat.xml",
        _CVAT.format('<points label="face" points="60.5,50.5;120.5,52.5;91.5,84.5;66.5,110.5;114.5,112.5"/>\n'),
        False,
    ),
    "cvat skeleton": (
        "cvat.xml",
        _CVAT.format(
            '<skeleton label="face">\n'
            '<points label="3" outside="0" occluded="1" points="91.5,84.5"/>\n'
            '<points label="1" outside="0" occluded="0" points="60.5,50.5"/>\n'
            '<points label="2" outside="0" occluded="0" points="120.5,52.5"/>\n'
            '<points label="4" outside="0" occluded="0" points="66.5,110.5"/>\n'
            '<points label="5" outside="0" occluded="0" points="114.5,112.5"/>\n'
            "</skeleton>\n"
        ),
        True,
    ),
    "dlib": (
        "dlib.xml",
        "<dataset>\n<images>\n<image file='a.png'>\n<box top='20' left='30' width='120' height='120'>\n"
        "<part name='00' x='60' y='50'/>\n<part name='01' x='120' y='52'/>\n<part name='02' x='91' y='84'/>\n"
        "<part name='03' x='66' y='110'/>\n<part name='04' x='114' y='112'/>\n</box>\n"
        "</image>\n</images>\n</dataset>\n",
        False,
    ),
    "pts": ("a.pts", "version: 1\nn_points: 5\n{\n61 51\n121 53\n92 85\n67 111\n115 113\n}\n", False),
    "celeba": (
        "list.txt",
        "1\nlefteye_x lefteye_y righteye_x righteye_y nose_x nose_y leftmouth_x leftmouth_y rightmouth_x rightmouth_y\n"
        "a.png 60  50  120  52   91   84   66  110  114  112\n",
        False,
    ),
    "cuhk": ("list.txt", "a.png 30 150 20 140 60.0 50.0 120.0 52.0 91.0 84.0 66.0 110.0 114.0 112.0\n", False),
    "mtfl": ("list.txt", " a.png 61.0 121.0 92.0 67.0 115.0 51.0 53.0 85.0 111.0 113.0 1 2 2 3\n", False),
    "retinaface": (
        "label.txt",
        "# a.png\n30 20 120 120 60.0 50.0 0.0 120.0 52.0 0.0 91.0 84.0 1.0 66.0 110.0 0.0 114.0 112.0 0.0 0.82\n",
        True,
    ),
}


def picture(path, *, seed=0, **options):
    """Save an image of `SIZE`, in coarse patches that differ with `seed`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    patches = np.random.default_rng(seed).integers(0, 256, (4, 5, 3), np.uint8)
    Image.fromarray(patches).resize(SIZE, Image.Resampling.NEAREST).save(path, **options)
    return path


def label_file(folder, name, text):
    """Write a label file beside an image called a.png."""
    if not (folder / "a.png").exists():
        picture(folder / "a.png")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


def awkward_set(folder):
    """Labels with all that a format can lose: hidden and absent points, two faces, no face, and awkward names."""
    partial = POINTS / 2 + (100.25, 3.125)
    partial[3] = np.nan
    hidden = np.array([False, True, False, False, False])
    faces = {
        "=sum 1,2.png": (Face(POINTS),),
        "a/same.jpg": (Face(POINTS / 2), Face(partial, hidden)),
        "b/same.jpg": (Face(POINTS + 7.5),),
        "empty.png": (),
        "人脸/Zoë & Al.PNG": (Face(POINTS - 11),),
    }
    for seed, file in enumerate(faces):
        picture(folder / file, seed=seed)
    return LabelSet(folder, tuple(LabelledImage(file, held, no_face=not held) for file, held in faces.items()))
