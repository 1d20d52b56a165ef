"""Our CSV: a row per face, read by its header."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.csv_writer import POINT_COLUMNS, PREDICTED, point_cells, safe_name, writing_table
from faceloupe.core.formats.decimals import Decimals
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import landmark_named, says_image_side
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

_FILE_COLUMNS = ("file", "filename", "filepath", "path", "image", "imagename", "imagepath", "imageid")
_X_COLUMN = re.compile(r"""[a-z][ _.-]?x["' ]*(?:[,;\t|]|$)""", re.IGNORECASE | re.MULTILINE)
_POINT_COLUMN = re.compile(r"(.+?)[\W_]*(x|y|visibility)", re.IGNORECASE)
_TITLE_ROWS = 50
_OCCLUDED = {"visible": False, "occluded": True, "absent": False, "": False}
_CONFIRMED = {"confirmed": True, "": True, "unconfirmed": False, PREDICTED: False}
_NO_FACE = "no face"


@dataclass(frozen=True)
class _Columns:
    names: list[str]
    file: int
    points: list[int | None]  # x, y, x, y…
    visibility: list[int | None]
    status: int | None
    sides_in_doubt: bool


def _recognises(source: Source) -> bool:
    return bool(re.search(r"[,;\t|]", source.head) and _X_COLUMN.search(source.head.replace("\r", "\n")))


def _read(source: Source, reading: LabelBuilder) -> None:
    text = source.text()
    delimiter, columns, header_line = _find_header(text, source, reading)
    rows = _face_rows(_rows(text, delimiter, source, header_line), columns, delimiter)
    faces = [(source.place, row, ["" if at is None else row[at] for at in columns.points]) for row in rows]
    decimals = Decimals((cells for _, _, cells in faces), delimiter)
    states: dict[tuple[str, ...], tuple[list[bool], bool | None]] = {}
    worded = [column for column in (*columns.visibility, columns.status) if column is not None]
    for source.place, row, cells in faces:
        values = decimals.numbers(cells)
        words = tuple(row[column] for column in worded if column < len(row))
        occluded, confirmed = states.get(words) or states.setdefault(words, _state(row, columns))
        if confirmed is None:
            reading.add_image(row[columns.file].strip(), no_face=True)
        elif any(value == value for value in values):
            name = reading.add_image(row[columns.file].strip())
            reading.add_face(name, values, occluded, columns.sides_in_doubt, confirmed=confirmed)


def _state(row: list[str], columns: _Columns) -> tuple[list[bool], bool | None]:
    """Which points are occluded, and whether the face is confirmed: None if the row says that there is no face."""
    occluded = [_choice(_word(row, column), _OCCLUDED) for column in columns.visibility]
    status = _word(row, columns.status)
    return occluded, None if status == _NO_FACE else _choice(status, _CONFIRMED)


def _face_rows(rows: Iterator[list[str]], columns: _Columns, delimiter: str) -> Iterator[list[str]]:
    """The rows but for notes, totals, and the header again where tables were joined."""
    needed = max(columns.file, *(column for column in columns.points if column is not None)) + 1
    not_files = {columns.names[columns.file].strip().lower(), "total", "totals", "sum", "mean", "average"}
    for row in rows:
        if len(row) < needed:
            if sum(bool(cell.strip()) for cell in row) > 1:
                raise ValueError(f"this row has {len(row)} cells, but the header has {len(columns.names)}")
        elif len(row) > len(columns.names) and "".join(row[len(columns.names) :]).strip():
            raise ValueError(f"this row has more cells than the header; put quotes round any that holds {delimiter!r}")
        elif _word(row, columns.file) not in not_files:
            yield row


def _word(row: list[str], column: int | None) -> str:
    return "" if column is None or column >= len(row) else row[column].strip().lower()


def _choice(word: str, meanings: dict[str, bool]) -> bool:
    if word not in meanings:
        raise ValueError(f"{word[:40]!r} should be one of: {', '.join(filter(None, meanings))}")
    return meanings[word]


def _rows(text: str, delimiter: str, source: Source, after_line: int) -> Iterator[list[str]]:
    lines = io.StringIO(text)
    for _ in range(after_line):
        lines.readline()
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    source.place = after_line + 1
    try:
        for row in rows:
            if rows.line_num + after_line > source.place and lines.tell() == len(text) and "\n" in row[-1]:
                raise ValueError("a quotation mark opens here and never closes")
            yield row
            source.place = after_line + rows.line_num + 1
    except csv.Error as error:
        raise ValueError(f"this is not valid CSV; is a quotation mark left open? ({error})") from error


def _find_header(text: str, source: Source, reading: LabelBuilder) -> tuple[str, _Columns, int]:
    for source.place, line in enumerate(text[: 2**16].split("\n")[:_TITLE_ROWS], 1):
        delimiter = max(",;\t|", key=line.count)
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        if columns := _columns(names, reading):
            return delimiter, columns, source.place
    source.place = 1
    raise ValueError(f"no header names a landmark; it should start file,{','.join(POINT_COLUMNS[:2])}")


def _columns(names: list[str], reading: LabelBuilder) -> _Columns | None:
    found: dict[tuple[int, str], int] = {}
    unknown, doubt = set(), False
    for column, name in enumerate(names):
        if match := _POINT_COLUMN.fullmatch(name.strip()):
            landmark, kind = landmark_named(match[1]), match[2].lower()
            if landmark is None:
                unknown |= {match[1]} if kind == "x" and not match[0][-2].isalpha() else set()
            elif found.setdefault((landmark, kind), column) != column:
                raise ValueError(f"two columns mean {FIVE_POINTS.names[landmark]}_{kind}")
            else:
                doubt = doubt or not says_image_side(match[1])
    if len(found) < 2:
        return None
    points = [found.get((landmark, axis)) for landmark in range(len(FIVE_POINTS)) for axis in "xy"]
    for index, place in enumerate(points):
        if place is None and points[index ^ 1] is not None:
            raise ValueError(f"the column {POINT_COLUMNS[index]} is missing")
    keys = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    file = next((key for key in _FILE_COLUMNS if key in keys), None)
    if file is None or keys.count(file) > 1:
        raise ValueError("the header needs one column called `file`")
    reading.ignored_names |= unknown
    visibility = [found.get((landmark, "visibility")) for landmark in range(len(FIVE_POINTS))]
    status = keys.index("status") if "status" in keys else None
    return _Columns(names, keys.index(file), points, visibility if set(visibility) != {None} else [], status, doubt)


def _write(output: Output) -> None:
    header = ["file", *POINT_COLUMNS, *(f"{name}_visibility" for name in FIVE_POINTS.names), "status"]
    for part, items in output.parts.items():
        with writing_table(output.draft(output.label_name(part)), header) as rows:
            for item, file in output.located(items):
                name = safe_name(output.path_to(file))
                if not item.faces:
                    rows.writerow([name, *[""] * (len(header) - 2), _NO_FACE])
                for face in item.faces:
                    cells = point_cells(face.points)
                    visibility = [
                        "absent" if not x else "occluded" if occluded else "visible"
                        for x, occluded in zip(cells[::2], face.occluded.tolist(), strict=True)
                    ]
                    rows.writerow([name, *cells, *visibility, "confirmed" if face.confirmed else "unconfirmed"])


FORMAT = Format("csv", "CSV", (".csv", ".tsv"), _recognises, _read, _write)
