"""Reading a label set's images for training."""

from collections.abc import Iterator

import numpy as np

from core.faces import LabelledImage, LabelSet
from core.images import fingerprint, read_grey
from core.learning.portraits import Portrait, cut_portrait, is_usable
from core.learning.scenery import Scenery
from core.progress import Reporter, Step, silent

_MOST_PHOTOS_OF_PEOPLE = 3000  # kept whole, as scenery


def teaching_images(labels: LabelSet, progress: Reporter) -> Iterator[tuple[LabelledImage, np.ndarray, str]]:
    """Each image that has something to teach, with its grey pixels and its fingerprint."""
    for index, image in enumerate(labels.images):
        progress(Step("Reading images", index / len(labels.images)))
        if image.no_face or image.false_faces or any(map(is_usable, image.faces)):
            yield image, read_grey(labels.root / image.file), fingerprint(labels.root / image.file)


def read_portraits(
    labels: LabelSet, scenery: Scenery | None = None, progress: Reporter = silent
) -> tuple[list[Portrait], frozenset[str]]:
    """A portrait of each usable face, and the fingerprints of the images read. Negatives are added to `scenery`."""
    portraits, fingerprints = [], set()
    every = 1 + len(labels.images) // _MOST_PHOTOS_OF_PEOPLE
    for index, (image, grey, print_) in enumerate(teaching_images(labels, progress)):
        portraits += [cut_portrait(grey, face) for face in image.faces if is_usable(face)]
        fingerprints.add(print_)
        if scenery is not None and image.no_face:
            scenery.add_background(grey)
        elif scenery is not None and index % every == 0:
            scenery.add_people(grey)
    return portraits, frozenset(fingerprints)
