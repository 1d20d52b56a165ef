"""CelebA's landmark list: a count, a header with no name for the file column, then x y pairs."""

import re

from faceloupe.core.formats import lists
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import from_markup, from_named
from faceloupe.core.formats.source import Source

_NUMBERS = 10
_COLUMN = re.compile(r"(?:eye|tip|mouth).?x\b", re.IGNORECASE)


def _header(source: Source) -> list[str]:
    lines = (line.lower().split() for line in source.head.splitlines()[:20])
    return next((words for words in lines if len(words) == _NUMBERS and all(w[-2:] in ("_x", "_y") for w in words)), [])


def _recognises(source: Source) -> bool:
    if "_x" in source.head.lower() and _header(source):
        return True
    # Under another header, such rows are a table's.
    return any(len(words) == _NUMBERS for words in lists.first_rows(source)) and not _COLUMN.search(source.head)


def _read(source: Source, reading: LabelBuilder) -> None:
    header = _header(source)
    pairs = [(name[:-2], header.index(name), header.index(name[:-1] + "y")) for name in header if name[-1] == "x"]
    count = 0
    for path, values in lists.rows(source, _NUMBERS):
        named = [(name, values[x], values[y], False) for name, x, y in pairs]
        values = (from_named(named, reading.ignored_names) if named else from_markup(values))[0]
        reading.add_face(reading.add_image(path), values)
        count += 1
    declared = source.head.split(maxsplit=1)[0]
    if declared.isdecimal() and int(declared) > count:
        reading.left_out["rows that the first line counts but the file does not hold"] = int(declared) - count


FORMAT = Format("celeba", "CelebA list", (".txt",), _recognises, _read)
