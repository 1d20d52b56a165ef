"""The window's views. Each is imported when it is first shown, so that the first image does not wait for them all."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from faceloupe.gui.session import Context
from faceloupe.gui.views.inspect.actions import inspect_actions
from faceloupe.gui.views.label.actions import label_actions
from faceloupe.gui.views.label.display_actions import label_display_actions
from faceloupe.gui.views.label.part_actions import label_part_actions
from faceloupe.gui.views.review.actions import review_actions
from faceloupe.gui.views.timeline.actions import video_actions
from faceloupe.gui.views.train.actions import train_actions
from faceloupe.gui.widgets.actions import AnyAction


@dataclass(frozen=True, kw_only=True)
class View:
    """A tab of the window."""

    name: str
    icon: str
    build: Callable[[Context], QWidget]
    action_tables: tuple[Callable[[Context], list[AnyAction]], ...] = ()  # called again when the scheme changes


def _build_label(context: Context) -> QWidget:
    from faceloupe.gui.views.label.view import LabelView

    return LabelView(context)


def _build_review(context: Context) -> QWidget:
    from faceloupe.gui.views.review.view import ReviewView

    return ReviewView(context)


def _build_inspect(context: Context) -> QWidget:
    from faceloupe.gui.views.inspect.view import InspectView

    return InspectView(context)


def _build_train(context: Context) -> QWidget:
    from faceloupe.gui.views.train.view import TrainView

    return TrainView(context)


def _build_evaluate(context: Context) -> QWidget:
    from faceloupe.gui.views.evaluate.view import EvaluateView

    return EvaluateView(context)


VIEWS = [
    View(
        name="Label",
        icon="cursor-default-click-outline",
        build=_build_label,
        action_tables=(label_actions, label_part_actions, label_display_actions, video_actions),
    ),
    View(name="Review", icon="view-grid-outline", build=_build_review, action_tables=(review_actions,)),
    View(name="Inspect", icon="magnify-scan", build=_build_inspect, action_tables=(inspect_actions,)),
    View(name="Train", icon="school-outline", build=_build_train, action_tables=(train_actions,)),
    View(name="Evaluate", icon="chart-bell-curve-cumulative", build=_build_evaluate),
]
CANVAS_VIEWS = ("Label", "Inspect")  # those that show one image at a time
