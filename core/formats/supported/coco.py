"""COCO keypoints, which mmpose's sets are too. Left and right are the person's."""

import json
from collections import defaultdict
from typing import Any, NamedTuple

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.scheme_files import SchemeError, parse_scheme
from faceloupe.core.formats.attributes import confidence_of, described
from faceloupe.core.formats.builder import ABSENT_POINT, LabelBuilder, corner_box
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format, Holds
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.shapes import ImageShapes, is_face_label
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.written_points import FaceEncoder

_ABSENT, _OCCLUDED, _VISIBLE = 0, 1, 2
_LABELLED_BOX = "labelled_bbox"  # In our exports, a box without this is only the square that COCO demands.
_OTHER_SIDE = {"image_left_": "right_", "image_right_": "left_"}
_NOT_ATTRIBUTES = ("track_id", "keyframe", "occluded", "rotation")  # CVAT adds these to every shape.


class _Category(NamedTuple):
    """What a file says of a category's annotations."""

    name: str = ""
    keypoints: tuple[str, ...] = ()


def _recognises(source: Source) -> bool:
    return source.has_json_key("annotations") and "data" not in source.json()


def _read(source: Source, builder: LabelBuilder) -> None:
    document = source.json()
    _read_info(document.get("info"), builder)
    categories = _read_categories(source, builder)
    names = _read_images(source, builder)
    annotations = document["annotations"]
    # mmpose's face sets write 1 for a visible point, and never 2.
    marks_occlusion = builder.conventions.ours or any(map(_has_visible_flag, annotations))
    # Some tools make a category of each point, so that a face is several annotations.
    per_point = sum(len(category.keypoints) == 1 for category in categories.values()) > 1
    shapes: dict[str, list[tuple[_Category, dict[str, Any]]]] = defaultdict(list)
    for number, annotation in enumerate(annotations, 1):
        source.position = f"annotation {number}"
        name = names.get(str(annotation["image_id"]))
        if name is None:
            raise ValueError(f"no image has the id {annotation['image_id']}")
        category = categories.get(str(annotation.get("category_id")), _Category())
        is_face = is_face_label(category.name) or (len(categories) == 1 and category.name != "person")
        if annotation.get("iscrowd") or annotation.get("ignore"):
            if is_face and annotation.get("bbox"):
                builder.add_ignored(name, corner_box(*annotation["bbox"]))
        elif per_point:
            shapes[name].append((category, annotation))
        elif is_face or any(_keypoints(annotation)):
            values, occluded = _points(annotation, category, marks_occlusion=marks_occlusion)
            _add_face(annotation, name, builder, values=values, occluded=occluded, names=category.keypoints)
        else:
            builder.left_out["objects that are not faces"] += 1
    for name, drawn in shapes.items():
        source.position = name
        _add_separate_points(ImageShapes(builder, name), drawn, marks_occlusion=marks_occlusion)


def _read_info(info: Any, builder: LabelBuilder) -> None:
    conventions = builder.conventions
    conventions.persons_left = True
    if not (isinstance(info, dict) and info.get("description") == SIGNATURE):
        return
    builder.use_image_folder(info.get("image_folder", "."))
    conventions.ours = True
    conventions.marks_absent = True
    try:
        conventions.scheme = parse_scheme(info["scheme"]) if "scheme" in info else FIVE_POINTS
    except SchemeError as error:
        raise ValueError(f"its scheme is broken: {error}") from error


def _read_categories(source: Source, builder: LabelBuilder) -> dict[str, _Category]:
    categories = {}
    scheme = builder.conventions.scheme
    for number, entry in enumerate(source.json().get("categories", []), 1):
        source.position = f"category {number}"
        names = tuple(map(str, entry.get("keypoints") or ()))
        if scheme and list(names) == _keypoint_names(scheme):
            names = scheme.names
        categories[str(entry["id"])] = _Category(str(entry.get("name", "")), names)
    return categories


def _read_images(source: Source, builder: LabelBuilder) -> dict[str, str]:
    """Add the images, and return their names by id."""
    names: dict[str, str] = {}
    for number, image in enumerate(source.json()["images"], 1):
        source.position = f"image {number}"
        no_face = image.get(NO_FACE) is True
        name = builder.add_image(image["file_name"], image.get("width"), image.get("height"), no_face=no_face)
        if names.setdefault(str(image["id"]), name) != name:
            raise ValueError(f"two images have the id {image['id']}")
        if isinstance(image.get("tags"), dict):
            builder.add_tags(name, image["tags"])
    return names


def _has_visible_flag(annotation: Any) -> bool:
    return any(str(flag) in ("2", "2.0") for flag in _keypoints(annotation)[2::3])


def _keypoints(annotation: Any) -> list[Any]:
    if not isinstance(annotation, dict):
        return []
    return list(annotation.get("face_kpts") or annotation.get("keypoints") or ())


def _points(
    annotation: dict[str, Any], category: _Category, *, marks_occlusion: bool
) -> tuple[list[float], list[bool]]:
    """x, y, x, y… and occlusion."""
    keypoints = list(map(float, _keypoints(annotation)))
    listed = 0 if "face_kpts" in annotation else len(category.keypoints)
    if len(keypoints) % 3 or (listed and len(keypoints) not in (0, 3 * listed)):
        raise ValueError(f"{len(keypoints)} numbers are not x, y and visibility for each of its category's keypoints")
    flags = keypoints[2::3]
    if not {_ABSENT, _OCCLUDED, _VISIBLE}.issuperset(flags) and "score" not in annotation:
        raise ValueError("a keypoint's visibility should be 0, 1 or 2")
    del keypoints[2::3]
    if _ABSENT in flags:
        for index, flag in enumerate(flags):
            if flag == _ABSENT:
                keypoints[2 * index : 2 * index + 2] = ABSENT_POINT
    return keypoints, [flag == _OCCLUDED for flag in flags] if marks_occlusion else []


