"""CVAT for images 1.1 and for video 1.1. A face is written as a skeleton, grouped with its box if it has one."""

import json
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any
from xml.sax.saxutils import escape, quoteattr

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Face
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.formats.attributes import described
from faceloupe.core.formats.interface import NO_FACE, Format, Holds
from faceloupe.core.formats.output import NOT_IN_XML, ExportImage, Output, escaped
from faceloupe.core.formats.shapes import FACE, IGNORE
from faceloupe.core.formats.source import Source
from faceloupe.core.formats.supported.cvat_reader import IMAGE_TAG, OFFSET, TRACK, read
from faceloupe.core.formats.written_points import FaceEncoder

_FACE_BOX = "face_box"  # A label has one type of shape.
_START = '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
_quoted = cache(quoteattr)


def _recognises(source: Source) -> bool:
    return source.head.startswith("<") and bool(re.search(r"<annotations[\s>/]", source.head))


def _recognises_video(source: Source) -> bool:
    return (
        _recognises(source) and "<image " not in source.head and bool(re.search("<track |>interpolation<", source.head))
    )


def _write_images(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, OFFSET)
    labels = _labels(output)
    for split, images in output.splits.items():
        elements = []
        for number, (image, name) in enumerate(output.located(output.fit_for_xml(images))):
            width, height = image.header.size
            start = f'  <image id="{number}" name={quoteattr(name)} width="{width}" height="{height}">\n'
            elements.append(f"{start}{_image_content(image, encoder)}  </image>\n")
        folder = f"    <image_folder path={quoteattr(output.image_folder)}/>\n"
        meta = _meta(labels, f"      <size>{len(elements)}</size>\n      <mode>annotation</mode>\n", folder)
        output.write(output.label_name(split), f"{_START}{meta}{''.join(elements)}</annotations>\n")


def _image_content(image: ExportImage, encoder: FaceEncoder) -> str:
    lines = [f'    <tag label="{NO_FACE}" source="manual"/>\n'] if image.no_face else []
    if image.tags:
        lines.append(f'    <tag label="{IMAGE_TAG}" source="manual">\n{_attributes(image.tags)}    </tag>\n')
    for group, face in enumerate(image.faces, 1):
        source = 'source="manual"' if face.confirmed else 'source="auto"'
        marks = f'{source} group_id="{group}"' if face.box else source
        attributes = _attributes(_face_attributes(face))
        skeleton = _skeleton_points(face, encoder, marks=source)
        if skeleton:
            lines.append(f'    <skeleton label="{FACE}" {marks} z_order="0">\n{skeleton}{attributes}    </skeleton>\n')
        if face.box:
            lines.append(_box(f'label="{_FACE_BOX}" {marks}', encoder.edges(face.box), "" if skeleton else attributes))
    lines += [_box(f'label="{IGNORE}" source="manual"', encoder.edges(region)) for region in image.ignored]
    return "".join(lines)


def _face_attributes(face: Face) -> dict[str, str]:
    return described(face) | ({} if face.track is None else {TRACK: str(face.track)})


def _attributes(values: Mapping[str, str]) -> str:
    lines = (f"      <attribute name={quoteattr(name)}>{escape(value)}</attribute>" for name, value in values.items())
    return "".join(f"{NOT_IN_XML.sub(' ', line)}\n" for line in lines)


def _skeleton_points(face: Face, encoder: FaceEncoder, *, marks: str, outside: bool = False) -> str:
    """A skeleton's elements; none for a face that has only a box."""
    points = encoder.points(face)
    # CVAT wants coordinates even for a point that is outside, and sizes the skeleton's box by them.
    first = next(filter(None, points), None)
    if first is None:
        return ""
    lines = []
    for label, point in zip(encoder.scheme.names, points, strict=True):
        x, y, occluded = point or (*first[:2], False)
        lines.append(
            f'      <points label={_quoted(label)} {marks} outside="{"0" if point and not outside else "1"}"'
            f' occluded="{"1" if occluded else "0"}" points="{x:.3f},{y:.3f}"/>\n'
        )
    return "".join(lines)


