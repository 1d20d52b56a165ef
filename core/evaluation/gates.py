"""The gates that a face must pass to be reported, each with the score and the threshold that the trace holds."""

import math
from dataclasses import dataclass, replace

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.boxes import Box
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.network_finder.result import KEPT, Finding, ScoreMap
from faceloupe.core.detection.trace import Candidates, FaceTrace
from faceloupe.core.evaluation.finding import box_overlaps

# The sizes of face, in cells, that a score map answers for. The finest and the coarsest also take what lies beyond.
_FEWEST_CELLS = 1.6
_MOST_CELLS = 20


@dataclass(frozen=True)
class Gate:
    """What one gate did with a face."""

    stage: str  # the layer that shows it
    title: str
    reading: str  # the score against the threshold, in a few characters
    text: str  # the same as a sentence, without its full stop
    passed: bool = True


def chance(logits: np.ndarray | float) -> np.ndarray:
    """Log-odds as the scores from 0 to 1 that the window shows and the settings take."""
    return probability(np.asarray(logits, float))


def network_gates(finding: Finding, row: int) -> list[Gate]:
    """The convolutional finder's gates for one proposal, up to the one that dropped it."""
    verifier = f"{chance(finding.verdicts.logits[row]):.2f}"
    gates = [
        _scored(
            "proposals",
            "Proposal network",
            "The proposal network scored it",
            logit=finding.proposals.logits[row],
            least=finding.proposal_threshold,
        ),
        Gate("verifier", "Verifier network", verifier, f"The verifier network scored it {verifier}"),
    ]
    rival = finding.suppressors[row]
    # A candidate that is under the threshold anyway is not lost because of its rival.
    if rival != KEPT and finding.logits[row] >= finding.threshold:
        return [*gates, _lost_to_overlap(finding.logits[row], finding.logits[rival])]
    if rival == KEPT:
        gates.append(Gate("candidates", "Overlap", "no rival", "No better candidate overlaps it"))
    if finding.min_face:
        left, _, right, _ = finding.verdicts.boxes[row]
        gates.append(width_gate(right - left, finding.min_face))
    if gates[-1].passed:
        gates.append(_threshold_gate(finding, row))
    return gates


def unproposed_gate(finding: Finding, box: Box, *, size_is_known: bool) -> Gate:
    """Why no proposal lies on `box`."""
    if size_is_known and box.width < finding.min_face:
        return width_gate(box.width, finding.min_face)
    maps = _maps_for(finding, box) if size_is_known else finding.proposals.score_maps
    logit = max(_peak_in(score_map, box) for score_map in maps)
    subject = f"Its best cell on this {box.width:.0f} px face scored"
    if not size_is_known:
        subject = "Its best cell here scored"
    gate = _scored("proposals", "Proposal network", subject, logit=logit, least=finding.proposal_threshold)
    if not gate.passed:
        return gate
    overlaps = box_overlaps(np.array([box], float), finding.proposals.boxes)[0]
    fate = "no proposal's box covers it"
    if size_is_known and overlaps.any():
        nearest = Box(*finding.proposals.boxes[overlaps.argmax()])
        fate = f"the nearest proposal is {nearest.width:.0f} px wide and overlaps it by only {overlaps.max():.2f}"
    return Gate("proposals", "Proposal network", "no box", f"{subject} {chance(logit):.2f}, but {fate}", passed=False)


def width_gate(width: float, least: float) -> Gate:
    """The gate of the smallest face."""
    passed = bool(width >= least)
    reading = f"{math.floor(width)} {'≥' if passed else '<'} {least:.0f} px"
    text = f"It is {math.floor(width)} px wide, and the smallest face is set to {least:.0f} px"
    return Gate("candidates", "Smallest face", reading, text, passed)


