"""BioID .eye: the two eyes of one image. Left and right are the person's."""

import re

from core.formats.interface import Format
from core.formats.landmarks import ABSENT
from core.formats.reading import ANY_SUFFIX, Reading
from core.formats.source import Source, numbers
from core.scheme import SCHEME


def _recognises(source: Source) -> bool:
    return source.name.lower().endswith(".eye") or bool(re.match(r"#\s*LX\s+LY\s+RX\s+RY", source.head, re.I))


def _read(source: Source, reading: Reading) -> None:
    words = [word for line in source.lines() if not re.match(r"#|LX", line, re.I) for word in line.split()]
    if len(words) != 4:
        raise ValueError(f"there should be four numbers, LX LY RX RY, but there are {len(words)}")
    values = ABSENT.copy()
    left, right = (2 * eye for eye in SCHEME.eyes)
    values[right], values[right + 1], values[left], values[left + 1] = numbers(words)
    reading.add_face(reading.add_image(source.stem + ANY_SUFFIX), values)


FORMAT = Format("eye", "BioID .eye", (".eye",), _recognises, _read, per_image=True, yields_to="pts")
