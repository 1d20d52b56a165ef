"""The settings of a run of the pipeline."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

from faceloupe.core.detection.symmetry.settings import SymmetrySettings

LARGEST_MIN_FACE = 20_000


class Method(StrEnum):
    """Which stages of the pipeline run."""

    AUTO = "auto"  # the model's best finder, the landmark cascades and refinement
    SYMMETRY = "symmetry"  # the symmetry paper's method alone, which needs no model
    CASCADE = "cascade"  # the cascade finder and the cascade paper's method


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
    threshold: float = 0.5  # the least chance of being a face with which a candidate is reported
    min_face: float = 0.0  # pixels; the narrowest face to look for
    proposal_threshold: float = 0.0  # the least score that the verifier looks at; 0 leaves it to the model

    def __post_init__(self) -> None:
        if not 0 < self.threshold < 1:
            raise ValueError(f"the threshold must lie between 0 and 1, not {self.threshold}")
        if not 0 <= self.proposal_threshold < 1:
            raise ValueError(f"the proposal threshold must be at least 0 and below 1, not {self.proposal_threshold}")
        if not 0 <= self.min_face <= LARGEST_MIN_FACE:
            raise ValueError(f"the narrowest face must be from 0 to {LARGEST_MIN_FACE} pixels, not {self.min_face}")

    @property
    def threshold_logit(self) -> float:
        """The threshold as log-odds."""
        return _log_odds(self.threshold)

    def proposal_logit(self, usual: float) -> float:
        """The proposal threshold as log-odds, given the model's `usual` one."""
        return _log_odds(self.proposal_threshold) if self.proposal_threshold else usual


def _log_odds(chance: float) -> float:
    return math.log(chance / (1 - chance))
