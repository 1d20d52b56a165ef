"""iBUG .pts: a file per face, beside its image, counted from 1."""

import re

from faceloupe.core.data.faces import Face
from faceloupe.core.formats.builder import ABSENT_POINT, ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder

_OFFSET = 1.0
_BIOID_POINTS = 20  # That markup counts from 0.
_SIGNED = "version: 1.0"  # Our exports of 20 points, which count from 1 like all others, are told from BioID's by this.
_LATER_FACE = re.compile(r"\.face\d+$")
_HEADER = re.compile(r"version\s*:.*\s+n_points|n_points\s*:|(?:[-+\d.,]+[ \t]+[-+\d.,]+\s*[\r\n]\s*){4}", re.I)


def _recognises(source: Source) -> bool:
    return source.name.lower().endswith(".pts") or bool(_HEADER.match(source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    values: list[float] = []
    declared = None
    unclosed = False
    for line in source.lines():
        if line in ("{", "}"):
            unclosed = line == "{"
        elif ":" not in line and line[0] != "#":
            values += read_point(line)
        elif line.lower().startswith("n_points"):
            (declared,) = numbers([line.partition(":")[2].strip()])
    count = len(values) // 2
    if declared is not None and declared != count:
        raise ValueError(f"n_points is {declared:g}, but {count} points follow")
    if unclosed:
        raise ValueError("the file ends before its closing brace")
    name = builder.add_image(_LATER_FACE.sub("", source.stem) + ANY_SUFFIX)
    if count == _BIOID_POINTS and _SIGNED not in source.head:
        values = [value + _OFFSET for value in values]
    builder.conventions.offset = _OFFSET
    builder.conventions.fixed_sides = True
    builder.add_face(name, values)
    if declared is None:
        source.check_last_number(values)


def read_point(line: str) -> list[float]:
    """The x and the y on a line."""
    words = line.split()
    if len(words) != 2 or words[0][-1] in ",;":
        words = re.split(r"\s*[,;]\s*", line)
    if len(words) != 2:
        raise ValueError(f"{line[:40]!r} should be a point's x and y")
    point = numbers(words)
    if point in ([-1, -1], [0, 0]):
        return list(ABSENT_POINT)
    return point


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, _OFFSET)
    for split, images in output.splits.items():
        for image in output.readable(images):
            for number, face in enumerate(image.faces, 1):
                # Readers pair a file with the image of its name, so each further face has a copy of its own.
                tag = f".face{number}" if number > 1 else ""
                name = output.copy(image, split, tag=tag)
                if name is None:
                    break
                stem = name.rpartition(".")[0]
                output.write(f"{stem}.pts", _text(face, encoder))


def _text(face: Face, encoder: FaceEncoder) -> str:
    rows = [f"{point[0]:.3f} {point[1]:.3f}\n" if point else "nan nan\n" for point in encoder.points(face)]
    version = _SIGNED if len(rows) == _BIOID_POINTS else "version: 1"
    return f"{version}\nn_points: {len(rows)}\n{{\n{''.join(rows)}}}\n"


FORMAT = Format(
    name="pts",
    title="iBUG .pts",
    suffixes=(".pts",),
    recognises=_recognises,
    read=_read,
    write=_write,
    per_image=True,
)
