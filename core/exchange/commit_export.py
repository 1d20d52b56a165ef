"""Moving an export to its destination only once it is whole, and never over anyone's work."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.media.folders import SKIP_MARKER

# Written last into an exported folder, which may be replaced for as long as nothing in it is newer than this.
_EXPORT_MARKER = ".faceloupe-export"


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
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


def commit_export(moves: dict[Path, Path], root: Path) -> None:
    """Move each drafted file or folder to its destination. They may hold copies of the images under `root`."""
    for draft, target in moves.items():
        if draft.is_dir():
            check_replaceable(target)
            if target.is_relative_to(root.resolve()):
                (draft / SKIP_MARKER).touch()
            (draft / _EXPORT_MARKER).touch()
            os.utime(draft / _EXPORT_MARKER)  # Making it moved the folder's own time.
        else:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
    for draft, target in moves.items():
        if draft.is_dir() and target.exists():
            earlier = target.rename(_hidden_beside(target))
            draft.rename(target)
            shutil.rmtree(earlier)
        else:
            draft.replace(target)


def check_replaceable(folder: Path) -> None:
    """Refuse to export over `folder` unless it is empty, or an earlier export that nobody has touched since."""
    if not folder.exists():
        return
    if folder.is_dir() and not any(folder.iterdir()):
        return
    marker = folder / _EXPORT_MARKER
    if not marker.exists():
        raise FaceloupeError(f"{folder}: this exists already; choose a new or empty folder")
    if _changed_since(folder, marker.stat().st_mtime_ns):
        raise FaceloupeError(f"{folder}: this earlier export has been changed since; choose a new or empty folder")


def _changed_since(folder: Path, time_ns: int) -> bool:
    for parent, _, names in os.walk(folder):
        # A folder's own time moves when anything is put into it, even a file that keeps an older time.
        for name in (".", *names):
            if os.lstat(f"{parent}/{name}").st_mtime_ns > time_ns:
                return True
    return False
