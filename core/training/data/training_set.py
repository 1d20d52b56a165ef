"""The part of some labels that a model may learn from."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.media.folders import images_at
from faceloupe.core.media.images import fingerprint, read_preview
from faceloupe.core.parallel.mapping import map_images

_LEAST_EXTENT = 2  # pixels


@dataclass(frozen=True)
class Counts:
    """How much of some labels training will use, and how much it will leave out."""

    faces: int
    points: int  # visible, in those faces
    moved_points: int  # of those, placed by the person
    false_faces: int
    no_face_images: int
    hidden_points: int  # occluded or absent: left out
    sparse_faces: int  # confirmed, but with fewer than two visible points: left out


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The labelled images that are both trainable and readable."""

    labels: LabelSet
    fingerprints: dict[str, str]  # by file
    problems: tuple[str, ...]  # a line for each image that could not be read


def is_usable(face: Face) -> bool:
    """Whether a face can be trained on: confirmed, with at least two visible points that are apart."""
    if not face.confirmed:
        return False
    shape = to_complex(face.visible_points)
    visible = shape[np.isfinite(shape)]
    return len(visible) >= 2 and bool(np.abs(visible - visible[0]).max() > _LEAST_EXTENT)


def usable_faces(image: LabelledImage) -> list[Face]:
    """The faces of an image that can be trained on."""
    return list(filter(is_usable, image.faces))


def is_trainable(image: LabelledImage) -> bool:
    """Whether an image has a positive or a negative."""
    return image.no_face or bool(image.false_faces) or any(map(is_usable, image.faces))


def count_examples(labels: LabelSet) -> Counts:
    """Count what training would use, without opening an image."""
    confirmed = [face for image in labels.images for face in image.faces if face.confirmed]
    usable = list(filter(is_usable, confirmed))
    visible = np.isfinite([face.visible_points[:, 0] for face in usable])
    moved = np.array([face.moved for face in usable], bool)
    return Counts(
        faces=len(usable),
        points=int(visible.sum()),
        moved_points=int((visible & moved).sum()),
        false_faces=sum(len(image.false_faces) for image in labels.images),
        no_face_images=sum(image.no_face for image in labels.images),
        hidden_points=int((~visible).sum()),
        sparse_faces=len(confirmed) - len(usable),
    )


def gather(labels: LabelSet, progress: Reporter) -> TrainingSet:
    """The training set of `labels`. Every image is checked now, so that one damaged file cannot end a long run."""
    trainable = list(filter(is_trainable, labels.images))
    if not any(map(usable_faces, trainable)):
        raise FaceloupeError(f"{labels.root}: there is no confirmed face with two visible points to learn from")
    files = [image.file for image in trainable]
    fingerprints, failures = map_images(_checked_fingerprint, labels.root, files, "Checking images", progress)
    problems = tuple(failures.values())
    readable = tuple(image for image in trainable if image.file in fingerprints)
    if not any(map(usable_faces, readable)):
        raise FaceloupeError(f"no image with a confirmed face can be read; the first is {problems[0]}")
    return TrainingSet(replace(labels, images=readable), fingerprints, problems)


def gather_backgrounds(folder: Path | None, progress: Reporter) -> tuple[list[Path], tuple[str, ...]]:
    """The readable images of a folder, if one is given, and a line for each of the others."""
    if folder is None:
        return [], ()
    root, files = images_at(folder)
    readable, failures = map_images(_checked_fingerprint, root, files, "Checking backgrounds", progress)
    return [root / file for file in readable], tuple(failures.values())


def _checked_fingerprint(path: Path) -> str:
    read_preview(path, 32)
    return fingerprint(path)
