"""YOLO pose: a text file per image, in shares of its size, and a data.yaml that describes the keypoints."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.attributes import confidence_of
from faceloupe.core.formats.builder import ABSENT_POINT, ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format, Holds
from faceloupe.core.formats.output import IMAGES, ExportImage, Output
from faceloupe.core.formats.shapes import is_face_label
from faceloupe.core.formats.source import Source, numbers
from faceloupe.core.formats.written_points import FaceEncoder

_OFFSET = 0.5
_LABELS = "labels"
_BOX = 5  # numbers before the keypoints: the class and the box
_ABSENT, _OCCLUDED, _VISIBLE = 0, 1, 2
_ROW = re.compile(r"\d+(?:\.0*)?(?:[ \t]+[-+\d.,e]+){4}")
_IN_LABELS = re.compile(rf"(?:^|[/\\]){_LABELS}[/\\](?:[^/\\]+[/\\])?(?!classes\.txt)[^/\\]+\.txt$")
_FLAGS = {_ABSENT, _OCCLUDED, _VISIBLE}


class _Keypoints(NamedTuple):
    """What a data.yaml says of the keypoints."""

    shape: tuple[int, int] | None = None  # keypoints, and numbers for each
    names: tuple[str, ...] = ()  # empty if they are simply in the order of a markup
    face_classes: frozenset[int] | None = None  # None if the classes have no names, or none is called a face


def _recognises(source: Source) -> bool:
    # Among the labels, an empty file is a background image and a broken one must not pass unnoticed.
    return bool(_ROW.match(source.head) or _IN_LABELS.search(source.path))


def _read(source: Source, builder: LabelBuilder) -> None:
    builder.conventions.normalised = True
    builder.conventions.offset = _OFFSET
    builder.conventions.may_estimate_boxes = True
    folder, _, stem = source.stem.rpartition("/")
    if folder not in builder.cache:
        builder.cache[folder] = _images_and_keypoints(builder, folder)
    image_folder, keypoints = builder.cache[folder]
    name = builder.add_image(f"{image_folder}/{stem}{ANY_SUFFIX}", no_face=not source.head)
    for line in source.lines():
        _add_row(numbers(line.split()), name, keypoints, builder)


def _add_row(row: list[float], image: str, keypoints: _Keypoints, builder: LabelBuilder) -> None:
    cells = row[_BOX:]
    count, width = (0, 3) if len(cells) < 2 else keypoints.shape or _guess_shape(cells)
    # Ultralytics' predictions may end in the box's confidence.
    if len(row) < _BOX or len(cells) - count * width not in (0, 1):
        raise ValueError(f"a face should have {_BOX + count * width} numbers, not {len(row)}")
    is_face = row[0] in keypoints.face_classes if keypoints.face_classes else count or not row[0]
    if not is_face:
        builder.left_out["objects of other classes"] += 1
        return
    xs = cells[: count * width : width]
    ys = cells[1 : count * width : width]
    if max(map(abs, xs + ys + row[1:_BOX])) > 2:
        raise ValueError("coordinates should be shares of the image's size, from 0 to 1, not pixels")
    flags = cells[2::3] if width == 3 else [_VISIBLE] * count
    has_confidences = not _FLAGS.issuperset(flags)
    if has_confidences and not all(0 <= flag <= 1 for flag in flags):
        raise ValueError("a keypoint's visibility should be 0, 1 or 2, or a confidence from 0 to 1")
    values: list[float] = []
    for x, y, flag in zip(xs, ys, flags, strict=True):
        values += ABSENT_POINT if flag == _ABSENT else (x, y)
    predicted = has_confidences or len(cells) > count * width
    x, y, box_width, box_height = row[1:_BOX]
    builder.add_face(
        image,
        values,
        () if predicted else [flag == _OCCLUDED for flag in flags],
        names=keypoints.names if count else (),
        box=Box(x - box_width / 2, y - box_height / 2, x + box_width / 2, y + box_height / 2),
        confirmed=not predicted,
    )


def _guess_shape(cells: list[float]) -> tuple[int, int]:
    """The count and the width of the keypoints in a row, with no data.yaml to give them."""
    is_five_and_a_confidence = len(cells) == 3 * len(FIVE_POINTS) + 1
    has_flags = len(cells) % 3 == 0 and (len(cells) % 2 or _FLAGS.issuperset(cells[2::3]))
    width = 3 if has_flags or is_five_and_a_confidence else 2
    return len(cells) // width, width


def _images_and_keypoints(builder: LabelBuilder, folder: str) -> tuple[str, _Keypoints]:
    """For the label files in `folder`: the folder of their images, from the set's root, and their keypoints."""
    path = Path(os.path.abspath(builder.root / folder))  # noqa: PTH100 - links are kept, since images/ may be one
    labels = next((above for above in (path, *path.parents) if above.name == _LABELS), None)
    images = path
    yaml_folders = [path, path.parent]
    if labels:
        yaml_folders = list(labels.parents[:2])
        beside_labels = labels.with_name(IMAGES) / path.relative_to(labels)
        if beside_labels.is_dir():
            images = beside_labels
    image_folder = Path(os.path.relpath(images, builder.root)).as_posix()
    return image_folder, _find_keypoints(yaml_folders)


def _find_keypoints(folders: list[Path]) -> _Keypoints:
    for folder in folders:
        for file in sorted(folder.glob("[!.]*.y*ml"), key=lambda file: (file.stem != "data", file.name)):
            source = Source(str(file), file.name)
            if "kpt_shape" in source.head or (file.stem == "data" and "names" in source.head):
                return _read_data_yaml(source)
    return _Keypoints()


