"""RetinaFace's label.txt: `# path`, then a row per face of a box, five (x, y, flag) and the blur."""

import re

from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import ABSENT_POINT, LandmarkMapper, MappedFace
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import is_image

_BOX = 4  # numbers before the points
_POINTS = 5
_FULL_ROW = _BOX + 3 * _POINTS + 1
_VISIBLE, _OCCLUDED, _ABSENT = 0, 1, -1
_PATH_BEFORE_ROW = re.compile(r"#([^#\r\n]+)[\r\n]\s*-?\d[-\d.,]*[ \t]+-?\d")


def _recognises(source: Source) -> bool:
    return any(is_image(match[1].strip()) for match in _PATH_BEFORE_ROW.finditer(source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    name = ""
    for line in source.lines():
        if line[0] == "#":
            name = builder.add_image(line[1:].strip()) if is_image(line) else ""
            continue
        is_title = not builder.faces_of and not line[0].isdecimal()
        if is_title:
            continue
        row = numbers(line.split())
        if not name:
            raise ValueError("this face does not follow a line with `#` and the name of its image")
        builder.add_face(name, _face(row, builder.mapper))


def _face(row: list[float], mapper: LandmarkMapper) -> MappedFace:
    if len(row) == _BOX:
        return MappedFace(values=())
    if len(row) not in (_FULL_ROW - 1, _FULL_ROW):
        raise ValueError(f"a face should have {_FULL_ROW} numbers, not {len(row)}")
    values: list[float] = []
    occluded = []
    for start in range(_BOX, _BOX + 3 * _POINTS, 3):
        x, y, flag = row[start : start + 3]
        if flag not in (_VISIBLE, _OCCLUDED, _ABSENT):
            raise ValueError(f"a point's flag should be 0, 1 or -1, not {flag:g}")
        values += ABSENT_POINT if flag == _ABSENT else (x, y)
        occluded.append(flag == _OCCLUDED)
    return mapper.from_markup(values, occluded)


FORMAT = Format(
    name="retinaface",
    title="RetinaFace label.txt",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
)
