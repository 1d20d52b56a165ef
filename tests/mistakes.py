"""Labels as people get them wrong, or place them by a habit of their own."""

from dataclasses import replace

import numpy as np

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import EYES, FIVE_POINTS

NOSE = FIVE_POINTS.names.index("nose_tip")


def swapped(points):
    return points[FIVE_POINTS.mirror]


def slipped(points, landmark=NOSE, *, by=0.25, angle=np.pi / 2):
    """One point moved `by` eye distances; by default the nose, towards the chin."""
    across = complex(*(points[EYES[1]] - points[EYES[0]])) * by * np.exp(1j * angle)
    moved = points.copy()
    moved[landmark] += across.real, across.imag
    return moved


def relabelled(labels, change, files=None):
    """`labels` with `change` made to the points of every face, or of those in `files`."""
    images = (
        replace(image, faces=tuple(Face(change(face.points)) for face in image.faces))
        if files is None or image.file in files
        else image
        for image in labels.images
    )
    return replace(labels, images=tuple(images))


def spoilt(labels, share, random):
    """`labels` with a `share` of the images wrong, half swapped and half slipped, and the names of those."""
    count = round(share * len(labels.images))
    files = random.choice([image.file for image in labels.images], count, replace=False).tolist()

    def slip(points):
        return slipped(points, random.integers(len(FIVE_POINTS)), angle=random.uniform(0, 2 * np.pi))

    return relabelled(relabelled(labels, swapped, files[: count // 2]), slip, files[count // 2 :]), set(files)


def with_low_noses(labels):
    """The labels of someone who puts the nose tip lower than the default model does."""
    return relabelled(labels, lambda points: slipped(points, by=0.12))
