"""CVAT for images 1.1. A face is a skeleton, one shape of several points, or a group of single points."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from xml.sax.saxutils import escape, quoteattr

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import placed
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, Format
from faceloupe.core.formats.landmarks import from_markup, from_named
from faceloupe.core.formats.output import Item, Output
from faceloupe.core.formats.source import Source, numbers

_OFFSET = 0.5
_FACE = "face"


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<annotations[\s>/]", source.head))


def _read(source: Source, reading: LabelBuilder) -> None:
    name, in_skeleton = "", False
    skeleton: list[tuple[str, float, float, bool]] = []
    groups: dict[str | None, list[tuple[str, float, float, bool]]] = defaultdict(list)

    def opened(tag: str, attributes: Mapping[str, str]) -> None:
        nonlocal name, in_skeleton
        if tag == "points":
            values = numbers(attributes["points"].strip("; ").replace(";", ",").split(","))
            if attributes.get("outside") == "1":
                values = [math.nan] * len(values)
            occluded = attributes.get("occluded") == "1"
            if len(values) == 2:
                face = skeleton if in_skeleton else groups[attributes.get("group_id")]
                face.append((attributes["label"].strip(), values[0], values[1], occluded))
            else:
                reading.add_face(name, *from_markup(values, [occluded] * (len(values) // 2)), True, offset=_OFFSET)
        elif tag == "skeleton":
            in_skeleton = True
        elif tag == "image":
            name = reading.add_image(attributes["name"], attributes.get("width"), attributes.get("height"))
        elif tag == "tag" and attributes.get("label") == NO_FACE:
            reading.no_face.add(name)
        elif tag == "track":
            raise ValueError("this is CVAT for video; export the task as CVAT for images 1.1")
        elif tag == "image_folder" and (folder := reading.root / attributes["path"]).is_dir():
            reading.root = folder
        elif name and tag in ("box", "polygon", "polyline", "ellipse", "mask", "cuboid"):
            reading.left_out["shapes that are not points"] += 1

    def closed(tag: str) -> None:
        nonlocal in_skeleton
        if tag == "skeleton":
            reading.add_face(name, *from_named(skeleton, reading.ignored_names), offset=_OFFSET)
            skeleton.clear()
            in_skeleton = False
        elif tag == "image":
            for points in groups.values():
                reading.add_face(name, *from_named(points, reading.ignored_names), offset=_OFFSET)
            groups.clear()

    source.walk_xml(opened, closed)


def _write(output: Output) -> None:
    for part, items in output.parts.items():
        images = [
            _image(number, item, name) for number, (item, name) in enumerate(output.located(output.fit_for_xml(items)))
        ]
        output.write(
            output.label_name(part),
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
            f"{_meta(len(images), output.image_folder)}{''.join(images)}</annotations>\n",
        )


def _describe(output: Output) -> None:
    definition = output.label_name("").rpartition(".")[0] + ".cvat-labels.json"
    output.write(definition, json.dumps(_label_definition(), indent=2))
    output.notes.append(f"Before uploading, paste {definition} into the Raw tab of the CVAT task's labels.")


def _image(number: int, item: Item, name: str) -> str:
    width, height = item.header.size
    lines = [f'  <image id="{number}" name={quoteattr(name)} width="{width}" height="{height}">\n']
    if not item.faces:
        lines.append(f'    <tag label="{NO_FACE}" source="manual"/>\n')
    for face in item.faces:
        points = placed(face, _OFFSET)
        # CVAT wants a place even for a point that is outside, and sizes the skeleton's box by it.
        spare = next(filter(None, points))
        lines.append(f'    <skeleton label="{_FACE}" source="manual" z_order="0">\n')
        for label, point in zip(FIVE_POINTS.names, points, strict=True):
            x, y, occluded = point or (spare[0], spare[1], False)
            lines.append(
                f'      <points label="{label}" source="manual" outside="{0 if point else 1}"'
                f' occluded="{1 if occluded else 0}" points="{x:.3f},{y:.3f}"/>\n'
            )
        lines.append("    </skeleton>\n")
    return "".join(lines) + "  </image>\n"


def _meta(size: int, image_folder: str) -> str:
    labels = [
        f"<name>{_FACE}</name><type>skeleton</type><svg>{escape(_svg())}</svg>",
        *(f"<name>{name}</name><type>points</type><parent>{_FACE}</parent>" for name in FIVE_POINTS.names),
        f"<name>{NO_FACE}</name><type>tag</type>",
    ]
    return (
        f"  <meta>\n    <task>\n      <name>faces</name>\n      <size>{size}</size>\n      <mode>annotation</mode>\n"
        "      <labels>\n"
        + "".join(f"        <label>{label}<attributes/></label>\n" for label in labels)
        + f"      </labels>\n    </task>\n    <image_folder path={quoteattr(image_folder)}/>\n  </meta>\n"
    )


def _label_definition() -> list[dict[str, object]]:
    points = [
        {"name": name, "type": "points", "color": colour.lower(), "attributes": []}
        for name, colour in zip(FIVE_POINTS.names, FIVE_POINTS.colours, strict=True)
    ]
    return [
        {"name": _FACE, "type": "skeleton", "attributes": [], "sublabels": points, "svg": _svg()},
        {"name": NO_FACE, "type": "tag", "attributes": []},
    ]


def _svg() -> str:
    """The skeleton's template, on CVAT's canvas of 100 by 100."""
    places = (50 + 50 * FIVE_POINTS.mean_shape).round(2).tolist()
    edges = [
        '<line x1="{}" y1="{}" x2="{}" y2="{}" '.format(*places[start], *places[end])
        + f'data-type="edge" data-node-from="{start + 1}" data-node-to="{end + 1}"></line>'
        for start, end in FIVE_POINTS.skeleton
    ]
    nodes = [
        f'<circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{number}" '
        f'data-node-id="{number}" data-label-name="{name}"></circle>'
        for number, (name, (x, y)) in enumerate(zip(FIVE_POINTS.names, places, strict=True), 1)
    ]
    return "".join(edges + nodes)


FORMAT = Format("cvat", "CVAT for images", (".xml",), _recognises, _read, _write, _describe)
