"""Numbers as spreadsheets write them: with either decimal mark, and perhaps with thousands marked."""

import math
import re

from core.formats.source import numbers

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
# As a number of pixels, 1,234 could have either meaning. 123,456 could not.
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")
_THOUSANDS = re.compile(r"(?<=\d)(?:[ '’\u00a0\u202f](?=\d{3}\b)|,(?=\d{3}\.)|\.(?=\d{3},))")


class Decimals:
    """Reads one table's cells, taking a lone mark for the decimal one, and keeps what could prove that wrong."""

    def __init__(self, delimiter: str) -> None:
        self._usual = "," if delimiter == ";" else "."
        self._proven: set[str] = set()  # marks that some cell can only have meant as decimal
        self._doubtful: dict[str, tuple[int | str, str]] = {}  # by mark: the first cell that could be thousands

    def numbers(self, cells: list[str], place: int | str) -> list[float]:
        """The cells' values, NaN for those that hold none."""
        joined = "".join(cells)
        if len(self._proven) < 2 and all(mark in self._proven or mark not in joined for mark in ".,"):
            try:
                return [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]
            except ValueError:
                pass
        return [self._number(cell.strip(), place) for cell in cells]

    def ambiguity(self) -> tuple[int | str, str] | None:
        """Once every row is read: the place of a cell whose meaning the table leaves open, and what to say of it."""
        for mark, (place, cell) in self._doubtful.items():
            if (self._proven or {self._usual}) != {mark}:
                whole, decimal = cell.replace(mark, ""), cell.replace(mark, ".")
                return place, f"{cell} could mean {whole} or {decimal}; save the table without thousands separators"
        return None

    def _number(self, cell: str, place: int | str) -> float:
        if cell.lower() in _NO_VALUE:
            return math.nan
        cell = _THOUSANDS.sub("", cell)
        mark = "," if "," in cell else "." if "." in cell else ""
        if _COULD_BE_THOUSANDS.fullmatch(cell):
            self._doubtful.setdefault(mark, (place, cell))
        elif mark:
            self._proven.add(mark)
        return numbers([cell])[0]
