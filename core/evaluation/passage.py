"""Following one face, or one place in an image, through a trace: whether it was found, and which gate dropped it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.matching import face_distances
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.detection.settings import Method
from faceloupe.core.detection.trace import FaceTrace, Trace
from faceloupe.core.evaluation.finding import LEAST_OVERLAP, assign_labels, box_overlaps, is_ignored
from faceloupe.core.evaluation.gates import Gate, cascade_finder_gates, network_gates, unproposed_gate, veto_gate
from faceloupe.core.formats.boxes import face_box

_SPOT_SIDE = 48  # pixels; the box that stands for a click where the finder has no candidate
_LOOSE_OVERLAP = 0.15  # of a candidate that is on a face, though its box is too far off to count


@dataclass(frozen=True, eq=False, kw_only=True)
class Subject:
    """Which face is meant, and what the person has said of its image. With no face and no spot, it is the largest."""

    face: Face | None = None  # a label if it is confirmed, and else an earlier prediction
    spot: np.ndarray | None = None  # (2,): a place that was clicked, in place of a face
    others: tuple[Face, ...] = ()  # the image's other confirmed faces
    ignored: tuple[Box, ...] = ()
    complete: bool = False  # whether every face of the image is labelled, so that any other is false

    @cached_property
    def labels(self) -> tuple[Face, ...]:
        """The image's confirmed faces, with the one that is meant first."""
        return (self.face, *self.others) if self.face and self.face.confirmed else self.others

    def moved(self, transform: np.ndarray) -> "Subject":
        """The same in an image that has been turned and scaled. Boxes stay upright."""

        def move_box(box: Box) -> Box:
            half = geometry.scale_of(transform) * np.array([box.width, box.height]) / 2
            return _box_at(geometry.apply(transform, np.array(box.centre)), half)

        def move(face: Face) -> Face:
            return replace(face, points=geometry.apply(transform, face.points), box=face.box and move_box(face.box))

        return replace(
            self,
            face=self.face and move(self.face),
            spot=None if self.spot is None else geometry.apply(transform, self.spot),
            others=tuple(map(move, self.others)),
            ignored=tuple(map(move_box, self.ignored)),
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Passage:
    """How far a subject got."""

    box: Box | None = None  # where it is; None if nothing was meant and nothing found
    found: FaceTrace | None = None  # if it was reported
    vetoed: FaceTrace | None = None  # if the later stages ran on it, but it was then dropped or does not fit its label
    row: int | None = None  # its candidate
    gates: tuple[Gate, ...] = ()  # in order, up to the one that dropped it
    is_false: bool = False  # reported, where the labels say that there is no face

    @property
    def dropped_by(self) -> Gate | None:
        """The gate that it did not pass."""
        return next((gate for gate in self.gates if not gate.passed), None)


@dataclass(frozen=True, eq=False)
class Mistakes:
    """Where a trace and its image's labels disagree, as Evaluate counts it."""

    missed: list[Face]
    false: list[FaceTrace]


def box_of(face: Face | Prediction, scheme: Scheme) -> Box | None:
    """A face's own box, or else a usual one for its points. None if it has neither."""
    if face.box or np.isnan(face.points).all():
        return face.box
    return face_box(fill_missing_points(face.points, scheme), scheme)


def candidate_boxes(trace: Trace) -> np.ndarray:
    """The box, (n, 4), of each candidate of either finder."""
    if trace.finding:
        return trace.finding.boxes
    if trace.candidates is None:
        return np.empty((0, 4))
    return np.array([box_of(Face(shape), FIVE_POINTS) for shape in trace.candidates.shapes]).reshape(-1, 4)


def find_mistakes(trace: Trace, subject: Subject, scheme: Scheme) -> Mistakes:
    """The labels that no face was found for, and the faces that the labels rule out."""
    assigned = assign_labels([face.prediction for face in trace.faces], subject.labels, scheme)
    missed = [face for index, face in enumerate(subject.labels) if index not in assigned]
    unlabelled = [face for face, label in zip(trace.faces, assigned, strict=True) if label is None]
    false = [face for face in unlabelled if subject.complete and not is_ignored(face.prediction, subject.ignored)]
    return Mistakes(missed, false)


def follow(trace: Trace, subject: Subject, scheme: Scheme) -> Passage:
    """Follow the subject through the gates of the finder that ran."""
    found, taken = _found_face(trace, subject, scheme)
    box = box_of(subject.face, scheme) if subject.face else None
    if found:
        box = box or box_of(found.prediction, scheme)
        row = _row_of(trace, found)
    else:
        row = _dropped_row(trace, subject, box, taken=[_row_of(trace, face) for face in taken], scheme=scheme)
    size_is_known = box is not None
    if box is None and row is not None:
        box = Box(*candidate_boxes(trace)[row].tolist())
    elif box is None and subject.spot is not None:
        box = _box_at(subject.spot, np.full(2, _SPOT_SIDE / 2))
    if box is None or trace.candidates is None:
        return Passage(box=box, found=found, is_false=found in find_mistakes(trace, subject, scheme).false)

    # A face that was reported on this candidate may still not count, if its box is too far from the label's.
    reached = found or next((face for face in (*trace.faces, *trace.vetoed) if _row_of(trace, face) == row), None)
    gates = _gates(trace, row, box, face=reached if row is not None else None, size_is_known=size_is_known)
    if not found and gates and gates[-1].passed:
        gates.append(_misplaced_gate(candidate_boxes(trace)[row], box))
    return Passage(
        box=box,
        found=found,
        vetoed=None if found or row is None else reached,
        row=row,
        gates=tuple(gates),
        is_false=found in find_mistakes(trace, subject, scheme).false,
    )


def _found_face(trace: Trace, subject: Subject, scheme: Scheme) -> tuple[FaceTrace | None, list[FaceTrace]]:
    """The reported face that is the subject, if any, and those that belong to other labels."""
    if not trace.faces:
        return None, []
    # The symmetry method gives one answer, which is the one to examine however wrong it is.
    if trace.settings.method is Method.SYMMETRY or (subject.face is None and subject.spot is None):
        return trace.faces[0], []
    predictions = [face.prediction for face in trace.faces]
    if subject.face is None:
        boxes = np.array([box_of(each, scheme) or (np.nan,) * 4 for each in predictions])
        index = nearest_box(boxes, subject.spot)
        return None if index is None else trace.faces[index], []
    assigned = assign_labels(predictions, (subject.face, *subject.others), scheme)
    taken = [face for face, label in zip(trace.faces, assigned, strict=True) if label]
    return trace.faces[assigned.index(0)] if 0 in assigned else None, taken


def nearest_box(boxes: np.ndarray, point: np.ndarray | None) -> int | None:
    """Of the `boxes`, (n, 4), that hold `point`, the one whose centre is nearest to it."""
    holding = np.flatnonzero(((boxes[:, :2] <= point) & (boxes[:, 2:] >= point)).all(axis=1))
    if not len(holding):
        return None
    centres = (boxes[holding, :2] + boxes[holding, 2:]) / 2
    return int(holding[np.linalg.norm(centres - point, axis=1).argmin()])


def _row_of(trace: Trace, face: FaceTrace) -> int | None:
    """The candidate that a face came from."""
    if trace.finding or trace.candidates is None or face.rough is None:
        return face.row
    return int(np.abs(trace.candidates.shapes - face.rough).sum(axis=(1, 2)).argmin())


def _dropped_row(
    trace: Trace, subject: Subject, box: Box | None, *, taken: list[int | None], scheme: Scheme
) -> int | None:
    """The candidate on the subject that got furthest. One that was reported for another label is not on it."""
    candidates = trace.candidates
    boxes = candidate_boxes(trace)
    if candidates is None or not len(boxes):
        return None
    free = ~np.isin(np.arange(len(boxes)), [row for row in taken if row is not None])
    if subject.spot is not None:
        tiers = [((boxes[:, :2] <= subject.spot) & (boxes[:, 2:] >= subject.spot)).all(axis=1)]
    elif subject.face is None or box is None:
        tiers = [free]
    else:
        overlaps = box_overlaps(np.array([box], float), boxes)[0]
        meant = Face(scheme.to_five(subject.face.points), box=box)
        near = np.isfinite(face_distances([meant], list(candidates.shapes), FIVE_POINTS)[0])
        tiers = [overlaps >= LEAST_OVERLAP, near & (overlaps >= _LOOSE_OVERLAP)]
    for on_subject in tiers:
        rows = np.flatnonzero(on_subject & free)
        if len(rows):
            return int(max(rows, key=lambda row: (candidates.kept[row], candidates.logits[row])))
    return None


def _gates(trace: Trace, row: int | None, box: Box, *, face: FaceTrace | None, size_is_known: bool) -> list[Gate]:
    if trace.finding and row is not None:
        return network_gates(trace.finding, row)
    if trace.finding:
        return [unproposed_gate(trace.finding, box, size_is_known=size_is_known)]
    assert trace.candidates
    gates = cascade_finder_gates(trace.candidates, row, box, face)
    if face and face in trace.vetoed and gates[-1].passed:
        gates.append(veto_gate(face, trace.settings.min_face))
    return gates


def _misplaced_gate(reported: np.ndarray, box: Box) -> Gate:
    overlap = box_overlaps(reported[None], np.array([box], float)).item()
    if overlap >= LEAST_OVERLAP:
        text = "A face was reported here, but its points lie too far from the label's to count as the same"
        return Gate("candidates", "Fit to the label", "too far", text, passed=False)
    text = f"A face was reported here, but its box overlaps the label by {overlap:.2f}, and {LEAST_OVERLAP:.2f} counts"
    return Gate("candidates", "Fit to the label", f"{overlap:.2f} < {LEAST_OVERLAP:.2f}", text, passed=False)


def _box_at(centre: np.ndarray, half: np.ndarray) -> Box:
    return Box(*(centre - half).tolist(), *(centre + half).tolist())
