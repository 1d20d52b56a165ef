"""CUHK's list: a path, a box as left right top bottom, then x y pairs."""

from faceloupe.core.data.boxes import Box
from faceloupe.core.formats import text_lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source

_NUMBERS = 14


def _recognises(source: Source) -> bool:
    return any(len(words) == _NUMBERS for words in text_lists.first_rows(source))


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.fixed_sides = True
    for path, values in text_lists.rows(source, _NUMBERS):
        left, right, top, bottom = values[:4]
        if left >= right or top >= bottom:
            raise ValueError("the first four numbers are not a box as left, right, top, bottom")
        name = builder.add_image(path)
        builder.add_face(name, values[4:], box=Box(left, top, right, bottom))
    source.check_last_number(builder.last_values)


FORMAT = Format(
    name="cuhk",
    title="CUHK list",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
)
