"""The layers, a module each, in the order of the strip of stages."""

from importlib import import_module

from faceloupe.gui.layers.layer import Layer

_MODULES = (
    "wavelets",
    "magnitude",
    "angle",
    "edges",
    "pca",
    "mirror",
    "radial",
    "track",
    "candidates",
    "regions",
    "depth",
    "windows",
    "votes",
    "refinement",
    "landmarks",
    "aligned",
)

LAYERS: dict[str, Layer] = {name: import_module(f"{__name__}.{name}").LAYER for name in _MODULES}
