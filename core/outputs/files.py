"""Outputs that are one file. Their digests are kept among the user's own state, since a table has no room for one."""

import errno
import itertools
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.outputs.drafts import draft_folder
from faceloupe.core.outputs.protected import OutputExists, check_place, file_digest, is_in_labelled_folder, is_picture


class OutputFile:
    """A file that is about to be written. Making one checks the path, so do that before the work.

    `kind` says what it is, such as "model"; only an earlier output of the same kind is replaced unasked. `inputs` are
    the files that the command reads, and `picture` allows the name of an image or a video.
    """

    def __init__(
        self,
        path: Path,
        kind: str,
        *,
        overwrite: bool = False,
        inputs: Sequence[Path | None] = (),
        picture: bool = False,
    ) -> None:
        self.path = path
        self._real = Path(os.path.realpath(path))
        self._kind = kind
        self._overwrite = overwrite
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        if path.exists() and not path.is_file():
            raise FaceloupeError(f"{path}: this is a device or a pipe; name a file for the output")
        if not picture and (is_picture(path.name) or is_picture(self._real.name)):
            raise FaceloupeError(f"{path}: this is the name of an image or a video; choose another name for the output")
        check_place(path, inputs)
        self._check_replaceable()

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path of the same name to write to, which becomes the output if the block succeeds."""
        with draft_folder(self._real) as folder:
            draft = folder / self.path.name
            yield draft
            self.commit(draft)

    def commit(self, draft: Path) -> None:
        """Put a finished draft in place. If the target is locked, or was edited meanwhile, keep it beside that."""
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        self._remember(draft)
        try:
            self._check_replaceable()
            draft.replace(self._real)
        except (OSError, OutputExists) as error:
            cause = error.strerror if isinstance(error, OSError) else "it was changed meanwhile"
            kept = draft.rename(_free_name(self._real))
            raise FaceloupeError(f"{self.path}: cannot be replaced ({cause}), so the result is in {kept}") from error

    def _check_replaceable(self) -> None:
        if not self._real.exists() or not self._real.stat().st_size or self._is_own():
            return
        if is_picture(self._real.name) and is_in_labelled_folder(self._real):
            raise FaceloupeError(f"{self.path}: this is a labelled folder's picture, which is never written to")
        if not self._overwrite:
            raise OutputExists(f"{self.path}: this file exists, and is not an unedited {self._kind} from Faceloupe")

    def _is_own(self) -> bool:
        try:
            return self._record_line(self._real) in _record_path().read_bytes()
        except OSError:
            return False

    def _remember(self, draft: Path) -> None:
        with suppress(OSError):  # Without the record, the next run asks first.
            _record_path().parent.mkdir(parents=True, exist_ok=True)
            with _record_path().open("ab") as record:
                record.write(self._record_line(draft))

    def _record_line(self, path: Path) -> bytes:
        return f"{self._kind}: {file_digest(path)}\n".encode()


def _record_path() -> Path:
    return platformdirs.user_state_path("faceloupe", appauthor=False) / "outputs.txt"


def _free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(name for name in names if not os.path.lexists(name))
