"""Our CSV: a row per face, read by its header. SLEAP's analysis CSV is such a table too."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.picture_names import frame_name, is_video, split_name
from faceloupe.core.formats import tables
from faceloupe.core.formats.attributes import SPLIT, confidence_of, described
from faceloupe.core.formats.builder import LabelBuilder, corner_box
from faceloupe.core.formats.csv_writer import (
    ATTRIBUTE_PREFIX,
    BOX_COLUMNS,
    PREDICTED,
    TAG_PREFIX,
    plain_text,
    point_cells,
    point_columns,
    safe_name,
    safe_text,
)
from faceloupe.core.formats.decimals import Decimals
from faceloupe.core.formats.interface import Format, Holds
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.table_columns import Columns, is_plain_heading, read_header
from faceloupe.core.media.folders import is_image

_HEADING = re.compile(
    r"""(?:[^\s,;|][ _.-]?x|\bx[ _.-]?\w+|box.left)["' ]*(?:[,;\t|]|$)|[,;\t|]x[,;\t|]""", re.IGNORECASE | re.MULTILINE
)
_SLEAP_NAME = re.compile(r"^.*\.\d{3}_|\.analysis$")  # what surrounds VIDEO in PROJECT.000_VIDEO.analysis
_NO_FACE = "no face"
_IGNORED = "ignored"
_OCCLUDED = {"visible": False, "occluded": True, "absent": False, "": False}
_CONFIRMED = {"confirmed": True, "": True, "unconfirmed": False, PREDICTED: False, _NO_FACE: True, _IGNORED: True}


class _RowState(NamedTuple):
    """What a row's visibility and status cells say."""

    occluded: list[bool]
    status: str
    confirmed: bool


def _recognises(source: Source) -> bool:
    has_delimiter = any(delimiter in source.head for delimiter in tables.DELIMITERS)
    return has_delimiter and source.head[0] not in "{[<" and bool(_HEADING.search(source.head.replace("\r", "\n")))


def _read(source: Source, builder: LabelBuilder) -> None:
    text = source.text()
    delimiter, columns = _find_header(text, source)
    number_columns = columns.points + columns.box
    needed = max(columns.file or 0, *number_columns) + 1
    rows = tables.rows_below(text, source, delimiter=delimiter, width=len(columns.header), needed=needed)
    # Tables that were joined have their header again.
    not_files = {columns.header[columns.file or 0].lower(), *tables.TOTALS}
    faces = [
        (source.position, row, [row[column] for column in number_columns])
        for row in rows
        if row[columns.file or 0].strip().lower() not in not_files
    ]
    decimals = Decimals((cells for _, _, cells in faces), delimiter)
    reader = _RowReader(columns, source, builder, [row for _, row, _ in faces])
    for line, row, cells in faces:
        source.position = line
        reader.add(row, decimals.numbers(cells))
    source.check_last_number(builder.last_values)


def _find_header(text: str, source: Source) -> tuple[str, Columns]:
    for delimiter, cells in tables.first_rows(text, source):
        columns = read_header(cells)
        if columns:
            return delimiter, columns
    source.position = 1
    raise ValueError("no header names a point or a box; it should be like file,nose_tip_x,nose_tip_y")


class _RowReader:
    """Adds the rows of one table to a builder."""

    def __init__(self, columns: Columns, source: Source, builder: LabelBuilder, rows: Sequence[list[str]]) -> None:
        self._columns = columns
        self._builder = builder
        self._roles = columns.roles
        self._point_values = len(columns.points)
        self._state_columns = [each for each in (*columns.visibility, self._roles.get("status")) if each is not None]
        self._states: dict[tuple[str, ...], _RowState] = {}  # Rows share a few, so each is parsed once.
        self._tracks: dict[str, int] = {}
        self._file = columns.file
        self._video = ""
        self._is_sleap = "frame_idx" in columns.header  # Only its predictions have a score.
        if self._file is None:
            named_like_images = (
                column for column, cell in enumerate(rows[0] if rows else ()) if is_image(cell.strip())
            )
            self._file = next(named_like_images, None)
        if self._file is None and "frame" not in self._roles:
            source.position = 1
            raise ValueError("the header needs one column called `file`")
        if self._file is None:
            self._video = _SLEAP_NAME.sub("", source.stem)
        self._attributes = {name: column for name, column in columns.attributes.items() if column != self._file}
        self._tags = columns.tags | ({SPLIT: self._roles["split"]} if "split" in self._roles else {})
        builder.conventions.marks_absent = bool(columns.visibility)
        folders = {row[self._roles["folder"]].strip() for row in rows} - {""} if "folder" in self._roles else set()
        self._joins_folders = len(folders) > 1
        if len(folders) == 1:
            builder.use_image_folder(folders.pop())

    def add(self, row: list[str], values: list[float]) -> None:
        """Add what a row says. `values` are the numbers of its points and then of its box."""
        words = tuple(row[column] for column in self._state_columns)
        state = self._states.get(words) or self._states.setdefault(words, self._state(row))
        if state.status != _NO_FACE and not any(value == value for value in values):
            return
        builder = self._builder
        width, height = self._cell(row, "width"), self._cell(row, "height")
        image = builder.add_image(self._picture(row), width, height, no_face=state.status == _NO_FACE)
        if self._tags:
            builder.add_tags(image, {name: plain_text(row[column]) for name, column in self._tags.items()})
        box = self._box(values[self._point_values :]) if self._columns.box else None
        if state.status == _IGNORED and box:
            builder.add_ignored(image, box)
        elif state.status != _NO_FACE:
            predicted = self._is_sleap and self._cell(row, "confidence").lower() not in ("", "nan")
            builder.add_face(
                image,
                values[: self._point_values],
                state.occluded,
                names=self._columns.point_names,
                box=box,
                confirmed=state.confirmed and not predicted,
                track=self._track(self._cell(row, "track")),
                attributes={name: plain_text(row[column]) for name, column in self._attributes.items()},
            )

    def _cell(self, row: list[str], role: str) -> str:
        return row[self._roles[role]].strip() if role in self._roles else ""

    def _picture(self, row: list[str]) -> str:
        if self._file is None:
            file = self._video if is_video(self._video) else f"{self._video}.mp4"
        else:
            file = row[self._file].strip()
        if self._joins_folders:
            file = f"{self._cell(row, 'folder') or '.'}/{file}"
        if not is_video(file):
            return file
        (frame,) = numbers([self._cell(row, "frame") or "-1"])
        if frame < 0 or not frame.is_integer():
            raise ValueError(f"{file} is a video, so the row needs a `frame`, counted from 0")
        return frame_name(file, int(frame))

    def _box(self, values: list[float]) -> Box | None:
        known = sum(value == value for value in values)
        if known not in (0, 4):
            raise ValueError("the box has only some of its four numbers")
        if not known:
            return None
        return corner_box(*values) if self._columns.box_has_size else Box(*values)

    def _track(self, cell: str) -> int | None:
        """A track's number. Those with names, as SLEAP's have, are numbered as they come."""
        if not cell:
            return None
        number = cell.removeprefix("track_").removesuffix(".0")
        if number.isdecimal():
            return int(number)
        return self._tracks.setdefault(cell, len(self._tracks) + 1)

    def _state(self, row: list[str]) -> _RowState:
        words = ("" if column is None else row[column].strip().lower() for column in self._columns.visibility)
        status = self._cell(row, "status").lower()
        return _RowState([_meaning(word, _OCCLUDED) for word in words], status, _meaning(status, _CONFIRMED))


