"""What happened to a traced face, in a sentence, and why a stage has nothing to show for it."""

from typing import NamedTuple

import numpy as np

from faceloupe.core.detection.network_finder.result import LEGIBLE_LOGIT
from faceloupe.core.detection.settings import Method
from faceloupe.core.evaluation.finding import LEAST_OVERLAP, box_overlaps
from faceloupe.core.evaluation.gates import chance
from faceloupe.core.evaluation.passage import box_of
from faceloupe.core.evaluation.stage_errors import FINAL_STAGE, blame_worst_point, first_wrong_stage
from faceloupe.gui.layers.graph import pipeline_graph
from faceloupe.gui.layers.layer import Group, TracedFace
from faceloupe.gui.layers.stages import LAYERS

_TOUCHING = 0.1  # an overlap with a label that is worth telling of


class Diagnosis(NamedTuple):
    """What happened to a face."""

    text: str
    role: str  # the theme's: good, warning, danger or muted
    stage: str | None = None  # the layer that shows the cause


def diagnose(traced: TracedFace) -> Diagnosis:
    """Name the gate that dropped the face, what let a false one through, or the stage that misplaced a point."""
    if traced.forced:
        diagnosis = _diagnose_points(traced)
        start = "the label" if traced.subject.face and traced.subject.face.confirmed else "this place"
        confidence = traced.forced.prediction.confidence
        lead = f"Run from {start}, past the finder's gates, with a confidence of {confidence:.2f}."
        return diagnosis._replace(text=f"{lead} {diagnosis.text}")
    passage = traced.passage
    if passage.found is None:
        return _diagnose_miss(traced)
    if passage.is_false:
        reason = f" It passed every gate. {passage.gates[-1].text}." if passage.gates else ""
        return Diagnosis(f"False face: {_why_no_label(traced)}.{reason}", "danger", "candidates")
    return _diagnose_points(traced)


def why_absent(traced: TracedFace, name: str) -> str:
    """Why a layer has no drawing."""
    trace = traced.trace
    group = LAYERS[name].group
    if group is Group.SCHEME and traced.answer:
        return "This stage runs only for a model that has learnt from your labels, or has other points than the five."
    if group not in [node.group for node in pipeline_graph(traced)]:
        return f"The {trace.settings.method} method does not run this stage."
    if group is Group.FINDER:
        return "This face has no proposal to verify." if trace.finding else "This model's finder has no such stage."
    symmetry = traced.symmetry
    if group is Group.SYMMETRY and symmetry and symmetry.problem:
        return symmetry.problem
    if traced.answer is None:
        return f"The face did not get this far. {_diagnose_miss(traced).text}"
    if not traced.has_points:
        return _box_only(traced)
    if group is Group.ALIGNMENT:
        return "A face needs two separate points to be aligned."
    if traced.answer.rough is None:
        return "This model's detector places the points itself."
    return "This stage did not run on this face."


def _why_no_label(traced: TracedFace) -> str:
    box = traced.passage.found and box_of(traced.passage.found.prediction, traced.scheme)
    labelled = [each for face in traced.subject.labels if (each := box_of(face, traced.scheme))]
    overlap = box_overlaps(np.array([box]), np.array(labelled)).max() if box and labelled else 0
    if overlap >= LEAST_OVERLAP:
        return "the label under it counts for another face, or has its points elsewhere"
    if overlap >= _TOUCHING:
        return f"its box overlaps a label by {overlap:.2f}, and {LEAST_OVERLAP:.2f} counts"
    return "no label lies on it"


def _diagnose_miss(traced: TracedFace) -> Diagnosis:
    subject = traced.subject
    lead = "No face was found."
    if subject.face:
        lead = "Missed." if subject.face.confirmed else "Not found with these settings."
    elif subject.spot is not None:
        lead = "No face here."
    gate = traced.passage.dropped_by
    if gate:
        which = " The best candidate was dropped." if subject.face is None and subject.spot is None else ""
        names_itself = gate.text.lower().startswith(f"the {gate.title.lower()}")
        text = gate.text if names_itself else f"{gate.title}: {gate.text[0].lower()}{gate.text[1:]}"
        return Diagnosis(f"{lead}{which} {text}.", "danger", gate.stage)
    trace = traced.trace
    if trace.settings.method is Method.SYMMETRY and trace.symmetry and trace.symmetry.problem:
        return Diagnosis(trace.symmetry.problem, "danger", first_wrong_stage(traced.verdicts, Method.SYMMETRY))
    if trace.finding:
        best = chance(max(score_map.logits.max() for score_map in trace.finding.proposals.score_maps))
        needed = chance(trace.finding.proposal_threshold)
        text = f"{lead} The proposal network's best cell scored {best:.2f}, and a proposal needs {needed:.2f}."
        return Diagnosis(text, "danger", "proposals")
    if trace.candidates:
        return Diagnosis(f"{lead} The finder's cascade passed on no window.", "danger", "candidates")
    return Diagnosis(f"{lead} This model's own detector does not say why.", "danger")


def _diagnose_points(traced: TracedFace) -> Diagnosis:
    face = traced.answer
    assert face
    if not traced.has_points:
        return Diagnosis(_box_only(traced), "danger" if traced.truth else "muted", "verifier")
    if traced.truth is None:
        advice = "Confirm this face in Label to see the error after each stage."
        if traced.subject.face and traced.subject.face.confirmed:
            advice = "Its label has no points to judge the later stages by."
        gates = () if traced.forced else traced.passage.gates
        return Diagnosis(f"Found, with a score of {gates[-1].reading}. {advice}" if gates else advice, "muted")
    blame = blame_worst_point(traced.trace, face, traced.truth)
    if blame:
        stage, text = blame
        return Diagnosis(f"{text}.", "danger", stage)
    verdicts = traced.verdicts
    if traced.forced:
        verdicts = {name: verdict for name, verdict in verdicts.items() if LAYERS[name].group is not Group.FINDER}
    first = first_wrong_stage(verdicts, traced.trace.settings.method)
    if first is None:
        return Diagnosis("Every stage that feeds the answer agrees with the confirmed label.", "good")
    text = f"First to go wrong: {LAYERS[first].title}. {verdicts[first].text}."
    if FINAL_STAGE in verdicts and not verdicts[FINAL_STAGE].wrong:
        return Diagnosis(f"{text} The final answer is still right.", "warning", first)
    return Diagnosis(text, "danger", first)


def _box_only(traced: TracedFace) -> str:
    finding = traced.trace.finding
    row = traced.passage.row
    if finding is None or row is None:
        return "Found as a box only."
    legible = finding.verdicts.legible[row]
    if legible > LEGIBLE_LOGIT:
        return "Found as a box only: it is too small for points."
    scores = f"{chance(legible):.2f} for being sharp enough, and points need over {chance(LEGIBLE_LOGIT):.2f}"
    return f"Found as a box only: the verifier scored it {scores}."
