"""Reading a label set's images for training."""

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.training.data.face_crops import FaceCrop, crop_face, is_usable
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.data.training_set import is_trainable

_MOST_PHOTOS_OF_PEOPLE = 3000  # kept whole, as scenery


def read_portraits(
    labels: LabelSet, scenery: NegativeImages | None = None, progress: Reporter = no_progress
) -> tuple[list[FaceCrop], frozenset[str]]:
    """A portrait of each usable face, and the fingerprints of the images read. Negatives are added to `scenery`."""
    portraits, fingerprints = [], set()
    every = 1 + len(labels.images) // _MOST_PHOTOS_OF_PEOPLE
    teaching = list(filter(is_trainable, labels.images))
    for index, image in enumerate(teaching):
        progress(Progress("Reading images", index / len(teaching)))
        grey = read_grey(labels.root / image.file)
        portraits += [crop_face(grey, face) for face in image.faces if is_usable(face)]
        fingerprints.add(fingerprint(labels.root / image.file))
        if scenery is not None and image.no_face:
            scenery.add_background(grey)
        elif scenery is not None and index % every == 0:
            scenery.add_people(grey)
    return portraits, frozenset(fingerprints)
