"""The list of layers, each with its switch, its opacity and its legend."""

from itertools import groupby

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QSlider, QWidget

from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.painting.legend import Legend
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.widgets.common import column, label, row


class LayerDetails(QWidget):
    """A layer's variants and legend, with why it has nothing to show or why its answer was refused."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self._selection = selection
        self._name = ""
        self.variants = QComboBox()
        self.variants.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.variants.setMaxVisibleItems(20)
        self.variants.textActivated.connect(lambda variant: selection.set_variant(self._name, variant))
        self.legend = Legend()
        self.remark = label(role="muted", wrap=True)
        self.setLayout(column(self.variants, self.legend, self.remark))

    def show_layer(self, name: str) -> None:
        """Describe a layer as it is in the selection's drawings."""
        self._name = name
        drawings = self._selection.drawings
        variant = self._selection.styles[name].variant
        drawing = None
        remark = ""
        if drawings:
            drawing = drawings.drawing(name, variant)
            remark = drawings.remark(name)
        self._offer_variants(list(drawing.variants) if drawing else [], variant)
        self.legend.show_entries(drawing.legend if drawing else ())
        self.remark.setText(remark)
        self.remark.setVisible(bool(remark))

    def _offer_variants(self, variants: list[str], current: str) -> None:
        offered = [self.variants.itemText(index) for index in range(self.variants.count())]
        if variants != offered:
            self.variants.clear()
            self.variants.addItems(variants)
        self.variants.setCurrentIndex(variants.index(current) if current in variants else 0)
        self.variants.setVisible(len(variants) > 1)


class LayerRow(QWidget):
    """One layer's switch. Its opacity and details appear while it is on."""

    def __init__(self, selection: LayerSelection, name: str) -> None:
        super().__init__()
        self._selection = selection
        self._name = name
        layer = LAYERS[name]
        self.switch = QCheckBox(layer.title)
        self.switch.setToolTip(f"<p>{layer.description}</p>")
        self.switch.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.switch.clicked.connect(lambda on: selection.switch(name, on))
        self.opacity = QSlider(Qt.Orientation.Horizontal)
        self.opacity.setMaximum(100)
        self.opacity.setToolTip("Opacity")
        self.opacity.setAccessibleName(f"Opacity of {layer.title}")
        self.opacity.setFixedWidth(72)
        self.opacity.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.opacity.valueChanged.connect(lambda percent: selection.set_opacity(name, percent / 100))
        self.details = LayerDetails(selection)
        self.details.setContentsMargins(22, 2, 0, 6)
        self.setLayout(column(row(self.switch, None, self.opacity), self.details, spacing=2))

    def refresh(self) -> None:
        """Show the selection's state of this layer."""
        on = self._name in self._selection.on
        self.switch.setChecked(on)
        self.opacity.setVisible(on)
        self.details.setVisible(on)
        if not on:
            return
        style = self._selection.styles[self._name]
        with QSignalBlocker(self.opacity):
            self.opacity.setValue(round(100 * style.opacity))
        # While the next image is being traced the old legend stays, so that the column does not jump.
        if self._selection.drawings or not self.details.legend.entries:
            self.details.show_layer(self._name)


class LayersPanel(QWidget):
    """A row for every layer, under its group's heading."""

    def __init__(self, selection: LayerSelection) -> None:
        super().__init__()
        self.rows = {name: LayerRow(selection, name) for name in LAYERS}
        layout = column(spacing=4)
        for group, layers in groupby(LAYERS.values(), key=lambda layer: layer.group):
            layout.addSpacing(6 if layout.count() else 0)
            layout.addWidget(label(group, "muted"))
            for layer in layers:
                layout.addWidget(self.rows[layer.name])
        self.setLayout(layout)
        selection.changed.connect(self._refresh)
        selection.drawings_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        for layer_row in self.rows.values():
            layer_row.refresh()
