"""dlib's imglab XML: whole pixels, and parts named by number."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from xml.sax.saxutils import quoteattr

from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE, SIGNATURE, Format
from faceloupe.core.formats.landmarks import ABSENT_POINT, LandmarkMapper, MappedFace, NamedPoint
from faceloupe.core.formats.output import IMAGES, ExportImage, Output, escaped
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder

_AVOID = '&<>"'  # dlib does not decode entities, so it cannot open a file with one of these in its name
_DLIB_POINTS = 5  # in dlib's own small markup


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<dataset[\s>/]", source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    ours = SIGNATURE in source.head
    name = ""
    parts: list[NamedPoint] = []

    def opened(tag: str, attributes: Mapping[str, str]) -> None:
        nonlocal name
        if tag == "part":
            x, y = numbers([attributes["x"], attributes["y"]])
            occluded = attributes.get("occluded") == "1"
            parts.append((attributes["name"].strip(), x, y, occluded))
        elif tag == "image":
            file = _file_name(attributes, source)
            no_face = attributes.get(NO_FACE) == "1"
            name = builder.add_image(file, attributes.get("width"), attributes.get("height"), no_face=no_face)

    def closed(tag: str) -> None:
        if tag == "box":
            builder.add_face(name, _face(parts, builder.mapper, ours=ours))
            parts.clear()

    source.walk_xml(opened, closed)


def _file_name(attributes: Mapping[str, str], source: Source) -> str:
    file = attributes.get("original") or attributes["file"]
    if "ISO-8859-1" in source.head[:100]:  # imglab declares this, and then writes names in UTF-8.
        with suppress(UnicodeError):
            file = file.encode("latin-1").decode()
    return file


def _face(parts: list[NamedPoint], mapper: LandmarkMapper, *, ours: bool) -> MappedFace:
    landmarks = len(mapper.scheme)
    if len(parts) < landmarks:
        parts = parts + _absent_parts(parts, landmarks)
    face = mapper.from_named(parts)
    if ours:
        return MappedFace(face.values, face.occluded)
    numbered = parts[0][0].isdecimal()
    if len(parts) == _DLIB_POINTS and numbered and _are_eye_corners(face.values):
        raise ValueError("these are dlib's own five points, four eye corners and the nose's base, which are not ours")
    return face


def _absent_parts(parts: list[NamedPoint], landmarks: int) -> list[NamedPoint]:
    """The parts that a face lacks, if it has only some of the scheme's numbers."""
    names = [name for name, *_ in parts]
    if not all(map(str.isdecimal, names)):
        return []
    present = set(map(int, names))
    if any(number >= landmarks for number in present):
        return []
    return [(str(number), *ABSENT_POINT, False) for number in range(landmarks) if number not in present]


def _are_eye_corners(values: Sequence[float]) -> bool:
    """Whether the first four points run outer, inner, other outer, other inner along one line."""
    outer, inner, far_outer, far_inner = map(complex, values[0:8:2], values[1:8:2])
    span = far_outer - outer
    if not span:
        return False
    near = (inner - outer) / span
    far = (far_inner - outer) / span
    in_order = 0 < near.real < far.real < 1
    return in_order and max(abs(near.imag), abs(far.imag)) < 0.2


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme)
    for split, images in output.splits.items():
        label_name = output.label_name(split)
        copies = IMAGES
        if not output.includes_images:
            copies = escaped(label_name.rpartition(".")[0], _AVOID) + "-images"
        elements = []
        for image in output.readable(output.fit_for_xml(images)):
            attributes = _file_attributes(image, copies, output)
            if attributes:
                elements.append(_image_element(image, attributes, encoder))
        output.write(
            label_name,
            f'<?xml version="1.0" encoding="utf-8"?>\n<dataset>\n<name>faces</name>\n'
            f"<comment>{SIGNATURE}. Parts: {', '.join(output.scheme.names)}.</comment>\n"
            f"<images>\n{''.join(elements)}</images>\n</dataset>\n",
        )


def _file_attributes(image: ExportImage, copies: str, output: Output) -> str | None:
    """The attributes that name an image's file, or None if it needs a copy and cannot be read.

    dlib ignores EXIF and knows few formats, so any image that it would misread is copied into the folder `copies`.
    """
    original = output.path_to(image.file)
    if not output.includes_images and image.portable and escaped(original, _AVOID) == original:
        return f'file="{original}"'
    copy = output.copy(image, copies, avoid=_AVOID)
    if copy is None:
        return None
    if output.includes_images:
        return f'file="{copy}"'
    return f'file="{copy}" original={quoteattr(original)}'


def _image_element(image: ExportImage, attributes: str, encoder: FaceEncoder) -> str:
    width, height = image.header.size
    no_face = "" if image.faces else f' {NO_FACE}="1"'
    lines = [f'  <image {attributes} width="{width}" height="{height}"{no_face}>\n']
    for face in image.faces:
        left, top, box_width, box_height = map(round, encoder.box(face, image.header.size))
        lines.append(f'    <box top="{top}" left="{left}" width="{box_width}" height="{box_height}">\n')
        for index, point in enumerate(encoder.points(face)):
            if point:
                x, y, occluded = point
                flag = ' occluded="1"' if occluded else ""
                lines.append(
                    f'      <part name="{index:02}" x="{math.floor(x + 0.5)}" y="{math.floor(y + 0.5)}"{flag}/>\n'
                )
        lines.append("    </box>\n")
    lines.append("  </image>\n")
    return "".join(lines)


FORMAT = Format(
    name="dlib",
    title="dlib XML",
    suffixes=(".xml",),
    recognises=_recognises,
    read=_read,
    write=_write,
)
