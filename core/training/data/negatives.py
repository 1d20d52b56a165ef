"""The images from which the face finder's negatives are mined."""

from dataclasses import dataclass

import numpy as np

from faceloupe.core.media.pyramid import Pyramid, build_pyramid, sample_patches
from faceloupe.core.media.warp import shrink
from faceloupe.core.training.data.effects import relight

# The longest side that is kept, in pixels.
BACKGROUND_SIDE = 800
PEOPLE_SIDE = 400


@dataclass(frozen=True, eq=False)
class NegativeImages:
    """Images that give crops with no upright face."""

    backgrounds: list[Pyramid]  # hold no face, so they may be turned any way
    people: list[Pyramid]  # are used only upside down; hair, clothes and crowds make the hardest negatives

    def random_crop(self, side: int, random: np.random.Generator, *, least_step: float) -> np.ndarray:
        """A random square crop, magnified to no more than `least_step` source pixels per pixel."""
        pyramid, angle = self._random_image(random)
        height, width = pyramid[0].shape
        largest_step = 1.1 * min(height, width) / side
        step = largest_step * min(1.0, least_step / largest_step) ** random.random()
        room = np.maximum(np.array([width, height]) - 0.9 * step * side, 0)
        x, y = random.uniform(-0.5, 0.5, 2) * room
        centres = np.array([complex(width / 2 + x, height / 2 + y)])
        steps = np.array([step * np.exp(1j * angle)])
        crop = sample_patches(pyramid, centres, steps, side, mirrored=random.random(1) < 0.5)[0]
        if random.random() < 0.4:
            relight(crop, random)
        return crop

    def _random_image(self, random: np.random.Generator) -> tuple[Pyramid, float]:
        """An image, and the angle by which to turn it."""
        if self.backgrounds and (not self.people or random.random() < 0.65):
            pyramid = self.backgrounds[random.integers(len(self.backgrounds))]
            quarter_turns = int(random.integers(4))
            tilt = random.normal(0, 0.3) * int(random.integers(2))
            return pyramid, quarter_turns * np.pi / 2 + tilt
        pyramid = self.people[random.integers(len(self.people))]
        return pyramid, np.pi + random.uniform(-0.8, 0.8)


def reduced_pyramid(grey: np.ndarray, longest_side: int) -> Pyramid:
    """The pyramid of an image that is first shrunk, if need be, to `longest_side`."""
    factor = max(1.0, max(grey.shape) / longest_side)
    return build_pyramid(shrink(grey, factor)[0])
