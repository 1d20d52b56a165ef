"""Each caption, number and mark of the layers and slides says what the trace holds."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QSize

from faceloupe.core.base.papers import CASCADE_PAPER, SYMMETRY_PAPER
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS, IBUG68, NOSE, Landmark, Scheme
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import scan
from faceloupe.core.detection.dense.stage import LandmarkCascade
from faceloupe.core.detection.finder.windows import SIDE, find_windows
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import PAPER
from faceloupe.core.detection.window_scan import scan_windows
from faceloupe.core.evaluation.passage import Subject
from faceloupe.core.media.images import read_image
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.gui.figures.stills import Figure, sheet
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.graph import Role
from faceloupe.gui.layers.layer import Group
from faceloupe.gui.layers.painting.primitives import Dots
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.widgets.canvas.picture import Picture
from tests.data import faceloupe, portrait
from tests.gui.test_find_each_layer_in_its_place import painted, shown_at

PIXELS, POINTS = portrait(degrees=20)
ALONE = Settings(Method.SYMMETRY)

pytestmark = pytest.mark.usefixtures("qapp")


def run(pixels=PIXELS, **fields):
    return Experiment(Picture(pixels), **fields).run()


def numbers(drawing):
    return {name: value.replace("−", "-").replace(",", "") for name, value in drawing.metrics}


def has(drawing, kind):
    return any(isinstance(primitive, kind) for primitive in drawing.primitives)


def test_the_graph_is_in_the_true_order_and_marks_what_feeds_nothing():
    drawings = run()
    roles = {node.group: node.role for node in drawings.graph}
    assert list(roles)[:4] == [Group.FINDER, Group.CASCADE, Group.REFINEMENT, Group.ANSWER]
    assert [group for group, role in roles.items() if role is not Role.FEEDS] == [Group.SYMMETRY]
    slides = Walkthrough(drawings).slides
    assert SYMMETRY_PAPER.title in slides[0].description and CASCADE_PAPER.title in slides[0].description
    assert [slide.group for slide in slides if "does not feed" in slide.remark] == [Group.SYMMETRY] * 9
    assert [node.group for node in run(settings=ALONE).graph] == [Group.SYMMETRY, Group.ANSWER, Group.ALIGNMENT]
    trace = drawings.traced.trace
    unused = replace(trace, faces=(replace(trace.faces[0], improved=np.zeros(5, bool)),))
    assert DrawingCache(replace(drawings.traced, trace=unused)).is_aside("refinement")
    no_votes = replace(trace, faces=(replace(trace.faces[0], checked=trace.faces[0].rough),))
    assert DrawingCache(replace(drawings.traced, trace=no_votes)).is_aside("votes")


def test_help_names_both_papers():
    text = " ".join(faceloupe("--help").stdout.split())
    assert SYMMETRY_PAPER.title in text and CASCADE_PAPER.title in text


def test_accepted_windows_leave_out_the_second_scans_runners_up():
    noise = np.random.default_rng(0).integers(256, size=(160, 200), dtype=np.uint8)
    shown = numbers(run(noise, settings=Settings(Method.CASCADE)).drawing("candidates"))
    pyramid, cascade = build_pyramid(noise), default_model().finder.cascade
    windows = find_windows(pyramid, cascade).followed_by(find_windows(pyramid, cascade, thorough=True))
    (column,) = cascade.columns
    assert cascade.side == SIDE and (windows.scores[windows.accepted] >= column.thresholds[-1]).all()
    assert int(shown["accepted"]) == windows.accepted.sum() < int(shown["runners-up"]) == (~windows.accepted).sum()


def test_the_stages_that_vetoed_a_face_show_their_work():
    drawings = run(settings=Settings(Method.CASCADE, threshold=1 - 1e-12), subject=Subject(face=Face(POINTS)))
    assert not drawings.traced.trace.faces
    assert drawings.diagnosis.stage == "votes" and drawings.drawing("votes").verdict.wrong
    assert "Vetoed by the landmarks" in [key.text for key in drawings.drawing("candidates").legend]
    assert drawings.drawing("landmarks") is None


def test_a_refused_guess_is_not_ringed_and_auto_is_not_advised():
    drawings = run(read_image(SAMPLES / "astronaut.jpg"), settings=Settings(threshold=1 - 1e-9))
    assert drawings.traced.symmetry.prediction is None
    assert "cluttered" in drawings.remark("pca") and "auto" not in drawings.remark("pca")
    assert not has(drawings.drawing("track"), Dots) and drawings.drawing("track").summary == "refused"
    assert drawings.drawing("pairs").summary == f"refused, {drawings.traced.symmetry.radial.score:.2f}"
    assert all("cluttered" in slide.remark for slide in Walkthrough(drawings).slides if slide.group is Group.SYMMETRY)


def test_the_mirror_layer_marks_a_row_only_where_the_mirror_step_found_one():
    assert not has(run().drawing("mirror"), Dots)
    drawings = run(settings=replace(ALONE, symmetry=PAPER))
    point = drawings.traced.symmetry.mirror.point
    assert shown_at(drawings.drawing("mirror"), Dots, point, 20) == pytest.approx(point, abs=0.2)


def test_the_radial_rings_are_on_the_maps_peaks():
    drawings = run()
    radial = drawings.traced.symmetry.radial
    for region in geometry.apply(geometry.invert(radial.to_image), radial.regions):
        first, last = round(region[0, 0] + 0.5), round(region[1, 0] + 0.5)
        part = radial.strength[:, first:last]
        row, column = np.unravel_index(part.argmax(), part.shape)
        peak = geometry.apply(radial.to_image, np.array([first + column, row]))
        ring = shown_at(drawings.drawing("radial"), Dots, peak, 12, which=slice(-1, None))
        assert ring == pytest.approx(peak, abs=geometry.scale_of(radial.to_image))
    assert numbers(drawings.drawing("pairs"))["best score"] == f"{radial.scores.max():.2f}"


def test_no_map_is_drawn_outside_the_image():
    drawings = run(portrait(size=(130, 150))[0])
    for name, drawing in drawings.stages().items():
        maps = [primitive for primitive in drawing.primitives if isinstance(primitive, Raster)]
        pixels, to_image = painted(maps, (65, 75), 150)
        places = geometry.apply(to_image, np.argwhere(pixels[..., 3] > 8)[:, ::-1])
        assert (places > -5).all() and (places < (135, 155)).all(), name


def test_eq_17_as_displayed_puts_the_eyes_in_their_places_and_k_has_one_value():
    drawings = run()
    aligned = drawings.drawing("aligned")
    shown = numbers(aligned)
    assert aligned.equation == "(u, v) = k · R(−α) · (x, y) + (m, n)"
    shift = float(shown["shift m"]), float(shown["shift n"])
    alpha = math.radians(float(shown["turn α"][:-1]))
    to_crop = geometry.similarity(scale=float(shown["scale k"]), angle=-alpha, shift=shift)
    eyes = geometry.apply(to_crop, drawings.traced.face.prediction.points[EYES])
    assert eyes == pytest.approx(np.array([(28, 38), (66, 38)]), abs=1.2)
    assert [name for name, each in drawings.stages().items() if "scale k" in numbers(each)] == ["aligned"]


def test_a_colour_bar_marks_the_end_that_it_clips():
    drawings = run()
    (magnitude,) = drawings.drawing("magnitude").legend
    assert drawings.traced.symmetry.gradients.levels[-1].magnitude.max() > magnitude.high
    assert (magnitude.clips_low, magnitude.clips_high) == (False, True)
    assert drawings.drawing("mirror").legend[0].clips_low and not drawings.drawing("radial").legend[0].clips_high


def test_the_depth_map_measures_each_sub_classifier_by_its_own_length():
    drawings = run(settings=Settings(strategy=Strategy.WEIGHTED))
    for landmark, search in enumerate(drawings.traced.face.searches):
        assert search.lengths.tolist() == list(map(len, default_model().cascade_for(landmark).columns))
        column, y, x = np.argwhere(search.accepted)[0]
        point, length = geometry.apply(search.to_image, np.array([x, y])), search.lengths[column]
        drawing = drawings.drawing("depth")
        assert drawing.probe(point) == f"passed {length} of C{column + 1}'s {length} features"
        pixels, _ = painted([each for each in drawing.primitives if isinstance(each, Raster)], point, 0.2)
        assert pixels[224, 224, 2::-1].tolist() == drawing.legend[0].table[-1].tolist()


def test_a_window_goes_down_and_across_the_grid_with_the_models_rates():
    walkthrough = Walkthrough(run())
    index, slide = next((index, slide) for index, slide in enumerate(walkthrough.slides) if slide.animation)
    tour = slide.animation.tour
    columns = tour.scan.cascade.columns
    assert tour.steps[-1].column > 0 and tour.steps[-1].passed
    search = run().traced.face.searches[FIVE_POINTS.titles.index(tour.scan.title)]
    for step in (each for each in tour.steps if each is tour.steps[-1] or not each.passed):
        real = scan(columns[step.column], integrate(search.patch[None]), 24)
        at = 0, *tour.scan.cell[::-1]
        assert (real.accepted[at], real.score[at]) == (step.passed, pytest.approx(step.score))
    assert slide.animation.cell_texts(1, 0) == tuple(f"{rate:.0%}" for rate in columns[1].rates[0])
    size = QSize(480, 270)

    def frame(share):
        return Figure(size, lambda painter: walkthrough.paint(painter, size, start=index - 1, end=index, share=share))

    assert len({frame(share).pixels().tobytes() for share in (0.3, 0.6, 1)}) == 3


def made_up_scheme(count):
    turns = np.linspace(0, 20, count)
    means = np.stack([np.cos(turns), np.sin(turns)], axis=1) * np.linspace(0.2, 1, count)[:, None]
    names = [f"p{index}" for index in range(count)]
    return Scheme(
        "Mine",
        tuple(Landmark(n, n, n, "#ffcc00", "", "", tuple(m)) for n, m in zip(names, means.tolist(), strict=True)),
    )


@pytest.mark.parametrize("scheme", [made_up_scheme(1), IBUG68, made_up_scheme(500)], ids=len)
@pytest.mark.parametrize("method", Method)
def test_every_layer_and_slide_works_with_any_scheme(scheme, method):
    model = default_model().for_scheme(scheme)
    prediction = run(model=model).traced.face.prediction
    label = Face(prediction.points + 1, box=prediction.box)
    drawings = run(model=model, settings=Settings(method), subject=Subject(face=label))
    assert drawings.drawing("aligned") and len(drawings.drawing("landmarks").legend) <= 10
    assert (drawings.drawing("scheme") is None) == (method is Method.SYMMETRY)
    assert method is not Method.AUTO or not drawings.drawing("landmarks").verdict.wrong
    assert sheet(drawings, 400).pixels().any() and Walkthrough(drawings).slides[-1].title == "Aligned face"


def test_a_persons_own_cascade_shows_in_the_layers_and_the_explorer():
    model = default_model().for_scheme(IBUG68)
    own = LandmarkCascade("nose_tip", model.cascade_for(NOSE))
    model = replace(model, dense=replace(model.dense, cascades=(own,)))
    drawings = run(model=model, settings=Settings(Method.CASCADE))
    traced, row = drawings.traced, IBUG68.index_of["nose_tip"]
    search = traced.face.scheme_searches[row]
    assert numbers(drawings.drawing("regions"))["in all"] == str(6 * search.depth[0].size)
    assert drawings.drawing("windows").legend[-1].text == IBUG68.titles[row]
    column, y, x = np.argwhere(search.accepted)[0]
    window = scan_windows(traced.picture.grey, model, search.to_image @ (x, y, 1), trace=traced.trace)
    assert window.title == IBUG68.titles[row] and window.paths[column].scores[-1] == search.score[column, y, x]


def test_a_persons_own_detector_is_named_and_has_no_gates():
    traced = run().traced
    drawings = DrawingCache(replace(traced, trace=replace(traced.trace, candidates=None, finding=None)))
    assert drawings.graph[0].kind == "your own" and not drawings.traced.passage.gates
    assert drawings.order[0] == "candidates" and "your own detector" in drawings.drawing("candidates").description


def test_a_face_with_only_a_box_says_so_in_every_later_stage():
    traced = run().traced
    face = traced.trace.faces[0]
    box_only = type(face)(replace(face.prediction, points=np.full((5, 2), np.nan)), rough=face.rough, row=face.row)
    drawings = DrawingCache(replace(traced, trace=replace(traced.trace, faces=(box_only,))))
    assert list(drawings.stages()) == ["proposals", "verifier", "candidates", "landmarks"]
    assert all(drawings.remark(name).startswith("Found as a box only") for name in ("votes", "pca", "aligned"))
    assert sheet(drawings, 400).pixels().any()
