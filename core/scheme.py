"""The landmark scheme, read from resources/scheme.json. No other code assumes five landmarks."""

import json
from dataclasses import dataclass

import numpy as np

from core.resources import RESOURCES


@dataclass(frozen=True, eq=False)
class Scheme:
    """Landmarks in order. Left and right are the image's, for an upright face."""

    names: tuple[str, ...]
    titles: tuple[str, ...]
    colours: tuple[str, ...]
    mirror: list[int]  # `points[mirror]` renames the points of a mirrored face
    eyes: list[int]  # left, right
    mouth: list[int]  # left, right
    skeleton: tuple[tuple[int, int], ...]
    mean_shape: np.ndarray  # (landmarks, 2) in eye distances, upright, centred on its mean

    def __len__(self) -> int:
        return len(self.names)

    def eye_distance(self, points: np.ndarray) -> np.ndarray:
        """Distance between the eyes of `points`, (..., landmarks, 2); NaN where an eye is absent."""
        return np.linalg.norm(points[..., self.eyes[0], :] - points[..., self.eyes[1], :], axis=-1)


def _read() -> Scheme:
    data = json.loads((RESOURCES / "scheme.json").read_bytes())
    landmarks = data["landmarks"]
    names = tuple(landmark["name"] for landmark in landmarks)
    return Scheme(
        names=names,
        titles=tuple(landmark["title"] for landmark in landmarks),
        colours=tuple(landmark["colour"] for landmark in landmarks),
        mirror=[names.index(landmark["mirror"]) for landmark in landmarks],
        eyes=[names.index(name) for name in data["eyes"]],
        mouth=[names.index(name) for name in data["mouth"]],
        skeleton=tuple((names.index(start), names.index(end)) for start, end in data["skeleton"]),
        mean_shape=np.array([landmark["mean"] for landmark in landmarks]),
    )


SCHEME = _read()
