"""WFLW's list: a row per face of 98 x y pairs, a box, six attributes and the image's path."""

import re

from faceloupe.core.data.boxes import Box
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import is_image

_VALUES = 2 * 98
_ATTRIBUTES = ("pose", "expression", "illumination", "makeup", "occlusion", "blur")
_FULL_ROW = _VALUES + 4 + len(_ATTRIBUTES)
_ROW = re.compile(rf"^[ \t]*(?:[-+\d.,e]+[ \t]+){{{_VALUES}}}(?:[-+\d.,e]+[ \t]+){{0,10}}(\S.*?)\s*$", re.MULTILINE)


def _recognises(source: Source) -> bool:
    match = len(source.head) > 2 * _VALUES and _ROW.search(source.head.replace("\r", "\n"))
    return bool(match and is_image(match[1]))


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.fixed_sides = True
    for line in source.lines():
        *words, path = line.split(maxsplit=_FULL_ROW)
        if line[0] == "#" or (not builder.faces_of and len(words) < _VALUES):
            continue
        if len(words) not in (_VALUES, _FULL_ROW) or not is_image(path):  # The test subsets list only the points.
            raise ValueError(f"a row should have {_FULL_ROW} numbers and then the name of an image")
        row = numbers(words)
        builder.add_face(
            builder.add_image(path),
            row[:_VALUES],
            box=Box(*row[_VALUES : _VALUES + 4]) if len(row) == _FULL_ROW else None,
            attributes={name: bool(flag) for name, flag in zip(_ATTRIBUTES, row[_VALUES + 4 :], strict=False)},
        )


FORMAT = Format(name="wflw", title="WFLW list", suffixes=(".txt",), recognises=_recognises, read=_read)
