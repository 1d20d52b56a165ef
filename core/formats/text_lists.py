"""What the data sets' text lists share: a row per face, of a path that may hold spaces and then numbers."""

import re
from collections.abc import Iterator

from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import IMAGE_SUFFIXES

_PATH = re.compile(rf"""["']?(.*(?:{"|".join(map(re.escape, IMAGE_SUFFIXES))}))["']?(?:\s+|$)""", re.IGNORECASE)
_NUMBER = re.compile(r"\s[-\d.,]+\b")
_LETTERS = re.compile("[A-Za-z]{2}")


def first_rows(source: Source) -> list[list[str]]:
    """The words after the path in the first few rows, for recognising a list."""
    if not _LETTERS.search(source.head):
        return []
    found = []
    for line in source.head.splitlines()[:20]:
        match = _PATH.match(line[:1000])
        if match:
            found.append(line[match.end() :].split())
    return found[:5]


def rows(source: Source, count: int) -> Iterator[tuple[str, list[float]]]:
    """Each row's path and its `count` numbers. Comments, and titles above the first row, are passed over."""
    started = False
    for line in source.lines():
        match = _PATH.match(line)
        if not match:
            is_title = not started and len(_NUMBER.findall(line)) < count
            if is_title or line[0] == "#":
                continue
            raise ValueError("this row does not start with the name of an image")
        words = line[match.end() :].split()
        if len(words) != count:
            raise ValueError(f"the image's name should be followed by {count} numbers, not {len(words)}")
        started = True
        yield match[1], numbers(words)
