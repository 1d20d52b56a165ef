"""Changing a scheme. Each function returns a new one, or raises SchemeError. No landmark's id ever changes."""

import re
import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from faceloupe.core.data.face_parts import find_anchors
from faceloupe.core.data.scheme import BUILT_IN_NAMES, Landmark, Scheme
from faceloupe.core.data.scheme_files import COLOURS, SchemeError, check_name, checked

CHANGED_NAME = "custom"  # of a built-in scheme once it has been changed

_OWN_ID_PREFIX = "own_"
_NEAR_MIRROR_IMAGE = 0.16  # eye distances
_MIRROR_SLACK = 0.15  # more for each eye distance from the midline, since a slight turn shows most at the ears
_ANCHOR_DRIFT = 0.03  # eye distances by which an anchor may shift when it loses a landmark


def add_landmark(scheme: Scheme, mean: tuple[float, float], *, title: str = "", group: str = "") -> Scheme:
    """Add a landmark after the others, at its place on the mean face. Without a title it gets a numbered one."""
    title = title.strip() or _free_title(scheme)
    group_colours = (landmark.colour for landmark in scheme.landmarks if group and landmark.group == group)
    landmark = Landmark(
        # Random, so that it is never given the labels of a landmark that was undone, or of a colleague's.
        id=f"{_OWN_ID_PREFIX}{secrets.token_hex(4)}",
        name=name_of(title),
        title=title,
        colour=next(group_colours, _rarest_colour(scheme.landmarks)),
        group=group,
        mirror="",
        mean=(round(mean[0], 3), round(mean[1], 3)),
    )
    return _with_anchors(_changed(scheme, landmarks=(*scheme.landmarks, landmark)))


def rename(scheme: Scheme, landmark_id: str, title: str) -> Scheme:
    """Give a landmark another title, and the name in label files that goes with it."""
    title = title.strip()
    if title == scheme.titles[scheme.index_of[landmark_id]]:
        return scheme
    check_name(title, "the landmark's name")
    return _with_fields(scheme, {landmark_id: {"title": title, "name": name_of(title)}})


def reorder(scheme: Scheme, ids: Sequence[str], to: int) -> Scheme:
    """Move some landmarks so that the first of them gets the row `to`, and the rest follow it."""
    moving = [scheme.landmarks[scheme.index_of[landmark_id]] for landmark_id in ids]
    staying = [landmark for landmark in scheme.landmarks if landmark.id not in ids]
    to = max(to, 0)
    return _changed(scheme, landmarks=(*staying[:to], *moving, *staying[to:]))


def set_group(scheme: Scheme, ids: Collection[str], group: str) -> Scheme:
    """Put landmarks in a group, whose colour they take, or with an empty name in none."""
    group = group.strip()
    fields = {"group": group}
    if group:
        others = [landmark for landmark in scheme.landmarks if landmark.id not in ids]
        group_colours = (landmark.colour for landmark in scheme.landmarks if landmark.group == group)
        fields["colour"] = next(group_colours, _rarest_colour(others))
    return _with_fields(scheme, dict.fromkeys(ids, fields))


def join(scheme: Scheme, ids: Sequence[str], *, closed: bool = False) -> Scheme:
    """Join landmarks into a curve in this order. It replaces the curves that run through these alone."""
    if len(ids) < (3 if closed else 2):
        raise SchemeError("a curve needs two or more landmarks, and a closed one three")
    curve = (*ids, ids[0]) if closed else tuple(ids)
    others = (other for other in scheme.curves if not set(other) <= set(ids))
    return _with_anchors(_changed(scheme, curves=(*others, curve)))


def unjoin(scheme: Scheme, ids: Collection[str]) -> Scheme:
    """Take landmarks out of their curves, which then run past them."""
    return _changed(scheme, curves=_curves_without(scheme, ids))


def pair(scheme: Scheme, first: str, second: str) -> Scheme:
    """Make two landmarks each other's mirror, or one its own, on the midline. Former partners are left with none."""
    fields = _unpairing(scheme, {first, second})
    return _with_fields(scheme, fields | {first: {"mirror": second}, second: {"mirror": first}})


def pair_by_place(scheme: Scheme, landmark_id: str) -> Scheme:
    """Pair a landmark with itself if it lies on the midline, or with an unpaired one at its mirror image, if any."""
    x, y = scheme.mean_shape[scheme.index_of[landmark_id]]
    distances = np.linalg.norm(scheme.mean_shape - (-x, y), axis=1)
    distances[[bool(landmark.mirror) for landmark in scheme.landmarks]] = np.inf
    if distances.min() > _NEAR_MIRROR_IMAGE + _MIRROR_SLACK * abs(x):
        return scheme
    return pair(scheme, landmark_id, scheme.ids[distances.argmin()])


def pair_by_name(scheme: Scheme, landmark_id: str) -> Scheme:
    """Pair a landmark with the one whose name differs only in "left" and "right", unless either has another partner."""
    row = scheme.index_of[landmark_id]
    opposite = re.sub("left|right", lambda side: "right" if side[0] == "left" else "left", scheme.names[row])
    if opposite not in scheme.names or opposite == scheme.names[row]:
        return scheme
    other = scheme.names.index(opposite)
    if scheme.mirror[row] != row or scheme.mirror[other] != other:
        return scheme
    return pair(scheme, landmark_id, scheme.ids[other])


