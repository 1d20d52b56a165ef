"""Learning where a folder's points belong as its faces are confirmed, unasked."""

import zlib
from dataclasses import dataclass, replace

from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.dataset.splits import TEST
from faceloupe.core.detection.model import Model
from faceloupe.core.project.model_history import ModelHistory, ModelRecord
from faceloupe.core.training.data.training_set import usable_faces
from faceloupe.core.training.dense.observations import Observer
from faceloupe.core.training.run import Outcome, learn_and_compare

_MOST_IMAGES = 200


@dataclass(frozen=True, eq=False)
class Update:
    """The result of one run, and the model that should be in use after it."""

    outcome: Outcome | None  # None if no face is confirmed
    base: ModelRecord  # the model that a person last chose, which the run started from and was tested against
    record: ModelRecord  # the new model's if it passed, and otherwise `base`
    model: Model


class BackgroundLearning:
    """Runs that each start again from the model that a person last chose, so that errors never build up.

    Only a face that is new or changed is read again. One run is made at a time.
    """

    def __init__(self, history: ModelHistory) -> None:
        self._history = history
        self._observer: Observer | None = None
        self._base: ModelRecord | None = None  # of the observer's model

    def run(self, labels: LabelSet, progress: Reporter = no_progress) -> Update:
        """Learn from `labels`, and keep the result in the history without choosing it."""
        labels = _sample(labels)
        index = self._history.read()
        base = index.base_record
        observer = self._observer
        if observer is None or observer.model.scheme != labels.scheme or self._base != base:
            observer = self._observer = Observer(self._history.load(base.identity).for_scheme(labels.scheme))
            self._base = base
        if all(image.split == TEST for image in labels.images):
            return Update(None, base, base, observer.model)
        outcome = learn_and_compare(observer, labels, progress=progress)
        # Nobody asked for a change, so the first one must be a clear gain. Later ones need only be no worse.
        has_learnt = index.current_record != base or (observer.model.dense and observer.model.dense.is_trained)
        is_gain = outcome.first or (outcome.comparison and outcome.comparison.better)
        if outcome.unchanged or not (outcome.no_worse if has_learnt else is_gain):
            return Update(outcome, base, base, observer.model)
        summary = f"{base.title} adapted to {counted(outcome.counts.faces, 'face')}. {outcome.finding().capitalize()}."
        return Update(outcome, base, self._history.add(outcome.model, summary, built_on=base.identity), outcome.model)


def _sample(labels: LabelSet) -> LabelSet:
    """The test images, and a sample of those with faces that hardly changes as more are confirmed."""
    with_faces = [image for image in labels.images if image.split != TEST and usable_faces(image)]
    chosen = set(sorted(with_faces, key=lambda image: zlib.crc32(image.file.encode(errors="replace")))[:_MOST_IMAGES])
    return replace(labels, images=tuple(image for image in labels.images if image in chosen or image.split == TEST))
