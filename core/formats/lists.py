"""What the data sets' text lists share: a row per face, of a path that may hold spaces and then numbers."""

import re
from collections.abc import Iterator

from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import IMAGE_SUFFIXES

_PATH = re.compile(rf"""["']?(.*(?:{"|".join(map(re.escape, IMAGE_SUFFIXES))}))["']?(?:\s+|$)""", re.IGNORECASE)
_LETTERS = re.compile("[A-Za-z]{2}")


def first_rows(source: Source) -> list[list[str]]:
    """The words after the path in the first few rows, for recognising a list."""
    lines = source.head.splitlines()[:20] if _LETTERS.search(source.head) else []
    return [line[match.end() :].split() for line in lines if (match := _PATH.match(line[:1000]))][:5]


def rows(source: Source, count: int) -> Iterator[tuple[str, list[float]]]:
    """Each row's path and its `count` numbers. Comments, and titles above the first row, are passed over."""
    started = False
    for line in source.lines():
        match = _PATH.match(line)
        if not match and (line[0] == "#" or (not started and len(re.findall(r"\s[-\d.,]+\b", line)) < count)):
            continue
        if not match:
            raise ValueError("this row does not start with the name of an image")
        words = line[match.end() :].split()
        if len(words) != count:
            raise ValueError(f"the image's name should be followed by {count} numbers, not {len(words)}")
        started = True
        yield match[1], numbers(words)
