"""Text that is painted over pictures."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

NIGHT = "#080a12"  # the ground of tags, and of whatever else darkens a picture
_TAG_LETTERS = 11
_TAG_LEADING = 1.6
TAG_HEIGHT = round(_TAG_LEADING * _TAG_LETTERS)  # pixels, at the default size


def font(size: float, weight: QFont.Weight = QFont.Weight.Normal) -> QFont:
    """The application's font, `size` pixels high."""
    made = QFont()
    made.setPixelSize(max(1, round(size)))
    made.setWeight(weight)
    return made


def tint(colour: str | QColor, alpha: float) -> QColor:
    """A translucent copy of `colour`."""
    made = QColor(colour)
    made.setAlphaF(alpha)
    return made


def draw_tag(
    painter: QPainter,
    at: QPointF,
    text: str,
    colour: QColor,
    *,
    size: float = _TAG_LETTERS,
    anchor: tuple[float, float] = (0, 0),
    ground: QColor | None = None,
) -> None:
    """Draw a few words on a rounded ground, which is dark by default and so legible over any picture.

    `anchor` is the point of the tag that lies `at`: (0, 0) is its top-left corner and (1, 1) its bottom-right.
    """
    painter.setFont(font(size, QFont.Weight.DemiBold))
    width = QFontMetricsF(painter.font()).horizontalAdvance(text) + size
    height = _TAG_LEADING * size
    area = QRectF(at.x() - anchor[0] * width, at.y() - anchor[1] * height, width, height)
    radius = 0.35 * size
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(tint(NIGHT, 0.78) if ground is None else ground)
    painter.drawRoundedRect(area, radius, radius)
    painter.setPen(colour)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)