def _add_face(
    annotation: dict[str, Any],
    image: str,
    builder: LabelBuilder,
    *,
    values: list[float],
    occluded: list[bool],
    names: tuple[str, ...],
) -> None:
    box = annotation.get("bbox")
    if "face_kpts" in annotation:  # COCO-WholeBody
        box = annotation.get("face_box")
        names = ()
    if builder.conventions.ours and not annotation.get(_LABELLED_BOX):
        box = None
    attributes = annotation.get("attributes")
    attributes = attributes if isinstance(attributes, dict) else {}
    track = annotation.get("track_id", attributes.get("track_id"))
    builder.add_face(
        image,
        values,
        occluded,
        names=names,
        box=corner_box(*box) if box else None,
        confirmed=annotation.get("confirmed", "score" not in annotation) is True,
        track=track if isinstance(track, int) and track >= 0 else None,
        attributes={
            name: value for name, value in attributes.items() if isinstance(value, str) or name not in _NOT_ATTRIBUTES
        },
    )


def _add_separate_points(
    shapes: ImageShapes, drawn: list[tuple[_Category, dict[str, Any]]], *, marks_occlusion: bool
) -> None:
    for category, annotation in drawn:
        values, occluded = _points(annotation, category, marks_occlusion=marks_occlusion)
        if len(values) == 2:
            names = category.keypoints
            # Label Studio calls every category's one keypoint after the category.
            name = names[0] if names and not names[0].isdecimal() else category.name
            shapes.face(None).points.append((name, values[0], values[1], any(occluded)))
        elif annotation.get("bbox"):
            shapes.add_rectangle(category.name, corner_box(*annotation["bbox"]))
    shapes.finish()


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme)
    info: dict[str, Any] = {"description": SIGNATURE, "image_folder": output.image_folder}
    if output.scheme != FIVE_POINTS:
        info["scheme"] = output.scheme.to_json()
    for split, images in output.splits.items():
        entries: list[dict[str, Any]] = []
        annotations: list[dict[str, Any]] = []
        for image_id, (image, name) in enumerate(output.located(images), 1):
            width, height = image.header.size
            entry: dict[str, Any] = {"id": image_id, "file_name": name, "width": width, "height": height}
            if image.no_face:
                entry[NO_FACE] = True
            if image.tags:
                entry["tags"] = dict(image.tags)
            entries.append(entry)
            for fields in _annotations(image, encoder):
                annotations.append({"id": len(annotations) + 1, "image_id": image_id, **fields})
        document = {
            "info": info,
            "licenses": [],
            "categories": [_face_category(output.scheme)],
            "images": entries,
            "annotations": annotations,
        }
        output.write(output.label_name(split), json.dumps(document))


def _keypoint_names(scheme: Scheme) -> list[str]:
    """The landmarks' names, with the image's sides turned into the person's."""
    names = list(scheme.names)
    for prefix, side in _OTHER_SIDE.items():
        names = [side + name.removeprefix(prefix) if name.startswith(prefix) else name for name in names]
    return names if len(set(names)) == len(names) else list(scheme.names)


def _face_category(scheme: Scheme) -> dict[str, Any]:
    return {
        "id": 1,
        "name": "face",
        "supercategory": "person",
        "keypoints": _keypoint_names(scheme),
        "skeleton": [[start + 1, end + 1] for start, end in scheme.skeleton],
    }


def _annotations(image: ExportImage, encoder: FaceEncoder) -> list[dict[str, Any]]:
    annotations = [_face_annotation(face, image, encoder) for face in image.faces]
    for region in image.ignored:
        crowd = _annotation([0, 0, _ABSENT] * len(encoder.scheme), encoder.corner_and_size(region))
        annotations.append(crowd | {"iscrowd": 1})
    return annotations


def _face_annotation(face: Face, image: ExportImage, encoder: FaceEncoder) -> dict[str, Any]:
    keypoints: list[float] = []
    for point in encoder.points(face):
        if point is None:
            keypoints += 0, 0, _ABSENT
        else:
            x, y, occluded = point
            keypoints += x, y, _OCCLUDED if occluded else _VISIBLE
    if face.box:
        annotation = _annotation(keypoints, encoder.corner_and_size(face.box)) | {_LABELLED_BOX: True}
    else:
        annotation = _annotation(keypoints, tuple(map(round, encoder.box_in_image(face, image.header.size))))
    further = {
        "attributes": described(face) or None,
        "track_id": face.track,
        "score": confidence_of(face),
        "confirmed": None if face.confirmed else False,
    }
    annotation.update((key, value) for key, value in further.items() if value is not None)
    return annotation


def _annotation(keypoints: list[Any], box: tuple[float, ...]) -> dict[str, Any]:
    flags = keypoints[2::3]
    return {
        "category_id": 1,
        "keypoints": keypoints,
        "num_keypoints": len(flags) - flags.count(_ABSENT),
        "bbox": box,
        "area": round(box[2] * box[3], 3),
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
    holds=Holds.EVERYTHING,
)
