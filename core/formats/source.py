"""A label file being read: its content in the form that a reader wants, and how far the reader has come."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.parsers import expat

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.files import read_start

MAX_BYTES = 2**30
_HEAD_BYTES = 2**14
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
        # Only for recognising. The ASCII in it shows whatever the encoding, so the reader can name that as the fault.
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
        data = self._data()
        try:
            return data.decode().removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError as error:
            self.position = data.count(b"\n", 0, error.start) + 1
            raise ValueError("this is not UTF-8 text; save the file as UTF-8") from error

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

    def walk_xml(self, opened: Callable[[str, dict[str, str]], None], closed: Callable[[str], None]) -> None:
        """Call `opened` and `closed` for each XML element, holding no tree. On a failure, `position` is its line."""
        parser = expat.ParserCreate()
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
        return float(word.replace(",", ".").replace("−", "-"))
    except ValueError:
        raise ValueError(f"{word[:40]!r} is not a number") from None
