"""The public names of `import faceloupe`. None of them loads Qt, starts a process or changes the caller's."""

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.model import Model
from faceloupe.core.library.detection import align, detect
from faceloupe.core.library.training import evaluate, read_labels, train
from faceloupe.core.project.project import Project

__all__ = ["FaceloupeError", "Model", "Project", "align", "detect", "evaluate", "read_labels", "train"]
