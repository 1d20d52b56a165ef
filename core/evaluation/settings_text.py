"""The pipeline's settings by name: describing them, changing one, and the values that a sweep tries."""

from dataclasses import fields, is_dataclass, replace
from typing import Any

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.detection.symmetry.settings import PAPER, WAVELETS

SWEEPS: dict[str, tuple[Any, ...]] = {
    "threshold": (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9),
    "min_face": (0.0, 20.0, 40.0, 80.0, 160.0),
    "vote_radius": (0.02, 0.04, 0.06, 0.08, 0.12, 0.16),
    "edge_share": (0.1, 0.2, 0.35, 0.5, 0.65, 0.8),
    "level": (1, 2, 3, 4),
    "gaussian_factor": (0.03, 0.05, 0.075, 0.1, 0.15, 0.3),
    "direction_factor": (0.0, 1.0, 2.0, 4.0, 8.0),
    "wavelet": WAVELETS,
}

_TRUTH_VALUES = {"true": True, "false": False}


def flatten(settings: Any) -> dict[str, Any]:
    """Every setting's value by its own name, whichever group of settings holds it."""
    values: dict[str, Any] = {}
    for field in fields(settings):
        value = getattr(settings, field.name)
        values |= flatten(value) if is_dataclass(value) else {field.name: value}
    return values


def describe_settings(settings: Settings) -> str:
    """The method, and each setting that differs from its default, as `--set` spells them."""
    parts = [f"method {settings.method}"]
    usual = Settings(method=settings.method)
    if settings.symmetry.safeguards == PAPER.safeguards:
        parts.append("the symmetry paper's recipe")
        usual = replace(usual, symmetry=PAPER)
    defaults = flatten(usual)
    changed = [f"{name}={value}" for name, value in flatten(settings).items() if value != defaults[name]]
    if len(parts) == 1 and not changed:
        parts.append("default settings")
    return ", ".join(parts + changed)


def with_setting(settings: Any, name: str, value: Any) -> Any:
    """`settings` with the one of this name changed."""
    for field in fields(settings):
        group = getattr(settings, field.name)
        if is_dataclass(group) and name in flatten(group):
            return replace(settings, **{field.name: with_setting(group, name, value)})
    return replace(settings, **{name: value})


def parse_assignment(settings: Settings, text: str) -> Settings:
    """`settings` changed by text such as "edge_share=0.2"."""
    name, _, word = (part.strip() for part in text.partition("="))
    name = name.replace("-", "_")
    current = flatten(settings)
    if name not in current:
        raise FaceloupeError(f"{name!r} is not a setting; these are: {', '.join(current)}")
    kind = type(current[name])
    try:
        value = _TRUTH_VALUES[word.lower()] if kind is bool else kind(word)
    except (KeyError, ValueError):
        raise FaceloupeError(f"{word!r} is not a value for {name}, which is now {current[name]}") from None
    try:
        return with_setting(settings, name, value)
    except ValueError as error:
        raise FaceloupeError(str(error)) from error


def can_move(name: str, method: Method) -> bool:
    """Whether a setting can change where a method puts the points."""
    if name in ("threshold", "min_face"):
        return method != Method.SYMMETRY
    if name == "proposal_threshold":
        return method == Method.AUTO
    return (name in flatten(PAPER)) == (method == Method.SYMMETRY)
