"""`faceloupe evaluate`: how close a model comes to some labels."""

import json
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.commands.inputs import check_destination, read_labels_quickly
from faceloupe.core.commands.options import Jobs, Labels, MethodOption, ModelFile, StrategyOption
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.evaluation import Predictor, evaluate
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import as_json, as_text
from faceloupe.core.project.model_history import DEFAULT_RECORD, load_model

_REPORT_HELP = "Also write a page with curves and the worst faces."


def command(
    labels: Labels,
    model: ModelFile = None,
    method: MethodOption = Settings.method,
    strategy: StrategyOption = Settings.strategy,
    print_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="PAGE.html", help=_REPORT_HELP)] = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model against confirmed labels. Faces that it trained on are reported apart."""
    if report:
        check_destination(report, labels, model)
    settings = Settings(method=method, strategy=strategy)
    predictor = Predictor(_column_title(model, method), load_model(model), settings)
    with progress_bar() as progress:
        evaluation = evaluate(read_labels_quickly(labels), [predictor], progress=progress, jobs=jobs)

    if print_json:
        typer.echo(json.dumps(as_json(evaluation), indent=2))
    else:
        typer.echo(as_text(evaluation))
    if report:
        write_report(report, evaluation)
    exit_on_problems(evaluation.problems)


def _column_title(model: Path | None, method: Method) -> str:
    if method is not Method.AUTO:
        return method.value.capitalize()
    if model:
        return typer.format_filename(model.name)
    return DEFAULT_RECORD.title
