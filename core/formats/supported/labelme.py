"""labelme JSON: a file beside each image, a point shape per landmark, a rectangle for a box, a group per face."""

import json
import os
import posixpath
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.formats.attributes import YES, confidence_of, described
from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, Format, Holds
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.shapes import FACE, IGNORE, Drawn, ImageShapes
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.written_points import FaceEncoder

_OFFSET = 0.5
_VERSION = "5.5.0"  # of labelme, whose layout this follows
_PREDICTED = "predicted"
_UNCONFIRMED = "unconfirmed"


def _recognises(source: Source) -> bool:
    return source.has_json_key("shapes")


def _read(source: Source, builder: LabelBuilder) -> None:
    document = source.json()
    name = builder.add_image(
        _image_name(source, document.get("imagePath") or ""),
        document.get("imageWidth"),
        document.get("imageHeight"),
        no_face=_has_flag(document, NO_FACE),
    )
    builder.conventions.offset = _OFFSET
    builder.add_tags(name, _from_flags(document.get("flags")))
    shapes = ImageShapes(builder, name)
    for number, shape in enumerate(document["shapes"], 1):
        source.position = f"shape {number}"
        points = shape.get("points") or []
        label = str(shape.get("label", "")).strip()
        group = shape.get("group_id")
        if len(points) == 1:
            x, y = points[0]
            face = shapes.face(group)
            face.points.append((label, float(x), float(y), _has_flag(shape, "occluded")))
        elif points and shape.get("shape_type") == "rectangle":
            face = shapes.add_rectangle(label, [float(value) for x, y in points for value in (x, y)], group)
        elif shape.get("shape_type") in ("point", "points"):
            face = shapes.face(("shape", number) if group is None else group)
            face.points += [("", float(x), float(y), False) for x, y in points]
        else:
            builder.left_out["shapes that are neither points nor faces"] += 1
            continue
        flags = shape.get("flags")
        if flags and (len(flags) > 1 or "occluded" not in flags):
            _describe(face, _from_flags(flags))
    source.position = ""
    shapes.finish()


def _from_flags(flags: dict[str, Any] | None) -> dict[str, Any]:
    """The attributes in flags, which are on or off, and so hold a value in their name: `blur=heavy`."""
    pairs = (name.partition("=") for name, on in (flags or {}).items() if on and name not in (NO_FACE, "occluded"))
    return {name: value or True for name, _, value in pairs}


def _describe(face: Drawn, attributes: dict[str, Any]) -> None:
    if attributes.pop(_PREDICTED, None) or attributes.pop(_UNCONFIRMED, None):
        face.details["confirmed"] = False
    if str(attributes.get("track")).isdecimal():
        face.details["track"] = int(attributes.pop("track"))
    face.details.setdefault("attributes", {}).update(attributes)


def _has_flag(owner: dict[str, Any], flag: str) -> bool:
    flags = owner.get("flags") or {}
    return flags.get(flag) is True


def _image_name(source: Source, image_path: str) -> str:
    """The name of the image that a file labels.

    labelme pairs a file with the image of its own name, so `imagePath` goes stale when both are renamed.
    """
    image_path = image_path.replace("\\", "/")
    same_stem = source.stem.rpartition("/")[2] == image_path.rpartition(".")[0]
    trusted = same_stem or "/" in image_path or os.access(Path(source.path).parent / image_path, os.F_OK)
    if image_path and trusted:
        return posixpath.join(posixpath.dirname(source.name), image_path)
    return source.stem + ANY_SUFFIX


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, _OFFSET)
    for split, images in output.splits.items():
        for image, name in output.copied(images, split):
            width, height = image.header.size
            document = {
                "version": _VERSION,
                "flags": _as_flags(image.tags) | ({NO_FACE: True} if image.no_face else {}),
                "shapes": list(_shapes(image, encoder)),
                "imagePath": name.rpartition("/")[2],
                "imageData": None,
                "imageHeight": height,
                "imageWidth": width,
            }
            stem = name.rpartition(".")[0]
            output.write(f"{stem}.json", json.dumps(document))


def _as_flags(attributes: Mapping[str, str]) -> dict[str, bool]:
    return {name if value == YES else f"{name}={value}": True for name, value in attributes.items()}


def _face_flags(face: Face) -> dict[str, bool]:
    flags = _as_flags(described(face))
    if face.track is not None:
        flags[f"track={face.track}"] = True
    if not face.confirmed:
        flags[_UNCONFIRMED if confidence_of(face) is None else _PREDICTED] = True
    return flags


def _shapes(image: ExportImage, encoder: FaceEncoder) -> Iterator[dict[str, Any]]:
    for group, face in enumerate(image.faces, 1):
        flags = _face_flags(face)  # They go on the face's first shape.
        if face.box:
            yield _rectangle(FACE, encoder.edges(face.box), group=group, flags=flags)
            flags = {}
        for label, point in zip(encoder.scheme.names, encoder.points(face), strict=True):
            if point:
                x, y, occluded = point
                yield _shape(label, "point", [(x, y)], group=group, flags={"occluded": occluded, **flags})
                flags = {}
    for region in image.ignored:
        yield _rectangle(IGNORE, encoder.edges(region), group=None, flags={})


def _rectangle(label: str, box: Box, *, group: int | None, flags: dict[str, bool]) -> dict[str, Any]:
    return _shape(label, "rectangle", [box[:2], box[2:]], group=group, flags=flags)


def _shape(label: str, kind: str, points: list[Any], *, group: int | None, flags: dict[str, bool]) -> dict[str, Any]:
    return {"label": label, "points": points, "group_id": group, "description": "", "shape_type": kind, "flags": flags}


FORMAT = Format(
    name="labelme",
    title="labelme JSON",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write,
    holds=Holds.EVERYTHING,
    per_image=True,
)
