"""The attributes of faces and the tags of images that a folder defines."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from faceloupe.core.base.errors import FaceloupeError

YES, NO = "yes", "no"
UNSET = frozenset({"", NO, "false", "0"})  # how label files spell a flag that is off
# The names that a filter always knows. An attribute or a tag cannot have one of them.
NUMERIC = ("size", "roll", "turn", "faces", "points", "occluded")
BUILT_IN = (*NUMERIC, "confirmed", "split", "author", "comment", "track", "file", "folder")
LONGEST_NAME = 60  # characters


class Attribute(NamedTuple):
    """Something that can be said of a face or, as a tag, of an image."""

    name: str
    values: tuple[str, ...] = (YES,)  # a flag has one, and free text has none
    is_tag: bool = False
    key: str = ""  # that sets it in the window

    def after(self, value: str) -> str:
        """The value that a press of the key puts in place of `value`: each in turn, and then none."""
        if value not in self.values:
            return self.values[0]
        return (*self.values, "")[self.values.index(value) + 1]


def check_name(name: str) -> None:
    """Raise FaceloupeError unless an attribute or a tag can have this name."""
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise FaceloupeError(f"an attribute or a tag needs a name of 1 to {LONGEST_NAME} printable characters")
    if name.casefold() in BUILT_IN:
        raise FaceloupeError(f"“{name}” already means something in a filter; choose another name")


def check_definitions(attributes: Sequence[Attribute]) -> None:
    """Raise FaceloupeError if a name cannot be used, or two share a name or a key."""
    for index, attribute in enumerate(attributes):
        check_name(attribute.name)
        for earlier in attributes[:index]:
            if earlier.name.casefold() == attribute.name.casefold():
                raise FaceloupeError(f"“{attribute.name}” is defined twice")
            if attribute.key and earlier.key == attribute.key:
                raise FaceloupeError(f"“{earlier.name}” and “{attribute.name}” have the same key")


def to_json(attributes: Iterable[Attribute]) -> list[dict[str, Any]]:
    """The definitions, as they are saved."""
    return [attribute._asdict() | {"values": list(attribute.values)} for attribute in attributes]


def from_json(saved: Any) -> tuple[Attribute, ...]:
    """The definitions that `to_json` saved, without any that are not understood."""
    attributes = {}
    for fields in saved if isinstance(saved, list) else ():
        match fields:
            case {"name": str(name), "values": list(values), "is_tag": bool(is_tag), "key": str(key)}:
                attributes[name] = Attribute(name, tuple(map(str, values)), is_tag, key)
    return tuple(attributes.values())


def with_value(values: Mapping[str, str], name: str, value: str) -> Mapping[str, str]:
    """A face's attributes or an image's tags with one set or, by an empty value, cleared."""
    if value:
        return {**values, name: value}
    return {other: kept for other, kept in values.items() if other != name}
