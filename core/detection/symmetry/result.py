"""What each step of the symmetry method computed. Nothing here imports Numba.

Every `to_image` takes a map's (x, y), which is (column, row), to image coordinates. Points and lengths are in image
pixels unless noted, and angles are radians, clockwise on screen.
"""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.detection.symmetry.settings import SymmetrySettings


@dataclass(frozen=True, eq=False)
class Level:
    """One level of the wavelet decomposition: float32 maps of one size, whose axes are the image's."""

    number: int  # from 1, the finest
    approximation: np.ndarray  # in grey levels
    horizontal: np.ndarray  # the detail subbands, on the same scale
    vertical: np.ndarray
    diagonal: np.ndarray
    gradient: np.ndarray  # complex64 gx + i·gy, in grey levels per pixel of this level
    to_image: np.ndarray

    @property
    def magnitude(self) -> np.ndarray:
        """M of eq. 2."""
        return np.abs(self.gradient)

    @property
    def angle(self) -> np.ndarray:
        """The direction from dark to light, from −π to π."""
        return np.angle(self.gradient)


@dataclass(frozen=True, eq=False)
class Gradients:
    """The wavelet decomposition of step 1."""

    picture: np.ndarray  # float32: the image, or its head region, at the working size
    to_image: np.ndarray
    levels: tuple[Level, ...]  # finest first; the last is the coarse level
    seconds: float


@dataclass(frozen=True, eq=False)
class EdgeSet:
    """The edge set of step 2: Ω of eq. 4, at the coarse level."""

    mask: np.ndarray  # bool
    to_image: np.ndarray
    threshold: float  # T, in the unit of `Level.magnitude`
    noise_floor: float  # T is never below this; 0 without safeguards
    share: float  # of the pixels inside the image, as kept: below the setting when the noise floor decides
    seconds: float


@dataclass(frozen=True, eq=False)
class Pose:
    """The PCA of the edge points in step 3, and the axis and scale that the later steps were given."""

    members: np.ndarray  # bool: the edge points that went in, which are the head's where it is cut out
    to_image: np.ndarray
    outline: np.ndarray | None  # (n, 2): a polygon round the head, where it is cut out
    centre: np.ndarray  # (2,)
    beta: float  # β: the first eigenvector's turn from upright; it points down the face, along (−sin β, cos β)
    eigenvalues: tuple[float, float]  # λ1 ≥ λ2, in square pixels of the coarse level
    standard_spread: float  # the standard face's λ1 + λ2
    k: float  # eq. 16, so the eyes are 38·k coarse pixels apart
    eye_distance: float  # the same in image pixels
    seconds: float


@dataclass(frozen=True, eq=False)
class Mirror:
    """The mirror symmetry of step 4, on the picture turned upright. The three maps share one grid."""

    picture: np.ndarray  # float32 grey levels
    strength: np.ndarray  # from −1 to 1: the mirror symmetry of the window centred on each pixel
    profile: np.ndarray  # (columns,): the symmetry about each column, over the height of a face
    to_image: np.ndarray
    roll: float  # the axis that was chosen; β itself without safeguards
    window: tuple[float, float]  # width and height, in pixels of the maps
    point: np.ndarray  # (2,): between the eyes; with safeguards only somewhere on the axis, as step 5 finds the row
    score: float  # from −1 to 1: the profile's value on the axis
    candidates: np.ndarray  # (n, 4): x and y of a point on each axis that was tried, its roll and its score
    seconds: float

    @property
    def down(self) -> np.ndarray:
        """The unit vector down the axis."""
        return np.array([-np.sin(self.roll), np.cos(self.roll)])

    def offset_of(self, point: np.ndarray) -> tuple[float, float]:
        """How far an image point lies from `point`: down the axis, and to the right of it."""
        x, y = point - self.point
        down_x, down_y = self.down
        return float(x * down_x + y * down_y), float(x * down_y - y * down_x)


@dataclass(frozen=True, eq=False)
class Radial:
    """The radial symmetry of step 5, on the picture turned upright."""

    strength: np.ndarray  # float32, from 0: the radial symmetry of dark discs
    to_image: np.ndarray
    regions: np.ndarray  # (2, 4, 2): the corners of the left and the right eye's search region
    peaks: tuple[np.ndarray, ...]  # (n, 2) for each region, highest first; n is 1 without safeguards
    pairs: np.ndarray  # (m, 2, 2): the pairs of a left and a right peak that were checked, best first
    scores: np.ndarray  # (m,): how good a face each makes
    sigma: float  # of the Gaussian distance factor
    seconds: float

    @property
    def eyes(self) -> np.ndarray:
        """The best pair, (2, 2), which need not be of the highest peaks."""
        return self.pairs[0]

    @property
    def score(self) -> float:
        """The best pair's score."""
        return float(self.scores[0])


@dataclass(frozen=True, eq=False)
class EyeTracking:
    """The eyes as step 6 followed them from coarse to fine."""

    eyes: np.ndarray  # (levels, 2, 2): the left and right eye at each level, from step 5's to the final ones
    pixel_sizes: tuple[float, ...]  # (levels,): image pixels to one pixel of each level
    seconds: float


@dataclass(frozen=True, eq=False)
class Normalisation:
    """The similarity of step 7, eq. 17. `warp(image, to_image, size)` is the normalised face."""

    alpha: float  # α: the eye line's turn from level, which eq. 17 undoes
    k: float  # 38 px over the eye distance
    shift: tuple[float, float]  # (m, n)
    to_image: np.ndarray
    size: tuple[int, int]  # width, height
    seconds: float


@dataclass(frozen=True, eq=False)
class SymmetryResult:
    """A whole run. A step that could not be reached is None; a guess that was refused keeps its steps."""

    settings: SymmetrySettings
    head: np.ndarray | None  # as given to `locate`
    gradients: Gradients | None = None
    edges: EdgeSet | None = None
    poses: tuple[Pose, ...] = ()  # one for each head that the safeguards considered
    pose: Pose | None = None  # the one that the later steps came from
    mirror: Mirror | None = None
    radial: Radial | None = None
    track: EyeTracking | None = None
    normalisation: Normalisation | None = None
    prediction: Prediction | None = None  # the eyes; the other landmarks are NaN
    problem: str | None = None  # why there is no prediction, as a sentence for the user
