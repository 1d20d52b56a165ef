"""The part of some labels that a model may learn from."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.dataset.copies import read_signatures
from faceloupe.core.dataset.splits import TEST, group_pictures
from faceloupe.core.media.folders import images_at
from faceloupe.core.media.images import fingerprint, read_preview
from faceloupe.core.parallel.mapping import map_images

_LEAST_EXTENT = 2  # pixels
_FEWEST_FRAMES, _MOST_FRAMES = 5, 200  # that a clip is thinned to
_PHOTOS_PER_FRAME = 4


@dataclass(frozen=True)
class Counts:
    """How much of some labels training will use, and how much it will leave out."""

    faces: int
    points: int  # visible, in those faces
    moved_points: int  # of those, placed by the person
    false_faces: int
    no_face_images: int
    hidden_points: int  # occluded or absent: left out
    sparse_faces: int  # confirmed, but with too few visible points: left out
    test_images: int = 0  # in the test split: left out


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The labelled images that are both trainable and readable."""

    labels: LabelSet
    fingerprints: dict[str, str]  # by file
    problems: tuple[str, ...]  # a line for each image that could not be read
    groups: dict[str, str] = field(default_factory=dict)  # by file, a key shared by those that a fold keeps together
    left_out: tuple[str, ...] = ()  # lines that count the other images that were left out, by cause


def known_points(face: Face) -> np.ndarray:
    """The points that a person has vouched for and that can be seen; NaN for the others."""
    return np.where(face.todo[:, None], np.nan, face.visible_points)


def is_usable(face: Face) -> bool:
    """Whether a face can be trained on: confirmed, with two known points that are apart, or its scheme's only one."""
    if not face.confirmed:
        return False
    shape = to_complex(known_points(face))
    visible = shape[np.isfinite(shape)]
    if len(shape) == 1:
        return len(visible) == 1
    return len(visible) >= 2 and bool(np.abs(visible - visible[0]).max() > _LEAST_EXTENT)


def is_box_only(face: Face) -> bool:
    """Whether a face is confirmed and has a box, but too few points: only the face finder learns from it."""
    return face.confirmed and face.box is not None and not is_usable(face)


def usable_faces(image: LabelledImage) -> list[Face]:
    """The faces of an image that can be trained on."""
    return list(filter(is_usable, image.faces))


def is_trainable(image: LabelledImage) -> bool:
    """Whether an image has a positive or a negative, and is not kept for testing."""
    return image.split != TEST and _has_examples(image)


def is_background(image: LabelledImage) -> bool:
    """Whether all of an image that lies outside its labelled faces is known to show no face."""
    return image.complete and not image.ignored


def count_examples(labels: LabelSet) -> Counts:
    """Count what training would use, without opening an image."""
    images = [image for image in labels.images if image.split != TEST]
    confirmed = [face for image in images for face in image.faces if face.confirmed]
    usable = list(filter(is_usable, confirmed))
    visible = np.isfinite([known_points(face)[:, 0] for face in usable])
    moved = np.array([face.moved for face in usable], bool)
    return Counts(
        faces=len(usable),
        points=int(visible.sum()),
        moved_points=int((visible & moved).sum()),
        false_faces=sum(len(image.false_faces) for image in images),
        no_face_images=sum(image.no_face for image in images),
        hidden_points=int((~visible).sum()),
        sparse_faces=len(confirmed) - len(usable),
        test_images=len(labels.images) - len(images),
    )


def gather(labels: LabelSet, progress: Reporter) -> TrainingSet:
    """The training set of `labels`. Every image is checked now, so that one damaged file cannot end a long run."""
    if not any(usable_faces(image) for image in labels.images if image.split != TEST):
        raise FaceloupeError(f"{labels.root}: there is no confirmed face with two visible points to learn from")
    with_examples = list(filter(_has_examples, labels.images))
    thinned = _thin_clips([image for image in with_examples if image.split != TEST])
    in_test = [image for image in labels.images if image.split == TEST]
    compared = (*thinned, *in_test, *labels.unlabelled_test)
    groups = group_pictures(replace(labels, images=compared), subrange(progress, 0, 0.9))
    keys = {image.file: group.key for group in groups if group.split != TEST for image in group.images}
    files = [image.file for image in thinned if image.file in keys]
    # Grouping has decoded the pictures. Those that it could not are tried again, for the cause.
    decoded = {labels.root / file for file in read_signatures(labels.root, files, no_progress)}
    fingerprints, failures = map_images(
        lambda path: _fingerprint(path) if path in decoded else _checked_fingerprint(path),
        labels.root,
        files,
        "Checking images",
        subrange(progress, 0.9, 1),
    )
    problems = tuple(failures.values())
    readable = tuple(image for image in thinned if image.file in fingerprints)
    if not any(map(usable_faces, readable)):
        if problems:
            raise FaceloupeError(f"no image with a confirmed face can be read; the first is {problems[0]}")
        raise FaceloupeError(
            f"{labels.root}: every confirmed face is in the test split, or in a copy of an image that is"
        )
    causes = {
        "in the test split": len(in_test),
        "with the same picture, clip or person as one in the test split": len(thinned) - len(files),
        "from clips that have many other frames": sum(map(is_trainable, with_examples)) - len(thinned),
        "with no confirmed face that has enough visible points": sum(
            image.split != TEST and not _has_examples(image) for image in labels.images
        ),
    }
    left_out = tuple(f"Left out {counted(count, 'image')} {cause}." for cause, count in causes.items() if count)
    return TrainingSet(replace(labels, images=readable), fingerprints, problems, groups=keys, left_out=left_out)


def gather_backgrounds(folder: Path | None, progress: Reporter) -> tuple[list[Path], tuple[str, ...]]:
    """The readable images of a folder, if one is given, and a line for each of the others."""
    if folder is None:
        return [], ()
    root, files = images_at(folder)
    readable, failures = map_images(_checked_fingerprint, root, files, "Checking backgrounds", progress)
    return [root / file for file in readable], tuple(failures.values())


def _has_examples(image: LabelledImage) -> bool:
    return image.no_face or bool(image.false_faces) or any(is_usable(face) or is_box_only(face) for face in image.faces)


def _thin_clips(images: list[LabelledImage]) -> list[LabelledImage]:
    """`images` with only some evenly spaced frames of each clip, so that its like frames do not outweigh the photos."""
    clips = defaultdict(list)
    for image in images:
        file, frame = split_name(image.file)
        if frame is not None:
            clips[file].append(image)
    photos = len(images) - sum(map(len, clips.values()))
    most = _MOST_FRAMES if not photos else min(_MOST_FRAMES, max(_FEWEST_FRAMES, photos // _PHOTOS_PER_FRAME))
    dropped = set()
    for frames in clips.values():
        kept = np.linspace(0, len(frames) - 1, most).round().astype(int)
        dropped |= set(frames) - {frames[index] for index in kept}
    return [image for image in images if image not in dropped]


def _checked_fingerprint(path: Path) -> str:
    read_preview(path, 32)
    return fingerprint(path)


def _fingerprint(path: Path) -> str:
    status = Path(split_name(path.as_posix())[0]).stat()
    return _remembered_fingerprint(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=4096)
def _remembered_fingerprint(path: Path, size: int, modified: int) -> str:
    """Learning in the background checks the same images after each confirmation."""
    return fingerprint(path)
