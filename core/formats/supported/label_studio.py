"""Label Studio's JSON: a task for each image, with a region for each point, in percent of the image's size."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit
from xml.sax.saxutils import quoteattr

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.formats.attributes import confidence_of
from faceloupe.core.formats.boxes import face_box
from faceloupe.core.formats.builder import LabelBuilder, corner_box
from faceloupe.core.formats.interface import NO_FACE, Format, Holds
from faceloupe.core.formats.output import ExportImage, Output
from faceloupe.core.formats.shapes import FACE, IGNORE, ImageShapes
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.written_points import FaceEncoder
from faceloupe.core.media.folders import is_image

_OFFSET = 0.5
_LOCAL_FILES = "/data/local-files/?d="
_UPLOADED = re.compile(r".*/data/upload/(?:\d+/)?(?:[0-9a-f]{8}-)?")
_OCCLUDED = "occluded"  # as a region's note


def _recognises(source: Source) -> bool:
    head = source.head
    return head.startswith(("[", "{")) and (
        '"keypointlabels"' in head or '"from_name"' in head or ('"annotations"' in head and head[0] == "[")
    )


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.normalised = True
    builder.conventions.offset = _OFFSET
    builder.conventions.may_estimate_boxes = True
    document = source.json()
    for number, task in enumerate(document if isinstance(document, list) else [document], 1):
        source.position = f"task {number}"
        if "data" not in task:
            raise ValueError("this is Label Studio's JSON-MIN; export the project as JSON")
        image = builder.add_image(_image_name(task["data"]))
        done = [
            each for each in task.get("annotations") or task.get("completions") or () if not each.get("was_cancelled")
        ]
        predictions = [each for each in task.get("predictions") or () if isinstance(each, dict)]
        if len(done) > 1:
            builder.left_out["earlier annotations of images that have several"] += len(done) - 1
        if done or predictions:
            _add_regions((done or predictions)[-1]["result"], image, builder, confirmed=bool(done))


def _image_name(data: dict[str, Any]) -> str:
    names = [_file_in(value) for value in data.values() if isinstance(value, str)]
    return next(filter(is_image, names), "")


def _file_in(address: str) -> str:
    """The path in the address of an upload, of a local file or of a file in a bucket. Nothing is fetched."""
    if not (address.startswith("/data/") or "://" in address):
        return address
    parts = urlsplit(address)
    return parse_qs(parts.query).get("d", [_UPLOADED.sub("", unquote(parts.path))])[0]


def _add_regions(regions: list[dict[str, Any]], image: str, builder: LabelBuilder, *, confirmed: bool) -> None:
    shapes = ImageShapes(builder, image)
    regions, face_of = _grouped(regions)
    for region in regions:
        value = region.get("value") or {}
        kind = region["type"].strip().lower()
        label = next(iter(value.get(kind) or ()), "") if kind.endswith("labels") else ""
        group = face_of.get(region.get("id"), region.get("parentID"))
        if kind in ("keypointlabels", "keypoint"):
            face = shapes.face(group)
            occluded = _OCCLUDED in (region.get("meta") or {}).get("text", ())
            face.points.append((label, float(value["x"]) / 100, float(value["y"]) / 100, occluded))
        elif kind in ("rectanglelabels", "rectangle") and not value.get("rotation"):
            box = corner_box(*(float(value[key]) / 100 for key in ("x", "y", "width", "height")))
            face = shapes.add_rectangle(label, box, group)
        elif kind == "choices" and value["choices"] == [NO_FACE]:
            builder.no_face.add(image)
            continue
        elif kind == "choices" and "x" not in value:
            builder.add_tags(image, {region["from_name"]: ", ".join(value["choices"])})
            continue
        else:
            builder.left_out["shapes that are neither points nor faces"] += 1
            continue
        face.details["confirmed"] = confirmed
    shapes.finish()


def _grouped(results: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], dict[Any, Any]]:
    """The results that are no relations, and by id the rectangle that each is, or is the child of or related to."""
    regions = [result for result in results if result["type"] != "relation"]
    rectangles = {region.get("id") for region in regions if region["type"].startswith("rectangle")} - {None}
    face_of = {region["parentID"]: region["parentID"] for region in regions if region.get("parentID")}
    for relation in results:
        ends = {relation.get("from_id"), relation.get("to_id")}
        if len(ends & rectangles) == 1:
            face_of |= dict.fromkeys(ends, (ends & rectangles).pop())
    return regions, face_of


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, _OFFSET)
    for split, images in output.splits.items():
        tasks = []
        for image, name in output.located(images):
            path = output.path_to(name) if output.includes_images else name
            task: dict[str, Any] = {"data": {"image": _LOCAL_FILES + quote(path, errors="surrogateescape")}}
            result = list(_regions(image, encoder))
            if all(face.confirmed for face in image.faces):
                task["annotations"] = [{"result": result}]
            else:
                score = min(confidence_of(face) or 1.0 for face in image.faces)
                task["predictions"] = [{"model_version": "faceloupe", "score": score, "result": result}]
            tasks.append(task)
        output.write(output.label_name(split), json.dumps(tasks))


def _regions(image: ExportImage, encoder: FaceEncoder) -> Iterator[dict[str, Any]]:
    size = image.header.size
    if image.no_face:
        yield {"type": "choices", "from_name": "verdict", "to_name": "image", "value": {"choices": [NO_FACE]}}
    for number, face in enumerate(image.faces, 1):
        # A face's points are the children of its rectangle, so one without a box gets a square.
        box = encoder.edges(face.box or face_box(face.points, encoder.scheme))
        yield _rectangle(FACE, box, size) | {"id": f"face{number}"}
        yield from _points(face, encoder, size, parent=f"face{number}")
    for number, region in enumerate(image.ignored, 1):
        yield _rectangle(IGNORE, encoder.edges(region), size) | {"id": f"ignore{number}"}


def _points(face: Face, encoder: FaceEncoder, size: tuple[int, int], *, parent: str) -> Iterator[dict[str, Any]]:
    for index, (name, point) in enumerate(zip(encoder.scheme.names, encoder.points(face), strict=True)):
        if point:
            x, y, occluded = point
            value = {"x": 100 * x / size[0], "y": 100 * y / size[1], "width": 0.3, "keypointlabels": [name]}
            region = _region("keypointlabels", "points", value, size) | {"id": f"{parent}_{index}", "parentID": parent}
            yield region | {"meta": {"text": [_OCCLUDED]}} if occluded else region
            # sleap-io goes by relations, and Label Studio's own exports by parents.
            yield {"type": "relation", "from_id": region["id"], "to_id": parent, "direction": "right"}


def _rectangle(label: str, box: Box, size: tuple[int, int]) -> dict[str, Any]:
    across, down = 100 / size[0], 100 / size[1]
    place = {"x": box.left * across, "y": box.top * down, "width": box.width * across, "height": box.height * down}
    return _region("rectanglelabels", "boxes", {**place, "rotation": 0, "rectanglelabels": [label]}, size)


def _region(kind: str, control: str, value: dict[str, Any], size: tuple[int, int]) -> dict[str, Any]:
    return {
        "type": kind,
        "from_name": control,
        "to_name": "image",
        "original_width": size[0],
        "original_height": size[1],
        "image_rotation": 0,
        "value": value,
    }


def _write_interface(output: Output) -> None:
    points = "".join(
        f'    <Label value={quoteattr(landmark.name)} background="{landmark.colour}"/>\n'
        for landmark in output.scheme.landmarks
    )
    name = output.label_name("").rpartition(".")[0] + ".label-config.xml"
    output.write(
        name,
        '<View>\n  <Image name="image" value="$image" zoom="true"/>\n'
        f'  <KeyPointLabels name="points" toName="image">\n{points}  </KeyPointLabels>\n'
        f'  <RectangleLabels name="boxes" toName="image">\n    <Label value="{FACE}"/>\n    <Label value="{IGNORE}"/>\n'
        f'  </RectangleLabels>\n  <Choices name="verdict" toName="image">\n    <Choice value="{NO_FACE}"/>\n'
        "  </Choices>\n</View>\n",
    )
    output.notes.append(f"Before importing, paste {name} into the project's labeling interface.")


FORMAT = Format(
    name="labelstudio",
    title="Label Studio JSON",
    suffixes=(".json",),
    recognises=_recognises,
    read=_read,
    write=_write,
    write_extras=_write_interface,
    holds=Holds.BOXES | Holds.IGNORED | Holds.NO_FACE | Holds.OCCLUSION | Holds.PREDICTIONS,
)
