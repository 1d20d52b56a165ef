"""The hidden folders in which outputs are written until they are whole."""

import os
import platform
import re
import secrets
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError

_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT = re.compile(r"\.(?:(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-)?[0-9a-f]{12}\.part(?:\.\w+)?")
_ABANDONED_AFTER = 24 * 3600  # seconds; for a draft whose process cannot be asked after


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`, which is gone when the block ends. Errors name `path` in its place."""
    _remove_abandoned(path.parent)
    draft = hidden_beside(path)
    try:
        draft.mkdir(parents=True)
        yield draft
    except OSError as error:
        if error.errno and (error.filename is None or str(error.filename).startswith(str(draft))):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    except FaceloupeError as error:
        if str(draft) in str(error):
            raise FaceloupeError(str(error).replace(str(draft), str(path.parent))) from error
        raise
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def hidden_beside(path: Path) -> Path:
    """A new name for a draft, which tells a later run whether its process is still alive."""
    return path.with_name(f".{_MACHINE}-{os.getpid()}-{secrets.token_hex(6)}.part")


def _remove_abandoned(folder: Path) -> None:
    """Delete the drafts that killed processes left in `folder`."""
    for path in folder.glob(".*.part*"):
        match = _DRAFT.fullmatch(path.name)
        with suppress(OSError):
            if not match or not _is_abandoned(path, match):
                continue
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()


def _is_abandoned(path: Path, name: re.Match[str]) -> bool:
    if name["machine"] != _MACHINE:
        return time.time() - path.lstat().st_mtime > _ABANDONED_AFTER
    import psutil  # Late, since there is seldom a draft to ask about.

    return not psutil.pid_exists(int(name["process"]))
