"""Training shape regressors, for the finder and the refiner alike."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.progress import Progress, Reporter, keep_alive
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import MEAN_SHAPE, fit_pose, mirror, to_points
from faceloupe.core.detection.logistic import probability
from faceloupe.core.detection.refinement.descriptor import WHOLE_FACE, descriptor_length
from faceloupe.core.detection.refinement.regressor import (
    ERRORS,
    LOGIT,
    OUTPUTS,
    SHIFTS,
    Mirroring,
    Regressor,
    describe_shapes,
)
from faceloupe.core.training.data.augmentation import AugmentedFace, augment
from faceloupe.core.training.data.face_crops import FaceCrop
from faceloupe.core.training.learners.mlp_training import TrainableMLP

_LANDMARKS = len(FIVE_POINTS)
_BATCH = 256
_FACES_PER_ROUND = 4000
_FACES_IN_CACHE = 50
_LEARNING_RATE = 2.5e-3
_WARM_UP = 0.03  # the share of training over which the learning rate rises
_WEIGHT_DECAY = 0.15
_REPEATS = 2  # times that each descriptor is trained on; making one costs about as much as training on it
_UNKNOWN = complex(np.nan, np.nan)

# Draws a starting shape for each true one.
Starts = Callable[[np.ndarray, np.random.Generator], np.ndarray]
Patch = tuple[float, int]  # its side in face sizes, and its cells along a side


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressorConfig:
    """A regressor's patches and network, and how far from the truth it learns to start."""

    name: str
    layout: np.ndarray
    reach: float
    starts: Starts
    hidden: tuple[int, ...]  # the sizes of the hidden layers
    starts_per_face: int = 4
    landmark: int | None = None  # the only one that it learns


class _Examples(NamedTuple):
    """A network's inputs, and what it should answer."""

    descriptors: np.ndarray  # float32 (n, length)
    shifts: np.ndarray  # float32 (n, landmarks, 2); NaN where there is no target
    is_face: np.ndarray  # bool (n,)


def patch_layout(*, whole_face: list[Patch], each_landmark: list[Patch]) -> np.ndarray:
    """The layout with these patches on the whole face, and these on each landmark."""
    rows = [(WHOLE_FACE, *patch) for patch in whole_face]
    for landmark in range(_LANDMARKS):
        rows += [(landmark, *patch) for patch in each_landmark]
    return np.array(rows, float)


def noisy_starts(spread: float) -> Starts:
    """Starts whose points are about `spread` face sizes off, as an earlier step leaves them: some much more."""

    def starts(shapes: np.ndarray, random: np.random.Generator) -> np.ndarray:
        count, landmarks = shapes.shape
        centres, axes = fit_pose(shapes)
        local = (shapes - centres) / axes
        noise = random.normal(size=(count, landmarks + 2, 2)) @ (1, 1j)
        amount = spread * random.lognormal(0, 0.45, (count, 1))
        shift = 0.4 * noise[:, :1]
        zoom_and_turn = 0.4 * noise[:, 1:2] * local
        jitter = noise[:, 2:] * random.lognormal(-0.6, 0.45, shapes.shape)
        mean_bias = (MEAN_SHAPE - local) * random.uniform(-2, 5, (count, 1))  # Estimates err towards the mean shape.
        return shapes + axes * amount * (shift + zoom_and_turn + jitter + mean_bias)

    return starts


