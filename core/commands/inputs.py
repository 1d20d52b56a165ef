"""Reading the labels that a command is given, and keeping its output off them."""

import errno
import os
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.formats.csv_writer import check_output


def read_labels_quickly(path: Path) -> LabelSet:
    """Read labels with the garbage collector paused, as a command may and the library may not."""
    with collection_paused():
        return read_labels(path)


def check_destination(output: Path, *inputs: Path | None) -> None:
    """Refuse an output that cannot be written, or that would replace one of the `inputs`."""
    check_output(output)
    existing_inputs = [path for path in inputs if path and path.exists()]
    if output.exists() and any(map(output.samefile, existing_inputs)):
        raise FaceloupeError(f"{output}: this is one of the command's inputs; choose another name for the output")

    parent = next(path for path in output.absolute().parents if path.exists())
    if not parent.is_dir():
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(output))
    if not os.access(parent, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES), str(output))
