"""Training the refiner's coarse and fine regressors."""

import numpy as np

from faceloupe.core.base.progress import Reporter
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.refinement.descriptor import WHOLE_FACE
from faceloupe.core.detection.refinement.regressor import Regressor
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.learners.regressors import RegressorConfig, noisy_starts, patch_layout, train_regressors

# Augmented faces, at full effort.
_COARSE_FACES = 340_000
_FINE_FACES = 600_000

_COARSE = RegressorConfig(
    name="Coarse refinement",
    layout=patch_layout(whole_face=[(2.4, 6)], each_landmark=[(0.8, 4), (0.36, 4)]),
    reach=0.05,
    starts=noisy_starts(0.065),
    hidden=(256, 192, 128),
)


def train_coarse(crops: list[FaceCrop], *, effort: float, random: np.random.Generator, progress: Reporter) -> Regressor:
    """Train the regressor that moves all the points together."""
    count = round(_COARSE_FACES * effort)
    (coarse,) = train_regressors([_COARSE], crops, count=count, random=random, progress=progress)
    return coarse


def train_fine(
    crops: list[FaceCrop],
    *,
    effort: float,
    random: np.random.Generator,
    progress: Reporter,
) -> tuple[Regressor, ...]:
    """Train a regressor for each of `UNMIRRORED`."""
    return train_regressors(
        [_fine_config(landmark) for landmark in UNMIRRORED],
        crops,
        count=round(_FINE_FACES * effort),
        occlusion_strength=0.4,
        random=random,
        progress=progress,
    )


def _fine_config(landmark: int) -> RegressorConfig:
    """Close patches on one landmark. The other eye shows the gaze, and the whole face the turn of a lone point."""
    partner = FIVE_POINTS.mirror[landmark]
    if partner == landmark:
        patches = [(WHOLE_FACE, 2.4, 4), (landmark, 1.0, 5), (landmark, 0.5, 5)]
    else:
        patches = [(landmark, 1.2, 4), (landmark, 0.58, 5), (landmark, 0.27, 5), (partner, 0.48, 4)]
    is_eye = landmark in EYES
    return RegressorConfig(
        name="Fine refinement",
        layout=np.array(patches),
        reach=0.04,
        starts=noisy_starts(0.045),
        hidden=(256, 160, 96) if is_eye else (160, 128, 64),
        starts_per_face=6 if is_eye else 2,
        landmark=landmark,
    )
