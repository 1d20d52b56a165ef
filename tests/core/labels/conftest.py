import pytest

from faceloupe.core.labels.store import Store
from tests.labelling import label, make_files


@pytest.fixture
def folder(tmp_path):
    return make_files(tmp_path / "photos", "1.jpg", "2.jpg", "3.jpg", "trip/1.jpg")


@pytest.fixture
def store(folder):
    with Store.open(folder) as store:
        yield store


@pytest.fixture
def labelled(folder):
    """The folder with a face confirmed in each image, at 1, 2, 3 and 4, and its store closed."""
    with Store.open(folder) as store:
        for x, file in enumerate(["1.jpg", "2.jpg", "3.jpg", "trip/1.jpg"], 1):
            label(store, file, x)
    return folder
