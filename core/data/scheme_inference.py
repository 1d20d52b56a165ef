"""Making a scheme from a label file's points: their mean shape, mirror pairs, curves, groups and the eyes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from faceloupe.core.data.face_parts import find_anchors, nearest_parts
from faceloupe.core.data.mean_shape import aligned_to, laid_on_face, mean_by_five, median_shape, procrustes_mean
from faceloupe.core.data.scheme import BUILT_IN_NAMES, FIVE_POINTS, IBUG68, Landmark, Scheme
from faceloupe.core.data.scheme_files import COLOURS, MAX_MEAN, SchemeError, check_count, checked, title_of
from faceloupe.core.data.shapes import to_complex, to_points

_MOST_FACES = 500  # more say nothing new about the mean
_MOST_MIRRORED_FACES = 40
# In eye distances.
_SAME_MARKUP = 0.13  # the root mean square distance from a built-in scheme's mean shape
_NEAR_MIRROR_IMAGE = 0.22
_LONGEST_STEP = 0.75  # along a curve
_UNEVEN_STEP = 2.2  # times the usual step of its curve
_FEW_LANDMARKS = 9  # So few have a colour each, and no curves.

_PART_WORDS = {"eye": r"eye(_?cent(er|re))?|pupil", "mouth": r"mouth(_?corner)?"}


def scheme_from_labels(
    points: np.ndarray,
    names: Sequence[str] | None = None,
    *,
    name: str = "labels",
    five: np.ndarray | None = None,
    curves: Sequence[Sequence[int]] = (),
) -> Scheme:
    """The scheme of a label file's `points`, (faces, landmarks, 2), in their order. It may be a built-in one.

    `names` are the file's, if it has any, and `curves` the rows that it joins. `five`, (faces, 5, 2), has the points
    that a detector found on the same faces, or NaN. Without them, the landmarks' place on a face is judged from their
    names and their shape, which is only a guess for a few points that leave out the eyes.
    """
    count = points.shape[1]
    check_count(count)
    if names is not None and len(names) != count:
        raise SchemeError(f"the labels have {count} points to a face, but {len(names)} names")
    numbered = names is None or _are_numbered(names)
    for scheme in (FIVE_POINTS, IBUG68):
        if names is not None and tuple(names) == scheme.names:
            return scheme
    rows = np.flatnonzero(np.isfinite(points).all(axis=2).any(axis=1))
    if not len(rows):
        raise SchemeError("the labels have no points to make a scheme from")
    if five is not None:  # Faces that have the five points come first.
        rows = rows[np.argsort(np.isnan(five[rows]).all(axis=(1, 2)), kind="stable")][:_MOST_FACES]
    rows = rows[:: 1 + (len(rows) - 1) // _MOST_FACES]
    shapes = to_complex(points[rows])
    own_mean = procrustes_mean(shapes)
    built_in = _built_in_like(own_mean) if numbered else None
    if built_in:
        return built_in

    names = names or [f"point_{index}" for index in range(count)]
    mean = _place_on_face(shapes, own_mean, names, None if five is None else to_complex(five[rows]))
    mean_shape = np.round(to_points(mean), 3).clip(-MAX_MEAN, MAX_MEAN)
    parts = nearest_parts(mean_shape)
    curve_rows = _tidy_curves(curves) or _find_curves(mean, parts, names)
    partners = _mirror_partners(aligned_to(shapes, shapes, mean), mean, names, curves=curve_rows)
    groups = _groups(parts, curve_rows)
    # A bare number means another landmark in every markup, and labels follow ids.
    ids = [f"of_{count}_{index}" for index in range(count)] if numbered else list(names)
    colour_keys: Sequence[object] = groups if count > _FEW_LANDMARKS else ids
    colour_order = list(dict.fromkeys(colour_keys))
    landmarks = (
        Landmark(
            id=ids[row],
            name=names[row],
            title=title_of(names[row]),
            colour=COLOURS[colour_order.index(colour_keys[row]) % len(COLOURS)],
            group=groups[row],
            mirror=ids[partners[row]] if row in partners else "",
            mean=(float(mean_shape[row, 0]), float(mean_shape[row, 1])),
        )
        for row in range(count)
    )
    scheme = Scheme(
        name="labels" if name in BUILT_IN_NAMES else name,
        landmarks=tuple(landmarks),
        curves=tuple(tuple(ids[row] for row in curve) for curve in curve_rows),
        anchors=tuple(tuple(ids[row] for row in anchor) for anchor in find_anchors(mean_shape, curve_rows)),
    )
    return checked(scheme)


def _are_numbered(names: Sequence[str]) -> bool:
    """Whether the names say nothing but a number, as "7" and "p7" do."""
    return all(re.fullmatch(r"(p|pt|point|k|kp|kpt|keypoint|lm|landmark)?[ _-]?\d+", name, re.I) for name in names)


def _built_in_like(mean: np.ndarray) -> Scheme | None:
    """The built-in scheme whose points have this shape in this order."""
    for scheme in (FIVE_POINTS, IBUG68):
        if len(scheme) != len(mean) or np.isnan(mean).any():
            continue
        target = to_complex(scheme.mean_shape)
        errors = np.abs(aligned_to(mean[None], mean[None], target)[0] - target)
        # Turned and open-mouthed faces stray further, and one face is not a mean.
        if np.sqrt(np.mean(errors**2)) <= _SAME_MARKUP * (2 if len(scheme) > _FEW_LANDMARKS else 1):
            return scheme
    return None


def _place_on_face(
    shapes: np.ndarray, own_mean: np.ndarray, names: Sequence[str], five: np.ndarray | None
) -> np.ndarray:
    """The mean shape in the five points' frame. A landmark that no face has is put in the middle."""
    mean = np.full(len(names), np.nan, complex) if five is None else mean_by_five(shapes, five)
    if np.isnan(mean).all():
        mean = _fitted_by(own_mean, _named_anchors(names, own_mean))
    if np.isnan(mean).all():
        guess = laid_on_face(own_mean)
        filled = np.where(np.isfinite(guess), guess, 0)
        fitted = _fitted_by(guess, find_anchors(to_points(filled), ()))
        mean = guess if np.isnan(fitted).all() else fitted
    return np.where(np.isfinite(mean), mean, 0)


