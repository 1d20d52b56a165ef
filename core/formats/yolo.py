"""YOLO pose: a text file per image, in shares of its size, and a data.yaml that describes the keypoints."""

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.formats.boxes import box_around, placed
from faceloupe.core.formats.builder import ANY_SUFFIX, LabelBuilder
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.landmarks import ABSENT, from_markup, from_named
from faceloupe.core.formats.output import IMAGES, Item, Output
from faceloupe.core.formats.source import Source, numbers

_OFFSET = 0.5
_LABELS = "labels"
_BOX = 5  # numbers before the keypoints: the class and the box
_ROW = re.compile(r"\d+(?:\.0*)?(?:[ \t]+[-+\d.,e]+){4}")
_IN_LABELS = re.compile(rf"(?:^|[/\\]){_LABELS}[/\\](?:[^/\\]+[/\\])?(?!classes\.txt)[^/\\]+\.txt$")
_PERSON = ("nose", "right_eye", "left_eye", *[""] * 14)  # COCO's 17 keypoints, with the sides as the image has them


class _Place(NamedTuple):
    """What holds for all the label files in one folder."""

    images: str  # the folder of their images, from the root of the set
    shape: tuple[int, int] | None  # keypoints, and numbers for each
    names: tuple[str, ...]  # of the keypoints, if they are not simply in the order of a markup


def _recognises(source: Source) -> bool:
    # Among the labels, an empty file is a background image and a broken one must not pass unnoticed.
    return bool(_ROW.match(source.head) or _IN_LABELS.search(source.path))


def _read(source: Source, reading: LabelBuilder) -> None:
    reading.normalised = True
    folder = source.name.rpartition("/")[0]
    place = reading.memo.get(folder) or reading.memo.setdefault(folder, _place(reading.root, folder))
    name = f"{place.images}/{source.stem.rpartition('/')[2]}{ANY_SUFFIX}"
    name = reading.add_image(name, no_face=not source.head)
    for line in source.lines():
        row = numbers(line.split())
        if len(row) == _BOX:
            reading.left_out["boxes without keypoints"] += 1
            continue
        keypoints = row[_BOX:]
        count, width = place.shape or _guess_shape(keypoints)
        if len(keypoints) != count * width:
            raise ValueError(f"a face should have {_BOX + count * width} numbers, not {len(row)}")
        xs, ys = keypoints[::width], keypoints[1::width]
        if max(map(abs, xs + ys)) > 2:
            raise ValueError("coordinates should be shares of the image's size, from 0 to 1, not pixels")
        # Without a visibility, an absent point is written at the corner.
        flags = keypoints[2::3] if width == 3 else [2.0 * (x > 0 or y > 0) for x, y in zip(xs, ys, strict=True)]
        if not set(flags) <= {0, 1, 2}:
            raise ValueError("a keypoint's visibility should be 0, 1 or 2")
        if place.names and place.names != FIVE_POINTS.names:
            points = [(n, x, y, v == 1) for n, x, y, v in zip(place.names, xs, ys, flags, strict=True) if v and n]
            face = from_named(points, reading.ignored_names) if points else (ABSENT, (), False)
            reading.add_face(name, *face)
        else:
            values = [value for x, y, v in zip(xs, ys, flags, strict=True) for value in ((x, y) if v else ABSENT[:2])]
            reading.add_face(name, *from_markup(values, [flag == 1 for flag in flags]), not place.names)


def _guess_shape(keypoints: list[float]) -> tuple[int, int]:
    width = 3 if len(keypoints) % 3 == 0 else 2
    return len(keypoints) // width or len(FIVE_POINTS), width


def _place(root: Path, folder: str) -> _Place:
    path = Path(os.path.abspath(root / folder))  # noqa: PTH100 - links are kept, since images/ may be one
    labels = next((above for above in (path, *path.parents) if above.name == _LABELS), None)
    images = labels.with_name(IMAGES) / path.relative_to(labels) if labels else path
    images = images if images.is_dir() else path
    relative = Path(os.path.relpath(images, root)).as_posix()
    for above in labels.parents[:2] if labels else (path, path.parent):
        for file in sorted(above.glob("[!.]*.y*ml"), key=lambda file: (file.stem != "data", file.name)):
            if description := _description(file):
                return _Place(relative, *description)
    return _Place(relative, None, ())


