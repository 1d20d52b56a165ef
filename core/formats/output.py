"""What writers write to: the label files of an export, and the copies of its images."""

import os
import posixpath
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.files import read_start, write_new
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.boxes import face_box
from faceloupe.core.formats.csv_writer import path_from
from faceloupe.core.media.headers import Header
from faceloupe.core.media.images import ImageError, read_header, read_image, write_image
from faceloupe.core.outputs.folders import Manifest
from faceloupe.core.outputs.protected import digest, file_digest

IMAGES = "images"

_SUFFIXES = {"JPEG": (".jpg", ".jpeg"), "PNG": (".png",)}
_LOSSY = (".jpg", ".jpeg", ".jpe", ".jfif", ".heic", ".heif", ".avif")
_ESCAPES = {f"%{ord(character):02X}": character for character in '/&<>"'}
_LEAVES_FOLDER = re.compile(r"^[/\\]|(?:^|[/\\])\.\.[/\\]" + ("|:" if os.name == "nt" else ""))
NOT_IN_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")
_GREY = 114  # what YOLO pads with
_PROGRESS_INTERVAL = 0.05  # seconds


class ExportImage(NamedTuple):
    """An image to export."""

    file: str
    header: Header
    faces: tuple[Face, ...]
    ignored: tuple[Box, ...]
    tags: Mapping[str, str]

    @property
    def no_face(self) -> bool:
        return not (self.faces or self.ignored)

    @property
    def portable(self) -> bool:
        """Whether every tool shows this very file as we do."""
        kind = self.header.plain
        if not kind or self.header.orientation != 1:
            return False
        return self.file.lower().endswith(_SUFFIXES[kind])


@dataclass(frozen=True, kw_only=True)
class ExportJob:
    """What all the parts of one export share. It pickles, so that workers can write parts."""

    root: Path  # of the images
    scheme: Scheme
    draft_folder: Path  # hidden, beside the export's destination
    file_name: str | None  # of the label file; None for a folder that has copies of the images too
    suffix: str
    shared_stems: frozenset[str]  # in lower case: those that several of the images under `root` have
    covers_ignored: bool  # The format would take ignore regions for background.


@dataclass
class Tally:
    """A record of the files written, and of what could not be exported as it was."""

    skipped: dict[str, str] = field(default_factory=dict)  # by file: a line for the user
    left_out: Counter[str] = field(default_factory=Counter)  # by a plural noun phrase
    converted: int = 0
    written: Manifest = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        """Take in the record of another part of the export."""
        self.skipped |= other.skipped
        self.left_out += other.left_out
        self.converted += other.converted
        self.written |= other.written