def _fitted_by(mean: np.ndarray, anchors: Sequence[Sequence[int]]) -> np.ndarray:
    """`mean` moved so that its anchors lie on the five points; NaN with fewer than two."""
    five = np.array([mean[list(rows)].mean() if rows else np.nan for rows in anchors], complex)
    return aligned_to(mean[None], five[None], to_complex(FIVE_POINTS.mean_shape))[0]


def _named_anchors(names: Sequence[str], mean: np.ndarray) -> list[list[int]]:
    """The rows whose names say that they are the five points. Their places say whose left is meant."""
    plain = [re.sub(r"image|left|right|\b[lr]\b", "", re.sub(r"[\W_]+", " ", name.casefold())) for name in names]
    plain = ["_".join(name.split()) for name in plain]
    pairs = []
    for words in _PART_WORDS.values():
        rows = [row for row, name in enumerate(plain) if re.fullmatch(words, name)]
        rows.sort(key=lambda row: mean[row].real)
        pairs.append([[row] for row in rows] if len(rows) == 2 else [[], []])
    nose = [row for row, name in enumerate(plain) if name in ("nose", "nose_tip", "nosetip")]
    eyes, mouth = pairs
    return [*eyes, nose[:1], *mouth]


def _mirror_partners(
    aligned: np.ndarray, mean: np.ndarray, names: Sequence[str], *, curves: Sequence[Sequence[int]]
) -> dict[int, int]:
    """Each row's mirror partner: by "left" and "right" in the names, else by its curve, else by its place alone."""
    folded = [name.casefold() for name in names]
    partners = {}
    for row, name in enumerate(folded):
        other = name.replace("left", "right")
        if other != name and other in folded:
            partners[row] = folded.index(other)
            partners[folded.index(other)] = row

    costs = _mirror_costs(aligned, mean)
    for pairs in _mirrored_curves(costs, curves):
        both_ways = pairs + [(second, first) for first, second in pairs]
        if all(partners.get(first, second) == second for first, second in both_ways):
            partners.update(both_ways)
    firsts, seconds = np.nonzero(np.triu(costs <= _NEAR_MIRROR_IMAGE))
    order = np.argsort(costs[firsts, seconds], kind="stable")
    for first, second in zip(firsts[order].tolist(), seconds[order].tolist(), strict=True):
        if first not in partners and second not in partners:
            partners[first] = second
            partners[second] = first
    return partners


