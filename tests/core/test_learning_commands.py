import csv
import json
import re
import runpy
from dataclasses import replace
from functools import partial

import pytest

from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.formats.csv_writer import point_cells, point_columns, safe_name, writing_table
from faceloupe.core.media.images import fingerprint
from faceloupe.core.training import run
from faceloupe.core.training.scratch import FEWEST_FACES, TrainingSettings
from faceloupe.main import run_command
from tests.data import faceloupe, labelled_folder
from tests.mistakes import relabelled, slipped, swapped, with_low_noses


def table_of(labels, name="labels.csv"):
    with writing_table(labels.root / name, ["file", *point_columns(labels.scheme)]) as table:
        table.writerows(
            [safe_name(each.file), *point_cells(face.points)] for each in labels.images for face in each.faces
        )
    return labels.root / name


def renamed(labels, name):
    """`labels` with its first image under another name."""
    (labels.root / labels.images[0].file).rename(labels.root / name)
    return replace(labels, images=(replace(labels.images[0], file=name), *labels.images[1:]))


@pytest.fixture
def command(capsys):
    """Run a command in this process: its exit status, output and errors."""

    def command(*arguments):
        with pytest.raises(SystemExit) as stopped:
            run_command(list(map(str, arguments)))
        return stopped.value.code or 0, *capsys.readouterr()

    return command


@pytest.fixture
def labels(tmp_path):
    return with_low_noses(labelled_folder(tmp_path / "faces", 6))


def test_train_adapts_and_evaluate_reports_the_trained_on_faces_apart(command, labels, tmp_path):
    model = tmp_path / "model.npz"
    status, text, _ = command("train", table_of(replace(labels, images=labels.images[:4]), "some.csv"), "-o", model)
    assert status == 0
    assert "better on 4 held-out faces" in text
    before = json.loads(command("evaluate", table_of(labels), "--json")[1])
    after = json.loads(command("evaluate", table_of(labels), "--json", "--model", model)[1])
    assert (before["faces"], before["trained_on"]["faces"]) == (6, 0)
    assert (after["faces"], after["trained_on"]["faces"], after["all"]["faces"]) == (2, 4, 6)
    assert after["landmarks"]["nose_tip"]["mean_error"] < before["landmarks"]["nose_tip"]["mean_error"]
    assert re.findall(r"^Faces +(\d)$", command("evaluate", table_of(labels), "--model", model)[1], re.M) == list("246")


def test_a_worse_model_is_written_only_by_force(command, labels, tmp_path, monkeypatch):
    # Whatever its labels, this learns a nose that is far too high.
    wrong = run.adapt(default_model(), relabelled(labels, partial(slipped, by=-0.24)))
    monkeypatch.setattr(run, "adapt", lambda *arguments, **options: wrong)
    model, table = tmp_path / "model.npz", table_of(labels)
    assert "is worse on 6 held-out faces" in command("train", table, "-o", model)[1]
    assert Model.load(model).identity == default_model().identity
    model.write_bytes(b"an earlier model")
    assert "as it was" in command("train", table, "-o", model, "--overwrite")[1]
    assert model.read_bytes() == b"an earlier model"
    command("train", table, "-o", model, "--force", "--overwrite")
    assert Model.load(model).identity == wrong.identity


def test_scratch_trains_on_every_label(command, tmp_path, monkeypatch):
    labels, calls = labelled_folder(tmp_path / "faces", FEWEST_FACES), []
    monkeypatch.setattr(
        run, "train_from_scratch", lambda *given, **options: calls.append((given, options)) or default_model()
    )
    walls = labelled_folder(tmp_path / "walls", 2).root
    (walls / "face-001.png").write_bytes(b"broken")
    status, _, errors = command(
        "train", table_of(labels), "-o", tmp_path / "m", "--scratch", "--backgrounds", walls, "--seed", 7
    )
    (((given,), options),) = calls
    assert len(given.images) == FEWEST_FACES
    assert (options["backgrounds"], options["settings"]) == ([walls / "face-000.png"], TrainingSettings(seed=7))
    assert (status, "face-001.png" in errors) == (1, True)
    assert Model.load(tmp_path / "m").identity == default_model().identity


