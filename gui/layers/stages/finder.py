"""The face finders' layers: the proposal network's scores, the verifier's look at one face, and the candidates."""

from functools import partial

import cv2
import numpy as np

from faceloupe.core.base.wording import counted, degrees
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.network_finder.result import KEPT, Finding, ScoreMap
from faceloupe.core.detection.trace import Trace
from faceloupe.core.evaluation.gates import chance
from faceloupe.core.evaluation.passage import box_of, candidate_boxes, nearest_box
from faceloupe.gui.layers.layer import Group, Layer, TracedFace
from faceloupe.gui.layers.painting.colours import (
    AMBER,
    CORAL,
    CYAN,
    GREY,
    INFERNO,
    MINT,
    PINK,
    WHITE,
    ColourBar,
    LegendKey,
)
from faceloupe.gui.layers.painting.drawing import Drawing, map_probe
from faceloupe.gui.layers.painting.primitives import Dots, Lines, Note, Primitive, Shade
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.view_rect import ViewRect, box_outlines, squares

NETWORK_LAYERS = ("proposals", "verifier")  # which the cascade finder lacks

# More than these would hide the photograph.
_MOST_WINDOWS = 120
_MOST_DROPPED = 40
_MOST_SCORES = 8
_TIMED_STEP = "both networks"
_SCORE_BAR = ColourBar(text="Score", table=INFERNO, high=1)
_FATES = {
    "Lost to an overlap": GREY,
    "Too small": CYAN,
    "Under the threshold": CORAL,
    "Suggested": AMBER,
    "Vetoed by the landmarks": AMBER,
    "Found": MINT,
}
_CASCADE_FINDER = (
    "A cascade of Haar features tries windows of every size. Two small networks score the best of those and give each "
    "a rough shape, which the landmark cascades must confirm."
)


def _draw_proposals(traced: TracedFace, variant: str) -> Drawing | None:
    finding = traced.trace.finding
    if finding is None:
        return None
    maps = finding.proposals.score_maps
    variants = {"All levels": maps} | {f"Cells {each.cell} px": (each,) for each in maps}
    shown = variants.get(variant, maps)
    scores = chance(_highest_logits(shown))
    to_image = geometry.magnify(shown[0].cell, shown[0].cell)
    threshold = chance(finding.proposal_threshold)
    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.45),
            Raster.from_colours(_SCORE_BAR.colours(scores), to_image, alpha=(3 * scores**2).clip(0, 0.7)),
            Lines(box_outlines(finding.proposals.boxes), CYAN, width=0.9, closed=True, alpha=0.9),
            *_subject_outline(traced),
        ],
        view_rect=traced.whole_image if traced.passage.row is not None else _surroundings(traced),
        legend=[_SCORE_BAR, LegendKey("Proposal", CYAN), *_subject_key(traced)],
        probe=map_probe(scores, to_image, lambda score: f"proposal score {score:.2f}"),
        summary=counted(len(finding.logits), "proposal"),
        metrics=[
            ("proposals", f"{len(finding.logits):,}"),
            ("threshold", f"{threshold:.2f}"),
            ("levels", str(len(maps))),
        ],
        seconds=traced.trace.seconds.get("finder"),
        variants=list(variants),
    )


def _highest_logits(maps: tuple[ScoreMap, ...]) -> np.ndarray:
    """The highest logit that any of the maps has, on the grid of the first, which is the finest."""
    rows, columns = maps[0].logits.shape
    highest = maps[0].logits
    for coarse in maps[1:]:
        factor = coarse.cell // maps[0].cell
        enlarged = cv2.resize(coarse.logits, None, fx=factor, fy=factor, interpolation=cv2.INTER_NEAREST)
        highest = np.maximum(highest, enlarged[:rows, :columns])
    return highest


def _surroundings(traced: TracedFace) -> ViewRect:
    return ViewRect.around(traced.around_face(2.5).span.clip(*traced.whole_image.span))


def _subject_outline(traced: TracedFace) -> list[Primitive]:
    box = traced.passage.box
    return [Lines(box_outlines(np.array(box)), WHITE, width=1.4, closed=True, dashed=True)] if box else []


