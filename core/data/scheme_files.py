"""Scheme files: JSON that a person saves, sends to a colleague, or writes by hand."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.files import read_start
from faceloupe.core.data.scheme import FILE_FORMAT, FILE_VERSION, FIVE_POINTS, Landmark, Scheme

MAX_LANDMARKS = 500
MAX_NAME_LENGTH = 100
MAX_MEAN = 20.0  # eye distances; a place further out was given in pixels
COLOURS = ("#56B4E9", "#E69F00", "#F0E442", "#009E73", "#CC79A7", "#8C8CFF", "#D55E00", "#7FE0D0", "#BBBBBB")

_MAX_BYTES = 4 * 2**20
_SCHEME_FIELDS = ("format", "version", "name", "landmarks", "curves", "links", "anchors", "retired")
_LANDMARK_FIELDS = ("id", "name", "title", "colour", "group", "mirror", "mean")


class SchemeError(FaceloupeError):
    """A scheme, or a change to one, that breaks the rules."""


def read_scheme(path: Path) -> Scheme:
    """The scheme in a file. Raises SchemeError, which names the file and the fault."""
    try:
        data, size = read_start(path, _MAX_BYTES)
        if size > _MAX_BYTES:
            raise SchemeError(f"this is no scheme file: it is larger than {_MAX_BYTES >> 20} MB")
        return parse_scheme(_parse_json(data), default_name=path.stem)
    except OSError as error:
        raise SchemeError(f"{path}: {error.strerror}") from error
    except SchemeError as error:
        raise SchemeError(f"{path}: {error}") from error


def write_scheme(path: Path, scheme: Scheme) -> None:
    """Write a scheme file, with a line for each landmark and curve."""
    fields = []
    for key, value in scheme.to_json().items():
        text = json.dumps(value, ensure_ascii=False)
        if isinstance(value, list) and value:
            lines = (f"    {json.dumps(item, ensure_ascii=False)}" for item in value)
            text = "[\n" + ",\n".join(lines) + "\n  ]"
        fields.append(f'  "{key}": {text}')
    with replacing(path) as draft:
        draft.write_text("{\n" + ",\n".join(fields) + "\n}\n", encoding="utf-8")


def parse_scheme(document: Any, *, default_name: str = "custom") -> Scheme:
    """The scheme in parsed JSON from outside. Only each landmark's name and mean must be given."""
    if not isinstance(document, dict) or document.get("format") != FILE_FORMAT:
        raise SchemeError(f'this is no scheme file: it lacks "format": "{FILE_FORMAT}"')
    version = document.get("version", FILE_VERSION)
    if version != FILE_VERSION:
        raise SchemeError(f"it has version {version!r:.20}, and this Faceloupe reads version {FILE_VERSION}")
    _refuse_unknown(document, _SCHEME_FIELDS, "the scheme")
    scheme = Scheme(
        name=_text(document, "name", default_name, "the scheme"),
        landmarks=_landmarks(document, "landmarks"),
        curves=_id_lists(document, "curves"),
        links=_id_lists(document, "links"),
        anchors=_id_lists(document, "anchors") or ((),) * len(FIVE_POINTS),
        retired=_landmarks(document, "retired"),
    )
    return checked(scheme)


def checked(scheme: Scheme) -> Scheme:
    """`scheme` itself, if it keeps every rule. Raises SchemeError otherwise."""
    check_count(len(scheme))
    check_name(scheme.name, "the scheme's name")
    everything = scheme.landmarks + scheme.retired
    for landmark in everything:
        _check_landmark(landmark)
    _refuse_repeats((landmark.id for landmark in everything), "two landmarks have the id")
    # Several formats do not tell letter cases apart.
    _refuse_repeats((name.casefold() for name in scheme.names), "two landmarks are named")
    _check_mirrors(scheme)
    _check_id_lists(scheme)
    return scheme


def check_count(landmarks: int) -> None:
    """Raise SchemeError unless a scheme may have so many landmarks."""
    if not 1 <= landmarks <= MAX_LANDMARKS:
        raise SchemeError(f"a scheme has 1 to {MAX_LANDMARKS} landmarks, and this would have {landmarks:,}")


def check_name(name: str, what: str) -> None:
    """Raise SchemeError unless `name` is one short line of text."""
    if not name.strip():
        raise SchemeError(f"{what} is empty")
    if len(name) > MAX_NAME_LENGTH:
        raise SchemeError(f"{what} is longer than {MAX_NAME_LENGTH} characters")
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", name):
        raise SchemeError(f"{what}, {name!r}, has a line break or another control character")


def title_of(name: str) -> str:
    """The title that goes with a name: "Left jaw 1" for `image_left_jaw_1`, and "Point 7" for `7`."""
    if name.isdecimal():
        return f"Point {name}"
    words = name.removeprefix("image_").replace("_", " ").strip() or name
    return words[:1].upper() + words[1:]


