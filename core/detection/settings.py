"""The settings of a run of the pipeline."""

from dataclasses import dataclass, field
from enum import StrEnum

from faceloupe.core.detection.symmetry.settings import SymmetrySettings


class Method(StrEnum):
    """Which stages of the pipeline run."""

    AUTO = "auto"  # the finder, the landmark cascades and refinement
    SYMMETRY = "symmetry"  # the symmetry paper's method alone, which needs no model
    CASCADE = "cascade"  # the finder and the cascade paper's method


class Strategy(StrEnum):
    """How the answers of a landmark's horizontal sub-classifiers become one."""

    FIRST_HIT = "first-hit"
    WEIGHTED = "weighted"


@dataclass(frozen=True)
class Settings:
    """The pipeline's settings. They are hashable, so that a stage's result can be kept while they stay the same."""

    method: Method = Method.AUTO
    strategy: Strategy = Strategy.FIRST_HIT
    vote_radius: float = 0.08  # eye distances; the radius of the cascade paper's eq. 1
    symmetry: SymmetrySettings = field(default_factory=SymmetrySettings)
