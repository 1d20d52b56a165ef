"""What the pre-labeller runs on worker threads.

The pipeline is imported only here, and only when called, because Numba would delay the first picture.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.media.images import read_image
from faceloupe.core.project.project import Project
from faceloupe.gui.tasks.workers import log_if_unexpected

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

BATCH_SECONDS = 0.25  # between reports, and between chances to start again from where the person now is
_LARGE_IMAGE = 3_000_000  # pixels; from here, large faces are shown before the small ones are looked for
_LARGE_FACE = 40  # pixels wide


@dataclass(frozen=True)
class LoadedModel:
    """A folder's model, as `load_model` gives it."""

    model: "Model"
    warning: str  # why it is not the model that the folder chose, if it is not


@dataclass
class Batch:
    """The outcome of detection on a few images, by file."""

    predictions: dict[str, list[Prediction]] = field(default_factory=dict)
    errors: dict[str, Exception] = field(default_factory=dict)
    is_last: bool = False  # whether no image was left to do

    def detect(self, file: str, read: Callable[[], np.ndarray], model: "Model", settings: Settings) -> None:
        """Add one image's predictions or error. An image that fails, as for want of memory, holds up no other."""
        from faceloupe.core.detection import pipeline

        try:
            self.predictions[file] = pipeline.detect(read(), model, settings, suggestions=True)
        except Exception as error:
            log_if_unexpected(error)
            self.errors[file] = error


def is_slow_to_scan(size: tuple[int, int], model: "Model", settings: Settings) -> bool:
    """Whether an image of this size is worth a first pass for its large faces alone."""
    scans_every_pixel = model.networks is not None and settings.method is Method.AUTO
    return scans_every_pixel and settings.min_face < _LARGE_FACE and size[0] * size[1] >= _LARGE_IMAGE


def detect_large_faces(pixels: np.ndarray, model: "Model", settings: Settings) -> list[Prediction]:
    """The faces that a scan of the coarse pyramid levels finds."""
    from faceloupe.core.detection import pipeline

    return pipeline.detect(pixels, model, replace(settings, min_face=_LARGE_FACE))


def is_first_launch() -> bool:
    """Whether Numba has yet to compile the kernels."""
    from faceloupe.core.detection import first_launch

    return first_launch.is_cache_cold()


def load_model(project: Project) -> LoadedModel:
    """Load a folder's model, after compiling the first kernels if that has never been done."""
    from faceloupe.core.detection import first_launch

    first_launch.compile_in_parallel()
    model, warning = project.models.load_current()
    return LoadedModel(model.for_scheme(project.scheme), warning)


def compile_remaining_kernels() -> None:
    """Compile what detection does not use, so that tracing and the other methods will not have to wait for it."""
    from faceloupe.core.detection import pipeline

    pipeline.warm_up()


def detect_files(
    folder: Path,
    files: Iterable[str],
    *,
    model: "Model",
    settings: Settings,
    is_done: Callable[[str], bool],
    should_stop: Callable[[], bool],
    reporter: Reporter,
) -> Batch:
    """Detect faces in the next of `files` that are not done, for `BATCH_SECONDS` or until told to stop."""
    batch = Batch()
    deadline = time.monotonic() + BATCH_SECONDS
    for file in files:
        if is_done(file) or file in batch.predictions or file in batch.errors:
            continue
        reporter(Progress(file, 0))
        batch.detect(file, partial(read_image, folder / file), model, settings)
        if time.monotonic() > deadline or should_stop():
            return batch
    batch.is_last = True
    return batch
