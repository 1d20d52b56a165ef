"""The right-hand column: the selected face, its loupes, and how the image is displayed."""

from dataclasses import fields

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSlider, QWidget

from faceloupe.core.labels.gestures import is_done
from faceloupe.gui.session import Context
from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.loupes import Loupes
from faceloupe.gui.views.panels.attributes import AttributePanel
from faceloupe.gui.widgets.canvas.picture import Tone
from faceloupe.gui.widgets.common import ElidedLabel, Section, button, column, container, label, row, set_role

MARGIN = 10
LOUPES_SHARE = 0.58  # of the column's height, at most


class ToneSliders(QWidget):
    """Sliders for brightness, contrast and gamma. They change what is shown, never what is predicted or saved."""

    changed = Signal(object)  # a Tone

    def __init__(self) -> None:
        super().__init__()
        self.sliders: dict[str, QSlider] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 0, 0, 4)
        for index, field in enumerate(fields(Tone)):
            slider = QSlider(Qt.Orientation.Horizontal)
            self.sliders[field.name] = slider
            slider.setRange(-50, 50)
            slider.setAccessibleName(field.name)
            slider.valueChanged.connect(self._emit)
            grid.addWidget(label(field.name.capitalize()), index, 0)
            grid.addWidget(slider, index, 1)
        self._reset = button("Reset", self.reset)
        self._reset.setEnabled(False)
        grid.addLayout(row(None, self._reset), len(self.sliders), 1)

    def reset(self) -> None:
        """Show the image as it is."""
        for slider in self.sliders.values():
            slider.setValue(0)

    def _emit(self) -> None:
        values = [slider.value() / slider.maximum() for slider in self.sliders.values()]
        self._reset.setEnabled(any(values))
        self.changed.emit(Tone(*values))


class FacePanel(QFrame):
    """The selected face's column. The loupes and the main button stay in sight; the sections under them scroll."""

    def __init__(self, controller: EditController, context: Context) -> None:
        super().__init__()
        self._controller = controller
        self._actions = actions = context.actions
        self.setProperty("role", "panel")
        self.setMinimumWidth(270)
        self.title = label(role="strong")
        self.title.setFixedHeight(30)
        self.state = ElidedLabel("muted")
        self._face_buttons = [actions.button("previous_face"), actions.button("next_face")]
        self.loupes = Loupes(controller)
        self.confirm = button("", actions["confirm"].trigger, primary=True, icon="check")
        self.tone = ToneSliders()
        display = Section("Display", self.tone, expanded=False)
        self.attributes = AttributePanel(context)
        self.sections = column(
            Section("Attributes", self.attributes), display, None, margins=(MARGIN - 2, 0, MARGIN, 6)
        )
        self._lay_out()
        controller.changed.connect(self._refresh)
        controller.session.navigation.picture_changed.connect(self._refresh)
        self.loupes.rebuilt.connect(self._size_loupes)
        actions.keys_changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_loupes()

    def _size_loupes(self) -> None:
        square = self.loupes.height_for(self.width() - 2 * MARGIN)
        self.loupes.setMaximumHeight(min(square, round(LOUPES_SHARE * self.height())))

    def _lay_out(self) -> None:
        heading = row(self.title, self.state, *self._face_buttons, margins=(2, 0, 0, 0))
        heading.setStretch(1, 1)
        buttons = row(self.confirm, self._actions.toolbar("Face"))
        buttons.setStretch(0, 1)
        top = column(heading, self.loupes, buttons, margins=(MARGIN, 4, MARGIN, 0), spacing=7)
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(container("panel", self.sections))
        self.setLayout(column(top, scroll, spacing=8))

    def _refresh(self) -> None:
        controller = self._controller
        face = controller.face
        count = len(controller.faces)
        confirmed = face is not None and is_done(face)
        self.title.setText(f"Face {controller.face_index + 1} of {count}" if count > 1 else "Face")
        self.state.setText(self._state_text())
        set_role(self.state, "good" if confirmed else "muted")
        for face_button in self._face_buttons:
            face_button.setVisible(count > 1)
        verb = "Next" if confirmed else "Confirm"
        if controller.new_face:
            verb = "Place"
        self.confirm.setText(f"{verb} · {self._actions.key_for('confirm')}")
        self.confirm.setEnabled(bool(face or controller.new_face))

    def _state_text(self) -> str:
        face = self._controller.face
        prediction = self._controller.session.selection.prediction
        if face is None:
            return ""
        if face.confirmed:
            return "confirmed" if is_done(face) else f"{face.todo.sum()} to do"
        if prediction and not face.moved.any():
            return f"{prediction.confidence:.0%} sure"
        return "not confirmed"
