"""The Inspect view, and the layers in the Label view."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from faceloupe.core.data.faces import Face
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.settings import PAPER
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import write_image
from faceloupe.gui.layers.stages import LAYERS
from tests.data import portrait
from tests.gui.hands import aim, choose, click, click_button, drag, mouse, pixels_of, press, wheel
from tests.gui.made_up import FIVE_POINT_LAYERS, drawn_face


@pytest.fixture
def view(window, finish):
    click(window.tabs["Inspect"])
    click(window.view.side.tabs["Settings"])
    finish(window.view)
    return window.view


def nudge(slider, steps):
    for _ in range(abs(steps)):
        QTest.keyClick(slider.slider, Qt.Key.Key_Right if steps > 0 else Qt.Key.Key_Left)


def confirm(window, points):
    window.session.labels.apply(Edit("Confirm", {window.session.navigation.file: Entry((Face(points),))}))


def trace_of(view):
    return view.controller.active.drawings.traced.trace


def test_switch_on_layers_while_labelling(window, settle, qtbot):
    layers, canvas = window.view.layers, window.view.canvas
    plain = pixels_of(canvas)
    assert window.session.tracer.trace is None
    row = layers.panel.rows["magnitude"]
    QTest.mouseClick(row.switch, Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: layers.selection.drawings is not None, timeout=30_000)
    full = pixels_of(canvas)
    assert np.abs(full.astype(int) - plain).mean() > 10
    assert row.details.legend.entries[0].text.startswith("M, grey levels")
    mouse(canvas, "move", aim(canvas, window.session.selection.face.points[0] + 9), Qt.MouseButton.NoButton)
    assert "M " in window.status.readout.text()
    choose(row.details.variants, "Level 1")
    assert not np.array_equal(pixels_of(canvas), full)
    wheel(row.opacity, (5, 5), -3)
    assert 0 < layers.selection.styles["magnitude"].opacity < 1
    row.opacity.setValue(0)
    assert np.abs(pixels_of(canvas).astype(int) - plain).mean() < 1
    press(window, "T")
    settle()
    click(layers.strip.cards["verifier"])
    assert layers.selection.on == ["verifier"]
    assert list(layers.selection.overview.thumbnails) == FIVE_POINT_LAYERS


def test_step_through_every_stage(window, view):
    click(view.strip.cards["proposals"])
    pictures = set()
    for name in FIVE_POINT_LAYERS:
        drawing = view.stage.caption.drawing
        assert view.selection.on == [name] == [view.stage.caption.name]
        assert (name == "aligned" or drawing.seconds > 0) and drawing.metrics and view.stage.details.legend.entries
        pictures.add(pixels_of(view.controller.active).tobytes())
        press(window, ".")
    assert len(pictures) == len(FIVE_POINT_LAYERS)
    assert list(view.selection.overview.thumbnails) == FIVE_POINT_LAYERS


def test_read_each_layer_under_the_cursor(window, view):
    pane = view.controller.active
    for name in FIVE_POINT_LAYERS:
        view.show_stage(name)
        mouse(pane, "move", aim(pane, window.session.selection.face.points[0]), Qt.MouseButton.NoButton)
        assert len(window.status.readout.text().split("·")) == 3, name


def test_a_view_of_my_own_is_kept_from_stage_to_stage(window, view):
    pane = view.controller.active
    wheel(pane, (200, 200), 2)
    zoom = pane.zoom
    press(window, ".", ".")
    assert pane.zoom == zoom
    press(window, "Z")
    assert pane.zoom != zoom


def test_be_told_the_first_stage_that_went_wrong(window, view, finish):
    assert "Confirm this face" in view.header.diagnosis.text()
    points = window.session.selection.face.points.copy()
    confirm(window, points)
    finish(view)
    checks = {check.stage: check for check in view.why.errors.checks}
    assert checks["landmarks"].passed and checks["pca"].title.endswith("(not used)")
    assert {"pca", "mirror", "radial", "track", "verifier", "votes", "refinement"} < set(checks)
    points[0, 1] += 0.16 * np.linalg.norm(points[0] - points[1])
    confirm(window, points)
    finish(view)
    assert view.header.diagnosis.text().startswith("Left eye is off by 0.16 eye distances: refinement started 0.")
    press(window, "F")
    assert view.selection.on == ["refinement"]


def test_only_the_stages_downstream_of_a_slider_run_again(view, finish):
    sliders, before = view.controller.controls.sliders, trace_of(view)
    nudge(sliders["gaussian_factor"], 4)
    finish(view)
    after = trace_of(view)
    assert after.candidates is before.candidates and after.faces[0].searches is before.faces[0].searches
    assert after.faces[0].symmetry.edges is before.faces[0].symmetry.edges
    assert after.faces[0].symmetry.radial.sigma > before.faces[0].symmetry.radial.sigma
    nudge(sliders["edge_share"], -25)
    finish(view)
    assert trace_of(view).faces[0].symmetry.gradients is before.faces[0].symmetry.gradients
    assert trace_of(view).faces[0].symmetry.edges.share == pytest.approx(0.1, abs=0.01)
    nudge(sliders["vote_radius"], 3)
    finish(view)
    assert trace_of(view).candidates is before.candidates
    assert trace_of(view).faces[0].searches is not before.faces[0].searches


def test_tried_settings_reach_the_folder_only_when_applied(window, view, finish, open_window, faces):
    session, controls = window.session, view.controller.controls
    confirm(window, faces.images[0].faces[0].points)
    entry = session.store.entry(session.navigation.file)
    choose(controls.lists["wavelet"], "haar")
    nudge(controls.sliders["level"], 1)
    finish(view)
    assert (trace_of(view).settings.symmetry.wavelet, trace_of(view).settings.symmetry.level) == ("haar", 3)
    click_button(view, "Paper's preset")
    finish(view)
    assert trace_of(view).settings.symmetry == PAPER
    assert session.prelabeller.settings == Settings() and session.store.settings.get("pipeline") is None
    click_button(view, "Reset")
    finish(view)
    assert trace_of(view).settings == Settings() and not controls.apply.isEnabled()
    nudge(controls.sliders["vote_radius"], 3)
    click_button(view, "Apply")
    finish(view)
    applied = session.prelabeller.settings
    assert applied.vote_radius > Settings().vote_radius
    assert np.array_equal(session.store.entry(session.navigation.file).faces[0].points, entry.faces[0].points)
    window.close()
    assert open_window(faces.root).session.prelabeller.settings == applied


def test_make_a_confirmed_face_the_standard_face(window, view, finish):
    controls = view.controller.controls
    assert not controls.standard.isEnabled()
    confirm(window, window.session.selection.face.points)
    finish(view)
    controls.standard.click()
    finish(view)
    assert trace_of(view).settings.symmetry.standard != Settings().symmetry.standard
    assert window.session.prelabeller.settings == Settings()
    click_button(view, "Apply")
    assert window.session.prelabeller.settings.symmetry.standard == trace_of(view).settings.symmetry.standard


def test_compare_two_methods_side_by_side(window, view, finish):
    press(window, "C")
    finish(view)
    left, right = view.controller.panes
    assert (left.tag, right.tag) == ("A  ·  as the folder has it", "B  ·  symmetry, paper's preset")
    assert [pane.drawings.traced.trace.settings.method for pane in (left, right)] == [Method.AUTO, Method.SYMMETRY]
    before = left.centre, left.zoom
    wheel(right, (100, 100), 2)
    drag(right, (100, 100), (160, 130))
    assert left.zoom == right.zoom > before[1] and np.array_equal(left.centre, right.centre)
    click(left)
    choose(view.controller.controls.lists["method"], "cascade")
    finish(view)
    assert [pane.drawings.traced.trace.settings.method for pane in (left, right)] == [Method.CASCADE, Method.SYMMETRY]
    view.show_stage("pca")
    assert view.stage.details.remark.text() == "The cascade method does not run this stage."
    press(window, "C")
    assert right.isHidden() and not left.tag


def test_compare_two_models(window, view, finish, tmp_path, monkeypatch):
    other = replace(default_model(), fingerprints=np.array(["other"]))
    other.save(tmp_path / "other.npz")
    (tmp_path / "broken.npz").write_text("no model")
    press(window, "C")
    click_button(view, "Reset")
    for name in ("broken.npz", "other.npz"):
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_, name=name: (str(tmp_path / name), ""))
        choose(view.controller.controls.models, "From a file…")
        finish(view)
        assert "broken.npz: damaged" in window.status.notice.text()
    identities = [pane.drawings.traced.trace.model_identity for pane in view.controller.panes]
    assert identities == [window.session.prelabeller.model.identity, other.identity] != [other.identity] * 2
    assert view.controller.active.tag == "B  ·  model: other.npz"


def test_follow_a_window_through_the_cascade(window, view, settle):
    pane, explorer = view.controller.active, view.explorer
    view.show_stage("depth")
    search = pane.drawings.traced.face.searches[1]
    for wanted in (True, False):
        column = int(search.accepted.any(axis=(1, 2)).argmax())
        y, x = np.argwhere(search.accepted[column] == wanted)[0 if wanted else 40]
        centre = search.to_image @ (x, y, 1)
        click(pane, aim(pane, centre))
        settle()
        scan = explorer.scan
        path = scan.paths[column]
        assert view.exploring and scan.title == "Right eye" and scan.searched
        assert scan.to_image @ (*scan.cell, 1) == pytest.approx(centre)
        assert (path.accepted, path.scores[-1]) == (wanted, search.score[column, y, x])
        assert scan.depth[column, scan.cell[1], scan.cell[0]] == search.depth[column, y, x]
        assert ("accepted by" in explorer.outcome.text()) == any(each.accepted for each in scan.paths)
    last = len(scan.paths) - 1
    click(explorer.grid, explorer.grid.cell(last, 1).center().toTuple())
    assert explorer.chart.path is scan.paths[last]
    assert pane.overlay.values_at(*centre).startswith(f"C{last + 1}: passed {scan.depth[last, *scan.cell[::-1]]} ")
    choose(explorer.cascades, "Left mouth")
    settle()
    assert explorer.remark.text().endswith("The pipeline does not search here.")


def test_watch_the_pca_follow_the_turned_and_scaled_input(open_window, tmp_path, finish):
    write_image(tmp_path / "plain" / "drawn.png", drawn_face()[0])
    original = (tmp_path / "plain" / "drawn.png").read_bytes()
    window = open_window(tmp_path / "plain")
    click(window.tabs["Inspect"])
    view = window.view
    click(view.side.tabs["Settings"])
    click_button(view, "Paper's preset")
    nudge(view.controller.controls.sliders["edge_share"], -27)
    finish(view)
    click(view.side.tabs["Input"])
    input_panel, start = view.controller.input_panel, view.selection.drawings.traced.symmetry.pose
    nudge(input_panel.turn, 12)
    finish(view)
    pose = view.selection.drawings.traced.symmetry.pose
    assert np.degrees(pose.beta - start.beta) == pytest.approx(input_panel.turn.value, abs=5)
    assert {0, 12} <= set(input_panel.axis_plot.samples)
    nudge(input_panel.octaves, -6)
    finish(view)
    ratio = view.selection.drawings.traced.symmetry.pose.eye_distance / pose.eye_distance
    assert ratio == pytest.approx(2**input_panel.octaves.value, rel=0.1)
    click_button(view, "Put the image back")
    finish(view)
    assert view.selection.drawings.traced.picture is window.session.navigation.picture
    assert (tmp_path / "plain" / "drawn.png").read_bytes() == original


def test_inspect_a_group_a_blank_and_a_broken_file(open_window, tmp_path, finish, settle):
    folder = tmp_path / "mixed"
    write_image(folder / "1-group.png", np.hstack([portrait()[0], portrait("grace-hopper.jpg", eye_distance=55)[0]]))
    write_image(folder / "2-blank.png", np.full((90, 120), 128, np.uint8))
    write_image(folder / "3-speck.png", np.zeros((1, 2), np.uint8))
    (folder / "4-broken.png").write_text("not an image")
    window = open_window(folder)
    window.views.switch_to("Inspect")
    view = window.view
    for _ in range(2):
        finish(view)
        assert view.selection.drawings.traced.face.prediction.points == pytest.approx(
            window.session.selection.face.points
        )
        press(window, "S")
    for _ in range(2):
        press(window, "D")
        finish(view)
        assert view.header.diagnosis.text().startswith("No face was found. The proposal network's best cell scored")
        for name in LAYERS:
            view.show_stage(name)
            view.grab()
        view.show_tab("Cascade")
        click(view.controller.active)
        settle()
        assert view.explorer.outcome.text() == "Cascade finder: rejected"
    press(window, "D")
    settle()
    assert view.empty.isVisible() and "not an image" in view.empty.text.text()
