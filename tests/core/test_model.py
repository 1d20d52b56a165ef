"""Model files."""

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import DEFAULT_MODEL
from faceloupe.core.detection.model import FORMAT_VERSION, Model, default_model


def test_a_saved_model_is_the_same_model(tmp_path):
    default_model().save(str(tmp_path / "any name"))
    assert Model.load(str(tmp_path / "any name")).identity == default_model().identity


def test_the_default_model_is_small():
    assert DEFAULT_MODEL.stat().st_size <= 8e6


@pytest.mark.parametrize(
    ("entry", "change", "cause"),
    [
        ("format_version", lambda _: FORMAT_VERSION + 1, "newer Faceloupe"),
        ("model/landmarks", lambda names: names[::-1], "other landmarks"),
        ("model/cascades/0/columns/0/rectangles", lambda corners: corners + 100, "damaged"),
        ("model/cascades/0/columns/0/rectangles", lambda corners: corners.astype(int) - 100, "damaged"),
        ("model/finder/cascade/columns/0/tables", lambda tables: tables[1:], "damaged"),
        ("model/finder/judge/layout", lambda layout: layout * 9, "damaged"),
        ("model/finder/judge/network/1/weights", lambda weights: weights[1:], "damaged"),
        ("model/refiner/fine", lambda count: count - 1, "damaged"),
        ("model/fingerprints", lambda _: np.array([print], object), "damaged"),
    ],
)
def test_a_wrong_model_is_refused_by_name(tmp_path, entry, change, cause):
    with np.load(DEFAULT_MODEL) as archive:
        np.savez(tmp_path / "odd.npz", **{**archive, entry: change(archive[entry])})
    with pytest.raises(FaceloupeError, match=f"odd.npz: .*{cause}"):
        Model.load(tmp_path / "odd.npz")


@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: data[:-999], lambda data: data[:9999] + data[10999:]])
def test_a_damaged_file_is_refused_by_name(tmp_path, spoil):
    (tmp_path / "odd.npz").write_bytes(spoil(DEFAULT_MODEL.read_bytes()))
    with pytest.raises(FaceloupeError, match=r"odd\.npz: "):
        Model.load(tmp_path / "odd.npz")


def test_an_interrupted_save_leaves_the_old_model_whole(tmp_path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half")
        raise KeyboardInterrupt

    (tmp_path / "model.npz").write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", interrupted)
    with pytest.raises(KeyboardInterrupt):
        default_model().save(tmp_path / "model.npz", overwrite=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
