"""Charts as SVG, and their values as a table."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.evaluation.charts import Axis, Chart
from faceloupe.core.formats.csv_writer import safe_text, writing_table

SUFFIXES = (".svg", ".csv")

# Of a chart's plotting area, and of the room round it.
_WIDTH = 250
_HEIGHT = 150
_LEFT = 48
_TOP = 26
_CELL_WIDTH = _LEFT + _WIDTH + 18
_CELL_HEIGHT = _TOP + _HEIGHT + 38
_ACROSS = 3
_LINE = 16  # of the legend and the notes
_INK = "#77808d"  # legible on light and dark pages


def check_suffix(path: Path) -> None:
    """Refuse a name that `write_charts` cannot write."""
    if path.suffix.lower() not in SUFFIXES:
        raise FaceloupeError(f"{path}: curves are saved as {' or '.join(SUFFIXES)}; end the name in one of those")


def write_charts(path: Path, charts: Sequence[Chart], notes: Sequence[str]) -> None:
    """Save charts as a picture with `notes` under it, or as a table of their values, as the suffix says."""
    check_suffix(path)
    if path.suffix.lower() == ".svg":
        path.write_text(charts_svg(charts, notes), "utf-8", errors="replace")
        return
    with writing_table(path, ["chart", "series", "x", "y", "settings"]) as table:
        settings = safe_text(" | ".join(notes))
        for chart in charts:
            for series in chart.series:
                for x, y in zip(series.x.tolist(), series.y.tolist(), strict=True):
                    value = safe_text(chart.x_axis.ticks[x]) if chart.marked else f"{x:.4g}"
                    table.writerow([safe_text(chart.title), safe_text(series.name), value, f"{y:.4g}", settings])
                    settings = ""


def charts_svg(charts: Sequence[Chart], notes: Sequence[str] = ()) -> str:
    """One picture: the charts in a grid, then a legend and the notes."""
    parts = []
    for index, chart in enumerate(charts):
        row, column = divmod(index, _ACROSS)
        corner = f"{column * _CELL_WIDTH + _LEFT} {row * _CELL_HEIGHT + _TOP}"
        parts.append(f'<g transform="translate({corner})">{_chart(chart)}</g>')
    y = -(-len(charts) // _ACROSS) * _CELL_HEIGHT
    legend = {series.name: series.colour for chart in charts if not chart.marked for series in chart.series}
    for name, colour in legend.items():
        y += _LINE
        parts.append(f'<path d="M{_LEFT} {y - 4}h18" stroke="{colour}" stroke-width="3"/>')
        parts.append(_text(_LEFT + 26, y, name, anchor="start"))
    for note in notes:
        y += _LINE
        parts.append(_text(_LEFT, y, note, anchor="start"))
    size = f'viewBox="0 0 {_ACROSS * _CELL_WIDTH} {y + _LINE}"'
    style = f'font-family="sans-serif" font-size="10" fill="{_INK}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {size} {style}>{"".join(parts)}</svg>'


def _chart(chart: Chart) -> str:
    parts = [f'<text y="-10" font-size="12" font-weight="bold">{escape(chart.title)}</text>']
    grid = []
    for value, text in chart.x_axis.ticks.items():
        x = _WIDTH * _share(value, chart.x_axis)
        grid.append(f"M{x:g} 0V{_HEIGHT}")
        parts.append(_text(x, _HEIGHT + 14, text, anchor="middle"))
    for value, text in chart.y_axis.ticks.items():
        y = _HEIGHT * (1 - _share(value, chart.y_axis))
        grid.append(f"M0 {y:g}H{_WIDTH}")
        parts.append(_text(-6, y + 3, text, anchor="end"))
    parts.append(_text(_WIDTH / 2, _HEIGHT + 27, chart.x_axis.title, anchor="middle"))
    parts.append(f'<path d="{"".join(grid)}" stroke="{_INK}" stroke-opacity="0.3" stroke-width="0.6"/>')
    for series in chart.series:
        xs = _WIDTH * _share(series.x, chart.x_axis)
        ys = _HEIGHT * (1 - _share(series.y, chart.y_axis))
        points = list(zip(xs, ys, strict=True))
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{series.colour}" stroke-width="1.8"/>')
        if chart.marked:
            parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{series.colour}"/>' for x, y in points]
    return "".join(parts)


def _share(value: float | np.ndarray, axis: Axis) -> np.ndarray:
    """How far along an axis a value is, from 0 to 1."""
    return np.asarray(np.interp(value, axis.limits, (0, 1)))


def _text(x: float | np.ndarray, y: float | np.ndarray, text: str, *, anchor: str) -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}">{escape(text)}</text>'
