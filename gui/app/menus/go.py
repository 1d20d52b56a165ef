"""The actions of the Go menu."""

from faceloupe.gui.session import Context
from faceloupe.gui.views import CANVAS_VIEWS
from faceloupe.gui.widgets.actions import Action, AnyAction, only_in


def go_actions(context: Context) -> list[AnyAction]:
    """Moving between images and faces, in the views that show one image at a time."""
    navigation = context.session.navigation
    selection = context.session.selection
    actions = [
        Action(
            name="previous",
            title="Previous image",
            menu="Go",
            run=lambda: navigation.step(-1),
            keys=("A", "PgUp"),
            icon="chevron-left",
            enabled=navigation.has_image,
            repeats=True,
            toolbar="Label",
        ),
        Action(
            name="next",
            title="Next image",
            menu="Go",
            run=lambda: navigation.step(1),
            keys=("D", "PgDown"),
            icon="chevron-right",
            enabled=navigation.has_image,
            repeats=True,
            toolbar="Label",
        ),
        Action(
            name="queue",
            title="Least confident next",
            menu="Go",
            run=context.session.queue.advance,
            keys=("Space",),
            icon="debug-step-over",
            enabled=navigation.has_image,
            toolbar="Label",
        ),
        Action(
            name="first",
            title="First image",
            menu="Go",
            run=lambda: navigation.go_to_row(0),
            keys=("Home",),
            enabled=navigation.has_image,
        ),
        Action(
            name="last",
            title="Last image",
            menu="Go",
            run=lambda: navigation.go_to_row(-1),
            keys=("End",),
            enabled=navigation.has_image,
        ),
        Action(
            name="previous_face",
            title="Previous face",
            menu="Go",
            run=lambda: selection.step_face(-1),
            keys=("W",),
            icon="chevron-left",
            enabled=selection.has_face,
            starts_group=True,
        ),
        Action(
            name="next_face",
            title="Next face",
            menu="Go",
            run=lambda: selection.step_face(1),
            keys=("S",),
            icon="chevron-right",
            enabled=selection.has_face,
        ),
    ]
    return only_in(CANVAS_VIEWS, actions)
