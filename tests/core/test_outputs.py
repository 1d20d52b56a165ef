import os
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import Face
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.outputs.protected import OutputExists
from faceloupe.core.project.model_choice import model_for
from faceloupe.core.project.model_history import ModelHistory, load_model
from faceloupe.core.project.project import Project
from tests.commands import run_in_process as run
from tests.data import ROOT, labelled_folder


@pytest.fixture
def photos(tmp_path):
    labels = labelled_folder(tmp_path / "photos", 2)
    with Store.open(labels.root) as store:
        store.apply(Edit("Label", {image.file: Entry((Face(image.faces[0].points),)) for image in labels.images}))
    return labels.root


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def writers(photos):
    return {
        "detect": ["detect", photos, "--jobs", 1, "-o"],
        "audit": ["audit", photos, "--jobs", 1, "-o"],
        "export": ["export", photos, "--format", "csv", "-o"],
        "train": ["train", photos, "--force", "-o"],
        "evaluate": ["evaluate", photos, "--jobs", 1, "--report"],
        "render": ["render", photos / "face-000.png", "-o"],
    }


@pytest.mark.parametrize("command", writers(Path()))
def test_no_command_replaces_a_persons_file_a_photo_or_the_store(photos, tmp_path, command, capsys):
    mine = tmp_path / ("mine.png" if command == "render" else "mine.csv")
    mine.write_text("a week's work")
    (tmp_path / "link.csv").symlink_to(photos / ".faceloupe/labels.sqlite")
    before = contents(tmp_path)
    assert run(*writers(photos)[command], mine) == 1
    assert "--overwrite" in capsys.readouterr().err
    for kept in (photos / "face-000.png", photos / "face-001.png", photos / ".faceloupe/a.png", tmp_path / "link.csv"):
        assert run(*writers(photos)[command], kept, "--overwrite") == 1
    assert contents(tmp_path) == before


def test_a_command_replaces_its_own_output_until_that_is_edited(photos, tmp_path):
    table = tmp_path / "table.csv"
    export = [*writers(photos)["export"], table]
    assert run(*export) == run(*export) == 0
    assert run(*writers(photos)["detect"], table) == 1
    written = table.stat()
    table.write_text(table.read_text().replace("visible", "Visible"), newline="\r\n")
    os.utime(table, ns=(written.st_atime_ns, written.st_mtime_ns))
    assert run(*export) == 1 and "Visible" in table.read_text()
    assert run(*export, "--overwrite") == 0 and "Visible" not in table.read_text()


def test_an_edited_export_is_kept_even_when_it_was_copied(photos, tmp_path):
    project = Project(photos)
    project.export(tmp_path / "set", "labelme")
    project.export(tmp_path / "set", "yolo")
    assert not list((tmp_path / "set").glob("*.json"))
    project.export(shutil.copytree(tmp_path / "set", tmp_path / "clean", copy_function=shutil.copy), "yolo")

    (tmp_path / "set/train/labels/face-000.txt").write_text("corrected")
    (tmp_path / "set/notes.md").write_text("mine")
    copy = shutil.copytree(tmp_path / "set", tmp_path / "copy", copy_function=shutil.copy)
    before = contents(copy)
    with pytest.raises(OutputExists, match="changed since"):
        project.export(copy, "yolo")
    assert contents(copy) == before
    report = project.export(copy, "labelme", overwrite=True)
    assert "notes.md" in report.notes[-1] and (copy / "notes.md").read_text() == "mine"
    assert not list(copy.rglob("*.txt"))


def test_no_export_replaces_a_folder_of_photos(photos, tmp_path):
    others = labelled_folder(tmp_path / "others", 2, seed=1).root
    before = contents(tmp_path)
    for target in (photos, tmp_path, others):
        with pytest.raises(FaceloupeError, match="photo"):
            Project(photos).export(target, "labelme", overwrite=True)
    assert contents(tmp_path) == before


def test_a_retouched_crop_is_kept(photos, tmp_path):
    align = ["align", photos, "--jobs", 1, "-o", tmp_path / "crops"]
    assert run(*align) == 0
    (tmp_path / "crops/face-000_1.png").write_text("retouched")
    assert run(*align, "--template", "arcface") == 1
    assert (tmp_path / "crops/face-000_1.png").read_bytes() == b"retouched"
    assert run(*align, "--overwrite") == 0
    assert (tmp_path / "crops/face-000_1.png").read_bytes() != b"retouched"


def test_a_result_whose_target_is_locked_is_kept_under_another_name(tmp_path, monkeypatch):
    def locked(draft, target):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(Path, "replace", locked)
    with (
        pytest.raises(FaceloupeError, match=r"found-2\.csv"),
        OutputFile(tmp_path / "found.csv", "table").writing() as d,
    ):
        d.write_text("an hour's work")
    assert contents(tmp_path) == {tmp_path / "found-2.csv": b"an hour's work"}


def test_a_file_that_is_saved_during_the_run_is_kept(tmp_path):
    with pytest.raises(FaceloupeError, match="meanwhile"), OutputFile(tmp_path / "a.csv", "table").writing() as draft:
        draft.write_text("new")
        (tmp_path / "a.csv").write_text("mine")
    assert contents(tmp_path) == {tmp_path / "a.csv": b"mine", tmp_path / "a-2.csv": b"new"}


def test_the_draft_of_a_killed_command_is_cleaned_up_and_a_running_ones_is_not(tmp_path):
    script = (
        "import os, sys, pathlib; from faceloupe.core.outputs.drafts import draft_folder\n"
        "with draft_folder(pathlib.Path(sys.argv[1])): os._exit(1)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "out"], cwd=ROOT, check=False)
    assert len(list(tmp_path.iterdir())) == 1
    with OutputFile(tmp_path / "a.csv", "table").writing() as outer:
        outer.write_text("a")
        with OutputFile(tmp_path / "b.csv", "table").writing() as inner:
            inner.write_text("b")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "b.csv"]


def test_the_library_saves_no_model_over_a_table(tmp_path):
    (tmp_path / "labels.csv").write_text("mine")
    with pytest.raises(OutputExists):
        load_model(None).save(tmp_path / "labels.csv")


def test_commands_use_and_name_the_model_that_the_folder_was_trained_with(photos, tmp_path, capsys):
    (released,) = list((ROOT / "tests/released").rglob("*.npz"))[:1]
    history = ModelHistory(photos)
    own = history.add(load_model(released), "")
    history.choose(own.identity)
    assert model_for(photos / "face-000.png").model.identity == own.identity
    assert model_for(photos, Path("default")).model is model_for(tmp_path).model is None
    assert run("align", photos, "--jobs", 1, "-o", tmp_path / "crops") == 0
    assert "Using Model 1" in capsys.readouterr().err


def test_a_video_that_is_not_written_whole_does_not_replace_the_old_one(photos, tmp_path, monkeypatch):
    class FullDisk:
        """As OpenCV's writer on a full disk, it reports nothing."""

        fourcc = cv2.VideoWriter.fourcc

        def __init__(self, path, *settings):
            Path(path).write_bytes(b"the start of a video")
            self.isOpened = self.write = self.release = lambda *frame: True

    old = tmp_path / "talk.mp4"
    old.write_bytes(b"the old video")
    monkeypatch.setattr(cv2, "VideoWriter", FullDisk)
    assert run("render", photos / "face-000.png", "-o", old, "--width", 64, "--overwrite") == 1
    assert old.read_bytes() == b"the old video"
