"""Facial landmarks: detecting, aligning, training and evaluating.

>>> import faceloupe
>>> for face in faceloupe.detect("photo.jpg"):
...     print(face.points, face.box, face.confidence)

`Project` opens a folder of images with its labels and models. docs/library.md has more examples.
"""

import os
from typing import TYPE_CHECKING

# In a checkout this file is a module beside core/ and gui/, and in the wheel it is their package's __init__.py.
__path__ = [os.path.dirname(os.path.abspath(__file__))]  # noqa: PTH100, PTH120 - pathlib is slow to import

__all__ = ["FaceloupeError", "Model", "Project", "align", "detect", "evaluate", "read_labels", "train"]

if TYPE_CHECKING:
    from faceloupe.core.base.errors import FaceloupeError
    from faceloupe.core.detection.model import Model
    from faceloupe.core.library.detection import align, detect
    from faceloupe.core.library.training import evaluate, read_labels, train
    from faceloupe.core.project.project import Project
else:

    def __getattr__(name: str) -> object:
        # Each name is loaded on first use, so that the window and the commands do not wait for Numba.
        match name:
            case "FaceloupeError":
                from faceloupe.core.base import errors as module
            case "Model":
                from faceloupe.core.detection import model as module
            case "align" | "detect":
                from faceloupe.core.library import detection as module
            case "evaluate" | "read_labels" | "train":
                from faceloupe.core.library import training as module
            case "Project":
                from faceloupe.core.project import project as module
            case _:
                raise AttributeError(f"module 'faceloupe' has no attribute {name!r}")
        return getattr(module, name)

    def __dir__() -> list[str]:
        return __all__


if __name__ == "__main__":  # `python -m faceloupe`, in a checkout or an editable install
    from faceloupe.main import main

    main()