def test_an_interrupted_run_leaves_the_old_model_whole(command, labels, tmp_path, monkeypatch):
    def interrupted(file, **arrays):
        file.write(b"half a model")
        raise KeyboardInterrupt

    model = tmp_path / "models" / "model.npz"
    default_model().save(model)
    before = fingerprint(model)
    monkeypatch.setattr("numpy.savez_compressed", interrupted)
    assert command("train", table_of(labels), "--model", model, "-o", model)[0] != 0
    assert [fingerprint(path) for path in model.parent.iterdir()] == [before]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["train", "-o", "labels.csv"], "one of the command's inputs"),
        (["audit", "-o", "labels.csv"], "one of the command's inputs"),
        (["evaluate", "--report", "face-000.png"], "the name of an image"),
        (["train", "-o", "labels.csv/model.npz"], "Not a directory"),
        (["train", "-o", "m.npz", "--backgrounds", "."], "is for --scratch"),
        (["train", "-o", "m.npz", "--scratch", "--model", "m.npz"], "takes no --model"),
        (["train", "-o", "m.npz", "--scratch"], "needs at least"),
        (["evaluate", "--model", "labels.csv"], "not a Faceloupe model"),
    ],
)
def test_mistakes_are_refused_in_one_line(command, labels, monkeypatch, arguments, cause):
    before = table_of(labels).read_bytes()
    monkeypatch.chdir(labels.root)
    status, _, errors = command(*arguments, "labels.csv")
    assert (status, errors.count("\n")) == (1, 1)
    assert cause in errors
    assert (labels.root / "labels.csv").read_bytes() == before


@pytest.mark.parametrize("options", [[], ["--method", "cascade", "--strategy", "first-hit"], ["--method", "symmetry"]])
def test_evaluate_equals_the_reference_scorer_on_what_detect_writes(command, labels, shared, tmp_path, options):
    (labels.root / "face-003.png").write_bytes(b"broken")
    table, scorer = table_of(labels), runpy.run_path(shared / "tools" / "score.py")
    command("detect", labels.root, "-o", tmp_path / "found.csv", *options)
    expected = scorer["score"](scorer["read"](table), scorer["read"](tmp_path / "found.csv"))
    status, text, errors = command("evaluate", table, "--json", *options)
    assert {key: json.loads(text)[key] or 0 for key in expected} == {
        key: value if value == value else 0 for key, value in expected.items()
    }
    assert (status, "face-003.png" in errors) == (1, True)


def test_the_report_is_one_page_in_which_names_stay_text(command, labels, tmp_path):
    table = table_of(renamed(labels, "<b onclick='x'>&amp;.png"))
    assert command("evaluate", table, "--report", tmp_path / "page.html")[0] == 0
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b onclick=&#x27;x&#x27;&gt;&amp;amp;.png" in page
    assert not re.search(r"<b onclick|<script|href=|url\(|src=\"(?!data:)", page)
    assert (page.partition("Precision against")[0].count("<polyline"), page.count("<img")) == (6, 6)


def test_audit_writes_a_row_per_face_with_the_most_suspect_first(tmp_path):
    labels = relabelled(renamed(labelled_folder(tmp_path, 12), "=1+1.png"), swapped, ["=1+1.png"])
    result = faceloupe("audit", table_of(labels), "-o", tmp_path / "audit.csv", "--jobs", 2)
    assert result.returncode == 0, result.stderr
    rows = list(csv.DictReader((tmp_path / "audit.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["file"], rows[0]["reason"]) == (12, "./=1+1.png", "Swapped sides: left and right")
