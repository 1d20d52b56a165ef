"""Training a whole model anew."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from faceloupe.core.base.errors import Cancelled, FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.detection.cascade.bootstrap import CascadeConfig, train_cascade
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.refinement.descriptor import WHOLE_FACE
from faceloupe.core.detection.refinement.refiner import Refiner
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.parallel.batch import usable_cores
from faceloupe.core.training.data.face_crops import FaceCrop, is_usable, with_more_turned
from faceloupe.core.training.data.loading import read_portraits
from faceloupe.core.training.data.negatives import NegativeImages
from faceloupe.core.training.learners.cascade_finder import train_finder
from faceloupe.core.training.learners.landmark_cascades import landmark_regions, negatives_in, positives_in
from faceloupe.core.training.learners.regressors import RegressorConfig, layout, near, train_regressors

FEWEST_FACES = 20
FULL_EFFORT_FACES = 2000  # With fewer faces, more samples would only repeat them.
HELD_OUT_BACKGROUNDS = 5  # Every fifth background is left out, so that false faces can be counted fairly.

_MOST_THREADS = 3  # There are three long jobs, and each further one at a time takes memory.
_COARSE_VIEWS, _FINE_VIEWS = 340_000, 600_000
_COARSE_LAYOUT = layout(whole=[(2.4, 6)], each=[(0.8, 4), (0.36, 4)])
_COARSE = RegressorConfig("Coarse refinement", _COARSE_LAYOUT, 0.05, near(0.065), (256, 192, 128))


@dataclass(frozen=True)
class TrainingSettings:
    """The first four are the second paper's, for the landmark cascades."""

    positives: int = 150_000  # for each landmark, after augmentation
    positives_per_column: int = 10_000
    detection_rate: float = 0.5  # of a horizontal sub-classifier, on the positives that those before it missed
    columns: int = 6
    seed: int = 0
    effort: float | None = None  # scales every sample count; by default 1, or less for few faces

    def recipe(self) -> CascadeConfig:
        """How the landmark cascades are trained, at full effort."""
        return CascadeConfig(
            (self.detection_rate,) * self.columns, 2e-4, most_stages=16, positives=self.positives_per_column
        )


def train_from_scratch(
    labels: LabelSet,
    *,
    backgrounds: Sequence[Path] = (),
    settings: TrainingSettings | None = None,
    progress: Reporter = no_progress,
) -> Model:
    """A model from the confirmed faces of `labels` and face-free `backgrounds`. The same seed gives the same model."""
    settings = settings or TrainingSettings()
    count = _count_faces(labels)
    effort = settings.effort or min(1.0, max(0.05, count / FULL_EFFORT_FACES))
    scenery = NegativeImages()
    portraits, fingerprints = read_portraits(labels, scenery, subrange(progress, 0, 0.02))
    for index, path in enumerate(backgrounds):
        progress(Progress("Reading backgrounds", 0.02))
        if (index + 1) % HELD_OUT_BACKGROUNDS:
            scenery.add_background(read_grey(path))
            fingerprints |= {fingerprint(path)}

    portraits = with_more_turned(portraits)
    jobs: list[tuple[float, Callable[[np.random.Generator, Reporter], Any]]] = [
        (7, partial(train_finder, portraits, scenery, effort)),
        (7, partial(train_regressors, list(map(_fine_plan, UNMIRRORED)), round(_FINE_VIEWS * effort), portraits)),
        (4, partial(train_regressors, [_COARSE], round(_COARSE_VIEWS * effort), portraits)),
        *((1, partial(train_landmark, portraits, landmark, settings, effort)) for landmark in UNMIRRORED),
    ]
    finder, fine, (coarse,), *cascades = _side_by_side(jobs, settings.seed, subrange(progress, 0.02, 1))
    seen = np.array(sorted(fingerprints))
    return Model(np.array(FIVE_POINTS.names), finder, tuple(cascades), Refiner(coarse, fine), seen, adapted_on=seen[:0])


def train_landmark(
    portraits: list[FaceCrop],
    landmark: int,
    settings: TrainingSettings,
    effort: float,
    random: np.random.Generator,
    progress: Reporter,
) -> Cascade:
    """The cascade of one landmark and its mirror partner."""
    regions = landmark_regions(
        portraits, landmark, round(settings.positives * effort), random, subrange(progress, 0, 0.2)
    )
    recipe = settings.recipe().scaled(effort)
    return train_cascade(
        FIVE_POINTS.names[landmark],
        positives_in(regions),
        negatives_in(regions),
        recipe,
        random,
        subrange(progress, 0.2, 1),
    )


def _fine_plan(landmark: int) -> RegressorConfig:
    """Close patches on one landmark. The other eye shows the gaze, and the whole face the turn of a lone point."""
    partner = FIVE_POINTS.mirror[landmark]
    if partner == landmark:
        patches = [(WHOLE_FACE, 2.4, 4), (landmark, 1.0, 5), (landmark, 0.5, 5)]
    else:
        patches = [(landmark, 1.2, 4), (landmark, 0.58, 5), (landmark, 0.27, 5), (partner, 0.48, 4)]
    hidden, per_view = ((256, 160, 96), 6) if landmark in EYES else ((160, 128, 64), 2)
    return RegressorConfig(
        "Fine refinement", np.array(patches), 0.04, near(0.045), hidden, per_view, landmark, hardship=0.4
    )


def _count_faces(labels: LabelSet) -> int:
    """The number of usable faces, if that is enough for every landmark."""
    known = [np.isfinite(face.visible_points[:, 0]) for i in labels.images for face in i.faces if is_usable(face)]
    if len(known) < FEWEST_FACES:
        raise FaceloupeError(
            f"{labels.root}: training from scratch needs at least {FEWEST_FACES} confirmed faces, and there are"
            f" {len(known)}; adapting the current model works with fewer"
        )
    for name, count in zip(FIVE_POINTS.names, np.sum(known, axis=0), strict=True):
        if count < FEWEST_FACES:
            raise FaceloupeError(
                f"{labels.root}: {name} is labelled and visible on {count or 'none'} of the faces, and training from"
                f" scratch needs it on at least {FEWEST_FACES}"
            )
    return len(known)


def _side_by_side(
    jobs: list[tuple[float, Callable[[np.random.Generator, Reporter], Any]]], seed: int, progress: Reporter
) -> list[Any]:
    """Run (cost, job) pairs on threads. Each has its own random stream, so the order of running changes nothing."""
    done, total, stopped = [0.0] * len(jobs), sum(cost for cost, _ in jobs), threading.Event()

    def report(index: int, step: Progress) -> None:
        if stopped.is_set():
            raise Cancelled
        done[index] = jobs[index][0] * step.share
        progress(replace(step, share=sum(done) / total))

    with ThreadPoolExecutor(min(usable_cores(), _MOST_THREADS)) as pool:
        streams = np.random.default_rng(seed).spawn(len(jobs))
        futures: list[Future[Any]] = [
            pool.submit(job, streams[index], partial(report, index)) for index, (_, job) in enumerate(jobs)
        ]
        try:
            return [future.result() for future in futures]
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)