def cascade_finder_gates(candidates: Candidates, row: int | None, box: Box, face: FaceTrace | None) -> list[Gate]:
    """The cascade finder's gates for the candidate on `box`. `face` is what the landmark cascades made of it."""
    accepted = int(squares_covering(candidates.windows, box).sum())
    runners_up = int(squares_covering(candidates.runners_up, box).sum())
    text = f"The finder's cascade accepted {counted(accepted, 'window')} on it"
    if runners_up:
        text += f", and its second scan passed on {runners_up} that came near"
    if row is None and accepted + runners_up:
        text += ", but no candidate came to lie on it"
    gates = [Gate("candidates", "Finder's cascade", counted(accepted, "window"), text, passed=row is not None)]
    if row is None:
        return gates
    logit = candidates.logits[row]
    subject = "The screening networks scored it"
    gates.append(_scored("candidates", "Screening networks", subject, logit=logit, least=candidates.least_logit))
    if gates[-1].passed and not candidates.kept[row]:
        gates.append(_lost_to_overlap(logit, None))
    if face and face.confirmation:
        found = sum(bool(np.isfinite(search.point).all()) for search in face.searches)
        gates.append(
            _scored(
                "votes",
                "Landmark cascades",
                f"The landmark cascades found {found} of {len(face.searches)} points, which left it",
                logit=face.confirmation.logit,
                least=face.confirmation.least_logit,
            )
        )
    return gates


def veto_gate(face: FaceTrace, min_face: float) -> Gate:
    """Why a candidate that the landmark cascades left above the threshold was dropped all the same."""
    assert face.confirmation
    if face.confirmation.wide_enough:
        return _lost_to_overlap(face.confirmation.logit, None)
    text = f"It is narrower than the smallest face, which is set to {min_face:.0f} px"
    return Gate("candidates", "Smallest face", f"< {min_face:.0f} px", text, passed=False)


def squares_covering(squares: np.ndarray, box: Box) -> np.ndarray:
    """Which squares, (n, 3) as centre and side, have their centres in the middle of `box` and are of about its size."""
    side = math.sqrt(box.width * box.height)
    centred = np.abs(squares[:, :2] - box.centre).max(axis=1) <= side / 3
    return centred & (squares[:, 2] > side / 2) & (squares[:, 2] < 2 * side)


def _scored(stage: str, title: str, subject: str, *, logit: float, least: float) -> Gate:
    """The gate that compares a score with a threshold, in enough decimals to tell the two apart."""
    passed = bool(logit >= least)
    for decimals in (2, 3, 4):
        score, threshold = (f"{chance(value):.{decimals}f}" for value in (logit, least))
        if score != threshold:
            break
    reading = f"{score} {'≥' if passed else '<'} {threshold}"
    text = f"{subject} {score}, {'which reaches' if passed else 'under'} the threshold of {threshold}"
    return Gate(stage, title, reading, text, passed)


def _lost_to_overlap(logit: float, rival_logit: float | None) -> Gate:
    text = f"It scored {chance(logit):.2f}, but lost to an overlapping candidate"
    reading = "lost"
    if rival_logit is not None:
        text += f" that scored {chance(rival_logit):.2f}"
        reading = f"lost to {chance(rival_logit):.2f}"
    return Gate("candidates", "Overlap", reading, text, passed=False)


def _threshold_gate(finding: Finding, row: int) -> Gate:
    proposal, verifier = chance(np.array([finding.proposals.logits[row], finding.verdicts.logits[row]]))
    parts = f"Proposal {proposal:.2f}, verifier {verifier:.2f}"
    parts += ", size and what adapting learnt" if finding.learnt[row] else " and size"
    gate = _scored("candidates", "Threshold", f"{parts} make", logit=finding.logits[row], least=finding.threshold)
    if row in finding.suggestions:
        return replace(gate, text=f"{gate.text}; it is offered as a suggestion")
    return gate


def _maps_for(finding: Finding, box: Box) -> list[ScoreMap]:
    """The score maps on which a face of this size would show."""
    maps = finding.proposals.score_maps
    side = math.sqrt(box.width * box.height)
    suitable = [
        each
        for each in maps
        if (each is maps[0] or side >= _FEWEST_CELLS * each.cell)
        and (each is maps[-1] or side <= _MOST_CELLS * each.cell)
    ]
    return suitable or list(maps)


def _peak_in(score_map: ScoreMap, box: Box) -> float:
    """The highest logit among the cells that touch the middle third of `box`."""
    reach = np.array([box.width, box.height]) / 6
    corners = (np.array([box.centre - reach, box.centre + reach]) + 0.5) // score_map.cell
    (left, top), (right, bottom) = corners.clip(0, np.array(score_map.logits.shape[::-1]) - 1).astype(int)
    return float(score_map.logits[top : bottom + 1, left : right + 1].max())
