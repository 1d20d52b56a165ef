"""Whether a new model is worse than the old one, judged on labels that may themselves be imperfect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelledImage
from faceloupe.core.data.shapes import fill_missing, fit_pose, to_complex
from faceloupe.core.evaluation.metrics import FOUND, MEASURES, Figures, Scores, format_figure, match_face, point_errors
from faceloupe.core.training.data.face_crops import is_usable

# In face sizes. A point that a person merely accepted is the old model's own answer, which would make that model
# unbeatable: so errors finer than people correct cost nothing.
TOLERANCE = 0.02
# A wrong label is far from both models. With errors capped, it costs them the same.
CAP = 0.2
_MISSED_FACE = 0.5  # Adding a face takes a person several times as long as deleting one.
_FALSE_FACE = 0.1

EXCESS_ERROR = (
    f"Excess error decides. It forgives each point its first {TOLERANCE:.0%}, is capped so that a wrong label costs "
    "both models the same, and charges for missed and false faces."
)

_SHOWN = ("found", "eyes_0.10", "all_0.10", "mean_error", "extra_faces")

# An image's labels, and the points of the faces that the old and the new model found in it.
Tested = tuple[LabelledImage, Sequence[Sequence[np.ndarray]]]


@dataclass(frozen=True)
class Comparison:
    """Two models on the same held-out faces. Each has `metrics.MEASURES`, and "excess_error", which decides."""

    old: Figures
    new: Figures
    independent: bool  # False if the old model had already learnt from the faces, there being no others

    @property
    def no_worse(self) -> bool:
        """Whether the new model may replace the old one unasked."""
        return (self.new["excess_error"] or 0) <= (self.old["excess_error"] or 0)

    def finding(self) -> str:
        """Such as "better on 40 held-out faces"."""
        old, new = self.old["excess_error"] or 0, self.new["excess_error"] or 0
        behind = "worse" if self.independent else "unproven"
        outcome = behind if new > old else "better" if new < 0.98 * old else "no worse"
        return f"{outcome} on {counted(int(self.old['faces'] or 0), 'held-out face')}"

    def rows(self) -> list[tuple[str, str, str]]:
        """The title of each figure, with the old and the new model's value. The first decides."""
        titles = {"excess_error": "Excess error"} | {key: MEASURES[key] for key in _SHOWN}
        return [(titles[key], format_figure(key, self.old[key]), format_figure(key, self.new[key])) for key in titles]


def compare(tested: Sequence[Tested], *, independent: bool) -> Comparison:
    """Only confirmed, visible points are truth, and there must be some."""
    costs, extras = np.array([[_cost(image, side) for side in sides] for image, sides in tested]).T
    # An extra face that both models find may be a real one that nobody labelled, and says nothing about either.
    totals = (costs + _FALSE_FACE * (extras - extras.min(axis=0))).sum(axis=1)
    figures = []
    for side, total in enumerate(totals.tolist()):
        scores = Scores(
            match_face(image.file, index, face.visible_points, sides[side])
            for image, sides in tested
            for index, face in enumerate(image.faces)
            if is_usable(face)
        )
        figures.append(scores.metrics() | {"excess_error": round(100 * total / len(scores), 2)})
    return Comparison(figures[0], figures[1], independent)


def _cost(image: LabelledImage, predicted: Sequence[np.ndarray]) -> tuple[float, int]:
    """The cost of an image's labelled faces, and the number of predictions that are of no labelled face.

    It is measured in face sizes, so a face with a hidden eye counts like any other.
    """
    cost, unclaimed = 0.0, set(range(len(predicted)))
    sizes = list(map(_size, predicted))
    for face in image.faces:
        if np.isnan(face.points).all():
            continue
        # The middle of a face stays put when its label has the sides swapped or a point astray.
        offsets = [np.linalg.norm(np.nanmean(points - face.points, axis=0)) for points in predicted]
        near = [index for index, offset in enumerate(offsets) if offset <= FOUND * sizes[index]]
        nearest = min(near, key=offsets.__getitem__, default=None)
        unclaimed -= {nearest}
        if not is_usable(face):
            continue
        if nearest is None:
            cost += _MISSED_FACE
        else:
            errors = point_errors(face.visible_points, predicted[nearest], _size(face.visible_points))
            cost += float(np.nanmean(errors.clip(TOLERANCE, CAP) - TOLERANCE))
    return cost, len(unclaimed)


def _size(points: np.ndarray) -> float:
    return float(abs(fit_pose(fill_missing(to_complex(points)))[1].item()))
