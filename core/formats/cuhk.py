"""CUHK's list: a path, a box as left right top bottom, then x y pairs."""

from faceloupe.core.formats import lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import from_markup
from faceloupe.core.formats.source import Source

_NUMBERS = 14


def _recognises(source: Source) -> bool:
    return any(len(words) == _NUMBERS for words in lists.first_rows(source))


def _read(source: Source, reading: LabelBuilder) -> None:
    for path, values in lists.rows(source, _NUMBERS):
        left, right, top, bottom = values[:4]
        if left >= right or top >= bottom:
            raise ValueError("the first four numbers are not a box as left, right, top, bottom")
        reading.add_face(reading.add_image(path), *from_markup(values[4:]))


FORMAT = Format("cuhk", "CUHK list", (".txt",), _recognises, _read)
