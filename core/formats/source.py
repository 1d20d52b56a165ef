"""A label file being read: its content in the form that a reader wants, and how far the reader has come."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from xml.parsers import expat

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.files import read_start

MAX_BYTES = 2**30
CUT_OFF = "the file seems to be cut off here; if it is whole, add a line break at its end"
_HEAD_BYTES = 2**14
# What Windows and spreadsheets save. Left to choose among all encodings, the library takes a few accents for others.
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251", "cp932", "gbk", "cp949"]
_DECIMALS = re.compile(r"\d\.(\d*)")
_LAST_NUMBER = re.compile(r"[\s,;|](-?\d+\.?\d*)$")
_BARE_AMPERSAND = re.compile(rb"&(?!#?\w+;|\0)")


class LabelError(FaceloupeError):
    """A label file that cannot be read."""


class Source:
    """A label file that is being read. `name` is its path from the root of its set, with forward slashes."""

    def __init__(self, path: str, name: str) -> None:
        self.path = path
        self.name = name
        self.position: int | str = ""  # a line number, or words such as "annotation 7"
        self._json: Any = None
        self._start, self._size = read_start(path, _HEAD_BYTES)
        if self._size > MAX_BYTES:
            raise self.error(f"a label file may be {MAX_BYTES >> 30} GB at most; split it")
        # Only for recognising. The ASCII in it shows whatever the encoding.
        self.head = self._start.decode("ascii", "ignore").replace("\0", "").strip()

    def error(self, cause: str) -> LabelError:
        """A failure that names this file and the position reached in it."""
        if isinstance(self.position, int):
            return LabelError(f"{self.path}, line {self.position}: {cause}")
        if self.position:
            return LabelError(f"{self.path}, {self.position}: {cause}")
        return LabelError(f"{self.path}: {cause}")

    @property
    def stem(self) -> str:
        """`name` without its suffix."""
        return self.name.rpartition(".")[0] or self.name

    def text(self) -> str:
        """The whole file, with plain newlines."""
        return _decoded(self._data()).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    def check_last_number(self, last_face: Sequence[float]) -> None:
        """Refuse a file that stops in the last y of its last face, x, y, x, y…, before that number's end."""
        if not last_face or self._data()[-1:] in b"\r\n":
            return
        tail = self.text()[-400:]
        last = _LAST_NUMBER.search(tail)
        *others, value = last_face
        if not last or float(last[1]) != value or len(others) < 5:
            return
        decimals = {len(digits) for digits in _DECIMALS.findall(tail[: last.start()])[-9:]}
        is_fixed_point = len(decimals) == 1 and tail.count(".") > 5 and min(decimals) > 1
        lost_decimals = is_fixed_point and len(last[1].partition(".")[2]) < min(decimals)
        heights = [y for y in others[1::2] if y == y] or [value]
        lost_digits = (
            "." not in last[1]
            and value < min(heights) / 2
            and min(heights) - value > 0.3 * (max(heights) - min(heights))
        )
        if lost_decimals or lost_digits or last[1].endswith("."):
            self.position = self.text().count("\n") + 1
            raise ValueError(CUT_OFF)

    def lines(self) -> Iterator[str]:
        """The lines that are not blank, stripped. `position` follows them."""
        for number, line in enumerate(self.text().split("\n"), 1):
            self.position = number
            line = line.strip()
            if line:
                yield line

    def json(self) -> Any:
        """The parsed document."""
        if self._json is None:
            try:
                self._json = json.loads(self.text())
            except json.JSONDecodeError as error:
                self.position = error.lineno
                raise ValueError(f"this is not valid JSON: {error.msg} (column {error.colno})") from error
            except RecursionError as error:
                raise ValueError("this JSON is nested too deeply to be labels") from error
        return self._json

    def has_json_key(self, key: str) -> bool:
        """Whether the file is a JSON object with this key."""
        return self.head.startswith("{") and '"' in self.head[:200] and key in self.json()

    def walk_xml(
        self, opened: Callable[[str, dict[str, str]], None], closed: Callable[[str], None], text: Callable[[str], None]
    ) -> None:
        """Call back for each XML element and its text, holding no tree. On a failure, `position` is its line."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.CharacterDataHandler = text
        parser.StartElementHandler = opened
        parser.EndElementHandler = closed
        parser.StartDoctypeDeclHandler = _refuse_doctype
        try:
            # dlib's tools leave the & in a file's name bare.
            parser.Parse(_BARE_AMPERSAND.sub(b"&amp;", self._data()), True)
        except expat.ExpatError as error:
            raise ValueError(f"this is not valid XML: {expat.ErrorString(error.code)}") from error
        finally:
            self.position = parser.CurrentLineNumber

    def _data(self) -> bytes:
        if self._size <= _HEAD_BYTES:
            return self._start
        return read_start(self.path, MAX_BYTES)[0]


def _decoded(data: bytes) -> str:
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):  # UTF-8 needs no guessing, and a set may have 100,000 files.
            return data.decode()
    import charset_normalizer

    text = charset_normalizer.from_bytes(data, threshold=1.0, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise ValueError("this is not text in a known encoding; save the file as UTF-8")
    return str(text)


def _refuse_doctype(*declaration: object) -> None:
    raise ValueError("a DOCTYPE is refused, since its entities can expand without bound; remove it")


def numbers(words: list[str]) -> list[float]:
    """Each word as a number. A comma in a word is a decimal comma."""
    try:
        return list(map(float, words))
    except ValueError:
        return [_number(word) for word in words]


def _number(word: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", word).replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"{word[:40]!r} is not a number") from None
