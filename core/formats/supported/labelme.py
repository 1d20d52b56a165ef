"""labelme JSON: a file beside each image, a point shape per landmark, a group per face."""

import json
import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, Format
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.written_points import FaceEncoder

_OFFSET = 0.5
_VERSION = "5.5.0"  # of labelme, whose layout this follows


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
    groups = defaultdict(list)
    for number, shape in enumerate(document["shapes"], 1):
        source.position = f"shape {number}"
        points = shape.get("points") or []
        if len(points) == 1:
            x, y = points[0]
            label = str(shape["label"]).strip()
            point = label, float(x), float(y), _has_flag(shape, "occluded")
            groups[shape.get("group_id")].append(point)
        elif shape.get("shape_type") in ("point", "points"):
            values = [float(value) for x, y in points for value in (x, y)]
            face = builder.mapper.from_markup(values, sides_in_doubt=True)
            builder.add_face(name, face, offset=_OFFSET)
        else:
            builder.left_out["shapes that are not points"] += 1
    for group, points in groups.items():
        source.position = "points without a group_id" if group is None else f"group_id {group}"
        builder.add_face(name, builder.mapper.from_named(points), offset=_OFFSET)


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
                "flags": {} if image.faces else {NO_FACE: True},
                "shapes": list(_shapes(image, encoder)),
                "imagePath": name.rpartition("/")[2],
                "imageData": None,
                "imageHeight": height,
                "imageWidth": width,
            }
            stem = name.rpartition(".")[0]
            output.write(f"{stem}.json", json.dumps(document))


def _shapes(image: ExportImage, encoder: FaceEncoder) -> Iterator[dict[str, Any]]:
    for group, face in enumerate(image.faces, 1):
        for label, point in zip(encoder.scheme.names, encoder.points(face), strict=True):
            if point:
                x, y, occluded = point
                yield {
                    "label": label,
                    "points": [(x, y)],
                    "group_id": group,
                    "description": "",
                    "shape_type": "point",
                    "flags": {"occluded": occluded},
                }


FORMAT = Format(
    name="labelme",
    title="labelme JSON",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write,
    per_image=True,
)
