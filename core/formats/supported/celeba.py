"""CelebA's landmark list: a count, a header with no name for the file column, then x y pairs."""

import re

from faceloupe.core.formats import text_lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source

_NUMBERS = 10
_COLUMN = re.compile(r"(?:eye|tip|mouth).?x\b", re.IGNORECASE)


def _header(source: Source) -> list[str]:
    """The names of the coordinate columns; empty if the list has no header."""
    for line in source.head.splitlines()[:20]:
        words = line.lower().split()
        if len(words) == _NUMBERS and all(word.endswith(("_x", "_y")) for word in words):
            return words
    return []


def _recognises(source: Source) -> bool:
    if "_x" in source.head.lower() and _header(source):
        return True
    has_rows = any(len(words) == _NUMBERS for words in text_lists.first_rows(source))
    # Under another header, such rows are a table's.
    return has_rows and not _COLUMN.search(source.head)


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.fixed_sides = True
    header = _header(source)
    names = tuple(column.removesuffix("_x") for column in header if column.endswith("_x"))
    columns = [header.index(f"{name}_{axis}") for name in names for axis in "xy"] or range(_NUMBERS)
    count = 0
    for path, values in text_lists.rows(source, _NUMBERS):
        builder.add_face(builder.add_image(path), [values[column] for column in columns], names=names)
        count += 1
    source.check_last_number(builder.last_values)
    declared = source.head.split(maxsplit=1)[0]
    if declared.isdecimal() and int(declared) > count:
        builder.left_out["rows that the first line counts but the file does not hold"] = int(declared) - count


FORMAT = Format(
    name="celeba",
    title="CelebA list",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
)
