"""Our CSV: a row per face, read by its header."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.csv_writer import PREDICTED, point_cells, point_columns, safe_name
from faceloupe.core.formats.decimals import Decimals
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import LandmarkMapper, MappedFace, says_image_side
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

_FILE_COLUMNS = ("file", "filename", "filepath", "path", "image", "imagename", "imagepath", "imageid")
_X_COLUMN = re.compile(r"""[a-z][ _.-]?x["' ]*(?:[,;\t|]|$)""", re.IGNORECASE | re.MULTILINE)
_POINT_COLUMN = re.compile(r"(.+?)[\W_]*(x|y|visibility)", re.IGNORECASE)
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_TOTALS = ("total", "totals", "sum", "mean", "average")
_OCCLUDED = {"visible": False, "occluded": True, "absent": False, "": False}
_CONFIRMED = {"confirmed": True, "": True, "unconfirmed": False, PREDICTED: False}
_NO_FACE = "no face"


@dataclass(frozen=True, kw_only=True)
class _Columns:
    """What a header says: the index of each column that is read, or None where the table lacks it."""

    names: list[str]
    file: int
    points: list[int | None]  # x, y, x, y…
    visibility: list[int | None]  # empty if the table has none
    status: int | None
    sides_in_doubt: bool


class _RowState(NamedTuple):
    """What a row's visibility and status cells say."""

    occluded: list[bool]
    no_face: bool
    confirmed: bool


def _recognises(source: Source) -> bool:
    has_delimiter = any(delimiter in source.head for delimiter in _DELIMITERS)
    return has_delimiter and bool(_X_COLUMN.search(source.head.replace("\r", "\n")))


def _read(source: Source, builder: LabelBuilder) -> None:
    text = source.text()
    delimiter, columns, header_line = _find_header(text, source, builder.mapper)
    rows = _rows(text, source, delimiter=delimiter, after_line=header_line)
    faces = []
    for row in _face_rows(rows, columns, delimiter):
        cells = ["" if column is None else row[column] for column in columns.points]
        faces.append((source.position, row, cells))
    decimals = Decimals((cells for _, _, cells in faces), delimiter)
    state_columns = [column for column in (*columns.visibility, columns.status) if column is not None]
    states: dict[tuple[str, ...], _RowState] = {}  # Rows share a few, so each is parsed once.
    for line, row, cells in faces:
        source.position = line
        values = decimals.numbers(cells)
        words = tuple(row[column] for column in state_columns if column < len(row))
        state = states.get(words)
        if state is None:
            state = states[words] = _row_state(row, columns)
        file = row[columns.file].strip()
        if state.no_face:
            builder.add_image(file, no_face=True)
        elif not all(map(math.isnan, values)):
            face = MappedFace(values, state.occluded, columns.sides_in_doubt)
            builder.add_face(builder.add_image(file), face, confirmed=state.confirmed)


def _row_state(row: list[str], columns: _Columns) -> _RowState:
    occluded = [_meaning(_word(row, column), _OCCLUDED) for column in columns.visibility]
    status = _word(row, columns.status)
    if status == _NO_FACE:
        return _RowState(occluded, no_face=True, confirmed=True)
    return _RowState(occluded, no_face=False, confirmed=_meaning(status, _CONFIRMED))


def _face_rows(rows: Iterator[list[str]], columns: _Columns, delimiter: str) -> Iterator[list[str]]:
    """The rows but for notes, totals, and the header again where tables were joined."""
    width = len(columns.names)
    point_indices = [column for column in columns.points if column is not None]
    needed = max(columns.file, *point_indices) + 1
    not_files = {_word(columns.names, columns.file), *_TOTALS}
    for row in rows:
        if len(row) < needed:
            filled = sum(bool(cell.strip()) for cell in row)
            if filled > 1:
                raise ValueError(f"this row has {len(row)} cells, but the header has {width}")
        elif len(row) > width and "".join(row[width:]).strip():
            raise ValueError(f"this row has more cells than the header; put quotes round any that holds {delimiter!r}")
        elif _word(row, columns.file) not in not_files:
            yield row


def _word(row: list[str], column: int | None) -> str:
    if column is None or column >= len(row):
        return ""
    return row[column].strip().lower()


def _meaning(word: str, meanings: dict[str, bool]) -> bool:
    if word not in meanings:
        raise ValueError(f"{word[:40]!r} should be one of: {', '.join(filter(None, meanings))}")
    return meanings[word]


