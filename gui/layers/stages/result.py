"""The layers that end the pipeline: the refinement steps, the landmarks that they give, and the aligned face."""

from collections.abc import Sequence

import numpy as np

from faceloupe.core.alignment.templates import AlignmentError, Template, alignment
from faceloupe.core.base.wording import counted, degrees, number
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.matching import face_size
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, Scheme
from faceloupe.core.detection.trace import FaceTrace
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import AMBER, CORAL, GREY, VIRIDIS, WHITE, ColourBar, LegendKey, step_colours
from faceloupe.gui.layers.painting.drawing import Drawing, Probe, point_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Primitive, Shade
from faceloupe.gui.layers.painting.view_rect import ViewRect, box_outlines, map_outline
from faceloupe.gui.layers.stages.searches import landmark_keys, search_area

_FACE_MARGIN = 0.15  # of the face's box, on each side
_MOST_DOTS = 3000  # beyond these, the smallest faces of a crowd go without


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
    if face.improved is not None and not face.improved.all():
        primitives.append(Dots(last[~face.improved], CORAL, radius=8, ring=True))
        legend.append(LegendKey("Not used: the verifier's point stands", CORAL, "ring"))
    furthest_move = np.linalg.norm(last - first, axis=1).max()
    last_step = np.linalg.norm(np.diff(shapes[-2:], axis=0), axis=2).max(initial=0)
    eye_distance = float(FIVE_POINTS.eye_distance(last))
    return Drawing(
        primitives=primitives,
        view_rect=search_area(traced),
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


def _dot_radius(scheme: Scheme) -> float:
    """The more landmarks a face has, the smaller their dots."""
    return max(1.3, 5.2 * min(1, 8 / len(scheme)) ** 0.35)


def _draw_scheme(traced: TracedFace, variant: str) -> Drawing | None:
    face = traced.answer
    if face is None or face.five is None or face.reference is None:
        return None
    prediction = face.prediction
    placed = np.isfinite(prediction.points[:, 0])
    bar = ColourBar(text="Confidence", table=VIRIDIS, high=1)
    colours = ["#" + bytes(colour).hex() for colour in bar.colours(prediction.point_confidence[None])[0]]
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.5),
            Dots(face.reference, GREY, radius=3.2, ring=True),
            Dots(face.five.points, WHITE, radius=7, ring=True),
            Dots(prediction.points, colours, radius=_dot_radius(traced.scheme)),
        ],
        view_rect=traced.around_face(_FACE_MARGIN),
        legend=[bar, LegendKey("The five points", WHITE, "ring"), LegendKey("The network's 68", GREY, "ring")],
        probe=_landmark_probe([prediction], traced.scheme),
        summary=counted(int(placed.sum()), "point"),
        metrics=[
            ("points", str(placed.sum())),
            ("mean confidence", f"{prediction.point_confidence[placed].mean():.2f}"),
            ("lowest", f"{prediction.point_confidence[placed].min():.2f}"),
        ],
        seconds=face.seconds.get("scheme"),
    )


def _draw_landmarks(traced: TracedFace, variant: str) -> Drawing | None:
    answer = traced.answer
    others = [face for face in traced.trace.faces if face not in (answer, traced.passage.found)]
    if not (answer or others):
        return None
    scheme = traced.scheme
    radius = _dot_radius(scheme)
    predictions = [face.prediction for face in ([answer] if answer else []) + others]
    drawn = predictions[: max(1, _MOST_DOTS // len(scheme))]
    skeletons = [prediction.points[list(pair)] for prediction in drawn for pair in scheme.skeleton]
    boxes_only = [each.box for each in predictions if each.box and np.isnan(each.points).all()]
    primitives: list[Primitive] = [
        Lines(skeletons, WHITE, width=1, alpha=0.55),
        Lines(box_outlines(np.array(boxes_only)), WHITE, width=1.2, closed=True),
    ]
    for prediction in drawn:
        is_meant = answer and prediction is answer.prediction
        primitives.append(Dots(prediction.points, scheme.colours, radius=radius if is_meant else 0.6 * radius))
    legend = landmark_keys(scheme)
    if answer and answer.five and answer.reference is None and traced.has_points:  # The scheme may lack these.
        primitives.append(Dots(answer.five.points, FIVE_POINTS.colours, radius=_dot_radius(FIVE_POINTS)))
    if boxes_only:
        legend.append(LegendKey("Box only", WHITE))
    if traced.truth:
        primitives.append(Dots(traced.truth.points, WHITE, radius=1.7 * radius, ring=True))
        legend.append(LegendKey("Confirmed label", WHITE, "ring"))
    summary = "not this face"
    metrics = [("found", counted(len(traced.trace.faces), "face"))]
    if answer:
        summary = f"confidence {answer.prediction.confidence:.2f}"
        metrics.append(("confidence", f"{answer.prediction.confidence:.2f}"))
        eye_distance = scheme.eye_distance(answer.prediction.points)
        if eye_distance > 0:
            metrics.append(("eyes apart", f"{eye_distance:.1f} px"))
    return Drawing(
        primitives=primitives,
        view_rect=traced.around_face(_FACE_MARGIN),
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
    widest = np.nan_to_num([face_size(prediction, scheme) for prediction in predictions]).max()
    return point_probe(shapes.reshape(-1, 2), names, reach=widest / 4)


def _draw_aligned(traced: TracedFace, variant: str) -> Drawing | None:
    """Step 7 of the symmetry method, for any method's eyes."""
    face = traced.answer
    if face is None:
        return None
    points = traced.scheme.to_five(face.prediction.points)
    if face.five and np.isnan(points[EYES]).any():
        points = face.five.points
    try:
        to_image, (width, height) = alignment(points, Template.PAPER)
    except AlignmentError:
        return None
    eyes = points[EYES]
    corners = map_outline(to_image, (height, width))
    alpha = geometry.angle_of(to_image)
    to_crop = geometry.invert(to_image)
    k = geometry.scale_of(to_crop)
    m, n = to_crop[:, 2]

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
            ("shift m", number(m, 1)),
            ("shift n", number(n, 1)),
        ],
    )


LAYERS = (
    Layer(
        name="refinement",
        title="Refinement",
        group=Group.REFINEMENT,
        description="Each vote is averaged with the finder's point, or dropped if far from it. A small network then "
        "moves all the points together, twice, and one for each point looks closely.",
        equation="sₜ₊₁ = sₜ + Rₜ( image, sₜ )",
        draw=_draw_refinement,
    ),
    Layer(
        name="scheme",
        title="The scheme's points",
        group=Group.SCHEME,
        description="From the five points, a convolutional network places 68. The scheme's own landmarks follow from "
        "those, with what was learnt from your labels.",
        equation="p = Σ wᵢ · (referenceᵢ + offsetᵢ) + shift",
        draw=_draw_scheme,
    ),
    Layer(
        name="landmarks",
        title="Landmarks",
        group=Group.ANSWER,
        description="This is the answer. "
        "It counts as right when no point is further from the truth than a tenth of the eye distance.",
        equation="error = ‖ p − p* ‖ / eye distance ≤ 0.1",
        draw=_draw_landmarks,
        timed_step="all that led to it",
    ),
)
ALIGNED = Layer(
    name="aligned",
    title="Aligned face",
    group=Group.ALIGNMENT,
    description="The answer's two eyes fix a turn, a scale and a shift. "
    "Undo them, and every face has its eyes in the same two places.",
    equation="(u, v) = k · R(−α) · (x, y) + (m, n)",
    draw=_draw_aligned,
)
