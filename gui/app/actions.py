"""Everything that can be done by menu, button or key. `faceloupe.gui.app.commands` builds all three, and the key sheet, from it."""

# ruff: noqa: E501

from dataclasses import dataclass
from functools import partial

from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels.entry import Mark
from faceloupe.gui.views import VIEWS


@dataclass(frozen=True)
class Action:
    """One entry. `run` is a path from the window, as "view.fit", or "module:function", which is given the window."""

    name: str  # under which a person's own keys are remembered
    title: str
    menu: str  # "Label/Nudge" is a submenu
    run: str
    keys: tuple[str, ...] = ()
    icon: str = ""
    views: tuple[str, ...] = ()  # the only views in which it works, if not all
    arguments: tuple[object, ...] = ()
    needs: str = ""  # an attribute of the session that must be set, such as "store", "file" or "face"
    checked: bool | None = None  # makes it a switch, whose new state is passed to `run`
    remembered: bool = False  # a switch that keeps its state between launches
    repeats: bool = False  # while its key is held down
    toolbar: str = ""  # "Window", or the name of a view that shows `commands.toolbar(name)`
    divided: bool = False  # from the entry before it


_CANVAS = ("Label", "Inspect")
_STEPS = (("", 1.0, "a pixel"), ("Shift+", 0.1, "a tenth of a pixel"), ("Ctrl+", 10.0, "ten pixels"))
_ARROWS = (("Left", -1, 0), ("Right", 1, 0), ("Up", 0, -1), ("Down", 0, 1))
_label = partial(Action, views=("Label",))
_tool = partial(_label, toolbar="Label")
_review = partial(Action, views=("Review",), needs="file")
_inspect = partial(Action, views=("Inspect",), needs="picture", toolbar="Inspect")
_switch = partial(_label, checked=False, remembered=True)

