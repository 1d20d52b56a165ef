"""Registration: a feature at a known place shows at that place."""

import math
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter
from PySide6.QtSvg import QSvgRenderer

from faceloupe.core.data import geometry
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.settings import PAPER, WAVELETS, SymmetrySettings
from faceloupe.core.detection.trace import Candidates, FaceTrace, LandmarkSearch, Trace
from faceloupe.gui.figures.stills import Figure, layered
from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.layer import TracedFace
from faceloupe.gui.layers.painting.primitives import Dots, Lines, PaintContext, to_qtransform
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.scene import blank_image
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.canvas.view import Canvas
from tests.data import ROOT, portrait
from tests.gui.hands import pixels_of
from tests.gui.made_up import FIVE_POINT_LAYERS, drawn_face

SIDE = 448


def centroid(weights):
    assert weights.any()
    moments = cv2.moments(weights)
    return np.array([moments["m10"], moments["m01"]]) / moments["m00"]


def painted(primitives, centre, reach):
    """What the primitives paint within `reach` of an image point, as BGRA, and the transform from that to the image."""
    to_screen = ViewRect(np.asarray(centre), np.full(2, 2.0 * reach)).to_screen(SIDE, SIDE)
    image = blank_image(SIDE, SIDE)
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for primitive in primitives:
            primitive.paint(painter, PaintContext(to_qtransform(to_screen)))
    pixel_centres = geometry.similarity(shift=(0.5, 0.5))
    return np.array(image.constBits()).reshape(SIDE, SIDE, 4), geometry.compose(
        geometry.invert(to_screen), pixel_centres
    )


def shown_at(drawing, kind, near, reach, *, which=slice(None), above=0.0, channels=slice(3)):
    """Where one kind of a drawing's primitives shows, looking round a point that is a little off `near`."""
    primitives = [primitive for primitive in drawing.primitives if isinstance(primitive, kind)][which]
    pixels, to_image = painted(primitives, near + reach * np.array([0.13, -0.09]), reach)
    pixels = pixels[..., channels].astype(np.float32)
    weights = np.abs(pixels - np.median(pixels[::8, ::8], axis=(0, 1))) @ np.ones(pixels.shape[2], np.float32)
    return geometry.apply(to_image, centroid((weights - above * weights.max()).clip(0)))


def trace_symmetry(grey, symmetry, turn=0):
    experiment = Experiment(Picture(grey), settings=Settings(Method.SYMMETRY, symmetry=symmetry), turn=turn)
    return experiment.run(), experiment.to_input


def spot(size, centre, radius):
    y, x = np.indices(size[::-1])
    return (
        (200 - 180 * np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / (2 * radius**2))).round().astype(np.uint8)
    )


@pytest.mark.parametrize("turn", [0, 35])
@pytest.mark.parametrize(
    ("size", "symmetry"),
    [((401, 367), replace(PAPER, level=4, wavelet=wavelet)) for wavelet in WAVELETS]
    + [((701, 533), SymmetrySettings(level=4))],
)
def test_a_spot_shows_where_it_is_at_every_wavelet_level(size, symmetry, turn):
    centre = np.array([0.43, 0.55]) * size
    drawings, to_input = trace_symmetry(spot(size, centre, size[0] / 22), symmetry, turn)
    centre = geometry.apply(to_input, centre)
    reach = size[0] / 4.5
    for level in drawings.traced.symmetry.gradients.levels:
        cell = geometry.scale_of(level.to_image)
        for name, band in (("magnitude", ""), ("wavelets", ", details"), ("wavelets", ", approximation")):
            drawing = drawings.drawing(name, f"Level {level.number}{band}")
            found = shown_at(drawing, Raster, centre, reach, above=0.1)
            # Cells are drawn with hard edges, which are rounded by up to half a pixel of the screen.
            assert found == pytest.approx(centre, abs=0.1 * cell + reach / SIDE), (name, band, level.number)
        # Gradients point away from a dark spot, so the angle under the cursor says on which side of it that is.
        angle = drawings.drawing("angle", f"Level {level.number}")
        for degrees in (0, 90, -90):
            beside = centre + size[0] / 12 * np.array(
                [math.cos(math.radians(degrees)), math.sin(math.radians(degrees))]
            )
            assert float(angle.probe(beside)[2:-1].replace("−", "-")) == pytest.approx(degrees, abs=20)


