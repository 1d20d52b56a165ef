"""The actions at the top and the bottom of the View menu. The views' own come between them."""

from functools import partial
from typing import TYPE_CHECKING, cast

from faceloupe.gui.session import Context
from faceloupe.gui.views import CANVAS_VIEWS, VIEWS
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle

if TYPE_CHECKING:
    from faceloupe.gui.views.inspect.view import InspectView
    from faceloupe.gui.views.label.view import LabelView


def view_actions(context: Context) -> list[AnyAction]:
    """Switching between the views, and fitting the image in those that have a canvas."""

    def fit() -> None:
        cast("LabelView | InspectView", context.views.current).fit()

    switches = [
        Action(
            name=f"show_{view.name.lower()}",
            title=view.name,
            menu="View",
            run=partial(context.views.switch_to, view.name),
            keys=(f"Ctrl+{number}",),
            icon=view.icon,
        )
        for number, view in enumerate(VIEWS, start=1)
    ]
    return [
        *switches,
        Action(
            name="fit",
            title="Fit the image",
            menu="View",
            run=fit,
            keys=("Ctrl+F",),
            icon="fit-to-screen-outline",
            views=CANVAS_VIEWS,
            toolbar="Label",
            starts_group=True,
        ),
    ]


def display_actions(context: Context) -> list[AnyAction]:
    """Presenting, and the theme."""

    def present() -> None:
        from faceloupe.gui.present import screen

        screen.present(context)

    return [
        Action(
            name="present",
            title="Present",
            menu="View",
            run=present,
            keys=("F5",),
            icon="presentation-play",
            starts_group=True,
        ),
        Toggle(
            name="light",
            title="Light theme",
            menu="View",
            run=lambda light: theme.apply_theme(dark=not light),
            icon="white-balance-sunny",
            remembered=True,
            toolbar="Window",
            starts_group=True,
        ),
    ]
