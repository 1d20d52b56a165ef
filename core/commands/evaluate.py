"""`faceloupe evaluate`: how close a model comes to some labels."""

import json
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.commands.batches import Jobs
from faceloupe.core.commands.labelled import Labels, check_destination, finish
from faceloupe.core.commands.options import MethodOption, ModelFile, StrategyOption, load_model
from faceloupe.core.commands.terminal import progress_bar
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.evaluation import Predictor, evaluate
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import as_json, as_text
from faceloupe.core.exchange.loading import read_labels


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
    contender = Predictor(name, load_model(model), Settings(method=method, strategy=strategy))
    with progress_bar() as progress:
        evaluation = evaluate(read_labels(labels), [contender], progress=progress, jobs=jobs)
    typer.echo(json.dumps(as_json(evaluation), indent=2) if print_json else as_text(evaluation))
    if report:
        write_report(report, evaluation)
    finish(evaluation.problems)
