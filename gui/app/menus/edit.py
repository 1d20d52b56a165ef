"""The actions of the Edit menu."""

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction


def edit_actions(context: Context) -> list[AnyAction]:
    """Undo and redo."""
    labels = context.session.labels
    return [
        Action(
            name="undo",
            title="Undo",
            menu="Edit",
            run=labels.undo,
            keys=("Ctrl+Z",),
            icon="undo",
            enabled=lambda: labels.can_undo,
            repeats=True,
            toolbar="Window",
        ),
        Action(
            name="redo",
            title="Redo",
            menu="Edit",
            run=labels.redo,
            keys=("Ctrl+Shift+Z", "Ctrl+Y"),
            icon="redo",
            enabled=lambda: labels.can_redo,
            repeats=True,
            toolbar="Window",
        ),
    ]
