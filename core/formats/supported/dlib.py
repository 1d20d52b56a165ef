"""dlib's imglab XML: whole pixels, and parts named by number."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.builder import LabelBuilder, NamedPoint, corner_box
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format, Holds
from faceloupe.core.formats.output import ExportImage, Output, escaped
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder

_AVOID = '&<>"'  # dlib does not decode entities, so it cannot open a file with one of these in its name
_DLIB_POINTS = 5  # in dlib's own small markup
_LABELLED_BOX = "labelled"  # In our exports, a box without this is only the square that dlib demands.


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<dataset[\s>/]", source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    conventions = builder.conventions
    conventions.ours = SIGNATURE in source.head
    conventions.marks_absent = conventions.ours
    conventions.counts_from_zero = True
    landmarks: Sequence[str] = FIVE_POINTS.names if conventions.ours else ()
    name = ""
    box: Mapping[str, str] = {}
    parts: list[NamedPoint] = []

    def opened(tag: str, attributes: Mapping[str, str]) -> None:
        nonlocal name, box, landmarks
        if tag == "part":
            x, y = numbers([attributes["x"], attributes["y"]])
            part = attributes["name"].strip()
            if part.isdecimal():
                part = landmarks[int(part)] if int(part) < len(landmarks) else str(int(part))
            parts.append((part, x, y, attributes.get("occluded") == "1"))
        elif tag == "box":
            box = attributes
        elif tag == "image":
            file = _file_name(attributes, source)
            no_face = attributes.get(NO_FACE) == "1"
            name = builder.add_image(file, attributes.get("width"), attributes.get("height"), no_face=no_face)
        elif tag == "landmarks" and conventions.ours:
            landmarks = list(map(str, json.loads(attributes["names"])))

    def closed(tag: str) -> None:
        if tag == "box":
            _add_box(box, parts, name, builder)
            parts.clear()

    source.walk_xml(opened, closed, text=lambda _: None)


def _add_box(attributes: Mapping[str, str], parts: list[NamedPoint], image: str, builder: LabelBuilder) -> None:
    ours = builder.conventions.ours
    box = None
    if "width" in attributes and (not ours or _LABELLED_BOX in attributes):
        box = corner_box(*numbers([attributes[key] for key in ("left", "top", "width", "height")]))
    if attributes.get("ignore") == "1":
        if box:
            builder.add_ignored(image, box)
        return
    if len(parts) == _DLIB_POINTS and not ours and parts[0][0].isdecimal():
        places = [complex(x, y) for _, x, y, _ in sorted(parts)]
        if _are_eye_corners(*places[:4]):
            raise ValueError(
                "these are dlib's own five points, four eye corners and the nose's base, which are not ours"
            )
    builder.add_named_face(image, parts, box=box, confirmed=attributes.get("confirmed") != "0")


def _file_name(attributes: Mapping[str, str], source: Source) -> str:
    file = attributes.get("original") or attributes["file"]
    if "ISO-8859-1" in source.head[:100]:  # imglab declares this, and then writes names in UTF-8.
        with suppress(UnicodeError):
            file = file.encode("latin-1").decode()
    return file


def _are_eye_corners(outer: complex, inner: complex, far_outer: complex, far_inner: complex) -> bool:
    """Whether four points run in this order along one line."""
    span = far_outer - outer
    if not span:
        return False
    near = (inner - outer) / span
    far = (far_inner - outer) / span
    in_order = 0 < near.real < far.real < 1
    return in_order and max(abs(near.imag), abs(far.imag)) < 0.2


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme)
    names = output.scheme.names
    listed = "" if names == FIVE_POINTS.names else f"<landmarks names={quoteattr(json.dumps(names))}/>\n"
    for split, images in output.splits.items():
        elements = []
        for image in output.readable(output.fit_for_xml(images)):
            attributes = _file_attributes(image, output)
            if attributes:
                elements.append(_image_element(image, attributes, encoder))
        output.write(
            output.label_name(split),
            f'<?xml version="1.0" encoding="utf-8"?>\n<dataset>\n<name>faces</name>\n'
            f"<comment>{SIGNATURE}. Parts: {escape(', '.join(names))}.</comment>\n{listed}"
            f"<images>\n{''.join(elements)}</images>\n</dataset>\n",
        )


def _file_attributes(image: ExportImage, output: Output) -> str | None:
    """The attributes that name an image's file, or None if it needs a copy and cannot be read.

    dlib ignores EXIF and knows few formats, so any image that it would misread is copied.
    """
    original = output.path_to(image.file)
    if not output.includes_images and image.portable and escaped(original, _AVOID) == original:
        return f'file="{original}"'
    copy = output.copy(image, output.copies_folder, avoid=_AVOID)
    if copy is None:
        return None
    if output.includes_images:
        return f'file="{copy}"'
    return f'file="{copy}" original={quoteattr(original)}'


def _image_element(image: ExportImage, attributes: str, encoder: FaceEncoder) -> str:
    width, height = image.header.size
    no_face = f' {NO_FACE}="1"' if image.no_face else ""
    lines = [f'  <image {attributes} width="{width}" height="{height}"{no_face}>\n']
    digits = len(str(max(len(encoder.scheme) - 1, 10)))  # dlib sorts parts as text.
    for face in image.faces:
        box = encoder.corner_and_size(face.box) if face.box else encoder.box_in_image(face, image.header.size)
        marks = f' {_LABELLED_BOX}="1"' if face.box else ""
        marks += "" if face.confirmed else ' confirmed="0"'
        lines.append(f"    <box {_box_attributes(box)}{marks}>\n")
        for index, point in enumerate(encoder.points(face)):
            if point:
                x, y, occluded = point
                flag = ' occluded="1"' if occluded else ""
                place = f'x="{math.floor(x + 0.5)}" y="{math.floor(y + 0.5)}"'
                lines.append(f'      <part name="{index:0{digits}}" {place}{flag}/>\n')
        lines.append("    </box>\n")
    for region in image.ignored:
        lines.append(f'    <box {_box_attributes(encoder.corner_and_size(region))} {_LABELLED_BOX}="1" ignore="1"/>\n')
    lines.append("  </image>\n")
    return "".join(lines)


def _box_attributes(box: Sequence[float]) -> str:
    left, top, width, height = map(round, box)
    return f'top="{top}" left="{left}" width="{width}" height="{height}"'


FORMAT = Format(
    name="dlib",
    title="dlib XML",
    suffixes=(".xml",),
    recognises=_recognises,
    read=_read,
    write=_write,
    holds=Holds.BOXES | Holds.IGNORED | Holds.NO_FACE | Holds.OCCLUSION | Holds.PREDICTIONS,
)
