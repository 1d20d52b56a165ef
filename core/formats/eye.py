"""BioID .eye: the two eyes of one image. Left and right are the person's."""

import re

from faceloupe.core.data.scheme import EYES
from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import ABSENT
from faceloupe.core.formats.source import Source, numbers


def _recognises(source: Source) -> bool:
    return source.name.lower().endswith(".eye") or bool(re.match(r"#\s*LX\s+LY\s+RX\s+RY", source.head, re.I))


def _read(source: Source, reading: LabelBuilder) -> None:
    words = [word for line in source.lines() if not re.match(r"#|LX", line, re.I) for word in line.split()]
    if len(words) != 4:
        raise ValueError(f"there should be four numbers, LX LY RX RY, but there are {len(words)}")
    values = ABSENT.copy()
    left, right = (2 * eye for eye in EYES)
    values[right], values[right + 1], values[left], values[left + 1] = numbers(words)
    reading.add_face(reading.add_image(source.stem + ANY_SUFFIX), values)


FORMAT = Format("eye", "BioID .eye", (".eye",), _recognises, _read, per_image=True, yields_to="pts")
