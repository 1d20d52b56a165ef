"""Training batches for the verifier: jittered faces, and the proposal network's own true and false proposals."""

import cmath
import math
from bisect import bisect
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from faceloupe.core.detection.network_finder import verifier
from faceloupe.core.detection.network_finder.verifier import CROP, CROP_CENTRE, FACE_SIZE
from faceloupe.core.training.finder_network.augmentation import cover_face, degrade, relight
from faceloupe.core.training.finder_network.mining import NO_FACE
from faceloupe.core.training.finder_network.photos import Photo
from faceloupe.core.training.finder_network.sources import Source
from faceloupe.core.training.finder_network.views import FaceSampler, View, log_uniform

_SHARES = {Source.WIDER: 0.6, Source.CUHK: 0.12, Source.IBUG: 0.08, Source.FAIRFACE: 0.2}
_WHOLE_SHARE, _FALSE_SHARE, _PROPOSED_SHARE = 0.015, 0.48, 0.15
_MEAN_SHAPE = CROP_CENTRE + FACE_SIZE * np.array([-0.2 - 0.12j, 0.2 - 0.12j, 0.1j, -0.17 + 0.3j, 0.17 + 0.3j])
_LEGIBLE_SIZE = 13


class Crops(NamedTuple):
    """A batch of crops. Targets and their weights have the layout of the verifier's outputs."""

    images: np.ndarray  # (crops, CROP, CROP, 3) uint8
    targets: np.ndarray
    weights: np.ndarray


class _Example(NamedTuple):
    photo: Photo
    face: int
    centre: complex
    axis: complex


class _ProposalSampler:
    """Draws mined proposals by weight."""

    def __init__(self, photos: Sequence[Photo], mined: np.ndarray, weights: np.ndarray) -> None:
        self._photos, self._mined = photos, mined
        self._cumulative = (weights.cumsum() / weights.sum())[:-1].tolist()

    def draw(self, random: Random) -> _Example:
        photo, face, centre, axis, _ = self._mined[bisect(self._cumulative, random.random())].item()
        return _jittered(_Example(self._photos[photo], face, centre, axis), 0.6, random)


class CropMaker:
    """Draws crops. False ones get the same covers, cuts and blur as faces, so that none of these is a cue."""

    def __init__(self, photos: Sequence[Photo], mined: np.ndarray) -> None:
        self._faces = FaceSampler(photos, _SHARES, smallest=9, hard_weight=3.5)
        self._backgrounds = [photo for photo in photos if photo.source is Source.BACKGROUND]
        false, true = mined[mined["face"] == NO_FACE], mined[mined["face"] != NO_FACE]
        # Small proposals are by far the most, but large false faces are the ones that people notice.
        hardness = np.exp(1.5 * false["logit"].clip(max=0)) * np.abs(false["axis"]).clip(8, 40) ** 0.7
        self._false = _ProposalSampler(photos, false, hardness)
        doubt = np.abs(true["axis"]).clip(6, 24) / (1 + np.exp(true["logit"]))
        self._true = _ProposalSampler(photos, true, doubt)

    def batch(self, count: int, random: Random) -> Crops:
        """Return `count` crops."""
        images = np.empty((count, CROP, CROP, 3), np.uint8)
        targets, weights = np.zeros((2, count, verifier.OUTPUTS), np.float32)
        for image, target, weight in zip(images, targets, weights, strict=True):
            image[:] = self._crop(self._example(random), target, weight, random)
        return Crops(images, np.nan_to_num(targets), weights)

    def _example(self, random: Random) -> _Example:
        kind = random.random()
        if kind < _WHOLE_SHARE:
            return self._whole_background(random)
        if kind < _FALSE_SHARE:
            return self._false.draw(random)
        if kind < _FALSE_SHARE + _PROPOSED_SHARE:
            return self._true.draw(random)
        photo, face = self._faces.draw(random)
        axis = math.sqrt(photo.extents[face, 0] * photo.extents[face, 1]) * complex(photo.rolls[face])
        if random.random() < 0.15 and abs(axis) >= 18:
            # The proposed roll is sometimes far off, and the verifier has to put it right.
            axis *= cmath.rect(1, random.gauss(0, 0.6) if random.random() < 0.6 else random.uniform(-math.pi, math.pi))
        # The wide jitter is for boxes that people draw, and for faces that moved since the last frame.
        strength = 2.2 if random.random() < 0.2 else 1.0
        return _jittered(_Example(photo, face, complex(photo.centres[face]), axis), strength, random)

    def _whole_background(self, random: Random) -> _Example:
        """Return a face-free photo in a box that fills its frame, as a FairFace face does."""
        photo = random.choice(self._backgrounds)
        rows, columns = photo.levels[0].shape[:2]
        axis = min(rows, columns) * random.uniform(0.5, 0.95) * 1j ** random.choice((0, 0, 0, 1, 2, 3))
        return _jittered(_Example(photo, NO_FACE, complex(columns, rows) / 2, axis), 1.0, random)

    def _texture(self, random: Random) -> np.ndarray:
        """Return the surface of something in front of a face: any object, or someone's hair, skin or clothes."""
        if random.random() < 0.4:
            return random.choice(self._backgrounds).levels[0]
        photo, _, centre, axis = self._false.draw(random)
        view = View(centre, complex(CROP, CROP), 1.5 * FACE_SIZE / axis, mirrored=False)
        return view.render(photo, 2 * CROP, 2 * CROP)

    def _crop(self, example: _Example, target: np.ndarray, weight: np.ndarray, random: Random) -> np.ndarray:
        """Return one crop, and write its `target` and `weight`."""
        photo, face, centre, axis = example
        mirrored = random.random() < 0.5
        view = View(centre, CROP_CENTRE, FACE_SIZE / (axis.conjugate() if mirrored else axis), mirrored)
        image = view.render(photo, CROP, CROP)
        points = _MEAN_SHAPE if face == NO_FACE else view.landmarks(photo.points[face])
        has_points = not cmath.isnan(points[0])
        hidden = np.zeros(5, bool)
        size = abs(axis)
        if has_points and size >= 18 and random.random() < (0.12 if face == NO_FACE else 0.3):
            hidden |= cover_face(image, points, FACE_SIZE, self._texture(random), random)
        image = relight(image, random)
        if size >= 22 and random.random() < 0.2:
            size = log_uniform(random, 9, 22)
            image = _coarsened(image, size / FACE_SIZE, random)
        elif size >= 22:
            image = degrade(image, random)
        if random.random() < 0.14:
            hidden |= _cut_by_frame(image, points, random.randrange(4), random.uniform(-0.04, 0.6), random)
        elif random.random() < (0.18 if face == NO_FACE else 0.02):
            # FairFace's faces all have a tight frame, so false crops need one too.
            for side in range(4):
                hidden |= _cut_by_frame(image, points, side, random.uniform(0.5, 0.8), random)
        weight[verifier.LOGIT] = 1
        if face != NO_FACE:
            _label_box(photo, face, view, target, weight)
            target[verifier.LEGIBLE] = has_points and size >= _LEGIBLE_SIZE
            weight[verifier.LEGIBLE] = photo.source is not Source.FAIRFACE
            if has_points:
                _label_points(points, hidden, min(size / 30, 1), target, weight)
        return verifier.standardised(image)


