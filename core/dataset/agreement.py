"""How closely people's labels of the same faces agree, with a model's answers beside them."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelSet, Prediction
from faceloupe.core.data.matching import face_size, match_faces
from faceloupe.core.data.scheme import Scheme

UNITS = "Figures are mean distances to other people's labels of the same face, as a share of the eye distance."
_IDENTICAL = 0.05  # pixels; labels this close differ only by how a format wrote them


class SharedFace(NamedTuple):
    """A face that several people have labelled."""

    file: str
    labels: dict[str, Face]  # by person


@dataclass(frozen=True)
class Overlap:
    """The faces that several people have labelled, and what was set apart."""

    faces: tuple[SharedFace, ...]
    identical: int  # faces that are labelled more than once, but always just the same
    unmatched: int  # faces that one source alone has, on images that others have labelled too


class Distances(NamedTuple):
    """The mean distance from somebody's labels to other people's, in eye distances. NaN where nothing was compared."""

    faces: int
    mean: float
    by_landmark: np.ndarray


@dataclass(frozen=True)
class Agreement:
    """Mean distances between labels of the same faces."""

    scheme: Scheme
    overlap: Overlap
    people: Distances  # over every pair of people
    by_person: dict[str, Distances]
    model: Distances
    accepted: int  # labels that are the model's own answer, which say nothing of the model

    def headline(self) -> str:
        """The main figures, in a sentence."""
        text = f"On {counted(self.people.faces, 'face')}, people are {_percent(self.people.mean)} apart"
        return f"{text}, and the model is {_percent(self.model.mean)} from them" if self.model.faces else text

    def table(self) -> list[list[str]]:
        """The headings, and then a row for each landmark, with a column for all people, each person and the model."""
        columns = [self.people, *self.by_person.values(), self.model]
        rows = [
            ["", "All people", *self.by_person, "Model"],
            ["Faces", *(f"{column.faces:,}" for column in columns)],
            ["All landmarks", *(_percent(column.mean) for column in columns)],
        ]
        for index, title in enumerate(self.scheme.titles):
            rows.append([title, *(_percent(column.by_landmark[index]) for column in columns)])
        return rows

    def to_json(self) -> dict[str, Any]:
        """The figures, in eye distances; null where nothing was compared."""

        def figures(distances: Distances) -> dict[str, Any]:
            values = [
                None if math.isnan(value) else value for value in (distances.mean, *distances.by_landmark.tolist())
            ]
            by_landmark = dict(zip(self.scheme.names, values[1:], strict=True))
            return {"faces": distances.faces, "mean": values[0], "landmarks": by_landmark}

        return {
            "people": figures(self.people),
            "by_person": {person: figures(distances) for person, distances in self.by_person.items()},
            "model": figures(self.model),
            "identical": self.overlap.identical,
            "unmatched": self.overlap.unmatched,
            "accepted": self.accepted,
        }

    def notes(self) -> list[str]:
        """A sentence for each kind of face that the figures leave out."""
        counts = {
            "Faces whose labels are identical, as copies and accepted predictions are": self.overlap.identical,
            "Faces that only one person has, on images that others labelled too": self.overlap.unmatched,
            "Labels that are the model's own answer, left out of its figures": self.accepted,
        }
        return [f"{what}: {count:,}." for what, count in counts.items() if count]


def find_overlap(sources: Mapping[str, LabelSet], scheme: Scheme) -> Overlap:
    """Match the confirmed faces of several sources. A face without an author counts as its source's."""
    by_file: dict[str, list[tuple[str, list[Face]]]] = defaultdict(list)
    for source, labels in sources.items():
        for image in labels.images:
            faces = [face for face in image.faces if face.confirmed and np.isfinite(face.points).any()]
            if faces or image.no_face:
                by_file[image.file].append((source, faces))
    shared = []
    identical = 0
    unmatched = 0
    for file, labelled in by_file.items():
        for same_face in _same_faces(labelled, scheme) if len(labelled) > 1 else ():
            by_person = _by_person(same_face)
            if len(by_person) > 1:
                shared.append(SharedFace(file, by_person))
            elif len(same_face) > 1:
                identical += 1
            else:
                unmatched += 1
    return Overlap(tuple(shared), identical, unmatched)


def measure_agreement(overlap: Overlap, predictions: Mapping[str, Sequence[Prediction]], scheme: Scheme) -> Agreement:
    """Compare each person's labels with the others', and the model's `predictions`, by image, with everybody's."""
    people = _Sums(len(scheme))
    model = _Sums(len(scheme))
    by_person: dict[str, _Sums] = defaultdict(lambda: _Sums(len(scheme)))
    accepted = 0
    for number, (file, labels) in enumerate(overlap.faces):
        size = np.mean([face_size(face, scheme) for face in labels.values()])
        if not size > 0:
            continue
        for (first, first_face), (second, second_face) in combinations(labels.items(), 2):
            gaps = _gaps(first_face, second_face) / size
            for sums in (people, by_person[first], by_person[second]):
                sums.add(number, gaps)
        found = predictions.get(file, ())
        for index in match_faces(list(labels.values())[:1], found, scheme).values():
            for face in labels.values():
                if _are_identical(face, found[index]):
                    accepted += 1
                else:
                    model.add(number, _gaps(face, found[index]) / size)
    return Agreement(
        scheme=scheme,
        overlap=overlap,
        people=people.means(),
        by_person={person: by_person[person].means() for person in sorted(by_person)},
        model=model.means(),
        accepted=accepted,
    )


def _same_faces(labelled: Sequence[tuple[str, list[Face]]], scheme: Scheme) -> Iterator[list[tuple[str, Face]]]:
    """For each face of an image, its label in each source that has it."""
    found: list[list[tuple[str, Face]]] = []
    for source, faces in labelled:
        matches = match_faces(faces, [labels[0][1] for labels in found], scheme)
        for index, face in enumerate(faces):
            if index in matches:
                found[matches[index]].append((source, face))
            else:
                found.append([(source, face)])
    yield from found


def _by_person(labels: Sequence[tuple[str, Face]]) -> dict[str, Face]:
    """The labels of one face, without copies, such as a folder holds of work that it has taken back."""
    distinct: list[tuple[str, Face]] = []
    for source, face in labels:
        if not any(_are_identical(face, other) for _, other in distinct):
            distinct.append((source, face))
    authors = [face.author for _, face in distinct]
    return {
        face.author if face.author and authors.count(face.author) == 1 else source: face for source, face in distinct
    }


def _percent(share: float) -> str:
    return "–" if math.isnan(share) else f"{share:.1%}"


def _gaps(first: Face, second: Face | Prediction) -> np.ndarray:
    return np.where(first.todo, np.nan, np.hypot(*(first.points - second.points).T))


def _are_identical(first: Face, second: Face | Prediction) -> bool:
    return bool(np.fmax.reduce(_gaps(first, second)) <= _IDENTICAL)


class _Sums:
    """Running totals of distances, by landmark."""

    def __init__(self, landmarks: int) -> None:
        self._faces: set[int] = set()
        self._totals = np.zeros(landmarks)
        self._counts = np.zeros(landmarks)

    def add(self, face: int, gaps: np.ndarray) -> None:
        if np.isfinite(gaps).any():
            self._faces.add(face)
            self._totals += np.nan_to_num(gaps)
            self._counts += np.isfinite(gaps)

    def means(self) -> Distances:
        with np.errstate(invalid="ignore"):
            mean = self._totals.sum() / self._counts.sum()
            return Distances(len(self._faces), float(mean), self._totals / self._counts)
