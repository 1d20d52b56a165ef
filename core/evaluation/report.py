"""An evaluation as one HTML page that needs no other file, no network and no script."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.evaluation.close_ups import LEGEND, close_up
from faceloupe.core.evaluation.evaluation import Evaluation
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, Match, Scores, curve_titles
from faceloupe.core.evaluation.summary import GROUP_NOTES, UNITS, Table, landmark_table, measure_table
from faceloupe.core.media.images import ImageError

_WORST_FACES = 24
_CLOSE_UP_SIDE = 224
# Of a chart's plotting area.
_WIDTH = 250
_HEIGHT = 150


def write_report(path: Path, evaluation: Evaluation) -> None:
    """Write the page, whole or not at all."""
    title = f"Evaluation of {escape(evaluation.root.absolute().name)}"
    style = (RESOURCES / "style" / "report.css").read_text("utf-8")
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{style}</style></head><body>",
        f"<h1>{title}</h1><p>{UNITS}</p>",
    ]
    page += [_section(evaluation, group) for group in evaluation.groups[:2]]
    if evaluation.problems:
        items = "".join(f"<li>{escape(problem)}</li>" for problem in evaluation.problems)
        page.append(f"<h2>Unreadable images</h2><p>Their faces count as missed.</p><ul>{items}</ul>")
    page.append("</body></html>")
    with replacing(path) as draft:
        draft.write_text("\n".join(page), "utf-8", errors="replace")


def _section(evaluation: Evaluation, group: str) -> str:
    """The tables, charts and worst faces of one group."""
    names = evaluation.names
    by_predictor = evaluation.scores[group]
    tables = _table(measure_table(names, by_predictor)) + _table(landmark_table(by_predictor))
    legend = "".join(f'<span class="key side{index}">{escape(name)}</span>' for index, name in enumerate(names))
    curves = np.array([scores.curves() for scores in by_predictor])
    titles = curve_titles(by_predictor[0].scheme)
    charts = [_chart(escape(title), curves[:, index]) for index, title in enumerate(titles)]
    parts = [
        f"<h2>{group}</h2><p>{GROUP_NOTES[group]}</p>",
        f'<div class="tables">{tables}</div>',
        f"<h3>Share of faces within each error</h3><p>{legend}</p>",
        '<div class="charts">',
        *charts,
        "</div>",
    ]
    for name, scores in zip(names, by_predictor, strict=True):
        parts.append(_worst_faces(evaluation.root, name, scores))
    return "\n".join(parts)


def _table(table: Table) -> str:
    header, *rows = table
    body = "".join(_table_row(cells, "td") for cells in rows)
    return f"<table>{_table_row(header, 'th')}{body}</table>"


def _table_row(cells: Sequence[str], tag: str) -> str:
    content = "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
    return f"<tr>{content}</tr>"


def _chart(title: str, curves: np.ndarray) -> str:
    """An SVG chart with each predictor's cumulative error curve."""
    parts = []
    for share in np.linspace(0, 1, 6):
        x = share * _WIDTH
        y = (1 - share) * _HEIGHT
        limit = share * CURVE_LIMITS[-1]
        parts += [
            f'<path class="grid" d="M{x:g} 0V{_HEIGHT}M0 {y:g}H{_WIDTH}"/>',
            f'<text x="{x:g}" y="{_HEIGHT + 15}" text-anchor="middle">{limit:.2f}</text>',
            f'<text x="-6" y="{y + 3:g}" text-anchor="end">{share:.0%}</text>',
        ]
    xs = CURVE_LIMITS / CURVE_LIMITS[-1] * _WIDTH
    for index, curve in enumerate(curves):
        if np.isfinite(curve).all():
            ys = (1 - curve / 100) * _HEIGHT
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(xs, ys, strict=True))
            parts.append(f'<polyline class="side{index}" points="{points}"/>')
    view_box = f"-38 -8 {_WIDTH + 54} {_HEIGHT + 28}"
    svg = f'<svg role="img" aria-label="{title}" viewBox="{view_box}">{"".join(parts)}</svg>'
    return f"<figure><figcaption><b>{title}</b></figcaption>{svg}</figure>"


def _worst_faces(root: Path, name: str, scores: Scores) -> str:
    figures = []
    for match in scores.worst(_WORST_FACES):
        caption = f"<b>{escape(match.verdict())}</b>{escape(match.file)}"
        figures.append(f"<figure>{_picture(root, match)}<figcaption>{caption}</figcaption></figure>")
    return f'<h3>Worst faces: {escape(name)}</h3><p>{LEGEND}</p><div class="faces">{"".join(figures)}</div>'


def _picture(root: Path, match: Match) -> str:
    try:
        rgb = close_up(root, match, _CLOSE_UP_SIDE)
    except ImageError as error:
        return f'<div class="unreadable">{escape(error.cause)}</div>'
    _, jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
    encoded = base64.b64encode(jpeg.tobytes()).decode()
    return f'<img alt="" src="data:image/jpeg;base64,{encoded}">'
