"""`faceloupe audit`: labels ranked by how likely they are to be wrong."""

from dataclasses import replace

import typer

from faceloupe.core.base.wording import counted
from faceloupe.core.commands.inputs import choose_model, read_in_scheme
from faceloupe.core.commands.options import Jobs, Labels, LabelScheme, ModelFile, Overwrite, TableOutput
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.evaluation.audit import audit_labels
from faceloupe.core.formats.csv_writer import safe_name, safe_text, writing_table
from faceloupe.core.outputs.files import OutputFile

_COLUMNS = ["file", "face", "suspicion", "reason", "landmark"]
_SUSPECT = 0.5  # From this suspicion on, a face should be looked at.


def command(
    labels: Labels,
    output: TableOutput,
    model: ModelFile = None,
    scheme: LabelScheme = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Write a row for each labelled face, the most suspect first, with the reason."""
    destination = OutputFile(output, "audit", overwrite=overwrite, inputs=(labels, model))
    # A table's unconfirmed rows are worth checking too, and so are faces of the wrong shape.
    label_set = _all_confirmed(read_in_scheme(labels, scheme, model, check=False))
    loaded = choose_model(label_set.root, model).load()
    with progress_bar() as progress:
        audit = audit_labels(label_set, loaded, progress=progress, jobs=jobs)

    with destination.writing() as draft, writing_table(draft, _COLUMNS) as table:
        for finding in audit.findings:
            landmark = "" if finding.landmark is None else label_set.scheme.names[finding.landmark]
            suspicion = f"{finding.suspicion:.4f}"
            table.writerow(
                [safe_name(finding.file), finding.face + 1, suspicion, safe_text(finding.reason), safe_text(landmark)]
            )

    faces = counted(len(audit.findings), "face")
    suspects = sum(finding.suspicion >= _SUSPECT for finding in audit.findings)
    typer.echo(f"Audited {faces}, of which {suspects:,} should be looked at.", err=True)
    exit_on_problems(audit.problems)


def _all_confirmed(labels: LabelSet) -> LabelSet:
    images = []
    for image in labels.images:
        faces = tuple(replace(face, confirmed=True) for face in image.faces)
        images.append(replace(image, faces=faces))
    return replace(labels, images=tuple(images))
