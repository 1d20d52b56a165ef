"""DeepLabCut's CSV: header rows for the scorer, perhaps the individuals, the body parts and the coordinates.

A row is an image, named in one cell or in three. In the table of a video's predictions it is a frame's number.
"""

import csv
import io
import re
from collections import defaultdict

from faceloupe.core.data.picture_names import frame_name
from faceloupe.core.formats import tables
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.csv_writer import plain_text, point_cells, safe_name, safe_text
from faceloupe.core.formats.decimals import Decimals
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

_HEADER = re.compile(r"""(?:^|[\r\n])["' ]*(?:scorer|bodyparts)["' ]*[,;\t|]""", re.IGNORECASE)
_SCORER = "faceloupe"


def _recognises(source: Source) -> bool:
    match = _HEADER.search(source.head)
    return bool(
        match and "_x" not in source.head[match.end() :].partition("\n")[0].partition("\r")[0]
    )  # Our table may have a `scorer`.


def _read(source: Source, builder: LabelBuilder) -> None:
    text = source.text()
    delimiter, header = _read_header(text, source)
    coordinates = [cell.lower() for cell in header["coords"]]
    individuals = header.get("individuals") or [""] * len(coordinates)
    columns: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for column, axis in enumerate(coordinates):
        if axis in ("x", "y"):
            columns[individuals[column]][plain_text(header["bodyparts"][column])][axis] = column
    layouts = [(tuple(parts), [axes[axis] for axes in parts.values() for axis in "xy"]) for parts in columns.values()]
    first = min(column for _, indices in layouts for column in indices)
    rows = [
        (source.position, row)
        for row in tables.rows_below(text, source, delimiter=delimiter, width=len(coordinates), needed=len(coordinates))
        if row[0].strip().lower() not in ("", *header, *tables.TOTALS)
    ]
    decimals = Decimals((row[first:] for _, row in rows), delimiter)
    predicted = "likelihood" in coordinates
    video = re.split("DLC|DeepCut", source.stem)[0] + ".mp4"
    for line, row in rows:
        source.position = line
        name = "/".join(filter(None, map(str.strip, row[:first])))
        is_frame = name.isdecimal()
        image = builder.add_image(frame_name(video, int(name)) if is_frame else name)
        for track, (names, indices) in enumerate(layouts, 1):
            values = decimals.numbers([row[column] for column in indices])
            if any(value == value for value in values):
                builder.add_face(image, values, names=names, confirmed=not predicted, track=track if is_frame else None)
    source.check_last_number(builder.last_values)


def _read_header(text: str, source: Source) -> tuple[str, dict[str, list[str]]]:
    """The delimiter, and the header's rows by their first cell."""
    header = {}
    for delimiter, cells in tables.first_rows(text, source):
        if cells:
            header[cells[0].lower()] = cells
        if "coords" in header:
            return delimiter, header
    raise ValueError("the header has no row for `coords`")


def _write(output: Output) -> None:
    names = list(map(safe_text, output.scheme.names))
    most = max(len(image.faces) for images in output.splits.values() for image in images)
    width = 2 * len(names) * most
    header = [["scorer", *[_SCORER] * width]]
    if most > 1:
        header.append(["individuals", *(f"face{face + 1}" for face in range(most) for _ in names * 2)])
    header.append(["bodyparts", *(name for name in names * most for _ in "xy")])
    header.append(["coords", *"xy" * (width // 2)])
    for split, images in output.splits.items():
        table = io.StringIO()
        rows = csv.writer(table)
        rows.writerows(header)
        for image, name in output.located(images):
            cells = [cell for face in image.faces for cell in point_cells(face.points)]
            rows.writerow([safe_name(output.path_to(name)), *cells, *[""] * (width - len(cells))])
        output.write(output.label_name(split, stem=f"CollectedData_{_SCORER}"), table.getvalue())


FORMAT = Format(
    name="deeplabcut", title="DeepLabCut CSV", suffixes=(".csv",), recognises=_recognises, read=_read, write=_write
)
