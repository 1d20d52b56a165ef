"""The Label view's actions for boxes, for many points and for the scheme. It must not import the view."""

from faceloupe.gui.session import Context
from faceloupe.gui.views.label.actions import label_view
from faceloupe.gui.views.label.draft import Tool
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in


def label_part_actions(context: Context) -> list[AnyAction]:
    """Boxes, suggestions, several points at once, and the scheme editor."""
    return [*only_in(["Label"], [*_boxes(context), *_many_points(context)]), _scheme(context)]


def _boxes(context: Context) -> list[AnyAction]:
    session = context.session

    def place_in_boxes() -> None:
        from faceloupe.gui.views.label.boxed_faces import PlacePointsDialog

        PlacePointsDialog(context).open()

    return [
        Action(
            name="draw_boxes",
            title="Add faces by their boxes",
            menu="Label/Boxes",
            run=lambda: label_view(context).controller.take_tool(Tool.BOX),
            keys=("B",),
            icon="vector-square-plus",
            enabled=session.navigation.has_picture,
            toolbar="Label",
            starts_group=True,
        ),
        Action(
            name="draw_regions",
            title="Add ignore regions",
            menu="Label/Boxes",
            run=lambda: label_view(context).controller.take_tool(Tool.REGION),
            keys=("I",),
            icon="texture-box",
            enabled=session.navigation.has_picture,
            toolbar="Label",
        ),
        Action(
            name="remove_box",
            title="Remove the face’s box",
            menu="Label/Boxes",
            run=lambda: label_view(context).editor.remove_box(),
            keys=("Shift+B",),
            enabled=session.selection.has_face,
        ),
        Action(
            name="place_in_boxes",
            title="Place points in all boxes that have none…",
            menu="Label/Boxes",
            run=place_in_boxes,
            enabled=session.has_folder,
        ),
        Toggle(
            name="suggestions",
            title="Show suggested faces",
            menu="View",
            run=lambda on: label_view(context).show_suggestions(on),
            keys=("V",),
            checked=True,
        ),
    ]


def _many_points(context: Context) -> list[AnyAction]:
    has_face = context.session.selection.has_face
    actions: list[AnyAction] = [
        Action(
            name="least_sure_point",
            title="Pick the least sure point",
            menu="Label/Points",
            run=lambda: label_view(context).picker.pick_least_sure(),
            keys=("J",),
        ),
        Action(
            name="next_point",
            title="Pick the next point",
            menu="Label/Points",
            run=lambda: label_view(context).picker.step(1),
            keys=("Shift+S",),
            repeats=True,
        ),
        Action(
            name="previous_point",
            title="Pick the previous point",
            menu="Label/Points",
            run=lambda: label_view(context).picker.step(-1),
            keys=("Shift+W",),
            repeats=True,
        ),
        Action(
            name="whole_curve",
            title="Pick the point’s curve",
            menu="Label/Points",
            run=lambda: label_view(context).picker.pick_curve(),
            keys=("C",),
        ),
        Action(
            name="whole_group",
            title="Pick the point’s group",
            menu="Label/Points",
            run=lambda: label_view(context).picker.pick_group(),
            keys=("G",),
        ),
        Action(
            name="space_evenly",
            title="Space evenly along the curve",
            menu="Label/Points",
            run=lambda: label_view(context).editor.space_evenly(),
            keys=("E",),
        ),
        Toggle(
            name="refit_neighbours",
            title="Neighbours follow a dragged point",
            menu="Label/Points",
            run=lambda on: label_view(context).refit_neighbours(on),
            checked=True,
            remembered=True,
        ),
    ]
    return only_in(["Label"], actions, enabled=has_face)


def _scheme(context: Context) -> AnyAction:
    def toggle_editor() -> None:
        arriving = context.views.current_name != "Label"
        context.views.switch_to("Label")
        view = label_view(context)
        view.edit_scheme(arriving or not view.editing_scheme)

    return Action(
        name="edit_scheme",
        title="Choose or edit the landmarks",
        menu="Edit",
        run=toggle_editor,
        keys=("Ctrl+L",),
        icon="vector-polyline-edit",
        enabled=context.session.has_folder,
        toolbar="Window",
        starts_group=True,
    )
