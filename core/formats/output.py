"""What writers are given: the images to export, and a draft folder that becomes the export once it is whole."""

import os
import posixpath
import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from core.faces import Face
from core.folders import find_images
from core.headers import Header
from core.images import ImageError, read_image, write_image
from core.progress import Reporter, Step
from core.scheme import SCHEME

IMAGES = "images"

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}
_LOSSY = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif")
_ESCAPE = re.compile("%(2F|26|3C|3E|22)")
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_BOX_SIDE = 2.2  # eye distances of a frontal face: about forehead to chin
_MEAN_EXTENT = float(np.ptp(SCHEME.mean_shape, axis=0).max())


class Item(NamedTuple):
    """An image to export. It has no faces if a person said that it holds none."""

    file: str
    header: Header
    faces: tuple[Face, ...]

    @property
    def portable(self) -> bool:
        """Whether every tool shows this very file as we do."""
        kind = self.header.plain
        return bool(kind and self.header.orientation == 1 and self.file.lower().endswith(_SUFFIXES[kind]))


class Output:
    """Names are relative to the folder in which the export's label files will lie."""

    def __init__(
        self,
        root: Path,
        parts: dict[str, list[Item]],
        *,
        draft: Path,
        file_name: str | None,
        suffix: str,
        progress: Reporter,
    ) -> None:
        self.parts = parts  # under "", or under "train" and "val"
        self.bundled = file_name is None  # a folder with copies of the images, not a label file alone
        self.left_out: Counter[str] = Counter()  # by a plural noun phrase
        self.notes: list[str] = []
        self.skipped: dict[str, str] = {}  # by file: a line for the user
        self.converted = 0
        self._root, self._draft, self._file_name, self._suffix = root, draft, file_name, suffix
        self._made: set[str] = set()
        self._progress, self._done = progress, 0

    def label_name(self, part: str) -> str:
        """The name of a part's label file, in a format that has one for many images."""
        return part_name(self._file_name, part) if self._file_name else (part or "annotations") + self._suffix

    def each(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, with progress reported."""
        total = sum(map(len, self.parts.values()))
        for item in items:
            if self._done % (20 if self.bundled else 500) == 0 or (self.bundled and not item.portable):
                self._progress(Step("Writing", 0.3 + 0.7 * self._done / total))
            self._done += 1
            yield item

    def fit_for_xml(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items whose names XML can hold. The others are skipped."""
        for item in items:
            if _NOT_IN_XML.search(item.file):
                self.skipped[item.file] = f"{item.file!r}: XML cannot hold this name; rename the image"
            else:
                yield item

    def draft(self, name: str) -> Path:
        """Where to write the file `name`."""
        return Path(self._draft_path(name))

    def write(self, name: str, text: str) -> None:
        """Write a whole text file."""
        with open(self._draft_path(name), "xb") as file:  # noqa: PTH123 - Path objects are slow by the 100,000
            file.write(text.encode(errors="surrogateescape"))

    @cached_property
    def image_folder(self) -> str:
        """The way from the label file to the folder that `located` names are relative to."""
        if self.bundled:
            return IMAGES
        try:
            return Path(os.path.relpath(self._root.resolve(), self._draft.parent.resolve())).as_posix()
        except ValueError:  # another drive
            return self._root.resolve().as_posix()

    def located(self, items: Iterable[Item]) -> Iterator[tuple[Item, str]]:
        """Each item with its path under `image_folder`, copied there if the export is a folder."""
        if self.bundled:
            return ((item, name[len(IMAGES) + 1 :]) for item, name in self.copied(items, IMAGES))
        return ((item, item.file) for item in self.each(items))

    def path_to(self, name: str) -> str:
        """The way from the label file to an image that `located` named."""
        return name if self.image_folder == "." else f"{self.image_folder}/{name}"

    def copied(self, items: Iterable[Item], into: str, *, avoid: str = "") -> Iterator[tuple[Item, str]]:
        """Each item that could be copied into a folder, with its copy's name."""
        for item in self.each(items):
            if name := self.copy(item, into, avoid=avoid):
                yield item, name

    def copy(self, item: Item, into: str, *, avoid: str = "", tag: str = "") -> str | None:
        """Copy an image, as an upright JPEG or PNG if it is not one. No two copies share a stem.

        The characters in `avoid` are escaped. Returns the copy's name, or None if the image cannot be read.
        """
        stem, suffix = posixpath.splitext(item.file)
        if stem.casefold() in self._shared_stems:
            stem = item.file
        portable = item.portable
        if not portable:
            suffix = ".jpg" if suffix.lower() in _LOSSY else ".png"
        name = posixpath.join(into, escaped(stem, avoid) + tag + suffix)
        if portable:
            with open(f"{self._root}/{item.file}", "rb", 0) as image, open(self._draft_path(name), "xb") as copy:  # noqa: PTH123
                shutil.copyfileobj(image, copy)
            return name
        try:
            write_image(self.draft(name), read_image(self._root / item.file), durable=False)
        except ImageError as error:
            self.skipped[item.file] = str(error)
            return None
        self.converted += not tag
        return name

    @cached_property
    def _shared_stems(self) -> set[str]:
        stems = Counter(file.rpartition(".")[0].casefold() for file in find_images(self._root))
        return {stem for stem, count in stems.items() if count > 1}

    def _draft_path(self, name: str) -> str:
        parent = name.rpartition("/")[0]
        if parent not in self._made:
            (self._draft / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        return f"{self._draft}/{name}"


def escaped(name: str, avoid: str) -> str:
    """`name` with these characters, which a tool cannot take in a file's name, written as in a URL."""
    for character in avoid:
        name = name.replace(character, f"%{ord(character):02X}")
    return name


def unescaped(name: str) -> str:
    """The name from which `escaped` made this one."""
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), name)


def part_name(file_name: str, part: str) -> str:
    """The name of a label file for one part of a split."""
    stem, suffix = posixpath.splitext(file_name)
    return f"{stem}-{part}{suffix}" if part else file_name


def placed(face: Face, offset: float = 0.0) -> list[tuple[float, float, bool] | None]:
    """Each landmark's (x, y, occluded) in a format with this offset, to a thousandth of a pixel; None if absent."""
    return [
        (x, y, occluded) if x == x else None
        for (x, y), occluded in zip((face.points + offset).round(3).tolist(), face.occluded.tolist(), strict=True)
    ]


def box_around(points: Sequence[tuple[float, float, bool] | None], size: tuple[int, int]) -> tuple[float, ...]:
    """(left, top, width, height) of a square about the face, cut to the image, for formats that demand a box."""
    xs, ys, _ = zip(*filter(None, points), strict=True)
    half = max(max(xs) - min(xs), max(ys) - min(ys), 8.0) * _BOX_SIDE / _MEAN_EXTENT / 2
    x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    left, top = min(max(x - half, 0.0), size[0] - 1.0), min(max(y - half, 0.0), size[1] - 1.0)
    return left, top, max(min(x + half, size[0]) - left, 1.0), max(min(y + half, size[1]) - top, 1.0)
