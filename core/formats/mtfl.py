"""MTFL's list: a path, five x, five y and four attributes, counted from 1."""

from faceloupe.core.formats import lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import from_markup
from faceloupe.core.formats.source import Source

_NUMBERS = 14
_ATTRIBUTES = set("012345")  # gender, smile, glasses and pose; CUHK has the mouth's coordinates in their place


def _recognises(source: Source) -> bool:
    return any(len(words) == _NUMBERS and set(words[10:]) <= _ATTRIBUTES for words in lists.first_rows(source))


def _read(source: Source, reading: LabelBuilder) -> None:
    for path, values in lists.rows(source, _NUMBERS):
        if max(values[10:]) > 5:
            raise ValueError("the last four numbers are not MTFL's attributes, as they are in other rows")
        pairs = [value for pair in zip(values[:5], values[5:10], strict=True) for value in pair]
        reading.add_face(reading.add_image(path), *from_markup(pairs), offset=1.0)


FORMAT = Format("mtfl", "MTFL list", (".txt",), _recognises, _read)
