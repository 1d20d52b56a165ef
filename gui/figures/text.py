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
        self._painter, self._left, self._width = painter, left, width
        self.bottom = top

    def skip(self, height: float) -> None:
        self.bottom += height

    def write(
        self,
        text: str,
        size: float,
        token: str = "text",
        weight: QFont.Weight = QFont.Weight.Normal,
        leading: float = 1.3,
    ) -> None:
        """Wrapped text in a colour of the theme."""
        letters = font(size, weight)
        metrics, lines = QFontMetricsF(letters), [""]
        for word in text.split(" "):
            if lines[-1] and metrics.horizontalAdvance(f"{lines[-1]} {word}") > self._width:
                lines.append(word)
            else:
                lines[-1] = f"{lines[-1]} {word}" if lines[-1] else word
        for line in lines:
            self._put(QRectF(self._left, self.bottom, self._width, leading * size), line, letters, token)
            self.bottom += leading * size

    def equation(self, text: str, size: float) -> None:
        """One line on a card, in smaller letters if it would not fit."""
        card = QRectF(self._left, self.bottom, self._width, 2.5 * size)
        inside = card.adjusted(0.75 * size, 0, -0.75 * size, 0)
        if self._painter:
            self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._painter.setPen(Qt.PenStyle.NoPen)
            self._painter.setBrush(theme.colour("selected"))
            self._painter.drawRoundedRect(card, 0.4 * size, 0.4 * size)
        self._put(inside, text, _fitting(text, size, inside.width(), QFont.Weight.Medium), "text")
        self.bottom = card.bottom()

    def figures(self, figures: Sequence[tuple[str, str]], size: float, across: int) -> None:
        """Values in large type over their names, `across` to a line."""
        small = max(0.52 * size, min(11, size))
        for start in range(0, len(figures), across):
            line = figures[start : start + across]
            needed = [
                max(_advance(value, size, QFont.Weight.DemiBold), _advance(name, small)) + 0.9 * size
                for name, value in line
            ]
            # One line sits tight at the left; several keep to columns.
            widths = needed if len(figures) <= across else [self._width / across] * len(line)
            squeeze, x = min(1, (self._width + 0.8 * size) / sum(widths)), self._left
            for (name, value), width in zip(line, widths, strict=True):
                large = font(size * squeeze, QFont.Weight.DemiBold)
                self._put(QRectF(x, self.bottom, width, 1.3 * size), value, large, "accent")
                self._put(QRectF(x, self.bottom + 1.3 * size, width, 1.3 * small), name, font(small * squeeze), "muted")
                x += width * squeeze
            self.bottom += 1.3 * (size + small) + 0.5 * size

    def legend(self, entries: Sequence[LegendKey | ColourBar], size: float) -> None:
        if self._painter:
            paint_legend(self._painter, QPointF(self._left, self.bottom), self._width, entries, size)
        self.bottom += legend_height(entries, self._width, size)

    def _put(self, area: QRectF, text: str, letters: QFont, token: str) -> None:
        if self._painter:
            self._painter.setFont(letters)
            self._painter.setPen(theme.colour(token))
            self._painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextDontClip, text)


def _advance(text: str, size: float, weight: QFont.Weight = QFont.Weight.Normal) -> float:
    return QFontMetricsF(font(size, weight)).horizontalAdvance(text)


def _fitting(text: str, size: float, width: float, weight: QFont.Weight) -> QFont:
    return font(min(size, int(size * width / max(_advance(text, size, weight), 1))), weight)
