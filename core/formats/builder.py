"""What readers fill in: faces with the label file's own points, under the names that it gives their images."""

import posixpath
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.scheme_files import MAX_LANDMARKS
from faceloupe.core.formats.attributes import as_attributes

MAX_COORDINATE = 1_000_000  # pixels
ANY_SUFFIX = ".*"  # ends the name of an image that is known only by its stem
ABSENT_POINT = (float("nan"), float("nan"))

_COPY_OF_FRAME = re.compile(r"(?:^|.*/)[^/]*-images/(.+/\d+)\.png")  # as an export writes it beside a label file

# A point's name in the label file, x, y and occluded. A named tuple for each point would slow imports by a fifth.
NamedPoint = tuple[str, float, float, bool]


class Layout(NamedTuple):
    """Which points a face lists."""

    size: int
    names: tuple[str, ...]  # empty if they are known only by their order
    sparse: bool  # It leaves out its absent points, so other faces may list more.


@dataclass
class FaceList:
    """The faces of one layout, in flat lists that become arrays once, which is what makes large files quick."""

    indices: list[int] = field(default_factory=list)  # among all of the builder's faces
    values: list[float] = field(default_factory=list)  # x, y, x, y…
    occluded: list[bool] = field(default_factory=list)


@dataclass
class Conventions:
    """What a reader knows about how its file means the points."""

    offset: float = 0.0  # what the format adds to our coordinates
    normalised: bool = False  # Coordinates are shares of the image's size, before the offset is taken off.
    y_up: bool = False  # y counts from the image's bottom.
    ours: bool = False  # Faceloupe wrote the file, so its sides and its order need no checking.
    marks_absent: bool = False  # A point at (0, 0) or (-1, -1) is meant to be there.
    fixed_sides: bool = False  # Left is the image's. Otherwise each face's shape says what is meant.
    persons_left: bool = False  # Where the shape cannot say, left is the person's.
    counts_from_zero: bool = False  # Points that are named by numbers do, even if no point has the number 0.
    may_estimate_boxes: bool = False  # Our exports make up a box for a face without one, and cannot say so.
    scheme: Scheme | None = None  # if the file carries its own
    curves: Sequence[Sequence[int]] = ()  # the points that the file joins


