"""Which layers are on and how they look. The panel, the strip and the canvas all follow one of these."""

from collections.abc import Iterable
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from faceloupe.gui.layers.drawing_cache import DrawingCache, LayerStyle
from faceloupe.gui.layers.stages import LAYERS


class LayerSelection(QObject):
    """`study` is what the legends are of. `overview` is the latest study that has its thumbnails, which come later."""

    changed = Signal()
    drawings_changed = Signal()
    overviewed = Signal()
    picked = Signal(str)  # a stage, by a click on its thumbnail or by key

    def __init__(self, parent: QObject, on: Iterable[str] = ()) -> None:
        super().__init__(parent)
        self.drawings: DrawingCache | None = None
        self.overview: DrawingCache | None = None
        self.looks = dict.fromkeys(LAYERS, LayerStyle())
        self.on = [name for name in on if name in LAYERS]  # the latest last

    @property
    def shown(self) -> dict[str, LayerStyle]:
        """The looks of the layers that are on."""
        return {name: self.looks[name] for name in self.on}

    def set_study(self, study: DrawingCache | None) -> None:
        if study is not self.drawings:
            self.drawings = study
            self.drawings_changed.emit()
        if study is None or study.thumbnails is not None:
            self.set_overview(study)

    def set_overview(self, study: DrawingCache | None) -> None:
        if study is not self.overview:
            self.overview = study
            self.overviewed.emit()

    def switch(self, name: str, on: bool) -> None:
        """Turn one layer on or off, leaving the others."""
        self.on = [other for other in self.on if other != name] + [name] * on
        self.changed.emit()

    def show_only(self, names: Iterable[str]) -> None:
        self.on = list(names)
        self.changed.emit()

    def set_opacity(self, name: str, opacity: float) -> None:
        self.looks[name] = replace(self.looks[name], opacity=opacity)
        self.changed.emit()

    def set_variant(self, name: str, variant: str) -> None:
        self.looks[name] = replace(self.looks[name], variant=variant)
        self.changed.emit()
