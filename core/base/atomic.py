"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def flush(descriptor: int) -> None:
    """Put what has been written to a file on the disk itself, so that it outlasts a power cut."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, `fsync` leaves it in the drive's cache.
        import fcntl

        with suppress(OSError):  # Shares refuse this.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a hidden sibling to write to, with the same suffix, which replaces `path` if the block succeeds.

    `durable` also flushes it to the disk first; leave that out for many small files that can be made again.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        yield draft
        if durable:
            with draft.open("rb+") as written:
                flush(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)
