import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.exchange.exporting import export
from faceloupe.core.exchange.loading import load_for, read_labels
from faceloupe.core.formats.interface import Holds
from faceloupe.core.formats.registry import EXPORTED
from tests.label_files import COCO, FILES, LABELME, picture

seeded = settings(max_examples=40, derandomize=True, database=None, deadline=None)

_SCRAPS = [b"", b"\n", b",", b";", b'"', b"\0", b"\xff", b"-", b"nan", b"1e999", b"9" * 30, b"{", b"<", b" ", b"#"]
_VALUES = st.sampled_from([None, True, -1, 1e308, float("nan"), "", "x", [], [[]], [None], {}, {"a": 1}, [1, 2, 3]])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return picture(tmp_path_factory.mktemp("labels") / "a.png").parent


def assert_sound_or_refused(path):
    with suppress(FaceloupeError):
        for face in (face for image in read_labels(path).images for face in image.faces):
            assert face.points.shape == (5, 2) and np.nan_to_num(np.abs(face.points)).max() <= 1e6 + 1
            assert np.isnan(face.points[:, 0]).tolist() == np.isnan(face.points[:, 1]).tolist()


@pytest.mark.parametrize("case", FILES)
@seeded
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(_SCRAPS)), min_size=1, max_size=3))
def test_damage_gives_sound_faces_or_a_message(folder, case, damage):
    name, text, _ = FILES[case]
    data = bytearray(text.encode())
    for place, length, scrap in damage:
        start = int(place * len(data))
        data[start : start + length] = scrap
    (folder / name).write_bytes(data)
    assert_sound_or_refused(folder / name)


@pytest.mark.parametrize("document", [COCO, LABELME], ids=["coco", "labelme"])
@seeded
@given(st.lists(st.integers(0, 20), min_size=1, max_size=6), _VALUES)
def test_json_of_the_wrong_shape_gives_sound_faces_or_a_message(folder, document, route, value):
    node = document = json.loads(json.dumps(document))
    for turn in route:
        if isinstance(node, dict | list) and node:
            parent, key = node, (list(node) if isinstance(node, dict) else range(len(node)))[turn % len(node)]
            node = parent[key]
    parent[key] = value
    (folder / "a.json").write_text(json.dumps(document))
    assert_sound_or_refused(folder / "a.json")


_POINT = st.tuples(st.floats(0.01, 199), st.floats(0, 159), st.booleans())
_FACE = st.lists(st.none() | _POINT, min_size=5, max_size=5).filter(any)
_NAME = st.text("aZ é人,;'\"&<>=+-@#%.", min_size=1, max_size=6).filter(lambda name: name[0] != ".")


@pytest.mark.parametrize("name", sorted(EXPORTED.keys() - {"cvat-video"}))
@settings(seeded, max_examples=20)
@given(_NAME, st.lists(_FACE, min_size=1, max_size=3))
def test_any_labels_survive_a_round_trip(tmp_path_factory, name, stem, drawn):
    root = picture(tmp_path_factory.mktemp("trip") / "photos" / f"{stem}.png").parent
    rows = np.array([[point or (np.nan, np.nan, False) for point in face] for face in drawn])
    faces = tuple(Face(face[:, :2], face[:, 2] == 1) for face in rows)
    export(LabelSet(root, (LabelledImage(f"{stem}.png", faces),)), EXPORTED[name], root.parent / "out")
    (image,) = load_for(root, [f"{stem}.png"], root.parent / "out", check=False).labels.images
    assert len(image.faces) == len(faces)
    for face in faces:
        assert any(
            np.allclose(back.points, face.points, atol=0.501 if name == "dlib" else 1e-3, equal_nan=True)
            and (Holds.OCCLUSION not in EXPORTED[name].holds or back.occluded.tolist() == face.occluded.tolist())
            for back in image.faces
        )
