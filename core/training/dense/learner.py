"""Learning any scheme from a few labelled faces, in closed form.

Every choice is made by how well it predicts each face with that face left out, so that few or careless labels leave
the model as it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import mirror
from faceloupe.core.detection.dense.patches import Round
from faceloupe.core.detection.dense.reference import MEAN, MIRROR, NETWORK, Reference
from faceloupe.core.detection.dense.scheme_model import (
    SchemeModel,
    built_in_rows,
    interpolation_weights,
    untrained_model,
)
from faceloupe.core.training.comparison import is_steady_gain
from faceloupe.core.training.dense.rounds import fit_round, known_mean

_ROUNDS = 2
_FEWEST_FOR_ROUNDS, _FEWEST_FOR_WEIGHTS = 4, 6  # faces
_NEAREST = 40  # reference points whose weights a landmark may change
_LOCALITY = 0.5  # face sizes over which the freedom of those weights falls by a factor of e
_FREEDOMS = np.array([0.0, 0.03, 0.08, 0.2, 0.5])  # the spreads that are considered for the change in a weight
_FREEDOM_ODDS = np.array([1.0, 0.3, 0.1, 0.02, 0.002])  # before the faces are seen
_BUILT_IN_ODDS = _FREEDOM_ODDS * (1, 0.003, 0.003, 0.003, 0.003)  # for a landmark that is a reference point itself
_TYPICAL_MISS = 0.04  # face sizes: the scatter that is assumed until the faces show their own
_PRIOR_FACES = 3  # what that assumption, and the untrained model's errors, count for
_STRAY = 0.15  # face sizes; a label is never called wrong for missing by less
_MOST_MODES = 40


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled face."""

    reference: Reference
    local: np.ndarray  # complex (landmarks,), in the reference's coordinates; NaN where the label is not visible


def learn_scheme(scheme: Scheme, examples: Sequence[Example], progress: Reporter = no_progress) -> SchemeModel:
    """The model of `scheme` that `examples` teach. A landmark that none of them shows stays as it is untrained."""
    untrained, rows = untrained_model(scheme), built_in_rows(scheme)
    references = np.array([example.reference.local for example in examples])
    labels = np.array([example.local for example in examples])
    weights = _first_weights(references, labels, untrained, rows)
    labels = np.where(_strays(labels - references @ weights.T), np.nan, labels)
    seen = np.isfinite(labels).any(axis=0)
    progress(Progress("Learning where the points belong", 0.0))
    weights, misses = _fit_weights(references, labels, _first_weights(references, labels, untrained, rows), scheme)
    offsets = known_mean(labels - references @ weights.T)
    # Unless the labels show otherwise, a built-in landmark stays where it is and a pair of others is symmetric.
    places = weights @ MEAN + offsets
    paired = np.array([bool(landmark.mirror) for landmark in scheme.landmarks]) & seen & seen[scheme.mirror]
    doubted = np.where(rows >= 0, offsets, paired * (places - mirror(places, scheme)) / 2)
    offsets -= doubted * (1 - _credibility(doubted, misses, np.maximum(untrained.errors * (rows >= 0), _TYPICAL_MISS)))
    offsets[(rows >= 0) & (np.isfinite(labels).sum(axis=0) < 2)] = 0  # One face cannot tell a slip from a convention.
    weights[~seen], offsets[~seen] = untrained.weights[~seen], untrained.offsets[~seen]

    rounds, misses = _fit_rounds(examples, labels, misses, scheme, count=_ROUNDS, progress=progress)
    return SchemeModel(weights, offsets, rounds, *_error_model(misses, untrained, scheme))


