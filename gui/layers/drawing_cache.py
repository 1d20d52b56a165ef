"""Every layer of one traced face, each drawn when it is first asked for and then kept."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from faceloupe.core.detection.settings import Method
from faceloupe.core.evaluation.stage_errors import FINAL_STAGE, first_wrong_stage, why_not_found
from faceloupe.gui.layers.layer import Group, TracedFace
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene
from faceloupe.gui.layers.stages import LAYERS

THUMBNAIL_WIDTH = 112
THUMBNAIL_HEIGHT = 62

_SKIPPED_GROUP = {Method.CASCADE: Group.SYMMETRY, Method.SYMMETRY: Group.CASCADE}


@dataclass(frozen=True)
class LayerStyle:
    """How one layer is shown."""

    opacity: float = 1.0
    variant: str = ""


class DrawingCache:
    """The drawings of one traced face, by layer and variant. A worker thread makes it, and the UI thread reads it."""

    def __init__(self, traced: TracedFace) -> None:
        self.traced = traced
        self.thumbnails: dict[str, QImage] | None = None  # until `make_thumbnails` has drawn every stage
        self._drawings: dict[tuple[str, str], Drawing | None] = {}
        # One attribute, so that another thread never sees one half changed without the other.
        self._last_overlay: tuple[Mapping[str, LayerStyle], Overlay] = {}, Overlay()

    def drawing(self, name: str, variant: str = "") -> Drawing | None:
        """A layer's drawing, with the verdict on its stage; None if the stage did not run."""
        key = name, variant
        if key not in self._drawings:
            drawing = LAYERS[name].draw(self.traced, variant)
            if drawing:
                drawing = replace(drawing, verdict=self.traced.verdicts.get(name))
            self._drawings[key] = drawing
        return self._drawings[key]

    def stages(self, only: Mapping[str, LayerStyle] | None = None) -> dict[str, Drawing]:
        """The drawing of each stage that ran, in order, or of `only` these."""
        styles = dict.fromkeys(LAYERS, LayerStyle()) if only is None else only
        drawings = {name: self.drawing(name, styles[name].variant) for name in LAYERS if name in styles}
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

    def why_refused(self, name: str) -> str:
        """Why the symmetry method refused the guess that one of its layers shows; empty if it did not."""
        return self._symmetry_problem if LAYERS[name].group is Group.SYMMETRY else ""

    def why_absent(self, name: str) -> str:
        """Why a layer has no drawing."""
        trace = self.traced.trace
        method = trace.settings.method
        group = LAYERS[name].group
        skipped = group is _SKIPPED_GROUP.get(method)
        rests_on_symmetry = group is Group.SYMMETRY or not trace.candidates
        if not skipped and rests_on_symmetry and self._symmetry_problem:
            return self._symmetry_problem
        if skipped or self.traced.face:
            return f"The {method} method does not run this stage."
        return why_not_found(trace)

    def first_wrong(self) -> str | None:
        """The layer of the first stage that a confirmed label shows to be wrong."""
        return first_wrong_stage(self.traced.verdicts, self.traced.trace.settings.method)

    def diagnosis(self) -> tuple[str, str]:
        """What happened to this face in a sentence, and the theme's role for it: good, warning, danger or muted."""
        traced = self.traced
        name = self.first_wrong()
        if name:
            text = f"First to go wrong: {LAYERS[name].title}. {traced.verdicts[name].text}."
            if traced.face and not traced.verdicts[FINAL_STAGE].wrong:
                return f"{text} The final answer is still right.", "warning"
            return text, "danger"
        if traced.face is None:
            return self.why_absent(FINAL_STAGE), "danger"
        if traced.label is None:
            return "Confirm this face in Label to see the error after each stage.", "muted"
        return "Every stage agrees with the confirmed label.", "good"

    @property
    def _symmetry_problem(self) -> str:
        symmetry = self.traced.symmetry
        return symmetry.problem if symmetry and symmetry.problem else ""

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
