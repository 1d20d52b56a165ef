"""Looking images up by the names that label files give them."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from faceloupe.core.formats.builder import ANY_SUFFIX
from faceloupe.core.media.folders import is_image


class ImageIndex:
    """Looks images up by a name that may differ in letter case or in suffix."""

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
        if len(alike) < 2:
            return alike
        same_but_for_case = [file for file in alike if fold_case(file) == fold_case(name)]
        same_but_for_suffix = [file for file in alike if _stem(file) == stem]
        return same_but_for_case or same_but_for_suffix or alike

    def in_any_folder(self, name: str) -> list[str]:
        """The files that have the base name of `name`."""
        stem = _stem(posixpath.basename(name))
        return self._by_base_stem.get(fold_case(stem), [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for file in sorted(self.files):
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
    for parent in {posixpath.dirname(name) for name in names}:
        try:
            listed = os.listdir(root / parent)  # noqa: PTH208 - a Path per file would be slow
        except OSError:
            continue
        files += [posixpath.join(parent, file) for file in listed if is_image(file)]
    return ImageIndex(files)


def fold_case(name: str) -> str:
    """A name as it is compared: Windows and macOS ignore letter case, and macOS stores accents apart from letters."""
    if name.isascii():
        return name.lower()
    return unicodedata.normalize("NFKC", name).casefold()


def _stem(name: str) -> str:
    if name.endswith(ANY_SUFFIX) or is_image(name):
        return name.rpartition(".")[0]
    return name
