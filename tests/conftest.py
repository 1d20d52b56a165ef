import os
import shutil

import pytest

from faceloupe.core.base.process import configure_process
from faceloupe.core.base.resources import SAMPLES
from tests.data import SHARED

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
configure_process()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's settings, data or cache."""
    home = tmp_path_factory.mktemp("home")
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))


@pytest.fixture(scope="session")
def shared():
    """The folder of real labelled data and scoring tools beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the data sets in ../shared")
    return SHARED


@pytest.fixture
def samples(tmp_path):
    """A writable folder that holds the sample portraits."""
    return shutil.copytree(SAMPLES, tmp_path / "samples", ignore=shutil.ignore_patterns(".*", "*.md"))
