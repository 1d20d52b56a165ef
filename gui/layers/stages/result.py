"""The layers that end the pipeline: the refinement steps, the landmarks that they give, and the aligned face."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.alignment.templates import Template, alignment
from faceloupe.core.base.wording import counted, degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.data.boxes import square_around
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, Scheme
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import AMBER, WHITE, LegendKey, step_colours
from faceloupe.gui.layers.painting.drawing import Drawing, Probe, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Primitive, Shade
from faceloupe.gui.layers.painting.view_rect import ViewRect, map_outline
from faceloupe.gui.layers.stages.cascades import landmark_keys, search_area

_FACE_VIEW_SCALE = 2.9  # the side of the square that is shown, in extents of the face's points


def _draw_refinement(traced: TracedFace, variant: str) -> Drawing | None:
    face = traced.face
    if not (face and face.steps and face.searches):
        return None
    named_shapes = _shapes_in_order(face)
    shapes = np.array(list(named_shapes.values()))
    first, last = shapes[[0, -1]]
    colours = step_colours(len(shapes))
    skeleton = np.array(FIVE_POINTS.skeleton)
    primitives: list[Primitive] = [
        Shade(traced.picture.size, 0.58),
        Lines(first[skeleton], colours[0], width=1, dashed=True, alpha=0.8),
        Lines(last[skeleton], colours[-1], width=1, alpha=0.8),
        Lines(shapes.swapaxes(0, 1), WHITE, width=1.4),
    ]
    legend = []
    point_names = []
    for step, (name, shape) in enumerate(named_shapes.items()):
        is_start = step == 0
        primitives.append(Dots(shape, colours[step], radius=6 if is_start else 2.8, ring=is_start))
        legend.append(LegendKey(name, colours[step], "ring" if is_start else "dot"))
        point_names += [name.lower()] * len(shape)
    furthest_move = np.linalg.norm(last - first, axis=1).max()
    last_step = np.linalg.norm(np.diff(shapes[-2:], axis=0), axis=2).max(initial=0)
    eye_distance = float(FIVE_POINTS.eye_distance(last))
    return Drawing(
        primitives=primitives,
        view_rect=search_area(face.searches),
        legend=legend,
        probe=point_probe(shapes.reshape(-1, 2), point_names, reach=eye_distance / 5),
        summary=f"moved {furthest_move:.1f} px",
        metrics=[
            ("steps", str(len(face.steps))),
            ("furthest move", f"{furthest_move:.1f} px"),
            ("last step", f"{last_step:.2f} px"),
        ],
        seconds=face.seconds.get("refinement"),
    )


def _shapes_in_order(face: FaceTrace) -> dict[str, np.ndarray]:
    """The points after the vote, the shape check and each refinement step, by name."""
    shapes = {}
    if face.voted is not None:
        shapes["Voted"] = face.voted
    if face.checked is not None:
        shapes["Shape check"] = face.checked
    for step, shape in enumerate(face.steps, 1):
        shapes[f"Step {step}"] = shape
    return shapes


def _draw_landmarks(traced: TracedFace, variant: str) -> Drawing | None:
    faces = traced.trace.faces
    if not faces:
        return None
    scheme = traced.scheme
    predictions = [face.prediction for face in faces]
    skeletons = [prediction.points[list(pair)] for prediction in predictions for pair in scheme.skeleton]
    primitives: list[Primitive] = [Lines(skeletons, WHITE, width=1, alpha=0.55)]
    for face in faces:
        radius = 5.2 if face is traced.face else 3
        primitives.append(Dots(face.prediction.points, scheme.colours, radius=radius))
    legend = landmark_keys(scheme)
    if traced.label is not None:
        primitives.append(Dots(traced.label, WHITE, radius=9, ring=True))
        legend.append(LegendKey("Confirmed label", WHITE, "ring"))
    view_rect = traced.whole_image
    summary = "not this face"
    metrics = [("found", counted(len(faces), "face"))]
    if traced.face:
        prediction = traced.face.prediction
        square = square_around(fill_missing_points(prediction.points, scheme), scale=_FACE_VIEW_SCALE)
        view_rect = ViewRect.around(np.array(square))
        summary = f"confidence {prediction.confidence:.2f}"
        metrics += [
            ("confidence", f"{prediction.confidence:.2f}"),
            ("eyes apart", f"{scheme.eye_distance(prediction.points):.1f} px"),
        ]
    return Drawing(
        primitives=primitives,
        view_rect=view_rect,
        legend=legend,
        probe=_landmark_probe(predictions, scheme),
        summary=summary,
        metrics=metrics,
        seconds=traced.seconds,
    )


def _landmark_probe(predictions: Sequence[Prediction], scheme: Scheme) -> Probe:
    shapes = np.array([prediction.points for prediction in predictions])
    names = [
        f"{title.lower()}, confidence {confidence:.2f},"
        for prediction in predictions
        for title, confidence in zip(scheme.titles, prediction.point_confidence, strict=True)
    ]
    widest = float(scheme.eye_distance(shapes).max())
    return point_probe(shapes.reshape(-1, 2), names, reach=widest / 4)


def _draw_aligned(traced: TracedFace, variant: str) -> Drawing | None:
    """Step 7 of the symmetry method, for any method's eyes."""
    if traced.face is None:
        return None
    points = traced.scheme.to_five(traced.face.prediction.points)
    eyes = points[EYES]
    to_image, (width, height) = alignment(points, Template.PAPER)
    corners = map_outline(to_image, (height, width))
    alpha = geometry.angle_of(to_image)
    k = geometry.scale_of(geometry.invert(to_image))
    normalisation = traced.symmetry.normalisation if traced.symmetry else None

    def probe(point: np.ndarray) -> str:
        cell = geometry.cell_at(to_image, (height, width), point)
        if cell is None:
            return ""
        row, column = cell
        return f"crop {column}, {row}"

    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.8, holes=[corners]),
            Lines([corners], WHITE, width=1.8, closed=True),
            Lines([eyes], AMBER, width=1.3, dashed=True),
            Dots(eyes, AMBER, radius=3),
        ],
        view_rect=ViewRect(
            centre=corners.mean(axis=0),
            extent=1.16 * np.array([width, height]) / k,
            angle=alpha,
        ),
        legend=[LegendKey("Crop", WHITE), LegendKey("Eye line", AMBER, "dashes")],
        probe=probe,
        summary=f"α {degrees(alpha)}, k {k:.2f}",
        metrics=[
            ("turn α", degrees(alpha)),
            ("scale k", number(k)),
            ("crop", f"{width} × {height}"),
        ],
        seconds=normalisation.seconds if normalisation else None,
    )


LAYERS = (
    Layer(
        name="refinement",
        title="Refinement",
        group=Group.CASCADE,
        description="A point that does not fit the others is put back in line. Two steps read the image round all the "
        "points and move them together. The last looks closely at each one.",
        equation="sₜ₊₁ = sₜ + Rₜ( image, sₜ )",
        draw=_draw_refinement,
    ),
    Layer(
        name="landmarks",
        title="Landmarks",
        group=Group.RESULT,
        description="This is the answer. "
        "It counts as right when no point is further from the truth than a tenth of the eye distance.",
        equation="error = ‖ p − p* ‖ / eye distance ≤ 0.1",
        draw=_draw_landmarks,
        timed_step="every stage together",
    ),
    Layer(
        name="aligned",
        title="Aligned face",
        group=Group.RESULT,
        description="Two eyes fix a turn, a scale and a shift. "
        "Undo them, and every face has its eyes in the same two places.",
        equation="(u, v) = k · R(α) · (x, y) + (m, n)",
        draw=_draw_aligned,
    ),
)
