"""Pictures with no face in them, from which the finder's negatives are mined."""

import numpy as np

from faceloupe.core.media.pyramid import Pyramid, build_pyramid, sample_patches
from faceloupe.core.media.warp import shrink
from faceloupe.core.training.data.augmentation import relight


class NegativeImages:
    """Backgrounds, which may be turned any way, and photos of people, which are shown only upside down."""

    def __init__(self) -> None:
        self._backgrounds: list[Pyramid] = []
        self._people: list[Pyramid] = []

    def add_background(self, grey: np.ndarray) -> None:
        """Keep a picture that holds no face."""
        self._backgrounds.append(build_pyramid(reduced(grey)))

    def add_people(self, grey: np.ndarray) -> None:
        """Keep a picture that may hold upright faces: hair, clothes and crowds make the hardest negatives."""
        self._people.append(build_pyramid(reduced(grey, 400)))

    def scene(self, side: int, finest: float, random: np.random.Generator) -> np.ndarray:
        """A random square picture, magnified to no more than `finest` source pixels per pixel."""
        if self._backgrounds and (not self._people or random.random() < 0.65):
            pyramid = self._backgrounds[random.integers(len(self._backgrounds))]
            angle = int(random.integers(4)) * np.pi / 2 + random.normal(0, 0.3) * int(random.integers(2))
        else:
            pyramid = self._people[random.integers(len(self._people))]
            angle = np.pi + random.uniform(-0.8, 0.8)
        height, width = pyramid[0].shape
        whole = 1.1 * min(height, width) / side
        step = whole * min(1.0, finest / whole) ** random.random()
        x, y = random.uniform(-0.5, 0.5, 2) * np.maximum(np.array([width, height]) - 0.9 * step * side, 0)
        centres, steps = np.array([complex(width / 2 + x, height / 2 + y)]), np.array([step * np.exp(1j * angle)])
        picture = sample_patches(pyramid, centres, steps, side, mirrored=random.random(1) < 0.5)[0]
        if random.random() < 0.4:
            relight(picture, random)
        return picture


def reduced(grey: np.ndarray, longest: int = 800) -> np.ndarray:
    """As much of a picture as is kept."""
    return shrink(grey, max(1.0, max(grey.shape) / longest))[0]
