"""Locating each landmark of a roughly known face in its own search region."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faceloupe.core.data.shapes import fit_pose, to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.features import integrate
from faceloupe.core.detection.cascade.scan import Scan, scan
from faceloupe.core.detection.cascade.vote import vote
from faceloupe.core.detection.mirror_pairs import MIRRORED, PART_OF
from faceloupe.core.detection.settings import Strategy
from faceloupe.core.detection.trace import LandmarkSearch
from faceloupe.core.media.pyramid import Pyramid, sample_patches

SIDE = 24  # of a window, in pixels
UNIT = 32  # pixels to the face's size
REACH = 6  # pixels from the rough point to the edge of its search region

_NOWHERE = complex(np.nan, np.nan)


class Located(NamedTuple):
    """The landmark cascades' answer for one face."""

    shape: np.ndarray  # complex (landmarks,); NaN where no window was accepted
    support: np.ndarray  # (landmarks,): the number of windows that voted for each point
    searches: tuple[LandmarkSearch, ...]  # empty unless asked for


class _Region(NamedTuple):
    """Where a search region lies in the image. All are complex."""

    right: complex  # from a window to the next in its row
    down: complex  # and in its column
    corner: complex  # the centre of the first window


class _Vote(NamedTuple):
    """One sub-classifier's answer."""

    scan: Scan
    point: complex  # in the image
    support: int


def locate_landmarks(
    pyramid: Pyramid,
    cascades: Sequence[Cascade],
    rough: np.ndarray,
    *,
    strategy: Strategy,
    vote_radius: float,
    keep_searches: bool = False,
) -> Located:
    """Search around each point of the complex shape `rough`. `cascades` has one for each of `UNMIRRORED`."""
    _, axis = fit_pose(rough)
    return locate_points(
        pyramid,
        [cascades[part] for part in PART_OF],
        rough,
        axis=axis.item(),
        mirrored=MIRRORED,
        strategy=strategy,
        vote_radius=vote_radius,
        keep_searches=keep_searches,
    )


def locate_points(
    pyramid: Pyramid,
    cascades: Sequence[Cascade],
    rough: np.ndarray,
    *,
    axis: complex,
    mirrored: np.ndarray,
    strategy: Strategy,
    vote_radius: float,
    keep_searches: bool,
) -> Located:
    """Search around each complex point of `rough` with its one of `cascades`, on a face with this x `axis`."""
    step = axis / UNIT
    patches = sample_patches(pyramid, rough, np.full(len(rough), step), SIDE + 2 * REACH, mirrored=mirrored)
    integrals = integrate(patches)
    points = []
    support = []
    searches = []
    for landmark, centre in enumerate(rough.tolist()):
        right = -step if mirrored[landmark] else step
        down = 1j * step
        region = _Region(right, down, centre - REACH * (right + down))
        votes = _collect_votes(
            cascades[landmark],
            integrals[landmark : landmark + 1],
            region,
            strategy=strategy,
            radius=vote_radius * UNIT,
        )
        point, total = _combine(votes)
        points.append(point)
        support.append(total)
        if keep_searches:
            searches.append(_traced(patches[landmark], region, votes, cascades[landmark]))
    return Located(np.array(points), np.array(support, float), tuple(searches))


def _collect_votes(
    cascade: Cascade,
    integrals: np.ndarray,
    region: _Region,
    *,
    strategy: Strategy,
    radius: float,
) -> list[_Vote]:
    """The vote of each sub-classifier, or under the first-hit strategy of those up to the first that has support."""
    votes = []
    for column in cascade.columns:
        result = scan(column, integrals, SIDE)
        window, support = vote(result.accepted[0], radius)
        point = region.corner + window.real * region.right + window.imag * region.down
        votes.append(_Vote(result, point, support))
        if support and strategy is Strategy.FIRST_HIT:
            break
    return votes


def _combine(votes: list[_Vote]) -> tuple[complex, int]:
    """The mean of the votes, weighted by their support, and their total support."""
    supported = [each for each in votes if each.support]
    if not supported:
        return _NOWHERE, 0
    if len(supported) == 1:
        return supported[0].point, supported[0].support
    total = sum(each.support for each in supported)
    return sum(each.point * (each.support / total) for each in supported), total


def _traced(patch: np.ndarray, region: _Region, votes: list[_Vote], cascade: Cascade) -> LandmarkSearch:
    point, total = _combine(votes)
    scans, points, support = zip(*votes, strict=True)
    return LandmarkSearch(
        patch=patch,
        to_image=to_points(np.array(region)).T.copy(),
        depth=np.concatenate([each.depth for each in scans]),
        score=np.concatenate([each.score for each in scans]),
        accepted=np.concatenate([each.accepted for each in scans]),
        votes=to_points(np.array(points)),
        weights=np.array(support) / max(total, 1),
        point=np.array([point.real, point.imag]),
        lengths=np.array([len(column) for column in cascade.columns[: len(votes)]]),
    )
