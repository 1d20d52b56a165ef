import shutil

import numpy as np
import pytest

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.undo import Edit
from faceloupe.gui.present.live_tracking import LiveTracing
from faceloupe.gui.views.panels.status_style import summary
from faceloupe.gui.views.timeline.painting import LANE, RULER
from faceloupe.gui.widgets.canvas.picture import Picture
from tests.clips import crossing, number_shown, swaying, write_clip, write_numbered_clip
from tests.gui.hands import SHIFT, aim, click, drag, press
from tests.random_actions import RandomUser

FRAMES = 40
NOSE = 2


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    write_clip(folder / "one.mp4", swaying(FRAMES)[0])
    write_clip(folder / "two.mp4", crossing(FRAMES)[0])
    return folder


@pytest.fixture
def open_clip(open_window, clips, tmp_path):
    def open_clip(name):
        folder = tmp_path / "videos"
        folder.mkdir()
        shutil.copy(clips / name, folder / "clip.mp4")
        shutil.copy(SAMPLES / "astronaut.jpg", folder / "photo.jpg")
        return open_window(folder)

    return open_clip


def on_lane(window, frame, lane=0):
    return window.view.timeline.lanes.axis.x(frame + 0.5), RULER + (lane + 0.5) * LANE


def go(window, settle, frame, lane=0):
    click(window.view.timeline.lanes.viewport(), on_lane(window, frame, lane))
    settle()
    assert window.session.navigation.frame == frame


def tracks(window):
    return window.view.timeline.lanes.tracks


def test_playing_stepping_and_scrubbing_show_the_right_frame(open_window, settle, qtbot, tmp_path):
    write_numbered_clip(tmp_path / "clip.mkv", 200, options={"g": "14", "bf": "3"})
    window = open_window(tmp_path)
    navigation = window.session.navigation

    def shown():
        settle()
        assert navigation.file == f"clip.mkv/{number_shown(window.view.canvas.picture.pixels)}"
        return navigation.frame

    assert (navigation.order, shown()) == (["clip.mkv"], 0)
    drag(window.view.timeline.lanes.viewport(), on_lane(window, 10), on_lane(window, 150))
    assert shown() == 150
    press(window, ",")
    assert shown() == 149
    press(window, "Shift+End", "<")
    assert shown() == 189
    press(window, "P")
    qtbot.waitUntil(lambda: not window.session.playback.playing, timeout=20_000)
    assert shown() == 199
    window.close()
    assert open_window(tmp_path).session.navigation.file == "clip.mkv/199"


def test_one_correction_moves_the_point_in_every_frame_and_the_face_stays_in_place(open_clip, settle):
    window = open_clip("one.mp4")
    session, canvas = window.session, window.view.canvas
    press(window, "F")
    go(window, settle, 30)
    before = session.selection.face.points
    on_screen = canvas.to_widget(before.mean(axis=0))
    go(window, settle, 10)
    points = session.selection.face.points
    assert canvas.to_widget(points.mean(axis=0)) == pytest.approx(on_screen, abs=2)
    drag(canvas, aim(canvas, points[NOSE]), aim(canvas, points[NOSE] + (0, 5)))
    go(window, settle, 30)
    assert np.linalg.norm(session.selection.face.points[NOSE] - before[NOSE]) == pytest.approx(5, abs=1)
    assert list(session.store.statuses()) == ["clip.mp4/10"]
    press(window, "{")
    settle()
    assert session.navigation.frame == 10


def test_a_range_is_confirmed_as_one_undo_step(open_clip, settle):
    window = open_clip("one.mp4")
    session = window.session
    drag(window.view.timeline.lanes.viewport(), on_lane(window, 5), on_lane(window, 24), SHIFT)
    press(window, "Ctrl+Return")
    settle()
    assert session.store.statuses() == {f"clip.mp4/{frame}": Status.CONFIRMED for frame in range(5, 25)}
    assert {image.faces[0].track for image in session.store.label_set().images} == {1}
    assert summary(session, "clip.mp4").text == "20 frames confirmed"
    press(window, "Ctrl+Z")
    assert not session.store.statuses()


def test_tracks_are_split_joined_and_deleted(open_clip, settle):
    window = open_clip("two.mp4")
    assert tracks(window) == [1, 2]
    go(window, settle, 33, lane=1)
    assert window.session.selection.face.track == 2
    for key, expected in (("Ctrl+K", [1, 2, 3]), ("Ctrl+J", [1, 2]), ("Ctrl+Del", [1]), ("Ctrl+Z", [1, 2])):
        press(window, key)
        settle()
        assert tracks(window) == expected, key
    assert [face.track for face in window.session.selection.faces] == [1, 2]


