"""RetinaFace's label.txt: `# path`, then a row per face of a box, five (x, y, flag) and the blur.

SCRFD's labelv2.txt differs in two ways: the image's size follows its path, and a box is given by its four edges.
"""

import re

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.formats.boxes import face_box
from faceloupe.core.formats.builder import ABSENT_POINT, LabelBuilder, corner_box
from faceloupe.core.formats.interface import Format, Holds
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import CUT_OFF, Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder
from faceloupe.core.media.folders import is_image

_BOX = 4  # numbers before the points
_POINTS = 5
_FULL_ROW = _BOX + 3 * _POINTS + 1
_VISIBLE, _OCCLUDED, _ABSENT = 0, 1, -1
_PATH_BEFORE_ROW = re.compile(r"#([^\r\n]+)[\r\n]\s*-?\d[-\d.,]*[ \t]+-?\d")
_PATH_AND_SIZE = re.compile(r"(.+?)\s+(\d+)\s+(\d+)")


def _recognises(source: Source) -> bool:
    return any(is_image(match[1].strip()) for match in _PATH_BEFORE_ROW.finditer(source.head))


def _recognises_scrfd(source: Source) -> bool:
    sized = (_PATH_AND_SIZE.fullmatch(match[1].strip()) for match in _PATH_BEFORE_ROW.finditer(source.head))
    return any(match and is_image(match[1]) for match in sized)


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.fixed_sides = True
    builder.conventions.may_estimate_boxes = True
    name = ""
    widths = [0, 0]  # of the last two rows
    for line in source.lines():
        if line[0] == "#":
            sized = _PATH_AND_SIZE.fullmatch(line[1:].strip())
            path, *size = sized.groups() if sized else [line[1:].strip()]
            name = builder.add_image(path, *size) if is_image(path) else ""
            continue
        is_title = not builder.faces_of and not line[0].isdecimal()
        if is_title:
            continue
        row = numbers(line.split())
        if not name:
            raise ValueError("this face does not follow a line with `#` and the name of its image")
        _add_row(row, name, builder)
        widths = [widths[1], len(row)]
    if widths[1] < min(widths[0], _FULL_ROW - 1) and not source.text().endswith("\n"):
        raise ValueError(CUT_OFF)


def _add_row(row: list[float], image: str, builder: LabelBuilder) -> None:
    if len(row) not in (_BOX, _BOX + 1, _FULL_ROW - 1, _FULL_ROW):
        raise ValueError(f"a face should have {_FULL_ROW} numbers, not {len(row)}")
    box = Box(*row[:_BOX]) if image in builder.sizes else corner_box(*row[:_BOX])
    if row[_BOX:] == [1]:
        builder.add_ignored(image, box)
        return
    values: list[float] = []
    occluded = []
    for start in range(_BOX, len(row) - 2, 3):
        x, y, flag = row[start : start + 3]
        values += (x, y) if flag >= 0 else ABSENT_POINT  # as insightface reads it
        occluded.append(flag == _OCCLUDED)
    builder.add_face(image, values, occluded, box=box)


def _write(output: Output) -> None:
    scheme = output.scheme
    if not all(scheme.anchors):
        raise FaceloupeError(
            "RetinaFace's list needs the eyes, the nose and the mouth corners, which this scheme lacks"
        )
    if scheme.ids != FIVE_POINTS.ids:
        output.notes.append(f"Reduced the {len(scheme)} points of each face to RetinaFace's five.")
    encoder = FaceEncoder(FIVE_POINTS)
    for split, images in output.splits.items():
        lines = []
        for image, name in output.located(output.fit_for_xml(images)):
            lines.append(f"# {'./' if name[0].isspace() else ''}{name}\n")
            lines += [_row(_with_five_points(face, scheme), encoder) for face in image.faces]
        output.write(output.label_name(split, stem="label"), "".join(lines))


def _with_five_points(face: Face, scheme: Scheme) -> Face:
    if scheme.ids == FIVE_POINTS.ids:
        return face
    occluded = np.array([face.occluded[scheme.rows_of(ids)].mean() > 0.5 for ids in scheme.anchors])
    five = scheme.to_five(face.points)
    box = face.box or (face_box(face.points, scheme) if np.isnan(five).all() else None)
    return Face(five, occluded, box=box)


def _row(face: Face, encoder: FaceEncoder) -> str:
    box = encoder.corner_and_size(face.box or face_box(face.points, FIVE_POINTS))
    cells = [f"{value:.3f}".rstrip("0").rstrip(".") for value in box]
    for point in encoder.points(face):
        x, y, flag = (point[0], point[1], _OCCLUDED if point[2] else _VISIBLE) if point else (_ABSENT,) * 3
        cells.append(f"{x:.3f} {y:.3f} {flag:.1f}")
    return f"{' '.join(cells)} 1.0\n"  # Blur is not labelled, and 1 is a sharp face.


FORMAT = Format(
    name="retinaface",
    title="RetinaFace label.txt",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
    write=_write,
    holds=Holds.BOXES | Holds.OCCLUSION,
)
SCRFD_FORMAT = Format(name="scrfd", title="SCRFD list", suffixes=(".txt",), recognises=_recognises_scrfd, read=_read)