def extend_model(
    earlier: SchemeModel, scheme: Scheme, examples: Sequence[Example], progress: Reporter = no_progress
) -> SchemeModel:
    """`earlier`, which learnt from other faces, with further rounds that correct it to `examples`."""
    labels = np.array([example.local for example in examples])
    placed = np.array([each.reference.face.to_local(earlier.place(each.reference)) for each in examples])
    labels = np.where(_strays(labels - placed), np.nan, labels)
    offsets = known_mean(labels - placed)
    counts = np.isfinite(labels).sum(axis=0)
    misses = (labels - placed - offsets) * counts / np.maximum(counts - 1, 1)
    offsets *= _credibility(offsets, misses, earlier.errors) * (counts >= 2)
    rounds, misses = _fit_rounds(examples, labels, misses, scheme, count=1, progress=progress)
    errors, modes = _error_model(misses, earlier, scheme)
    return replace(earlier, rounds=(*earlier.rounds, Round.constant(offsets), *rounds), errors=errors, modes=modes)


def _fit_rounds(
    examples: Sequence[Example],
    labels: np.ndarray,
    misses: np.ndarray,
    scheme: Scheme,
    *,
    count: int,
    progress: Reporter,
) -> tuple[tuple[Round, ...], np.ndarray]:
    """Up to `count` rounds, as long as each clearly helps, and the misses that they leave."""
    rounds = []
    random = np.random.default_rng(0)
    faces = [example.reference.face for example in examples]
    for index in range(count if len(examples) >= _FEWEST_FOR_ROUNDS else 0):
        progress(Progress("Learning what the points look like", (index + 0.5) / (count + 0.5)))
        fitted, left = fit_round(faces, labels, misses, partners=np.array(scheme.mirror), random=random)
        # Built-in landmarks are often as good as these labels can make them, and a round would then only add noise.
        if not is_steady_gain(known_mean((np.abs(misses) - np.abs(left)).T), _least_effect(len(examples))):
            break
        rounds.append(fitted)
        misses = left
    return tuple(rounds), misses


def _first_weights(references: np.ndarray, labels: np.ndarray, untrained: SchemeModel, rows: np.ndarray) -> np.ndarray:
    """Weights that interpolate each landmark's place on the mean of these faces."""
    mean, weights = references.mean(axis=0), untrained.weights
    for _ in range(2):
        weights = interpolation_weights(mean, weights @ mean + known_mean(labels - references @ weights.T), rows)
    return weights


def _strays(misses: np.ndarray) -> np.ndarray:
    """Which of the complex `misses`, (n, landmarks), are so far from the others that their labels must be wrong."""
    strays = np.zeros(misses.shape, bool)
    enough = np.isfinite(misses).sum(axis=0) >= 3
    judged = misses[:, enough]
    distances = np.abs(judged - np.nanmedian(judged.real, axis=0) - 1j * np.nanmedian(judged.imag, axis=0))
    strays[:, enough] = distances > np.maximum(_STRAY, 4.5 * np.nanmedian(distances, axis=0))
    return strays


def _fit_weights(
    references: np.ndarray, labels: np.ndarray, weights: np.ndarray, scheme: Scheme
) -> tuple[np.ndarray, np.ndarray]:
    """`weights` as the labels correct them, and what each label is then missed by when its face is left out."""
    misses = labels - references @ weights.T
    misses -= known_mean(misses)
    mirrored_misses, mirrored_references = mirror(misses, scheme), -references[:, MIRROR].conj()
    places, mean = known_mean(labels), references.mean(axis=0)
    fitted, left_out = weights.copy(), misses.copy()
    for row, landmark in enumerate(scheme.landmarks):
        known = np.isfinite(misses[:, row])
        count = int(known.sum())
        if count < _FEWEST_FOR_WEIGHTS:
            left_out[:, row] *= count / max(count - 1, 1)
            continue
        # Mirror images double the faces. Each side is centred by itself, since labels need not be symmetric.
        sides = [(references[known], misses[known, row])]
        mirror_known = np.isfinite(mirrored_misses[:, row])
        if landmark.mirror and mirror_known.any():
            sides.append((mirrored_references[mirror_known], mirrored_misses[mirror_known, row]))
        shapes = np.concatenate([shapes - shapes.mean(axis=0) for shapes, _ in sides])
        # The pipeline's five points are not at hand while tracking, so only landmarks that follow them may use them.
        usable = len(MEAN) if weights[row, NETWORK.stop :].any() else NETWORK.stop
        distances = np.abs(mean[:usable] - places[row])
        near = np.argsort(distances)[:_NEAREST]
        freedom = np.exp((distances.min() - distances[near]) / _LOCALITY)
        inputs = (shapes[:, near] - (shapes @ weights[row])[:, None]) * freedom
        odds = _BUILT_IN_ODDS if weights[row].max() == 1 else _FREEDOM_ODDS
        changes, residuals = _bayesian_ridge(
            inputs, np.concatenate([each for _, each in sides]), faces=count, odds=odds
        )
        fitted[row] -= (changes @ freedom) * weights[row]
        fitted[row, near] += changes * freedom
        left_out[known, row] = residuals[:count] * count / (count - 1)
    return fitted, left_out


