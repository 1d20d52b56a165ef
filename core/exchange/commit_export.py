"""Putting an export in its place only once it is whole, and never over anyone's work."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.media.folders import SKIP_MARKER

# Written last into an exported folder, which may be replaced for as long as nothing in it is newer than this.
_RECEIPT = ".faceloupe-export"


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which is gone when the block ends."""
    draft = _hidden_beside(path)
    try:
        draft.mkdir(parents=True)
        yield draft
    except OSError as error:
        if error.filename is None or str(error.filename).startswith(str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".{secrets.token_hex(6)}.part")


def publish(moves: dict[Path, Path], root: Path) -> None:
    """Move each drafted file or folder to its place. `root` is the folder whose images they may hold copies of."""
    for made, target in moves.items():
        if made.is_dir():
            check_replaceable(target)
            if target.is_relative_to(root.resolve()):
                (made / SKIP_MARKER).touch()
            (made / _RECEIPT).touch()
            os.utime(made / _RECEIPT)  # Making it moved the folder's own time.
        else:
            with made.open("rb+") as written:
                os.fsync(written.fileno())
    for made, target in moves.items():
        if made.is_dir() and target.exists():
            earlier = target.rename(_hidden_beside(target))
            made.rename(target)
            shutil.rmtree(earlier)
        else:
            made.replace(target)


def check_replaceable(folder: Path) -> None:
    """Only an empty folder, or an earlier export that nobody has touched since, may give way to an export."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if (folder / _RECEIPT).exists():
        exported = (folder / _RECEIPT).stat().st_mtime_ns
        # A folder's own time moves when anything is put into it, even a file that keeps an older time.
        paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in (".", *names))
        if all(os.lstat(path).st_mtime_ns <= exported for path in paths):
            return
        raise FaceloupeError(f"{folder}: this earlier export has been changed since; choose a new or empty folder")
    raise FaceloupeError(f"{folder}: this exists already; choose a new or empty folder")
