"""Which picture a file holds, whatever its name, its times and its metadata."""

import hashlib
import os
import platform
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.picture_names import is_video, split_name
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.images import ImageError, fingerprint, read_stored

# A file's times advance in steps, so one that was written just now could be written again under the same stamp.
_SETTLING_NANOSECONDS = 20_000_000
_FILES_PER_TASK = 16
_THREADS = min(4, os.cpu_count() or 1)  # Each holds a decoded image.


class Identity(msgspec.Struct, frozen=True, gc=False, omit_defaults=True):
    """The fingerprints of a picture, and how it was turned to be shown."""

    content: str = ""  # of the file's bytes; empty if it could not be read
    size: int = -1  # of the file, in bytes
    pixels: str = ""  # of the pixels before EXIF rotation; empty until they have been decoded
    width: int = 0  # before EXIF rotation
    height: int = 0
    orientation: int = 1
    modified: int = 0  # nanoseconds; only where format 1 had no fingerprint

    def matches(self, other: "Identity") -> bool:
        """Whether two are of one picture. Where a file was never read, its size has to do."""
        if self.content and other.content:
            return self.content == other.content or (self.pixels == other.pixels and self.pixels != "")
        return self.size == other.size or self.size < 0 or other.size < 0


class Identities:
    """Finds the identities of a folder's pictures, and reads no file twice. Any thread may use it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unsaved = 0  # how many files were read since `save`
        self._by_file: dict[str, tuple[Stamp, Identity]] = {}
        self._by_content: dict[str, Identity] = {}  # those that have been decoded

    def load(self, directory: Path) -> None:
        """Take up what `save` kept on this computer, if anything."""
        with suppress(OSError, msgspec.DecodeError):
            saved = msgspec.json.decode(_cache_path(directory).read_bytes(), type=dict[str, tuple[Stamp, Identity]])
            self._by_file = saved | self._by_file

    def save(self, directory: Path) -> None:
        """Keep what is known for the next session. It can all be read again, so no failure matters."""
        self.unsaved = 0
        known = {file: value for file, value in self._by_file.copy().items() if file.isprintable()}
        if directory.is_dir():
            with suppress(OSError), replacing(_cache_path(directory), durable=False) as draft:
                draft.write_bytes(msgspec.json.encode(known))

    def learn(self, identities: Iterable[Identity]) -> None:
        """Note the pixels that files of known content have, which saves decoding them."""
        self._by_content.update({identity.content: identity for identity in identities if identity.pixels})

    def completed(self, identity: Identity) -> Identity:
        """An identity with its pixels, if a file of that content has been decoded."""
        return self._by_content.get(identity.content, identity)

    def last_known(self, file: str) -> Identity | None:
        """What a file held when it was last read, without looking at it."""
        known = self._by_file.get(file)
        return known[1] if known else None

    def of(self, file: str, *, decode: bool) -> Identity | None:
        """What a file holds now; None if it cannot be read. Without `decode`, its pixels may be left unknown."""
        stamp = stat_file(self.folder, file)
        if stamp is None:
            return None
        known = self._by_file.get(file)
        if known and known[0] == stamp:
            identity = known[1]
            if identity.pixels or not decode:
                return identity
        else:
            try:
                identity = Identity(fingerprint(f"{self.folder}/{file}"), stamp.size)
            except ImageError:
                return None
        identity = self.completed(identity)
        if decode and not identity.pixels:
            identity = self._decoded(file, identity)
            if stat_file(self.folder, file) != stamp:
                return None  # The two fingerprints may be of two pictures.
            self._by_content[identity.content] = identity
        if abs(time.time_ns() - stamp.status_changed) > _SETTLING_NANOSECONDS:
            self._by_file[file] = stamp, identity
            self.unsaved += 1
        return identity

    def compared_with(self, file: str, labelled: Iterable[Identity]) -> Identity | None:
        """What a file holds now, decoded only if its bytes cannot tell whether it is one of the `labelled` pictures."""
        identity = self.of(file, decode=False)
        if identity and not identity.pixels:
            for other in labelled:
                if other.pixels and other.content != identity.content:
                    return self.of(file, decode=True)
        return identity

    def decode_all(self, files: Sequence[str], text: str, progress: Reporter) -> dict[str, Identity]:
        """The whole identity of each of `files` that can be read, found on several threads."""

        def decode(start: int) -> list[tuple[str, Identity | None]]:
            return [(file, self.of(file, decode=True)) for file in files[start : start + _FILES_PER_TASK]]

        found = {}
        starts = range(0, len(files), _FILES_PER_TASK)
        pool = ThreadPoolExecutor(_THREADS)
        try:
            results = pool.map(decode, starts) if len(starts) > 1 else map(decode, starts)
            for start, pairs in zip(starts, results, strict=True):
                progress(Progress(text, start / len(files)))
                found.update({file: identity for file, identity in pairs if identity})
        finally:
            pool.shutdown(cancel_futures=True)  # `progress` raises to cancel.
        return found

    def _decoded(self, file: str, identity: Identity) -> Identity:
        """`identity` with its pixels. A video, a frame and a file that cannot be decoded are known by their bytes."""
        if not is_video(split_name(file)[0]):
            with suppress(ImageError):
                pixels, orientation = read_stored(f"{self.folder}/{file}")
                pixels = _one_channel_if_grey(pixels)
                digest = hashlib.sha256(str(pixels.shape).encode())
                digest.update(pixels.data)
                height, width = pixels.shape[:2]
                found = digest.hexdigest()[:16]
                return replace(identity, pixels=found, width=width, height=height, orientation=orientation)
        return replace(identity, pixels=identity.content)


def _one_channel_if_grey(pixels: np.ndarray) -> np.ndarray:
    """The same pixels in one channel, if all three are equal. Some formats, such as WebP, store grey as RGB."""
    if pixels.ndim == 2:
        return pixels
    # The middle row alone rules out most colour photos.
    is_grey = all((part[..., :2] == part[..., 1:]).all() for part in (pixels[len(pixels) // 2], pixels))
    return np.ascontiguousarray(pixels[..., 0]) if is_grey else pixels


def _cache_path(directory: Path) -> Path:
    """Stamps differ between computers, so each keeps a file of its own in a folder that they share."""
    computer = hashlib.sha256(os.fsencode(platform.node())).hexdigest()[:8]
    return directory / f"fingerprints-{computer}.json"
