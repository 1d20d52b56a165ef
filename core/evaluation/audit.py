"""Auditing labels: ranking them by how likely they are to be wrong."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.matching import face_distances
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation.evaluation import is_truth
from faceloupe.core.evaluation.label_issues import (
    SLIP,
    LabelIssue,
    LabelResidual,
    UsualResidual,
    diagnose,
    measure_residual,
)
from faceloupe.core.media.images import fingerprint, read_image
from faceloupe.core.parallel.mapping import map_images

_FEWEST_FOR_BIAS = 10  # faces
_LARGEST_BIAS = 0.2  # face sizes; labels that all lie further from the model's points than this are all wrong
_SLIP_IN_MEDIANS = 5  # Some landmarks, such as the jaw's, are less sharply defined than a pupil.
_LARGEST_SLIP = 0.4


@dataclass(frozen=True)
class Finding:
    """The audit's result for one labelled face."""

    file: str
    face: int  # its index among the image's labels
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


class _FaceKey(NamedTuple):
    """Which labelled face is meant."""

    file: str
    face: int  # its index among the image's labels


class _MeasuredImage(NamedTuple):
    """What the audit needs from an image's pixels."""

    fingerprint: str
    residuals: dict[int, LabelResidual | None]  # by face


def audit_labels(labels: LabelSet, model: Model, *, progress: Reporter = no_progress, jobs: int | None = 1) -> Audit:
    """Look for swapped sides, slipped points, impossible shapes and duplicates among the confirmed faces."""
    faces = {image.file: _confirmed(image) for image in labels.images if any(map(is_truth, image.faces))}
    faces_by_path = {labels.root / file: faces[file] for file in faces}
    measure = partial(_measure_image, model.for_scheme(labels.scheme), faces_by_path)
    measured, failures = map_images(measure, labels.root, list(faces), "Auditing", progress, jobs)
    residuals = {
        _FaceKey(file, index): residual
        for file, image in measured.items()
        for index, residual in image.residuals.items()
    }
    usual = _usual_residual(list(filter(None, residuals.values())), labels.scheme)
    issues = {key: diagnose(residual, usual, labels.scheme) for key, residual in residuals.items()}
    for key, duplicate in _duplicates(faces, measured, labels.scheme):
        if duplicate.suspicion > issues[key].suspicion:
            issues[key] = duplicate
    for file in failures:
        for index in faces[file]:
            issues[_FaceKey(file, index)] = LabelIssue(1.0, "Unreadable image")
    findings = [
        Finding(key.file, key.face, suspicion=issue.suspicion, reason=issue.reason, landmark=issue.landmark)
        for key, issue in issues.items()
    ]
    findings.sort(key=lambda finding: -finding.suspicion)
    return Audit(tuple(findings), tuple(failures.values()))


def _confirmed(image: LabelledImage) -> dict[int, Face]:
    return {index: face for index, face in enumerate(image.faces) if is_truth(face)}


def _measure_image(model: Model, faces: Mapping[Path, dict[int, Face]], path: Path) -> _MeasuredImage:
    image = read_image(path)
    residuals = {index: measure_residual(image, model, face) for index, face in faces[path].items()}
    return _MeasuredImage(fingerprint(path), residuals)


def _usual_residual(residuals: list[LabelResidual], scheme: Scheme) -> UsualResidual:
    """Each landmark's median offset, and how far its labels scatter about that."""
    bias = np.zeros(len(scheme), complex)
    scatter = np.zeros(len(scheme))
    by_landmark = np.array([residual.offsets for residual in residuals]).T
    for landmark, offsets in enumerate(by_landmark):
        known = offsets[np.isfinite(offsets)]
        if len(known) >= _FEWEST_FOR_BIAS:
            bias[landmark] = complex(np.median(known.real), np.median(known.imag))
            scatter[landmark] = np.median(np.abs(known - bias[landmark]))
    bias[np.abs(bias) > _LARGEST_BIAS] = 0
    return UsualResidual(bias, np.clip(_SLIP_IN_MEDIANS * scatter, SLIP, _LARGEST_SLIP))


def _duplicates(
    faces: Mapping[str, dict[int, Face]],
    measured: Mapping[str, _MeasuredImage],
    scheme: Scheme,
) -> Iterator[tuple[_FaceKey, LabelIssue]]:
    """Each label of a face that an earlier label already has, in the same file or in a copy of it."""
    by_fingerprint: dict[str, list[_FaceKey]] = defaultdict(list)
    for file, image in measured.items():
        by_fingerprint[image.fingerprint] += [_FaceKey(file, index) for index in faces[file]]
    for keys in by_fingerprint.values():
        if len(keys) < 2:
            continue
        labels = [faces[key.file][key.face] for key in keys]
        is_same = np.isfinite(face_distances(labels, labels, scheme))
        for position, key in enumerate(keys):
            earlier = np.flatnonzero(is_same[position, :position])
            if not len(earlier):
                continue
            original = keys[earlier[0]]
            if original.file == key.file:
                yield key, LabelIssue(0.98, f"Duplicate: face {original.face + 1} of this image is the same face")
            else:
                yield key, LabelIssue(0.6, f"Duplicate: this image is a copy of {original.file}")
