import numpy as np
import pytest

from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.tracking.track_file import TrackFile
from faceloupe.core.tracking.tracker import Tracker
from faceloupe.core.tracking.videos import track_into
from tests.clips import backdrop, crossing, head, place, swaying, write_clip


def track(frames, settings=None):
    return [faces for _, faces in Tracker(default_model(), settings or Settings()).run(enumerate(frames))]


def numbers(results):
    return [[face.track for face in faces] for faces in results]


def error(face, points):
    return np.linalg.norm(face.points - points, axis=1).mean()


def test_a_moving_face_is_one_track_and_the_frame_is_seldom_searched():
    frames, truth = swaying(60)
    tracker = Tracker(default_model(), Settings())
    results = [faces for _, faces in tracker.run(enumerate(frames))]
    assert numbers(results) == [[1]] * 60
    assert max(error(face, points) for (face,), points in zip(results, truth, strict=True)) < 3
    assert tracker.searches <= 6


def test_two_people_keep_their_tracks_when_they_cross():
    frames, truth = crossing()
    results = track(frames)
    people = {}
    for faces, points in zip(results, truth, strict=True):
        for face in faces:
            people.setdefault(face.track, set()).add(int(np.argmin([error(face, each) for each in points])))
    assert sorted(map(tuple, people.values())) == [(0,), (1,)]
    assert numbers(results)[0] == numbers(results)[-1] == [1, 2]


def test_a_track_outlasts_a_short_cover():
    frames, _ = swaying(40)
    for frame in frames[15:25]:
        frame[30:200, 110:290] = 70
    assert numbers(track(frames)) == [[1]] * 15 + [[]] * 10 + [[1]] * 15


@pytest.mark.parametrize(("name", "seed"), [("astronaut.jpg", 1), ("grace-hopper.jpg", 1), ("grace-hopper.jpg", 0)])
def test_a_cut_ends_the_track_even_with_a_face_in_the_same_place(name, seed):
    before, _ = swaying(24)
    after, _ = swaying(24, name, seed=seed)
    assert numbers(track(before[:12] + after[12:])) == [[1]] * 12 + [[2]] * 12


def test_a_face_that_arrives_between_searches_is_there_from_its_first_frame():
    frames = [backdrop() for _ in range(30)]
    first, second = head(), head("grace-hopper.jpg")
    for number, frame in enumerate(frames):
        place(frame, first, 110, 120)
        if number >= 7:
            place(frame, second, 360, 120)
    assert numbers(track(frames)) == [[1]] * 7 + [[1, 2]] * 23


def test_a_still_face_shakes_less_than_frame_by_frame():
    random = np.random.default_rng(0)
    (still,), _ = swaying(1)
    frames = [(still + random.normal(0, 6, still.shape)).clip(0, 255).astype(np.uint8) for _ in range(30)]
    tracked = [faces[0].points for faces in track(frames)]
    alone = [track([frame])[0][0].points for frame in frames]
    assert np.abs(np.diff(tracked, axis=0)).mean() < 0.5 * np.abs(np.diff(alone, axis=0)).mean()


def test_a_papers_method_places_every_frame_itself():
    frames, _ = swaying(6)
    tracker = Tracker(default_model(), Settings(method=Method.CASCADE))
    assert numbers(faces for _, faces in tracker.run(enumerate(frames))) == [[1]] * 6
    assert tracker.searches == 6


def test_tracking_goes_on_where_it_stopped(tmp_path):
    frames, _ = swaying(30)
    clip = write_clip(tmp_path / "clip.mp4", frames)
    scheme = default_model().scheme
    cache = tmp_path / "tracks"
    TrackFile(cache, scheme).append(enumerate(track(frames[:12])))
    with cache.open("ab") as file:
        file.write(b"half a record")
    source = TrackFile(cache, scheme)
    assert (source.frames_done, source.finished) == (12, False)
    list(track_into(source, clip, default_model(), Settings()))
    source = TrackFile(cache, scheme)
    assert source.finished
    assert (source.rows["frame"].tolist(), set(source.rows["run"])) == (list(range(30)), {1})
