"""The Inspect view's actions. This module is imported at launch, so it must not import the view."""

from typing import TYPE_CHECKING, cast

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in

if TYPE_CHECKING:
    from faceloupe.gui.views.inspect.view import InspectView
    from faceloupe.gui.views.label.view import LabelView


def _view(context: Context) -> "InspectView":
    return cast("InspectView", context.views.get("Inspect"))


def _toggle_main_overlays(context: Context) -> None:
    if context.views.current_name == "Inspect":
        _view(context).selection.toggle_main_overlays()
    elif layers := cast("LabelView", context.views.current).layers:
        layers.selection.toggle_main_overlays()


def _save_picture(context: Context) -> None:
    from faceloupe.gui.figures import saving

    pane = _view(context).controller.active
    saving.save_picture(context, pane, pane.overlay)


def inspect_actions(context: Context) -> list[AnyAction]:
    """The actions of the Inspect view, and the key for the overlays that Label shares with it."""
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
        Action(
            name="next_mistake",
            title="Next missed or false face",
            menu="Inspect",
            run=lambda: _view(context).picker.step_mistake(),
            keys=("M",),
        ),
        Toggle(
            name="from_label",
            title="Run from my label",
            menu="Inspect",
            run=lambda on: _view(context).controller.run_from_label(on),
            keys=("R",),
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
        Action(
            name="save_picture",
            title="Save the picture alone, for a paper…",
            menu="Inspect",
            run=lambda: _save_picture(context),
            keys=("Ctrl+Shift+P",),
            icon="image-outline",
            toolbar="Inspect",
            starts_group=True,
        ),
    ]
    overlays = Action(
        name="main_overlays",
        title="The four main overlays",
        menu="View",
        run=lambda: _toggle_main_overlays(context),
        keys=("Y",),
        icon="layers-triple-outline",
        views=("Label", "Inspect"),
        toolbar="Label",
    )
    return [*only_in(["Inspect"], actions, enabled=context.session.navigation.has_picture), overlays]
