"""The pictures that must stay together, and dealing them into parts by chance."""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from faceloupe.core.base.files import read_start
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.dataset.copies import Signature, near_pairs, read_signatures

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
IDENTITY = "identity"  # the attribute, or the tag, that says who is shown

_CLIP_START = 2**20  # bytes that a video is known by


class Group(NamedTuple):
    """Pictures that must be on the same side of any split."""

    key: str  # follows the content, so it outlasts renaming, copying and adding pictures
    images: tuple[LabelledImage, ...]

    @property
    def split(self) -> str:
        """The part that any of the pictures is fixed in, if any. Of several, it is the one furthest from training."""
        fixed = {image.split for image in self.images}
        return next((split for split in reversed(SPLITS) if split in fixed), "")

    def draw(self, seed: int | str) -> float:
        """A number from 0 to 1 that is as good as random, and the same on every machine."""
        text = f"{seed}/{self.key}".encode(errors="surrogatepass")
        return int.from_bytes(hashlib.sha256(text).digest()[:6]) / 2**48


def group_pictures(labels: LabelSet, progress: Reporter = no_progress) -> list[Group]:
    """Group copies, near-copies, the frames of a clip and the pictures of one identity, in the order of `labels`.

    It decodes each picture, once in a process. One that cannot be read is a copy of no other.
    """
    images = labels.images
    signatures = read_signatures(labels.root, [image.file for image in images], progress)
    videos = {file for file, frame in (split_name(image.file) for image in images) if frame is not None}
    clip_keys = {file: _clip_key(labels.root, file) for file in videos}

    sets = _DisjointSets(len(images))
    first_with: dict[str | bytes, int] = {}
    keys = []
    for index, image in enumerate(images):
        signature = signatures.get(image.file)
        keys.append(_keys(image, signature, clip_keys))
        shared: list[str | bytes] = [key for *_, key in keys[-1]]
        if signature and signature.perceptual:
            shared.append(signature.perceptual)
        for key in shared:
            sets.join(index, first_with.setdefault(key, index))
    hashes = [key for key in first_with if isinstance(key, bytes)]
    for first, second in near_pairs(hashes):
        sets.join(first_with[hashes[first]], first_with[hashes[second]])

    groups = []
    for members in sets.members():
        *_, group_key = min(key for index in members for key in keys[index])
        groups.append(Group(group_key, tuple(images[index] for index in members)))
    return groups


def split_by_chance(groups: Sequence[Group], shares: Mapping[str, float], seed: int = 0) -> dict[str, str]:
    """Each picture's part. `shares` gives that of "validation", of "test" or of both, and "train" takes the rest.

    A group with a fixed part stays in it. Any other's part follows from its own content, so the shares are met only
    on average and nothing moves as the set grows. The exception is a set so small that a part would be empty: that
    part borrows a group.
    """
    parts = {split: shares[split] for split in (TEST, VALIDATION) if shares.get(split)}
    parts[TRAIN] = 1 - sum(parts.values())
    fixed = {index: group.split for index, group in enumerate(groups) if group.split}
    dealt = deal([group.draw(seed) for group in groups], parts, fixed)
    return {image.file: part for group, part in zip(groups, dealt, strict=True) for image in group.images}


def deal(draws: Sequence[float], shares: Mapping[str, float], fixed: Mapping[int, str]) -> list[str]:
    """The part that each draw falls in, unless it is `fixed` by its index. An empty part takes the nearest to spare."""
    names = list(shares)
    ends = list(accumulate(shares.values()))
    dealt = [fixed.get(index) or names[bisect_right(ends[:-1], draw)] for index, draw in enumerate(draws)]
    for name, end in zip(names, ends, strict=True):
        if name in dealt or shares[name] < 1e-9:
            continue
        crowded = {part for part in names if dealt.count(part) > 1}
        spare = [index for index, part in enumerate(dealt) if part in crowded and index not in fixed]
        if spare:
            middle = end - shares[name] / 2
            dealt[min(spare, key=lambda index: abs(draws[index] - middle))] = name
    return dealt


def identities(image: LabelledImage) -> set[str]:
    """Whom a picture shows, as far as its labels say."""
    named = [image.tags.get(IDENTITY), *(face.attributes.get(IDENTITY) for face in image.faces)]
    return {name.casefold() for name in named if name}


def _keys(
    image: LabelledImage, signature: Signature | None, clip_keys: Mapping[str, str]
) -> list[tuple[int, int, int, str]]:
    """The keys that tie a picture to others, each after its rank. A group is known by the first in rank.

    Among near-copies that is the largest picture, and then the one with the shortest name. It is most likely the
    original, so a copy that comes later does not move the group.
    """
    keys = [(0, 0, 0, f"identity {name}") for name in identities(image)]
    file, frame = split_name(image.file)
    if frame is not None:
        keys.append((1, 0, 0, clip_keys[file]))
    if signature:
        keys.append((2, -signature.pixels, len(image.file), f"pixels {signature.digest}"))
    return keys or [(3, 0, 0, f"name {image.file}")]


def _clip_key(root: Path, file: str) -> str:
    with suppress(OSError):
        start, _ = read_start(root / file, _CLIP_START)
        return f"clip {hashlib.sha256(start).hexdigest()[:16]}"
    return f"clip named {file}"


class _DisjointSets:
    """Union-find over the numbers up to `count`."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def join(self, first: int, second: int) -> None:
        self._parents[self._root(first)] = self._root(second)

    def members(self) -> Iterable[list[int]]:
        by_root = defaultdict(list)
        for index in range(len(self._parents)):
            by_root[self._root(index)].append(index)
        return by_root.values()

    def _root(self, index: int) -> int:
        parents = self._parents
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index