def _rows(text: str, source: Source, *, delimiter: str, after_line: int) -> Iterator[list[str]]:
    """The rows below the header. `source.position` is the line on which each starts."""
    lines = io.StringIO(text)
    for _ in range(after_line):
        lines.readline()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    source.position = after_line + 1
    try:
        for row in reader:
            last_line = after_line + reader.line_num
            spans_lines = last_line > source.position
            if spans_lines and lines.tell() == len(text) and "\n" in row[-1]:
                raise ValueError("a quotation mark opens here and never closes")
            yield row
            source.position = last_line + 1
    except csv.Error as error:
        raise ValueError(f"this is not valid CSV; is a quotation mark left open? ({error})") from error


def _find_header(text: str, source: Source, mapper: LandmarkMapper) -> tuple[str, _Columns, int]:
    """The table's delimiter, its columns, and the number of the header's line."""
    first_lines = text[: 2**16].split("\n")[:_TITLE_ROWS]
    for number, line in enumerate(first_lines, 1):
        source.position = number
        delimiter = max(_DELIMITERS, key=line.count)
        names = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        columns = _columns(names, mapper)
        if columns:
            return delimiter, columns, number
    source.position = 1
    example = ",".join(point_columns(mapper.scheme)[:2])
    raise ValueError(f"no header names a landmark; it should start file,{example}")


def _columns(names: list[str], mapper: LandmarkMapper) -> _Columns | None:
    """The columns that a row of `names` heads, or None if it is not the header."""
    scheme = mapper.scheme
    found: dict[tuple[int, str], int] = {}  # by landmark, and "x", "y" or "visibility"
    unknown = set()
    sides_in_doubt = False
    for column, name in enumerate(map(str.strip, names)):
        match = _POINT_COLUMN.fullmatch(name)
        if not match:
            continue
        point_name = match[1]
        kind = match[2].lower()
        landmark = mapper.index_of(point_name)
        if landmark is None:
            if kind == "x" and not name[-2].isalpha():  # "ear_x", but not "index"
                unknown.add(point_name)
        elif found.setdefault((landmark, kind), column) != column:
            raise ValueError(f"two columns mean {scheme.names[landmark]}_{kind}")
        elif not says_image_side(point_name):
            sides_in_doubt = True
    if len(found) < 2:
        return None
    mapper.ignored_names |= unknown
    keys = [re.sub(r"[\W_]", "", name.lower()) for name in names]
    visibility = [found.get((landmark, "visibility")) for landmark in range(len(scheme))]
    return _Columns(
        names=names,
        points=_coordinate_columns(found, scheme),
        file=_file_column(keys),
        visibility=[] if set(visibility) == {None} else visibility,
        status=keys.index("status") if "status" in keys else None,
        sides_in_doubt=sides_in_doubt,
    )


def _coordinate_columns(found: dict[tuple[int, str], int], scheme: Scheme) -> list[int | None]:
    columns: list[int | None] = []
    for landmark, name in enumerate(scheme.names):
        x = found.get((landmark, "x"))
        y = found.get((landmark, "y"))
        if (x is None) != (y is None):
            axis = "x" if x is None else "y"
            raise ValueError(f"the column {name}_{axis} is missing")
        columns += x, y
    return columns


def _file_column(keys: list[str]) -> int:
    key = next((key for key in _FILE_COLUMNS if key in keys), None)
    if key is None or keys.count(key) > 1:
        raise ValueError("the header needs one column called `file`")
    return keys.index(key)


def _write(output: Output) -> None:
    visibility_columns = [f"{name}_visibility" for name in output.scheme.names]
    header = ["file", *point_columns(output.scheme), *visibility_columns, "status"]
    blanks = [""] * (len(header) - 2)
    for split, images in output.splits.items():
        table = io.StringIO()
        rows = csv.writer(table)
        rows.writerow(header)
        for image, file in output.located(images):
            name = safe_name(output.path_to(file))
            if not image.faces:
                rows.writerow([name, *blanks, _NO_FACE])
            for face in image.faces:
                rows.writerow([name, *_face_cells(face)])
        output.write(output.label_name(split), table.getvalue())


def _face_cells(face: Face) -> list[str]:
    cells = point_cells(face.points)
    for x, occluded in zip(cells[::2], face.occluded.tolist(), strict=True):
        if not x:
            cells.append("absent")
        elif occluded:
            cells.append("occluded")
        else:
            cells.append("visible")
    cells.append("confirmed" if face.confirmed else "unconfirmed")
    return cells


FORMAT = Format(
    name="csv",
    title="CSV",
    suffixes=(".csv", ".tsv"),
    recognises=_recognises,
    read=_read,
    write=_write,
)
