"""BioID .eye: the two eyes of one image. Left and right are the person's."""

import re

from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source, numbers

_HEADER = re.compile(r"#\s*LX\s+LY\s+RX\s+RY", re.IGNORECASE)
_NOT_NUMBERS = re.compile(r"#|LX", re.IGNORECASE)


def _recognises(source: Source) -> bool:
    return source.name.lower().endswith(".eye") or bool(_HEADER.match(source.head))


def _read(source: Source, builder: LabelBuilder) -> None:
    words = []
    for line in source.lines():
        if not _NOT_NUMBERS.match(line):
            words += line.split()
    if len(words) != 4:
        raise ValueError(f"there should be four numbers, LX LY RX RY, but there are {len(words)}")
    left_x, left_y, right_x, right_y = numbers(words)
    eyes = [("image_right_eye", left_x, left_y, False), ("image_left_eye", right_x, right_y, False)]
    name = builder.add_image(source.stem + ANY_SUFFIX)
    builder.add_named_face(name, eyes)


FORMAT = Format(
    name="eye",
    title="BioID .eye",
    suffixes=(".eye",),
    recognises=_recognises,
    read=_read,
    per_image=True,
    superseded_by="pts",
)
