"""Teaching the convolutional finder the faces that it missed and the false ones that it passed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.matching import face_distances, face_size
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.finder_memory import FEATURES, FinderMemory, appearances, linear_features
from faceloupe.core.detection.finders import find_with_networks
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.network_finder.finder import PROPOSAL_THRESHOLD
from faceloupe.core.detection.network_finder.result import KEPT, Finding
from faceloupe.core.detection.network_finder.verifier import box_sizes
from faceloupe.core.detection.refinement.exemplars import add_exemplars
from faceloupe.core.detection.refinement.regressor import Mirroring
from faceloupe.core.detection.settings import Settings
from faceloupe.core.media.pyramid import Pyramid

FALSE = -1  # in place of a labelled face's index
_LOWEST_PROPOSAL = -1.6  # Lower still, the verifier would get hundreds of crops a photo.
_PRIOR_VARIANCE = 12.0  # of each weight
_KEEPING_WEIGHT = 2.0  # of an example that is already right, against an error
_MARGIN = 1.0  # log-odds
_SMALLEST_EXEMPLAR = 32  # pixels
_NEAR, _SIZE_RATIO = 0.5, 1.5  # how far in face sizes, and how unlike in size, a face's own candidate may be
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
    features = linear_features(finding.proposals, finding.verdicts)
    sizes = box_sizes(finding.boxes)
    examples = []
    for row, face in _labelled_rows(finding, image, found).items():
        looks = None
        # A blurred little face has many look-alikes that are none, so it never becomes an exemplar that raises them.
        if found[row] or (face != FALSE and sizes[row] >= _SMALLEST_EXEMPLAR):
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
    change = _fit_weights([each for each in examples if each.face != FALSE or each.logit < _CLEAR_FACE])
    # A lower threshold slows every image, so it goes only as low as the faces need that can now be found.
    within_reach = [each for each in missed if each.appearances is not None or each.logit + each.features @ change > 0]
    needed = min((each.proposal_logit - 0.2 for each in within_reach), default=np.inf)
    proposal_threshold = float(np.clip(needed, _LOWEST_PROPOSAL, memory.proposal_threshold))
    exemplars = memory.exemplars
    true = [each.appearances for each in examples if each.face != FALSE and each.appearances is not None]
    protected = np.concatenate(true) if true else None
    if false:
        looks, logits = _appearances_and_logits(false, change)
        exemplars = add_exemplars(exemplars, looks, -_SURE_LOGIT - logits, protected=protected)
    large = [each for each in missed if each.appearances is not None]
    if large:
        looks, logits = _appearances_and_logits(large, change)
        exemplars = add_exemplars(exemplars, looks, np.where(logits < 0.5, 1 - logits, 0))
    return FinderMemory(proposal_threshold, memory.weights + change, exemplars)


def _memory_of(model: Model) -> FinderMemory:
    return model.finder_memory or FinderMemory(PROPOSAL_THRESHOLD, np.zeros(FEATURES))


def _labelled_rows(finding: Finding, image: LabelledImage, found: np.ndarray) -> dict[int, int]:
    """By row, the labelled face that a candidate is the best one for, or FALSE. Undecided rows are left out."""
    candidates = list(finding.verdicts.points)
    distances = face_distances(candidates, image.faces, FIVE_POINTS)
    on_label = np.isfinite(distances)
    labelled = {}
    sizes = np.array([face_size(each, FIVE_POINTS) for each in candidates])
    for face in np.flatnonzero(on_label.any(axis=0)).tolist():
        alike = np.abs(np.log(sizes / face_size(image.faces[face], FIVE_POINTS))) < np.log(_SIZE_RATIO)
        rows = np.flatnonzero((distances[:, face] < _NEAR) & alike | (on_label[:, face] & found))
        if len(rows):
            labelled[int(rows[finding.logits[rows].argmax()])] = face
    deleted = np.isfinite(face_distances(candidates, image.false_faces, FIVE_POINTS)).any(axis=1) | image.no_face
    # A label file may leave faces out, so a found face that nobody deleted is undecided.
    passed_over = ~found & (finding.suppressors == KEPT) & image.complete
    centres = (finding.boxes[:, :2] + finding.boxes[:, 2:]) / 2
    for box in image.ignored:
        passed_over &= ~((centres >= box[:2]) & (centres <= box[2:])).all(axis=1)
    false = (deleted | passed_over) & ~on_label.any(axis=1)
    return labelled | dict.fromkeys(np.flatnonzero(false).tolist(), FALSE)


def _fit_weights(examples: Sequence[Example]) -> np.ndarray:
    """Logistic regression by Newton's method, on top of the examples' present log-odds and under a Gaussian prior."""
    weights = np.zeros(FEATURES)
    if not examples:
        return weights
    features = np.array([each.features for each in examples])
    logits = np.array([each.logit for each in examples])
    is_face = np.array([each.face != FALSE for each in examples])
    # What is already right only has to stay clear of the threshold, so that it is errors that move the weights.
    is_right = np.array([each.found for each in examples]) == is_face
    kept = np.where(is_face, np.maximum(logits, _MARGIN), np.minimum(logits, -_MARGIN))
    targets = np.where(is_right, probability(kept), is_face)
    costs = np.where(is_right, _KEEPING_WEIGHT, 1.0)
    for _ in range(25):
        chances = probability(logits + features @ weights)
        gradient = features.T @ (costs * (chances - targets)) + weights / _PRIOR_VARIANCE
        # The floor under the curvature keeps a step from overshooting where the present answers are far off.
        curvature = costs * np.maximum(chances * (1 - chances), 0.25 * np.abs(chances - targets))
        hessian = (features.T * curvature) @ features + np.eye(FEATURES) / _PRIOR_VARIANCE
        weights -= np.linalg.solve(hessian, gradient)
    return weights


def _appearances_and_logits(examples: Sequence[Example], change: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both descriptors of each example, and for each descriptor the log-odds once the weights have changed."""
    looks = np.concatenate([each.appearances for each in examples if each.appearances is not None])
    logits = np.array([each.logit + each.features @ change for each in examples])
    return looks, logits.repeat(2)
