"""Missed and false faces in Inspect, and the overlays of a first launch."""

from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.detection.settings import Settings
from faceloupe.core.evaluation.gates import chance
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS
from faceloupe.gui.layers.layer import Group
from tests.data import portrait
from tests.gui.hands import aim, click, pixels_of, press

LEFT, LEFT_POINTS = portrait()
RIGHT, RIGHT_POINTS = portrait("grace-hopper.jpg", eye_distance=55)


@pytest.fixture
def pair(open_window, tmp_path, finish):
    """A window that inspects a photo of two people."""
    write_image(tmp_path / "pair" / "pair.png", np.hstack([LEFT, RIGHT]))
    window = open_window(tmp_path / "pair")
    click(window.tabs["Inspect"])
    finish(window.view)
    return window


def label(window, *faces):
    window.session.labels.apply(Edit("Confirm", {window.session.navigation.file: Entry(faces)}))


def click_image(view, point):
    click(view.controller.active, aim(view.controller.active, point))


def test_click_a_missed_face_and_run_from_its_label(pair, finish):
    view = pair.view
    label(pair, Face(RIGHT_POINTS + np.array([240, 0])), Face(LEFT_POINTS))
    view.controller.try_settings(Settings(min_face=112))
    finish(view)
    click_image(view, LEFT_POINTS[2])
    finish(view)
    assert view.why.diagnosis.text().startswith("Missed. Smallest face: it is ")
    assert view.why.gates.checks[-1].reading.endswith("< 112 px") and view.selection.drawings.drawing("votes") is None
    click(view.why.from_label)
    finish(view)
    assert view.header.diagnosis.text().startswith("Run from the label")
    assert {check.stage: check.passed for check in view.why.errors.checks}["landmarks"]
    assert view.selection.drawings.is_aside("candidates") and not view.selection.drawings.is_aside("votes")


def test_step_through_the_missed_and_the_false_faces(pair, finish):
    view = pair.view
    nothing = Face(np.full((5, 2), np.nan), box=Box(5, 5, 35, 40))
    label(pair, Face(LEFT_POINTS), nothing)
    finish(view)
    press(pair, "M")
    finish(view)
    assert view.header.diagnosis.text().startswith("Missed. Proposal network: ")
    press(pair, "F")
    assert view.selection.on == ["proposals"]
    press(pair, "M")
    finish(view)
    traced = view.selection.drawings.traced
    score = chance(traced.trace.finding.logits[traced.face.row])
    assert traced.face.prediction.box.left > 240
    assert view.header.diagnosis.text().startswith("False face") and f"make {score:.2f}" in view.why.diagnosis.text()


def test_click_a_place_that_has_no_label_and_no_face(pair, finish):
    click_image(pair.view, (12, 12))
    finish(pair.view)
    assert pair.view.header.diagnosis.text().startswith("No face here. Proposal network: ")


def test_the_thresholds_are_live_and_other_views_can_read_what_is_tried(pair, finish):
    view = pair.view
    sliders, trials = view.controller.controls.sliders, pair.context.trials
    before = len(view.selection.drawings.traced.trace.finding.logits)
    assert not trials.current
    sliders["proposal_threshold"].slider.setValue(1)
    sliders["threshold"].slider.setValue(80)
    finish(view)
    finding = view.selection.drawings.traced.trace.finding
    assert len(finding.logits) > before and chance(finding.threshold) == pytest.approx(0.8)
    (trial,) = trials.current
    assert trial.settings == replace(Settings(), threshold=0.8, proposal_threshold=0.05) and trial.model is None


def test_the_graph_leads_to_a_stage_and_each_face_gets_its_own_symmetry(pair, finish):
    view = pair.view
    click(view.strip.graph, view.strip.graph.graph_layout().boxes[Group.SYMMETRY].center().toTuple())
    assert view.selection.on == ["wavelets"]
    assert view.stage.details.remark.text().startswith("This stage does not feed the answer.")
    press(pair, "S")
    finish(view)
    assert view.selection.drawings.traced.symmetry.pose.centre[0] < 240


def test_a_first_launch_shows_the_four_overlays_and_one_key_switches_them(open_window, faces, qtbot):
    window = open_window(faces.root, first_launch=True)
    selection = window.view.layers.selection
    qtbot.waitUntil(lambda: selection.drawings is not None, timeout=30_000)
    assert set(selection.drawings.stages(selection.shown)) == set(MAIN_OVERLAYS) == {"edges", "pca", "mirror", "votes"}
    overlaid = pixels_of(window.view.canvas)
    press(window, "Y")
    assert not selection.on and (pixels_of(window.view.canvas) != overlaid).mean() > 0.03
    window.close()
    window = open_window(faces.root, first_launch=True)
    assert not window.view.layers.selection.on
    press(window, "Y")
    assert window.view.layers.selection.shows_main_overlays
