"""An evaluation as one HTML page that needs no other file, no network and no script."""

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.resources import RESOURCES
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.evaluation.close_ups import LEGEND, close_up
from faceloupe.core.evaluation.evaluation import Evaluation
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, Match, Scores, curve_titles
from faceloupe.core.evaluation.summary import GROUP_NOTES, UNITS, Table, landmark_table, measure_table
from faceloupe.core.media.images import ImageError

_WORST = 24
_WIDTH, _HEIGHT = 250, 150  # of a chart's plotting area


def write_report(path: Path, evaluation: Evaluation) -> None:
    """The page appears whole or not at all."""
    title = f"Evaluation of {escape(evaluation.root.absolute().name)}"
    problems = "".join(f"<li>{escape(problem)}</li>" for problem in evaluation.problems)
    page = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title><style>{(RESOURCES / 'style' / 'report.css').read_text('utf-8')}</style></head><body>",
        f"<h1>{title}</h1><p>{UNITS}</p>",
        *(_section(evaluation, group) for group in evaluation.groups[:2]),
        problems and f"<h2>Unreadable images</h2><p>Their faces count as missed.</p><ul>{problems}</ul>",
        "</body></html>",
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(page), "utf-8", errors="replace")


def _section(evaluation: Evaluation, group: str) -> str:
    sides = evaluation.scores[group]
    curves = np.array([scores.curves() for scores in sides])
    keys = "".join(f'<span class="key side{side}">{escape(name)}</span>' for side, name in enumerate(evaluation.names))
    tables = _table(measure_table(evaluation.names, sides)) + _table(landmark_table(sides))
    return "\n".join(
        [
            f"<h2>{group}</h2><p>{GROUP_NOTES[group]}</p>",
            f'<div class="tables">{tables}</div>',
            f"<h3>Share of faces within each error</h3><p>{keys}</p>",
            '<div class="charts">',
            *(_chart(title, curves[:, index]) for index, title in enumerate(curve_titles(FIVE_POINTS))),
            "</div>",
            *(
                _worst_faces(evaluation.root, name, scores)
                for name, scores in zip(evaluation.names, sides, strict=True)
            ),
        ]
    )


def _table(table: Table) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table>{line(table[0], 'th')}{''.join(line(cells, 'td') for cells in table[1:])}</table>"


def _chart(title: str, curves: np.ndarray) -> str:
    across = CURVE_LIMITS / CURVE_LIMITS[-1] * _WIDTH
    parts = []
    for part in np.linspace(0, 1, 6):
        x, y = part * _WIDTH, (1 - part) * _HEIGHT
        parts += [
            f'<path class="grid" d="M{x:g} 0V{_HEIGHT}M0 {y:g}H{_WIDTH}"/>',
            f'<text x="{x:g}" y="{_HEIGHT + 15}" text-anchor="middle">{part * CURVE_LIMITS[-1]:.2f}</text>',
            f'<text x="-6" y="{y + 3:g}" text-anchor="end">{part:.0%}</text>',
        ]
    for side, curve in enumerate(curves):
        if np.isfinite(curve).all():
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, (1 - curve / 100) * _HEIGHT, strict=True))
            parts.append(f'<polyline class="side{side}" points="{points}"/>')
    picture = (
        f'<svg role="img" aria-label="{title}" viewBox="-38 -8 {_WIDTH + 54} {_HEIGHT + 28}">{"".join(parts)}</svg>'
    )
    return f"<figure><figcaption><b>{title}</b></figcaption>{picture}</figure>"


def _worst_faces(root: Path, name: str, scores: Scores) -> str:
    faces = "".join(
        f"<figure>{_picture(root, match)}<figcaption><b>{match.verdict()}</b>{escape(match.file)}</figcaption></figure>"
        for match in scores.worst(_WORST)
    )
    return f'<h3>Worst faces: {escape(name)}</h3><p>{LEGEND}</p><div class="faces">{faces}</div>'


def _picture(root: Path, match: Match) -> str:
    try:
        _, jpeg = cv2.imencode(".jpg", close_up(root, match, 224)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
    except ImageError as error:
        return f'<div class="unreadable">{escape(error.cause)}</div>'
    return f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}">'
