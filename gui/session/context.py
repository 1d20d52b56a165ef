"""What the window gives to a view, a dialog or an action table."""

from dataclasses import dataclass, field

from PySide6.QtWidgets import QLabel, QMainWindow

from faceloupe.gui.session.session import Session
from faceloupe.gui.session.trials import Trials
from faceloupe.gui.widgets.actions import ActionRegistry
from faceloupe.gui.widgets.view_stack import ViewStack


@dataclass(frozen=True, kw_only=True)
class Context:
    """The parts of the window that code outside `gui.app` may use."""

    session: Session
    actions: ActionRegistry
    views: ViewStack
    readout: QLabel  # the status bar's line about what is under the pointer
    window: QMainWindow  # the parent of dialogs
    trials: Trials = field(default_factory=Trials)  # what Inspect is trying
