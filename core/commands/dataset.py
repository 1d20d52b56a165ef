"""The commands for a whole data set: `summary`, `edit`, `split`, `share` and `agreement`."""

import json
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.garbage import collection_paused
from faceloupe.core.base.progress import Reporter
from faceloupe.core.commands.inputs import choose_model, read_labels_quickly
from faceloupe.core.commands.options import Labels, ModelFile, Where
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.dataset import bulk
from faceloupe.core.dataset.agreement import UNITS
from faceloupe.core.dataset.attributes import YES
from faceloupe.core.dataset.bulk import BulkEdit, Operation
from faceloupe.core.dataset.splits import TEST, VALIDATION
from faceloupe.core.dataset.summary import summarise
from faceloupe.core.evaluation.summary import table_text
from faceloupe.core.labels.entry import Mark
from faceloupe.core.project import sharing
from faceloupe.core.project.narrowing import narrowed
from faceloupe.core.project.project import Project

MarkName = StrEnum("MarkName", {mark.name: mark.name.lower().replace("_", "-") for mark in Mark})  # type: ignore[misc]


class Part(StrEnum):
    """What `split --as` takes."""

    TRAIN = "train"
    VALIDATION = "validation"
    TEST = "test"
    NONE = "none"


Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of images.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Change nothing; list the images that would change.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]

_VALUE_HELP = "NAME alone sets it to yes, and NAME= clears it."
_SHIFT_HELP = "Move a landmark right and down, by pixels or, as in 2%, by a share of the eye distance."
_OTHERS_HELP = "Colleagues' folders or label files.  [default: the shares that were made of FOLDER]"


def summary(labels: Labels, where: Where = "", print_json: Json = False) -> None:
    """Count the confirmed faces by size, pose, attribute and split, and say where there are few."""
    label_set = narrowed(read_labels_quickly(labels, scheme=None), where)
    counts = summarise(label_set, Project(label_set.root).dataset.attributes)
    if print_json:
        lines = [line._asdict() for line in counts.lines]
        typer.echo(json.dumps({"faces": counts.faces, "images": counts.images, "lines": lines}, indent=2))
        return
    _print([f"{counts.headline()}."])
    if counts.lines:
        width = max(len(line.topic) for line in counts.lines) + 2
        _print_table([topic.ljust(width) + value, *cells] for topic, value, *cells in counts.table())


def edit(
    folder: Folder,
    where: Where = "",
    everything: Annotated[bool, typer.Option("--all", help="Edit every image, with no filter.")] = False,
    mark: Annotated[MarkName | None, typer.Option(help="Mark the images.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="NAME=VALUE", help=f"Tag the images. {_VALUE_HELP}")] = None,
    attribute: Annotated[
        str | None, typer.Option("--set", metavar="NAME=VALUE", help=f"Describe the faces. {_VALUE_HELP}")
    ] = None,
    unconfirm: Annotated[bool, typer.Option("--unconfirm", help="Make the faces unconfirmed.")] = False,
    delete: Annotated[bool, typer.Option("--delete", help="Delete the faces.")] = False,
    predict_again: Annotated[bool, typer.Option("--predict-again", help="Hand the images back to the model.")] = False,
    shift: Annotated[tuple[str, str, str] | None, typer.Option(metavar="LANDMARK X Y", help=_SHIFT_HELP)] = None,
    swap: Annotated[tuple[str, str] | None, typer.Option(metavar="LANDMARK LANDMARK", help="Exchange two.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Make one edit on every image or face that a filter chooses. Only the window can undo an edit: try --dry-run."""
    if bool(where.strip()) == everything:
        raise FaceloupeError("choose what to edit with either --where or --all")
    scheme = Project(folder).scheme
    asked = [
        mark and bulk.set_mark(Mark[mark.name]),
        tag and bulk.set_tag(*_name_and_value(tag)),
        attribute and bulk.set_attribute(*_name_and_value(attribute)),
        unconfirm and bulk.unconfirm(),
        delete and bulk.delete_faces(scheme),
        predict_again and bulk.predict_again(),
        shift and _shift(scheme, *shift),
        swap and bulk.swap_landmarks(scheme, _landmark(scheme, swap[0]), _landmark(scheme, swap[1])),
    ]
    operations = [operation for operation in asked if isinstance(operation, Operation)]
    if len(operations) != 1:
        raise FaceloupeError(
            "give one of --mark, --tag, --set, --unconfirm, --delete, --predict-again, --shift, --swap"
        )
    _carry_out(folder, lambda project, _: project.dataset.plan_edit(operations[0], project.files, where), dry_run)


def split(
    folder: Folder,
    test: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="To fix as test, by chance.")] = 0.0,
    validation: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="The same for validation.")] = 0.0,
    part: Annotated[Part | None, typer.Option("--as", help="Put all of the chosen images in this part.")] = None,
    where: Where = "",
    seed: Annotated[int, typer.Option(metavar="N", help="Chooses which images chance takes.")] = 0,
    dry_run: DryRun = False,
) -> None:
    """Fix images as train, validation or test. Copies, a clip's frames and one identity stay together."""
    if (part is None) != bool(test or validation):
        raise FaceloupeError("give either --as, or shares such as --test 0.2")

    def plan(project: Project, progress: Reporter) -> BulkEdit:
        shares = {TEST: test, VALIDATION: validation}
        name = "" if part is Part.NONE else part and part.value
        return project.dataset.plan_split(project.files, where, part=name, shares=shares, seed=seed, progress=progress)

    _carry_out(folder, plan, dry_run)


def share(
    folder: Folder,
    people: Annotated[list[str], typer.Argument(metavar="NAME...", help="Each gets a folder of that name.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to make their folders.")],
    amount: Annotated[
        float, typer.Option("--share", min=0, max=1, metavar="SHARE", help="Of the images to do, to hand out.")
    ] = 1.0,
    overlap: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="That everybody gets.")] = 0.1,
    where: Where = "",
) -> None:
    """Deal the images that are to do among colleagues. `faceloupe import FOLDER THEIRS` takes the work back."""
    with progress_bar() as progress, Project(folder).editing() as project:
        files = project.dataset.listed(project.files, where)
        shares = sharing.deal_shares(project, files, people, share=amount, overlap=overlap)
        project.store.apply(sharing.hand_out(project, shares, output, progress))
    _print([f"Wrote a folder for each person in {output}.", shares.summary()])


