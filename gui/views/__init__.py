"""The window's views. Each is a widget built as `View(window)`, and imported when it is first shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class View:
    """A tab of the window."""

    name: str
    icon: str
    widget: str  # "module:Class"


# In order: Label, Review, Inspect, Train, Evaluate.
VIEWS = [
    View("Label", "cursor-default-click-outline", "gui.views.label.view:LabelView"),
    View("Review", "view-grid-outline", "gui.views.review.view:ReviewView"),
    View("Inspect", "magnify-scan", "gui.views.inspect.view:InspectView"),
    View("Train", "school-outline", "gui.views.train.view:TrainView"),
    View("Evaluate", "chart-bell-curve-cumulative", "gui.views.evaluate.view:EvaluateView"),
]
