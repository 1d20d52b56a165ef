"""Finding the images that a label file means, though it may have been written elsewhere, for copies of them."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.data.picture_names import split_name
from faceloupe.core.exchange.image_index import ImageIndex, fold_case, index_near
from faceloupe.core.formats.output import unescaped
from faceloupe.core.media.images import ImageError, read_preview, to_grey

SPLIT_NAME = r"(?:train|val|valid|validation|test)\d*"

# Turns an image's name in a label file into a path in the folder; empty if the rule does not apply to that name.
PathRule = Callable[[str], str]

_LABEL_FOLDER = re.compile(r"annot|label|landmark|points|pts|^gt$|^tem", re.IGNORECASE)
_IMAGE_FOLDER = re.compile(r"image|img|photo|jpe?g|picture", re.IGNORECASE)
_SAMPLE = 200  # names on which each rule is tried
_PICTURES_COMPARED = 3
_SAME_PICTURE = 4  # grey levels: the most by which two thumbnails of one picture differ on average


@dataclass(frozen=True)
class _PrefixChange:
    """The rule that drops or adds leading folders. One of the two is empty, and the other ends in a slash."""

    dropped: str
    added: str

    def __call__(self, name: str) -> str:
        if not name.startswith(self.dropped):
            return ""
        return self.added + name.removeprefix(self.dropped)


def find_image_root(root: Path, names: Sequence[str], label_stem: str) -> Path:
    """The folder that `names` are relative to: the label file's, `root`, or one where data sets usually put images."""
    celeba = "img_align_celeba" if "align" in label_stem else "img_celeba"
    subfolders = ["", "images", celeba, f"{celeba}/{celeba}", f"Img/{celeba}", "WFLW_images"]
    split = re.search(SPLIT_NAME, label_stem)
    if split:
        subfolders += split[0], f"images/{split[0]}", f"WIDER_{split[0]}/images"
    sample = _sample(names)
    for base in (root, root / "..", root / "../.."):
        for subfolder in subfolders:
            index = index_near(base / subfolder, sample)
            if any(index.candidates(name) for name in sample):
                return base / subfolder
    # The names may be relative to a folder beside the label file, as in a table that lost its `image_folder`.
    return _only_folder_with(sample[:20], _subfolders(root)) or root


def names_beside(root: Path, names: Sequence[str]) -> dict[str, str]:
    """Other names for the images of label files that lie apart from them, as in `annot/` beside `images/`."""
    by_folder = defaultdict(list)
    for name in names:
        folder, _, base_name = name.rpartition("/")
        by_folder[folder].append(base_name)
    renamed: dict[str, str] = {}
    for folder, base_names in by_folder.items():
        here = root / folder
        if not _LABEL_FOLDER.search(here.absolute().name) or _only_folder_with(base_names[:5], [here]):
            continue
        above = Path(os.path.normpath(here / ".."))
        beside = [each for each in (above, *_subfolders(above)) if each.name != "labels"]  # LaPa has masks in that.
        usual = [each for each in beside if _IMAGE_FOLDER.search(each.name)]
        found = _only_folder_with(base_names[:5], usual) or _only_folder_with(base_names[:5], beside)
        if found:
            way = Path(os.path.relpath(found, root)).as_posix()
            renamed |= {posixpath.join(folder, name): posixpath.normpath(f"{way}/{name}") for name in base_names}
    return renamed


def _subfolders(folder: Path) -> list[Path]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [folder / entry.name for entry in entries if entry.is_dir() and entry.name[0] != "."][:100]
    return []


def _only_folder_with(names: Sequence[str], folders: Sequence[Path]) -> Path | None:
    """The one folder among these in which most of the names find an image."""
    holding = []
    for folder in folders:
        index = index_near(folder, names)
        if 2 * sum(bool(index.candidates(name)) for name in names) > len(names):
            holding.append(folder)
    return holding[0] if len(holding) == 1 else None


def choose_path_rule(names: Sequence[str], root: Path, *, folder: Path, index: ImageIndex) -> PathRule:
    """The rule that turns `names`, which are relative to `root`, into the paths in `folder` that `index` holds.

    Names are tried relative to the label file, then to the folder, then with a prefix changed. One rule serves the
    whole file, so the labels of a missing a/1.jpg never land on b/1.jpg. Raises ValueError if two fit equally well.
    """
    in_place = _in_place(root, folder)
    if all(index.candidates(in_place(name)) for name in _sample(names)):
        return in_place

    trial = _RuleTrial(names, root, folder=folder, index=index)
    if trial.score(_unchanged) > trial.hits(in_place):
        return _unchanged
    if trial.hits(in_place):
        return in_place

    scores = {rule: trial.score(rule) for rule in _prefix_rules(trial.sample, folder, index)}
    best_score = max(scores.values())
    if not best_score:
        return in_place
    best_rules = [rule for rule, score in scores.items() if score == best_score]
    outcomes = [trial.outcome(rule) for rule in best_rules]
    if any(outcome != outcomes[0] for outcome in outcomes):
        raise ValueError(
            "its paths fit this folder's images in more than one way; "
            "put the label file where its paths lead to them, and import it from there"
        )
    return best_rules[0]


