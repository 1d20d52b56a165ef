"""Where a folder's labels are kept, and where else labels of its images may be."""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from faceloupe.core.base.atomic import replacing
from faceloupe.core.labels import label_files

DIRECTORY = ".faceloupe"

_ID = "id"  # a file with a random word, by which a folder is known again under another path


class Fallback(NamedTuple):
    """A directory among the user's own data with labels that could not be written into `folder`."""

    directory: Path
    folder: Path


class OpenFolder:
    """A folder that is followed when it is renamed. Windows lets nobody rename one whose files are open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    def hold(self) -> None:
        """Start following the folder."""
        self.release()
        with suppress(OSError):
            self._descriptor = os.open(self.path, os.O_RDONLY)

    def follow(self) -> bool:
        """Bring `path` up to date, and return whether it has changed."""
        if self._descriptor is None:
            return False
        with suppress(OSError):
            now = _path_of(self._descriptor)
            if now != self.path and os.path.samestat(now.stat(), os.fstat(self._descriptor)):
                self.path = now
                return True
        return False

    def release(self) -> None:
        """Stop following the folder."""
        if self._descriptor is not None:
            os.close(self._descriptor)
        self._descriptor = None


def fallback_directory(folder: Path) -> Path:
    """The directory among the user's own data for labels that cannot be written into `folder`."""
    return _fallback_root() / hashlib.sha256(os.fsencode(folder)).hexdigest()[:16]


def make_fallback_directory(folder: Path, folder_id: str = "") -> Path:
    """Make `fallback_directory`, with notes in it that say which folder it is for."""
    directory = fallback_directory(folder)
    if folder_id:  # Another folder may have had the same path.
        directory = directory.with_name(f"{directory.name}-{folder_id}")
    for name, note in ((_ID, bytes.fromhex(folder_id)), ("folder", os.fsencode(folder))):
        if note and not (directory / name).exists():
            with replacing(directory / name) as draft:
                draft.write_bytes(note)
    return directory


def writable_directory(folder: Path) -> Path:
    """The folder's own directory if we can write there, else the fallback one. It is made if need be."""
    directory = folder / DIRECTORY
    try:
        directory.mkdir(exist_ok=True)
        labels = directory / label_files.SUBDIRECTORY
        # Only trying tells. Not with `tempfile`, which on Windows goes on trying for ever where it may not write.
        probe = (labels if labels.is_dir() else directory) / f".{secrets.token_hex(6)}.probe"
        probe.touch()
        probe.unlink()
    except FileNotFoundError:
        raise
    except OSError:
        return make_fallback_directory(folder)
    return directory


def read_id(directory: Path) -> str:
    """The id of the folder that a directory holds labels for; empty if it has none."""
    try:
        return (directory / _ID).read_bytes()[:8].hex()
    except OSError:
        return ""


def make_id(directory: Path) -> str:
    """The id in a folder's own directory, which is drawn now if there is none and there is room."""
    if not read_id(directory):
        with suppress(OSError), replacing(directory / _ID, durable=False) as draft:
            draft.write_text(secrets.token_urlsafe(6), encoding="ascii")
    return read_id(directory)


def fallbacks() -> list[Fallback]:
    """Every fallback directory of this user."""
    notes = _fallback_root().glob("*/folder")
    return [Fallback(note.parent, Path(os.fsdecode(note.read_bytes()))) for note in notes]


def labelled_subfolders(folder: Path, files: Iterable[str]) -> Iterator[str]:
    """The subfolders that lead to `files` and have labels of their own, each with a slash at its end."""
    subfolders: set[str] = set()
    for subfolder in {file.rpartition("/")[0] for file in files}:
        while subfolder and subfolder not in subfolders:
            subfolders.add(subfolder)
            subfolder = subfolder.rpartition("/")[0]
    for subfolder in sorted(subfolders):
        if os.access(f"{folder}/{subfolder}/{DIRECTORY}", os.R_OK):
            yield f"{subfolder}/"


def prefix_between(outer: Path, inner: Path) -> str:
    """The start that the names of `inner`'s pictures have from `outer`; empty unless it is inside."""
    if not inner.is_relative_to(outer):
        return ""
    return "".join(f"{part}/" for part in inner.relative_to(outer).parts)


def _fallback_root() -> Path:
    return platformdirs.user_data_path("faceloupe", appauthor=False) / "labels"


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        return Path(os.fsdecode(fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0")))
    return Path(f"/proc/self/fd/{descriptor}").readlink()
