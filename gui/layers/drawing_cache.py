"""Every layer of one traced face, each drawn when it is first asked for and then kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from faceloupe.gui.layers.diagnosis import Diagnosis, diagnose, why_absent
from faceloupe.gui.layers.graph import Node, Role, pipeline_graph
from faceloupe.gui.layers.layer import Group, TracedFace
from faceloupe.gui.layers.painting.drawing import FAINT, Drawing
from faceloupe.gui.layers.painting.raster import Raster
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.layers.stages.finder import NETWORK_LAYERS

THUMBNAIL_WIDTH = 112
THUMBNAIL_HEIGHT = 52


@dataclass(frozen=True)
class LayerStyle:
    """How one layer is shown."""

    opacity: float = 1.0
    variant: str = ""


# The edge set, the PCA's axis, the strength of symmetry and the cascades' points, faint enough to label under.
MAIN_OVERLAYS = dict.fromkeys(("edges", "pca", "mirror", "votes"), LayerStyle(variant=FAINT))


class DrawingCache:
    """The drawings of one traced face, by layer and variant. A worker thread makes it, and the UI thread reads it."""

    def __init__(self, traced: TracedFace) -> None:
        self.traced = traced
        self.thumbnails: dict[str, QImage] | None = None  # until `make_thumbnails` has drawn every stage
        self._drawings: dict[tuple[str, str], Drawing | None] = {}
        # One attribute, so that another thread never sees one half changed without the other.
        self._last_overlay: tuple[Mapping[str, LayerStyle], Overlay] = {}, Overlay()

    @cached_property
    def graph(self) -> list[Node]:
        """The parts of the pipeline as they ran."""
        return pipeline_graph(self.traced)

    @cached_property
    def order(self) -> list[str]:
        """The layers of the parts that this run's method has, in the order in which they run."""
        names = [name for node in self.graph for name, layer in LAYERS.items() if layer.group is node.group]
        return [name for name in names if self.traced.trace.finding or name not in NETWORK_LAYERS]

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """What happened to this face."""
        return diagnose(self.traced)

    def drawing(self, name: str, variant: str = "") -> Drawing | None:
        """A layer's drawing, with the verdict on its stage; None if the stage did not run."""
        key = name, variant
        if key not in self._drawings:
            self._drawings[key] = self._draw(name, variant)
        return self._drawings[key]

    def stages(self, only: Mapping[str, LayerStyle] | None = None) -> dict[str, Drawing]:
        """The drawing of each stage that ran, in order, or of `only` these."""
        styles = dict.fromkeys(LAYERS, LayerStyle()) if only is None else only
        drawings = {name: self.drawing(name, styles[name].variant) for name in self.order if name in styles}
        return {name: drawing for name, drawing in drawings.items() if drawing}

    def overlay(self, styles: Mapping[str, LayerStyle]) -> Overlay:
        """These layers together. The latest overlay is kept, so a worker can prepare it for the UI thread."""
        last_styles, overlay = self._last_overlay
        if styles != last_styles:
            drawings = self.stages(styles)
            overlay = Overlay([(drawing, styles[name].opacity) for name, drawing in drawings.items()])
            self._last_overlay = dict(styles), overlay
        return overlay

    def make_thumbnails(self, pixel_ratio: float) -> None:
        """Fill `thumbnails`, for a screen of this pixel ratio."""
        stages = self.stages()
        self.thumbnails = {name: self._thumbnail(drawing, pixel_ratio) for name, drawing in stages.items()}

    def is_aside(self, name: str) -> bool:
        """Whether a layer's stage ran without feeding the answer."""
        return any(node.group is LAYERS[name].group and node.role is Role.ASIDE for node in self.graph)

    def remark(self, name: str) -> str:
        """Why a layer has no drawing, or else that its stage feeds nothing or that its guess was refused."""
        if self.drawing(name) is None:
            return why_absent(self.traced, name)
        remarks = ["This stage does not feed the answer."] if self.is_aside(name) else []
        symmetry = self.traced.symmetry
        if LAYERS[name].group is Group.SYMMETRY and symmetry and symmetry.problem:
            remarks.append(symmetry.problem)
        return " ".join(remarks)

    def _draw(self, name: str, variant: str) -> Drawing | None:
        layer = LAYERS[name]
        drawing = layer.draw(self.traced, variant)
        if drawing is None:
            return None
        for primitive in drawing.primitives:
            if isinstance(primitive, Raster):
                primitive.clear_outside(self.traced.picture.size)
        return replace(
            drawing,
            verdict=self.traced.verdicts.get(name),
            description=drawing.description or layer.description,
            equation=drawing.equation or layer.equation,
        )

    def _thumbnail(self, drawing: Drawing, pixel_ratio: float) -> QImage:
        image = blank_image(THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT, pixel_ratio)
        with QPainter(image) as painter:
            paint_scene(
                painter,
                QRectF(0, 0, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT),
                self.traced.picture,
                view_rect=drawing.view_rect.filling(THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT),
                overlays=[(Overlay.of(drawing), 1.0)],
                weight=0.5,
                words=False,
            )
        return image