class Output:
    """An export that is being written. Names are relative to the folder in which its label files will lie."""

    def __init__(self, job: ExportJob, splits: dict[str, list[LabelledImage]], progress: Reporter) -> None:
        self.scheme = job.scheme
        self.splits = splits  # under "", or under "train" and "val"
        self.includes_images = job.file_name is None
        self.tally = Tally()
        self.notes: list[str] = []
        self._job = job
        self._made_folders: set[str] = set()
        self._progress = progress
        self._images_done = 0
        self._next_report = 0.0

    @cached_property
    def copies_folder(self) -> str:
        """Where copies of images go. A lone label file has one for those that the other tool could not read."""
        if self._job.file_name is None:
            return IMAGES
        return escaped(posixpath.splitext(self._job.file_name)[0], '&<>"') + "-images"

    def label_name(self, split: str, *, stem: str = "annotations") -> str:
        """The name of a split's label file, in a format that has one for many images."""
        if self._job.file_name:
            return split_file_name(self._job.file_name, split)
        return (split or stem) + self._job.suffix

    def readable(self, images: Iterable[LabelledImage]) -> Iterator[ExportImage]:
        """Those of the images that can be read. The others are skipped."""
        total = sum(map(len, self.splits.values()))
        root = str(self._job.root)
        for image in images:
            if time.monotonic() > self._next_report:
                self._progress(Progress("Writing", self._images_done / total))
                self._next_report = time.monotonic() + _PROGRESS_INTERVAL
            self._images_done += 1
            try:
                header = read_header(_path_inside(root, image.file), whole=True)
            except ImageError as error:
                self.tally.skipped[image.file] = str(error)
            else:
                yield ExportImage(image.file, header, image.faces, image.ignored, image.tags)

    def fit_for_xml(self, images: Iterable[LabelledImage]) -> Iterator[LabelledImage]:
        """Those of the images whose names XML, or a line of text, can hold. The others are skipped."""
        for image in images:
            if NOT_IN_XML.search(image.file):
                self.tally.skipped[image.file] = f"{image.file!r}: this format cannot hold the name; rename the image"
            else:
                yield image

    def _draft_path(self, name: str) -> str:
        """Where to write the file `name`. Its folder is made."""
        parent = name.rpartition("/")[0]
        if parent not in self._made_folders:
            (self._job.draft_folder / parent).mkdir(parents=True, exist_ok=True)
            self._made_folders.add(parent)
        return f"{self._job.draft_folder}/{name}"

    def write(self, name: str, text: str) -> None:
        """Write a whole text file."""
        self._write_bytes(name, text.encode(errors="surrogateescape"))

    def _write_bytes(self, name: str, data: bytes) -> None:
        write_new(self._draft_path(name), data)
        self.tally.written[name] = digest(data)

    @cached_property
    def image_folder(self) -> str:
        """The path from the label file to the folder that `located` names are relative to."""
        return IMAGES if self.includes_images else self.source_folder

    @property
    def source_folder(self) -> str:
        """The path from the label file to the labelled folder."""
        beside = self._job.draft_folder if self.includes_images else self._job.draft_folder.parent
        return path_from(beside, self._job.root)

    def frame_count(self, file: str) -> int:
        """How many frames one of the folder's videos has."""
        from faceloupe.core.media.video import frame_count  # Late, since it loads the video codecs.

        return frame_count(self._job.root / file)

    def located(
        self, images: Iterable[LabelledImage], *, frames_as_images: bool = True
    ) -> Iterator[tuple[ExportImage, str]]:
        """Each readable image with its path from `image_folder`. It is copied if it is a frame, or into a folder."""
        if self.includes_images:
            for image, name in self.copied(images, IMAGES):
                yield image, name.removeprefix(f"{IMAGES}/")
            return
        for image in self.readable(images):
            if not frames_as_images or split_name(image.file)[1] is None:
                yield image, image.file
            elif copy := self.copy(image, self.copies_folder):
                yield image, posixpath.normpath(f"{self._way_back}/{copy}")

    @cached_property
    def _way_back(self) -> str:
        return path_from(self._job.root, self._job.draft_folder.parent)

    def path_to(self, name: str) -> str:
        """The path from the label file to an image that `located` named."""
        if self.image_folder == ".":
            return name
        if name.startswith(f"{self._way_back}/{self.copies_folder}/"):
            return name.removeprefix(f"{self._way_back}/")
        return f"{self.image_folder}/{name}"

    def copied(
        self, images: Iterable[LabelledImage], into: str, *, avoid: str = ""
    ) -> Iterator[tuple[ExportImage, str]]:
        """Each image that could be copied into a folder, with its copy's name."""
        for image in self.readable(images):
            name = self.copy(image, into, avoid=avoid)
            if name:
                yield image, name

    def copy(self, image: ExportImage, into: str, *, avoid: str = "", tag: str = "") -> str | None:
        """Copy an image, as an upright JPEG or PNG if it is not one. No two copies share a stem.

        The characters in `avoid` are escaped, and `tag` ends the stem of a further copy of the same image.
        Returns the copy's name, or None if the image cannot be read.
        """
        stem, _, suffix = image.file.rpartition(".")
        if stem.casefold() in self._job.shared_stems or "/" in suffix:  # The second is a frame.
            stem = image.file
        covered = image.ignored if self._job.covers_ignored else ()
        portable = image.portable and not covered
        if not portable:
            suffix = "jpg" if image.file.lower().endswith(_LOSSY) else "png"
        name = f"{escaped(stem, avoid)}{tag}.{suffix}"
        if into:
            name = f"{into}/{name}"
        if portable:
            data, _ = read_start(f"{self._job.root}/{image.file}", sys.maxsize)
            self._write_bytes(name, data)
            return name
        try:
            pixels = read_image(self._job.root / image.file)
            if covered:
                pixels = _greyed_out(pixels, image, self.scheme)
            copy = Path(self._draft_path(name))
            write_image(copy, pixels, durable=False)
            self.tally.written[name] = file_digest(copy)
        except ImageError as error:
            self.tally.skipped[image.file] = str(error)
            return None
        if covered:
            self.tally.left_out["ignore regions, which are greyed out in the copies instead"] += len(covered)
        elif not tag:
            self.tally.converted += 1
        return name


def _greyed_out(pixels: np.ndarray, image: ExportImage, scheme: Scheme) -> np.ndarray:
    """An image with its ignore regions in plain grey, but for the faces that are labelled in them."""

    def area(box: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (max(0, round(edge)) for edge in box)
        return slice(top, bottom + 1), slice(left, right + 1)

    covered = pixels.copy()
    for region in image.ignored:
        covered[area(region)] = _GREY
    for face in image.faces:
        kept = area(face.box or face_box(face.points, scheme))
        covered[kept] = pixels[kept]
    return covered


def _path_inside(root: str, file: str) -> str:
    """An image's path. Copies are named after it, so one that leaves the folder would take them along."""
    if _LEAVES_FOLDER.search(file):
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


def split_file_name(file_name: str, split: str) -> str:
    """The name of the label file for one split, such as "train"."""
    if not split:
        return file_name
    stem, suffix = posixpath.splitext(file_name)
    return f"{stem}-{split}{suffix}"
