"""The right-hand column: the selected face, its loupes, and how the image is displayed."""

from dataclasses import fields

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QScrollArea, QSlider, QWidget

from faceloupe.gui.views.label.edit_controller import EditController
from faceloupe.gui.views.label.loupes import Loupes
from faceloupe.gui.widgets.actions import ActionRegistry
from faceloupe.gui.widgets.canvas.picture import Tone
from faceloupe.gui.widgets.common import ElidedLabel, Section, button, column, frame, label, row, set_role

MARGIN = 10
LOUPES_SHARE = 0.58  # of the column's height, at most


class ToneSliders(QWidget):
    """Brightness, contrast and gamma. They change what is shown, never what is predicted or saved."""

    changed = Signal(object)  # a Tone

    def __init__(self) -> None:
        super().__init__()
        self.sliders: dict[str, QSlider] = {}
        grid = QGridLayout(self)
        grid.setContentsMargins(4, 0, 0, 4)
        for index, field in enumerate(fields(Tone)):
            slider = self.sliders[field.name] = QSlider(Qt.Orientation.Horizontal)
            slider.setRange(-50, 50)
            slider.setAccessibleName(field.name)
            slider.valueChanged.connect(self._emit)
            grid.addWidget(label(field.name.capitalize()), index, 0)
            grid.addWidget(slider, index, 1)
        self._reset = button("Reset", self.reset)
        self._reset.setEnabled(False)
        grid.addLayout(row(None, self._reset), len(self.sliders), 1)

    def reset(self) -> None:
        for slider in self.sliders.values():
            slider.setValue(0)

    def _emit(self) -> None:
        values = [slider.value() / slider.maximum() for slider in self.sliders.values()]
        self._reset.setEnabled(any(values))
        self.changed.emit(Tone(*values))


class FacePanel(QFrame):
    """The loupes and the main button stay in sight; the sections under them scroll."""

    def __init__(self, pointer: EditController, commands: ActionRegistry) -> None:
        super().__init__()
        self._pointer, self._commands = pointer, commands
        self.setProperty("role", "panel")
        self.setMinimumWidth(270)
        self.title, self.state = label(role="strong"), ElidedLabel("muted")
        self._steps = [commands.button("previous_face"), commands.button("next_face")]
        self.loupes = Loupes(pointer)
        self.confirm = button("", commands["confirm"].trigger, primary=True, icon="check")
        self.tone = ToneSliders()
        self.sections = column(Section("Display", self.tone, expanded=False), None, margins=(MARGIN - 2, 0, MARGIN, 6))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(frame("panel", self.sections))
        heading = row(self.title, self.state, *self._steps, margins=(2, 0, 0, 0))
        heading.setStretch(1, 1)
        self.title.setFixedHeight(30)
        buttons = row(self.confirm, commands.toolbar("Face"))
        buttons.setStretch(0, 1)
        top = column(heading, self.loupes, buttons, margins=(MARGIN, 4, MARGIN, 0), spacing=7)
        self.setLayout(column(top, scroll, spacing=8))
        pointer.changed.connect(self._follow)
        pointer.session.navigation.picture_changed.connect(self._follow)
        commands.keys_changed.connect(self._follow)
        self._follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        square = self.loupes.height_for(self.width() - 2 * MARGIN)
        self.loupes.setMaximumHeight(min(square, round(LOUPES_SHARE * self.height())))

    def _follow(self) -> None:
        pointer, face, count = self._pointer, self._pointer.face, len(self._pointer.faces)
        self.title.setText(f"Face {pointer.face_index + 1} of {count}" if count > 1 else "Face")
        prediction = pointer.session.selection.prediction
        if face is None:
            self.state.clear()
        elif face.confirmed:
            self.state.setText("confirmed")
        else:
            self.state.setText(
                f"{prediction.confidence:.0%} sure" if prediction and not face.moved.any() else "not confirmed"
            )
        set_role(self.state, "good" if face and face.confirmed else "muted")
        for step in self._steps:
            step.setVisible(count > 1)
        verb = "Place" if pointer.placing else "Next" if face and face.confirmed else "Confirm"
        self.confirm.setText(f"{verb}  ·  {self._commands.key_for('confirm')}")
        self.confirm.setEnabled(bool(face or pointer.placing))
