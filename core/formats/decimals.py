"""Numbers as spreadsheets write them: with either decimal separator, and perhaps with a thousands separator."""

import math
import re
from collections.abc import Iterable

from faceloupe.core.formats.source import numbers

_NO_VALUE = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "–", "—"}
# As a number of pixels, 1,234 could have either meaning. 123,456 could not.
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d?[.,]\d{3}")
_THOUSANDS = re.compile(r"(?<=\d)(?:[ '’\u00a0\u202f](?=\d{3}\b)|,(?=\d{3}\.)|\.(?=\d{3},))")


class Decimals:
    """Reads the cells of one table, in which a cell such as 1,234 means what the others show its separator to mean."""

    def __init__(self, rows: Iterable[list[str]], delimiter: str) -> None:
        cells = "\n".join(map("\n".join, rows))
        usual = "," if delimiter == ";" else "."
        separators = {separator for separator in ".," if separator in cells}
        self._proven = separators
        if not separators <= {usual}:
            self._proven = _proven_separators(cells)
        self._decimal = self._proven or {usual}
        self._only_decimal = separators <= self._decimal and len(separators) < 2

    def numbers(self, cells: list[str]) -> list[float]:
        """The cells' values, NaN for those that hold none."""
        if self._only_decimal:
            try:
                return [float(cell.replace(",", ".")) if cell else math.nan for cell in cells]
            except ValueError:
                pass
        return [self._number(_THOUSANDS.sub("", cell.strip())) for cell in cells]

    def _number(self, cell: str) -> float:
        if cell.lower() in _NO_VALUE:
            return math.nan
        (value,) = numbers([cell])
        if not _COULD_BE_THOUSANDS.fullmatch(cell):
            return value
        separator = cell[-4]
        if self._decimal == {separator}:
            return value
        whole = cell.replace(separator, "")
        if len(self._proven) == 1:
            return float(whole)
        raise ValueError(f"{cell} could mean {whole} or {value}; save the table without thousands separators")


def _proven_separators(cells: str) -> set[str]:
    """The separators that some cell can only have meant as decimal."""
    proven = set()
    for separator in ".,":
        not_three_digits_after = rf"\{separator}(?:\d\d?|\d{{4,}})\s*$"
        no_thousands_before = rf"(?:\d{{3}}|\b0)\{separator}\d+\s*$"
        if separator in cells and re.search(f"{not_three_digits_after}|{no_thousands_before}", cells, re.MULTILINE):
            proven.add(separator)
    return proven
