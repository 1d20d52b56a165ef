"""Looking images up by the names that label files give them."""

import os
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from faceloupe.core.data.picture_names import is_video
from faceloupe.core.formats.builder import ANY_SUFFIX
from faceloupe.core.media.folders import is_image

_ROBOFLOW = re.compile(r"_(jpe?g|png|bmp|webp|tiff?|heic|avif)\.rf\.[0-9a-zA-Z]{8,}(?:\.\w+|\.\*)?$", re.IGNORECASE)
_FRAME = re.compile(
    r"(.+)/(\d+)(?:\.png|\.\*)?"
)  # An export writes a frame as an image in a folder named as its video.


class ImageIndex:
    """Looks images up by a name that may differ in letter case or in suffix, and frames by their video's."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)

    def candidates(self, name: str) -> list[str]:
        """The files that fit `name` best."""
        if name in self.files:
            return [name]
        stem = _stem(name)
        if stem in self.files:  # a.png.txt, where a.txt would have been ambiguous
            return [stem]
        alike = self._by_stem.get(fold_case(stem), [])
        if not alike:
            return self._otherwise_named(name)
        if len(alike) == 1:
            return alike
        same_but_for_case = [file for file in alike if fold_case(file) == fold_case(name)]
        same_but_for_suffix = [file for file in alike if _stem(file) == stem]
        return same_but_for_case or same_but_for_suffix or alike

    def in_any_folder(self, name: str) -> list[str]:
        """The files that have the base name of `name`."""
        frame = _FRAME.fullmatch(name)
        if frame and is_video(frame[1]):
            videos = self._videos_by_base_stem.get(fold_case(_stem(posixpath.basename(frame[1]))), [])
            return [f"{video}/{int(frame[2])}" for video in videos]
        base_name = posixpath.basename(name)
        files = self._by_base_stem.get(fold_case(_stem(base_name)), [])
        if not files and original_name(base_name) != base_name:
            return self._by_roboflow_name.get(_as_roboflow_spells(original_name(base_name)), [])
        return files

    def _otherwise_named(self, name: str) -> list[str]:
        """The frame, or the original of one of Roboflow's copies, that a name means."""
        frame = _FRAME.fullmatch(name)
        is_frame = frame and is_video(frame[1])
        if not is_frame and original_name(name) == name:
            return []
        up = 2 if is_frame else 1
        folder = [fold_case(part) for part in name.split("/")[:-up]]
        files = [file for file in self.in_any_folder(name) if list(map(fold_case, file.split("/")[:-up])) == folder]
        return [file for file in files if frame and file.startswith(f"{frame[1]}/")] or files

    @cached_property
    def _videos_by_base_stem(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for file in sorted(filter(is_video, self.files)):
            groups[fold_case(_stem(posixpath.basename(file)))].append(file)
        return groups

    @cached_property
    def _by_roboflow_name(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for file in sorted(self.files):
            groups[_as_roboflow_spells(posixpath.basename(file))].append(file)
        return groups

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for file in sorted(file for file in self.files if not is_video(file)):
            stem = file.rpartition(".")[0]
            groups[fold_case(stem)].append(file)
        return groups

    @cached_property
    def _by_base_stem(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = defaultdict(list)
        for stem, files in self._by_stem.items():
            groups[stem.rpartition("/")[2]] += files
        return groups


def index_near(root: Path, names: Iterable[str]) -> ImageIndex:
    """The images in the folders that `names`, which are relative to `root`, point into."""
    files = []
    parents = {posixpath.dirname(name) for name in names}
    for parent in parents | {posixpath.dirname(parent) for parent in parents if is_video(parent)}:
        try:
            listed = os.listdir(root / parent)  # noqa: PTH208 - a Path per file would be slow
        except OSError:
            continue
        files += [posixpath.join(parent, file) for file in listed if is_image(file) or is_video(file)]
    return ImageIndex(files)


def original_name(name: str) -> str:
    """The name that an image had before Roboflow renamed it, but for its punctuation; any other name itself."""
    return _ROBOFLOW.sub(r".\1", name)


def _as_roboflow_spells(name: str) -> str:
    return re.sub(r"[\W_]+", "", fold_case(name))


def fold_case(name: str) -> str:
    """A name as it is compared: Windows and macOS ignore letter case, and macOS stores accents apart from letters."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFKC", name).casefold()


def _stem(name: str) -> str:
    if name.endswith(ANY_SUFFIX) or is_image(name) or is_video(name):
        return name.rpartition(".")[0]
    return name
