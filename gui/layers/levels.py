"""What the layers of the wavelet decomposition share."""

from faceloupe.core.detection.symmetry.result import Gradients, Level
from faceloupe.gui.layers.painting.primitives import outline
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.layers.traced_face import TracedFace

TRANSFORM = "the wavelet transform"


def named_levels(gradients: Gradients) -> dict[str, Level]:
    """The levels by name, the coarse one first."""
    return {f"Level {level.number}": level for level in reversed(gradients.levels)}


def level_size(level: Level) -> str:
    """As in "64 × 48"."""
    return "{1} × {0}".format(*level.gradient.shape)


def working_shot(subject: TracedFace) -> ViewRect:
    """The part of the image that the symmetry method worked on."""
    assert subject.symmetry and subject.symmetry.gradients
    gradients = subject.symmetry.gradients
    return ViewRect.around(outline(gradients.to_image, gradients.picture.shape).clip(*subject.whole_image.span))
