"""Figures from the window and from `faceloupe render`."""

import os
import re

import cv2
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QRectF
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QFileDialog, QMessageBox

from faceloupe.core.media.images import read_image, write_image
from faceloupe.gui.figures.stills import Figure
from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.views import VIEWS
from faceloupe.main import run_command
from tests.data import faceloupe, portrait
from tests.gui.hands import pixels_of, press
from tests.gui.made_up import FIVE_POINT_LAYERS


@pytest.fixture
def photo(tmp_path):
    write_image(tmp_path / "photo.png", portrait(degrees=15, size=(260, 240))[0])
    return tmp_path / "photo.png"


@pytest.fixture
def render(photo, capsys):
    """Runs the command in this process, and gives its exit status and complaints."""

    def render(output, *options, image=photo):
        with pytest.raises(SystemExit) as stop:
            run_command(["render", str(image), "-o", str(output), *options])
        return stop.value.code, capsys.readouterr().err

    return render


@pytest.fixture
def save_as(monkeypatch):
    return lambda path: monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))


def test_render_needs_no_display(photo, tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and name != "QT_QPA_PLATFORM"}
    done = faceloupe("render", photo, "-o", tmp_path / "out.png", "--layers", "landmarks", env=bare)
    assert (done.returncode, done.stderr) == (0, "")
    changed = np.abs(read_image(tmp_path / "out.png").astype(int) - read_image(photo)).max(axis=2) > 0
    points = portrait(degrees=15, size=(260, 240))[1].round().astype(int)
    assert changed[points[:, 1], points[:, 0]].all() and changed.mean() < 0.03


def test_render_with_no_options_shows_the_head_large_under_the_main_overlays(render, tmp_path):
    assert render(tmp_path / "out.svg") == (0, "")
    text = (tmp_path / "out.svg").read_text()
    assert all(LAYERS[name].title in text for name in MAIN_OVERLAYS) and 'viewBox="0 0 1000 ' in text
    # A reader that lacks the one family that is named drops the words.
    assert all(family.endswith(", sans-serif") for family in re.findall(r'font-family="([^"]*)"', text))


