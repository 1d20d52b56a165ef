"""dlib's imglab XML: whole pixels, and parts named by number."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from xml.sax.saxutils import quoteattr

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import box_around, placed
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format
from faceloupe.core.formats.landmarks import ABSENT, from_named
from faceloupe.core.formats.output import IMAGES, Item, Output, escaped
from faceloupe.core.formats.source import Source, numbers

_AVOID = '&<>"'  # dlib does not decode entities, so it cannot open a file with one of these in its name


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<dataset[\s>/]", source.head))


def _read(source: Source, reading: LabelBuilder) -> None:
    ours = SIGNATURE in source.head
    name = ""
    parts: list[tuple[str, float, float, bool]] = []

    def opened(tag: str, attributes: Mapping[str, str]) -> None:
        nonlocal name
        if tag == "part":
            x, y = numbers([attributes["x"], attributes["y"]])
            parts.append((attributes["name"].strip(), x, y, attributes.get("occluded") == "1"))
        elif tag == "image":
            file = attributes.get("original") or attributes["file"]
            if "ISO-8859-1" in source.head[:100]:  # imglab declares this, and then writes names in UTF-8.
                with suppress(UnicodeError):
                    file = file.encode("latin-1").decode()
            size = attributes.get("width"), attributes.get("height")
            name = reading.add_image(file, *size, no_face=attributes.get(NO_FACE) == "1")

    def closed(tag: str) -> None:
        if tag != "box":
            return
        if len(parts) < len(FIVE_POINTS) and all(
            part[0].isdecimal() and int(part[0]) < len(FIVE_POINTS) for part in parts
        ):
            absent = {*range(len(FIVE_POINTS))} - {int(part[0]) for part in parts}
            parts.extend((str(index), ABSENT[0], ABSENT[1], False) for index in absent)
        values, occluded, doubt = from_named(parts, reading.ignored_names)
        if not ours and len(parts) == 5 and parts[0][0].isdecimal() and _are_eye_corners(values):
            raise ValueError(
                "these are dlib's own five points, four eye corners and the nose's base, which are not ours"
            )
        reading.add_face(name, values, occluded, doubt and not ours)
        parts.clear()

    source.walk_xml(opened, closed)


def _are_eye_corners(values: list[float]) -> bool:
    """Whether the first four points run outer, inner, other outer, other inner along one line."""
    outer, inner, far_outer, far_inner = (complex(*values[index : index + 2]) for index in range(0, 8, 2))
    if outer == far_outer:
        return False
    near, far = ((corner - outer) / (far_outer - outer) for corner in (inner, far_inner))
    return 0 < near.real < far.real < 1 and max(abs(near.imag), abs(far.imag)) < 0.2


def _write(output: Output) -> None:
    for part, items in output.parts.items():
        label_name = output.label_name(part)
        images = []
        copies = IMAGES if output.bundled else escaped(label_name.rpartition(".")[0], _AVOID) + "-images"
        for item in output.each(output.fit_for_xml(items)):
            original = output.path_to(item.file)
            # dlib ignores EXIF and knows few formats, so it gets a copy of any image that it would misread.
            if not output.bundled and item.portable and escaped(original, _AVOID) == original:
                images.append(_image(item, f'file="{original}"'))
            elif copy := output.copy(item, copies, avoid=_AVOID):
                source = "" if output.bundled else f" original={quoteattr(original)}"
                images.append(_image(item, f'file="{copy}"{source}'))
        output.write(
            label_name,
            f'<?xml version="1.0" encoding="utf-8"?>\n<dataset>\n<name>faces</name>\n<comment>{SIGNATURE}. '
            f"Parts: {', '.join(FIVE_POINTS.names)}.</comment>\n<images>\n{''.join(images)}</images>\n</dataset>\n",
        )


def _image(item: Item, attributes: str) -> str:
    width, height = item.header.size
    flag = "" if item.faces else f' {NO_FACE}="1"'
    lines = [f'  <image {attributes} width="{width}" height="{height}"{flag}>\n']
    for face in item.faces:
        points = placed(face)
        left, top, box_width, box_height = map(round, box_around(points, (width, height)))
        lines.append(f'    <box top="{top}" left="{left}" width="{box_width}" height="{box_height}">\n')
        for index, point in enumerate(points):
            if point:
                x, y, occluded = math.floor(point[0] + 0.5), math.floor(point[1] + 0.5), ' occluded="1"' * point[2]
                lines.append(f'      <part name="{index:02}" x="{x}" y="{y}"{occluded}/>\n')
        lines.append("    </box>\n")
    return "".join(lines) + "  </image>\n"


FORMAT = Format("dlib", "dlib XML", (".xml",), _recognises, _read, _write)
