import json

import numpy as np
import pytest

from faceloupe.core.data import geometry, scheme_edits
from faceloupe.core.data.curves import spaced_evenly
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.data.scheme_files import SchemeError, read_scheme, write_scheme
from faceloupe.core.data.scheme_inference import scheme_from_labels


def faces(count=12):
    """68-point faces of many sizes and turns, with some noise."""
    random = np.random.default_rng(0)
    poses = [
        geometry.similarity(scale=random.uniform(30, 90), angle=random.uniform(-0.3, 0.3), shift=(200, 300))
        for _ in range(count)
    ]
    return np.array([geometry.apply(pose, IBUG68.mean_shape + random.normal(0, 0.01, (68, 2))) for pose in poses])


def test_a_colleague_opens_the_scheme_that_was_saved(tmp_path):
    scheme = scheme_edits.retire(scheme_edits.add_landmark(IBUG68, (0, 2), title="Kinn, größer"), ["ibug_03"])
    write_scheme(tmp_path / "ours.json", scheme)
    assert read_scheme(tmp_path / "ours.json") == scheme == Scheme.from_json(scheme.to_json())
    assert read_scheme(tmp_path / "ours.json").retired == scheme.retired != ()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_scheme_written_by_hand_needs_only_names_and_places(tmp_path, encoding):
    document = {"format": "faceloupe-scheme", "landmarks": [{"name": "chin_tip", "mean": [0, 1.3]}]}
    (tmp_path / "clinic.json").write_text(json.dumps(document), encoding=encoding)
    scheme = read_scheme(tmp_path / "clinic.json")
    assert (scheme.name, scheme.ids, scheme.titles) == ("clinic", ("chin_tip",), ("Chin tip",))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": "coco"}, "no scheme file"),
        ({"version": 2}, "version 2"),
        ({"landmarks": []}, "1 to 500 landmarks"),
        ({"landmarks": [{"name": f"p{n}", "mean": [0, 0]} for n in range(501)]}, "would have 501"),
        ({"landmarks": {}}, "must be a list"),
        ({"curvs": []}, "unknown field 'curvs'"),
        ({"curves": [["nose_tip", "chin"]]}, "curve 1 has 'chin'"),
        ({"curves": [["nose_tip"]]}, "two or more"),
        ({"curves": [[0, 1]]}, "lists of landmark ids"),
        ({"anchors": [[]]}, "five lists"),
        ({"first": {"name": "Nose_Tip"}}, "two landmarks are named"),
        ({"first": {"id": "nose_tip"}}, "two landmarks have the id"),
        ({"first": {"name": "a\nb"}}, "line break"),
        ({"first": {"title": 3}}, "must be text"),
        ({"first": {"mirror": "nose_tip"}}, "not the other way round"),
        ({"first": {"colour": "red"}}, "colour"),
        ({"first": {"mean": [1]}}, "two numbers"),
        ({"first": {"mean": [float("nan"), 0]}}, "eye distances"),
        ({"first": {"mean": [10**400, 0]}}, "eye distances"),
        (b"", "empty"),
        (b'{"format": ', "not valid JSON"),
        (b'{"name": "gr\xf6\xdfe"}', "UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="nested"),
    ],
)
def test_a_broken_scheme_file_is_refused_with_its_fault(tmp_path, change, message):
    if isinstance(change, dict):
        document = FIVE_POINTS.to_json() | change
        if "first" in document:
            document["landmarks"][0] |= document.pop("first")
        change = json.dumps(document).encode()
    (tmp_path / "broken.json").write_bytes(change)
    with pytest.raises(SchemeError, match=f"broken.json: .*{message}"):
        read_scheme(tmp_path / "broken.json")


def test_landmarks_keep_their_ids_through_every_change():
    scheme = scheme_edits.add_landmark(scheme_edits.add_landmark(FIVE_POINTS, (-1.3, 0)), (1.3, 0))
    left, right = scheme.ids[5:]
    scheme = scheme_edits.rename(scheme, left, "Left ear")
    scheme = scheme_edits.set_group(scheme_edits.pair(scheme, left, right), [left, right], "Ears")
    scheme = scheme_edits.reorder(scheme_edits.join(scheme, [left, "nose_tip", right]), [right, left], 0)
    assert scheme.ids == (right, left, *FIVE_POINTS.ids)
    assert (scheme.name, scheme.names[1], scheme.groups) == ("custom", "image_left_ear", {"Ears": [0, 1]})
    assert (scheme.mirror[:2], scheme.curve_rows) == ([1, 0], [[1, 4, 0]])
    with pytest.raises(SchemeError, match="two landmarks are named"):
        scheme_edits.rename(scheme, right, "Nose tip")


def test_a_retired_landmark_comes_back_with_its_partner_and_its_part_in_the_eyes():
    without = scheme_edits.retire(FIVE_POINTS, ["image_left_eye"])
    assert np.isnan(without.eye_distance(without.mean_shape))
    back = scheme_edits.restore(without, "image_left_eye")
    assert (back.mirror[0], back.eye_distance(back.mean_shape), back.retired) == (4, 1, ())
    with pytest.raises(SchemeError, match="1 to 500"):
        scheme_edits.retire(FIVE_POINTS, FIVE_POINTS.ids)


def test_the_built_in_markups_are_recognised_only_in_their_own_order():
    assert scheme_from_labels(faces()) is IBUG68
    assert scheme_from_labels(IBUG68.to_five(faces()), list("12345")) is FIVE_POINTS
    reversed_scheme = scheme_from_labels(faces()[:, ::-1])
    assert reversed_scheme.mirror == [67 - row for row in IBUG68.mirror[::-1]]
    assert sorted(reversed_scheme.rows_of(reversed_scheme.anchors[0])) == list(range(26, 32))
    assert reversed_scheme.groups["Jaw"] == list(range(51, 68))
    assert list(range(51, 68)) in reversed_scheme.curve_rows


@pytest.mark.parametrize("rows", [[8], [0, 16], [*range(17), *range(48, 68)]])
def test_labels_without_eyes_find_their_place_from_the_detected_five(rows):
    five = IBUG68.to_five(faces())
    five[::2] = np.nan
    scheme = scheme_from_labels(faces()[:, rows], five=five)
    assert np.abs(scheme.mean_shape - IBUG68.mean_shape[rows]).max() < 0.05
    assert scheme.anchors[:2] == ((), ())
    assert scheme.mirror == [rows.index(IBUG68.mirror[row]) for row in rows]


def test_named_labels_find_their_place_from_their_names():
    points = np.concatenate([IBUG68.to_five(faces())[:, :2], faces()[:, [8]]], axis=1)
    points[0, 2] = np.nan
    scheme = scheme_from_labels(points, ["right_eye", "left_eye", "chin"])
    assert scheme.anchors[:2] == (("right_eye",), ("left_eye",))
    assert np.abs(scheme.mean_shape[2] - IBUG68.mean_shape[8]).max() < 0.06


def test_points_are_spaced_evenly_along_their_own_curve():
    angles = np.radians([0, 15, 35, 80, 110, 150, 180])
    arc = 100 * np.column_stack([np.cos(angles), np.sin(angles)])
    spaced = spaced_evenly(arc, np.zeros(7, bool))
    assert np.abs(np.linalg.norm(spaced, axis=1) - 100).max() < 1.5
    assert np.abs(np.degrees(np.arctan2(*spaced.T[::-1])) - np.arange(0, 181, 30)).max() < 1
    assert (spaced_evenly(arc, np.arange(7) == 2)[[0, 2, 6]] == arc[[0, 2, 6]]).all()