def _mirrored_curves(costs: np.ndarray, curves: Sequence[Sequence[int]]) -> list[list[tuple[int, int]]]:
    """The ways in which a curve mirrors itself or another, as pairs of rows, the closest first.

    Point by point, an iris would be paired with the other eye's lid.
    """
    found = []
    for first, second in combinations_with_replacement(curves, 2):
        rows, others = list(dict.fromkeys(first)), list(dict.fromkeys(second))
        if len(rows) != len(others):
            continue
        directions = [others[::-1]] if first is second else [others, others[::-1]]
        starts = range(len(others) if second[0] == second[-1] else 1)
        orders = [order[start:] + order[:start] for order in directions for start in starts]
        cost, best = min((costs[rows, order].mean(), order) for order in orders)
        if cost <= _NEAR_MIRROR_IMAGE:
            found.append((cost / 2 if first is second else cost, list(zip(rows, best, strict=True))))
    return [pairs for _, pairs in sorted(found)]


def _mirror_costs(aligned: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """How far each landmark is from the mirror image of each, (landmarks, landmarks), in eye distances."""
    costs = np.abs(mean[:, None] + mean.conj())
    # Points that coincide on the mean face, as those of closed lips do, still rise and fall with their own partners.
    heights = (aligned - median_shape(aligned)).imag[:_MOST_MIRRORED_FACES]
    heights = np.where(np.isfinite(aligned[:_MOST_MIRRORED_FACES]), heights, 0)
    unlike = np.abs(heights[:, :, None] - heights[:, None, :]).mean(axis=0)
    return costs + unlike


def _tidy_curves(curves: Sequence[Sequence[int]]) -> list[list[int]]:
    """A file's curves, each passing once through its landmarks."""
    tidy = []
    for curve in curves:
        rows = list(dict.fromkeys(curve))
        if len(rows) > 2 and curve[0] == curve[-1]:
            rows.append(rows[0])
        if len(rows) > 1:
            tidy.append(rows)
    return tidy


def _find_curves(mean: np.ndarray, parts: Sequence[str], names: Sequence[str]) -> list[list[int]]:
    """The runs of landmarks, named alike and of one part, that follow one another in even steps."""
    if len(mean) <= _FEW_LANDMARKS and _are_numbered(names):
        return []
    stems = [re.sub(r"\d+", "", name) for name in names]
    runs = [[0]]
    for row in range(1, len(mean)):
        run = runs[-1]
        if stems[row] == stems[row - 1] and parts[row] == parts[row - 1] and _continues(mean[run], mean[row]):
            run.append(row)
        else:
            runs.append([row])
    return [[*run, run[0]] if _is_closed(mean[run]) else run for run in runs if len(run) > 2]


def _continues(run: np.ndarray, point: complex) -> bool:
    step = abs(point - run[-1])
    if len(run) == 1:
        return step <= _LONGEST_STEP
    if _is_closed(run) and abs(point - run[0]) <= abs(run[-1] - run[0]) / 2:  # an inner outline begins
        return False
    usual = np.median(np.abs(np.diff(run)))
    doubles_back = ((point - run[-1]) * np.conj(run[-1] - run[-2])).real < -0.95 * step * abs(run[-1] - run[-2])
    return bool(usual / _UNEVEN_STEP <= step <= min(usual * _UNEVEN_STEP, _LONGEST_STEP)) and not doubles_back


def _is_closed(run: np.ndarray) -> bool:
    return len(run) > 4 and abs(run[-1] - run[0]) <= 1.25 * np.abs(np.diff(run)).max()


def _groups(parts: Sequence[str], curves: Sequence[Sequence[int]]) -> list[str]:
    """Each landmark's part, or that of its curve where most of the curve agrees."""
    groups = list(parts)
    for curve in curves:
        part, votes = Counter(parts[row] for row in curve).most_common(1)[0]
        if votes > 0.6 * len(curve):
            for row in curve:
                groups[row] = part
    return groups
