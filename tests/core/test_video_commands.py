import csv
import shutil

import av
import numpy as np
import pytest

import faceloupe
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.commands import detect
from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_image
from faceloupe.core.media.video import Video
from faceloupe.main import run_command
from tests.clips import swaying, write_clip

FRAMES = 20


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    frames, truth = swaying(FRAMES)
    times = np.cumsum([0] + [20, 70] * FRAMES).tolist()
    return write_clip(tmp_path_factory.mktemp("made") / "clip.mkv", frames, times=times), truth


@pytest.fixture
def folder(made, tmp_path):
    folder = tmp_path / "folder"
    folder.mkdir()
    shutil.copy(made[0], folder)
    shutil.copy(SAMPLES / "grace-hopper.jpg", folder)
    return folder


def run(*arguments):
    try:
        return run_command(list(map(str, arguments))) or 0
    except SystemExit as stop:
        return stop.code or 0


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("short", [1000, 5])
def test_detect_gives_each_face_its_frame_and_track(folder, made, tmp_path, monkeypatch, short):
    monkeypatch.setattr(detect, "_SHORT_VIDEO", short)
    assert run("detect", folder, "-o", tmp_path / "faces.csv") == 0
    rows = table(tmp_path / "faces.csv")
    expected = [("clip.mkv", str(frame), "1") for frame in range(FRAMES)] + [("grace-hopper.jpg", "", "")]
    assert [(row["file"], row["frame"], row["track"]) for row in rows] == expected
    assert [float(row["nose_tip_x"]) for row in rows[:-1]] == pytest.approx(made[1][:, 2, 0], abs=3)


def test_detect_names_a_truncated_clip_and_keeps_its_readable_frames(folder, tmp_path, capsys):
    clip = folder / "clip.mkv"
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 9 // 10])
    (folder / "words.mp4").write_text("no video")
    assert run("detect", folder, "-o", tmp_path / "faces.csv") == 1
    errors = capsys.readouterr().err
    assert "clip.mkv: the video is truncated" in errors
    assert "words.mp4: this is not a video" in errors
    assert 3 < len(table(tmp_path / "faces.csv")) <= FRAMES


def test_align_writes_a_folder_for_each_track(folder, tmp_path):
    assert run("align", folder, "-o", tmp_path / "crops") == 0
    crops = [read_image(tmp_path / f"crops/clip/track-1/{frame:06}.png").astype(int) for frame in range(FRAMES)]
    assert np.abs(crops[0] - crops[-1])[30:90, 25:70].mean() < 12


@pytest.mark.parametrize("name", ["drawn.mp4", "drawn.webm", "drawn.avi"])
def test_render_draws_the_landmarks_onto_every_frame(made, tmp_path, name):
    clip, truth = made
    assert run("render", clip, "-o", tmp_path / name) == 0
    with Video(clip) as plain, Video(tmp_path / name) as drawn:
        assert len(drawn) == FRAMES
        if name != "drawn.avi":
            assert drawn.index.seconds(7) == pytest.approx(plain.index.seconds(7), abs=0.002)
        change = np.abs(drawn.read(15).astype(int) - plain.read(15)).max(axis=2)
    x, y = truth[15, 2].round().astype(int)
    assert change[y - 3 : y + 4, x - 3 : x + 4].mean() > 5 * change.mean()


def test_render_keeps_the_sound(tmp_path):
    with av.open(str(tmp_path / "talk.mp4"), "w") as container:
        pictures = container.add_stream("libx264", rate=25, width=320, height=240)
        sound = container.add_stream("aac", rate=8000, layout="mono")
        for pixels in swaying(5)[0]:
            container.mux(pictures.encode(av.VideoFrame.from_ndarray(pixels)))
        samples = av.AudioFrame.from_ndarray(np.sin(np.arange(4096, dtype=np.float32))[None], "fltp", "mono")
        samples.sample_rate = 8000
        container.mux([*pictures.encode(), *sound.encode(samples), *sound.encode()])
    assert run("render", tmp_path / "talk.mp4", "-o", tmp_path / "drawn.mp4") == 0
    with av.open(str(tmp_path / "drawn.mp4")) as container:
        assert sum(frame.samples for frame in container.decode(audio=0)) >= 4096


def test_the_library_tracks_and_aligns_a_clip(made):
    clip, _ = made
    faces = faceloupe.detect(clip, scheme="ibug68")
    assert [(face.frame, face.track, len(face.points)) for face in faces] == [(n, 1, 68) for n in range(FRAMES)]
    (alone,) = faceloupe.detect(f"{clip}/9", scheme="ibug68")
    assert np.abs(alone.points - faces[9].points).mean() < 1.5
    crops = faceloupe.align(clip, template="arcface")
    assert [crop.shape for crop in crops] == [(112, 112, 3)] * FRAMES


@pytest.fixture
def labelled(folder, made):
    """The folder, with every other frame confirmed, and its nose tips defined 6 pixels lower than the model's."""
    entries = {
        f"clip.mkv/{frame}": Entry((Face(made[1][frame] + np.outer([0, 0, 1, 0, 0], (0, 6)), track=7),))
        for frame in range(0, FRAMES, 2)
    }
    with Store.open(folder) as store:
        store.apply(Edit("Confirm", entries))
    return folder


def test_render_shows_the_corrections_in_frames_that_have_no_label(labelled, made, tmp_path):
    assert run("render", labelled / "clip.mkv", "-o", tmp_path / "drawn.mp4") == 0
    change = np.abs(read_image(tmp_path / "drawn.mp4/5").astype(int) - read_image(labelled / "clip.mkv/5")).max(axis=2)
    x, y = made[1][5, 2].round().astype(int)
    assert change[y + 5 : y + 8, x - 1 : x + 2].mean() > 3 * change[y - 1 : y + 2, x - 1 : x + 2].mean()


@pytest.mark.parametrize(("kind", "name"), [("csv", "labels.csv"), ("cvat-video", "labels.xml")])
def test_a_clips_labels_are_exported_and_imported_with_their_frames_and_tracks(labelled, made, tmp_path, kind, name):
    assert run("export", labelled, "--format", kind, "-o", tmp_path / name) == 0
    other = tmp_path / "other"
    other.mkdir()
    shutil.copy(made[0], other)
    assert run("import", other, tmp_path / name) == 0
    images = faceloupe.Project(other).labels().images
    assert [(image.file, image.faces[0].track) for image in images] == [
        (f"clip.mkv/{n}", 7) for n in range(0, FRAMES, 2)
    ]


def test_an_export_that_needs_images_writes_the_labelled_frames(labelled, tmp_path):
    assert run("export", labelled, "--format", "yolo", "-o", tmp_path / "yolo") == 0
    assert len(find_images(tmp_path / "yolo")) == FRAMES // 2


def test_train_and_evaluate_take_a_clips_labels(labelled):
    project = faceloupe.Project(labelled)
    assert run("evaluate", labelled) == 0
    assert project.train().outcome.model.scheme == project.scheme
