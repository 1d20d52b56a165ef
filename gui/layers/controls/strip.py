"""The pipeline's graph over its stages in a row, each with a thumbnail, its time, its main metric and its error."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter, QPaintEvent, QPalette, QPen, QWheelEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QScrollArea, QWidget

from faceloupe.core.base.wording import milliseconds
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.drawing_cache import THUMBNAIL_HEIGHT, THUMBNAIL_WIDTH, DrawingCache
from faceloupe.gui.layers.graph_layout import GRAPH_HEIGHT, GraphLayout
from faceloupe.gui.layers.painting.colours import AMBER, CORAL, MINT, WHITE
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import round_corners
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import NIGHT, draw_tag, font
from faceloupe.gui.widgets.common import column, container, plain_tip, row

_PADDING = 4
_LINE_HEIGHT = 15
_CAPTION_GAP = 3
_TAG_LETTERS = 9
_GRAPH_LETTERS = 11
_THUMBNAIL = QRectF(_PADDING, _PADDING, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT)
_ADDING_KEYS = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.ShiftModifier


class StageCard(QAbstractButton):
    """One stage's button. A click picks the stage; with Ctrl or Shift it adds its layer to those that are on."""

    def __init__(self, selection: LayerSelection, name: str) -> None:
        super().__init__()
        self._selection = selection
        self._name = name
        self.setText(LAYERS[name].title)
        caption_height = _CAPTION_GAP + 2 * _LINE_HEIGHT
        self.setFixedSize(THUMBNAIL_WIDTH + 2 * _PADDING, THUMBNAIL_HEIGHT + 2 * _PADDING + caption_height)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.clicked.connect(self._pick)

    def paintEvent(self, event: QPaintEvent) -> None:
        overview = self._selection.overview
        drawing = overview.drawing(self._name) if overview else None
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_card(painter, overview)
            if drawing:
                _paint_tags(painter, drawing, is_aside=bool(overview and overview.is_aside(self._name)))
                _write_caption(painter, (self.text(), "text"), (drawing.summary, "muted"))
            else:
                summary = "not run for it" if overview else ""
                _write_caption(painter, (self.text(), "disabled"), (summary, "disabled"))

    @property
    def _is_on(self) -> bool:
        return self._name in self._selection.on

    def _ground(self) -> QColor:
        if self._is_on:
            return theme.colour("selected")
        if self.underMouse() or self.hasFocus():
            return theme.colour("raised")
        return theme.colour("panel")

    def _paint_card(self, painter: QPainter, overview: DrawingCache | None) -> None:
        ground = self._ground()
        painter.setPen(QPen(theme.colour("accent"), 1.5) if self._is_on else Qt.PenStyle.NoPen)
        painter.setBrush(ground)
        painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.75, 0.75, -0.75, -0.75), 7, 7)
        thumbnails = overview.thumbnails if overview else None
        if thumbnails and self._name in thumbnails:
            painter.drawImage(_THUMBNAIL.topLeft(), thumbnails[self._name])
        else:
            painter.fillRect(_THUMBNAIL, theme.colour("canvas"))
        round_corners(painter, _THUMBNAIL, radius=4, surround=ground)

    def _pick(self) -> None:
        if QApplication.keyboardModifiers() & _ADDING_KEYS:
            self._selection.switch(self._name, not self._is_on)
        else:
            self._selection.picked.emit(self._name)


def _paint_tags(painter: QPainter, drawing: Drawing, *, is_aside: bool) -> None:
    """Put on the thumbnail's corners the stage's time, its verdict, and a mark if the answer does not depend on it."""
    if is_aside:
        corner = _THUMBNAIL.bottomLeft() + QPointF(2, -2)
        draw_tag(painter, corner, "not used", QColor(AMBER), size=_TAG_LETTERS, anchor=(0, 1))
    if drawing.seconds is not None:
        corner = _THUMBNAIL.bottomRight() - QPointF(2, 2)
        draw_tag(painter, corner, milliseconds(drawing.seconds), QColor(WHITE), size=_TAG_LETTERS, anchor=(1, 1))
    verdict = drawing.verdict
    if verdict:
        corner = _THUMBNAIL.topRight() + QPointF(-2, 2)
        draw_tag(
            painter,
            corner,
            text=f"{'✕' if verdict.wrong else '✓'} {verdict.brief}",
            colour=QColor(NIGHT if verdict.wrong else MINT),
            size=_TAG_LETTERS,
            anchor=(1, 0),
            ground=QColor(CORAL) if verdict.wrong else None,
        )


