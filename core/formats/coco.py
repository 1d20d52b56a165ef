"""COCO keypoints. Left and right are the person's."""

import json
from typing import Any

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import box_around, placed
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format
from faceloupe.core.formats.landmarks import ABSENT, from_markup, landmark_named, says_image_side
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

_ABSENT, _OCCLUDED, _VISIBLE = 0, 1, 2


def _recognises(source: Source) -> bool:
    return source.has_json_key("annotations")


def _read(source: Source, reading: LabelBuilder) -> None:
    document = source.json()
    info = document.get("info")
    ours = isinstance(info, dict) and info.get("description") == SIGNATURE
    if ours and (folder := reading.root / info.get("image_folder", ".")).is_dir():
        reading.root = folder
    layouts = {}
    for number, category in enumerate(document.get("categories", []), 1):
        source.place = f"category {number}"
        layouts[str(category["id"])] = _layout(category.get("keypoints") or [], reading)
    names: dict[str, str] = {}
    for number, image in enumerate(document["images"], 1):
        source.place = f"image {number}"
        size = image.get("width"), image.get("height")
        name = reading.add_image(image["file_name"], *size, no_face=image.get(NO_FACE) is True)
        if names.setdefault(str(image["id"]), name) != name:
            raise ValueError(f"two images have the id {image['id']}")
    for number, annotation in enumerate(document["annotations"], 1):
        source.place = f"annotation {number}"
        if (name := names.get(str(annotation["image_id"]), "")) == "":
            raise ValueError(f"no image has the id {annotation['image_id']}")
        layout, doubt = layouts.get(str(annotation.get("category_id")), (None, True))
        values, occluded = _face(annotation.get("keypoints") or [], layout)
        reading.add_face(name, values, occluded, doubt and not ours)


def _layout(names: list[Any], reading: LabelBuilder) -> tuple[list[int | None] | None, bool]:
    """The landmark of each keypoint, or None if they have no names that we know; and whether sides are in doubt."""
    names = [str(name) for name in names]
    layout = [landmark_named(name) for name in names]
    if all(name[-1:].isdecimal() for name in names):
        return None, True
    reading.ignored_names.update(name for name, landmark in zip(names, layout, strict=True) if landmark is None)
    known = [landmark for landmark in layout if landmark is not None]
    if len(set(known)) < len(known):
        raise ValueError("two keypoints have names that mean the same landmark")
    sure = [landmark is None or says_image_side(name) for name, landmark in zip(names, layout, strict=True)]
    return [
        landmark if landmark is None or image_side else FIVE_POINTS.mirror[landmark]
        for landmark, image_side in zip(layout, sure, strict=True)
    ], not all(sure)


def _face(keypoints: list[Any], layout: list[int | None] | None) -> tuple[list[float], Any]:
    if not keypoints:
        return ABSENT, ()
    keypoints = list(map(float, keypoints))
    if len(keypoints) % 3 or (layout and len(keypoints) != 3 * len(layout)):
        raise ValueError(f"{len(keypoints)} numbers are not x, y and visibility for each of its category's keypoints")
    flags = keypoints[2::3]
    if not set(flags) <= {_ABSENT, _OCCLUDED, _VISIBLE}:
        raise ValueError("a keypoint's visibility should be 0, 1 or 2")
    count = len(FIVE_POINTS) if layout else len(flags)
    values, occluded = ABSENT[:2] * count, [False] * count
    for index, landmark in enumerate(layout or range(count)):
        if landmark is not None and flags[index] != _ABSENT:
            values[2 * landmark : 2 * landmark + 2] = keypoints[3 * index : 3 * index + 2]
            occluded[landmark] = flags[index] == _OCCLUDED
    return from_markup(values, occluded)


def _write(output: Output) -> None:
    category = {
        "id": 1,
        "name": "face",
        "supercategory": "person",
        "keypoints": [FIVE_POINTS.names[partner].removeprefix("image_") for partner in FIVE_POINTS.mirror],
        "skeleton": [[start + 1, end + 1] for start, end in FIVE_POINTS.skeleton],
    }
    for part, items in output.parts.items():
        images: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for item, name in output.located(items):
            width, height = item.header.size
            image = {"id": len(images) + 1, "file_name": name, "width": width, "height": height}
            images.append(image if item.faces else image | {NO_FACE: True})
            for face in item.faces:
                points = placed(face)
                box = [round(value) for value in box_around(points, (width, height))]
                keypoints: list[float] = []
                for point in points:
                    keypoints += (point[0], point[1], _OCCLUDED if point[2] else _VISIBLE) if point else (0, 0, _ABSENT)
                annotations.append(
                    {
                        "id": len(annotations) + 1,
                        "image_id": len(images),
                        "category_id": 1,
                        "keypoints": keypoints,
                        "num_keypoints": len(points) - points.count(None),
                        "bbox": box,
                        "area": box[2] * box[3],
                        "iscrowd": 0,
                        "segmentation": [],
                    }
                )
        info = {"description": SIGNATURE, "image_folder": output.image_folder}
        document = {"info": info, "licenses": [], "categories": [category], "images": images}
        output.write(output.label_name(part), json.dumps(document | {"annotations": annotations}))


FORMAT = Format("coco", "COCO keypoints", (".json",), _recognises, _read, _write)
