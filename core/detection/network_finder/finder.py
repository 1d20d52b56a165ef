"""The finder's gates in order: proposals, the verifier, non-maximum suppression and the threshold."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from faceloupe.core.detection.network_finder.image_pyramid import ImagePyramid
from faceloupe.core.detection.network_finder.proposals import Proposer, scan_levels
from faceloupe.core.detection.network_finder.result import KEPT, Finding, Proposals, Verdicts
from faceloupe.core.detection.network_finder.suppression import suppress
from faceloupe.core.detection.network_finder.verifier import Verifier, box_sizes
from faceloupe.core.detection.settings import Settings

PROPOSAL_THRESHOLD = -0.7
# A candidate's log-odds are linear in the verifier's logit, the proposal's logit and the logarithm of its size.
_VERIFIER_WEIGHT, _PROPOSAL_WEIGHT, _SIZE_WEIGHT, _BIAS = 0.6, 0.9, 0.55, -1.35
_SUGGESTION_MARGIN = 1.3  # log-odds under the threshold
_SECOND_LOOK_SIZE = 20  # a smaller face has no detail that a better crop could bring out
_SECOND_LOOK_LOGITS = (-3.0, 2.0)
_SECOND_LOOK_ROLL = 0.3
_OVERLAP, _CONTAINMENT = 0.35, 0.7
_QUARTER_TURNS = np.arange(4) * math.pi / 2
_UPRIGHT_BONUS = np.array([2.0, 0, 0, 0])  # log-odds; most faces are upright


@dataclass(frozen=True, eq=False)
class Networks:
    """The finder's two networks, each as the bytes of its ONNX file."""

    proposals: np.ndarray  # uint8
    verifier: np.ndarray  # uint8

    @cached_property
    def _files(self) -> tuple[bytes, bytes]:
        # Sessions cannot be pickled for worker processes, so they are cached by these bytes and not kept here.
        return self.proposals.tobytes(), self.verifier.tobytes()

    def load(self) -> tuple[Proposer, Verifier]:
        """Make the networks ready to run. Raises ValueError if one is damaged."""
        proposals, verifier = self._files
        return Proposer(proposals), Verifier(verifier)


def find(
    pyramid: ImagePyramid,
    networks: Networks,
    settings: Settings,
    *,
    proposal_threshold: float = PROPOSAL_THRESHOLD,
    learnt_changes: Callable[[Proposals, Verdicts], np.ndarray] | None = None,
    keep_maps: bool = False,
) -> Finding:
    """Find the faces of an image. Each is judged on its own, whatever else is in view."""
    proposer, verifier = networks.load()
    levels = scan_levels(pyramid, settings.min_face)
    proposals = proposer.propose(pyramid, levels, threshold=proposal_threshold, keep_maps=keep_maps)
    verdicts = verifier.verify(pyramid, proposals.boxes, proposals.rolls)
    boxes = 0.6 * verdicts.boxes + 0.4 * proposals.boxes
    logits = _combined_logits(proposals, verdicts)
    again = _worth_second_look(proposals, verdicts, logits)
    if len(again):
        second = verifier.verify(pyramid, verdicts.boxes[again], verdicts.rolls[again])
        second.logits[:] = 0.7 * second.logits + 0.3 * verdicts.logits[again]
        for field in fields(Verdicts):
            getattr(verdicts, field.name)[again] = getattr(second, field.name)
        boxes[again] = second.boxes
        logits = _combined_logits(proposals, verdicts)
    learnt = learnt_changes(proposals, verdicts) if learnt_changes and len(boxes) else np.zeros(len(boxes))
    logits += learnt
    boxes = boxes.clip(-0.5, np.array([pyramid.width, pyramid.height] * 2) - 0.5)
    return Finding(
        proposals=proposals,
        verdicts=verdicts,
        boxes=boxes,
        logits=logits,
        learnt=learnt,
        suppressors=suppress(boxes, logits, overlap=_OVERLAP, containment=_CONTAINMENT),
        min_face=settings.min_face,
        proposal_threshold=proposal_threshold,
        threshold=settings.threshold_logit,
        suggestion_threshold=settings.threshold_logit - _SUGGESTION_MARGIN,
    )


def fit_boxes(
    pyramid: ImagePyramid, networks: Networks, boxes: np.ndarray, rolls: np.ndarray | None = None
) -> Verdicts:
    """Judge faces whose `boxes`, (count, 4), are roughly known. Without `rolls`, each quarter turn is tried."""
    _, verifier = networks.load()
    if rolls is None:
        turns = np.tile(_QUARTER_TURNS, len(boxes))
        tried = verifier.verify(pyramid, boxes.repeat(4, axis=0), turns)
        # The verifier accepts a face at any roll, so the turn that counts is the one it would not correct.
        scores = (tried.logits + 3 * np.cos(tried.rolls - turns)).reshape(-1, 4) + _UPRIGHT_BONUS
        rolls = tried.rolls[4 * np.arange(len(boxes)) + scores.argmax(axis=1)]
    first = verifier.verify(pyramid, boxes, rolls)
    # Halfway only, so that a box cannot slide onto a clearer face beside it.
    return verifier.verify(pyramid, (boxes + first.boxes) / 2, first.rolls)


def _combined_logits(proposals: Proposals, verdicts: Verdicts) -> np.ndarray:
    size = np.log(box_sizes(proposals.boxes).clip(8, 48) / 24)
    return _VERIFIER_WEIGHT * verdicts.logits + _PROPOSAL_WEIGHT * proposals.logits + _SIZE_WEIGHT * size + _BIAS


def _worth_second_look(proposals: Proposals, verdicts: Verdicts, logits: np.ndarray) -> np.ndarray:
    """Return the rows whose answer a crop at the verifier's own box and roll may change."""
    low, high = _SECOND_LOOK_LOGITS
    turned = np.cos(verdicts.rolls - proposals.rolls) < math.cos(_SECOND_LOOK_ROLL)
    large = box_sizes(proposals.boxes) >= _SECOND_LOOK_SIZE
    worth = large & (logits > low) & ((logits < high) | turned)
    if worth.any():
        suppressors = suppress(verdicts.boxes, logits, overlap=_OVERLAP, containment=_CONTAINMENT)
        worth &= (suppressors == KEPT) | (logits[suppressors] < high)  # A part of a sure face stays suppressed.
    return worth.nonzero()[0]
