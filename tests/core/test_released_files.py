"""Labels and models that a release stored open whole."""

import json
import shutil

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import read_grey
from faceloupe.core.project.model_history import current_model
from tests.data import ROOT

RELEASED = ROOT / "tests" / "released"
LABELS = json.loads((RELEASED / "labels.json").read_bytes())
ANSWERS = json.loads((RELEASED / "answers.json").read_bytes())
MODEL = RELEASED / "store" / "models" / f"{ANSWERS['identity']}.npz"


@pytest.fixture
def folder(tmp_path):
    folder = shutil.copytree(RELEASED / "photos", tmp_path / "photos")
    shutil.copytree(RELEASED / "store", folder / ".faceloupe")
    return folder


def listed(points):
    return [[None if np.isnan(value) else value for value in point] for point in points.tolist()]


def described(store, file):
    entry = store.entry(file)
    faces = [
        {
            "points": listed(face.points),
            "occluded": face.occluded.tolist(),
            "moved": face.moved.tolist(),
            "confirmed": face.confirmed,
        }
        for face in entry.faces or ()
    ]
    return {
        "status": store.status(file).name,
        "mark": entry.mark.name,
        "faces": None if entry.faces is None else faces,
        "false_faces": [listed(face.points) for face in entry.false_faces],
    }


@pytest.mark.parametrize("writing", [False, True])
def test_a_released_store_opens_with_every_state(folder, writing):
    for _ in range(2):
        with Store(folder, writing=writing) as store:
            store.reconcile(find_images(folder))
            assert {file: described(store, file) for file in store.statuses()} == LABELS


def test_a_released_label_waits_for_its_missing_image(folder):
    with Store.open(folder) as store:
        store.reconcile(find_images(folder))
    shutil.copy(RELEASED / "missing.jpg", folder / "found again.jpg")
    with Store.open(folder) as store:
        store.reconcile(find_images(folder))
        assert described(store, "found again.jpg") == LABELS["missing.jpg"] | {"status": Status.CONFIRMED.name}


def test_a_released_folder_keeps_its_model(folder):
    model, problem = current_model(folder)
    assert (model.identity, problem) == (ANSWERS["identity"], "")


def test_a_released_model_keeps_all_that_it_learnt():
    model = Model.load(MODEL)
    assert model.refiner.correction is not None
    assert model.finder.screen.memory is not None
    assert model.finder.judge.memory is not None
    assert len(model.finder.cascade.columns) == 2


@pytest.mark.parametrize("method", ["auto", "cascade"])
@pytest.mark.parametrize("image", ANSWERS["faces"])
def test_a_released_model_gives_the_answers_that_it_gave(image, method):
    found = pipeline.detect(read_grey(RELEASED / image), Model.load(MODEL), Settings(Method(method)))
    np.testing.assert_allclose([face.points for face in found], ANSWERS["faces"][image][method], atol=0.05)


@pytest.mark.parametrize("field", ["correction", "memory"])
def test_a_model_with_an_unknown_field_is_refused(tmp_path, field):
    with np.load(MODEL) as archive:
        np.savez(tmp_path / "later.npz", **{name.replace(field, "novelty"): archive[name] for name in archive})
    with pytest.raises(FaceloupeError, match=r"later\.npz: holds .*novelty.* does not know"):
        Model.load(tmp_path / "later.npz")
