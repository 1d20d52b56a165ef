"""The Label view's actions that edit. This module is imported at launch, so it must not import the view."""

from functools import partial
from typing import TYPE_CHECKING, cast

from faceloupe.core.labels.entry import Mark
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import (
    ARROWS,
    MOST_LANDMARK_ACTIONS,
    Action,
    AnyAction,
    landmark_action_name,
    landmark_keys,
    only_in,
)

if TYPE_CHECKING:
    from faceloupe.gui.views.label.view import LabelView

# The modifier that is held, the distance in pixels, and the same in words.
_NUDGES = (("", 1.0, "a pixel"), ("Shift+", 0.1, "a tenth of a pixel"), ("Ctrl+", 10.0, "ten pixels"))


def label_view(context: Context) -> "LabelView":
    """The window's Label view."""
    return cast("LabelView", context.views.get("Label"))


def label_actions(context: Context) -> list[AnyAction]:
    """The actions that work only in the Label view."""
    return only_in(
        ["Label"],
        [
            *_confirming(context),
            *_picking(context),
            *_nudging(context),
            *_editing(context),
            *_marking(context),
        ],
    )


def _confirming(context: Context) -> list[AnyAction]:
    session = context.session
    return [
        Action(
            name="confirm",
            title="Confirm and go on",
            menu="Label",
            run=lambda: label_view(context).editor.confirm(),
            keys=("Return",),
            icon="check",
            enabled=session.navigation.has_image,
        ),
        Action(
            name="confirm_all",
            title="Confirm every face and go on",
            menu="Label",
            run=lambda: label_view(context).editor.confirm_all(),
            keys=("Shift+Return",),
            icon="check-all",
            enabled=session.selection.has_face,
        ),
        Action(
            name="unconfirm",
            title="Unconfirm the face",
            menu="Label",
            run=lambda: label_view(context).editor.unconfirm(),
            keys=("U",),
            enabled=session.selection.has_face,
        ),
    ]


def _picking(context: Context) -> list[AnyAction]:
    scheme = context.session.scheme

    def pick(index: int) -> None:
        label_view(context).controller.pick(index)

    landmarks = [
        Action(
            name=landmark_action_name("pick", name),
            title=scheme.titles[index],
            menu="Label/Pick",
            run=partial(pick, index),
            keys=landmark_keys(index),
            starts_group=index == 0,
        )
        for index, name in enumerate(scheme.names[:MOST_LANDMARK_ACTIONS])
    ]
    whole_face = Action(
        name="pick_all",
        title="Whole face",
        menu="Label/Pick",
        run=lambda: label_view(context).controller.pick_several([], whole_face=True),
        keys=("0",),
    )
    return [*landmarks, whole_face]


def _nudging(context: Context) -> list[AnyAction]:
    def nudge(x: float, y: float) -> None:
        label_view(context).controller.nudge(x, y)

    return [
        Action(
            name=f"nudge_{arrow.lower()}_{pixels:g}",
            title=f"{arrow} by {words}",
            menu="Label/Nudge",
            run=partial(nudge, x * pixels, y * pixels),
            keys=(modifier + arrow,),
            repeats=True,
        )
        for modifier, pixels, words in _NUDGES
        for arrow, (x, y) in ARROWS.items()
    ]


def _editing(context: Context) -> list[AnyAction]:
    session = context.session
    return [
        Action(
            name="occluded",
            title="Occluded point",
            menu="Label",
            run=lambda: label_view(context).editor.toggle_occluded(),
            keys=("Q",),
            icon="eye-off-outline",
            enabled=session.selection.has_face,
            toolbar="Face",
        ),
        Action(
            name="absent",
            title="Absent point",
            menu="Label",
            run=lambda: label_view(context).editor.toggle_absent(),
            keys=("O",),
            icon="minus-circle-outline",
            enabled=session.navigation.has_image,
            toolbar="Face",
        ),
        Action(
            name="refit",
            title="Predict the unmoved points again",
            menu="Label",
            run=lambda: label_view(context).editor.refit(),
            keys=("R",),
            icon="auto-fix",
            enabled=session.selection.has_face,
            toolbar="Face",
        ),
        Action(
            name="swap",
            title="Swap left and right",
            menu="Label",
            run=lambda: label_view(context).editor.swap_sides(),
            keys=("M",),
            icon="swap-horizontal",
            enabled=session.selection.has_face,
        ),
        Action(
            name="add_face",
            title="Add a face by its eyes",
            menu="Label",
            run=lambda: label_view(context).controller.add_face(by_eyes=True),
            keys=("N",),
            icon="account-plus-outline",
            enabled=session.navigation.has_picture,
            toolbar="Label",
            starts_group=True,
        ),
        Action(
            name="add_points",
            title="Add a face point by point",
            menu="Label",
            run=lambda: label_view(context).controller.add_face(by_eyes=False),
            keys=("Shift+N",),
            icon="vector-polyline-plus",
            enabled=session.navigation.has_picture,
        ),
        Action(
            name="delete_face",
            title="Delete the face",
            menu="Label",
            run=lambda: label_view(context).delete(),
            keys=("Del", "Backspace"),
            icon="trash-can-outline",
            enabled=session.navigation.has_picture,
            toolbar="Label",
        ),
        Action(
            name="cancel",
            title="Cancel the gesture",
            menu="Label",
            run=lambda: label_view(context).cancel(),
            keys=("Esc",),
        ),
    ]


def _marking(context: Context) -> list[AnyAction]:
    session = context.session
    return [
        Action(
            name="no_face",
            title="No face",
            menu="Label",
            run=lambda: label_view(context).editor.toggle_mark(Mark.NO_FACE),
            keys=("X",),
            icon="account-off-outline",
            enabled=session.navigation.has_picture,
            toolbar="Label",
            starts_group=True,
        ),
        Action(
            name="skip",
            title="Skip",
            menu="Label",
            run=lambda: label_view(context).editor.toggle_mark(Mark.SKIP),
            keys=("K",),
            icon="skip-next-outline",
            enabled=session.navigation.has_image,
            toolbar="Label",
        ),
        Action(
            name="look_again",
            title="Look again",
            menu="Label",
            run=lambda: label_view(context).editor.toggle_mark(Mark.LOOK_AGAIN),
            keys=("L",),
            icon="flag-outline",
            enabled=session.navigation.has_image,
            toolbar="Label",
        ),
        Action(
            name="clear",
            title="Clear the image’s labels",
            menu="Label",
            run=lambda: label_view(context).editor.clear(),
            keys=("Shift+R",),
            icon="eraser",
            enabled=session.navigation.has_image,
        ),
    ]
