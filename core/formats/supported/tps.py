"""Morphometrics' TPS: for each specimen `LM=` and its points, then `IMAGE=`. y counts up from the image's bottom."""

import re
from dataclasses import dataclass, field

from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.supported.pts import read_point
from faceloupe.core.formats.written_points import FaceEncoder

_COUNT = re.compile(r"(?:^|\r)\s*LM3?\s*=\s*\d", re.IGNORECASE | re.MULTILINE)


@dataclass
class _Specimen:
    """What has been read of one face."""

    count: float  # of its landmarks and of the points on its curves
    values: list[float] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)


def _recognises(source: Source) -> bool:
    return bool(_COUNT.search(source.head[:2000]))


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.y_up = True
    builder.conventions.fixed_sides = True
    specimen = None
    for line in source.lines():
        key, is_field, value = (part.strip() for part in line.partition("="))
        key = key.upper()
        if key == "LM3":
            raise ValueError("these landmarks have three dimensions, and a picture has two")
        if key == "LM":
            if specimen:
                _add(specimen, builder)
            specimen = _Specimen(numbers([value])[0])
        elif specimen is None or line[0] == "#":
            continue
        elif key == "POINTS":
            specimen.count += numbers([value])[0]
        elif is_field:
            specimen.fields[key] = value
        else:
            specimen.values += read_point(line)
    if specimen:
        _add(specimen, builder)


def _add(specimen: _Specimen, builder: LabelBuilder) -> None:
    if len(specimen.values) != 2 * specimen.count:
        raise ValueError(
            f"the specimen before this should have {specimen.count:g} points, not {len(specimen.values) // 2}"
        )
    fields = specimen.fields
    if not (fields.get("IMAGE") or fields.get("ID")):
        raise ValueError("the specimen before this has no IMAGE=")
    image = builder.add_image(fields.get("IMAGE") or fields["ID"] + ANY_SUFFIX)
    builder.add_face(
        image, specimen.values, attributes={"scale": fields.get("SCALE"), "comment": fields.get("COMMENT")}
    )


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme)
    for split, images in output.splits.items():
        specimens: list[str] = []
        for image, name in output.located(output.fit_for_xml(images)):
            _, height = image.header.size
            for face in image.faces:
                points = encoder.points(face)
                rows = "".join(f"{point[0]:.3f} {height - point[1]:.3f}\n" if point else "-1 -1\n" for point in points)
                scale = face.attributes.get("scale", "")
                scale = f"SCALE={scale}\n" if re.fullmatch(r"[-+\d.eE]+", scale) else ""
                specimens.append(f"LM={len(points)}\n{rows}IMAGE={output.path_to(name)}\nID={len(specimens)}\n{scale}")
        output.write(output.label_name(split), "".join(specimens))


FORMAT = Format(name="tps", title="TPS", suffixes=(".tps",), recognises=_recognises, read=_read, write=_write)