def _jittered(example: _Example, strength: float, random: Random) -> _Example:
    shift = strength * complex(random.gauss(0, 0.055), random.gauss(0, 0.055))
    change = cmath.exp(strength * complex(random.gauss(0, 0.09), random.gauss(0, 0.14)))
    return _Example(example.photo, example.face, example.centre + shift * example.axis, example.axis * change)


def _coarsened(image: np.ndarray, scale: float, random: Random) -> np.ndarray:
    """Return the crop as it would look had the face been smaller by `scale`."""
    side = round(CROP * scale)
    small = cv2.resize(cv2.blur(image, (3, 3)) if scale < 0.45 else image, (side, side))
    return cv2.resize(degrade(small, random), (CROP, CROP))


def _cut_by_frame(image: np.ndarray, points: np.ndarray, side: int, distance: float, random: Random) -> np.ndarray:
    """Blacken one side of the crop from `distance` face sizes off its centre, and return which points lie there."""
    outward = cmath.rect(1, side * math.pi / 2 + random.gauss(0, 0.1))
    edge = FACE_SIZE * distance
    corners = CROP_CENTRE + outward * (edge + CROP * np.array([1j, -1j, 1 - 1j, 1 + 1j]))
    cv2.fillConvexPoly(image, corners.view(float).reshape(4, 2).round().astype(np.int32), (0, 0, 0))
    return ((points - CROP_CENTRE) / outward).real > edge


def _label_box(photo: Photo, face: int, view: View, target: np.ndarray, weight: np.ndarray) -> None:
    centre = (view.move(photo.centres[face]) - CROP_CENTRE) / FACE_SIZE
    roll = view.rolls(photo.rolls[face])
    target[verifier.LOGIT] = 1
    target[verifier.CENTRE] = centre.real, centre.imag
    target[verifier.EXTENT] = np.log(view.extents(photo.extents[face]) / FACE_SIZE)
    target[verifier.ROLL] = roll.real, roll.imag
    trust = 0.1 if photo.source is Source.FAIRFACE else 1.0
    weight[verifier.CENTRE] = weight[verifier.EXTENT] = trust
    weight[verifier.ROLL] = 0.15 if cmath.isnan(photo.points[face, 0]) else 0.5


def _label_points(points: np.ndarray, hidden: np.ndarray, trust: float, target: np.ndarray, weight: np.ndarray) -> None:
    target[verifier.POINTS] = ((points - CROP_CENTRE) / FACE_SIZE).view(float)
    weight[verifier.POINTS] = trust
    target[verifier.HIDDEN] = hidden | _turned_away(points)
    weight[verifier.HIDDEN] = trust


def _turned_away(points: np.ndarray) -> np.ndarray:
    """Return which points the head itself hides: in profile, the far eye and the far mouth corner."""
    left_eye, right_eye, nose, left_mouth, right_mouth = points.tolist()
    down = (left_mouth + right_mouth - left_eye - right_eye) / 2 or 1j
    eye_gap = ((right_eye - left_eye) / (-1j * down)).real
    nose_offset = ((nose - (left_eye + right_eye + left_mouth + right_mouth) / 4) / (-1j * down)).real
    left, right = eye_gap < 0.3 and nose_offset < -0.1, eye_gap < 0.3 and nose_offset > 0.1
    return np.array([left, right, False, left, right])
