"""WIDER FACE's list: a path, a count, and then a row per face of a box and six attributes."""

import re

from faceloupe.core.formats.builder import LabelBuilder, corner_box
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.media.folders import is_image

_START = re.compile(r"^(\S.*?)\s*[\r\n]\s*\d+\s*[\r\n]\s*-?\d+(?:[ \t]+-?\d+){3}", re.MULTILINE)
_VALUES = {
    "blur": ("clear", "normal", "heavy"),
    "expression": ("typical", "exaggerated"),
    "illumination": ("normal", "extreme"),
    "invalid": ("", "yes"),
    "occlusion": ("none", "partial", "heavy"),
    "pose": ("typical", "atypical"),
}


def _recognises(source: Source) -> bool:
    match = _START.search(source.head[:1000])
    return bool(match and is_image(match[1]))


def _read(source: Source, builder: LabelBuilder) -> None:
    name = ""
    awaited: int | None = 0  # rows; None until the count has come
    for line in source.lines():
        if is_image(line):
            _check_complete(awaited)
            name = builder.add_image(line)
            awaited = None
        elif awaited is None:
            (count,) = numbers([line])
            awaited = int(count)
        elif name and line[0] != "#":
            row = numbers(line.split())
            if awaited:
                _add_row(row, name, builder)
                awaited -= 1
            elif any(row):  # An image with no faces has a row of zeros.
                raise ValueError("this image has more rows than its count says")
    _check_complete(awaited)


def _check_complete(awaited: int | None) -> None:
    if awaited != 0:
        raise ValueError("the image before this has fewer rows than its count says")


def _add_row(row: list[float], image: str, builder: LabelBuilder) -> None:
    if len(row) not in (4, 4 + len(_VALUES)):
        raise ValueError(f"a face should have {4 + len(_VALUES)} numbers, not {len(row)}")
    attributes = {name: values[int(code)] for (name, values), code in zip(_VALUES.items(), row[4:], strict=False)}
    if attributes.get("invalid"):
        builder.add_ignored(image, corner_box(*row[:4]))
    else:
        builder.add_face(image, box=corner_box(*row[:4]), attributes=attributes)


FORMAT = Format(name="wider", title="WIDER FACE list", suffixes=(".txt",), recognises=_recognises, read=_read)
