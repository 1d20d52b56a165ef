"""`faceloupe evaluate`: how close a model comes to some labels."""

import json
from pathlib import Path
from typing import Annotated

import typer

from core.commands.batches import Jobs
from core.commands.labelled import Labels, check_destination, finish
from core.commands.options import MethodOption, ModelFile, StrategyOption, load_model
from core.commands.terminal import progress_bar
from core.formats import read_labels
from core.learning.evaluation import Contender, evaluate
from core.learning.report import write_report
from core.learning.summary import as_json, as_text
from core.settings import Method, Settings


def command(
    labels: Labels,
    model: ModelFile = None,
    method: MethodOption = Settings.method,
    strategy: StrategyOption = Settings.strategy,
    print_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="PAGE.html", help="Also write a page with curves and the worst faces.")
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model against confirmed labels. Faces that it trained on are reported apart."""
    if report:
        check_destination(report, labels, model)
    name = typer.format_filename(model.name) if model else "Default model"
    if method is not Method.AUTO:
        name = method.value.capitalize()
    contender = Contender(name, load_model(model), Settings(method=method, strategy=strategy))
    with progress_bar() as progress:
        evaluation = evaluate(read_labels(labels), [contender], progress=progress, jobs=jobs)
    typer.echo(json.dumps(as_json(evaluation), indent=2) if print_json else as_text(evaluation))
    if report:
        write_report(report, evaluation)
    finish(evaluation.problems)
