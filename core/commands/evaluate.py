"""`faceloupe evaluate`: how close a model comes to some labels."""

import json
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.commands.inputs import choose_model, read_labels_quickly
from faceloupe.core.commands.options import Jobs, Labels, MethodOption, ModelFile, Overwrite, StrategyOption
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.evaluation.evaluation import Predictor, evaluate
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import as_json, as_text
from faceloupe.core.outputs.files import OutputFile

_REPORT_HELP = "Also write a page with curves and the worst faces."


def command(
    labels: Labels,
    model: ModelFile = None,
    method: MethodOption = Settings.method,
    strategy: StrategyOption = Settings.strategy,
    print_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
    report: Annotated[Path | None, typer.Option(metavar="PAGE.html", help=_REPORT_HELP)] = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure a model against confirmed labels. Faces that it trained on are reported apart."""
    page = report and OutputFile(report, "report", overwrite=overwrite, inputs=(labels, model))
    label_set = read_labels_quickly(labels)
    choice = choose_model(label_set.root, model)
    settings = Settings(method=method, strategy=strategy)
    predictor = Predictor(_column_title(choice.title, method), choice.load(), settings)
    with progress_bar() as progress:
        evaluation = evaluate(label_set, [predictor], progress=progress, jobs=jobs)

    if print_json:
        typer.echo(json.dumps(as_json(evaluation), indent=2))
    else:
        typer.echo(as_text(evaluation))
    if page:
        with page.writing() as draft:
            write_report(draft, evaluation)
    exit_on_problems(evaluation.problems)


def _column_title(model_title: str, method: Method) -> str:
    if method is not Method.AUTO:
        return method.value.capitalize()
    return typer.format_filename(model_title)