def test_space_offers_the_videos_frames_and_then_the_next_image(open_clip, settle):
    window = open_clip("one.mp4")
    press(window, "Space")
    settle()
    assert "no frame of this track is labelled yet" in window.status.notice.text()
    for _ in range(8):
        if window.session.navigation.video:
            press(window, "Return")
            settle()
    assert window.session.navigation.file == "photo.jpg"
    assert not window.view.timeline.isVisible()


def test_review_shows_the_track_as_a_contact_sheet(open_clip, settle):
    window = open_clip("two.mp4")
    session = window.session
    go(window, settle, 3, lane=1)
    frames = session.playback.chosen_frames().tolist()
    press(window, "Ctrl+2")
    settle()
    tiles = [(tile.file, tile.face.track) for tile in window.view.pages.tiles]
    assert tiles == [(f"clip.mp4/{frame}", 2) for frame in frames]
    press(window, "Return")
    assert [[face.track for face in image.faces] for image in session.store.label_set().images] == [[2]] * len(frames)
    press(window, "Ctrl+1")
    assert session.navigation.order == ["clip.mp4", "photo.jpg"]


def test_inspect_shows_the_stages_of_any_frame(open_clip, settle):
    window = open_clip("one.mp4")
    go(window, settle, 20)
    press(window, "Ctrl+3")
    settle()
    press(window, "Shift+D")
    settle()
    assert window.session.navigation.file == "clip.mp4/21"
    assert window.view.timeline.isVisible()


def test_a_renamed_video_keeps_its_labels_and_tracks_and_a_trimmed_one_is_flagged(open_clip, settle):
    window = open_clip("two.mp4")
    session = window.session
    go(window, settle, 5)
    press(window, "Ctrl+Return")
    settle()
    go(window, settle, 5, lane=1)
    press(window, "Ctrl+Del")
    settle()
    renamed = (session.folder / "clip.mp4").rename(session.folder / "renamed.mp4")
    session.watcher.check()
    settle()
    assert (session.navigation.file, tracks(window)) == ("renamed.mp4/5", [1])
    assert session.selection.face.confirmed
    write_clip(renamed, crossing(FRAMES)[0][3:])
    session.watcher.check()
    settle()
    assert summary(session, "renamed.mp4").text == "Video changed"
    assert not session.store.label_set().images


def test_a_truncated_video_says_so_and_can_be_labelled(open_window, settle, tmp_path):
    clip = write_clip(tmp_path / "cut.mkv", swaying(FRAMES)[0])
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size * 4 // 5])
    (tmp_path / "words.mp4").write_text("no video")
    window = open_window(tmp_path)
    assert "truncated" in window.view.timeline.status.text()
    press(window, "Return")
    assert window.session.store.status("cut.mkv/0") is Status.CONFIRMED
    assert "not a video" in summary(window.session, "words.mp4").text


def test_a_video_is_tracked_again_in_another_scheme(open_clip, settle):
    window = open_clip("one.mp4")
    session = window.session
    press(window, "Return")
    session.labels.apply(Edit("Change scheme", {}, scheme=IBUG68))
    settle()
    go(window, settle, 20)
    assert (session.selection.face.track, session.selection.face.points.shape) == (1, (68, 2))
    press(window, "Ctrl+Z")
    settle()
    assert (session.selection.face.track, session.selection.face.points.shape) == (1, (5, 2))


def test_a_live_source_is_tracked(qapp):
    frames, truth = swaying(6)
    tracing = LiveTracing(None, Settings())
    for frame, points in zip(frames, truth, strict=True):
        assert tracing.trace(Picture(frame)).traced.face.prediction.points == pytest.approx(points, abs=4)


def test_random_keys_and_clicks_in_a_video_can_all_be_undone(open_clip, settle):
    window = open_clip("two.mp4")
    session = window.session
    user = RandomUser(window, seed=0)
    keys = ["P", ".", ">", "<", "F", "Space", "Shift+I", "Shift+O", "Ctrl+Return", "Ctrl+K", "Ctrl+J", "Ctrl+Del"]
    for step in range(60):
        if step % 10 == 0:
            session.navigation.go_to("clip.mp4")
            settle()
        user.act()
        press(window, user.random.choice(keys))
    session.playback.play(False)
    settle()
    assert session.labels.can_undo
    while session.labels.can_undo:
        session.labels.undo()
    assert not session.store.statuses()
    assert not session.store.entry("clip.mp4").tags
