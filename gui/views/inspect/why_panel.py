"""The Why tab: what happened to the face, the gates that it met, and its error after each stage."""

from typing import NamedTuple

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QCheckBox, QLayout, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.painting.scene import Overlay, paint_scene
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import ActionRegistry
from faceloupe.gui.widgets.canvas.text import font
from faceloupe.gui.widgets.common import button, column, label, plain_tip, row, set_role

_ROW_HEIGHT = 20
_CLOSE_UP_HEIGHT = 112
_HINT = "Click any face or place in the image to follow it through the gates."


class Check(NamedTuple):
    """One line of a `CheckList`."""

    stage: str
    title: str
    reading: str
    text: str
    passed: bool


class CheckList(QWidget):
    """Lines that each have a tick or a cross, a title and a reading. A click picks the line's stage."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self.checks: list[Check] = []
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMouseTracking(True)

    def show_checks(self, checks: list[Check]) -> None:
        """Replace the lines."""
        self.checks = checks
        self.setFixedHeight(_ROW_HEIGHT * len(checks))
        self.update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        check = self._check_under(event)
        self.setToolTip(plain_tip(f"{check.text}.") if check else "")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        check = self._check_under(event)
        if check:
            self._selection.picked.emit(check.stage)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            for index, check in enumerate(self.checks):
                self._paint_line(painter, QRectF(0, index * _ROW_HEIGHT, self.width(), _ROW_HEIGHT), check)

    def _check_under(self, event: QMouseEvent) -> Check | None:
        position = event.position().toPoint()
        return self.checks[position.y() // _ROW_HEIGHT] if self.rect().contains(position) else None

    def _paint_line(self, painter: QPainter, line: QRectF, check: Check) -> None:
        on = check.stage in self._selection.on
        colour = theme.colour("good" if check.passed else "danger")
        icon = "check-circle-outline" if check.passed else "close-circle"
        theme.draw_icon(painter, QRectF(0, line.top() + 3, 14, 14).toRect(), icon, colour)
        painter.setFont(font(12, QFont.Weight.DemiBold if on else QFont.Weight.Normal))
        painter.setPen(theme.colour("text" if on else "muted"))
        painter.drawText(line.adjusted(20, 0, 0, 0), Qt.AlignmentFlag.AlignVCenter, check.title)
        painter.setPen(colour)
        painter.drawText(line, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, check.reading)


class CloseUp(QWidget):
    """The face under the layer that shows the cause, since in a crowd it may be a few pixels on the canvas."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self.setFixedHeight(_CLOSE_UP_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        overview = self._selection.overview
        if overview is None:
            return
        traced = overview.traced
        drawing = overview.drawing(
            "landmarks" if traced.truth and traced.answer else overview.diagnosis.stage or "landmarks"
        )
        with QPainter(self) as painter:
            paint_scene(
                painter,
                QRectF(self.rect()),
                traced.picture,
                view_rect=traced.around_face(0.3),
                overlays=[(Overlay.of(drawing), 0.75)] if drawing else [],
                weight=0.6,
                words=False,
                rounding=(6, theme.colour("panel")),
            )


class WhyPanel(QWidget):
    """The diagnosis of the selection's overview in full, over the readings that it rests on."""

    def __init__(self, selection: LayerSelection, actions: ActionRegistry) -> None:
        super().__init__()
        self._selection = selection
        self.diagnosis = label(wrap=True)
        self.gates = CheckList(selection)
        self.errors = CheckList(selection)
        self.from_label = QCheckBox("Run from my label")
        self.from_label.setToolTip("Skip the finder, to see what the later stages make of this face")
        self.from_label.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.from_label.clicked.connect(actions["from_label"].trigger)
        self.next_mistake = button("Next mistake", actions["next_mistake"].trigger)
        self._actions = actions
        self._gates_heading = label("GATES", "heading")
        self._errors_heading = label("ERROR AFTER EACH STAGE", "heading")
        self._layout = column(
            CloseUp(selection),
            self.diagnosis,
            self._gates_heading,
            self.gates,
            row(self.from_label, None, self.next_mistake),
            self._errors_heading,
            self.errors,
            label(_HINT, "muted", wrap=True),
            None,
            spacing=7,
        )
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetMinimumSize)
        self.setLayout(self._layout)
        selection.overview_changed.connect(self._refresh)
        selection.changed.connect(self.update)
        self._refresh()

    def _refresh(self) -> None:
        overview = self._selection.overview
        text, role, _ = overview.diagnosis if overview else ("", "muted", None)
        self.diagnosis.setText(text)
        set_role(self.diagnosis, role)
        gates = overview.traced.passage.gates if overview else ()
        self.gates.show_checks([Check(gate.stage, gate.title, gate.reading, gate.text, gate.passed) for gate in gates])
        self.errors.show_checks(_error_checks(overview) if overview else [])
        self._gates_heading.setVisible(bool(gates))
        self._errors_heading.setVisible(bool(self.errors.checks))
        self.from_label.setChecked(self._actions["from_label"].isChecked())
        self.from_label.setEnabled(bool(overview and overview.traced.trace.model_identity))
        missed, false = (overview.traced.mistakes.missed, overview.traced.mistakes.false) if overview else ([], [])
        self.next_mistake.setEnabled(bool(missed or false))
        self.next_mistake.setToolTip(f"{counted(len(missed), 'missed label')}, {counted(len(false), 'false face')}")
        self._layout.activate()  # Left to the scroll area, the parts would overlap for a moment.
        self.update()


def _error_checks(overview: DrawingCache) -> list[Check]:
    """The verdicts on the stages that placed points, in the order in which they ran."""
    gate = overview.traced.passage.dropped_by
    checks = []
    for name in overview.order:
        verdict = overview.traced.verdicts.get(name)
        if verdict and not (gate and gate.stage == name):
            title = LAYERS[name].title + (" (not used)" if overview.is_aside(name) else "")
            checks.append(Check(name, title, verdict.brief, verdict.text, not verdict.wrong))
    return checks
