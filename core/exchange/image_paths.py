"""Finding the images that a label file means, though it may have been written elsewhere, for copies of them."""

import os
import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.formats.builder import ANY_SUFFIX
from faceloupe.core.formats.output import unescaped
from faceloupe.core.media.folders import is_image
from faceloupe.core.media.images import ImageError, read_preview, to_grey

SPLIT_NAME = r"(?:train|val|valid|validation|test)\d*"

Renaming = Callable[[str], str]

_SAMPLE = 200  # names on which each way of renaming is tried


def _fold(name: str) -> str:
    """Windows and macOS ignore letter case, and macOS stores accents apart from their letters."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFKC", name).casefold()


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(ANY_SUFFIX) or is_image(name) else name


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
        alike = self._by_stem.get(_fold(stem), [])
        if len(alike) < 2:
            return alike
        return (
            [file for file in alike if _fold(file) == _fold(name)]
            or [file for file in alike if _stem(file) == stem]
            or alike
        )

    def named(self, name: str) -> list[str]:
        """The files, in any folder, with the last part of `name`."""
        return self._by_last_part.get(_fold(_stem(posixpath.basename(name))), [])

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        return self._grouped(lambda file: file)

    @cached_property
    def _by_last_part(self) -> dict[str, list[str]]:
        return self._grouped(lambda file: file.rpartition("/")[2])

    def _grouped(self, part: Renaming) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for file in sorted(self.files):
            groups[_fold(part(file).rpartition(".")[0])].append(file)
        return groups


def images_beside(root: Path, names: Iterable[str]) -> ImageIndex:
    """The images in the folders that `names` point into."""
    files = []
    for parent in {posixpath.dirname(name) for name in names}:
        try:
            files += [posixpath.join(parent, file) for file in os.listdir(root / parent) if is_image(file)]  # noqa: PTH208
        except OSError:
            continue
    return ImageIndex(files)


def likely_root(root: Path, names: Sequence[str], label_stem: str) -> Path:
    """Where the images are: beside the labels, or in one of the places that data sets usually put them."""
    sample = _sample(names)
    split = re.search(SPLIT_NAME, label_stem)
    celeba = "img_align_celeba" if "align" in label_stem else "img_celeba"
    inner = ["", "images", celeba, f"Img/{celeba}", *([split[0], f"images/{split[0]}"] if split else [])]
    for candidate in (base / part for base in (root, root / "..") for part in inner):
        index = images_beside(candidate, sample)
        if any(index.candidates(name) for name in sample):
            return candidate
    return root


def renaming_into(folder: Path, index: ImageIndex, root: Path, names: Sequence[str]) -> Renaming:
    """The one rule that turns the names, which are relative to `root`, into paths in `folder`.

    One rule serves the whole file, so the labels of a missing a/1.jpg never land on b/1.jpg.
    """
    sample = _sample(names)

    def hits(rename: Renaming) -> int:
        return sum(bool(index.candidates(rename(name))) for name in sample)

    def shows_the_same(rename: Renaming) -> bool:
        """False if the file's own images are at hand and are other pictures than those that it would label."""
        pairs = [(own.candidates(name), index.candidates(rename(name))) for name in sample]
        pairs = [(theirs, ours) for theirs, ours in pairs if theirs and ours][:3]
        return not pairs or any(_look_alike(root / theirs[0], folder / ours[0]) for theirs, ours in pairs)

    in_place = _in_place(root, folder)
    if hits(in_place) == len(sample):
        return in_place
    if 2 * sum(bool(index.named(unescaped(name))) for name in sample) < len(sample):
        # The folder holds a small part of a large set, which an even sample could miss.
        sample = _sample([name for name in names if index.named(unescaped(name))])
    own = images_beside(root, sample)
    plain = [in_place, *filter(shows_the_same, [lambda name: name])]
    if hits(best := max(plain, key=hits)):
        return best
    moves = _moves(index, sample)
    here = _fold(folder.resolve().name)
    # Labels of a/ and b/, imported into a folder called a, are those of a/, even if b/ fits more of its names.
    homely = [move for move in moves if _fold(posixpath.basename(move[0][:-1])) == here]
    rules = [_moved(*move) for move in homely or moves]
    if not homely:
        rules += [_out_of_data_set(1), _out_of_data_set(2), _by_last_part(index)]
    scored = [(count, rule) for rule in rules if (count := hits(rule)) and shows_the_same(rule)]
    most = max((count for count, _ in scored), default=0)
    winners = [rule for count, rule in scored if count == most]
    outcomes = {tuple(tuple(index.candidates(rule(name))) for name in sample) for rule in winners}
    if len(outcomes) > 1:
        raise ValueError(
            "its paths fit this folder's images in more than one way; "
            "put the label file where its paths lead to them, and import it from there"
        )
    return winners[0] if winners else in_place


def _sample(names: Sequence[str]) -> Sequence[str]:
    return names[:: len(names) // _SAMPLE + 1]


def _in_place(root: Path, folder: Path) -> Renaming:
    @lru_cache(maxsize=4096)
    def prefix(parent: str) -> str:
        # As spelled first, since a linked subfolder is listed under the link's name.
        for resolve in (os.path.abspath, os.path.realpath):
            place, top = Path(resolve(root / parent)), resolve(folder)
            if place.is_relative_to(top):
                return "".join(f"{part}/" for part in place.relative_to(top).parts)
        return "../"

    def rename(name: str) -> str:
        parent, slash, last = name.rpartition("/")
        return prefix(parent + slash) + last

    return rename


def _moves(index: ImageIndex, sample: Sequence[str]) -> list[tuple[str, str]]:
    """The likeliest (prefix to drop, prefix to add). One of each pair is empty."""
    votes: Counter[tuple[str, str]] = Counter()
    for name in sample:
        for file in index.named(name)[:200]:
            theirs, ours = name.split("/")[:-1], file.split("/")[:-1]
            while theirs and ours and _fold(theirs[-1]) == _fold(ours[-1]):
                del theirs[-1], ours[-1]
            if bool(theirs) != bool(ours):
                votes["".join(f"{part}/" for part in theirs), "".join(f"{part}/" for part in ours)] += 1
    return [move for move, _ in votes.most_common(20)]


def _moved(drop: str, add: str) -> Renaming:
    return lambda name: add + name[len(drop) :] if name.startswith(drop) else ""


def _out_of_data_set(depth: int) -> Renaming:
    """Undoes the folders, such as train/images/, into which an export sorts its copies."""
    folders = re.compile(rf"^(?:\.\./)*(?:(?:{SPLIT_NAME}|images)/){{0,{depth}}}")
    return lambda name: unescaped(folders.sub("", name, count=1))


def _by_last_part(index: ImageIndex) -> Renaming:
    """For tools that keep only the file's own name."""
    return lambda name: files[0] if "/" not in name and len(files := index.named(name)) == 1 else ""


def _look_alike(first: Path, second: Path) -> bool:
    """Whether two files show one picture, perhaps in different formats. In doubt they do."""
    try:
        small = [
            cv2.resize(to_grey(read_preview(path, 128)[0]), (16, 16), interpolation=cv2.INTER_AREA)
            for path in (first, second)
        ]
    except ImageError:
        return True
    return bool(np.mean(cv2.absdiff(*small)) < 4)
