"""The stages in a row, each with a thumbnail, its time, its key figure and its error."""

from PySide6.QtCore import QPoint, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPaintEvent, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollArea

from faceloupe.core.base.wording import milliseconds
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.drawing_cache import THUMBNAIL
from faceloupe.gui.layers.painting.colours import CORAL, MINT, NIGHT, WHITE
from faceloupe.gui.layers.painting.scene import round_corners
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import draw_tag, font
from faceloupe.gui.widgets.common import frame, row

_PADDING = 4
_CAPTION = 33  # the height of two lines


class StageCard(QAbstractButton):
    """A click picks the stage; with Ctrl or Shift it adds the stage's layer to those that are on."""

    def __init__(self, choice: LayerSelection, name: str) -> None:
        super().__init__()
        self._choice, self._name = choice, name
        self.setText(LAYERS[name].title)
        self.setFixedSize(THUMBNAIL[0] + 2 * _PADDING, THUMBNAIL[1] + 2 * _PADDING + _CAPTION)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._pick)

    def paintEvent(self, event: QPaintEvent) -> None:
        study, on = self._choice.overview, self._name in self._choice.on
        drawing = study.drawing(self._name) if study else None
        thumbnail = study.thumbnails.get(self._name) if study and study.thumbnails else None
        ground = theme.colour("selected" if on else "raised" if self.underMouse() or self.hasFocus() else "panel")
        picture = QRectF(_PADDING, _PADDING, *THUMBNAIL)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(theme.colour("accent"), 1.5) if on else Qt.PenStyle.NoPen)
            painter.setBrush(ground)
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.75, 0.75, -0.75, -0.75), 7, 7)
            if thumbnail:
                painter.drawImage(picture.topLeft(), thumbnail)
            else:
                painter.fillRect(picture, theme.colour("canvas"))
            round_corners(painter, picture, 4, ground)
            if drawing and drawing.seconds is not None:
                time = milliseconds(drawing.seconds)
                draw_tag(painter, picture.bottomRight() - QPointF(2, 2), time, QColor(WHITE), size=9, anchor=(1, 1))
            if drawing and (verdict := drawing.verdict):
                sign, inks = ("✕", (NIGHT, CORAL)) if verdict.wrong else ("✓", (MINT,))
                corner = picture.topRight() + QPointF(-2, 2)
                draw_tag(
                    painter,
                    corner,
                    f"{sign} {verdict.figure}",
                    QColor(inks[0]),
                    size=9,
                    anchor=(1, 0),
                    ground=QColor(CORAL) if verdict.wrong else None,
                )
            summary = drawing.summary if drawing else "not run" if study else ""
            self._write(painter, 0, self.text(), font(11, QFont.Weight.DemiBold), "text" if drawing else "disabled")
            self._write(painter, 1, summary, font(11), "muted" if drawing else "disabled")

    def _write(self, painter: QPainter, line: int, text: str, letters: QFont, token: str) -> None:
        area = QRectF(_PADDING + 1, _PADDING + THUMBNAIL[1] + 3 + 15 * line, THUMBNAIL[0], 15)
        painter.setFont(letters)
        painter.setPen(theme.colour(token))
        text = QFontMetricsF(letters).elidedText(text, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, text)

    def _pick(self) -> None:
        if QApplication.keyboardModifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier):
            self._choice.switch(self._name, self._name not in self._choice.on)
        else:
            self._choice.picked.emit(self._name)


class StageStrip(QScrollArea):
    """The wheel scrolls it sideways."""

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self._choice = choice
        self.cards = {name: StageCard(choice, name) for name in LAYERS}
        layout, group = row(margins=(6, 5, 6, 1), spacing=1), None
        for name, card in self.cards.items():
            if group not in (None, LAYERS[name].group):
                rule = frame("rule")
                rule.setFixedWidth(1)
                layout.addLayout(row(rule, margins=(5, 6, 5, 6)))
            group = LAYERS[name].group
            layout.addWidget(card)
        layout.addStretch(1)
        self.setWidget(frame("panel", layout))
        self.setWidgetResizable(True)
        self.setBackgroundRole(self.palette().ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(layout.sizeHint().height() + 10)
        choice.changed.connect(self._redraw)
        choice.overviewed.connect(self._describe)

    def reveal(self, name: str) -> None:
        """Scroll to a stage, with its neighbours in view."""
        self.ensureWidgetVisible(self.cards[name], THUMBNAIL[0], 0)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn: QPoint = event.angleDelta()
        self.horizontalScrollBar().setValue(self.horizontalScrollBar().value() - turn.x() - turn.y())

    def _describe(self) -> None:
        if study := self._choice.overview:
            for name, card in self.cards.items():
                drawing = study.drawing(name)
                lines = (
                    [f"{title}: {value}" for title, value in drawing.metrics] if drawing else [study.why_absent(name)]
                )
                card.setToolTip("\n".join(lines + ([drawing.verdict.text] if drawing and drawing.verdict else [])))
        self._redraw()

    def _redraw(self) -> None:
        for card in self.cards.values():
            card.update()
