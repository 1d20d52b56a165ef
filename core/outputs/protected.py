"""What no output may replace, and the refusal that asks before replacing anything else."""

import errno
import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import platformdirs

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.media.folders import is_image

_STORE = ".faceloupe"
_DIGITS = 20


class OutputExists(FaceloupeError):
    """An output would replace something that only `overwrite` may. `finding` says what, without the advice."""

    def __init__(self, finding: str) -> None:
        super().__init__(f"{finding}; choose another name, or add --overwrite")
        self.finding = finding


def digest(data: bytes) -> str:
    """The digits by which an output's content is recognised."""
    return hashlib.sha256(data).hexdigest()[:_DIGITS]


def file_digest(path: str | Path) -> str:
    """`digest` of a regular file; empty for anything else, or if it cannot be read."""
    if not os.path.isfile(path):  # noqa: PTH113 - a Path per file would be slow
        return ""
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGITS]
    except OSError:
        return ""


def is_picture(name: str) -> bool:
    """Whether a file's name ends as an image's or a video's does."""
    return is_image(name) or is_video(name)


def has_store(folder: Path) -> bool:
    """Whether labels are kept in this very folder."""
    return os.access(folder / _STORE, os.F_OK)


def is_in_labelled_folder(path: Path) -> bool:
    """Whether labels are kept in any folder above `path`."""
    return any(map(has_store, path.parents))


def place_for_outputs(folder: Path) -> Path:
    """Where to suggest that a folder's outputs go: beside it, or the home folder if they would be refused there."""
    beside = folder.parent
    return Path.home() if _is_among_labels(beside) or not os.access(beside, os.W_OK) else beside


def check_place(path: Path, inputs: Iterable[Path | None] = ()) -> None:
    """Refuse an output that is in a store, is one of the command's `inputs`, or cannot be written."""
    real = Path(os.path.realpath(path))
    if _is_among_labels(path):
        raise FaceloupeError(f"{path}: this is where Faceloupe keeps your labels; choose another place for the output")
    if real.exists() and any(source and source.exists() and real.samefile(source) for source in inputs):
        raise FaceloupeError(f"{path}: this is one of the command's inputs; choose another name for the output")
    parent = next((folder for folder in real.parents if folder.exists()), real)
    if not parent.is_dir():
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(path))
    if not (real.is_dir() or os.access(parent, os.W_OK)):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def _is_among_labels(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    own_data = os.path.realpath(platformdirs.user_data_path("faceloupe", appauthor=False))
    names = (*Path(os.path.normpath(path)).parts, *real.parts)
    return _STORE in map(str.lower, names) or real.is_relative_to(own_data)