def _box(marks: str, box: Box, content: str = "") -> str:
    corners = f'xtl="{box.left}" ytl="{box.top}" xbr="{box.right}" ybr="{box.bottom}"'
    return f'    <box {marks} occluded="0" {corners} z_order="0">\n{content}    </box>\n'


def _write_videos(output: Output) -> None:
    labels = _labels(output)
    for split, images in output.splits.items():
        clips: dict[str, dict[int, ExportImage]] = defaultdict(dict)
        for image in output.readable(output.fit_for_xml(images)):
            file, frame = split_name(image.file)
            if frame is None:
                output.tally.skipped[image.file] = f"{image.file}: this is a photo; export it as CVAT for images"
            else:
                clips[file][frame] = image
        stem, suffix = posixpath.splitext(output.label_name(split))
        for file, frames in clips.items():
            name = f"{stem}-{escaped(file, '/')}" if len(clips) > 1 else stem
            output.write(name + suffix, _video_document(file, frames, labels, output))
    if not output.tally.written:
        raise FaceloupeError("no frame of a video is labelled; export photos as CVAT for images")


def _video_document(file: str, frames: dict[int, ExportImage], labels: list[dict[str, Any]], output: Output) -> str:
    width, height = next(iter(frames.values())).header.size
    count = output.frame_count(file)
    task = (
        f"      <size>{count}</size>\n      <mode>interpolation</mode>\n"
        f"      <original_size><width>{width}</width><height>{height}</height></original_size>\n"
    )
    source = f"    <source>{escape(file)}</source>\n    <image_folder path={quoteattr(output.source_folder)}/>\n"
    runs: dict[object, dict[int, Face]] = defaultdict(dict)
    for frame, image in sorted(frames.items()):
        for index, face in enumerate(image.faces):
            key = (frame, index) if face.track is None else (face.track, face.confirmed, "track")
            runs[(frame, index) if frame in runs[key] else key][frame] = face
    encoder = FaceEncoder(output.scheme, OFFSET)
    tracks: list[str] = []
    for group, faces in enumerate(runs.values(), 1):
        source_mark = "manual" if next(iter(faces.values())).confirmed else "auto"
        for label, shapes in _track_shapes(faces, count, encoder).items():
            start = f'  <track id="{len(tracks)}" label="{label}" source="{source_mark}" group_id="{group}">\n'
            tracks.append(f"{start}{shapes}  </track>\n")
    return f"{_START}{_meta(labels, task, source)}{''.join(tracks)}</annotations>\n"


def _track_shapes(faces: dict[int, Face], frame_count: int, encoder: FaceEncoder) -> dict[str, str]:
    """The skeletons and the boxes of one face, by label. Each stretch ends outside, or CVAT would fill the gap."""
    with_points = {frame: face for frame, face in faces.items() if not np.isnan(face.points).all()}
    with_box = {frame: face for frame, face in faces.items() if face.box}
    shapes: dict[str, str] = defaultdict(str)
    for label, labelled in ((FACE, with_points), (_FACE_BOX, with_box)):
        for frame, face in labelled.items():
            ends = frame + 1 not in labelled and frame + 1 < frame_count
            attributes = _attributes({TRACK: ""} | _face_attributes(face))
            for outside in range(1 + ends):
                marks = f'frame="{frame + outside}" keyframe="1"'
                if label == FACE:
                    points = _skeleton_points(face, encoder, marks=marks, outside=bool(outside))
                    shapes[label] += f'    <skeleton {marks} z_order="0">\n{points}{attributes}    </skeleton>\n'
                elif face.box:
                    shapes[label] += _box(f'{marks} outside="{outside}"', encoder.edges(face.box), attributes)
    return shapes


