"""What a format module provides."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Flag, auto

from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.output import Output
from faceloupe.core.formats.source import Source

# Written into formats that have room for it. A file that carries it follows our sides, whatever its points look like.
SIGNATURE = "Exported by Faceloupe"
NO_FACE = "no_face"  # the flag or tag of an image that a person found to hold none


class Holds(Flag):
    """What a format can be written with, besides points."""

    POINTS_ONLY = 0
    BOXES = auto()
    IGNORED = auto()
    NO_FACE = auto()
    OCCLUSION = auto()
    ATTRIBUTES = auto()  # with comments and authors
    TAGS = auto()
    TRACKS = auto()
    PREDICTIONS = auto()  # It can say that a face is not confirmed.
    EVERYTHING = BOXES | IGNORED | NO_FACE | OCCLUSION | ATTRIBUTES | TAGS | TRACKS | PREDICTIONS


@dataclass(frozen=True, kw_only=True)
class Format:
    """A label format: how to recognise, read and write it.

    A reader raises ValueError with the cause, having set `source.position`; the caller adds the file's name.
    """

    name: str  # as `--format` spells it
    title: str
    suffixes: tuple[str, ...]  # to look for in a folder; an export uses the first
    recognises: Callable[[Source], bool]
    read: Callable[[Source, LabelBuilder], None]
    write: Callable[[Output], None] | None = None
    write_extras: Callable[[Output], None] | None = None  # what the other tool needs besides the labels
    holds: Holds = Holds.POINTS_ONLY
    per_video: bool = False  # a file for each video, which it points to
    per_image: bool = False  # a file for each image, not one for the whole set
    superseded_by: str | None = None  # a fuller format, read instead when a folder holds both