def _subject_key(traced: TracedFace) -> list[LegendKey]:
    return [LegendKey("This face", WHITE, "dashes")] if traced.passage.box else []


def _draw_verifier(traced: TracedFace, variant: str) -> Drawing | None:
    finding = traced.trace.finding
    row = traced.passage.row
    if finding is None or row is None:
        return None
    verdicts = finding.verdicts
    points = verdicts.points[row]
    hidden = verdicts.hidden[row] > 0
    outline = box_outlines(verdicts.boxes[row])
    names = FIVE_POINTS.titles

    def probe(point: np.ndarray) -> str:
        nearest = np.linalg.norm(points - point, axis=1).argmin()
        return f"{names[nearest].lower()} hidden {chance(verdicts.hidden[row, nearest]):.2f}"

    return Drawing(
        primitives=[
            Shade(traced.picture.size, 0.55, holes=outline),
            Lines(box_outlines(finding.proposals.boxes[row]), CYAN, width=1, closed=True, dashed=True),
            Lines(outline, MINT, width=2, closed=True),
            Dots(points[~hidden], MINT, radius=3.5),
            Dots(points[hidden], CORAL, radius=4.5, ring=True),
        ],
        view_rect=traced.around_face(0.4),
        legend=[
            LegendKey("Proposal", CYAN, "dashes"),
            LegendKey("Verifier's box", MINT),
            LegendKey("Rough point", MINT, "dot"),
            LegendKey("Seems hidden", CORAL, "ring"),
        ],
        probe=probe,
        summary=f"score {chance(verdicts.logits[row]):.2f}",
        metrics=[
            ("score", f"{chance(verdicts.logits[row]):.2f}"),
            ("roll", degrees(verdicts.rolls[row])),
            ("clear enough", f"{chance(verdicts.legible[row]):.2f}"),
        ],
        seconds=traced.trace.seconds.get("finder"),
    )


def candidate_fates(trace: Trace) -> np.ndarray:
    """What became of each candidate, in the legend's words."""
    candidates = trace.candidates
    assert candidates
    fates = np.where(candidates.logits >= candidates.least_logit, "Lost to an overlap", "Under the threshold")
    fates = fates.astype(object)
    fates[candidates.kept] = "Found"
    if trace.finding:
        _mark_network_fates(trace.finding, fates)
    for face in trace.vetoed:
        fate = "Vetoed by the landmarks"
        if face.confirmation and face.confirmation.logit >= face.confirmation.least_logit:
            fate = "Lost to an overlap" if face.confirmation.wide_enough else "Too small"
        fates[(candidates.shapes == face.rough).all(axis=(1, 2))] = fate
    return fates


def _mark_network_fates(finding: Finding, fates: np.ndarray) -> None:
    fates[(finding.suppressors == KEPT) & ~finding.wide_enough] = "Too small"
    fates[finding.suggestions] = "Suggested"


