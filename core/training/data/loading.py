"""Reading the images for training from scratch into memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.training.data.face_crops import FaceCrop, crop_face
from faceloupe.core.training.data.negatives import BACKGROUND_SIDE, PEOPLE_SIDE, NegativeImages, reduced_pyramid
from faceloupe.core.training.data.training_set import is_background, is_trainable, usable_faces

_MOST_PHOTOS_OF_PEOPLE = 3000  # kept whole, for negatives


@dataclass(frozen=True, eq=False)
class TrainingImages:
    """The pixels that a new model is trained on."""

    crops: list[FaceCrop]
    negatives: NegativeImages
    fingerprints: frozenset[str]  # of every image that was read


def load_training_images(
    labels: LabelSet,
    *,
    backgrounds: Sequence[Path] = (),
    progress: Reporter = no_progress,
) -> TrainingImages:
    """Read the trainable images of `labels`, and the face-free `backgrounds`."""
    crops = []
    face_free = []
    people = []
    fingerprints = set()
    people_stride = 1 + len(labels.images) // _MOST_PHOTOS_OF_PEOPLE
    images = list(filter(is_trainable, labels.images))
    for index, image in enumerate(images):
        progress(Progress("Reading images", index / len(images)))
        path = labels.root / image.file
        grey = read_grey(path)
        fingerprints.add(fingerprint(path))
        crops += [crop_face(grey, face) for face in usable_faces(image)]
        if not is_background(image):
            continue
        if image.no_face:
            face_free.append(reduced_pyramid(grey, BACKGROUND_SIDE))
        elif index % people_stride == 0:
            people.append(reduced_pyramid(grey, PEOPLE_SIDE))
    for path in backgrounds:
        progress(Progress("Reading backgrounds", 1.0))
        face_free.append(reduced_pyramid(read_grey(path), BACKGROUND_SIDE))
        fingerprints.add(fingerprint(path))
    return TrainingImages(crops, NegativeImages(face_free, people), frozenset(fingerprints))


def load_face_crops(labels: LabelSet) -> list[FaceCrop]:
    """Read only the crop of each usable face."""
    crops = []
    for image in filter(usable_faces, labels.images):
        grey = read_grey(labels.root / image.file)
        crops += [crop_face(grey, face) for face in usable_faces(image)]
    return crops
