"""An evaluation as one HTML page that needs no other file, no network and no script."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

import cv2

from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.evaluation.chart_files import charts_svg
from faceloupe.core.evaluation.charts import error_charts, finding_charts, sweep_charts
from faceloupe.core.evaluation.close_ups import LEGEND, close_up
from faceloupe.core.evaluation.evaluation import ALL, Evaluation
from faceloupe.core.evaluation.metrics import Match
from faceloupe.core.evaluation.summary import GROUP_NOTES, UNITS, Table, settings_lines, tables
from faceloupe.core.media.images import ImageError

_FACES_SHOWN = 24
_CLOSE_UP_SIDE = 224


def write_report(path: Path, evaluation: Evaluation, *, attributes: Sequence[str] = (), swept: str = "") -> None:
    """Write the page. `swept` names the setting in which the predictors differ, if it is one."""
    title = f"Evaluation of {escape(evaluation.root.absolute().name)}"
    style = (RESOURCES / "style" / "report.css").read_text("utf-8")
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style></head><body>",
        f"<h1>{title}</h1>{_list(settings_lines(evaluation))}<p>{UNITS}</p>",
    ]
    for group in evaluation.groups:
        if group != ALL:
            page += _section(evaluation, group, attributes=attributes, swept=swept)
    if evaluation.problems:
        page.append(f"<h2>Unreadable images</h2><p>Their faces count as missed.</p>{_list(evaluation.problems)}")
    page.append("</body></html>")
    path.write_text("\n".join(page), "utf-8", errors="replace")


def _section(evaluation: Evaluation, group: str, *, attributes: Sequence[str], swept: str) -> list[str]:
    """The tables, charts and close-ups of one group."""
    parts = [f"<h2>{escape(group)}</h2><p>{escape(GROUP_NOTES[group])}</p>"]
    parts += ['<div class="tables">', *map(_table, tables(evaluation, group, attributes).values()), "</div>"]
    charts = {
        f"Against {swept}": sweep_charts(evaluation, group, swept) if swept else [],
        "Share of faces within each error": error_charts(evaluation, group),
        "Precision against recall": finding_charts(evaluation, group),
    }
    parts += [f"<h3>{escape(title)}</h3>{charts_svg(each)}" for title, each in charts.items() if each]
    first_name, *other_names = evaluation.names
    worst = [(match, match.verdict()) for match in evaluation.scores[group][0].worst(_FACES_SHOWN)]
    parts.append(_faces(evaluation.root, f"Worst faces: {first_name}", worst))
    if len(other_names) == 1:
        for word, better in (("Better", True), ("Worse", False)):
            changes = evaluation.changes(group, better=better)[:_FACES_SHOWN]
            captioned = [(change.first, change.verdict()) for change in changes]
            parts.append(_faces(evaluation.root, f"{word} than with {other_names[0]}", captioned))
    return parts


def _list(lines: Sequence[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return f"<ul>{items}</ul>"


def _table(table: Table) -> str:
    header, *rows = table
    body = "".join(_table_row(cells, "td") for cells in rows)
    return f"<table>{_table_row(header, 'th')}{body}</table>"


def _table_row(cells: Sequence[str], tag: str) -> str:
    content = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{content}</tr>"


def _faces(root: Path, title: str, captioned: Sequence[tuple[Match, str]]) -> str:
    if not captioned:
        return ""
    figures = []
    for match, verdict in captioned:
        caption = f"<b>{escape(verdict)}</b>{escape(match.file)}"
        figures.append(f"<figure>{_picture(root, match)}<figcaption>{caption}</figcaption></figure>")
    return f'<h3>{escape(title)}</h3><p>{LEGEND}</p><div class="faces">{"".join(figures)}</div>'


def _picture(root: Path, match: Match) -> str:
    try:
        rgb = close_up(root, match, _CLOSE_UP_SIDE)
    except ImageError as error:
        return f'<div class="unreadable">{escape(error.cause)}</div>'
    _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
    encoded = base64.b64encode(jpeg.tobytes()).decode()
    return f'<img alt="" src="data:image/jpeg;base64,{encoded}">'
