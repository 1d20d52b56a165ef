"""The Review view's actions. This module is imported at launch, so it must not import the view."""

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
    from faceloupe.gui.views.review.view import ReviewView


def _view(context: Context) -> "ReviewView":
    return cast("ReviewView", context.views.get("Review"))


def review_actions(context: Context) -> list[AnyAction]:
    """The actions that work only in the Review view."""
    actions = [*_paging(context), *_showing(context), *_selecting(context), *_editing(context)]
    return only_in(["Review"], actions, enabled=context.session.navigation.has_image)


def _paging(context: Context) -> list[AnyAction]:
    return [
        Action(
            name="review_confirm",
            title="Confirm the page and go on",
            menu="Review",
            run=lambda: _view(context).confirm_page(),
            keys=("Return",),
            icon="check-all",
        ),
        Action(
            name="review_previous",
            title="Previous page",
            menu="Go",
            run=lambda: _view(context).turn(-1),
            keys=("A", "PgUp"),
            icon="chevron-left",
            starts_group=True,
        ),
        Action(
            name="review_next",
            title="Next page",
            menu="Go",
            run=lambda: _view(context).turn(1),
            keys=("D", "PgDown"),
            icon="chevron-right",
        ),
    ]


def _showing(context: Context) -> list[AnyAction]:
    scheme = context.session.scheme

    def show(landmark: int | None) -> None:
        _view(context).show_landmark(landmark)

    landmarks = [
        Action(
            name=landmark_action_name("review", name),
            title=scheme.titles[index],
            menu="Review/Show",
            run=partial(show, index),
            keys=landmark_keys(index),
        )
        for index, name in enumerate(scheme.names[:MOST_LANDMARK_ACTIONS])
    ]
    return [
        Action(
            name="review_faces",
            title="Whole faces",
            menu="Review/Show",
            run=lambda: show(None),
            keys=("0",),
            starts_group=True,
        ),
        *landmarks,
        Action(
            name="review_landmark",
            title="Next landmark",
            menu="Review/Show",
            run=lambda: _view(context).next_landmark(),
            keys=("Space",),
        ),
        Action(
            name="review_to_do",
            title="A landmark that is to do",
            menu="Review/Show",
            run=lambda: _view(context).show_to_do(),
            keys=("T",),
        ),
        Action(
            name="review_boxes",
            title="Boxes",
            menu="Review/Show",
            run=lambda: _view(context).show_subject(suggestions=False),
            keys=("B",),
        ),
        Action(
            name="review_suggestions",
            title="Suggestions",
            menu="Review/Show",
            run=lambda: _view(context).show_subject(suggestions=True),
            keys=("V",),
        ),
    ]


def _selecting(context: Context) -> list[AnyAction]:
    def move(x: int, y: int) -> None:
        _view(context).move_selection(x, y)

    return [
        Action(
            name=f"review_{arrow.lower()}",
            title=arrow,
            menu="Review/Select",
            run=partial(move, x, y),
            keys=(arrow,),
            repeats=True,
        )
        for arrow, (x, y) in ARROWS.items()
    ]


def _editing(context: Context) -> list[AnyAction]:
    return [
        Action(
            name="review_open",
            title="Open in Label",
            menu="Review",
            run=lambda: _view(context).open_in_label(),
            keys=("E",),
            icon="pencil-outline",
            toolbar="Review",
            starts_group=True,
        ),
        Action(
            name="review_occluded",
            title="Occluded point",
            menu="Review",
            run=lambda: _view(context).editor.toggle_occluded(),
            keys=("Q",),
            icon="eye-off-outline",
        ),
        Action(
            name="review_absent",
            title="Absent point",
            menu="Review",
            run=lambda: _view(context).editor.toggle_absent(),
            keys=("O",),
            icon="minus-circle-outline",
        ),
        Action(
            name="review_accept",
            title="Accept the suggestion",
            menu="Review",
            run=lambda: _view(context).editor.toggle_suggestion(),
            keys=("Y",),
            icon="account-plus-outline",
        ),
        Action(
            name="review_delete",
            title="Delete the face",
            menu="Review",
            run=lambda: _view(context).editor.delete_face(),
            keys=("Del", "Backspace"),
            icon="trash-can-outline",
            toolbar="Review",
        ),
        Action(
            name="review_cancel",
            title="Cancel the drag",
            menu="Review",
            run=lambda: _view(context).cancel(),
            keys=("Esc",),
        ),
        Action(
            name="review_no_face",
            title="No face",
            menu="Review",
            run=lambda: _view(context).editor.toggle_mark(Mark.NO_FACE),
            keys=("X",),
            icon="account-off-outline",
            toolbar="Review",
            starts_group=True,
        ),
        Action(
            name="review_skip",
            title="Skip",
            menu="Review",
            run=lambda: _view(context).editor.toggle_mark(Mark.SKIP),
            keys=("K",),
            icon="skip-next-outline",
            toolbar="Review",
        ),
        Action(
            name="review_look_again",
            title="Look again",
            menu="Review",
            run=lambda: _view(context).editor.toggle_mark(Mark.LOOK_AGAIN),
            keys=("L",),
            icon="flag-outline",
            toolbar="Review",
        ),
    ]