def _write_caption(painter: QPainter, title: tuple[str, str], summary: tuple[str, str]) -> None:
    """Write the two lines under the thumbnail. Each is a text and the name of its colour in the theme."""
    line = QRectF(_PADDING + 1, _THUMBNAIL.bottom() + _CAPTION_GAP, THUMBNAIL_WIDTH, _LINE_HEIGHT)
    for (text, colour), weight in ((title, QFont.Weight.DemiBold), (summary, QFont.Weight.Normal)):
        letters = font(11, weight)
        elided = QFontMetricsF(letters).elidedText(text, Qt.TextElideMode.ElideRight, line.width())
        painter.setFont(letters)
        painter.setPen(theme.colour(colour))
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, elided)
        line.translate(0, _LINE_HEIGHT)


class PipelineGraph(QWidget):
    """The parts of the pipeline as they ran on the face. A click picks a part's first stage."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self.setFixedHeight(round(GRAPH_HEIGHT * _GRAPH_LETTERS) + 3)
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def graph_layout(self) -> GraphLayout:
        """Where the parts lie on this widget."""
        overview = self._selection.overview
        area = QRectF(self.rect()).adjusted(10.5, 5.5, -10, 0)
        return GraphLayout(overview.graph if overview else [], area, _GRAPH_LETTERS)

    def paintEvent(self, event: QPaintEvent) -> None:
        latest = self._selection.latest
        with QPainter(self) as painter:
            self.graph_layout().paint(painter, LAYERS[latest].group if latest else None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        overview = self._selection.overview
        boxes = self.graph_layout().boxes
        for name in overview.order if overview else ():
            if boxes[LAYERS[name].group].contains(event.position()):
                self._selection.picked.emit(name)
                return


class _CardRow(QScrollArea):
    """A row that the wheel scrolls sideways."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setWidget(content)
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setFixedHeight(content.sizeHint().height() + 10)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        scroll_bar = self.horizontalScrollBar()
        scroll_bar.setValue(scroll_bar.value() - turn.x() - turn.y())


class StageStrip(QWidget):
    """The graph, and a card for each stage that the run's method has, in the order in which they run."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self.graph = PipelineGraph(selection)
        self.cards = {name: StageCard(selection, name) for name in LAYERS}
        self._order = list(LAYERS)
        self._card_layout = row(*self.cards.values(), None, margins=(6, 2, 6, 1), spacing=1)
        self._card_row = _CardRow(container("panel", self._card_layout))
        self.setLayout(column(container("panel", column(self.graph, self._card_row, spacing=0))))
        self.setFixedHeight(self.graph.height() + self._card_row.height())
        selection.changed.connect(self._repaint)
        selection.overview_changed.connect(self._follow_overview)

    def reveal(self, name: str) -> None:
        """Scroll to a stage, with its neighbours in view."""
        self._card_row.ensureWidgetVisible(self.cards[name], THUMBNAIL_WIDTH, 0)

    def _follow_overview(self) -> None:
        overview = self._selection.overview
        if overview:
            self._arrange(overview.order)
            for name in overview.order:
                self.cards[name].setToolTip(plain_tip(_tool_tip(overview, name)))
        self._repaint()

    def _arrange(self, order: list[str]) -> None:
        if order == self._order:
            return
        self._order = order
        for name, card in self.cards.items():
            card.setVisible(name in order)
        for place, name in enumerate(order):
            self._card_layout.insertWidget(place, self.cards[name])

    def _repaint(self) -> None:
        for part in (self.graph, *self.cards.values()):
            part.update()


def _tool_tip(drawings: DrawingCache, name: str) -> str:
    drawing = drawings.drawing(name)
    if drawing is None:
        return drawings.remark(name)
    lines = [f"{title}: {value}" for title, value in drawing.metrics]
    if drawing.verdict:
        lines.append(drawing.verdict.text)
    return "\n".join([*lines, drawings.remark(name)]).strip()
