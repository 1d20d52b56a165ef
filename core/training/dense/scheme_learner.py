"""Fitting a model's last stage to labels: the one way in which any scheme, the five points included, is learnt."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.dense.scheme_model import SchemeModel
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.detection.model import Model
from faceloupe.core.training.comparison import HeldOutImage
from faceloupe.core.training.data.training_set import TrainingSet, is_box_only, is_usable, known_points
from faceloupe.core.training.dense.learner import extend_model, learn_scheme
from faceloupe.core.training.dense.observations import Observation, Observer

MOST_FACES = 400  # Twice as many would take twice as long, and lower the error by under a hundredth.


class SchemeLearner:
    """Learns from some examples, or from each fold of them. Their images are read once."""

    def __init__(self, observer: Observer, examples: TrainingSet, progress: Reporter = no_progress) -> None:
        self._old = observer.model
        self._stage = self._old.dense or DenseStage.of(self._old.scheme)
        self._fingerprints = examples.fingerprints
        self._observed = observer.observe(examples, progress)
        if not any(self._observed.values()):
            raise FaceloupeError(f"{examples.labels.root}: no face is found at any of the confirmed labels")
        self._earlier = _earlier_model(self._stage, set(examples.fingerprints.values()))

    @property
    def missed_faces(self) -> int:
        """How many of the faces the finder does not find."""
        return sum(not each.found for observed in self._observed.values() for each in observed.values())

    def fit(self, model: Model, labels: LabelSet, progress: Reporter = no_progress) -> Model:
        """`model` with a last stage that is learnt from `labels`, which are the examples or a part of them."""
        examples = [each.example for image in labels.images for each in self._confirmed(image).values()]
        if not examples:
            return model
        examples = examples[:: -(-len(examples) // MOST_FACES)]
        if self._earlier is None:
            placer = learn_scheme(labels.scheme, examples, progress)
        else:
            placer = extend_model(self._earlier, labels.scheme, examples, progress)
        fingerprints = {self._fingerprints[image.file] for image in labels.images}
        stage = replace(
            self._stage,
            placer=placer,
            learnt_from=np.array(sorted(fingerprints)),
            inherited_rounds=-1 if self._earlier is None else len(self._earlier.rounds),
            derived_from="",
        )
        return replace(model, dense=stage, fingerprints=np.array(sorted(model.trained_on | fingerprints)))

    def held_out(self, image: LabelledImage, new: Model) -> HeldOutImage:
        """The points that the old model and `new`, which finds the same faces, give the confirmed faces of `image`."""
        observed = self._confirmed(image)
        faces = tuple(face for index, face in enumerate(image.faces) if index in observed)
        return HeldOutImage(
            labels=replace(image, faces=faces),
            old=[_points(each, self._old) for each in observed.values()],
            new=[_points(each, new) for each in observed.values()],
            sizes=[each.size for each in observed.values()],
        )

    def as_five_points(self, labels: LabelSet) -> LabelSet:
        """`labels` as the face finder learns from them. Faces of another scheme get the pipeline's own five points."""
        if labels.scheme == FIVE_POINTS:
            return labels
        images = []
        for image in labels.images:
            observed = self._observed.get(image.file, {})
            faces = tuple(
                Face(observed[index].five, confirmed=face.confirmed, box=face.box)
                if index in observed
                else Face(self._rough_five(known_points(face)), confirmed=is_box_only(face), box=face.box)
                for index, face in enumerate(image.faces)
            )
            false_faces = tuple(Face(self._rough_five(face.points), box=face.box) for face in image.false_faces)
            images.append(replace(image, faces=faces, false_faces=false_faces))
        return replace(labels, images=tuple(images), scheme=FIVE_POINTS)

    def _rough_five(self, points: np.ndarray) -> np.ndarray:
        if np.isnan(to_complex(points)).all():
            return np.full((len(FIVE_POINTS), 2), np.nan)
        return self._stage.rough_five(points)

    def _confirmed(self, image: LabelledImage) -> Mapping[int, Observation]:
        observed = self._observed.get(image.file, {})
        return {index: each for index, each in observed.items() if is_usable(image.faces[index])}


def _points(observation: Observation, model: Model) -> np.ndarray:
    return observation.predict(model.dense.placer) if model.dense else observation.five


def _earlier_model(stage: DenseStage, fingerprints: set[str]) -> SchemeModel | None:
    """What to build on: whatever `stage` learnt from other images. Fitting the same ones twice would overfit."""
    earlier = set(stage.learnt_from.tolist())
    if earlier and 2 * len(earlier & fingerprints) <= len(earlier):
        return stage.placer
    if stage.inherited_rounds >= 0:
        return replace(stage.placer, rounds=stage.placer.rounds[: stage.inherited_rounds])
    return None