def train_regressors(
    configs: Sequence[RegressorConfig],
    crops: list[FaceCrop],
    *,
    count: int,
    random: np.random.Generator,
    progress: Reporter,
    occlusion_strength: float = 1.0,
    negatives: np.ndarray | None = None,
) -> tuple[Regressor, ...]:
    """Train a regressor for each of `configs`.

    They share `count` augmented faces, which cost as much to make as to learn from. `negatives` are descriptors of
    false faces, so all must then have the same layout.
    """
    networks = [_new_network(config, random) for config in configs]
    rounds = -(-count // _FACES_PER_ROUND)
    for index in range(rounds):
        still_working = keep_alive(progress, Progress(configs[0].name, index / rounds))
        faces = augment(
            crops,
            count // rounds,
            random=random,
            progress=still_working,
            occlusion_strength=occlusion_strength,
        )
        chunks = [[_face_examples(config, chunk, random) for config in configs] for chunk in _in_chunks(faces)]
        for position, network in enumerate(networks):
            examples = _joined([chunk[position] for chunk in chunks])
            if negatives is not None and len(negatives):
                false_faces = _false_examples(negatives, len(examples.is_face) // 2, random)
                examples = _joined([examples, false_faces])
            _train_round(network, examples, index=index, rounds=rounds, random=random, progress=still_working)
    return tuple(
        Regressor(config.layout, config.reach, network.finished())
        for config, network in zip(configs, networks, strict=True)
    )


def loss_gradient(outputs: np.ndarray, shifts: np.ndarray, is_face: np.ndarray) -> np.ndarray:
    """The gradient of a batch's mean loss with respect to the network's `outputs`.

    The loss has three terms: the distance to each of `shifts` (not its square, so that wrong labels pull no harder
    than right ones), the exponential likelihood of that distance, taken as given, and the cross-entropy of `is_face`.
    """
    gradient = np.empty_like(outputs)
    residuals = outputs[:, SHIFTS].reshape(shifts.shape) - shifts
    distances = np.sqrt((residuals * residuals).sum(axis=2) + 1e-3)
    directions = residuals / distances[..., None]
    gradient[:, SHIFTS] = directions.reshape(len(outputs), -1)
    times_expected = distances * np.exp(-outputs[:, ERRORS].clip(-8, 8))
    gradient[:, ERRORS] = 0.4 * np.maximum(1 - times_expected, -8)
    gradient[:, LOGIT] = 6 * (probability(outputs[:, LOGIT]) - is_face)
    return np.nan_to_num(gradient) / len(outputs)


def _new_network(config: RegressorConfig, random: np.random.Generator) -> TrainableMLP:
    sizes = [descriptor_length(config.layout, _LANDMARKS), *config.hidden, OUTPUTS]
    return TrainableMLP(sizes, weight_decay=_WEIGHT_DECAY, random=random)


def _train_round(
    network: TrainableMLP,
    examples: _Examples,
    *,
    index: int,
    rounds: int,
    random: np.random.Generator,
    progress: Reporter,
) -> None:
    """Go through `examples` in shuffled batches. The learning rate follows one schedule over all the `rounds`."""
    order = np.concatenate([random.permutation(len(examples.is_face)) for _ in range(_REPEATS)])
    for start in range(0, len(order), _BATCH):
        done = (index + start / len(order)) / rounds
        progress(Progress("Training", done))
        batch = order[start : start + _BATCH]
        activations = network.forward(examples.descriptors[batch])
        gradient = loss_gradient(activations[-1], examples.shifts[batch], examples.is_face[batch])
        learning_rate = _LEARNING_RATE * min(done / _WARM_UP, 1 - done)
        network.step(network.backward(activations, gradient), learning_rate)


def _in_chunks(faces: Iterator[AugmentedFace]) -> Iterator[list[AugmentedFace]]:
    """So few faces at a time that their pixels stay in the processor's cache."""
    while chunk := list(islice(faces, _FACES_IN_CACHE)):
        yield chunk


def _face_examples(config: RegressorConfig, faces: list[AugmentedFace], random: np.random.Generator) -> _Examples:
    """Examples from random starts on `faces`, every other one in a mirror."""
    shapes = np.repeat([face.shape for face in faces], config.starts_per_face, axis=0)
    known = np.repeat([face.known for face in faces], config.starts_per_face, axis=0)
    starts = config.starts(shapes, random)
    pyramids = [face.pyramid for face in faces]
    descriptors, axes = describe_shapes(pyramids, config.layout, starts, mirroring=Mirroring.EVERY_OTHER)
    shifts = np.where(known, (shapes - starts) / (axes * config.reach), _UNKNOWN)
    mirrored = Mirroring.EVERY_OTHER.rows(len(shifts))
    shifts[mirrored] = mirror(shifts[mirrored])
    if config.landmark is not None:
        shifts[:, np.arange(_LANDMARKS) != config.landmark] = _UNKNOWN
    return _Examples(descriptors, to_points(shifts).astype(np.float32), np.ones(len(shifts), bool))


def _false_examples(negatives: np.ndarray, count: int, random: np.random.Generator) -> _Examples:
    """`count` examples drawn from the descriptors of false faces."""
    return _Examples(
        descriptors=negatives[random.integers(len(negatives), size=count)],
        shifts=np.full((count, _LANDMARKS, 2), np.nan, np.float32),
        is_face=np.zeros(count, bool),
    )


def _joined(parts: list[_Examples]) -> _Examples:
    return _Examples(*map(np.concatenate, zip(*parts, strict=True)))
