"""What a run of the pipeline can be told."""

from dataclasses import dataclass, field
from enum import StrEnum

from faceloupe.core.detection.symmetry.settings import SymmetrySettings


class Method(StrEnum):
    """`auto` is everything; `symmetry` is the first paper alone; `cascade` is the finder and the second paper."""

    AUTO = "auto"
    SYMMETRY = "symmetry"
    CASCADE = "cascade"


class Strategy(StrEnum):
    """How the answers of a landmark's horizontal sub-classifiers become one."""

    FIRST_HIT = "first-hit"
    WEIGHTED = "weighted"


@dataclass(frozen=True)
class Settings:
    """Frozen and hashable, so that a stage's result can be kept while its settings stay the same."""

    method: Method = Method.AUTO
    strategy: Strategy = Strategy.FIRST_HIT
    vote_radius: float = 0.08  # eye distances; the radius of the second paper's eq. 1
    symmetry: SymmetrySettings = field(default_factory=SymmetrySettings)