def _parse_json(data: bytes) -> Any:
    if not data.strip():
        raise SchemeError("the file is empty")
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise SchemeError(f"this is not valid JSON: {error.msg} (line {error.lineno}, column {error.colno})") from error
    except UnicodeDecodeError as error:
        raise SchemeError("this is not UTF-8 text; save the file as UTF-8") from error
    except (RecursionError, ValueError) as error:
        raise SchemeError("this is no scheme file: its JSON is nested too deeply or has a huge number") from error


def _landmarks(document: dict[str, Any], key: str) -> tuple[Landmark, ...]:
    items = document.get(key, [])
    if not isinstance(items, list):
        raise SchemeError(f'"{key}" must be a list')
    return tuple(_landmark(fields, index) for index, fields in enumerate(items))


def _landmark(fields: Any, index: int) -> Landmark:
    owner = f"landmark {index + 1}"
    if not isinstance(fields, dict) or "name" not in fields:
        raise SchemeError(f'{owner} must be an object with a "name" and a "mean"')
    _refuse_unknown(fields, _LANDMARK_FIELDS, owner)
    name = _text(fields, "name", "", owner)
    mean = fields.get("mean")
    if not (isinstance(mean, list) and len(mean) == 2 and all(type(value) in (int, float) for value in mean)):
        raise SchemeError(f'{owner} needs a "mean" of two numbers: its place on the mean face')
    return Landmark(
        id=_text(fields, "id", name, owner),
        name=name,
        title=_text(fields, "title", title_of(name), owner),
        colour=_text(fields, "colour", COLOURS[index % len(COLOURS)], owner),
        group=_text(fields, "group", "", owner),
        mirror=_text(fields, "mirror", "", owner),
        mean=(mean[0], mean[1]),
    )


def _text(fields: dict[str, Any], key: str, default: str, owner: str) -> str:
    value = fields.get(key, default)
    if not isinstance(value, str):
        raise SchemeError(f'the "{key}" of {owner} must be text in quotes')
    return value


def _id_lists(document: dict[str, Any], key: str) -> tuple[tuple[str, ...], ...]:
    lists = document.get(key, [])
    if not isinstance(lists, list) or not all(map(_is_list_of_text, lists)):
        raise SchemeError(f'"{key}" must be a list of lists of landmark ids')
    return tuple(map(tuple, lists))


def _is_list_of_text(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _refuse_unknown(fields: dict[str, Any], known: tuple[str, ...], owner: str) -> None:
    for key in fields:
        if key not in known:
            raise SchemeError(f"{owner} has an unknown field {key[:40]!r}; the fields are {', '.join(known)}")


def _refuse_repeats(values: Iterable[str], fault: str) -> None:
    for value, count in Counter(values).items():
        if count > 1:
            raise SchemeError(f"{fault} {value!r}")


def _check_landmark(landmark: Landmark) -> None:
    check_name(landmark.name, "a landmark's name")
    check_name(landmark.id, f"the id of {landmark.name!r}")
    check_name(landmark.title, f"the title of {landmark.name!r}")
    if landmark.group:
        check_name(landmark.group, f"the group of {landmark.name!r}")
    if not re.fullmatch("#[0-9a-fA-F]{6}", landmark.colour):
        raise SchemeError(f"the colour of {landmark.name!r} must be written like #56B4E9")
    if not all(abs(value) <= MAX_MEAN and math.isfinite(value) for value in landmark.mean):
        raise SchemeError(f"the place of {landmark.name!r} must be within {MAX_MEAN:g} eye distances of the face")


def _check_mirrors(scheme: Scheme) -> None:
    for landmark in scheme.landmarks:
        if not landmark.mirror:
            continue
        if landmark.mirror not in scheme.index_of:
            raise SchemeError(f"the mirror of {landmark.name!r} is {landmark.mirror[:40]!r}, which is no landmark's id")
        partner = scheme.landmarks[scheme.index_of[landmark.mirror]]
        if partner.mirror != landmark.id:
            raise SchemeError(f"the mirror of {landmark.name!r} is {partner.name!r}, but not the other way round")


def _check_id_lists(scheme: Scheme) -> None:
    if len(scheme.anchors) != len(FIVE_POINTS):
        raise SchemeError('"anchors" must have five lists: for the eyes, the nose tip and the mouth corners')
    for kind, lists in (("curve", scheme.curves), ("link", scheme.links), ("anchor", scheme.anchors)):
        for number, ids in enumerate(lists, 1):
            for landmark_id in ids:
                if landmark_id not in scheme.index_of:
                    raise SchemeError(f"{kind} {number} has {landmark_id[:40]!r}, which is no landmark's id")
    for number, curve in enumerate(scheme.curves, 1):
        if len(curve) < 2 or any(start == end for start, end in pairwise(curve)):
            raise SchemeError(f"curve {number} must join two or more landmarks, and none to itself")
        _refuse_repeats(curve[1:] if curve[0] == curve[-1] else curve, f"curve {number} passes twice through")
    for number, link in enumerate(scheme.links, 1):
        if len(set(link)) != 2 or len(link) != 2:
            raise SchemeError(f"link {number} must join two landmarks")
    left_eye, right_eye = scheme.anchors[:2]
    if left_eye and set(left_eye) == set(right_eye):
        raise SchemeError("the anchors of the two eyes are the same")