def _bayesian_ridge(
    inputs: np.ndarray, targets: np.ndarray, *, faces: int, odds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Real slopes from complex `inputs` to `targets`, averaged over `_FREEDOMS` by evidence, and left-out residuals."""
    rows, values = np.concatenate([inputs.real, inputs.imag]), np.concatenate([targets.real, targets.imag])
    energies, directions = np.linalg.eigh(rows.T @ rows)
    rotated = rows @ directions
    projections = rotated.T @ values
    noise = (values @ values + _PRIOR_FACES * _TYPICAL_MISS**2 / 4) / (len(values) + _PRIOR_FACES)
    ratios = _FREEDOMS[:, None] ** 2 / noise
    gains = ratios / (1 + ratios * energies)
    unexplained = values @ values - gains @ projections**2 + noise
    evidence = -0.5 * np.log1p(ratios * energies).sum(axis=1) - 0.5 * len(values) * np.log(unexplained)
    shares = np.exp((evidence - evidence.max()) * faces / len(targets)) * odds  # A mirror image is no new evidence.
    gain = shares @ gains / shares.sum()
    residuals = (values - rotated @ (gain * projections)) / (1 - rotated**2 @ gain)
    return directions @ (gain * projections), residuals[: len(targets)] + 1j * residuals[len(targets) :]


def _least_effect(faces: Any) -> Any:
    """The standard errors beyond which an effect counts: more of them for few faces, as in a t-test."""
    return np.sqrt(2.5 + 20 / (faces + 1))


def _credibility(offsets: np.ndarray, misses: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The share of each landmark's mean offset that is a difference of convention, and not of chance."""
    counts = np.isfinite(misses).sum(axis=0)
    variances = (np.nansum(np.abs(misses) ** 2, axis=0) + _PRIOR_FACES * typical**2) / (counts + _PRIOR_FACES - 1)
    doubts = _least_effect(counts) ** 2 * variances / np.maximum(counts, 1)
    return 1 - (doubts / np.maximum(np.abs(offsets) ** 2, doubts)) ** 2


def _error_model(misses: np.ndarray, untrained: SchemeModel, scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """`SchemeModel.errors` and `modes`, from the left-out `misses` and, while those are few, the untrained model."""
    counts = np.maximum(np.isfinite(misses).sum(axis=0) - 1, 0)  # The first face only places the landmark.
    errors = (known_mean(np.abs(misses)) * counts + _PRIOR_FACES * untrained.errors) / (counts + _PRIOR_FACES)
    paired = np.array([bool(landmark.mirror) for landmark in scheme.landmarks])
    own = np.nan_to_num(np.concatenate([misses, mirror(misses, scheme) * paired])) * np.sqrt(1 / (1 + paired))
    prior_faces = 4 * _PRIOR_FACES
    samples = np.concatenate([own, prior_faces**0.5 * untrained.modes]) / np.sqrt(counts + prior_faces)
    return errors, principal_modes(samples)


def principal_modes(samples: np.ndarray) -> np.ndarray:
    """A few complex rows whose covariance, as a sum over rows, is closest to that of `samples`."""
    _, directions = np.linalg.eigh((samples @ samples.conj().T).real)
    return (directions[:, -_MOST_MODES:].T @ samples).astype(np.complex64)
