"""Every layer of one subject, each made when it is first asked for and then kept."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from faceloupe.core.base.wording import counted
from faceloupe.core.detection.settings import Method
from faceloupe.gui.layers.layer import Group
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay, blank_image, paint_scene
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.layers.traced_face import TracedFace

THUMBNAIL = 112, 62  # width, height


@dataclass(frozen=True)
class LayerStyle:
    """How one layer is shown."""

    opacity: float = 1.0
    variant: str = ""


class DrawingCache:
    """Made on a worker thread, then read on the UI thread."""

    def __init__(self, subject: TracedFace) -> None:
        self.traced = subject
        self.thumbnails: dict[str, QImage] | None = None  # until every stage has been drawn
        self._drawings: dict[tuple[str, str], Drawing | None] = {}
        self._last_overlay: tuple[Mapping[str, LayerStyle], Overlay] = {}, Overlay()

    def drawing(self, name: str, variant: str = "") -> Drawing | None:
        """A layer's drawing; None if its stage did not run."""
        if (name, variant) not in self._drawings:
            self._drawings[name, variant] = LAYERS[name].draw(self.traced, variant)
        return self._drawings[name, variant]

    def stages(self, only: Mapping[str, LayerStyle] | None = None) -> dict[str, Drawing]:
        """The drawing of each stage that ran, in order, or of `only` these."""
        looks = dict.fromkeys(LAYERS, LayerStyle()) if only is None else only
        return {name: d for name in LAYERS if name in looks and (d := self.drawing(name, looks[name].variant))}

    def overlay(self, looks: Mapping[str, LayerStyle]) -> Overlay:
        """These layers together."""
        last, overlay = self._last_overlay
        if looks != last:
            overlay = Overlay([(drawing, looks[name].opacity) for name, drawing in self.stages(looks).items()])
            self._last_overlay = dict(looks), overlay
        return overlay

    def make_thumbnails(self, ratio: float) -> None:
        """Fill `thumbnails`, for a screen of this pixel ratio."""
        thumbnails = {}
        for name, drawing in self.stages().items():
            image, overlays = blank_image(*THUMBNAIL, ratio), [(Overlay([(drawing, 1.0)]), 1.0)]
            with QPainter(image) as painter:
                area, picture = QRectF(0, 0, *THUMBNAIL), self.traced.picture
                paint_scene(
                    painter, area, picture, drawing.view_rect.filling(*THUMBNAIL), overlays, weight=0.5, words=False
                )
            thumbnails[name] = image
        self.thumbnails = thumbnails

    def doubt(self, name: str) -> str:
        """Why the symmetry method refused the guess that one of its layers shows; empty if it did not."""
        symmetry = self.traced.symmetry
        return (symmetry.problem or "") if symmetry and LAYERS[name].group is Group.SYMMETRY else ""

    def why_absent(self, name: str) -> str:
        """Why a layer has no drawing."""
        subject, group = self.traced, LAYERS[name].group
        method, found = subject.trace.settings.method, subject.trace.candidates
        skipped = (group, method) in ((Group.SYMMETRY, Method.CASCADE), (Group.CASCADE, Method.SYMMETRY))
        if not skipped and subject.symmetry and subject.symmetry.problem and (group is Group.SYMMETRY or not found):
            return subject.symmetry.problem
        if skipped or subject.face:
            return f"The {method} method does not run this stage."
        if subject.trace.faces or not found:
            return "This face was not found."
        if not len(found.scores):
            return "No face was found: the finder accepted no window."
        return (
            f"No face was found: the best of {counted(len(found.scores), 'candidate')} scored {found.scores.max():.2f}."
        )

    def first_wrong(self) -> str | None:
        """The first stage that a confirmed label shows to be wrong, looking first at those that decide the answer."""
        deciding = Group.SYMMETRY if self.traced.trace.settings.method is Method.SYMMETRY else Group.CASCADE
        for group in (deciding, Group.RESULT, Group.SYMMETRY):
            if name := self._first_wrong(name for name, layer in LAYERS.items() if layer.group is group):
                return name
        return None

    def diagnosis(self) -> tuple[str, str]:
        """What happened to this face in a sentence, and its tone: good, warning, danger or muted."""
        subject, name = self.traced, self.first_wrong()
        if name and (drawing := self.drawing(name)) and drawing.verdict:
            text = f"First to go wrong: {LAYERS[name].title}. {drawing.verdict.text}."
            if subject.face and not self._first_wrong(n for n in LAYERS if LAYERS[n].group is Group.RESULT):
                return f"{text} The final answer is still right.", "warning"
            return text, "danger"
        if subject.face is None:
            return self.why_absent(next(reversed(LAYERS))), "danger"
        if subject.truth is None:
            return "Confirm this face in Label to see the error after each stage.", "muted"
        return "Every stage agrees with the confirmed label.", "good"

    def _first_wrong(self, names: Iterable[str]) -> str | None:
        verdicts = ((name, drawing.verdict) for name in names if (drawing := self.drawing(name)))
        return next((name for name, verdict in verdicts if verdict and verdict.wrong), None)
