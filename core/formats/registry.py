"""The list of label formats."""

from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.supported import (
    celeba,
    coco,
    counted_points,
    csv_table,
    cuhk,
    cvat,
    deeplabcut,
    dlib,
    eye,
    label_studio,
    labelme,
    mtfl,
    pts,
    retinaface,
    tps,
    via,
    wflw,
    wider,
    yolo,
)

# In the order in which a file is tried against them.
FORMATS: tuple[Format, ...] = (
    label_studio.FORMAT,
    coco.FORMAT,
    labelme.FORMAT,
    via.FORMAT,
    cvat.VIDEO_FORMAT,
    cvat.FORMAT,
    dlib.FORMAT,
    tps.FORMAT,
    counted_points.TEM_FORMAT,
    retinaface.FORMAT,
    retinaface.SCRFD_FORMAT,
    wider.FORMAT,
    wflw.FORMAT,
    deeplabcut.FORMAT,
    celeba.FORMAT,
    eye.FORMAT,
    csv_table.FORMAT,
    mtfl.FORMAT,
    cuhk.FORMAT,
    pts.FORMAT,
    counted_points.LAPA_FORMAT,
    yolo.FORMAT,
)
EXPORTED = {format.name: format for format in FORMATS if format.write}
LABEL_SUFFIXES = tuple(sorted({suffix for format in FORMATS for suffix in format.suffixes}))
FORMAT_TITLES = ", ".join(sorted((format.title for format in FORMATS), key=str.casefold))  # for messages