def _description(file: Path) -> tuple[tuple[int, int], tuple[str, ...]] | None:
    source = Source(str(file), file.name)
    if "kpt_shape" not in source.head:
        return None
    try:
        # This loader builds only text, lists and maps, and does not expand merge keys.
        settings = yaml.load(source.text(), yaml.BaseLoader)
        count, width = (int(float(value)) for value in settings["kpt_shape"])
        if width not in (2, 3):
            raise ValueError("kpt_shape should end in 2 or 3")
        return (count, width), _keypoint_names(settings, count)
    except yaml.MarkedYAMLError as error:
        source.place = error.problem_mark.line + 1 if error.problem_mark else ""
        raise source.error(f"this is not valid YAML: {error.problem}") from error
    except ValueError as error:
        raise source.error(str(error)) from error
    except (yaml.YAMLError, TypeError, KeyError, RecursionError) as error:
        raise source.error("it should give kpt_shape and flip_idx as lists of numbers") from error


def _keypoint_names(settings: dict[str, Any], count: int) -> tuple[str, ...]:
    names = settings.get("kpt_names")
    names = next(iter(names.values()), None) if isinstance(names, dict) else names
    listed = isinstance(names, list) and len(names) == count and all(isinstance(name, str) for name in names)
    if listed and not all(name[-1:].isdecimal() for name in names or ()):
        return tuple(names or ())
    if count == len(_PERSON):
        return _PERSON
    flips = [int(float(value)) for value in settings.get("flip_idx") or ()]
    if count != len(FIVE_POINTS) or flips in ([], FIVE_POINTS.mirror, list(range(count))):
        return ()
    # Another order, such as nose first: pairs and single points are taken to come in the same sequence as ours.
    theirs, ours = _by_pairing(flips), _by_pairing(FIVE_POINTS.mirror)
    if sorted(theirs) != sorted(ours) or sum(flips[i] == i for i in theirs) != sum(
        FIVE_POINTS.mirror[i] == i for i in ours
    ):
        raise ValueError(f"flip_idx {flips} does not pair the keypoints as a face's are; add kpt_names")
    return tuple(FIVE_POINTS.names[ours[theirs.index(index)]].removeprefix("image_") for index in range(count))


def _by_pairing(flips: list[int]) -> list[int]:
    paired = [point for index, partner in enumerate(flips) if index < partner for point in (index, partner)]
    return paired + [index for index, partner in enumerate(flips) if index == partner]


def _write(output: Output) -> None:
    # Flat, and laid out as train/images, since some readers look no deeper and for no other layout.
    for part, items in output.parts.items():
        part = part or "train"
        for item, name in output.copied(items, f"{part}/{IMAGES}", avoid="/"):
            stem = name.rpartition("/")[2].rpartition(".")[0]
            output.write(f"{part}/{_LABELS}/{stem}.txt", _rows(item, output))


def _describe(output: Output) -> None:
    settings = {
        "train": f"train/{IMAGES}",
        "val": f"{'val' if 'val' in output.parts else 'train'}/{IMAGES}",
        "names": {0: "face"},
        "kpt_shape": [len(FIVE_POINTS), 3],
        "flip_idx": FIVE_POINTS.mirror,
        "kpt_names": {0: list(FIVE_POINTS.names)},
    }
    output.write("data.yaml", yaml.safe_dump(settings, default_flow_style=None, sort_keys=False))
    if "val" not in output.parts:
        output.notes.append("With no split, data.yaml validates on the training images.")


def _rows(item: Item, output: Output) -> str:
    width, height = item.header.size
    rows = []
    for face in item.faces:
        points = placed(face, _OFFSET)
        left, top, box_width, box_height = box_around(points, (width, height))
        x, y = (left + box_width / 2) / width, (top + box_height / 2) / height
        cells = [f"0 {x:.6f} {y:.6f} {box_width / width:.6f} {box_height / height:.6f}"]
        for point in points:
            if point and 0 <= point[0] <= width and 0 <= point[1] <= height:
                cells.append(f"{point[0] / width:.7f} {point[1] / height:.7f} {1 if point[2] else 2}")
            else:
                cells.append("0 0 0")
                if point:
                    output.tally.left_out["points outside their image, for which YOLO would discard it"] += 1
        rows.append(" ".join(cells) + "\n")
    return "".join(rows)


FORMAT = Format("yolo", "YOLO pose", (".txt",), _recognises, _read, _write, _describe, per_image=True)
