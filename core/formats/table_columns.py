"""What the header of a table of faces says about its columns."""

import re
from dataclasses import dataclass
from functools import cache

from faceloupe.core.formats.csv_writer import ATTRIBUTE_PREFIX, TAG_PREFIX, plain_text

_FILE = ("file", "filename", "filepath", "path", "image", "imagename", "imagepath", "imageid", "videopath", "video")
_ROLES = {
    "frame": ("frame", "frameidx"),
    "track": ("track", "trackid"),
    "status": ("status",),
    "confidence": ("confidence", "instancescore", "score"),
    "folder": ("imagefolder",),
    "width": ("imagewidth",),
    "height": ("imageheight",),
    "split": ("split",),
}
_EDGES = (("boxleft", "boxtop", "boxright", "boxbottom"), ("xmin", "ymin", "xmax", "ymax"))
_BOX_WORDS = ("box", "bbox", "face", "")
_CORNER_AND_SIZE = (
    *((f"{box}x", f"{box}y", f"{box}w", f"{box}h") for box in _BOX_WORDS),
    *((f"{box}x", f"{box}y", f"{box}width", f"{box}height") for box in _BOX_WORDS),
    ("x1", "y1", "width", "height"),  # Kaggle's CelebA
)
_AXIS_LAST = re.compile(r"(?P<name>.+?)[\s_.-]?(?P<kind>x|y|z|visibility|score|likelihood|confidence)", re.IGNORECASE)
_AXIS_FIRST = re.compile(r"(?P<kind>[xyz])(?:[\s_.-]|(?=\d))(?P<name>.+)", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class Columns:
    """The index of each column that is read."""

    header: list[str]
    file: int | None
    point_names: tuple[str, ...]
    points: list[int]  # x, y, x, y…
    visibility: list[int | None]  # empty if the table has none
    box: list[int]  # four, or none
    box_has_size: bool  # Its last two are the width and the height.
    roles: dict[str, int]  # of "frame", "track", "status" and the like, where the table has them
    attributes: dict[str, int]
    tags: dict[str, int]


@cache
def is_plain_heading(name: str) -> bool:
    """Whether a column of this name is read back as the attribute of that name."""
    reserved = {*_FILE, *(key for keys in (*_ROLES.values(), *_EDGES, *_CORNER_AND_SIZE) for key in keys)}
    is_point = re.search(r"[\s_.-](?:[xyz]|visibility)$", name, re.IGNORECASE) or _AXIS_FIRST.fullmatch(name)
    return not (is_point or _key(name) in reserved or name.startswith((TAG_PREFIX, ATTRIBUTE_PREFIX)))


def read_header(cells: list[str]) -> Columns | None:
    """The columns that a row heads, or None if it names neither a point nor a box."""
    header = [plain_text(cell) for cell in cells]
    keys = ["" if name.startswith((TAG_PREFIX, ATTRIBUTE_PREFIX)) else _key(name) for name in header]
    box_keys = next((names for names in (*_EDGES, *_CORNER_AND_SIZE) if set(names) <= set(keys)), ())
    if "x1" in box_keys and "x2" in keys:
        box_keys = ()
    box = [keys.index(key) for key in box_keys]
    points = _point_columns(header, skipped={*box, *(column for column, key in enumerate(keys) if not key)})
    if not (points or box):
        return None

    roles = {role: keys.index(key) for role, spellings in _ROLES.items() for key in spellings[::-1] if key in keys}
    file_key = next((key for key in _FILE if key in keys), None)
    if file_key and keys.count(file_key) > 1:
        raise ValueError("the header needs one column called `file`")
    file = keys.index(file_key) if file_key else None
    taken = {file, *box, *roles.values(), *(column for kinds in points.values() for column in kinds.values())}
    others = {name: column for column, name in enumerate(header) if name and column not in taken}
    visibility = [kinds.get("visibility") for kinds in points.values()]
    return Columns(
        header=header,
        file=file,
        point_names=tuple(points),
        points=[kinds[axis] for kinds in points.values() for axis in "xy"],
        visibility=[] if set(visibility) <= {None} else visibility,
        box=box,
        box_has_size=box_keys in _CORNER_AND_SIZE,
        roles=roles,
        attributes={
            name.removeprefix(ATTRIBUTE_PREFIX): column
            for name, column in others.items()
            if not name.startswith(TAG_PREFIX)
        },
        tags={name.removeprefix(TAG_PREFIX): column for name, column in others.items() if name.startswith(TAG_PREFIX)},
    )


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def _point_columns(header: list[str], *, skipped: set[int]) -> dict[str, dict[str, int]]:
    """For each point's name, the column of its "x", its "y" and whatever else the table says of it."""
    found: dict[str, dict[str, int]] = {}
    spelling: dict[str, str] = {}
    for column, heading in enumerate(header):
        match = _AXIS_LAST.fullmatch(heading) or _AXIS_FIRST.fullmatch(heading)
        if column in skipped or not match:
            continue
        name = spelling.setdefault(match["name"].casefold(), match["name"])
        kind = match["kind"].lower()
        if found.setdefault(name, {}).setdefault(kind, column) != column and kind in ("x", "y"):
            raise ValueError(f"two columns mean {name}_{kind}")
    points = {name: kinds for name, kinds in found.items() if "x" in kinds and "y" in kinds}
    for name in found.keys() - points.keys():
        for axis, other in ("xy", "yx"):
            # "ear_x" lacks its partner, but "index" and "quality" never had one.
            if points and axis in found[name] and not header[found[name][axis]][-2].isalpha():
                raise ValueError(f"the column {name}_{other} is missing")
    return points
