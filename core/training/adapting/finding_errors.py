"""Teaching the convolutional finder the faces that it missed and the false ones that it passed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.matching import FaceLike, face_distances
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.finder_memory import FEATURES, FinderMemory, appearances, linear_features
from faceloupe.core.detection.finders import find_with_networks
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.network_finder.finder import PROPOSAL_THRESHOLD
from faceloupe.core.detection.network_finder.result import KEPT, Finding
from faceloupe.core.detection.refinement.exemplars import add_exemplars
from faceloupe.core.detection.refinement.regressor import Mirroring, probability
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.pyramid import Pyramid

FALSE = -1  # in place of a labelled face's index
_LOWEST_PROPOSAL = -1.6  # Lower still, the verifier would get hundreds of crops a photo.
_PRIOR_VARIANCE = 9.0  # of each weight
_MISSED_WEIGHT = 3.0  # a missed face costs a person more than a false one
_CLEAR_FACE = 2.5  # log-odds; one this likely that was deleted is a face that is not wanted, such as on a poster
_SURE_LOGIT = 8.0


@dataclass(frozen=True, eq=False)
class Example:
    """A candidate about which the labels say whether it is a face."""

    face: int  # the index among its image's labels, or FALSE
    proposal_logit: float
    logit: float
    found: bool
    features: np.ndarray  # (FEATURES,)
    appearances: np.ndarray | None  # (2, length), direct and mirrored; None where no exemplar could need them


def finding_examples(model: Model, image: LabelledImage, *, pixels: np.ndarray, pyramid: Pyramid) -> list[Example]:
    """Run the finder with a low proposal threshold, and label its candidates by `image`, which has five points."""
    memory = _memory_of(model)
    eager = replace(model, finder_memory=replace(memory, proposal_threshold=_LOWEST_PROPOSAL))
    finding = find_with_networks(pixels, pyramid, eager, Settings())
    found = (finding.logits >= finding.threshold) & (finding.proposals.logits >= memory.proposal_threshold)
    features = linear_features(finding.verdicts)
    examples = []
    for row, face in _labelled_rows(finding, image).items():
        looks = None
        if face != FALSE or found[row]:
            twice = finding.verdicts.points[[row, row]]
            looks = appearances(pyramid, model.finder.judge.layout, twice, Mirroring.SECOND_HALF)
        proposal_logit, logit = finding.proposals.logits[row], finding.logits[row]
        examples.append(Example(face, proposal_logit, logit, bool(found[row]), features[row], looks))
    return examples


def learn_finding(model: Model, examples: Sequence[Example]) -> FinderMemory | None:
    """The model's finder memory, with the errors among `examples` put right as far as they can be."""
    missed = [each for each in examples if each.face != FALSE and not each.found]
    false = [each for each in examples if each.face == FALSE and each.found]
    if not missed and not false:
        return model.finder_memory
    memory = _memory_of(model)
    needed = min((each.proposal_logit - 0.2 for each in missed), default=np.inf)
    proposal_threshold = float(np.clip(needed, _LOWEST_PROPOSAL, memory.proposal_threshold))
    proposed = [each for each in examples if each.proposal_logit >= proposal_threshold]
    change = _fit_weights([each for each in proposed if each.face != FALSE or each.logit < _CLEAR_FACE])
    exemplars = memory.exemplars
    true = [each.appearances for each in examples if each.face != FALSE and each.appearances is not None]
    protected = np.concatenate(true) if true else None
    if false:
        looks, logits = _appearances_and_logits(false, change)
        exemplars = add_exemplars(exemplars, looks, -_SURE_LOGIT - logits, protected=protected)
    if missed:
        looks, logits = _appearances_and_logits(missed, change)
        # Only just enough, since a blurred face has look-alikes that are none.
        exemplars = add_exemplars(exemplars, looks, np.where(logits < 0.5, 1 - logits, 0))
    return FinderMemory(proposal_threshold, memory.weights + change, exemplars)


def _memory_of(model: Model) -> FinderMemory:
    return model.finder_memory or FinderMemory(PROPOSAL_THRESHOLD, np.zeros(FEATURES))


def _labelled_rows(finding: Finding, image: LabelledImage) -> dict[int, int]:
    """By row, the labelled face that a candidate is the best one for, or FALSE. Undecided rows are left out."""
    candidates = list(finding.verdicts.points)
    on_label = _matches(candidates, image.faces)
    labelled = {}
    for face in np.flatnonzero(on_label.any(axis=0)).tolist():
        rows = np.flatnonzero(on_label[:, face])
        labelled[int(rows[finding.logits[rows].argmax()])] = face
    deleted = _matches(candidates, image.false_faces).any(axis=1) | image.no_face
    # A label file may leave faces out, so a found face that nobody deleted is undecided. So is a likely one.
    passed_over = (finding.logits < finding.suggestion_threshold) & (finding.suppressors == KEPT) & image.complete
    centres = (finding.boxes[:, :2] + finding.boxes[:, 2:]) / 2
    for box in image.ignored:
        passed_over &= ~((centres >= box[:2]) & (centres <= box[2:])).all(axis=1)
    false = (deleted | passed_over) & ~on_label.any(axis=1)
    return labelled | dict.fromkeys(np.flatnonzero(false).tolist(), FALSE)


def _matches(candidates: Sequence[np.ndarray], faces: Sequence[FaceLike]) -> np.ndarray:
    """Whether each candidate lies on each face."""
    return np.isfinite(face_distances(candidates, faces, FIVE_POINTS))


def _fit_weights(examples: Sequence[Example]) -> np.ndarray:
    """Logistic regression by Newton's method, on top of the examples' present log-odds and under a Gaussian prior."""
    weights = np.zeros(FEATURES)
    if not examples:
        return weights
    features = np.array([each.features for each in examples])
    logits = np.array([each.logit for each in examples])
    is_face = np.array([each.face != FALSE for each in examples])
    costs = np.where(is_face, _MISSED_WEIGHT, 1.0)
    for _ in range(25):
        chances = probability(logits + features @ weights)
        gradient = features.T @ (costs * (chances - is_face)) + weights / _PRIOR_VARIANCE
        # The floor under the curvature keeps a step from overshooting where the present answers are far off.
        curvature = costs * np.maximum(chances * (1 - chances), 0.25 * np.abs(chances - is_face))
        hessian = (features.T * curvature) @ features + np.eye(FEATURES) / _PRIOR_VARIANCE
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def _appearances_and_logits(examples: Sequence[Example], change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both descriptors of each example, and for each descriptor the log-odds once the weights have changed."""
    looks = np.concatenate([each.appearances for each in examples if each.appearances is not None])
    logits = np.array([each.logit + each.features @ change for each in examples])
    return looks, logits.repeat(2)
