"""The part of some labels that a model may learn from."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.media.folders import images_at
from faceloupe.core.media.images import fingerprint, read_preview
from faceloupe.core.parallel.mapping import map_images
from faceloupe.core.training.data.face_crops import is_usable


@dataclass(frozen=True)
class Counts:
    """What training will use, and what it will leave out."""

    faces: int
    points: int  # visible, in those faces
    moved_points: int  # of those, placed by the person
    false_faces: int
    no_face_images: int
    hidden_points: int  # occluded or absent: left out
    sparse_faces: int  # confirmed, but with fewer than two visible points: left out


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The readable images that have something to teach."""

    labels: LabelSet
    fingerprints: dict[str, str]  # by file
    problems: tuple[str, ...]  # a line for each image that could not be read


def usable_faces(image: LabelledImage) -> int:
    """How many of an image's faces can teach."""
    return sum(map(is_usable, image.faces))


def is_trainable(image: LabelledImage) -> bool:
    """Whether an image has a positive or a negative."""
    return image.no_face or bool(image.false_faces) or any(map(is_usable, image.faces))


def count_examples(labels: LabelSet) -> Counts:
    """Counted from the labels alone, without opening an image."""
    confirmed = [face for image in labels.images for face in image.faces if face.confirmed]
    usable = list(filter(is_usable, confirmed))
    visible = np.isfinite([face.visible_points[:, 0] for face in usable])
    return Counts(
        faces=len(usable),
        points=int(visible.sum()),
        moved_points=int(np.logical_and(visible, [face.moved for face in usable]).sum()),
        false_faces=sum(len(image.false_faces) for image in labels.images),
        no_face_images=sum(image.no_face for image in labels.images),
        hidden_points=int((~visible).sum()),
        sparse_faces=len(confirmed) - len(usable),
    )


def gather(labels: LabelSet, progress: Reporter) -> TrainingSet:
    """Check every image first, so that one damaged file cannot end a long run."""
    teaching = list(filter(is_trainable, labels.images))
    if not any(map(usable_faces, teaching)):
        raise FaceloupeError(f"{labels.root}: there is no confirmed face with two visible points to learn from")
    files = [image.file for image in teaching]
    fingerprints, failures = map_images(_checked_fingerprint, labels.root, files, "Checking images", progress)
    readable = tuple(image for image in teaching if image.file in fingerprints)
    if not any(map(usable_faces, readable)):
        raise FaceloupeError(
            f"no image with a confirmed face can be read; the first is {next(iter(failures.values()))}"
        )
    return TrainingSet(LabelSet(labels.root, readable), fingerprints, tuple(failures.values()))


def gather_backgrounds(folder: Path | None, progress: Reporter) -> tuple[list[Path], tuple[str, ...]]:
    """The readable images of a folder, if one is given, and a line for each of the others."""
    root, files = images_at(folder) if folder else (Path(), [])
    readable, failures = map_images(_checked_fingerprint, root, files, "Checking backgrounds", progress)
    return [root / file for file in readable], tuple(failures.values())


def _checked_fingerprint(path: Path) -> str:
    read_preview(path, 32)
    return fingerprint(path)