# One line an entry, in the order of the menus.
# fmt: off
ACTIONS = [
    Action("open", "Open folder…", "File", "faceloupe.gui.app.opening:choose_folder", ("Ctrl+O",), "folder-open-outline"),
    Action("open_image", "Open image…", "File", "faceloupe.gui.app.opening:choose_image", ("Ctrl+Shift+O",), "image-outline"),
    Action("samples", "Open the samples", "File", "faceloupe.gui.app.opening:open_samples"),
    Action("import", "Import labels…", "File", "faceloupe.gui.dialogs.importing:open_import", ("Ctrl+I",), "import", needs="store", divided=True),
    Action("export", "Export labels…", "File", "faceloupe.gui.dialogs.exporting:open_export", ("Ctrl+E",), "export", needs="store"),
    Action("save_view", "Save the view as a picture…", "File", "faceloupe.gui.figures.saving:save_view", ("Ctrl+Shift+S",), "camera-outline", toolbar="Inspect", divided=True),
    Action("save_sheet", "Save a sheet of all stages…", "File", "faceloupe.gui.figures.saving:save_sheet", (), "view-module-outline", _CANVAS, needs="picture", toolbar="Inspect"),
    Action("save_walkthrough", "Save the walk-through…", "File", "faceloupe.gui.figures.saving:save_walkthrough", (), "movie-open-outline", _CANVAS, needs="picture", toolbar="Inspect"),
    Action("prelabel", "Pre-label the whole folder", "File", "session.predictor.enable", checked=True, remembered=True, divided=True),
    Action("quit", "Quit", "File", "close", ("Ctrl+Q",), divided=True),

    Action("undo", "Undo", "Edit", "session.undo", ("Ctrl+Z",), "undo", needs="can_undo", repeats=True, toolbar="Window"),
    Action("redo", "Redo", "Edit", "session.redo", ("Ctrl+Shift+Z", "Ctrl+Y"), "redo", needs="can_redo", repeats=True, toolbar="Window"),

    Action("previous", "Previous image", "Go", "session.step", ("A", "PgUp"), "chevron-left", _CANVAS, (-1,), "file", repeats=True, toolbar="Label"),
    Action("next", "Next image", "Go", "session.step", ("D", "PgDown"), "chevron-right", _CANVAS, (1,), "file", repeats=True, toolbar="Label"),
    Action("queue", "Least confident next", "Go", "session.queue.advance", ("Space",), "debug-step-over", _CANVAS, needs="file", toolbar="Label"),
    Action("first", "First image", "Go", "session.go_to_row", ("Home",), "", _CANVAS, (0,), "file"),
    Action("last", "Last image", "Go", "session.go_to_row", ("End",), "", _CANVAS, (-1,), "file"),
    Action("previous_face", "Previous face", "Go", "session.step_face", ("W",), "chevron-left", _CANVAS, (-1,), "face", divided=True),
    Action("next_face", "Next face", "Go", "session.step_face", ("S",), "chevron-right", _CANVAS, (1,), "face"),
    _label("search", "Search file names", "Go", "view.images.controls.start_search", ("/",), "magnify", divided=True),

    _label("confirm", "Confirm and go on", "Label", "view.editor.confirm", ("Return",), "check", needs="file"),
    _label("confirm_all", "Confirm every face and go on", "Label", "view.editor.confirm_all", ("Shift+Return",), "check-all", needs="face"),
    _label("unconfirm", "Unconfirm the face", "Label", "view.editor.unconfirm", ("U",), needs="face"),
    *(_label(f"pick_{name}", title, "Label/Pick", "view.pointer.pick", (str(index + 1),) if index < 9 else (), arguments=(index,), divided=not index) for index, (name, title) in enumerate(zip(FIVE_POINTS.names, FIVE_POINTS.titles, strict=True))),
    _label("pick_all", "Whole face", "Label/Pick", "view.pointer.pick_all", ("0",)),
    *(_label(f"nudge_{arrow.lower()}_{step:g}", f"{arrow} by {words}", "Label/Nudge", "view.pointer.nudge", (held + arrow,), arguments=(x * step, y * step), repeats=True) for held, step, words in _STEPS for arrow, x, y in _ARROWS),
    _label("occluded", "Occluded point", "Label", "view.editor.toggle_occluded", ("Q",), "eye-off-outline", needs="face", toolbar="Face"),
    _label("absent", "Absent point", "Label", "view.editor.toggle_absent", ("O",), "minus-circle-outline", needs="file", toolbar="Face"),
    _label("refit", "Predict the unmoved points again", "Label", "view.editor.refit", ("R",), "auto-fix", needs="face", toolbar="Face"),
    _label("swap", "Swap left and right", "Label", "view.editor.swap_sides", ("M",), "swap-horizontal", needs="face"),
    _tool("add_face", "Add a face by its eyes", "Label", "view.pointer.add_face", ("N",), "account-plus-outline", arguments=(True,), needs="picture", divided=True),
    _label("add_points", "Add a face point by point", "Label", "view.pointer.add_face", ("Shift+N",), "vector-polyline-plus", arguments=(False,), needs="picture"),
    _tool("delete_face", "Delete the face", "Label", "view.editor.delete_face", ("Del", "Backspace"), "trash-can-outline", needs="face"),
    _label("cancel", "Cancel the gesture", "Label", "view.cancel", ("Esc",)),
    _tool("no_face", "No face", "Label", "view.editor.toggle_mark", ("X",), "account-off-outline", arguments=(Mark.NO_FACE,), needs="picture", divided=True),
    _tool("skip", "Skip", "Label", "view.editor.toggle_mark", ("K",), "skip-next-outline", arguments=(Mark.SKIP,), needs="file"),
    _tool("look_again", "Look again", "Label", "view.editor.toggle_mark", ("L",), "flag-outline", arguments=(Mark.LOOK_AGAIN,), needs="file"),
    _label("clear", "Clear the image’s labels", "Label", "view.editor.clear", ("Shift+R",), "eraser", needs="file"),

    _review("review_confirm", "Confirm the page and go on", "Review", "view.confirm_page", ("Return",), "check-all"),
    _review("review_previous", "Previous page", "Go", "view.turn", ("A", "PgUp"), "chevron-left", arguments=(-1,), divided=True),
    _review("review_next", "Next page", "Go", "view.turn", ("D", "PgDown"), "chevron-right", arguments=(1,)),
    _review("review_faces", "Whole faces", "Review/Show", "view.show_landmark", ("0",), arguments=(None,), divided=True),
    *(_review(f"review_{name}", title, "Review/Show", "view.show_landmark", (str(index + 1),) if index < 9 else (), arguments=(index,)) for index, (name, title) in enumerate(zip(FIVE_POINTS.names, FIVE_POINTS.titles, strict=True))),
    _review("review_landmark", "Next landmark", "Review/Show", "view.next_landmark", ("Space",)),
    *(_review(f"review_{arrow.lower()}", arrow, "Review/Select", "view.move_selection", (arrow,), arguments=(x, y), repeats=True) for arrow, x, y in _ARROWS),
    _review("review_open", "Open in Label", "Review", "view.open_in_label", ("E",), "pencil-outline", toolbar="Review", divided=True),
    _review("review_occluded", "Occluded point", "Review", "view.editor.toggle_occluded", ("Q",), "eye-off-outline"),
    _review("review_absent", "Absent point", "Review", "view.editor.toggle_absent", ("O",), "minus-circle-outline"),
    _review("review_delete", "Delete the face", "Review", "view.editor.delete_face", ("Del", "Backspace"), "trash-can-outline", toolbar="Review"),
    _review("review_cancel", "Cancel the drag", "Review", "view.cancel", ("Esc",)),
    _review("review_no_face", "No face", "Review", "view.editor.toggle_mark", ("X",), "account-off-outline", arguments=("NO_FACE",), toolbar="Review", divided=True),
    _review("review_skip", "Skip", "Review", "view.editor.toggle_mark", ("K",), "skip-next-outline", arguments=("SKIP",), toolbar="Review"),
    _review("review_look_again", "Look again", "Review", "view.editor.toggle_mark", ("L",), "flag-outline", arguments=("LOOK_AGAIN",), toolbar="Review"),

    _inspect("previous_stage", "Previous stage", "Inspect", "view.step_stage", (",", "["), arguments=(-1,), repeats=True, toolbar=""),
    _inspect("next_stage", "Next stage", "Inspect", "view.step_stage", (".", "]"), arguments=(1,), repeats=True, toolbar=""),
    _inspect("first_wrong", "First stage that went wrong", "Inspect", "view.show_first_wrong", ("F",), "bug-outline", divided=True),
    _inspect("compare", "Side by side", "Inspect", "view.controller.compare", ("C",), "compare", checked=False),
    _inspect("zoom_stage", "Zoom to the stage", "Inspect", "view.zoom_to_stage", ("Z",), "face-recognition"),
    _inspect("hide_layers", "Hide the layers", "Inspect", "view.hide_overlays", ("H",), "layers-off-outline", checked=False),

    Action("adapt", "Adapt the model now", "Edit", "faceloupe.gui.views.train.view:adapt_now", ("Ctrl+T",), "school-outline", needs="store", divided=True),

    *(Action(f"show_{view.name.lower()}", view.name, "View", "show_view", (f"Ctrl+{index + 1}",), view.icon, arguments=(view.name,)) for index, view in enumerate(VIEWS)),
    Action("fit", "Fit the image", "View", "view.fit", ("Ctrl+F",), "fit-to-screen-outline", _CANVAS, toolbar="Label", divided=True),
    _tool("zoom_face", "Zoom to the face", "View", "view.canvas.frame_face", ("Z",), "face-recognition", needs="face"),
    _label("zoom_in", "Zoom in", "View", "view.zoom", ("+", "="), "magnify-plus-outline", arguments=(1.5,), repeats=True),
    _label("zoom_out", "Zoom out", "View", "view.zoom", ("-",), "magnify-minus-outline", arguments=(1 / 1.5,), repeats=True),
    _label("actual_size", "Actual size", "View", "view.actual_size", ("Ctrl+0",)),
    _label("loupes_in", "Magnify the loupes", "View", "view.side.loupes.zoom_by", ("]",), arguments=(1.25,), repeats=True),
    _label("loupes_out", "Widen the loupes", "View", "view.side.loupes.zoom_by", ("[",), arguments=(0.8,), repeats=True),
    _switch("follow_face", "Zoom to the face on arrival", "View", "view.follow_face", ("Shift+Z",), "target-account", toolbar="Label"),
    _tool("hide", "Hide overlays", "View", "view.hide_overlays", ("H",), "layers-off-outline", checked=False, divided=True),
    _switch("stages", "Show the stages", "View", "view.show_stages", ("T",), "filmstrip", toolbar="Label"),
    Action("present", "Present", "View", "faceloupe.gui.present.screen:present", ("F5",), "presentation-play", divided=True),
    Action("light", "Light theme", "View", "use_light_theme", (), "white-balance-sunny", checked=False, remembered=True, toolbar="Window", divided=True),

    Action("keys", "Keys…", "Help", "faceloupe.gui.app.key_sheet:show_keys", ("F1", "?"), "keyboard-outline", toolbar="Window"),
    Action("about", "About Faceloupe", "Help", "faceloupe.gui.app.key_sheet:show_about"),
]
# fmt: on

_NAMED = dict.fromkeys(action.menu.partition("/")[0] for action in ACTIONS)
MENUS = sorted(_NAMED, key=lambda menu: {"View": 1, "Help": 2}.get(menu, 0))