def _read_data_yaml(source: Source) -> _Keypoints:
    try:
        # This loader builds only text, lists and maps, and does not expand merge keys.
        settings = yaml.load(source.text(), yaml.BaseLoader)
        classes = _face_classes(settings.get("names") or ())
        if "kpt_shape" not in settings:
            return _Keypoints(face_classes=classes)
        count, width = (int(float(value)) for value in settings["kpt_shape"])
        if width not in (2, 3):
            raise ValueError("kpt_shape should end in 2 or 3")
        names = _listed_names(settings, count) or _implied_names(settings, count)
        return _Keypoints((count, width), names, classes)
    except yaml.MarkedYAMLError as error:
        source.position = error.problem_mark.line + 1 if error.problem_mark else ""
        raise source.error(f"this is not valid YAML: {error.problem}") from error
    except ValueError as error:
        raise source.error(str(error)) from error
    except (yaml.YAMLError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise source.error("it should give kpt_shape and flip_idx as lists of numbers") from error


def _face_classes(names: Any) -> frozenset[int] | None:
    numbered = names.items() if isinstance(names, dict) else enumerate(names)
    return frozenset(int(number) for number, name in numbered if is_face_label(name)) or None


def _listed_names(settings: dict[str, Any], count: int) -> tuple[str, ...]:
    """The names under kpt_names, if there is one for each keypoint."""
    names = settings.get("kpt_names")
    if isinstance(names, dict):  # by class
        names = next(iter(names.values()), None)
    if not isinstance(names, list) or len(names) != count:
        return ()
    if not all(isinstance(name, str) for name in names):
        return ()
    return tuple(names)


def _implied_names(settings: dict[str, Any], count: int) -> tuple[str, ...]:
    """The names that the keypoints' count and flip_idx imply; none if they are in the order of a markup."""
    scheme = FIVE_POINTS
    flips = [int(float(value)) for value in settings.get("flip_idx") or ()]
    if count != len(scheme) or flips in ([], scheme.mirror, list(range(count))):
        return ()
    # Another order, such as nose first: pairs and single points are taken to come in the same sequence as ours.
    their_pairs, their_singles = _pairs_and_singles(flips)
    our_pairs, our_singles = _pairs_and_singles(scheme.mirror)
    theirs = their_pairs + their_singles
    ours = our_pairs + our_singles
    if sorted(theirs) != sorted(ours) or len(their_singles) != len(our_singles):
        return ()
    landmark_of = dict(zip(theirs, ours, strict=True))
    return tuple(scheme.names[landmark_of[index]].removeprefix("image_") for index in range(count))


def _pairs_and_singles(flips: list[int]) -> tuple[list[int], list[int]]:
    """The keypoints that have a mirror partner, pair after pair, and those that are their own."""
    pairs: list[int] = []
    singles = []
    for index, partner in enumerate(flips):
        if index < partner:
            pairs += index, partner
        elif index == partner:
            singles.append(index)
    return pairs, singles


def _write(output: Output) -> None:
    encoder = FaceEncoder(output.scheme, _OFFSET)
    # Flat, and laid out as train/images, since some readers look no deeper and for no other layout.
    for split, images in output.splits.items():
        folder = split or "train"
        for image, name in output.copied(images, f"{folder}/{IMAGES}", avoid="/"):
            stem = name.rpartition("/")[2].rpartition(".")[0]
            output.write(f"{folder}/{_LABELS}/{stem}.txt", _rows(image, encoder, output))


def _rows(image: ExportImage, encoder: FaceEncoder, output: Output) -> str:
    width, height = image.header.size
    rows = []
    for face in image.faces:
        left, top, box_width, box_height = encoder.box_in_image(face, image.header.size)
        x = left + box_width / 2
        y = top + box_height / 2
        cells = [f"0 {x / width:.6f} {y / height:.6f} {box_width / width:.6f} {box_height / height:.6f}"]
        confidence = confidence_of(face)
        for point in encoder.points(face):
            if point is None:
                cells.append("0 0 0")
                continue
            x, y, occluded = point
            if 0 <= x <= width and 0 <= y <= height:
                flag = (_OCCLUDED if occluded else _VISIBLE) if confidence is None else _as_confidence(confidence)
                cells.append(f"{x / width:.7f} {y / height:.7f} {flag}")
            else:
                cells.append("0 0 0")
                output.tally.left_out["points outside their image, for which YOLO would discard it"] += 1
        rows.append(" ".join(cells) + "\n")
    return "".join(rows)


def _as_confidence(confidence: float) -> float:
    """What a prediction has in place of a visibility, as in Ultralytics' own. It is never one of the three flags."""
    return min(max(round(confidence, 3), 0.001), 0.999)


def _write_data_yaml(output: Output) -> None:
    validation = "val"
    if "val" not in output.splits:
        validation = "train"
        output.notes.append("With no split, data.yaml validates on the training images.")
    settings = {
        "train": f"train/{IMAGES}",
        "val": f"{validation}/{IMAGES}",
        "names": {0: "face"},
        "kpt_shape": [len(output.scheme), 3],
        "flip_idx": output.scheme.mirror,
        "kpt_names": {0: list(output.scheme.names)},
    }
    output.write("data.yaml", yaml.safe_dump(settings, default_flow_style=None, sort_keys=False))


FORMAT = Format(
    name="yolo",
    title="YOLO pose",
    suffixes=(".txt",),
    recognises=_recognises,
    read=_read,
    write=_write,
    write_extras=_write_data_yaml,
    holds=Holds.BOXES | Holds.NO_FACE | Holds.OCCLUSION | Holds.PREDICTIONS,
    per_image=True,
)
