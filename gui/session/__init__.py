"""The state that all views share: the open folder, the current image and face, the model and its predictions."""

from faceloupe.gui.session.context import Context
from faceloupe.gui.session.session import Session

__all__ = ["Context", "Session"]
