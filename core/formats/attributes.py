"""A face's attributes and an image's tags as label files hold them: texts by name."""

from collections.abc import Mapping
from typing import Any

from faceloupe.core.data.faces import Face

YES = "yes"  # the value of an attribute that is simply on
SPLIT = "split"  # among an image's tags in a file: the part that it is fixed in
CONFIDENCE = "confidence"  # An unconfirmed face with this attribute is a prediction that is being exported.


def as_attributes(values: Mapping[str, Any]) -> dict[str, str]:
    """A file's attributes as text. Those that are off, empty or not a single value are left out."""
    kept = {}
    for name, value in values.items():
        if value is True:
            kept[name] = YES
        elif value is not False and isinstance(value, str | int | float) and str(value).strip():
            kept[name] = str(value).strip()
    return kept


def confidence_of(face: Face) -> float | None:
    """How sure the model is of a predicted face; None for a person's."""
    if face.confirmed or CONFIDENCE not in face.attributes:
        return None
    return float(face.attributes[CONFIDENCE])


def described(face: Face) -> dict[str, str]:
    """A face's attributes with its comment and its author, as `LabelBuilder.add_face` takes them back."""
    texts = dict(face.attributes)
    if not face.confirmed:
        texts.pop(CONFIDENCE, None)
    if face.comment:
        texts["comment"] = face.comment
    if face.author:
        texts["author"] = face.author
    return texts
