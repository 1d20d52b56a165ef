"""What writers are given: the images to export, and a draft folder that becomes the export once it is whole."""

import os
import posixpath
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from faceloupe.core.base.files import read_start, write_new
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.media.headers import Header
from faceloupe.core.media.images import ImageError, read_header, read_image, write_image

IMAGES = "images"

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}
_LOSSY = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif")
_ESCAPES = {f"%{ord(character):02X}": character for character in '/&<>"'}
_CLIMBING = re.compile(r"^[/\\]|(?:^|[/\\])\.\.[/\\]" + ("|:" if os.name == "nt" else ""))
_NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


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


@dataclass(frozen=True)
class Draft:
    """Where an export is being written."""

    root: Path  # of the images
    folder: Path  # hidden, beside the export's place
    file_name: str | None  # of the label file; None for a folder that has copies of the images too
    suffix: str
    shared_stems: frozenset[str]  # in lower case: those that several of the images under `root` have


@dataclass
class Tally:
    """What did not go out as it was."""

    skipped: dict[str, str] = field(default_factory=dict)  # by file: a line for the user
    left_out: Counter[str] = field(default_factory=Counter)  # by a plural noun phrase
    converted: int = 0

    def add(self, other: "Tally") -> None:
        self.skipped |= other.skipped
        self.left_out += other.left_out
        self.converted += other.converted


class Output:
    """Names are relative to the folder in which the export's label files will lie."""

    def __init__(self, draft: Draft, parts: dict[str, list[LabelledImage]], progress: Reporter) -> None:
        self.parts = parts  # under "", or under "train" and "val"
        self.bundled = draft.file_name is None
        self.tally = Tally()
        self.notes: list[str] = []
        self._draft = draft
        self._made: set[str] = set()
        self._progress, self._done, self._due = progress, 0, 0.0

    def label_name(self, part: str) -> str:
        """The name of a part's label file, in a format that has one for many images."""
        name = self._draft.file_name
        return part_name(name, part) if name else (part or "annotations") + self._draft.suffix

    def each(self, images: Iterable[LabelledImage]) -> Iterator[Item]:
        """Those of the images that can be read. The others are skipped."""
        total, root = sum(map(len, self.parts.values())), str(self._draft.root)
        for image in images:
            if time.monotonic() > self._due:
                self._progress(Progress("Writing", self._done / total))
                self._due = time.monotonic() + 0.05
            self._done += 1
            try:
                header = read_header(_inside(root, image.file), whole=True)
            except ImageError as error:
                self.tally.skipped[image.file] = str(error)
            else:
                yield Item(image.file, header, image.faces)

    def fit_for_xml(self, images: Iterable[LabelledImage]) -> Iterator[LabelledImage]:
        """Those of the images whose names XML can hold. The others are skipped."""
        for image in images:
            if _NOT_IN_XML.search(image.file):
                self.tally.skipped[image.file] = f"{image.file!r}: XML cannot hold this name; rename the image"
            else:
                yield image

    def draft(self, name: str) -> Path:
        """Where to write the file `name`."""
        return Path(self._draft_path(name))

    def write(self, name: str, text: str) -> None:
        """Write a whole text file."""
        write_new(self._draft_path(name), text.encode(errors="surrogateescape"))

    @cached_property
    def image_folder(self) -> str:
        """The way from the label file to the folder that `located` names are relative to."""
        if self.bundled:
            return IMAGES
        try:
            return Path(os.path.relpath(self._draft.root.resolve(), self._draft.folder.parent.resolve())).as_posix()
        except ValueError:  # another drive
            return self._draft.root.resolve().as_posix()

    def located(self, items: Iterable[LabelledImage]) -> Iterator[tuple[Item, str]]:
        """Each item with its path under `image_folder`, copied there if the export is a folder."""
        if self.bundled:
            return ((item, name[len(IMAGES) + 1 :]) for item, name in self.copied(items, IMAGES))
        return ((item, item.file) for item in self.each(items))

    def path_to(self, name: str) -> str:
        """The way from the label file to an image that `located` named."""
        return name if self.image_folder == "." else f"{self.image_folder}/{name}"

    def copied(self, items: Iterable[LabelledImage], into: str, *, avoid: str = "") -> Iterator[tuple[Item, str]]:
        """Each item that could be copied into a folder, with its copy's name."""
        for item in self.each(items):
            if name := self.copy(item, into, avoid=avoid):
                yield item, name

    def copy(self, item: Item, into: str, *, avoid: str = "", tag: str = "") -> str | None:
        """Copy an image, as an upright JPEG or PNG if it is not one. No two copies share a stem.

        The characters in `avoid` are escaped. Returns the copy's name, or None if the image cannot be read.
        """
        stem, _, suffix = item.file.rpartition(".")
        if stem.casefold() in self._draft.shared_stems:
            stem = item.file
        portable = item.portable
        if not portable:
            suffix = "jpg" if item.file.lower().endswith(_LOSSY) else "png"
        name = f"{into}{'/' if into else ''}{escaped(stem, avoid)}{tag}.{suffix}"
        if portable:
            write_new(self._draft_path(name), read_start(f"{self._draft.root}/{item.file}", sys.maxsize)[0])
            return name
        try:
            write_image(self.draft(name), read_image(self._draft.root / item.file), durable=False)
        except ImageError as error:
            self.tally.skipped[item.file] = str(error)
            return None
        self.tally.converted += not tag
        return name

    def _draft_path(self, name: str) -> str:
        parent = name.rpartition("/")[0]
        if parent not in self._made:
            (self._draft.folder / parent).mkdir(parents=True, exist_ok=True)
            self._made.add(parent)
        return f"{self._draft.folder}/{name}"


def _inside(root: str, file: str) -> str:
    """An image's path. Copies are named after it, so one that climbs out of the folder would take them along."""
    if _CLIMBING.search(file):
        raise ImageError(file, "this image is outside the folder")
    return f"{root}/{file}"


def escaped(name: str, avoid: str) -> str:
    """`name` with these characters, which a tool cannot take in a file's name, written as in a URL."""
    for character in avoid:
        name = name.replace(character, f"%{ord(character):02X}")
    return name


def unescaped(name: str) -> str:
    """The name from which `escaped` made this one."""
    if "%" in name:
        for escape, character in _ESCAPES.items():
            name = name.replace(escape, character)
    return name


def part_name(file_name: str, part: str) -> str:
    """The name of a label file for one part of a split."""
    stem, suffix = posixpath.splitext(file_name)
    return f"{stem}-{part}{suffix}" if part else file_name