def _draw_candidates(traced: TracedFace, variant: str) -> Drawing | None:
    trace = traced.trace
    candidates = trace.candidates
    if candidates is None:
        return _draw_own_detections(traced) if trace.model_identity else None
    boxes = candidate_boxes(trace)
    outlines = box_outlines(boxes)
    fates = candidate_fates(trace)
    best_first = np.argsort(-candidates.logits)
    found = best_first[fates[best_first] == "Found"]
    primitives: list[Primitive] = [Shade(traced.picture.size, 0.35)]
    legend = []
    metrics = [("candidates", f"{len(boxes):,}"), ("found", f"{len(found):,}")]
    if trace.finding:
        metrics.append(("threshold", f"{chance(trace.finding.threshold):.2f}"))
    else:
        windows = candidates.windows[:: 1 + len(candidates.windows) // _MOST_WINDOWS]
        primitives.append(Lines(squares(windows[:, :2], windows[:, 2]), CYAN, width=0.7, closed=True, alpha=0.3))
        legend.append(LegendKey("Accepted window", CYAN))
        metrics = [("accepted", f"{len(candidates.windows):,}"), *metrics]
        if len(candidates.runners_up):
            metrics.insert(1, ("runners-up", f"{len(candidates.runners_up):,}"))
    for fate, colour in _FATES.items():
        rows = found if fate == "Found" else best_first[fates[best_first] == fate][:_MOST_DROPPED]
        if len(rows):
            primitives.append(Lines(outlines[rows], colour, width=1.8 if fate == "Found" else 0.9, closed=True))
            legend.append(LegendKey(fate, colour))
    marks, keys = _mistake_marks(traced)
    noted = set(found.tolist()) if len(found) <= _MOST_SCORES else set()
    for row in noted | ({traced.passage.row} - {None}):
        marks.append(Note(outlines[row, :2].mean(axis=0), f"{candidates.scores[row]:.2f}", _FATES[str(fates[row])]))
    return Drawing(
        primitives=[*primitives, *_subject_outline(traced), *marks],
        view_rect=traced.whole_image,
        legend=[*legend, *keys, *_subject_key(traced)],
        probe=partial(_probe_candidates, boxes, candidates.scores, fates),
        summary=f"{len(found)} of {len(boxes):,} found",
        metrics=metrics,
        seconds=trace.seconds.get("finder"),
        description="" if trace.finding else _CASCADE_FINDER,
        equation="" if trace.finding else "accept ⇔ h₁ + … + hₜ ≥ θₜ  for every t",
    )


def _draw_own_detections(traced: TracedFace) -> Drawing:
    faces = traced.trace.faces
    boxes = np.array([face.prediction.box for face in faces], float)
    marks, keys = _mistake_marks(traced)
    return Drawing(
        primitives=[Lines(box_outlines(boxes), MINT, width=1.8, closed=True), *_subject_outline(traced), *marks],
        view_rect=traced.whole_image,
        legend=[LegendKey("Found", MINT), *keys, *_subject_key(traced)],
        summary=counted(len(faces), "face"),
        metrics=[("found", f"{len(faces):,}")],
        description="This model runs your own detector, which gives its faces and nothing of how it chose them.",
        equation="image → boxes, scores",
    )


def _mistake_marks(traced: TracedFace) -> tuple[list[Primitive], list[LegendKey]]:
    """Outlines round the image's missed and false faces, and their keys."""
    mistakes = traced.mistakes
    kinds = (
        ("Missed label", mistakes.missed, True),
        ("False face", [face.prediction for face in mistakes.false], False),
    )
    marks: list[Primitive] = []
    keys = []
    for text, faces, dashed in kinds:
        boxes = [box for face in faces if (box := box_of(face, traced.scheme))]
        if boxes:
            marks.append(Lines(box_outlines(np.array(boxes)), PINK, width=2, closed=True, dashed=dashed))
            keys.append(LegendKey(f"{text} ({len(boxes)})", PINK, "dashes" if dashed else "line"))
    return marks, keys


def _probe_candidates(boxes: np.ndarray, scores: np.ndarray, fates: np.ndarray, point: np.ndarray) -> str:
    row = nearest_box(boxes, point)
    return "" if row is None else f"candidate {scores[row]:.2f}, {fates[row].lower()}"


LAYERS = (
    Layer(
        name="proposals",
        title="Proposal network",
        group=Group.FINDER,
        description="A convolutional network scores every cell of the image at several sizes. "
        "Cells that reach the threshold propose a box, and overlapping boxes merge.",
        equation="propose ⇔ score(cell) ≥ threshold",
        draw=_draw_proposals,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="verifier",
        title="Verifier network",
        group=Group.FINDER,
        description="A second convolutional network reads each proposal, turned upright. "
        "It scores it, fits its box and five rough points, and says which of those are hidden.",
        equation="crop → score, box, roll, points",
        draw=_draw_verifier,
        timed_step=_TIMED_STEP,
    ),
    Layer(
        name="candidates",
        title="Face candidates",
        group=Group.FINDER,
        description="The two networks' scores and the size make one score. "
        "A candidate is found if that reaches the threshold and no better one overlaps it.",
        equation="found ⇔ score ≥ T, no rival",
        draw=_draw_candidates,
        timed_step="the whole finder",
    ),
)
