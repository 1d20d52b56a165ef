"""The Inspect view's actions. This module is imported at launch, so it must not import the view."""

from typing import TYPE_CHECKING, cast

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in

if TYPE_CHECKING:
    from faceloupe.gui.views.inspect.view import InspectView


def _view(context: Context) -> "InspectView":
    return cast("InspectView", context.views.get("Inspect"))


def inspect_actions(context: Context) -> list[AnyAction]:
    """The actions that work only in the Inspect view."""
    actions: list[AnyAction] = [
        Action(
            name="previous_stage",
            title="Previous stage",
            menu="Inspect",
            run=lambda: _view(context).step_stage(-1),
            keys=(",", "["),
            repeats=True,
        ),
        Action(
            name="next_stage",
            title="Next stage",
            menu="Inspect",
            run=lambda: _view(context).step_stage(1),
            keys=(".", "]"),
            repeats=True,
        ),
        Action(
            name="first_wrong",
            title="First stage that went wrong",
            menu="Inspect",
            run=lambda: _view(context).show_first_wrong(),
            keys=("F",),
            icon="bug-outline",
            toolbar="Inspect",
            starts_group=True,
        ),
        Toggle(
            name="compare",
            title="Side by side",
            menu="Inspect",
            run=lambda on: _view(context).controller.compare(on),
            keys=("C",),
            icon="compare",
            toolbar="Inspect",
        ),
        Action(
            name="zoom_stage",
            title="Zoom to the stage",
            menu="Inspect",
            run=lambda: _view(context).zoom_to_stage(),
            keys=("Z",),
            icon="face-recognition",
            toolbar="Inspect",
        ),
        Toggle(
            name="hide_layers",
            title="Hide the layers",
            menu="Inspect",
            run=lambda on: _view(context).hide_overlays(on),
            keys=("H",),
            icon="layers-off-outline",
            toolbar="Inspect",
        ),
    ]
    return only_in(["Inspect"], actions, enabled=context.session.navigation.has_picture)