@pytest.mark.parametrize("turn", [0, -50])
@pytest.mark.parametrize("level", [1, 2, 3, 4])
def test_the_edges_of_a_spot_and_their_angles_ring_it(level, turn):
    centre = np.array([171.3, 203.6])
    drawings, to_input = trace_symmetry(
        spot((384, 384), centre, 22), replace(PAPER, level=level, edge_share=0.06), turn
    )
    centre = geometry.apply(to_input, centre)
    assert shown_at(drawings.drawing("edges"), Raster, centre, 100) == pytest.approx(centre, abs=0.25 * 2**level)
    assert shown_at(drawings.drawing("pca"), Raster, centre, 100) == pytest.approx(centre, abs=0.25 * 2**level)
    assert shown_at(drawings.drawing("pca"), Dots, centre, 20) == pytest.approx(centre, abs=0.25 * 2**level)
    opaque = shown_at(
        drawings.drawing("angle"), Raster, centre, 100, channels=slice(3, 4)
    )  # Its hues differ in brightness.
    assert opaque == pytest.approx(centre, abs=0.25 * 2**level)


@pytest.mark.parametrize("turn", [0, 25, -40])
def test_the_symmetry_maps_peak_on_a_drawn_face(turn):
    grey, eyes = drawn_face()
    drawings, to_input = trace_symmetry(grey, SymmetrySettings(), turn)
    eyes = geometry.apply(to_input, eyes)
    for eye in eyes:
        assert shown_at(drawings.drawing("radial"), Raster, eye, 12, above=0.5) == pytest.approx(eye, abs=0.7)
        assert shown_at(drawings.drawing("track"), Dots, eye, 12, which=slice(-1, None)) == pytest.approx(eye, abs=0.5)
    across = (eyes[1] - eyes[0]) / np.linalg.norm(eyes[1] - eyes[0])
    between = eyes.mean(axis=0)
    assert abs((shown_at(drawings.drawing("mirror"), Raster, between, 20, above=0.6) - between) @ across) < 1.5
    axis = shown_at(drawings.drawing("mirror"), Lines, between, 30, which=slice(1, 2))
    assert abs((axis - between) @ across) < 1.5


@pytest.mark.parametrize("turn", [0, 25, -40])
def test_the_pca_axis_lies_along_an_oval(turn):
    grey = cv2.GaussianBlur(
        cv2.ellipse(np.full((384, 384), 220, np.uint8), (192, 192), (50, 110), 0, 0, 360, 30, -1), (0, 0), 3
    )
    drawings, _ = trace_symmetry(grey, replace(PAPER, edge_share=0.05), turn)
    # The long axis is the last line that the PCA draws.
    pixels, _ = painted([[m for m in drawings.drawing("pca").primitives if isinstance(m, Lines)][-1]], (192, 192), 200)
    moments = cv2.moments(pixels[..., 3])
    leaning = math.atan2(-2 * moments["mu11"], moments["mu02"] - moments["mu20"]) / 2
    assert math.degrees(leaning) == pytest.approx(turn, abs=1.5)


def planted(turn):
    """A trace in which every cascade accepted one window, off its region's centre, and where those windows are."""
    head = geometry.similarity(scale=96, angle=math.radians(turn), shift=(201.3, 189.8))
    rough, searches = geometry.apply(head, FIVE_POINTS.mean_shape), []
    for index, centre in enumerate(rough):
        to_image = geometry.similarity(scale=3, angle=math.radians(turn)) * (-1 if index % 2 else 1, 1, 1)
        to_image[:, 2] = centre - geometry.apply(to_image, np.array([8, 8]))
        accepted = np.zeros((1, 17, 17), bool)
        accepted[0, 6, 9] = True
        point = geometry.apply(to_image, np.array([9, 6]))
        maps = accepted * np.int16(50), accepted * np.float32(1), accepted
        patch = np.zeros((40, 40), np.uint8)
        searches.append(LandmarkSearch(patch, to_image, *maps, point[None], np.ones(1), point, np.array([50])))
    points = np.array([search.point for search in searches])
    face = FaceTrace(
        Prediction(points, 1.0, np.ones(len(points))), rough, tuple(searches), rough, rough, (points,), None, {}
    )
    box = np.array([[*head[:, 2], 240]])
    found = Candidates(box, box, np.ones(1), np.ones(1), rough[None], np.ones(1, bool))
    trace = Trace(Settings(), None, found, (face,), None, {})
    return DrawingCache(TracedFace(Picture(np.zeros((400, 400), np.uint8)), trace, FIVE_POINTS)), rough, points


