from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.data.shapes import to_complex, to_points
from faceloupe.core.labels import gestures
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.tracking import edits
from faceloupe.core.tracking.attention import most_worth_a_look
from faceloupe.core.tracking.clip import Clip
from faceloupe.core.tracking.track_file import TrackFile
from tests.clips import write_numbered_clip

FRAMES = 100


def axis(frame):
    return (40 + frame / 5) * np.exp(0.005j * frame)


def predicted(frame, run=1, *, x=100, scheme=FIVE_POINTS, confidence=0.95):
    points = to_points(x + frame / 2 + 100j + axis(frame) * to_complex(scheme.mean_shape))
    return Prediction(points, confidence, np.full(len(scheme), confidence), track=run)


def two_people(frame):
    """Run 1 throughout, and beside it run 2 and, after a gap, run 3."""
    second = [] if 40 <= frame < 50 else [predicted(frame, 2 + (frame >= 50), x=400)]
    return [predicted(frame), *second]


class Labeller:
    def __init__(self, store):
        self.store = store

    def track(self, faces_of=two_people):
        source = TrackFile(None, self.store.scheme)
        source.append(((frame, faces_of(frame)) for frame in range(FRAMES)), finished=True)
        self.clip = Clip.load("clip.mp4", source, self.store)

    def apply(self, edit):
        self.clip = self.clip.updated(self.store, self.store.apply(edit))

    def undo(self):
        self.clip = self.clip.updated(self.store, self.store.undo().files)

    def faces(self, frame):
        return self.clip.faces(frame, self.clip.predictions(frame))

    def tracks(self, frame):
        return [face.track for face in self.faces(frame)]

    def move(self, frame, offset, *, face=0, landmark=2):
        """Move a point to `offset` face sizes from the model's own."""
        name = self.clip.name_of(frame)
        position = to_complex(self.raw(frame, face).points)[landmark] + offset * axis(frame)
        entry = gestures.move_point(self.store.entry(name), self.faces(frame), face, landmark, to_points(position)[0])
        self.apply(Edit("Move", {name: entry}))

    def raw(self, frame, face):
        return self.clip.source.prediction(np.flatnonzero(self.clip.rows["frame"] == frame)[face])

    def offsets(self, frame, face=0):
        return to_complex(self.faces(frame)[face].points - self.raw(frame, face).points) / axis(frame)


@pytest.fixture
def person(tmp_path):
    write_numbered_clip(tmp_path / "clip.mp4", FRAMES)
    with Store.open(tmp_path) as store:
        labeller = Labeller(store)
        labeller.track()
        yield labeller


def test_one_correction_spreads_both_ways_and_turns_with_the_face(person):
    person.move(30, 0.1j)
    for frame in (0, 29, 30, 99):
        assert person.offsets(frame) == pytest.approx([0, 0, 0.1j, 0, 0], abs=1e-4)
        assert person.offsets(frame, face=1) == pytest.approx(np.zeros(5), abs=1e-4)
    assert list(person.store.statuses()) == ["clip.mp4/30"]
    person.undo()
    assert person.offsets(99) == pytest.approx(np.zeros(5))


def test_a_correction_spreads_in_any_scheme(person):
    person.store.apply(Edit("Change scheme", {}, scheme=IBUG68))
    person.track(lambda frame: [predicted(frame, scheme=IBUG68)])
    person.move(30, 0.1, landmark=8)
    assert person.offsets(80) == pytest.approx(0.1 * (np.arange(68) == 8), abs=1e-4)


def test_corrections_are_interpolated_and_never_move_a_confirmed_face(person):
    person.move(20, 0.1)
    person.move(40, 0.2)
    assert [person.offsets(frame)[2].real for frame in (0, 25, 90)] == pytest.approx([0.1, 0.125, 0.2], abs=1e-4)
    person.apply(edits.confirm_range(person.clip, 1, [60]))
    person.move(70, -0.1)
    assert person.offsets(60)[2] == pytest.approx(0.2, abs=1e-4)


def test_mending_a_frame_where_the_model_was_unsure_stays_near_it(person):
    person.track(lambda frame: [predicted(frame, confidence=0.3 if 48 <= frame <= 52 else 0.95)])
    person.move(50, 0.3)
    assert person.offsets(51)[2].real > 0.2
    assert person.offsets(65)[2] == person.offsets(35)[2] == 0


def test_confirming_a_range_is_one_undo_step_and_leaves_the_other_person_open(person):
    person.apply(edits.confirm_range(person.clip, 1, range(10, 30)))
    assert [face.confirmed for face in person.faces(15)] == [True, False]
    assert len(person.store.label_set().images) == 20
    person.move(35, 0.1, face=1)
    assert person.offsets(15, face=1)[2] == pytest.approx(0.1, abs=1e-4)
    person.undo()
    person.undo()
    assert not person.store.statuses()


def test_tracks_are_split_joined_and_deleted_with_undo(person):
    person.move(80, 0.1)
    person.apply(edits.split(person.clip, 1, 70))
    assert [sorted(person.tracks(frame)) for frame in (69, 70, 80)] == [[1, 3], [3, 4], [3, 4]]
    assert person.offsets(69)[2] == 0
    person.apply(edits.join(person.clip, 3, 2))
    assert [sorted(person.tracks(frame)) for frame in (0, 60, 80)] == [[1, 2], [1, 2], [2, 4]]
    with pytest.raises(FaceloupeError, match="both in some frames"):
        edits.join(person.clip, 2, 1)
    person.apply(edits.delete(person.clip, 2))
    assert [person.tracks(frame) for frame in (0, 60, 80)] == [[1], [1], [4]]
    for _ in range(3):
        person.undo()
    assert [person.tracks(frame) for frame in (0, 60, 80)] == [[1, 2], [1, 3], [1, 3]]


def test_what_a_person_said_of_tracks_outlasts_tracking_with_another_model(person):
    person.apply(edits.join(person.clip, 3, 2))
    person.apply(edits.delete(person.clip, 1))
    person.track(lambda frame: [replace(face, track=9 - face.track) for face in two_people(frame) if frame > 2])
    assert [person.tracks(frame) for frame in (3, 45, 99)] == [[2], [], [2]]


def test_the_frames_worth_a_look_are_offered_and_then_none(person):
    def faces_of(frame):
        face = predicted(frame, confidence=0.2 if frame == 20 else 0.95, x=112 if frame == 50 else 100)
        face.points[3:, 1] += 18 * np.exp(-(((frame - 80) / 5) ** 2))
        return [face]

    person.track(faces_of)
    assert "no frame" in most_worth_a_look(person.clip, ()).reason
    person.apply(edits.confirm_range(person.clip, 1, [5]))
    offered = {}
    while suggestion := most_worth_a_look(person.clip, offered.values()):
        offered[suggestion.reason] = suggestion.frame
        person.apply(edits.confirm_range(person.clip, 1, [suggestion.frame]))
    assert offered["the model is unsure of it"] == 20
    assert offered["it jumps"] == 50
    assert abs(offered["it is unlike the frames labelled so far"] - 80) <= 6


def test_a_face_that_is_added_in_a_gap_joins_the_track(person):
    added = Face(predicted(42, x=400).points, confirmed=False)
    entry = gestures.add_face(person.store.entry("clip.mp4/42"), person.faces(42), added)
    person.apply(Edit("Add face", {"clip.mp4/42": entry}))
    assert person.tracks(42) == [1, 2]
    person.apply(edits.confirm_range(person.clip, 2, [42]))
    assert [face.track for face in person.store.label_set().images[0].faces] == [2]
