"""The formats, in the order in which a file is tried against them."""

from importlib import import_module

from faceloupe.core.formats.interface import Format

_MODULES = (
    "coco",
    "labelme",
    "cvat",
    "dlib",
    "retinaface",
    "celeba",
    "eye",
    "csv_table",
    "mtfl",
    "cuhk",
    "pts",
    "yolo",
)

FORMATS: tuple[Format, ...] = tuple(import_module(f"faceloupe.core.formats.{name}").FORMAT for name in _MODULES)
EXPORTED = {format.name: format for format in FORMATS if format.write}
