"""CVAT for images 1.1. A face is a skeleton, one shape of several points, or a group of single points."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from xml.sax.saxutils import escape, quoteattr

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, Format
from faceloupe.core.formats.landmarks import NamedPoint
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder

_OFFSET = 0.5
_FACE = "face"
_OTHER_SHAPES = ("box", "polygon", "polyline", "ellipse", "mask", "cuboid")


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<annotations[\s>/]", source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    reader = _ElementReader(builder)
    source.walk_xml(reader.opened, reader.closed)


class _ElementReader:
    """Gathers faces as the XML parser meets their elements."""

    def __init__(self, builder: LabelBuilder) -> None:
        self._builder = builder
        self._image = ""
        self._in_skeleton = False
        self._skeleton: list[NamedPoint] = []
        self._groups: dict[str | None, list[NamedPoint]] = defaultdict(list)

    def opened(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Take in an element's start."""
        builder = self._builder
        if tag == "points":
            self._add_points(attributes)
        elif tag == "skeleton":
            self._in_skeleton = True
        elif tag == "image":
            self._image = builder.add_image(attributes["name"], attributes.get("width"), attributes.get("height"))
        elif tag == "tag" and attributes.get("label") == NO_FACE:
            builder.no_face.add(self._image)
        elif tag == "track":
            raise ValueError("this is CVAT for video; export the task as CVAT for images 1.1")
        elif tag == "image_folder":
            builder.use_image_folder(attributes["path"])
        elif self._image and tag in _OTHER_SHAPES:
            builder.left_out["shapes that are not points"] += 1

    def closed(self, tag: str) -> None:
        """Add the faces that an element's end completes."""
        if tag == "skeleton":
            self._add_named(self._skeleton)
            self._skeleton.clear()
            self._in_skeleton = False
        elif tag == "image":
            for points in self._groups.values():
                self._add_named(points)
            self._groups.clear()

    def _add_points(self, attributes: Mapping[str, str]) -> None:
        words = attributes["points"].strip("; ").replace(";", ",").split(",")
        values = numbers(words)
        if attributes.get("outside") == "1":
            values = [math.nan] * len(values)
        occluded = attributes.get("occluded") == "1"
        if len(values) != 2:
            face = self._builder.mapper.from_markup(values, [occluded] * (len(values) // 2), sides_in_doubt=True)
            self._builder.add_face(self._image, face, offset=_OFFSET)
            return
        x, y = values
        point = attributes["label"].strip(), x, y, occluded
        if self._in_skeleton:
            self._skeleton.append(point)
        else:
            self._groups[attributes.get("group_id")].append(point)

    def _add_named(self, points: list[NamedPoint]) -> None:
        face = self._builder.mapper.from_named(points)
        self._builder.add_face(self._image, face, offset=_OFFSET)


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, _OFFSET)
    for split, images in output.splits.items():
        elements = []
        for number, (image, name) in enumerate(output.located(output.fit_for_xml(images))):
            width, height = image.header.size
            start = f'  <image id="{number}" name={quoteattr(name)} width="{width}" height="{height}">\n'
            elements.append(f"{start}{_image_content(image, encoder)}  </image>\n")
        output.write(
            output.label_name(split),
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
            f"{_meta(output, len(elements))}{''.join(elements)}</annotations>\n",
        )


def _image_content(image: ExportImage, encoder: FaceEncoder) -> str:
    if not image.faces:
        return f'    <tag label="{NO_FACE}" source="manual"/>\n'
    lines = []
    for face in image.faces:
        points = encoder.points(face)
        # CVAT wants coordinates even for a point that is outside, and sizes the skeleton's box by them.
        first_x, first_y, _ = next(filter(None, points))
        lines.append(f'    <skeleton label="{_FACE}" source="manual" z_order="0">\n')
        for label, point in zip(encoder.scheme.names, points, strict=True):
            x, y, occluded = point or (first_x, first_y, False)
            lines.append(
                f'      <points label="{label}" source="manual" outside="{"0" if point else "1"}"'
                f' occluded="{"1" if occluded else "0"}" points="{x:.3f},{y:.3f}"/>\n'
            )
        lines.append("    </skeleton>\n")
    return "".join(lines)


def _meta(output: Output, size: int) -> str:
    labels = [
        f"<name>{_FACE}</name><type>skeleton</type><svg>{escape(_svg(output.scheme))}</svg>",
        *(f"<name>{name}</name><type>points</type><parent>{_FACE}</parent>" for name in output.scheme.names),
        f"<name>{NO_FACE}</name><type>tag</type>",
    ]
    label_lines = "".join(f"        <label>{label}<attributes/></label>\n" for label in labels)
    return (
        f"  <meta>\n    <task>\n      <name>faces</name>\n      <size>{size}</size>\n      <mode>annotation</mode>\n"
        f"      <labels>\n{label_lines}      </labels>\n    </task>\n"
        f"    <image_folder path={quoteattr(output.image_folder)}/>\n  </meta>\n"
    )


def _write_label_definition(output: Output) -> None:
    scheme = output.scheme
    points = [
        {"name": landmark.name, "type": "points", "color": landmark.colour.lower(), "attributes": []}
        for landmark in scheme.landmarks
    ]
    definition = [
        {"name": _FACE, "type": "skeleton", "attributes": [], "sublabels": points, "svg": _svg(scheme)},
        {"name": NO_FACE, "type": "tag", "attributes": []},
    ]
    name = output.label_name("").rpartition(".")[0] + ".cvat-labels.json"
    output.write(name, json.dumps(definition, indent=2))
    output.notes.append(f"Before uploading, paste {name} into the Raw tab of the CVAT task's labels.")


def _svg(scheme: Scheme) -> str:
    """The skeleton's template, on CVAT's canvas of 100 by 100."""
    points = (50 + 50 * scheme.mean_shape).round(2).tolist()
    elements = []
    for start, end in scheme.skeleton:
        x1, y1 = points[start]
        x2, y2 = points[end]
        elements.append(
            f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" '
            f'data-type="edge" data-node-from="{start + 1}" data-node-to="{end + 1}"></line>'
        )
    for number, (name, (x, y)) in enumerate(zip(scheme.names, points, strict=True), 1):
        elements.append(
            f'<circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{number}" '
            f'data-node-id="{number}" data-label-name="{name}"></circle>'
        )
    return "".join(elements)


FORMAT = Format(
    name="cvat",
    title="CVAT for images",
    suffixes=(".xml",),
    recognises=_recognises,
    read=_read,
    write=_write,
    write_extras=_write_label_definition,
)
