"""Choosing the faces to hold out of training."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.training.data.face_crops import is_usable
from faceloupe.core.training.data.training_set import TrainingSet, usable_faces

_PARTS = 5
_ENOUGH = 40  # images; each fold costs a training run, so folds stop once this many have been held out
_MOST = 1000  # images in one fold; more would change no verdict


@dataclass(frozen=True, eq=False)
class Fold:
    """Labels to train on, and others to test on."""

    training: LabelSet
    held_out: tuple[LabelledImage, ...]
    independent: bool  # the old model has not seen the held-out images either


def make_folds(examples: TrainingSet, seen: Container[str], seed: int) -> list[Fold]:
    """Folds whose held-out parts do not overlap. Of a few faces, each is held out in turn; a lone face gives none.

    `seen` holds the fingerprints that the old model trained on. Those images are held out only if there are no others.
    """
    # Copies of one image stay on the same side.
    copies: dict[str, list[LabelledImage]] = defaultdict(list)
    for image in examples.labels.images:
        copies[examples.fingerprints[image.file]].append(image)
    with_faces = [key for key, images in copies.items() if any(map(usable_faces, images))]
    if len(with_faces) == 1:
        return _within_image(examples.labels, copies[with_faces[0]], with_faces[0] not in seen)

    random = np.random.default_rng(seed)
    unseen = [key for key in with_faces if key not in seen]
    positives = random.permutation(sorted(unseen or with_faces)).tolist()
    negatives = random.permutation(sorted(key for key in copies.keys() - with_faces if key not in seen)).tolist()
    # A few new faces among many old ones can all be held out at once.
    parts = min(len(positives), -(-_PARTS * len(positives) // len(with_faces)))
    folds, tested = [], 0
    for part in range(parts):
        chosen = positives[part::parts][:_MOST]
        held_out = tuple(image for key in chosen + negatives[part::_PARTS][:_MOST] for image in copies[key])
        folds.append(Fold(_without(examples.labels, held_out), held_out, bool(unseen)))
        tested += len(chosen)
        if tested >= _ENOUGH:
            break
    return folds


def _within_image(labels: LabelSet, copies: list[LabelledImage], independent: bool) -> list[Fold]:
    """The folds of a single group photo, each of which takes some of its faces as unconfirmed."""
    image = max(copies, key=usable_faces)
    usable = [face for face in image.faces if is_usable(face)]
    others = _without(labels, tuple(copies)).images
    parts = min(_PARTS, len(usable)) if len(usable) > 1 else 0
    folds = []
    for part in range(parts):
        chosen = usable[part::parts]
        taught = tuple(replace(face, confirmed=face.confirmed and face not in chosen) for face in image.faces)
        held_out = tuple(replace(face, confirmed=face in chosen) for face in image.faces)
        training = LabelSet(labels.root, (*others, replace(image, faces=taught)))
        folds.append(Fold(training, (replace(image, faces=held_out),), independent))
    return folds


def _without(labels: LabelSet, images: tuple[LabelledImage, ...]) -> LabelSet:
    left_out = set(images)
    return LabelSet(labels.root, tuple(image for image in labels.images if image not in left_out))
