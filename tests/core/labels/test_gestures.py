import numpy as np
import pytest

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face, PointLabel
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import gestures
from faceloupe.core.labels.entry import Entry, Mark

FACE = Face(
    FIVE_POINTS.mean_shape * 40 + 100,
    box=Box(55, 40, 145, 150),
    todo=np.array([False, False, True, True, False]),
    other_points=(PointLabel("chin", 100, 150),),
    track=3,
    attributes={"glasses": "yes"},
    comment="Check the nose",
)
ENTRY = Entry((FACE,), ignored=(Box(300, 0, 400, 50),), tags={"site": "north"}, split="test")
GESTURES = {
    "move points": (lambda *shown: gestures.move_point(*shown, 0, [1, 2], [(5, 6), (7, 8)]), [3]),
    "move the face": (lambda *shown: gestures.move_face(*shown, 0, (1, 2)), [2, 3]),
    "space evenly": (lambda *shown: gestures.space_evenly(*shown, 0, [0, 2, 4], free=[2]), [3]),
    "swap sides": (lambda *shown: gestures.swap_sides(*shown, 0, scheme=FIVE_POINTS), [2, 4]),
    "occluded": (lambda *shown: gestures.toggle_occluded(*shown, 0, 3), [2]),
    "absent": (lambda *shown: gestures.toggle_absent(*shown, 0, [2, 3]), []),
    "box": (lambda *shown: gestures.set_box(*shown, 0, Box(50, 40, 150, 150)), [2, 3]),
    "confirm": (gestures.confirm, []),
    "confirm a point": (lambda *shown: gestures.confirm_points(*shown, 0, 2), [3]),
    "add a landmark": (lambda *shown: gestures.add_landmark(*shown, 0, (1, 2)), [2, 3]),
    "dismiss": (lambda *shown: gestures.dismiss(*shown, Face(FACE.points + 500)), [2, 3]),
    "mark": (lambda *shown: gestures.toggle_mark(*shown, Mark.SKIP), [2, 3]),
}


@pytest.mark.parametrize("name", GESTURES)
def test_a_gesture_keeps_all_else_and_leaves_to_do_only_the_points_that_it_did_not_touch(name):
    gesture, still_to_do = GESTURES[name]
    entry = gesture(ENTRY, ENTRY.faces)
    (face,) = entry.faces
    assert (entry.ignored, entry.tags, entry.split) == (ENTRY.ignored, ENTRY.tags, "test")
    assert (face.other_points, face.track, face.attributes) == (FACE.other_points, 3, FACE.attributes)
    assert (face.comment, face.confirmed, face.box is not None) == (FACE.comment, True, True)
    assert np.flatnonzero(face.todo).tolist() == still_to_do
