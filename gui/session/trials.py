"""What the Inspect view is trying, for other views to run over the folder."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceloupe.core.detection.settings import Settings

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


@dataclass(frozen=True)
class Trial:
    """Settings and a model that one of Inspect's panes is trying."""

    title: str  # what differs from the folder's own, such as "symmetry, paper's preset"
    settings: Settings
    model: "Model | None"  # None is the folder's own


class Trials(QObject):
    """`current` has a trial for each of Inspect's panes that differs from the folder, the active pane's first."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.current: tuple[Trial, ...] = ()

    def set_current(self, trials: tuple[Trial, ...]) -> None:
        """Replace the trials."""
        if trials != self.current:
            self.current = trials
            self.changed.emit()
