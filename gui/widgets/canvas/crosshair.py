"""The hairlines that point at a place without covering it."""

from PySide6.QtCore import QLineF, QPointF

_DIRECTIONS = (QPointF(1, 0), QPointF(-1, 0), QPointF(0, 1), QPointF(0, -1))


def crosshair(at: QPointF, *, inner: float, outer: float) -> list[QLineF]:
    """Four lines that run from `inner` to `outer` pixels away from `at`."""
    return [QLineF(at + direction * inner, at + direction * outer) for direction in _DIRECTIONS]
