"""The symmetry method's settings. Nothing here imports Numba."""

import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from faceloupe.core.base.errors import FaceloupeError

# Only an antisymmetric wavelet with one vanishing moment has detail coefficients that are a gradient.
WAVELETS = ("bior1.5", "bior1.3", "haar", "rbio3.1")
ACCEPTED = 0.56  # the score that a pair of eyes must reach; pictures with no face stay below it
_DISC_SPREAD = 1.2  # measured on CUHK validation, London and 300-W
# The least and greatest value of each numeric setting.
RANGES: dict[str, tuple[float, float]] = {
    "level": (1, 4),
    "edge_share": (0.02, 0.9),
    "gaussian_factor": (0.03, 0.3),
    "direction_factor": (0.0, 8.0),
}


@dataclass(frozen=True)
class StandardFace:
    """The face that eq. 16 compares with: its λ1 + λ2, in square pixels once its eyes are 38 px apart."""

    whole_spread: float = 2957.0  # of the whole picture's edge set; the paper's value
    head_spread: float = 2120.0  # of the head's edges alone

    def __post_init__(self) -> None:
        if not (0 < self.whole_spread < math.inf and 0 < self.head_spread < math.inf):
            raise FaceloupeError("a standard face's spread must be a positive number")

    def in_a_disc(self) -> "StandardFace":
        """This face as it spreads in the disc round a given head, which takes in more background than an oval."""
        return replace(self, head_spread=_DISC_SPREAD * self.head_spread)


@dataclass(frozen=True)
class SymmetrySettings:
    """The symmetry method's settings. The defaults are for ordinary portraits; `PAPER` follows the text."""

    wavelet: str = "bior1.5"
    level: int = 2  # the coarse level, where the edge set is taken
    edge_share: float = 0.35  # γ of eq. 3
    gaussian_factor: float = 0.075  # σ of the radial transform's distance weight, in eye distances
    direction_factor: float = 2.0  # how exactly a pair's gradients must point apart; 0 takes any that do
    safeguards: bool = True  # a noise floor, the head cut from the shoulders, and a choice among candidates
    standard: StandardFace = field(default_factory=StandardFace)

    def __post_init__(self) -> None:
        if self.wavelet not in WAVELETS:
            raise FaceloupeError(f"the wavelet must be one of {', '.join(WAVELETS)}, not {self.wavelet}")
        if not isinstance(self.level, int):
            raise FaceloupeError("the level must be a whole number")
        for name, (least, greatest) in RANGES.items():
            if not least <= getattr(self, name) <= greatest:
                raise FaceloupeError(f"the {name.replace('_', ' ')} must be from {least} to {greatest}")

    def to_json(self) -> dict[str, Any]:
        """The settings as plain values, for `json.dumps`."""
        return asdict(self)

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "SymmetrySettings":
        """The inverse of `to_json`. A setting that `values` lacks takes its default."""
        try:
            settings = cls(**values)
            standard = StandardFace(**values.get("standard", {}))
            return replace(settings, standard=standard)
        except TypeError as error:
            raise FaceloupeError(f"these symmetry settings are damaged or from a newer release ({error})") from error


PAPER = SymmetrySettings(wavelet="bior1.5", level=2, edge_share=0.35, safeguards=False)
