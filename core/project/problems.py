"""Telling a Python caller about the images that a long job could not read."""

import warnings
from collections.abc import Sequence

from faceloupe.core.base.wording import counted


def warn_of_unreadable(problems: Sequence[str]) -> None:
    """Issue one warning for these lines, if there are any, at the line that called the public function."""
    if problems:
        images = counted(len(problems), "image")
        warnings.warn(f"{images} could not be read; the first is {problems[0]}", stacklevel=3)
