"""Fitting what ships beside the 68-point network, once that is trained."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.detection.dense.network import run_network
from faceloupe.core.detection.dense.reference import MEAN, NETWORK, NETWORK_FIVE, POLISH, POLISHED, posed_reference
from faceloupe.core.media.pyramid import Pyramid
from faceloupe.core.training.dense.learner import principal_modes
from faceloupe.core.training.dense.rounds import fit_round

# Both were chosen on 300-W validation.
_UNSEEN = 1.2  # how much larger the network's errors are on faces that it was not trained on
_GAIN = 0.55  # The round sees the pixels that the network saw, so its answers are less news than its training suggests.


def write_polish(faces: Iterable[tuple[Pyramid, np.ndarray, np.ndarray]], weights: Path) -> None:
    """Fit and write the `Polish` of the network in `weights`. A face is a pyramid, its five points and its 68."""
    references, by_face, differences = [], [], []
    for pyramid, five, label in faces:
        shape, errors = run_network(pyramid, five, weights=weights)
        mirrored, _ = run_network(pyramid, shape[NETWORK_FIVE], mirrored=True, weights=weights)
        reference = posed_reference(pyramid, np.concatenate([shape, five]), errors)
        references.append(reference)
        by_face.append(reference.face.to_local(label))
        differences.append(reference.local[NETWORK] - reference.face.to_local(mirrored))
    labels = np.array(by_face)
    misses = _UNSEEN * (labels - np.array([reference.local[: len(IBUG68)] for reference in references]))

    # The network has partly learnt these faces by heart, so each starts from the misses of another.
    random = np.random.default_rng(0)
    borrowed = random.permutation(misses)[:, POLISHED]
    posed = [reference.face for reference in references]
    fitted, _ = fit_round(posed, labels[:, POLISHED], borrowed, partners=np.arange(borrowed.shape[1]), random=random)
    fitted = replace(fitted, mixing=_GAIN * np.eye(len(fitted.mixing), dtype=np.float32))

    nearest = np.abs(MEAN[:, None] - MEAN[: len(IBUG68)]).argmin(axis=1)  # The five err as the 68 beside them do.
    np.savez_compressed(
        weights / POLISH,
        **asdict(fitted),
        mirror_bias=np.mean(differences, axis=0),
        errors=np.median([reference.errors for reference in references], axis=0),
        modes=principal_modes(misses[:, nearest] / np.sqrt(len(misses))),
    )