def _labels(output: Output) -> list[dict[str, Any]]:
    """The task's labels, as the Raw tab takes them. Those for boxes and tags are there only if they are used."""
    images = [image for images in output.splits.values() for image in images]
    faces = [face for image in images for face in image.faces]
    names = {name for face in faces for name in _face_attributes(face)}
    if any(split_name(image.file)[1] is not None for image in images):
        names.add(TRACK)
    scheme = output.scheme
    points = [_label(landmark.name, "points", color=landmark.colour.lower()) for landmark in scheme.landmarks]
    labels = [_label(FACE, "skeleton", names) | {"sublabels": points, "svg": _svg(scheme)}, _label(NO_FACE, "tag")]
    if any(face.box for face in faces):
        labels.append(_label(_FACE_BOX, "rectangle", names))
    if any(image.ignored for image in images):
        labels.append(_label(IGNORE, "rectangle"))
    tags = {name for image in images for name in image.tags}
    if tags:
        labels.append(_label(IMAGE_TAG, "tag", tags))
    return labels


def _label(name: str, kind: str, attributes: Iterable[str] = (), **fields: str) -> dict[str, Any]:
    texts = [
        {"name": each, "input_type": "text", "mutable": True, "default_value": "", "values": [""]}
        for each in sorted(attributes)
    ]
    return {"name": name, "type": kind, **fields, "attributes": texts}


def _meta(labels: list[dict[str, Any]], task: str, after_task: str) -> str:
    lines = []
    for label in labels:
        svg = f"<svg>{escape(label['svg'])}</svg>" if "svg" in label else ""
        lines.append(_label_element(label, svg))
        lines += [_label_element(point, f"<parent>{FACE}</parent>") for point in label.get("sublabels", ())]
    return (
        f"  <meta>\n    <task>\n      <name>faces</name>\n{task}"
        f"      <labels>\n{''.join(lines)}      </labels>\n    </task>\n{after_task}  </meta>\n"
    )


def _label_element(label: dict[str, Any], further: str) -> str:
    texts = "".join(
        f"<attribute><name>{escape(each['name'])}</name><mutable>True</mutable><input_type>text</input_type></attribute>"
        for each in label["attributes"]
    )
    attributes = f"<attributes>{texts}</attributes>" if texts else "<attributes/>"
    name = escape(label["name"])
    return f"        <label><name>{name}</name><type>{label['type']}</type>{further}{attributes}</label>\n"


def _write_label_definition(output: Output) -> None:
    name = output.label_name("").rpartition(".")[0] + ".cvat-labels.json"
    output.write(name, json.dumps(_labels(output), indent=2))
    output.notes.append(f"Before uploading, paste {name} into the Raw tab of the CVAT task's labels.")


def _svg(scheme: Scheme) -> str:
    """The skeleton's template, on CVAT's canvas of 100 by 100."""
    reach = max(1.0, 1.05 * float(np.abs(scheme.mean_shape).max()))
    points = (50 + 50 * scheme.mean_shape / reach).round(2).tolist()
    elements = []
    for start, end in scheme.skeleton:
        x1, y1 = points[start]
        x2, y2 = points[end]
        elements.append(
            f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" '
            f'data-type="edge" data-node-from="{start + 1}" data-node-to="{end + 1}"></line>'
        )
    for number, (name, (x, y)) in enumerate(zip(scheme.names, points, strict=True), 1):
        elements.append(
            f'<circle r="1.5" cx="{x}" cy="{y}" data-type="element node" data-element-id="{number}" '
            f'data-node-id="{number}" data-label-name={quoteattr(name)}></circle>'
        )
    return "".join(elements)


FORMAT = Format(
    name="cvat",
    title="CVAT for images",
    suffixes=(".xml",),
    recognises=_recognises,
    read=read,
    write=_write_images,
    write_extras=_write_label_definition,
    holds=Holds.EVERYTHING,
)
VIDEO_FORMAT = Format(
    name="cvat-video",
    title="CVAT for video",
    suffixes=(".xml",),
    recognises=_recognises_video,
    read=read,
    write=_write_videos,
    write_extras=_write_label_definition,
    holds=Holds.BOXES | Holds.OCCLUSION | Holds.ATTRIBUTES | Holds.TRACKS | Holds.PREDICTIONS,
    per_video=True,
)