def agreement(
    folder: Folder,
    others: Annotated[list[Path] | None, typer.Argument(metavar="LABELS...", help=_OTHERS_HELP)] = None,
    model: ModelFile = None,
    where: Where = "",
    print_json: Json = False,
) -> None:
    """Measure how far apart people's labels of the same faces are, by landmark and by person, beside the model's."""
    project = Project(folder)
    paths = others or sharing.begun_shares(project)
    if not paths:
        raise FaceloupeError(f"{folder}: name the folders or label files to compare its labels with")
    loaded = choose_model(folder, model).for_scheme(project.scheme).load()
    with progress_bar() as progress:
        result, problems = sharing.compare_people(
            project, paths, model=loaded, settings=project.settings, where=where, progress=progress
        )
    if print_json:
        typer.echo(json.dumps(result.to_json(), indent=2))
    else:
        _print([f"{result.headline()}."])
        _print_table(result.table())
        _print(["", UNITS, *result.notes()])
    exit_on_problems(problems)


COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command for command in (summary, edit, split, share, agreement)
}


def _carry_out(folder: Path, make_plan: Callable[[Project, Reporter], BulkEdit], dry_run: bool) -> None:
    with collection_paused(), progress_bar() as progress:
        if dry_run:
            project = Project(folder)
            project.reconcile()
            plan = make_plan(project, progress)
        else:
            with Project(folder).editing() as project:
                plan = make_plan(project, progress)
                project.store.apply(plan.edit)
    verb = "would change" if dry_run else "changed"
    _print([f"{plan.edit.title}: {verb} {plan.summary()}.", *plan.remarks()])
    if dry_run:
        _print(f"  {file}" for file in plan.edit.entries)


def _name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    return name.strip(), value.strip() if equals else YES


def _landmark(scheme: Scheme, name: str) -> int:
    if name not in scheme.names:
        raise FaceloupeError(f"no landmark is named “{name}”; the first are {', '.join(scheme.names[:8])}")
    return scheme.names.index(name)


def _shift(scheme: Scheme, landmark: str, x: str, y: str) -> Operation:
    try:
        shift = float(x.removesuffix("%")), float(y.removesuffix("%"))
    except ValueError as error:
        raise FaceloupeError(f"--shift needs two numbers after the landmark, not “{x}” and “{y}”") from error
    units = {text.endswith("%") for text, amount in zip((x, y), shift, strict=True) if amount}
    if len(units) > 1:
        raise FaceloupeError("--shift needs both numbers in pixels, or both in per cent")
    return bulk.shift_landmark(scheme, _landmark(scheme, landmark), shift, relative=True in units)


def _printable(text: str) -> str:
    return text if text.isprintable() else ascii(text)


def _print_table(rows: Iterable[Iterable[str]]) -> None:
    typer.echo("\n" + table_text([tuple(map(_printable, row)) for row in rows]))


def _print(lines: Iterable[str]) -> None:
    typer.echo("\n".join(map(_printable, lines)))
