"""Files of one face that start with the count of its points: LaPa's .txt, and WebMorph's .tem, which adds curves."""

import re
from collections.abc import Iterator
from itertools import islice

from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.supported.pts import read_point

_TEM_OFFSET = 0.5
_START = re.compile(r"\d+\s*[\r\n]\s*(?:[-+\d.,e]+[ \t]+[-+\d.,e]+\s*(?:[\r\n]\s*|$)){2}")


def _recognises_lapa(source: Source) -> bool:
    return bool(_START.match(source.head))


def _recognises_tem(source: Source) -> bool:
    return source.name.lower().endswith(".tem")


def _read_points(source: Source, builder: LabelBuilder) -> Iterator[str]:
    """Add the face, and return the lines that follow its points."""
    lines = (line for line in source.lines() if line[0] != "#")
    (count,) = numbers([next(lines, "0")])
    values = [value for line in islice(lines, max(0, int(count))) for value in read_point(line)]
    if len(values) != 2 * count:
        raise ValueError(f"the first line counts {count:g} points, but {len(values) // 2} follow")
    builder.conventions.fixed_sides = True
    builder.add_face(builder.add_image(source.stem + ANY_SUFFIX), values)
    return lines


def _read_lapa(source: Source, builder: LabelBuilder) -> None:
    if any(_read_points(source, builder)):
        raise ValueError("more points follow than the first line counts")
    source.check_last_number(builder.last_values)


def _read_tem(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.offset = _TEM_OFFSET
    rest = list(_read_points(source, builder))
    if not rest:
        source.check_last_number(builder.last_values)
    if not builder.conventions.curves:
        # After their count, each curve has three lines: whether it is closed, its length, and its points.
        count = len(builder.last_values) // 2
        curves = ([int(point) for point in numbers(line.split())] for line in rest[3::3])
        builder.conventions.curves = [curve for curve in curves if all(0 <= point < count for point in curve)]


LAPA_FORMAT = Format(
    name="lapa",
    title="LaPa landmarks",
    suffixes=(".txt",),
    recognises=_recognises_lapa,
    read=_read_lapa,
    per_image=True,
)
TEM_FORMAT = Format(
    name="tem", title="WebMorph .tem", suffixes=(".tem",), recognises=_recognises_tem, read=_read_tem, per_image=True
)
