"""Which layers are on and how they are shown. The panel, the strip and the canvas all follow one such selection."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from faceloupe.gui.layers.drawing_cache import MAIN_OVERLAYS, DrawingCache, LayerStyle
from faceloupe.gui.layers.painting.drawing import FAINT
from faceloupe.gui.layers.stages import LAYERS


class LayerSelection(QObject):
    """The layers that are on, each layer's style, and the drawings of the face that they show."""

    changed = Signal()  # `on` or `styles`
    drawings_changed = Signal()
    overview_changed = Signal()
    picked = Signal(str)  # a stage, by a click on its thumbnail or by key

    def __init__(self, parent: QObject, on: Iterable[str] = ()) -> None:
        super().__init__(parent)
        self.on = [name for name in on if name in LAYERS]  # the latest last
        self.styles = dict.fromkeys(LAYERS, LayerStyle())
        if self.shows_main_overlays:
            self.styles |= MAIN_OVERLAYS
        self.drawings: DrawingCache | None = None
        self.overview: DrawingCache | None = None  # the latest drawings that have their thumbnails, which come later

    @property
    def shown(self) -> dict[str, LayerStyle]:
        """The styles of the layers that are on."""
        return {name: self.styles[name] for name in self.on}

    @property
    def latest(self) -> str | None:
        """The layer that was switched on last."""
        return self.on[-1] if self.on else None

    @property
    def shows_main_overlays(self) -> bool:
        """Whether the four main overlays are on, and no other layer."""
        return set(self.on) == set(MAIN_OVERLAYS)

    def toggle_main_overlays(self) -> None:
        """Show the four main overlays alone or, if they are showing, no layer."""
        self.styles |= MAIN_OVERLAYS
        self.show_only([] if self.shows_main_overlays else MAIN_OVERLAYS)

    def show_alone(self, name: str) -> None:
        """Show one layer alone, and in full if it was drawn faintly."""
        if self.styles[name].variant == FAINT:
            self.styles[name] = replace(self.styles[name], variant="")
        self.show_only([name])

    def set_drawings(self, drawings: DrawingCache | None) -> None:
        """Show another face or another run. If it has its thumbnails already, it is the overview too."""
        if drawings is not self.drawings:
            self.drawings = drawings
            self.drawings_changed.emit()
        if drawings is None or drawings.thumbnails is not None:
            self.set_overview(drawings)

    def set_overview(self, drawings: DrawingCache | None) -> None:
        """Show these drawings' thumbnails and verdicts."""
        if drawings is not self.overview:
            self.overview = drawings
            self.overview_changed.emit()

    def switch(self, name: str, on: bool) -> None:
        """Turn one layer on or off, leaving the others."""
        self.on = [other for other in self.on if other != name]
        if on:
            self.on.append(name)
        self.changed.emit()

    def show_only(self, names: Iterable[str]) -> None:
        """Turn these layers on, and all others off."""
        self.on = list(names)
        self.changed.emit()

    def set_opacity(self, name: str, opacity: float) -> None:
        """Set a layer's opacity, from 0 to 1."""
        self.styles[name] = replace(self.styles[name], opacity=opacity)
        self.changed.emit()

    def set_variant(self, name: str, variant: str) -> None:
        """Choose among a layer's variants."""
        self.styles[name] = replace(self.styles[name], variant=variant)
        self.changed.emit()
