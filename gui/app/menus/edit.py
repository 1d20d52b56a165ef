"""The actions of the Edit menu."""

from faceloupe.core.labels.entry import Status
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction


def edit_actions(context: Context) -> list[AnyAction]:
    """Undo, redo, and looking through the versions of an image that two people have labelled."""
    session = context.session
    labels = session.labels

    def is_in_conflict() -> bool:
        file = session.navigation.file
        return bool(session.store and file and session.store.status(file) is Status.CONFLICT)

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
        Action(
            name="other_version",
            title="Show the other version",
            menu="Edit",
            run=lambda: labels.show_next_version(session.navigation.file or ""),
            icon="account-multiple",
            enabled=is_in_conflict,
            starts_group=True,
        ),
    ]
