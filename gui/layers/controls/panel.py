"""The list of layers, each with its switch, its opacity and its legend."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QWidget

from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.painting.legend import Legend
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets.common import column, label, row


class LayerDetails(QWidget):
    """A layer's variants and legend, with why it has nothing to show or why its answer was refused."""

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self._choice, self._name = choice, ""
        self.variants, self.legend, self.absence = QComboBox(), Legend(), label(role="muted", wrap=True)
        self.variants.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.variants.setMaxVisibleItems(20)
        self.variants.textActivated.connect(lambda variant: choice.set_variant(self._name, variant))
        self.setLayout(column(self.variants, self.legend, self.absence))

    def describe(self, name: str) -> None:
        """Show this layer as it is in the choice's study."""
        self._name, study, variant = name, self._choice.drawings, self._choice.looks[name].variant
        drawing = study.drawing(name, variant) if study else None
        variants = list(drawing.variants) if drawing else []
        if variants != [self.variants.itemText(index) for index in range(self.variants.count())]:
            self.variants.clear()
            self.variants.addItems(variants)
        self.variants.setCurrentIndex(variants.index(variant) if variant in variants else 0)
        self.variants.setVisible(len(variants) > 1)
        self.legend.show_entries(drawing.legend if drawing else ())
        self.absence.setText((study.doubt(name) if drawing else study.why_absent(name)) if study else "")
        self.absence.setVisible(bool(self.absence.text()))


class LayerRow(QWidget):
    """One layer. Its opacity and legend appear while it is on."""

    def __init__(self, choice: LayerSelection, name: str) -> None:
        super().__init__()
        self._choice, self._name = choice, name
        self.switch = QCheckBox(LAYERS[name].title)
        self.switch.setToolTip(f"<p>{LAYERS[name].description}</p>")
        self.switch.clicked.connect(lambda on: choice.switch(name, on))
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.setToolTip("Opacity")
        self.opacity.setAccessibleName(f"Opacity of {LAYERS[name].title}")
        self.opacity.setFixedWidth(72)
        self.opacity.valueChanged.connect(lambda percent: choice.set_opacity(name, percent / 100))
        self.details = LayerDetails(choice)
        self.details.setContentsMargins(22, 2, 0, 6)
        for control in (self.switch, self.opacity):
            control.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setLayout(column(row(self.switch, None, self.opacity), self.details, spacing=2))

    def refresh(self) -> None:
        """Follow the choice."""
        on = self._name in self._choice.on
        self.switch.setChecked(on)
        self.opacity.setVisible(on)
        self.details.setVisible(on)
        if on:
            with QSignalBlocker(self.opacity):
                self.opacity.setValue(round(100 * self._choice.looks[self._name].opacity))
            # While the next image is being traced the old legend stays, so that the column does not jump.
            if self._choice.drawings or not self.details.legend.entries:
                self.details.describe(self._name)


class LayersPanel(QWidget):
    """Every layer, under its group's heading."""

    def __init__(self, choice: LayerSelection) -> None:
        super().__init__()
        self.rows = {name: LayerRow(choice, name) for name in LAYERS}
        layout, group = column(spacing=4), None
        for name, layer in LAYERS.items():
            if layer.group is not group:
                layout.addSpacing(6 if group else 0)
                layout.addWidget(label(group := layer.group, "muted"))
            layout.addWidget(self.rows[name])
        self.setLayout(layout)
        choice.changed.connect(self._refresh)
        choice.drawings_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for each in self.rows.values():
            each.refresh()
