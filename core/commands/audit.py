"""`faceloupe audit`: labels ranked by how likely they are to be wrong."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.wording import counted
from faceloupe.core.commands.batches import Jobs
from faceloupe.core.commands.labelled import Labels, check_destination, finish
from faceloupe.core.commands.options import ModelFile, load_model
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.evaluation.audit import audit_labels
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.formats.csv_writer import safe_name, writing_table


def command(
    labels: Labels,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="TABLE.csv", help="The table to write.")],
    model: ModelFile = None,
    jobs: Jobs = None,
) -> None:
    """Write a row for each labelled face, the most suspect first, with the reason."""
    check_destination(output, labels, model)
    given = read_labels(labels)
    # A table's unconfirmed rows are worth checking too.
    images = (replace(each, faces=tuple(replace(face, confirmed=True) for face in each.faces)) for each in given.images)
    with progress_bar() as progress:
        audit = audit_labels(replace(given, images=tuple(images)), load_model(model), progress=progress, jobs=jobs)
    with writing_table(output, ["file", "face", "suspicion", "reason", "landmark"]) as table:
        for finding in audit.findings:
            landmark = "" if finding.landmark is None else FIVE_POINTS.names[finding.landmark]
            table.writerow(
                [safe_name(finding.file), finding.face + 1, f"{finding.suspicion:.4f}", finding.reason, landmark]
            )
    suspects = sum(finding.suspicion >= 0.5 for finding in audit.findings)
    typer.echo(f"Audited {counted(len(audit.findings), 'face')}, of which {suspects:,} should be looked at.", err=True)
    finish(audit.problems)
