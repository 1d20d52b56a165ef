"""Each way of installing gives the library and the command. The dependencies are borrowed from this environment."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from faceloupe.core.commands import NAMES
from faceloupe.core.exchange.exporting import export
from faceloupe.core.formats.registry import EXPORTED
from tests.data import ROOT, labelled_folder

SOURCES = (".ci", "core", "gui", "resources", "faceloupe.py", "main.py", "pyproject.toml", "README.md", "LICENSE")

# Run beside a core.py, a gui.py and a main.py of the user's own.
SCRIPT = """
import core, faceloupe
assert core.OWNER == "user"
assert len(faceloupe.Project("photos").model.scheme) == 5
print(faceloupe.__file__)
"""


def run(*command, **options):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture
def checkout(tmp_path):
    copy = tmp_path / "checkout"
    copy.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, copy)
    return copy


@pytest.fixture
def home(tmp_path):
    """A user's working directory, whose modules are named as ours are."""
    home = tmp_path / "home"
    export(labelled_folder(home / "photos", 1), EXPORTED["csv"], home / "labels.csv")
    for name in ("core", "gui", "main"):
        (home / f"{name}.py").write_text('OWNER = "user"\n')
    (home / "script.py").write_text(SCRIPT)
    return home


def install(environment, *arguments):
    """Install into a new virtual environment, and return its folders of scripts and of packages."""
    pytest.importorskip("hatchling")
    venv.create(environment)
    paths = sysconfig.get_paths("venv", vars={"base": environment, "platbase": environment})
    scripts, packages = Path(paths["scripts"]), Path(paths["purelib"])
    # Named to be read last, so that a Faceloupe in this environment does not hide the new one.
    (packages / "zz-borrowed.pth").write_text("\n".join(site.getsitepackages()))
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile", "--ignore-installed"]
    run(scripts / "python", "-m", "pip", "install", "--disable-pip-version-check", *offline, *arguments)
    return scripts, packages


def check_commands(scripts, home):
    assert "Write an aligned crop" in run(scripts / "python", "-m", "faceloupe", "align", "--help", cwd=home)
    assert "Added 1 face" in run(scripts / "faceloupe", "import", "photos", "labels.csv", cwd=home)


def test_a_wheel_built_from_the_source_archive(checkout, home, tmp_path):
    pytest.importorskip("hatchling")
    run(sys.executable, "-m", "hatchling", "build", "--target", "sdist", cwd=checkout)
    scripts, packages = install(tmp_path / "env", *checkout.glob("dist/*.tar.gz"))
    shutil.rmtree(checkout)
    assert Path(run(scripts / "python", "script.py", cwd=home).strip()) == packages / "faceloupe" / "__init__.py"
    assert (packages / "faceloupe" / "py.typed").is_file()
    assert [path.name for path in packages.iterdir() if not path.suffix] == ["faceloupe"]
    check_commands(scripts, home)
    listed = run(scripts / "faceloupe", "--help", cwd=home)
    assert all(f"\n  {name} " in listed for name in NAMES)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url(checkout, home, tmp_path):
    git = ["git", "-C", checkout, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "-m", "Add everything")
    scripts, packages = install(tmp_path / "env", f"git+{checkout.as_uri()}")
    assert Path(run(scripts / "python", "script.py", cwd=home).strip()) == packages / "faceloupe" / "__init__.py"
    check_commands(scripts, home)


def test_an_editable_install(checkout, home, tmp_path):
    scripts, _ = install(tmp_path / "env", "--editable", checkout)
    assert Path(run(scripts / "python", "script.py", cwd=home).strip()) == checkout / "faceloupe.py"
    check_commands(scripts, home)


def test_a_checkout(home):
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    assert Path(run(sys.executable, "script.py", cwd=home, env=environment).strip()) == ROOT / "faceloupe.py"
    assert "Write an aligned crop" in run(sys.executable, "-m", "faceloupe", "align", "--help", cwd=ROOT)


@pytest.mark.parametrize("name", ["detect", "import", "export", "align"])
def test_a_command_pays_only_for_its_own_imports(name):
    command = [sys.executable, "-X", "importtime", ROOT / "main.py", name, "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert f"commands.{name}" in imports
    assert not any(heavy in imports for heavy in ("numba", "PySide6", "faceloupe.gui", "commands.train"))
