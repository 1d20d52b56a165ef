"""Setting text in figures and slides."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from faceloupe.gui.layers.painting.colours import ColourBar, LegendKey
from faceloupe.gui.layers.painting.legend import legend_height, paint_legend
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font


class TextColumn:
    """Writes block under block from a top-left corner. With no painter it only measures."""

    def __init__(self, painter: QPainter | None, left: float, top: float, width: float) -> None:
        self._painter = painter
        self._left = left
        self._width = width
        self.bottom = top

    def skip(self, height: float) -> None:
        """Leave a gap."""
        self.bottom += height

    def write(
        self,
        text: str,
        size: float,
        token: str = "text",
        *,
        weight: QFont.Weight = QFont.Weight.Normal,
        leading: float = 1.3,
    ) -> None:
        """Write wrapped text in a colour of the theme."""
        letters = font(size, weight)
        line_height = leading * size
        for line in _wrapped(text, letters, self._width):
            area = QRectF(self._left, self.bottom, self._width, line_height)
            self._draw(area, line, letters=letters, token=token)
            self.bottom += line_height

    def equation(self, text: str, size: float) -> None:
        """Write one line on a card, in smaller letters if it would not fit."""
        card = QRectF(self._left, self.bottom, self._width, 2.5 * size)
        inside = card.adjusted(0.75 * size, 0, -0.75 * size, 0)
        if self._painter:
            self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(theme.colour("selected"))
            self._painter.drawRoundedRect(card, 0.4 * size, 0.4 * size)
        weight = QFont.Weight.Medium
        fitting_size = int(size * inside.width() / max(_text_width(text, size, weight), 1))
        self._draw(inside, text, letters=font(min(size, fitting_size), weight), token="text")
        self.bottom = card.bottom()

    def metrics(self, metrics: Sequence[tuple[str, str]], size: float, across: int) -> None:
        """Write (name, value) pairs as values in large type over their names, `across` to a line."""
        name_size = max(0.52 * size, min(11, size))
        value_height = 1.3 * size
        name_height = 1.3 * name_size
        for start in range(0, len(metrics), across):
            line = metrics[start : start + across]
            # One line sits tight at the left; several keep to columns.
            widths = [self._width / across] * len(line)
            if len(metrics) <= across:
                widths = [_metric_width(metric, size, name_size) for metric in line]
            shrink = min(1, (self._width + 0.8 * size) / sum(widths))
            value_font = font(size * shrink, QFont.Weight.DemiBold)
            name_font = font(name_size * shrink)
            x = self._left
            for (name, value), width in zip(line, widths, strict=True):
                value_area = QRectF(x, self.bottom, width, value_height)
                name_area = QRectF(x, value_area.bottom(), width, name_height)
                self._draw(value_area, value, letters=value_font, token="accent")
                self._draw(name_area, name, letters=name_font, token="muted")
                x += width * shrink
            self.bottom += value_height + name_height + 0.5 * size

    def legend(self, entries: Sequence[LegendKey | ColourBar], size: float) -> None:
        """Draw a layer's legend."""
        if self._painter:
            paint_legend(self._painter, QPointF(self._left, self.bottom), self._width, entries, size)
        self.bottom += legend_height(entries, self._width, size)

    def _draw(self, area: QRectF, text: str, *, letters: QFont, token: str) -> None:
        if self._painter:
            self._painter.setFont(letters)
            self._painter.setPen(theme.colour(token))
            self._painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)


def _wrapped(text: str, letters: QFont, width: float) -> list[str]:
    font_metrics = QFontMetricsF(letters)
    lines = [""]
    for word in text.split(" "):
        longer = f"{lines[-1]} {word}"
        if not lines[-1]:
            lines[-1] = word
        elif font_metrics.horizontalAdvance(longer) <= width:
            lines[-1] = longer
        else:
            lines.append(word)
    return lines


def _metric_width(metric: tuple[str, str], value_size: float, name_size: float) -> float:
    name, value = metric
    value_width = _text_width(value, value_size, QFont.Weight.DemiBold)
    return max(value_width, _text_width(name, name_size)) + 0.9 * value_size


def _text_width(text: str, size: float, weight: QFont.Weight = QFont.Weight.Normal) -> float:
    return QFontMetricsF(font(size, weight)).horizontalAdvance(text)
