"""The pipeline's answer, for every face, beside the confirmed label."""

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.gui.layers.layer import Group, Layer
from faceloupe.gui.layers.painting.colours import WHITE, LegendKey
from faceloupe.gui.layers.painting.drawing import Drawing, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Mark
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.searches import LANDMARK_KEYS
from faceloupe.gui.layers.traced_face import TracedFace


def _draw(subject: TracedFace, variant: str) -> Drawing | None:
    if not subject.trace.faces:
        return None
    predictions = [face.prediction for face in subject.trace.faces]
    shapes = np.array([prediction.points for prediction in predictions])
    marks: list[Mark] = [Lines(shapes[:, np.array(FIVE_POINTS.skeleton)].reshape(-1, 2, 2), WHITE, 1, alpha=0.55)]
    for face in subject.trace.faces:
        marks.append(Dots(face.prediction.points, FIVE_POINTS.colours, 5.2 if face is subject.face else 3))
    legend, figures = list(LANDMARK_KEYS), [("found", counted(len(shapes), "face"))]
    shot, summary, verdict = subject.whole_image, "not this face", None
    if subject.truth is not None:
        marks.append(Dots(subject.truth, WHITE, 9, ring=True))
        legend.append(LegendKey("Confirmed label", WHITE, "ring"))
    if subject.face:
        prediction = subject.face.prediction
        placed = np.flatnonzero(np.isfinite(prediction.points[:, 0])).tolist()
        shot, summary = ViewRect.of_face(prediction.points, 3.2), f"confidence {prediction.confidence:.2f}"
        verdict = subject.judge(prediction.points[placed], landmarks=placed)
        figures += [
            ("confidence", f"{prediction.confidence:.2f}"),
            ("eyes apart", f"{FIVE_POINTS.eye_distance(prediction.points):.1f} px"),
        ]
    names = [
        f"{title.lower()}, confidence {confidence:.2f},"
        for prediction in predictions
        for title, confidence in zip(FIVE_POINTS.titles, prediction.point_confidence, strict=True)
    ]
    probe = point_probe(shapes.reshape(-1, 2), names, float(FIVE_POINTS.eye_distance(shapes).max()) / 4)
    return Drawing(marks, shot, legend, probe, summary, figures, subject.seconds, verdict)


LAYER = Layer(
    "Landmarks",
    Group.RESULT,
    "This is the answer. It counts as right when no point is further from the truth than a tenth of the eye distance.",
    "error = ‖ p − p* ‖ / eye distance ≤ 0.1",
    _draw,
    "every stage together",
)