def test_save_the_picture_alone_for_a_paper(window, save_as, tmp_path, settle):
    window.views.switch_to("Inspect")
    settle()
    window.view.show_stage("pca")
    for name in ("alone.png", "alone.svg", "alone.pdf"):
        save_as(tmp_path / name)
        press(window, "Ctrl+Shift+P")
        settle()
    height, width = read_image(tmp_path / "alone.png").shape[:2]
    words = re.findall(r">([^<>]+)</text>", (tmp_path / "alone.svg").read_text())
    assert max(width, height) == 1600 and len(words) == 1 and words[0].startswith("β = ")
    pdf = (tmp_path / "alone.pdf").read_bytes()
    page = re.search(rb"MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    assert b"/Font" in pdf and list(map(float, page.groups())) == pytest.approx([0.75 * width, 0.75 * height], abs=1)


def test_render_a_sheet_of_all_stages(render, tmp_path):
    assert render(tmp_path / "sheet.svg", "--sheet", "--theme", "light") == (0, "")
    text = (tmp_path / "sheet.svg").read_text()
    assert re.findall(r"\([a-z]\)  ([^<]+)<", text) == [LAYERS[name].title for name in FIVE_POINT_LAYERS]
    assert " ms" not in text
    assert render(tmp_path / "two.png", "--sheet", "--layers", "edges,pca", "--width", "600") == (0, "")
    assert read_image(tmp_path / "two.png").shape[1] == 600


def test_render_options_change_the_figure(render, tmp_path):
    pictures = set()
    choices = ["magnitude"], ["magnitude:1"], ["magnitude@0.4"], ["wavelets:1-vertical"], ["depth:c1"], ["all"]
    choices += tuple(
        ["pca", *more]
        for more in (
            [],
            ["--paper"],
            ["--turn", "20"],
            ["--close"],
            ["--legend"],
        )
    )
    for options in choices:
        assert render(tmp_path / "out.png", "--layers", *options)[0] == 0
        pictures.add(read_image(tmp_path / "out.png").tobytes())
    assert len(pictures) == len(choices)


def test_render_the_walk_through(render, tmp_path):
    for name in ("walk.gif", "walk.mp4", "walk.avi"):
        assert render(tmp_path / name, "--layers", "pca,aligned", "--width", "320")[0] == 0
    with Image.open(tmp_path / "walk.gif") as gif:
        assert gif.size == (320, 180) and gif.n_frames > 20 and gif.info["loop"] == 0
        gif.seek(gif.n_frames - 1)
        last = np.array(gif.convert("RGB"))
    for name in ("walk.mp4", "walk.avi"):
        video = cv2.VideoCapture(str(tmp_path / name))
        video.set(cv2.CAP_PROP_POS_FRAMES, video.get(cv2.CAP_PROP_FRAME_COUNT) - 2)
        assert np.abs(video.read()[1][..., ::-1].astype(int) - last).mean() < 6


@pytest.mark.parametrize(
    ("output", "options", "cause"),
    [
        ("out.eps", [], "out.eps: the name must end in"),
        ("out.gif", ["--sheet"], "a sheet is a still figure"),
        ("photo.png", [], "this is the image itself"),
        ("out.png", ["--layers", "edgse"], "no layer called edgse; choose from proposals"),
        ("out.png", ["--layers", "edges@50"], "an opacity must be from 0 to 1"),
        ("out.png", ["--layers", "angle:9"], "angle has no variant 9; it has 2, 1"),
        ("out.png", ["--face", "2"], "there is no face 2; 1 face found"),
        ("out.png", ["--model", "none.npz"], "none.npz"),
    ],
)
def test_render_refuses_by_name(render, photo, tmp_path, output, options, cause):
    original = photo.read_bytes()
    status, complaint = render(tmp_path / output, *options)
    assert status == 1 and cause in complaint and complaint.count("\n") == 1
    assert list(tmp_path.iterdir()) == [photo] and photo.read_bytes() == original


def test_render_shows_how_far_it_got_without_a_face(render, tmp_path):
    write_image(tmp_path / "noise.png", np.random.default_rng(0).integers(256, size=(90, 120), dtype=np.uint8))
    status, complaint = render(tmp_path / "sheet.svg", "--sheet", image=tmp_path / "noise.png")
    assert status == 0 and "noise.png: No face was found" in complaint
    assert "Face candidates" in (text := (tmp_path / "sheet.svg").read_text()) and "Votes" not in text


@pytest.mark.parametrize("shape", [(30000, 1), (1, 30000)])
def test_render_an_image_one_pixel_thick(render, tmp_path, shape):
    write_image(tmp_path / "line.png", np.full(shape, 128, np.uint8))
    assert render(tmp_path / "figure.png", image=tmp_path / "line.png")[0] == 0
    assert max(read_image(tmp_path / "figure.png").shape) < 6000


def test_save_any_view_as_png_or_svg(window, save_as, tmp_path, settle):
    for view in VIEWS:
        window.views.switch_to(view.name)
        settle()
        for name in ("view.png", "view.svg"):
            save_as(tmp_path / name)
            press(window, "Ctrl+Shift+S")
        svg = QSvgRenderer(str(tmp_path / "view.svg"))
        size = svg.viewBox().size()
        drawn = Figure(size, lambda painter, svg=svg: svg.render(painter, QRectF(svg.viewBox()))).pixels()
        saved = cv2.resize(read_image(tmp_path / "view.png"), size.toTuple(), interpolation=cv2.INTER_AREA)
        # Blurred, because Qt's reader of SVG sets the words in another font.
        assert cv2.absdiff(cv2.blur(drawn, (15, 15)), cv2.blur(saved, (15, 15))).mean() < 2, view.name
        if view.name == "Inspect":
            assert np.abs(pixels_of(window.view.figure).astype(int) - saved).mean() < 4
            assert "Face candidates" in (tmp_path / "view.svg").read_text()


def test_save_the_sheet_and_the_walk_through_as_they_are_being_tried(open_window, save_as, tmp_path, settle):
    write_image(tmp_path / "blank" / "grey.png", np.full((90, 120), 128, np.uint8))
    window = open_window(tmp_path / "blank")
    window.views.switch_to("Inspect")
    window.view.controller.controls.lists["method"].textActivated.emit("cascade")
    settle()
    save_as(tmp_path / "sheet.svg")
    window.registry["save_sheet"].trigger()
    save_as(tmp_path / "walk")
    window.registry["save_walkthrough"].trigger()
    settle()
    assert "Face candidates" in (text := (tmp_path / "sheet.svg").read_text()) and "Wavelet" not in text
    with Image.open(tmp_path / "walk.gif") as gif:
        assert gif.n_frames > 12


def test_a_figure_never_replaces_one_of_the_folders_images(window, save_as, faces):
    original = (faces.root / "face-003.png").read_bytes()
    save_as(faces.root / "face-003.png")
    press(window, "Ctrl+Shift+S")
    assert "never written to" in window.findChild(QMessageBox).text()
    assert (faces.root / "face-003.png").read_bytes() == original
