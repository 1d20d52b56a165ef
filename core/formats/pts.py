"""iBUG .pts: a file per face, beside its image, counted from 1."""

import math
import re

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import placed
from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import from_markup
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source, numbers

_OFFSET = 1.0
_BIOID_POINTS = 20  # That markup counts from 0.
_LATER_FACE = re.compile(r"\.face\d+$")
_HEADER = re.compile(r"version\s*:.*\s+n_points|n_points\s*:|(?:[-+\d.,]+[ \t]+[-+\d.,]+\s*[\r\n]\s*){4}", re.I)


def _recognises(source: Source) -> bool:
    return source.name.lower().endswith(".pts") or bool(_HEADER.match(source.head))


def _read(source: Source, reading: LabelBuilder) -> None:
    values: list[float] = []
    declared, unclosed = None, False
    for line in source.lines():
        if line in ("{", "}"):
            unclosed = line == "{"
        elif ":" in line or line[0] == "#":
            if line.lower().startswith("n_points"):
                declared = numbers([line.partition(":")[2].strip()])[0]
        else:
            words = line.split()
            if len(words) != 2 or words[0][-1] in ",;":
                words = re.split(r"\s*[,;]\s*", line)
            if len(words) != 2:
                raise ValueError(f"{line[:40]!r} should be a point's x and y")
            point = numbers(words)
            values += (math.nan, math.nan) if point == [-1, -1] else point
    if declared is not None and declared != len(values) // 2:
        raise ValueError(f"n_points is {declared:g}, but {len(values) // 2} points follow")
    if unclosed:
        raise ValueError("the file ends before its closing brace")
    offset = 0.0 if len(values) == 2 * _BIOID_POINTS else _OFFSET
    reading.add_face(
        reading.add_image(_LATER_FACE.sub("", source.stem) + ANY_SUFFIX), *from_markup(values), offset=offset
    )


def _write(output: Output) -> None:
    for part, items in output.parts.items():
        for item in output.each(items):
            if not item.faces:
                output.tally.left_out["images marked as holding no face, which .pts cannot express"] += 1
            for number, face in enumerate(item.faces, 1):
                # Readers pair a file with the image of its name, so each further face has a copy of its own.
                name = output.copy(item, part, tag=f".face{number}" if number > 1 else "")
                if name is None:
                    break
                points = placed(face, _OFFSET)
                if hidden := sum(point[2] for point in points if point):
                    output.tally.left_out["marks on occluded points, which .pts cannot hold"] += hidden
                rows = "".join(f"{point[0]:.3f} {point[1]:.3f}\n" if point else "nan nan\n" for point in points)
                output.write(
                    f"{name.rpartition('.')[0]}.pts", f"version: 1\nn_points: {len(FIVE_POINTS)}\n{{\n{rows}}}\n"
                )


FORMAT = Format("pts", "iBUG .pts", (".pts",), _recognises, _read, _write, per_image=True)
