"""Reading CVAT's XML, for images and for video. A face is a skeleton, a shape of several points, or single points."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

from faceloupe.core.data.picture_names import frame_name, is_video
from faceloupe.core.formats.builder import LabelBuilder
from faceloupe.core.formats.interface import NO_FACE
from faceloupe.core.formats.shapes import Drawn, ImageShapes
from faceloupe.core.formats.source import Source, numbers

OFFSET = 0.5
IMAGE_TAG = "image"  # the tag whose attributes are an image's tags
TRACK = "track"  # the attribute that holds a face's track number

_OTHER_SHAPES = ("polygon", "polyline", "ellipse", "mask", "cuboid")
_UNCHECKED = ("auto", "unconfirmed")  # values of `source`


def read(source: Source, builder: LabelBuilder) -> None:
    """Add the faces in a file of either kind."""
    builder.conventions.offset = OFFSET
    reader = _ElementReader(builder, source.stem)
    source.walk_xml(reader.opened, reader.closed, reader.text.append)
    source.position = ""
    reader.finish()


class _ElementReader:
    """Gathers faces as the XML parser meets their elements."""

    def __init__(self, builder: LabelBuilder, stem: str) -> None:
        self.text: list[str] = []
        self._builder = builder
        self._meta = {"source": stem}  # the texts that describe a video
        self._pictures: dict[str, ImageShapes] = {}  # those that may yet get more shapes
        self._image = ""
        self._track: Mapping[str, str] = {}
        self._skeleton: Drawn | None = None
        self._face: Drawn | None = None  # what an attribute belongs to; None for an image's tag
        self._attribute = ""
        self._shapes_met = 0

    def opened(self, tag: str, attributes: Mapping[str, str]) -> None:
        """Take in an element's start."""
        builder = self._builder
        self.text.clear()
        if tag == "points":
            self._add_points(attributes)
        elif tag == "skeleton":
            self._skeleton = self._start_face(attributes, whole=True)
        elif tag == "image":
            self._image = builder.add_image(attributes["name"], attributes.get("width"), attributes.get("height"))
        elif tag == "box":
            self._add_box(attributes)
        elif tag == "attribute":
            self._attribute = attributes.get("name", "")
        elif tag == "tag":
            self._add_tag(attributes)
        elif tag == "track":
            self._track = attributes
        elif tag == "image_folder":
            builder.use_image_folder(attributes["path"])
        elif tag in _OTHER_SHAPES:
            self._face = Drawn()
            builder.left_out["shapes that are neither points nor faces"] += 1

    def closed(self, tag: str) -> None:
        """Take in an element's end."""
        if tag == "skeleton":
            self._skeleton = None
        elif tag == "image":
            self.finish()
        elif tag == "attribute" and self._attribute:
            self._add_attribute("".join(self.text).strip())
        elif tag in ("source", "width", "height") and "".join(self.text).strip():
            self._meta[tag] = "".join(self.text).strip()

    def finish(self) -> None:
        """Add the faces of the pictures met so far."""
        for shapes in self._pictures.values():
            shapes.finish()
        self._pictures.clear()

    def _shapes(self, attributes: Mapping[str, str]) -> ImageShapes:
        """The shapes of the picture that an element is on."""
        if "frame" in attributes:
            video = self._meta["source"]
            frame = frame_name(video if is_video(video) else f"{video}.mp4", int(attributes["frame"]))
            self._image = self._builder.add_image(frame, self._meta.get("width"), self._meta.get("height"))
        if not self._image:
            raise ValueError("this shape is in no image")
        if self._image not in self._pictures:
            self._pictures[self._image] = ImageShapes(self._builder, self._image)
        return self._pictures[self._image]

    def _group(self, attributes: Mapping[str, str]) -> Hashable:
        group = attributes.get("group_id") or self._track.get("group_id")
        return None if group == "0" else group

    def _start_face(self, attributes: Mapping[str, str], *, whole: bool) -> Drawn:
        """The face that a shape belongs to. One that is `whole` has all of its face's points."""
        shapes = self._shapes(attributes)
        group = self._group(attributes)
        self._shapes_met += 1
        if whole and (group is None or shapes.face(group).points):
            group = ("shape", self._shapes_met)
        return self._described(shapes.face(group), attributes)

    def _described(self, face: Drawn, attributes: Mapping[str, str]) -> Drawn:
        # Between its key frames CVAT only interpolates.
        if attributes.get("keyframe") == "0" or attributes.get("source", self._track.get("source")) in _UNCHECKED:
            face.details["confirmed"] = False
        if self._track:
            face.details.setdefault("track", int(self._track["id"]))
        self._face = face
        return face

    def _add_points(self, attributes: Mapping[str, str]) -> None:
        values = numbers(attributes["points"].strip("; ").replace(";", ",").split(","))
        if attributes.get("outside") == "1":
            if self._track:  # Its face has left the picture.
                self._face = self._skeleton or Drawn()
                return
            values = [math.nan] * len(values)
        occluded = attributes.get("occluded") == "1"
        face = self._skeleton or self._start_face(attributes, whole=len(values) != 2)
        if self._skeleton and attributes.get("keyframe") == "1" and self._track.get("source") not in _UNCHECKED:
            face.details.pop("confirmed", None)
        if len(values) == 2:
            label = attributes.get("label") or self._track["label"]
            face.points.append((label.strip(), values[0], values[1], occluded))
        else:
            face.points += [("", x, y, occluded) for x, y in zip(values[::2], values[1::2], strict=True)]

    def _add_box(self, attributes: Mapping[str, str]) -> None:
        if attributes.get("outside") == "1":
            self._face = Drawn()
            return
        corners = numbers([attributes[key] for key in ("xtl", "ytl", "xbr", "ybr")])
        label = attributes.get("label") or self._track["label"]
        self._described(self._shapes(attributes).add_rectangle(label, corners, self._group(attributes)), attributes)

    def _add_tag(self, attributes: Mapping[str, str]) -> None:
        self._shapes(attributes)
        self._face = None
        label = attributes.get("label", IMAGE_TAG)
        if label == NO_FACE:
            self._builder.no_face.add(self._image)
        elif label != IMAGE_TAG:
            self._builder.add_tags(self._image, {label: True})

    def _add_attribute(self, text: str) -> None:
        value: Any = {"true": True, "false": False}.get(text, text)
        if self._face is None:
            self._builder.add_tags(self._image, {self._attribute: value})
        elif self._attribute == TRACK and (text.isdecimal() or not text):
            self._face.details["track"] = int(text) if text else None
        else:
            self._face.details.setdefault("attributes", {})[self._attribute] = value
        self._attribute = ""
