"""CUHK's list: a path, a box as left right top bottom, then x y pairs."""

from faceloupe.core.formats import text_lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source

_NUMBERS = 14


def _recognises(source: Source) -> bool:
    return any(len(words) == _NUMBERS for words in text_lists.first_rows(source))


def _read(source: Source, builder: LabelBuilder) -> None:
    for path, values in text_lists.rows(source, _NUMBERS):
        left, right, top, bottom = values[:4]
        if left >= right or top >= bottom:
            raise ValueError("the first four numbers are not a box as left, right, top, bottom")
        name = builder.add_image(path)
        builder.add_face(name, builder.mapper.from_markup(values[4:]))


FORMAT = Format(
    name="cuhk",
    title="CUHK list",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
)