def unpair(scheme: Scheme, ids: Collection[str]) -> Scheme:
    """Leave landmarks, and their partners, without a mirror."""
    return _with_fields(scheme, _unpairing(scheme, ids))


def retire(scheme: Scheme, ids: Collection[str]) -> Scheme:
    """Take landmarks out of use. Faces keep their labels for them, so `restore` brings both back."""
    leaving = [landmark for landmark in scheme.landmarks if landmark.id in ids]
    return _changed(
        scheme,
        landmarks=tuple(landmark for landmark in unpair(scheme, ids).landmarks if landmark.id not in ids),
        curves=_curves_without(scheme, ids),
        links=tuple(link for link in scheme.links if set(link).isdisjoint(ids)),
        anchors=tuple(_anchor_without(scheme, anchor, ids) for anchor in scheme.anchors),
        retired=(*scheme.retired, *leaving),
    )


def restore(scheme: Scheme, landmark_id: str) -> Scheme:
    """Bring a retired landmark back, after the others, and pair it again if its partner is there and free."""
    landmark = next(landmark for landmark in scheme.retired if landmark.id == landmark_id)
    returning = replace(landmark, mirror="")
    if landmark.name.casefold() in map(str.casefold, scheme.names):
        title = _free_title(scheme, stem=landmark.title)
        returning = replace(returning, title=title, name=name_of(title))
    retired = tuple(other for other in scheme.retired if other is not landmark)
    restored = _changed(scheme, landmarks=(*scheme.landmarks, returning), retired=retired)
    partner = restored.index_of.get(landmark.mirror)
    if partner is not None and not restored.landmarks[partner].mirror:
        restored = pair(restored, landmark_id, landmark.mirror)
    return _with_anchors(restored)


def is_own(landmark: Landmark) -> bool:
    """Whether a person added this landmark, so that no built-in scheme or label file could bring it back."""
    return landmark.id.startswith(_OWN_ID_PREFIX)


def name_of(title: str) -> str:
    """The name in label files that goes with a title: `image_left_ear` for "Left ear", since sides are the image's."""
    name = re.sub(r"[\s,;:/\\\"'<>&=+@]+", "_", title.lower()).strip("_-") or title
    return f"image_{name}" if name.startswith(("left_", "right_")) else name


def _changed(scheme: Scheme, **fields: Any) -> Scheme:
    """A checked copy with other fields. A built-in scheme that is changed gives up its name."""
    new = replace(scheme, **fields)
    if new != scheme and new.name in BUILT_IN_NAMES:
        new = replace(new, name=CHANGED_NAME)
    return checked(new)


def _with_fields(scheme: Scheme, fields_by_id: dict[str, Any]) -> Scheme:
    landmarks = (replace(landmark, **fields_by_id.get(landmark.id, {})) for landmark in scheme.landmarks)
    return _changed(scheme, landmarks=tuple(landmarks))


def _with_anchors(scheme: Scheme) -> Scheme:
    """`scheme` with the anchors that it lacks and that its landmarks can now supply."""
    found = find_anchors(scheme.mean_shape, scheme.curve_rows)
    anchors = (ids or tuple(scheme.ids[row] for row in rows) for ids, rows in zip(scheme.anchors, found, strict=True))
    return _changed(scheme, anchors=tuple(anchors))


def _unpairing(scheme: Scheme, ids: Collection[str]) -> dict[str, Any]:
    paired = (landmark for landmark in scheme.landmarks if landmark.id in ids or landmark.mirror in ids)
    return {landmark.id: {"mirror": ""} for landmark in paired}


def _curves_without(scheme: Scheme, ids: Collection[str]) -> tuple[tuple[str, ...], ...]:
    curves = []
    for curve in scheme.curves:
        closed = curve[0] == curve[-1]
        kept = [landmark_id for landmark_id in dict.fromkeys(curve) if landmark_id not in ids]
        if closed and len(kept) > 2:
            kept.append(kept[0])
        if len(kept) > 1:
            curves.append(tuple(kept))
    return tuple(curves)


def _anchor_without(scheme: Scheme, anchor: tuple[str, ...], ids: Collection[str]) -> tuple[str, ...]:
    """What is left of an anchor; nothing if that would no longer mean the same place."""
    kept = tuple(landmark_id for landmark_id in anchor if landmark_id not in ids)
    if not kept:
        return ()
    before = scheme.mean_shape[scheme.rows_of(anchor)].mean(axis=0)
    after = scheme.mean_shape[scheme.rows_of(kept)].mean(axis=0)
    return kept if np.linalg.norm(after - before) <= _ANCHOR_DRIFT else ()


def _free_title(scheme: Scheme, stem: str = "Landmark") -> str:
    taken = {name.casefold() for name in scheme.names}
    number = len(scheme) + 1
    while name_of(f"{stem} {number}").casefold() in taken:
        number += 1
    return f"{stem} {number}"


def _rarest_colour(landmarks: Iterable[Landmark]) -> str:
    used = [landmark.colour for landmark in landmarks]
    return min(COLOURS, key=used.count)
