"""RetinaFace's label.txt: `# path`, then a row per face of a box, five (x, y, flag) and the blur."""

import re

from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import ABSENT, from_markup
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import is_image

_BOX = 4
_POINTS = 5
_VISIBLE, _OCCLUDED, _ABSENT = 0, 1, -1


def _recognises(source: Source) -> bool:
    paths = re.finditer(r"#([^#\r\n]+)[\r\n]\s*-?\d[-\d.,]*[ \t]+-?\d", source.head)
    return any(is_image(path[1].strip()) for path in paths)


def _read(source: Source, reading: LabelBuilder) -> None:
    name = ""
    for line in source.lines():
        if line[0] == "#":
            name = reading.add_image(line[1:].strip()) if is_image(line) else ""
            continue
        if not name and not reading.faces_of and not line[0].isdecimal():  # a title
            continue
        row = numbers(line.split())
        if not name:
            raise ValueError("this face does not follow a line with `#` and the name of its image")
        if len(row) not in (_BOX, _BOX + 3 * _POINTS, _BOX + 3 * _POINTS + 1):
            raise ValueError(f"a face should have {_BOX + 3 * _POINTS + 1} numbers, not {len(row)}")
        values, flags = [], row[_BOX + 2 :: 3]
        for index, flag in enumerate(flags):
            if flag not in (_VISIBLE, _OCCLUDED, _ABSENT):
                raise ValueError(f"a point's flag should be 0, 1 or -1, not {flag:g}")
            values += ABSENT[:2] if flag == _ABSENT else row[_BOX + 3 * index : _BOX + 3 * index + 2]
        reading.add_face(name, *from_markup(values or ABSENT, [flag == _OCCLUDED for flag in flags]))


FORMAT = Format("retinaface", "RetinaFace label.txt", (".txt",), _recognises, _read)
