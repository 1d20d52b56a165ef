"""A model's faces as labels that an export marks as predictions."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face, LabelledImage
from faceloupe.core.detection.settings import Settings
from faceloupe.core.formats.attributes import CONFIDENCE
from faceloupe.core.media.images import read_image
from faceloupe.core.parallel.batch import Failure, run_batch

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


def predicted_images(
    root: Path, files: Sequence[str], *, model: "Model", settings: Settings, progress: Reporter
) -> tuple[list[LabelledImage], list[str]]:
    """Those of `files` in which the model finds faces, and a line for each that cannot be read."""
    images = []
    failures = []
    with closing(run_batch(partial(_faces, model=model, settings=settings), root, files)) as results:
        for done, (file, result) in enumerate(results, 1):
            progress(Progress("Predicting", done / len(files)))
            if isinstance(result, Failure):
                failures.append(result.message)
            elif result:
                images.append(LabelledImage(file, result))
    return images, failures


def _faces(path: Path, *, model: "Model", settings: Settings) -> tuple[Face, ...]:
    from faceloupe.core.detection.pipeline import detect  # Late, since it imports Numba.

    return tuple(
        Face(
            face.points, face.occluded, confirmed=False, box=face.box, attributes={CONFIDENCE: f"{face.confidence:.4f}"}
        )
        for face in detect(read_image(path), model, settings)
    )
