"""Training a whole model from scratch."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.refiner import Refiner
from faceloupe.core.parallel.batch import usable_cores
from faceloupe.core.training.data.face_crops import oversample_turned
from faceloupe.core.training.data.loading import load_training_images
from faceloupe.core.training.data.training_set import usable_faces
from faceloupe.core.training.learners.cascade_finder import train_finder
from faceloupe.core.training.learners.landmark_cascades import train_landmark_cascade
from faceloupe.core.training.learners.refiner import train_coarse, train_fine

FEWEST_FACES = 20
FULL_EFFORT_FACES = 2000  # With fewer faces, more samples would only repeat them.
HELD_OUT_BACKGROUNDS = 5  # Every fifth background is left out, so that false faces can be counted fairly.

_MOST_THREADS = 3  # There are three long jobs, and each further one at a time takes memory.


@dataclass(frozen=True)
class TrainingSettings:
    """The settings of training from scratch. The first four are the cascade paper's, for the landmark cascades."""

    positives: int = 150_000  # for each landmark, after augmentation
    positives_per_column: int = 10_000
    detection_rate: float = 0.5  # of a horizontal sub-classifier, on the positives that those before it missed
    columns: int = 6
    seed: int = 0
    effort: float | None = None  # scales every sample count; by default 1, or less for few faces

    def effort_for(self, faces: int) -> float:
        """The share of the full sample counts that is used with so many faces."""
        return self.effort or min(1.0, max(0.05, faces / FULL_EFFORT_FACES))

    def cascade_config(self) -> CascadeConfig:
        """How the landmark cascades are trained, at full effort."""
        return CascadeConfig(
            detection_rates=(self.detection_rate,) * self.columns,
            false_alarm_rate=2e-4,
            positives=self.positives_per_column,
            most_stages=16,
        )


class _Job(NamedTuple):
    """The training of one part of a model."""

    train: Callable[..., Any]  # takes `random` and `progress` by keyword
    cost: float  # its time, relative to the other jobs'


def train_from_scratch(
    labels: LabelSet,
    *,
    backgrounds: Sequence[Path] = (),
    settings: TrainingSettings | None = None,
    progress: Reporter = no_progress,
) -> Model:
    """Train on the confirmed faces of `labels` and face-free `backgrounds`. The same seed gives the same model."""
    settings = settings or TrainingSettings()
    _check_enough_faces(labels)
    backgrounds = [path for number, path in enumerate(backgrounds, 1) if number % HELD_OUT_BACKGROUNDS]
    images = load_training_images(labels, backgrounds=backgrounds, progress=subrange(progress, 0, 0.02))
    effort = settings.effort_for(len(images.crops))
    crops = oversample_turned(images.crops)
    train_landmark = partial(
        train_landmark_cascade,
        crops,
        positives=round(settings.positives * effort),
        config=settings.cascade_config().scaled(effort),
    )
    jobs = [
        _Job(partial(train_finder, crops, images.negatives, effort=effort), cost=7),
        _Job(partial(train_fine, crops, effort=effort), cost=7),
        _Job(partial(train_coarse, crops, effort=effort), cost=4),
        *(_Job(partial(train_landmark, landmark), cost=1) for landmark in UNMIRRORED),
    ]
    finder, fine, coarse, *cascades = _run_on_threads(jobs, settings.seed, subrange(progress, 0.02, 1))
    fingerprints = np.array(sorted(images.fingerprints))
    return Model(
        landmarks=np.array(labels.scheme.names),
        finder=finder,
        cascades=tuple(cascades),
        refiner=Refiner(coarse, fine),
        fingerprints=fingerprints,
        adapted_on=fingerprints[:0],
    )


def _check_enough_faces(labels: LabelSet) -> None:
    """Refuse labels in which too few usable faces show some landmark."""
    faces = [face for image in labels.images for face in usable_faces(image)]
    if len(faces) < FEWEST_FACES:
        raise FaceloupeError(
            f"{labels.root}: training from scratch needs at least {FEWEST_FACES} confirmed faces, and there are"
            f" {len(faces)}; adapting the current model works with fewer"
        )
    visible = np.isfinite([face.visible_points[:, 0] for face in faces])
    for name, count in zip(labels.scheme.names, visible.sum(axis=0), strict=True):
        if count < FEWEST_FACES:
            raise FaceloupeError(
                f"{labels.root}: {name} is labelled and visible on {count or 'none'} of the faces, and training from"
                f" scratch needs it on at least {FEWEST_FACES}"
            )


def _run_on_threads(jobs: list[_Job], seed: int, progress: Reporter) -> list[Any]:
    """The result of each job. Each has its own random stream, so the order of running changes nothing."""
    streams = np.random.default_rng(seed).spawn(len(jobs))
    total_cost = sum(job.cost for job in jobs)
    done = [0.0] * len(jobs)
    stopped = threading.Event()

    def report(index: int, step: Progress) -> None:
        if stopped.is_set():
            raise Cancelled
        done[index] = jobs[index].cost * step.share
        progress(replace(step, share=sum(done) / total_cost))

    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        futures = [
            pool.submit(job.train, random=streams[index], progress=partial(report, index))
            for index, job in enumerate(jobs)
        ]
        try:
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
