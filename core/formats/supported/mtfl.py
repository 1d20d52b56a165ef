"""MTFL's list: a path, five x, five y and four attributes, counted from 1."""

from faceloupe.core.formats import text_lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source

_OFFSET = 1.0
_NUMBERS = 14
_ATTRIBUTES = set("012345")  # CUHK has the mouth's coordinates in their place
_NAMES = ("gender", "smile", "glasses", "pose")


def _recognises(source: Source) -> bool:
    rows = text_lists.first_rows(source)
    return any(len(words) == _NUMBERS and set(words[10:]) <= _ATTRIBUTES for words in rows)


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.fixed_sides = True
    builder.conventions.offset = _OFFSET
    for path, row in text_lists.rows(source, _NUMBERS):
        if max(row[10:]) > 5:
            raise ValueError("the last four numbers are not MTFL's attributes, as they are in other rows")
        points = zip(row[:5], row[5:10], strict=True)
        values = [value for point in points for value in point]
        name = builder.add_image(path)
        builder.add_face(
            name, values, attributes={key: f"{value:g}" for key, value in zip(_NAMES, row[10:], strict=True)}
        )


FORMAT = Format(
    name="mtfl",
    title="MTFL list",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
)