def _meaning(word: str, meanings: dict[str, bool]) -> bool:
    if word not in meanings:
        raise ValueError(f"{word[:40]!r} should be one of: {', '.join(filter(None, meanings))}")
    return meanings[word]


def _write(output: Output) -> None:
    visibility_columns = [safe_text(f"{name}_visibility") for name in output.scheme.names]
    fixed = ["file", *point_columns(output.scheme), *visibility_columns, "status"]
    further = _further_columns([image for images in output.splits.values() for image in images], output)
    blanks = [""] * (len(fixed) - 2)
    for split, images in output.splits.items():
        table = io.StringIO()
        rows = csv.writer(table)
        rows.writerow([*fixed, *map(safe_text, further)])
        for image, picture in output.located(images, frames_as_images=False):
            file, frame = split_name(picture)
            name = safe_name(output.path_to(file))
            for cells, others in _rows(image, blanks, in_full=bool(further)):
                others["frame"] = "" if frame is None else str(frame)
                rows.writerow([name, *cells, *(others.get(column, "") for column in further)])
        output.write(output.label_name(split), table.getvalue())


def _further_columns(images: list[LabelledImage], output: Output) -> list[str]:
    """The columns after the status: those that any row has a value for."""
    used: set[str] = set()
    for image in images:
        if image.tags or image.ignored:
            used.update(_tag_cells(image), BOX_COLUMNS if image.ignored else ())
        if not output.includes_images and split_name(image.file)[1] is not None:
            used.add("frame")
        for face in image.faces:
            used.update(_further_cells(face))
    known = (*BOX_COLUMNS, "confidence", "frame", "track")
    return [column for column in known if column in used] + sorted(used.difference(known))


def _rows(image: ExportImage, blanks: list[str], *, in_full: bool) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Each of an image's rows: its cells as far as the status, and its further ones by their column."""
    tags = _tag_cells(image) if in_full else {}
    if image.no_face:
        yield [*blanks, _NO_FACE], tags
    for face in image.faces:
        yield _face_cells(face), tags | _further_cells(face) if in_full else tags
    for region in image.ignored:
        yield [*blanks, _IGNORED], tags | _box_cells(region)


def _face_cells(face: Face) -> list[str]:
    cells = point_cells(face.points)
    for x, occluded in zip(cells[::2], face.occluded.tolist(), strict=True):
        if not x:
            cells.append("absent")
        elif occluded:
            cells.append("occluded")
        else:
            cells.append("visible")
    if face.confirmed:
        return [*cells, "confirmed"]
    return [*cells, "unconfirmed" if confidence_of(face) is None else PREDICTED]


def _further_cells(face: Face) -> dict[str, str]:
    cells = _box_cells(face.box) if face.box else {}
    if face.track is not None:
        cells["track"] = str(face.track)
    confidence = confidence_of(face)
    if confidence is not None:
        cells["confidence"] = f"{confidence:.4f}"
    for name, value in described(face).items():
        cells[name if is_plain_heading(name) else ATTRIBUTE_PREFIX + name] = safe_text(value)
    return cells


def _box_cells(box: Box) -> dict[str, str]:
    return {column: f"{edge:.3f}" for column, edge in zip(BOX_COLUMNS, box, strict=True)}


def _tag_cells(image: LabelledImage | ExportImage) -> dict[str, str]:
    return {name if name == SPLIT else TAG_PREFIX + name: safe_text(value) for name, value in image.tags.items()}


FORMAT = Format(
    name="csv",
    title="CSV",
    suffixes=(".csv", ".tsv"),
    recognises=_recognises,
    read=_read,
    write=_write,
    holds=Holds.EVERYTHING,
)