@pytest.mark.parametrize("turn", [0, 33])
def test_a_window_shows_where_it_is_centred_in_every_cascade_layer(turn):
    drawings, rough, points = planted(turn)
    for index, (start, point) in enumerate(zip(rough, points, strict=True)):
        for name in ("depth", "windows", "votes"):
            assert shown_at(drawings.drawing(name), Raster, point, 8) == pytest.approx(point, abs=0.1), name
        for name in ("votes", "refinement", "landmarks"):
            last = shown_at(drawings.drawing(name), Dots, point, 8, which=slice(-1, None))
            assert last == pytest.approx(point, abs=0.1), name
        own = slice(index, index + 1)
        assert shown_at(drawings.drawing("regions"), Lines, start, 50, which=own) == pytest.approx(start, abs=0.15)
        assert shown_at(drawings.drawing("windows"), Lines, point, 70, which=own) == pytest.approx(point, abs=0.5)
        assert drawings.drawing("depth").probe(point) == "passed 50 of C1's 50 features"
        assert drawings.drawing("windows").probe(point) == "accepted by C1"
        assert drawings.drawing("windows").probe(start) == "rejected"
    middle = rough.mean(axis=0)
    window = shown_at(drawings.drawing("candidates"), Lines, middle, 160, which=slice(1))
    assert window == pytest.approx(middle, abs=1)
    aligned = drawings.drawing("aligned")
    left, right = geometry.apply(aligned.view_rect.to_screen(500, 500), points[EYES])
    assert (left[1], left[0] + right[0]) == pytest.approx((right[1], 500))
    assert shown_at(aligned, Dots, points[0], 8) == pytest.approx(points[0], abs=0.1)


@pytest.mark.parametrize("turn", [0, 30])
def test_the_real_cascades_show_on_the_landmarks_of_a_turned_portrait(turn):
    pixels, points = portrait("grace-hopper.jpg", eye_distance=60, degrees=turn, size=(320, 320))
    drawings = Experiment(Picture(pixels)).run()
    assert list(drawings.stages()) == FIVE_POINT_LAYERS
    for landmark in EYES:
        eye, vote = points[landmark], drawings.traced.face.searches[landmark].point
        for name, kind in (("windows", Raster), ("refinement", Dots), ("landmarks", Dots)):
            assert shown_at(drawings.drawing(name), kind, eye, 18) == pytest.approx(eye, abs=6), name
        # A lone cascade may vote for the rim of the glasses, and the layer must then show that.
        assert shown_at(drawings.drawing("votes"), Dots, vote, 18) == pytest.approx(vote, abs=0.5)


@pytest.mark.parametrize("styles", [["windows"], ["depth", "windows", "votes"]], ids=["alone", "merged"])
def test_the_canvas_the_png_and_the_svg_put_a_map_on_the_same_pixels(styles, qtbot, tmp_path):
    drawings, _, points = planted(20)
    styles = {name: LayerStyle(1.0 if name == "windows" else 0.01) for name in styles}
    figure = layered(drawings, styles, 1200)
    figure.save(tmp_path / "figure.svg")
    svg = QSvgRenderer(str(tmp_path / "figure.svg"))
    drawn = Figure(figure.size, lambda painter: svg.render(painter, QRectF(0, 0, 1200, 1200)))
    canvas = Canvas()
    qtbot.addWidget(canvas)
    canvas.resize(1200, 1200)
    canvas.set_picture(drawings.traced.picture)
    canvas.overlays.append(drawings.overlay(styles).paint_on_canvas)
    canvas.look_at(np.full(2, 199.5), 3)
    x, y = (3 * points[0] + 1).round().astype(int) - 20
    for pixels in (figure.pixels(), drawn.pixels(), pixels_of(canvas)):
        found = centroid((pixels[y : y + 40, x : x + 40, 2].astype(float) - 60).clip(0)) + np.array([x, y])
        assert (found - 1) / 3 == pytest.approx(points[0], abs=0.2)


@pytest.mark.parametrize("module", ["layers.controls.label_layers", "views.inspect.view"])
def test_the_layers_load_without_numba(module):
    check = f"import sys, faceloupe.gui.{module}; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT, check=False).returncode == 0
