"""Reading a label set's images for training."""

from core.faces import LabelSet
from core.images import fingerprint, read_grey
from core.learning.portraits import Portrait, cut_portrait, is_usable
from core.learning.scenery import Scenery
from core.learning.training_set import teaches
from core.progress import Reporter, Step, silent

_MOST_PHOTOS_OF_PEOPLE = 3000  # kept whole, as scenery


def read_portraits(
    labels: LabelSet, scenery: Scenery | None = None, progress: Reporter = silent
) -> tuple[list[Portrait], frozenset[str]]:
    """A portrait of each usable face, and the fingerprints of the images read. Negatives are added to `scenery`."""
    portraits, fingerprints = [], set()
    every = 1 + len(labels.images) // _MOST_PHOTOS_OF_PEOPLE
    teaching = list(filter(teaches, labels.images))
    for index, image in enumerate(teaching):
        progress(Step("Reading images", index / len(teaching)))
        grey = read_grey(labels.root / image.file)
        portraits += [cut_portrait(grey, face) for face in image.faces if is_usable(face)]
        fingerprints.add(fingerprint(labels.root / image.file))
        if scenery is not None and image.no_face:
            scenery.add_background(grey)
        elif scenery is not None and index % every == 0:
            scenery.add_people(grey)
    return portraits, frozenset(fingerprints)
