"""The list of label formats."""

from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.supported import (
    celeba,
    coco,
    csv_table,
    cuhk,
    cvat,
    dlib,
    eye,
    labelme,
    mtfl,
    pts,
    retinaface,
    yolo,
)

# In the order in which a file is tried against them.
FORMATS: tuple[Format, ...] = (
    coco.FORMAT,
    labelme.FORMAT,
    cvat.FORMAT,
    dlib.FORMAT,
    retinaface.FORMAT,
    celeba.FORMAT,
    eye.FORMAT,
    csv_table.FORMAT,
    mtfl.FORMAT,
    cuhk.FORMAT,
    pts.FORMAT,
    yolo.FORMAT,
)
EXPORTED = {format.name: format for format in FORMATS if format.write}
LABEL_SUFFIXES = tuple(sorted({suffix for format in FORMATS for suffix in format.suffixes}))
FORMAT_TITLES = ", ".join(sorted((format.title for format in FORMATS), key=str.casefold))  # for messages
