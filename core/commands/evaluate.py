"""`faceloupe evaluate`: how close a model comes to some labels, alone or beside other models and settings."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.commands.inputs import choose_model, read_in_scheme
from faceloupe.core.commands.options import Jobs, Labels, LabelScheme, ModelFile, Overwrite, Where
from faceloupe.core.commands.terminal import exit_on_problems, progress_bar
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import PAPER
from faceloupe.core.evaluation import charts, experiments
from faceloupe.core.evaluation.baselines import table_two_predictors
from faceloupe.core.evaluation.chart_files import check_suffix, write_charts
from faceloupe.core.evaluation.evaluation import Evaluation, evaluate
from faceloupe.core.evaluation.predictors import Predictor
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.settings_text import SWEEPS, parse_assignment
from faceloupe.core.evaluation.summary import as_json, as_text, settings_lines
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.project.model_choice import model_for
from faceloupe.core.project.narrowing import narrowed
from faceloupe.core.project.project import Project

_Method = Annotated[Method | None, typer.Option(help="As for detect.  [default: a labelled folder's own, or auto]")]
_Strategy = Annotated[Strategy | None, typer.Option(help="How a cascade's answers become one.")]
_Paper = Annotated[bool, typer.Option("--paper", help="The symmetry method, by its paper's exact recipe.")]
_Set = Annotated[list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting; may repeat.")]
_AGAINST_HELP = "Also score another model, or the same with NAME=VALUE,NAME=VALUE; may repeat."
_Against = Annotated[list[str] | None, typer.Option(metavar="MODEL|SETTINGS", help=_AGAINST_HELP)]
_Sweep = Annotated[str, typer.Option(metavar="NAME", help=f"Score several values of one of: {', '.join(SWEEPS)}.")]
_History = Annotated[bool, typer.Option("--every-model", help="Score every model that the folder has had.")]
_TableTwo = Annotated[bool, typer.Option("--table-2", help="Score the four methods of the cascade paper's Table 2.")]
_By = Annotated[list[str] | None, typer.Option(metavar="ATTRIBUTE", help="Break the figures down; may repeat.")]
_Json = Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")]
_Report = Annotated[Path | None, typer.Option(metavar="PAGE.html", help="Also write a page with curves and faces.")]
_Curves = Annotated[Path | None, typer.Option(metavar="FILE", help="Also save the curves, as .svg or .csv.")]


def command(
    labels: Labels,
    model: ModelFile = None,
    scheme: LabelScheme = None,
    where: Where = "",
    method: _Method = None,
    strategy: _Strategy = None,
    paper: _Paper = False,
    assignments: _Set = None,
    against: _Against = None,
    sweep: _Sweep = "",
    every_model: _History = False,
    table_two: _TableTwo = False,
    by: _By = None,
    print_json: _Json = False,
    report: _Report = None,
    curves: _Curves = None,
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Measure a model against confirmed labels. Faces that would flatter it are reported apart."""
    if sum(map(bool, (against, sweep, every_model, table_two))) > 1:
        raise FaceloupeError("choose one of --against, --sweep, --every-model and --table-2")
    if curves:
        check_suffix(curves)
    page = report and OutputFile(report, "report", overwrite=overwrite, inputs=(labels, model))
    curves_file = curves and OutputFile(curves, "curves", overwrite=overwrite, inputs=(labels, model))
    label_set = narrowed(read_in_scheme(labels, scheme, model), where)
    attributes = by or []
    for attribute in attributes:
        experiments.check_attribute(label_set, attribute)

    settings = _settings(labels, method=method, strategy=strategy, paper=paper)
    for assignment in assignments or ():
        settings = parse_assignment(settings, assignment)
    if table_two:
        predictors = table_two_predictors()
    elif every_model:
        predictors = _history(Project(label_set.root), settings)
    else:
        choice = choose_model(label_set.root, model).for_scheme(label_set.scheme)
        title = typer.format_filename(choice.title)
        name = title if settings.method is Method.AUTO else settings.method.capitalize()
        first = Predictor(name, choice.load(), settings, title)
        others = [_variant(first, text, label_set) for text in against or ()]
        predictors = experiments.sweep(first, sweep) if sweep else [first, *others]
    with progress_bar() as progress:
        evaluation = evaluate(label_set, predictors, progress=progress, jobs=jobs)

    if print_json:
        typer.echo(json.dumps(as_json(evaluation, attributes), indent=2))
    else:
        typer.echo(as_text(evaluation, attributes))
    if page:
        with page.writing() as draft:
            write_report(draft, evaluation, attributes=attributes, swept=sweep)
    if curves_file:
        with curves_file.writing() as draft:
            write_charts(draft, _charts(evaluation, sweep), settings_lines(evaluation))
    exit_on_problems(evaluation.problems)


def _settings(labels: Path, *, method: Method | None, strategy: Strategy | None, paper: bool) -> Settings:
    """A labelled folder's own settings, as the window has them, or else the defaults; with these changes."""
    settings = Project(labels).settings if labels.is_dir() else Settings()
    if paper:
        settings = replace(settings, method=Method.SYMMETRY, symmetry=PAPER)
    return replace(settings, method=method or settings.method, strategy=strategy or settings.strategy)


def _history(project: Project, settings: Settings) -> list[Predictor]:
    records = reversed(project.models.read().records)
    return [Predictor(record.title, project.models.load(record.identity), settings) for record in records]


def _variant(first: Predictor, text: str, labels: LabelSet) -> Predictor:
    """`first` with the model, or the changes to its settings, that `--against` names."""
    if "=" not in text or Path(text).is_file():
        choice = model_for(labels.root, Path(text)).for_scheme(labels.scheme)
        return Predictor(typer.format_filename(choice.title), choice.load(), first.settings)
    settings = first.settings
    for assignment in text.split(","):
        settings = parse_assignment(settings, assignment)
    return replace(first, name=text, settings=settings)


def _charts(evaluation: Evaluation, swept: str) -> list[charts.Chart]:
    """The charts of the fairest group of faces."""
    group = evaluation.groups[0]
    if swept:
        return charts.sweep_charts(evaluation, group, swept)
    return [*charts.error_charts(evaluation, group), *charts.finding_charts(evaluation, group)]
