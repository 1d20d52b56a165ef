"""The left column: what the picked stage does, and this image's metrics for it."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QLayout, QWidget

from faceloupe.core.base.wording import milliseconds
from faceloupe.core.evaluation.stage_errors import Verdict
from faceloupe.gui.figures.text import TextColumn
from faceloupe.gui.layers.controls.panel import LayerDetails
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.picture import Picture
from faceloupe.gui.widgets.common import column, label, set_role

CAPTION_WIDTH = 252
_TURNED_HEIGHT = 170


class Caption(QWidget):
    """A stage's words and metrics, set as on its slide."""

    def __init__(self) -> None:
        super().__init__()
        self.name: str | None = None
        self.drawing: Drawing | None = None
        self._picture: Picture | None = None
        self.setFixedWidth(CAPTION_WIDTH)

    def show_stage(self, name: str | None, drawing: Drawing | None, picture: Picture | None) -> None:
        """Describe a stage. Without a drawing it has no metrics."""
        self.name = name
        self.drawing = drawing
        self._picture = picture
        self.setFixedHeight(round(self._write(None)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self._write(painter)

    def _write(self, painter: QPainter | None) -> float:
        """Paint the caption, or with no painter only measure it. Returns its height."""
        if self.name is None:
            return 0
        layer = LAYERS[self.name]
        text = TextColumn(painter, 0, 0, CAPTION_WIDTH)
        text.write(layer.group.upper(), 11, "accent", weight=QFont.Weight.DemiBold)
        text.write(layer.title, 20, weight=QFont.Weight.DemiBold, leading=1.45)
        text.skip(2)
        drawing = self.drawing
        text.write((drawing or layer).description, 12, "muted", leading=1.42)
        text.skip(10)
        text.equation((drawing or layer).equation, 14)
        text.skip(10)
        if drawing is None:
            return text.bottom
        metrics = list(drawing.metrics)
        if drawing.seconds is not None:
            metrics.append((layer.timed_step or "time", milliseconds(drawing.seconds)))
        text.metrics(metrics, 16, 2)
        if drawing.view_rect.angle and self._picture:  # The canvas cannot turn, so a turned view is shown here.
            if painter:
                _paint_turned(painter, drawing, self._picture, top=text.bottom)
            text.skip(_TURNED_HEIGHT)
        return text.bottom


def _paint_turned(painter: QPainter, drawing: Drawing, picture: Picture, *, top: float) -> None:
    width, height = drawing.view_rect.extent
    paint_scene(
        painter,
        QRectF(0, top, _TURNED_HEIGHT * width / height, _TURNED_HEIGHT),
        picture,
        view_rect=drawing.view_rect,
        overlays=[(Overlay.of(drawing), 1.0)],
        weight=0.7,
        rounding=(6, theme.colour("panel")),
    )


class StageColumn(QWidget):
    """The caption, legend and verdict of the layer that was switched on last."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self.caption = Caption()
        self.details = LayerDetails(selection)
        self.verdict = label(wrap=True)
        self._layout = column(self.caption, self.details, self.verdict, None, spacing=8)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self.setLayout(self._layout)
        selection.changed.connect(self._refresh)
        selection.drawings_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        name = self._selection.latest
        drawings = self._selection.drawings
        drawing = None
        if name and drawings:
            drawing = drawings.drawing(name, self._selection.styles[name].variant)
        self.caption.show_stage(name, drawing, drawings.traced.picture if drawings else None)
        self.details.setVisible(name is not None)
        if name:
            self.details.show_layer(name)
        self._show_verdict(drawing.verdict if drawing else None)
        self._layout.activate()  # Left to the scroll area, the parts would overlap for a moment.

    def _show_verdict(self, verdict: Verdict | None) -> None:
        self.verdict.setVisible(verdict is not None)
        if verdict:
            self.verdict.setText(f"{verdict.text}.")
            set_role(self.verdict, "danger" if verdict.wrong else "good")
