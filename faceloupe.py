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
    from faceloupe.core.library import FaceloupeError, Model, Project, align, detect, evaluate, read_labels, train
else:

    def __getattr__(name: str) -> object:
        # The library is loaded on first use, so that the window and the commands do not wait for Numba.
        if name not in __all__:
            raise AttributeError(f"module 'faceloupe' has no attribute {name!r}")
        from faceloupe.core import library

        return getattr(library, name)

    def __dir__() -> list[str]:
        return __all__


if __name__ == "__main__":  # `python -m faceloupe`, in a checkout or an editable install
    from faceloupe.main import main

    main()
