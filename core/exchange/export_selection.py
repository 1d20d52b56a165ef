"""Which labels an export takes, how they are split, and what it says that it left behind."""

from collections import Counter
from dataclasses import replace

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelledImage, LabelSet
from faceloupe.core.data.picture_names import is_video, split_name
from faceloupe.core.dataset.splits import TEST, TRAIN, VALIDATION, group_pictures, split_by_chance
from faceloupe.core.formats.attributes import SPLIT
from faceloupe.core.formats.interface import Format, Holds
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store

SPLIT_NAMES = {TRAIN: "train", VALIDATION: "val", TEST: "test"}  # as files and folders are called

_LEFT_OUT = {
    Status.UNLABELLED: "not labelled",
    Status.EDITED: "with faces that are not confirmed",
    Status.SKIP: "marked to skip",
    Status.LOOK_AGAIN: "marked to look at again",
    Status.CHANGED: "changed since being labelled",
    Status.MISSING: "labelled but no longer in the folder",
    Status.CONFLICT: "labelled differently by two people",
}


def left_out(store: Store, files: list[str], *, unconfirmed: bool, predictions: bool = False) -> list[str]:
    """What exporting the store's `label_set` leaves behind, as lines for the user."""
    counts = store.counts()
    if not predictions:
        worked_on = {split_name(name)[0] for name in store.statuses()}
        counts[Status.UNLABELLED] = sum(file not in worked_on for file in files)
    if unconfirmed:
        del counts[Status.EDITED]
    return _left_out_line(counts, _LEFT_OUT)


def unused(store: Store) -> list[str]:
    """What was labelled and yet is not in the store's `label_set`, as lines for the user."""
    return _left_out_line(
        store.counts(), _LEFT_OUT | {Status.EDITED: "in whole or in part, for faces that are not confirmed"}
    )


def _left_out_line(counts: Counter[Status], causes: dict[Status, str]) -> list[str]:
    phrases = [f"{counted(counts[status], 'image')} {cause}" for status, cause in causes.items() if counts[status] > 0]
    return [f"Left out: {'; '.join(phrases)}."] if phrases else []


def exportable(
    labels: LabelSet, format: Format, *, authors: bool, copies_images: bool, lost: Counter[str]
) -> list[LabelledImage]:
    """The images as `format` can hold them. `lost` counts what it cannot.

    An image with faces that nobody has confirmed is left out whole, since any tool would take those for background.
    """
    images = []
    for image in labels.images:
        if not image.complete or is_video(image.file) or not (image.faces or image.no_face or image.ignored):
            continue
        if not authors and any(face.author for face in image.faces):
            image = replace(image, faces=tuple(replace(face, author="") for face in image.faces))
        if image.split:
            image = replace(image, tags={**image.tags, SPLIT: image.split})
        held = image if format.holds == Holds.EVERYTHING else _as_held(image, format, copies_images, lost)
        if held:
            images.append(held)
    return images


def split_images(
    labels: LabelSet, images: list[LabelledImage], *, share: float, seed: int, progress: Reporter
) -> dict[str, list[LabelledImage]]:
    """The images under the `SPLIT_NAMES`, or all under "" if `share` is 0. Copies and a clip's frames stay together."""
    if not share:
        return {"": images}
    if not 0 < share < 1:
        raise FaceloupeError("a split needs a share between 0 and 1")
    groups = group_pictures(replace(labels, images=tuple(images)), progress)
    parts = split_by_chance(groups, {VALIDATION: share}, seed)
    splits = {name: [image for image in images if parts[image.file] == part] for part, name in SPLIT_NAMES.items()}
    if not (splits["train"] and splits["val"]):
        raise FaceloupeError("a split needs two labelled images or more that are not copies, nor frames of one clip")
    return {name: members for name, members in splits.items() if members}


def _as_held(image: LabelledImage, format: Format, copies_images: bool, lost: Counter[str]) -> LabelledImage | None:
    def lacks(what: Holds) -> bool:
        return what not in format.holds

    def lose(what: str, count: int) -> None:
        if count:
            lost[f"{what}, which {format.title} cannot hold"] += count

    if not image.faces and (lacks(Holds.NO_FACE) if image.no_face else lacks(Holds.IGNORED)):
        lose("images without a face", 1)
        return None
    if image.ignored and lacks(Holds.IGNORED) and not (copies_images and covers_ignored(format)):
        if covers_ignored(format):
            lost["images with ignore regions, which only an export to a folder can grey out"] += 1
            return None
        lose("ignore regions", len(image.ignored))
    if image.tags and lacks(Holds.TAGS):
        lose("images' tags", len(image.tags.keys() - {SPLIT}))
    faces = []
    for face in image.faces:
        if face.box and lacks(Holds.BOXES):
            lose("boxes", 1)
            if np.isnan(face.points).all():
                continue
        if not face.confirmed and lacks(Holds.PREDICTIONS):
            lose("marks on unconfirmed faces", 1)
        if face.confirmed and (face.attributes or face.comment) and lacks(Holds.ATTRIBUTES):
            lose("faces' attributes and comments", 1)
        if face.track is not None and lacks(Holds.TRACKS):
            lose("faces' track numbers", 1)
        if b"\1" in face.occluded.tobytes() and lacks(Holds.OCCLUSION):  # Ten times as quick as `any`.
            lose("marks on occluded points", int(face.occluded.sum()))
        faces.append(face)
    if len(faces) == len(image.faces):
        return image
    return replace(image, faces=tuple(faces)) if faces else None


def covers_ignored(format: Format) -> bool:
    """Whether a format trains face finders, and yet has no way to say that a region is not background."""
    return Holds.BOXES in format.holds and Holds.IGNORED not in format.holds and not format.per_video
