"""What adapting has taught the convolutional finder about a person's own photos."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.data.shapes import to_complex
from faceloupe.core.detection.network_finder.result import Proposals, Verdicts
from faceloupe.core.detection.network_finder.verifier import EMBEDDING, box_sizes
from faceloupe.core.detection.refinement.exemplars import Exemplars
from faceloupe.core.detection.refinement.regressor import Mirroring, describe_shapes
from faceloupe.core.media.pyramid import Pyramid

FEATURES = EMBEDDING + 3


@dataclass(frozen=True, eq=False)
class FinderMemory:
    """Changes to the finder's log-odds: a linear one for kinds of face, and exemplars for particular ones."""

    proposal_threshold: float  # lowered as far as the missed faces need
    weights: np.ndarray  # (FEATURES,)
    exemplars: Exemplars | None = None

    def __post_init__(self) -> None:
        if self.weights.shape != (FEATURES,):
            raise ValueError("the learnt weights do not fit the verifier")

    def logit_changes(
        self, pyramid: Pyramid, layout: np.ndarray, proposals: Proposals, verdicts: Verdicts
    ) -> np.ndarray:
        """The change to each candidate's log-odds. `layout` is that of the exemplars' descriptors."""
        changes = linear_features(proposals, verdicts) @ self.weights
        if self.exemplars is not None:
            changes += self.exemplars.logit_changes(appearances(pyramid, layout, verdicts.points))
        return changes


def linear_features(proposals: Proposals, verdicts: Verdicts) -> np.ndarray:
    """Each candidate's embedding at unit length, its proposal's logit, how small it is, and a constant."""
    lengths = np.linalg.norm(verdicts.embeddings, axis=1, keepdims=True)
    smallness = np.log(32 / box_sizes(verdicts.boxes).clip(8, 32))
    others = np.column_stack([proposals.logits.clip(max=0.5), smallness, np.ones(len(lengths))])
    return np.hstack([verdicts.embeddings / (lengths + 1e-6), 0.3 * others])


def appearances(
    pyramid: Pyramid, layout: np.ndarray, points: np.ndarray, mirroring: Mirroring = Mirroring.NONE
) -> np.ndarray:
    """Gradient histograms of the faces at `points`. The embeddings cannot tell one face from another, and these can."""
    descriptors, _ = describe_shapes([pyramid], layout, to_complex(points), mirroring=mirroring)
    return descriptors