class _RuleTrial:
    """Tries path rules on a sample of a label file's names."""

    def __init__(self, names: Sequence[str], root: Path, *, folder: Path, index: ImageIndex) -> None:
        self._root = root
        self._folder = folder
        self._index = index
        self.sample = _sample(names)
        if 2 * sum(map(self._in_folder, self.sample)) < len(self.sample):
            # The folder holds a small part of a large set, which an even sample could miss.
            self.sample = _sample(list(filter(self._in_folder, names)))
        self._their_index = index_near(root, self.sample)

    def outcome(self, rule: PathRule) -> list[list[str]]:
        """The folder's images that fit each name of the sample."""
        return [self._index.candidates(rule(name)) for name in self.sample]

    def hits(self, rule: PathRule) -> int:
        """How many names of the sample find an image."""
        return sum(map(bool, self.outcome(rule)))

    def score(self, rule: PathRule) -> int:
        """`hits`, or 0 if the label file's own images are at hand and are other pictures than the rule would label."""
        pairs: list[tuple[Path, Path]] = []
        for name, ours in zip(self.sample, self.outcome(rule), strict=True):
            theirs = self._their_index.candidates(name)
            if theirs and ours and len(pairs) < _PICTURES_COMPARED:
                pairs.append((self._root / theirs[0], self._folder / ours[0]))
        if pairs and not any(_same_picture(*pair) for pair in pairs):
            return 0
        return self.hits(rule)

    def _in_folder(self, name: str) -> bool:
        return bool(self._index.in_any_folder(unescaped(name)))


def _sample(names: Sequence[str]) -> Sequence[str]:
    return names[:: len(names) // _SAMPLE + 1]


def _unchanged(name: str) -> str:
    return name


def _in_place(root: Path, folder: Path) -> PathRule:
    """The rule that takes names to lead from `root` to the folder's own images."""

    @lru_cache(maxsize=4096)
    def prefix_in_folder(parent: str) -> str:
        # As spelled first, since a linked subfolder is listed under the link's name.
        for resolve in (os.path.abspath, os.path.realpath):
            path = Path(resolve(root / parent))
            top = resolve(folder)
            if path.is_relative_to(top):
                return _as_prefix(path.relative_to(top).parts)
        return "../"

    def rule(name: str) -> str:
        parent, slash, base_name = name.rpartition("/")
        return prefix_in_folder(parent + slash) + base_name

    return rule


def _prefix_rules(sample: Sequence[str], folder: Path, index: ImageIndex) -> Sequence[PathRule]:
    """The rules worth trying for names that were written for another layout of the images."""
    changes = _likely_prefix_changes(sample, index)
    # Labels of a/ and b/, imported into a folder called a, are those of a/, even if b/ fits more of its names.
    folder_name = fold_case(folder.resolve().name)
    same_folder = [change for change in changes if fold_case(posixpath.basename(change.dropped[:-1])) == folder_name]
    if same_folder:
        return same_folder
    return [*changes, _without_export_folders(1), _without_export_folders(2), _by_base_name(index)]


def _likely_prefix_changes(sample: Sequence[str], index: ImageIndex) -> list[_PrefixChange]:
    votes: Counter[_PrefixChange] = Counter()
    for name in sample:
        for file in index.in_any_folder(name)[:200]:
            theirs = name.split("/")[:-1]
            ours = file.split("/")[:-1]
            while theirs and ours and fold_case(theirs[-1]) == fold_case(ours[-1]):
                theirs.pop()
                ours.pop()
            if bool(theirs) != bool(ours):
                votes[_PrefixChange(dropped=_as_prefix(theirs), added=_as_prefix(ours))] += 1
    return [change for change, _ in votes.most_common(20)]


def _as_prefix(folders: Sequence[str]) -> str:
    return "".join(f"{folder}/" for folder in folders)


def _without_export_folders(depth: int) -> PathRule:
    """The rule that drops the folders, such as train/images/, into which an export sorts its copies."""
    folders = re.compile(rf"^(?:\.\./)*(?:(?:{SPLIT_NAME}|images|labels)/){{0,{depth}}}")
    return lambda name: unescaped(folders.sub("", name, count=1))


def _by_base_name(index: ImageIndex) -> PathRule:
    """The rule for tools that keep only the file's own name."""

    def rule(name: str) -> str:
        files = index.in_any_folder(name)
        if "/" in split_name(name)[0] or len(files) != 1:
            return ""
        return files[0]

    return rule


def _same_picture(first: Path, second: Path) -> bool:
    """Whether two files show one picture, perhaps in different formats. In doubt they do."""
    try:
        difference = cv2.absdiff(_thumbnail(first), _thumbnail(second))
    except ImageError:
        return True
    return bool(np.mean(difference) < _SAME_PICTURE)


def _thumbnail(path: Path) -> np.ndarray:
    preview = read_preview(path, 128)[0]
    return cv2.resize(to_grey(preview), (16, 16), interpolation=cv2.INTER_AREA)
