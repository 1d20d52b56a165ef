"""Finding copies and near-copies among pictures, by a digest of the pixels and a perceptual hash."""

import hashlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.media.images import read_image, to_grey

_THUMBNAIL = 64  # pixels a side
_FREQUENCIES = 16  # along each side, which makes 256 bits
_MOST_DIFFERING_BITS = 40  # unrelated pictures differ in about 128
_FLAT = 0.25  # the median coefficient of a picture with too little detail to be recognised by
_ORDERINGS = 32
_NEIGHBOURS = 4
_CHUNK = 16  # pictures; neighbouring frames of a video are quickest read by one thread
_READERS = 4  # threads, each of which holds a whole picture
# Mirroring a picture changes the sign of its odd horizontal frequencies.
_MIRRORED_BITS = np.tile(np.arange(1, _FREQUENCIES + 1) % 2, _FREQUENCIES).astype(np.uint8)


class Signature(NamedTuple):
    """What a picture is recognised by."""

    digest: str  # of its pixels
    pixels: int
    perceptual: bytes  # the signs of its low frequencies; empty for a flat picture


def signature_of(image: np.ndarray) -> Signature:
    """The signature of a decoded picture."""
    grey = np.ascontiguousarray(to_grey(image))
    digest = hashlib.sha256(grey.data).hexdigest()[:16]
    thumbnail = cv2.resize(grey, (_THUMBNAIL, _THUMBNAIL), interpolation=cv2.INTER_AREA)
    # The first row and column are left out, since borders and shading fill them.
    coefficients = cv2.dct(thumbnail.astype(np.float32))[1 : _FREQUENCIES + 1, 1 : _FREQUENCIES + 1]
    if np.median(np.abs(coefficients)) < _FLAT:
        return Signature(digest, grey.size, b"")
    return Signature(digest, grey.size, np.packbits(coefficients > 0).tobytes())


def read_signatures(root: Path, names: Sequence[str], progress: Reporter) -> dict[str, Signature]:
    """The signature of each picture that can be read."""
    chunks = [names[start : start + _CHUNK] for start in range(0, len(names), _CHUNK)]
    signatures: dict[str, Signature] = {}
    pool = ThreadPoolExecutor(_READERS)
    try:
        for done, found in enumerate(pool.map(partial(_read_chunk, root), chunks)):
            progress(Progress("Looking for copies", done / len(chunks)))
            signatures.update(found)
    finally:
        pool.shutdown(cancel_futures=True)
    return signatures


def near_pairs(hashes: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """Pairs of indices into distinct perceptual hashes whose pictures look the same, or as each other's mirror image.

    Comparing all pairs would take quadratic time. So the hashes are sorted by several samples of their bits, and each
    is compared with its next few neighbours.
    """
    if len(hashes) < 2:
        return
    bits = np.unpackbits(np.frombuffer(b"".join(hashes), np.uint8)).reshape(len(hashes), -1)
    bits = np.concatenate([bits, bits ^ _MIRRORED_BITS])
    words = np.packbits(bits, axis=1).view(np.uint64)
    for ordering in range(_ORDERINGS):
        sample = sorted(range(bits.shape[1]), key=lambda bit: hashlib.sha256(bytes([ordering, bit])).digest())[:32]
        keys = np.packbits(bits.take(sample, axis=1), axis=1).view(">u4")[:, 0]
        order = np.argsort(keys, kind="stable")
        in_order = words[order]
        owners = order % len(hashes)
        for step in range(1, _NEIGHBOURS + 1):
            differing = np.bitwise_count(in_order[step:] ^ in_order[:-step]).sum(axis=1)
            near = np.flatnonzero(differing <= _MOST_DIFFERING_BITS)
            yield from zip(owners[near].tolist(), owners[near + step].tolist(), strict=True)


def _read_chunk(root: Path, names: Sequence[str]) -> dict[str, Signature]:
    found = {}
    for name in names:
        try:
            status = (root / split_name(name)[0]).stat()
            version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            found[name] = _read(str(root / name), version)
        except (OSError, FaceloupeError):
            continue  # Whoever goes on to use the picture reports it.
    return found


@lru_cache(maxsize=200_000)
def _read(path: str, version: tuple[int, ...]) -> Signature:
    """A picture's signature, remembered for as long as its file keeps that `version`."""
    return signature_of(read_image(Path(path)))
