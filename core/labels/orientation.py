"""Turning labels with their picture, when only its EXIF orientation has changed."""

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels.entry_json import ABSENT, Edges, StoredLabels
from faceloupe.core.labels.identity import Identity

# What each EXIF orientation does to stored pixels: whether it flips x, flips y, and then swaps the axes.
_TURNS = {
    1: (False, False, False),
    2: (True, False, False),
    3: (True, True, False),
    4: (False, True, False),
    5: (False, False, True),
    6: (False, True, True),
    7: (True, True, True),
    8: (True, False, True),
}


def turn(labels: StoredLabels, then: Identity, now: Identity, scheme: Scheme) -> None:
    """Move labels that were made under one EXIF orientation to where the same pixels are under another."""
    if not then.width:
        return
    old_turn, new_turn = _TURNS[then.orientation], _TURNS[now.orientation]

    def turned(x: float, y: float) -> tuple[float, float]:
        if old_turn[2]:
            x, y = y, x
        if old_turn[0] != new_turn[0]:
            x = then.width - 1 - x
        if old_turn[1] != new_turn[1]:
            y = then.height - 1 - y
        return (y, x) if new_turn[2] else (x, y)

    def turned_box(edges: Edges) -> Edges:
        xs, ys = zip(turned(*edges[:2]), turned(*edges[2:]), strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    # Left and right are the image's, so in a mirror image each landmark takes its partner's name.
    mirrored = sum(old_turn) % 2 != sum(new_turn) % 2
    landmarks = (*scheme.landmarks, *scheme.retired) if mirrored else ()
    partners = {landmark.id: landmark.mirror for landmark in landmarks if landmark.mirror}
    labels.ignored = tuple(map(turned_box, labels.ignored))
    for face in (*(labels.faces or ()), *(labels.false_faces or ()), *(labels.deleted or ())):
        face.box = face.box and turned_box(face.box)
        face.occluded = tuple(partners.get(name, name) for name in face.occluded)
        face.moved = tuple(partners.get(name, name) for name in face.moved)
        face.points = face.points and {
            partners.get(name, name): ABSENT if x is None or y is None else turned(x, y)
            for name, (x, y) in face.points.items()
        }
