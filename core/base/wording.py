"""Phrases that messages share."""

import math


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 face" or "1,200 faces"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


def number(value: float, decimals: int = 2) -> str:
    """A number as captions show it: with a real minus sign, and never as minus zero."""
    return f"{value:z,.{decimals}f}".replace("-", "−")


def degrees(radians: float) -> str:
    """An angle as captions show it."""
    return number(math.degrees(radians), 1) + "°"


def milliseconds(seconds: float) -> str:
    """A duration as captions show it, with fewer decimals the longer it is."""
    if seconds < 0.001:
        return f"{1000 * seconds:.2f} ms"
    if seconds < 0.1:
        return f"{1000 * seconds:.1f} ms"
    return f"{1000 * seconds:.0f} ms"
