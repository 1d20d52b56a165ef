"""What the layers of the wavelet decomposition share."""

from core.symmetry.result import Gradients, Level
from gui.layers.marks import outline
from gui.layers.shot import Shot
from gui.layers.subject import Subject

TRANSFORM = "the wavelet transform"


def named_levels(gradients: Gradients) -> dict[str, Level]:
    """The levels by name, the coarse one first."""
    return {f"Level {level.number}": level for level in reversed(gradients.levels)}


def level_size(level: Level) -> str:
    """As in "64 × 48"."""
    return "{1} × {0}".format(*level.gradient.shape)


def working_shot(subject: Subject) -> Shot:
    """The part of the image that the symmetry method worked on."""
    assert subject.symmetry and subject.symmetry.gradients
    gradients = subject.symmetry.gradients
    return Shot.around(outline(gradients.to_image, gradients.picture.shape).clip(*subject.whole.span))
