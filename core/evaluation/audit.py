"""Ranking labels by how likely they are to be wrong."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.evaluation import is_truth
from faceloupe.core.evaluation.label_issues import LabelIssue, LabelResidual, form_opinion, judge_label
from faceloupe.core.media.images import fingerprint, read_grey
from faceloupe.core.parallel.mapping import map_images

_FACES_FOR_A_HABIT = 10
_LARGEST_HABIT = 0.2  # face sizes; labels that all lie further from the model's points than this are all wrong
_SAME_FACE = 0.3  # of a face's extent, between two labels' middles

Place = tuple[str, int]  # a file, and a face's place among its labels
_Examined = tuple[
    str, dict[int, LabelResidual | None]
]  # an image's fingerprint, and the opinion of each confirmed face


@dataclass(frozen=True)
class Finding:
    """The verdict on one labelled face."""

    file: str
    face: int  # its place among the image's labels
    suspicion: float  # from 0 to 1
    reason: str
    landmark: int | None  # the point to look at, if it is a single one


@dataclass(frozen=True)
class Audit:
    """A finding for every confirmed face, the most suspect first."""

    findings: tuple[Finding, ...]
    problems: tuple[str, ...]  # a line for each image that could not be read

    def by_file(self) -> dict[str, Finding]:
        """Each image's worst finding, the most suspect image first."""
        worst: dict[str, Finding] = {}
        for finding in self.findings:
            worst.setdefault(finding.file, finding)
        return worst


def audit_labels(labels: LabelSet, model: Model, *, progress: Reporter = no_progress, jobs: int | None = 1) -> Audit:
    """Look for swapped sides, slipped points, impossible shapes and duplicates among the confirmed faces."""
    images = {image.file: image for image in labels.images if _confirmed(image)}
    examine = partial(_examine, model, {labels.root / file: _confirmed(image) for file, image in images.items()})
    examined, failures = map_images(examine, labels.root, list(images), "Auditing", progress, jobs)
    opinions = {(file, index): each for file, (_, found) in examined.items() for index, each in found.items()}
    habit = _habit([opinion for opinion in opinions.values() if opinion])
    faults = {place: judge_label(opinion, habit) for place, opinion in opinions.items()}
    for place, fault in _duplicates(images, examined):
        faults[place] = max(faults[place], fault, key=lambda each: each.suspicion)
    for file in failures:
        faults |= {(file, index): LabelIssue(1.0, "Unreadable image") for index in _confirmed(images[file])}
    findings = [Finding(*place, fault.suspicion, fault.reason, fault.landmark) for place, fault in faults.items()]
    return Audit(tuple(sorted(findings, key=lambda finding: -finding.suspicion)), tuple(failures.values()))


def _confirmed(image: LabelledImage) -> dict[int, Face]:
    return {index: face for index, face in enumerate(image.faces) if is_truth(face)}


def _examine(model: Model, faces: Mapping[Path, dict[int, Face]], path: Path) -> _Examined:
    grey = read_grey(path)
    return fingerprint(path), {index: form_opinion(grey, model, face) for index, face in faces[path].items()}


def _habit(opinions: list[LabelResidual]) -> np.ndarray:
    """The median offset of each landmark: the labeller's own idea of where it belongs."""
    habit = np.zeros(len(FIVE_POINTS), complex)
    for landmark, offsets in enumerate(np.array([opinion.offsets for opinion in opinions]).T):
        known = offsets[np.isfinite(offsets)]
        if len(known) >= _FACES_FOR_A_HABIT:
            habit[landmark] = complex(np.median(known.real), np.median(known.imag))
    return np.where(np.abs(habit) <= _LARGEST_HABIT, habit, 0)


def _duplicates(
    images: Mapping[str, LabelledImage], examined: Mapping[str, _Examined]
) -> Iterator[tuple[Place, LabelIssue]]:
    """Each label of a face that an earlier label already has, in the same file or in a copy of it."""
    copies: dict[str, list[tuple[Place, np.ndarray]]] = defaultdict(list)
    for file, (content, opinions) in examined.items():
        copies[content] += [((file, index), images[file].faces[index].points) for index in opinions]
    for faces in copies.values():
        if len(faces) < 2:
            continue
        points = np.array([each for _, each in faces])
        middles = np.nanmean(points, axis=1)
        reaches = _SAME_FACE * (np.nanmax(points, axis=1) - np.nanmin(points, axis=1)).max(axis=1)
        for later in range(1, len(faces)):
            same = np.linalg.norm(middles[:later] - middles[later], axis=1) <= np.minimum(
                reaches[:later], reaches[later]
            )
            if same.any():
                place, (file, index) = faces[later][0], faces[same.argmax()][0]
                if file == place[0]:
                    yield place, LabelIssue(0.98, f"Duplicate: face {index + 1} of this image is the same face")
                else:
                    yield place, LabelIssue(0.6, f"Duplicate: this image is a copy of {file}")
