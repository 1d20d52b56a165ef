"""Cross-validation folds: choosing the faces to hold out of training."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.training.data.training_set import TrainingSet, usable_faces

_PARTS = 5
_ENOUGH_HELD_OUT = 40  # images; each fold costs a training run, so folds stop once this many have been held out
_MOST_HELD_OUT = 1000  # images in one fold; more would change no verdict


@dataclass(frozen=True, eq=False)
class Fold:
    """Labels to train on, and others to test on."""

    training: LabelSet
    held_out: tuple[LabelledImage, ...]
    independent: bool  # the old model has not seen the held-out images either


def make_folds(examples: TrainingSet, seen: Container[str], seed: int) -> list[Fold]:
    """Folds whose held-out parts do not overlap. Of a few faces, each is held out in turn; a lone face gives none.

    Copies of a picture, the frames of a clip and the pictures of one person stay on the same side. `seen` holds the
    fingerprints that the old model trained on. Those images are held out only if there are no others.
    """
    copies: dict[str, list[LabelledImage]] = defaultdict(list)
    for image in examples.labels.images:
        copies[examples.groups.get(image.file) or examples.fingerprints[image.file]].append(image)
    with_faces = [key for key, images in copies.items() if any(map(usable_faces, images))]
    new = {
        key for key, images in copies.items() if not any(examples.fingerprints[each.file] in seen for each in images)
    }
    unseen = [key for key in with_faces if key in new]
    if len(with_faces) == 1:
        return _folds_within_image(examples.labels, copies[with_faces[0]], independent=bool(unseen))

    random = np.random.default_rng(seed)
    without_faces = [key for key in copies.keys() - with_faces if key in new]
    positives = random.permutation(sorted(unseen or with_faces)).tolist()
    negatives = random.permutation(sorted(without_faces)).tolist()
    # A few new faces among many old ones can all be held out at once.
    parts = min(len(positives), -(-_PARTS * len(positives) // len(with_faces)))
    folds = []
    tested = 0
    for part in range(parts):
        held_positives = positives[part::parts][:_MOST_HELD_OUT]
        held_negatives = negatives[part::_PARTS][:_MOST_HELD_OUT]
        held_out = tuple(image for key in held_positives + held_negatives for image in copies[key])
        folds.append(Fold(_without(examples.labels, held_out), held_out, independent=bool(unseen)))
        tested += len(held_positives)
        if tested >= _ENOUGH_HELD_OUT:
            break
    return folds


def _folds_within_image(labels: LabelSet, copies: list[LabelledImage], *, independent: bool) -> list[Fold]:
    """The folds of a single group photo, each of which takes some of its faces as unconfirmed."""
    image = max(copies, key=lambda copy: len(usable_faces(copy)))
    usable = usable_faces(image)
    if len(usable) < 2 or split_name(image.file)[1] is not None:
        return []
    others = _without(labels, copies).images
    parts = min(_PARTS, len(usable))
    folds = []
    for part in range(parts):
        chosen = usable[part::parts]
        trained_on = tuple(replace(face, confirmed=face.confirmed and face not in chosen) for face in image.faces)
        held_out = tuple(replace(face, confirmed=face in chosen) for face in image.faces)
        training = replace(labels, images=(*others, replace(image, faces=trained_on)))
        folds.append(Fold(training, (replace(image, faces=held_out),), independent=independent))
    return folds


def _without(labels: LabelSet, images: Sequence[LabelledImage]) -> LabelSet:
    left_out = set(images)
    return replace(labels, images=tuple(image for image in labels.images if image not in left_out))
