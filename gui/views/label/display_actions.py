"""The Label view's actions that change only what is shown."""

from faceloupe.gui.session import Context
from faceloupe.gui.views.label.actions import label_view
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in


def label_display_actions(context: Context) -> list[AnyAction]:
    """Searching, zooming and the overlays."""
    session = context.session
    actions: list[AnyAction] = [
        Action(
            name="search",
            title="Search file names",
            menu="Go",
            run=lambda: label_view(context).images.controls.start_search(),
            keys=("/",),
            icon="magnify",
            starts_group=True,
        ),
        Action(
            name="zoom_face",
            title="Zoom to the face",
            menu="View",
            run=lambda: label_view(context).canvas.zoom_to_face(),
            keys=("Z",),
            icon="face-recognition",
            enabled=session.selection.has_face,
            toolbar="Label",
        ),
        Action(
            name="zoom_in",
            title="Zoom in",
            menu="View",
            run=lambda: label_view(context).zoom(1.5),
            keys=("+", "="),
            icon="magnify-plus-outline",
            repeats=True,
        ),
        Action(
            name="zoom_out",
            title="Zoom out",
            menu="View",
            run=lambda: label_view(context).zoom(1 / 1.5),
            keys=("-",),
            icon="magnify-minus-outline",
            repeats=True,
        ),
        Action(
            name="actual_size",
            title="Actual size",
            menu="View",
            run=lambda: label_view(context).actual_size(),
            keys=("Ctrl+0",),
        ),
        Action(
            name="loupes_in",
            title="Magnify the loupes",
            menu="View",
            run=lambda: label_view(context).panel.loupes.zoom_by(1.25),
            keys=("]",),
            repeats=True,
        ),
        Action(
            name="loupes_out",
            title="Widen the loupes",
            menu="View",
            run=lambda: label_view(context).panel.loupes.zoom_by(0.8),
            keys=("[",),
            repeats=True,
        ),
        Toggle(
            name="follow_face",
            title="Zoom to the face on arrival",
            menu="View",
            run=lambda on: label_view(context).follow_face(on),
            keys=("Shift+Z",),
            icon="target-account",
            remembered=True,
            toolbar="Label",
        ),
        Toggle(
            name="hide",
            title="Hide overlays",
            menu="View",
            run=lambda on: label_view(context).hide_overlays(on),
            keys=("H",),
            icon="layers-off-outline",
            toolbar="Label",
            starts_group=True,
        ),
        Toggle(
            name="stages",
            title="Show the stages",
            menu="View",
            run=lambda on: label_view(context).show_stages(on),
            keys=("T",),
            icon="filmstrip",
            remembered=True,
            toolbar="Label",
        ),
    ]
    return only_in(["Label"], actions)
