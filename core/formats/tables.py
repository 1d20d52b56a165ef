"""Reading the rows of a table as spreadsheets save them."""

import csv
import io
from collections.abc import Iterator

from faceloupe.core.formats.source import CUT_OFF, Source

DELIMITERS = ",;\t|"
TOTALS = ("total", "totals", "sum", "mean", "average")  # what heads a row that is no face

_TITLE_ROWS = 50


def first_rows(text: str, source: Source) -> Iterator[tuple[str, list[str]]]:
    """The delimiter and the cells of each line that could be the header. `source.position` follows them."""
    for number, line in enumerate(text[: 2**18].split("\n")[:_TITLE_ROWS], 1):
        source.position = number
        delimiter = max(DELIMITERS, key=line.count)
        cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
        yield delimiter, [cell.strip() for cell in cells]


def rows_below(text: str, source: Source, *, delimiter: str, width: int, needed: int) -> Iterator[list[str]]:
    """The rows below the line that `source.position` is at, each of `width` cells. Notes are passed over.

    A row must reach as far as its `needed` cells. `source.position` is the line on which each starts.
    """
    header_line = int(source.position)
    lines = io.StringIO(text)
    for _ in range(header_line):
        lines.readline()
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    source.position = header_line + 1
    try:
        for row in reader:
            last_line = header_line + reader.line_num
            if last_line > source.position and lines.tell() == len(text) and "\n" in row[-1]:
                raise ValueError("a quotation mark opens here and never closes")
            if len(row) == width:
                yield row
            elif len(row) > width:
                if "".join(row[width:]).strip():
                    raise ValueError(f"this row has more cells than the header; quote any that holds {delimiter!r}")
                yield row[:width]
            elif sum(bool(cell.strip()) for cell in row) > 1:
                if len(row) < needed:
                    raise ValueError(f"this row has {len(row)} cells, but the header has {width}")
                if lines.tell() == len(text) and text[-1] != "\n":
                    raise ValueError(CUT_OFF)
                yield row + [""] * (width - len(row))
            source.position = last_line + 1
    except csv.Error as error:
        raise ValueError(f"this is not valid CSV; is a quotation mark left open? ({error})") from error
