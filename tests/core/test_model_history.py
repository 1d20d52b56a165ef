import json
from dataclasses import replace

import numpy as np
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.model import default_model
from faceloupe.core.project.model_history import DEFAULT, ModelHistory, current_model


def variant(name):
    return replace(default_model(), fingerprints=np.array([name]))


@pytest.fixture
def history(tmp_path):
    history = ModelHistory(tmp_path)
    history.choose(history.add(variant("first"), "A test.").identity)
    return history


@pytest.fixture
def index_file(history):
    return history.folder / ".faceloupe" / "models" / "history.json"


def titles(history):
    return [record.title for record in history.read_or_rebuild().records]


def test_a_new_folder_has_the_default_model_and_nothing_is_written(tmp_path):
    assert current_model(tmp_path) == (default_model(), "")
    assert not list(tmp_path.iterdir())


def test_adding_does_not_switch_and_any_model_can_be_returned_to(history):
    second = history.add(variant("second"), "")
    assert current_model(history.folder)[0].trained_on == {"first"}
    history.choose(second.identity)
    assert current_model(history.folder)[0].trained_on == {"second"}
    history.choose(DEFAULT)
    assert current_model(history.folder) == (default_model(), "")
    assert titles(history) == ["Default model", "Model 1", "Model 2"]


def test_a_model_is_kept_once(history):
    assert history.add(variant("first"), "Again.").summary == "A test."
    assert history.add(default_model(), "").identity == DEFAULT
    assert titles(history) == ["Default model", "Model 1"]


def test_the_history_moves_with_its_folder(history, tmp_path_factory):
    moved = history.folder.rename(tmp_path_factory.mktemp("elsewhere") / "moved")
    assert current_model(moved)[0].trained_on == {"first"}


def test_only_a_model_that_is_not_in_use_can_be_removed(history, index_file):
    identity = history.read().current
    history.remove(identity)
    assert len(titles(history)) == 2
    history.choose(DEFAULT)
    history.remove(identity)
    assert titles(history) == ["Default model"]
    assert list(index_file.parent.iterdir()) == [index_file]


def test_the_default_stands_in_for_a_damaged_model_and_says_so(history, index_file):
    next(index_file.parent.glob("*.npz")).write_bytes(b"broken")
    model, problem = current_model(history.folder)
    assert model is default_model()
    assert "damaged" in problem
    assert history.index_for_display(model).current == DEFAULT


@pytest.mark.parametrize(
    "damage", [lambda text: text[:40], lambda text: text.replace('"identity": "', '"identity": "x')]
)
def test_a_damaged_index_loses_no_model(history, index_file, damage):
    index_file.write_text(damage(index_file.read_text()))
    assert "the list of models is damaged" in current_model(history.folder)[1]
    history.add(variant("second"), "Kept.")
    records = history.read().records[1:]
    assert [history.load(record.identity).trained_on for record in records] == [{"first"}, {"second"}]
    assert records[1].summary == "Kept."


def test_a_newer_history_is_refused_and_left_alone(history, index_file):
    index_file.write_text(newer := json.dumps({"version": 2}))
    assert "newer Faceloupe" in current_model(history.folder)[1]
    with pytest.raises(FaceloupeError, match="newer Faceloupe"):
        history.add(variant("second"), "")
    assert index_file.read_text() == newer


def test_a_folder_that_cannot_hold_models_has_them_kept_elsewhere(tmp_path):
    (tmp_path / ".faceloupe").write_text("A file is in the way.")
    history = ModelHistory(tmp_path)
    history.choose(history.add(variant("first"), "").identity)
    assert current_model(tmp_path)[0].trained_on == {"first"}
