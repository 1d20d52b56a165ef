"""The Train view's actions. This module is imported at launch, so it must not import the view."""

from typing import TYPE_CHECKING, cast

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction

if TYPE_CHECKING:
    from faceloupe.gui.views.train.view import TrainView


def _view(context: Context) -> "TrainView":
    return cast("TrainView", context.views.get("Train"))


def train_actions(context: Context) -> list[AnyAction]:
    """Adapting the model, which works from any view without leaving it."""
    return [
        Action(
            name="adapt",
            title="Adapt the model now",
            menu="Edit",
            run=lambda: _view(context).training.start(),
            keys=("Ctrl+T",),
            icon="school-outline",
            enabled=context.session.has_folder,
            starts_group=True,
        ),
    ]
