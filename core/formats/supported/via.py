"""VGG Image Annotator's JSON, versions 1 and 2, as a project or as exported annotations."""

from typing import Any

from faceloupe.core.formats.builder import LabelBuilder, corner_box
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.shapes import ImageShapes
from faceloupe.core.formats.source import Source

_GROUP_KEYS = ("face", "face_id", "group", "group_id", "person", "person_id", "instance")
_NAME_KEYS = ("landmark", "keypoint", "point", "name", "label", "part", "type", "class")


def _recognises(source: Source) -> bool:
    return source.head.startswith("{") and any(key in source.head for key in ('"_via_', '"regions"'))


def _read(source: Source, builder: LabelBuilder) -> None:
    document = source.json()
    for key, entry in document.get("_via_img_metadata", document).items():
        source.position = f"image {key[:80]}"
        image = builder.add_image(entry["filename"])
        builder.add_tags(image, entry.get("file_attributes"))
        regions = entry["regions"]
        shapes = ImageShapes(builder, image)
        for region in regions.values() if isinstance(regions, dict) else regions:
            _add_region(region, shapes, builder)
        shapes.finish()


def _add_region(region: dict[str, Any], shapes: ImageShapes, builder: LabelBuilder) -> None:
    shape = region["shape_attributes"]
    # The person who labels chooses the attributes' names.
    attributes = {key.lower(): _text(value) for key, value in (region.get("region_attributes") or {}).items()}
    attributes = {key: value for key, value in attributes.items() if value}
    group = next((attributes.pop(key) for key in _GROUP_KEYS if key in attributes), None)
    name_key = next((key for key in _NAME_KEYS if key in attributes), None)
    kind = shape["name"].strip().lower()
    if kind == "point":
        name = attributes.pop(name_key or next(iter(attributes), ""), "point")
        occluded = attributes.get("occluded", "").lower() in ("yes", "true", "1", "occluded")
        shapes.face(group).points.append((name, float(shape["cx"]), float(shape["cy"]), occluded))
    elif kind == "rect":
        box = corner_box(shape["x"], shape["y"], shape["width"], shape["height"])
        label = attributes.pop(name_key or "", "")
        shapes.add_rectangle(label, box, group).details["attributes"] = attributes
    else:
        builder.left_out["shapes that are neither points nor faces"] += 1


def _text(value: Any) -> str:
    """An attribute's value. That of check boxes names the ticked ones."""
    if isinstance(value, dict):
        return ", ".join(name for name, ticked in value.items() if ticked)
    return str(value).strip()


FORMAT = Format(name="via", title="VIA JSON", suffixes=(".json",), recognises=_recognises, read=_read)
