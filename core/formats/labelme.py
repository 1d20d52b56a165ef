"""labelme JSON: a file beside each image, a point shape per landmark, a group per face."""

import json
import os
import posixpath
from collections import defaultdict
from pathlib import Path

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import placed
from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, Format
from faceloupe.core.formats.landmarks import from_markup, from_named
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

_OFFSET = 0.5
_VERSION = "5.5.0"  # of labelme, whose layout this follows


def _recognises(source: Source) -> bool:
    return source.has_json_key("shapes")


def _read(source: Source, reading: LabelBuilder) -> None:
    document = source.json()
    name = reading.add_image(
        _image_name(source, document.get("imagePath") or ""),
        document.get("imageWidth"),
        document.get("imageHeight"),
        no_face=(document.get("flags") or {}).get(NO_FACE) is True,
    )
    groups = defaultdict(list)
    for number, shape in enumerate(document["shapes"], 1):
        source.place = f"shape {number}"
        points = shape.get("points") or []
        if len(points) != 1 and shape.get("shape_type") not in ("point", "points"):
            reading.left_out["shapes that are not points"] += 1
        elif len(points) == 1:
            occluded = (shape.get("flags") or {}).get("occluded") is True
            x, y = points[0]
            groups[shape.get("group_id")].append((str(shape["label"]).strip(), float(x), float(y), occluded))
        else:
            values = [float(value) for x, y in points for value in (x, y)]
            reading.add_face(name, *from_markup(values), True, offset=_OFFSET)
    for group, points in groups.items():
        source.place = "points without a group_id" if group is None else f"group_id {group}"
        reading.add_face(name, *from_named(points, reading.ignored_names), offset=_OFFSET)


def _image_name(source: Source, written: str) -> str:
    """labelme pairs a file with the image of its own name, so `imagePath` goes stale when both are renamed."""
    written = written.replace("\\", "/")
    namesake = "/" in written or source.stem.rpartition("/")[2] == written.rpartition(".")[0]
    if not namesake and not os.access(Path(source.path).parent / written, os.F_OK):
        written = ""
    return posixpath.join(posixpath.dirname(source.name), written) if written else source.stem + ANY_SUFFIX


def _write(output: Output) -> None:
    for part, items in output.parts.items():
        for item, name in output.copied(items, part):
            shapes = [
                {
                    "label": label,
                    "points": [point[:2]],
                    "group_id": group,
                    "description": "",
                    "shape_type": "point",
                    "flags": {"occluded": point[2]},
                }
                for group, face in enumerate(item.faces, 1)
                for label, point in zip(FIVE_POINTS.names, placed(face, _OFFSET), strict=True)
                if point
            ]
            document = {
                "version": _VERSION,
                "flags": {} if item.faces else {NO_FACE: True},
                "shapes": shapes,
                "imagePath": name.rpartition("/")[2],
                "imageData": None,
                "imageHeight": item.header.size[1],
                "imageWidth": item.header.size[0],
            }
            output.write(f"{name.rpartition('.')[0]}.json", json.dumps(document))


FORMAT = Format("labelme", "labelme JSON", (".json",), _recognises, _read, _write, per_image=True)
