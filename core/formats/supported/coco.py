"""COCO keypoints. Left and right are the person's."""

import json
from typing import Any, NamedTuple

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format
from faceloupe.core.formats.landmarks import ABSENT_POINT, LandmarkMapper, says_image_side
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.written_points import FaceEncoder

_ABSENT, _OCCLUDED, _VISIBLE = 0, 1, 2


class _Category(NamedTuple):
    """How to read the keypoints of a category's annotations."""

    landmarks: list[int | None] | None  # for each keypoint; None if they are only numbered
    sides_in_doubt: bool


_UNNAMED = _Category(landmarks=None, sides_in_doubt=True)


def _recognises(source: Source) -> bool:
    return source.has_json_key("annotations")


def _read(source: Source, builder: LabelBuilder) -> None:
    document = source.json()
    info = document.get("info")
    ours = isinstance(info, dict) and info.get("description") == SIGNATURE
    if ours:
        builder.use_image_folder(info.get("image_folder", "."))
    categories = {}
    for number, entry in enumerate(document.get("categories", []), 1):
        source.position = f"category {number}"
        categories[str(entry["id"])] = _category(entry.get("keypoints") or [], builder.mapper)
    names = _read_images(source, builder)
    for number, annotation in enumerate(document["annotations"], 1):
        source.position = f"annotation {number}"
        name = names.get(str(annotation["image_id"]))
        if name is None:
            raise ValueError(f"no image has the id {annotation['image_id']}")
        category = categories.get(str(annotation.get("category_id")), _UNNAMED)
        keypoints = annotation.get("keypoints") or []
        values, occluded = _points(keypoints, category, builder.scheme)
        face = builder.mapper.from_markup(values, occluded, sides_in_doubt=category.sides_in_doubt and not ours)
        builder.add_face(name, face)


def _read_images(source: Source, builder: LabelBuilder) -> dict[str, str]:
    """Add the images, and return their names by id."""
    names: dict[str, str] = {}
    for number, image in enumerate(source.json()["images"], 1):
        source.position = f"image {number}"
        no_face = image.get(NO_FACE) is True
        name = builder.add_image(image["file_name"], image.get("width"), image.get("height"), no_face=no_face)
        if names.setdefault(str(image["id"]), name) != name:
            raise ValueError(f"two images have the id {image['id']}")
    return names


def _category(keypoint_names: list[Any], mapper: LandmarkMapper) -> _Category:
    names = [str(name) for name in keypoint_names]
    if all(name[-1:].isdecimal() for name in names):
        return _UNNAMED
    landmarks: list[int | None] = []
    named = set()
    sides_in_doubt = False
    for name in names:
        landmark = mapper.index_of(name)
        if landmark is None:
            mapper.ignored_names.add(name)
            landmarks.append(None)
            continue
        if landmark in named:
            raise ValueError("two keypoints have names that mean the same landmark")
        named.add(landmark)
        if says_image_side(name):
            landmarks.append(landmark)
        else:
            landmarks.append(mapper.scheme.mirror[landmark])
            sides_in_doubt = True
    return _Category(landmarks, sides_in_doubt)


def _points(keypoints: list[Any], category: _Category, scheme: Scheme) -> tuple[list[float], list[bool]]:
    """x, y, x, y… and occlusion: in the scheme's order if the keypoints have names, else in their own."""
    if not keypoints:
        return list(ABSENT_POINT * len(scheme)), []
    keypoints = list(map(float, keypoints))
    landmarks = category.landmarks
    if len(keypoints) % 3 or (landmarks and len(keypoints) != 3 * len(landmarks)):
        raise ValueError(f"{len(keypoints)} numbers are not x, y and visibility for each of its category's keypoints")
    flags = keypoints[2::3]
    if not set(flags) <= {_ABSENT, _OCCLUDED, _VISIBLE}:
        raise ValueError("a keypoint's visibility should be 0, 1 or 2")
    count = len(scheme) if landmarks else len(flags)
    values = list(ABSENT_POINT * count)
    occluded = [False] * count
    for index, landmark in enumerate(landmarks or range(count)):
        if landmark is not None and flags[index] != _ABSENT:
            values[2 * landmark] = keypoints[3 * index]
            values[2 * landmark + 1] = keypoints[3 * index + 1]
            occluded[landmark] = flags[index] == _OCCLUDED
    return values, occluded


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme)
    for split, images in output.splits.items():
        entries: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for image_id, (image, name) in enumerate(output.located(images), 1):
            width, height = image.header.size
            entry = {"id": image_id, "file_name": name, "width": width, "height": height}
            if not image.faces:
                entry[NO_FACE] = True
            entries.append(entry)
            for face in image.faces:
                annotation = {"id": len(annotations) + 1, "image_id": image_id}
                annotation.update(_annotation(face, image, encoder))
                annotations.append(annotation)
        document = {
            "info": {"description": SIGNATURE, "image_folder": output.image_folder},
            "licenses": [],
            "categories": [_face_category(output.scheme)],
            "images": entries,
            "annotations": annotations,
        }
        output.write(output.label_name(split), json.dumps(document))


def _face_category(scheme: Scheme) -> dict[str, Any]:
    return {
        "id": 1,
        "name": "face",
        "supercategory": "person",
        "keypoints": [scheme.names[partner].removeprefix("image_") for partner in scheme.mirror],
        "skeleton": [[start + 1, end + 1] for start, end in scheme.skeleton],
    }


def _annotation(face: Face, image: ExportImage, encoder: FaceEncoder) -> dict[str, Any]:
    points = encoder.points(face)
    keypoints: list[float] = []
    for point in points:
        if point is None:
            keypoints += 0, 0, _ABSENT
        else:
            x, y, occluded = point
            keypoints += x, y, _OCCLUDED if occluded else _VISIBLE
    left, top, width, height = map(round, encoder.box(face, image.header.size))
    return {
        "category_id": 1,
        "keypoints": keypoints,
        "num_keypoints": len(points) - points.count(None),
        "bbox": [left, top, width, height],
        "area": width * height,
        "iscrowd": 0,
        "segmentation": [],
    }


FORMAT = Format(
    name="coco",
    title="COCO keypoints",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write,
)