class LabelBuilder:
    """Collects the images and faces that a reader finds. Coordinates stay the format's own."""

    def __init__(self, root: Path) -> None:
        self.root = root  # what the names are relative to
        self.conventions = Conventions()
        self.face_count = 0
        self.faces_of: dict[str, list[int]] = {}  # an image's name → the indices of its faces
        self.lists: dict[tuple[int, tuple[str, ...], bool], FaceList] = {}  # by the fields of a `Layout`
        self.boxes: dict[int, Box] = {}  # by face
        self.details: dict[int, dict[str, Any]] = {}  # by face: further arguments for `Face`
        self.sizes: dict[str, tuple[int, int]] = {}  # (width, height), where the file states it
        self.no_face: set[str] = set()
        self.ignored: dict[str, list[Box]] = {}
        self.tags: dict[str, dict[str, str]] = {}
        self.left_out: Counter[str] = Counter()  # by a plural noun phrase, such as "faces without landmarks"
        self.cache: dict[str, Any] = {}  # for a reader to keep what it learns from one file to the next
        self.last_values: Sequence[float] = ()

    def add_image(self, written: str, width: Any = None, height: Any = None, *, no_face: bool = False) -> str:
        """Note an image, and return the name under which to add its faces."""
        if not written or "\0" in written:
            raise ValueError("the image's file name is missing or broken")
        name = posixpath.normpath(written.replace("\\", "/"))
        if "-images/" in name:
            name = _COPY_OF_FRAME.sub(r"\1", name)
        self.faces_of.setdefault(name, [])
        if width and height:
            size = int(float(width)), int(float(height))
            if min(size) > 0:
                self.sizes[name] = size
        if no_face:
            self.no_face.add(name)
        return name

    def add_face(
        self,
        image: str,
        values: Sequence[float] = (),
        occluded: Sequence[bool] = (),
        *,
        names: tuple[str, ...] = (),
        sparse: bool = False,
        box: Box | None = None,
        confirmed: bool = True,
        track: int | None = None,
        attributes: Mapping[str, Any] | None = None,
    ) -> None:
        """Add a face to an image. `values` are x, y, x, y…, NaN where absent, and `names` those of the points."""
        has_points = _has_points(values, names)
        if box and not _is_sound(box):
            self.left_out["boxes with no width or height"] += 1
            box = None
            if not has_points:
                return
        if not (has_points or box):
            self.left_out["faces with neither points nor a box"] += 1
            return
        index = self.face_count
        self.face_count += 1
        self.faces_of[image].append(index)
        if has_points:
            size = len(values) // 2
            faces = self.lists.get((size, names, sparse)) or self._new_list(Layout(size, names, sparse))
            faces.indices.append(index)
            faces.values += values
            faces.occluded += occluded or (False,) * size
            self.last_values = values
        if box:
            self.boxes[index] = box
        if attributes or not confirmed or track is not None:
            self.details[index] = _details(attributes or {}, confirmed=confirmed, track=track)

    def add_named_face(self, image: str, points: Sequence[NamedPoint], **details: Any) -> None:
        """Add a face that lists only the points that it has. `details` are as for `add_face`."""
        names, xs, ys, occluded = zip(*points, strict=True) if points else ((), (), (), ())
        values = [0.0] * (2 * len(names))
        values[::2] = xs
        values[1::2] = ys
        self.add_face(image, values, occluded, names=names, sparse=True, **details)

    def add_ignored(self, image: str, box: Box) -> None:
        """Add a region that counts neither as a face nor as background."""
        if _is_sound(box):
            self.ignored.setdefault(image, []).append(box)

    def add_tags(self, image: str, tags: Mapping[str, Any] | None) -> None:
        """Add what the file says of a whole image."""
        if tags:
            self.tags.setdefault(image, {}).update(as_attributes(tags))

    def use_image_folder(self, path: str) -> None:
        """Take names as relative to `path`, which the label file gives, if that folder exists."""
        folder = self.root / path
        if folder.is_dir():
            self.root = folder

    def extend(self, other: "LabelBuilder") -> None:
        """Add what was read from further files of the same set."""
        start = self.face_count
        self.face_count += other.face_count
        for name, indices in other.faces_of.items():
            self.faces_of.setdefault(name, []).extend([start + index for index in indices])
        for layout, theirs in other.lists.items():
            ours = self.lists.setdefault(layout, FaceList())
            ours.indices += [start + index for index in theirs.indices]
            ours.values += theirs.values
            ours.occluded += theirs.occluded
        self.boxes |= {start + index: box for index, box in other.boxes.items()}
        self.details |= {start + index: details for index, details in other.details.items()}
        self.sizes |= other.sizes
        self.no_face |= other.no_face
        self.ignored |= other.ignored
        self.tags |= other.tags
        self.left_out += other.left_out

    def rename_images(self, names: Mapping[str, str]) -> None:
        """Give some images other names."""
        self.faces_of = {names.get(name, name): faces for name, faces in self.faces_of.items()}
        self.sizes = {names.get(name, name): size for name, size in self.sizes.items()}
        self.ignored = {names.get(name, name): boxes for name, boxes in self.ignored.items()}
        self.tags = {names.get(name, name): tags for name, tags in self.tags.items()}
        self.no_face = {names.get(name, name) for name in self.no_face}

    def drop_unlabelled_images(self) -> None:
        """Forget the images that have no faces and no ignore region, and are not marked as holding no face."""
        self.faces_of = {
            name: faces
            for name, faces in self.faces_of.items()
            if faces or name in self.no_face or name in self.ignored
        }

    def _new_list(self, layout: Layout) -> FaceList:
        if layout.size > MAX_LANDMARKS:
            raise ValueError(f"a face may have {MAX_LANDMARKS} points at most, and this has {layout.size:,}")
        for name, count in Counter(layout.names).items():
            if count > 1:
                raise ValueError(f"one face has two points for {name!r}; give each face a group of its own")
        return self.lists.setdefault(layout, FaceList())


def corner_box(left: Any, top: Any, width: Any, height: Any) -> Box:
    """The box that a file gives by its corner and its size."""
    return Box(float(left), float(top), float(left) + float(width), float(top) + float(height))


def _has_points(values: Sequence[float], names: tuple[str, ...]) -> bool:
    """Whether any point is there. Raises ValueError if they cannot be points."""
    if len(values) % 2:
        raise ValueError(f"{len(values)} numbers are not an x and a y for each point")
    present = values
    total = sum(values)
    if total != total:
        present = [value for value in values if value == value]
        for index, (x, y) in enumerate(zip(values[::2], values[1::2], strict=True)):
            if (x == x) != (y == y):
                raise ValueError(f"{names[index] if names else f'point {index + 1}'} has only one of x and y")
    if present:
        _check_limit(present)
    return bool(present)


def _is_sound(box: Box) -> bool:
    if not (box.right > box.left and box.bottom > box.top):
        return False
    _check_limit(box)
    return True


def _check_limit(values: Sequence[float]) -> None:
    if max(values) > MAX_COORDINATE or min(values) < -MAX_COORDINATE:
        raise ValueError(f"a coordinate of {max(values, key=abs):g} is beyond the limit of {MAX_COORDINATE:,}")


def _details(attributes: Mapping[str, Any], *, confirmed: bool, track: int | None) -> dict[str, Any]:
    kept = as_attributes(attributes)
    if track is not None and not 0 <= track < 2**31:
        raise ValueError(f"{track} cannot be a track's number")
    return {
        "confirmed": confirmed,
        "track": track,
        "comment": kept.pop("comment", ""),
        "author": kept.pop("author", ""),
        "attributes": kept,
    }
