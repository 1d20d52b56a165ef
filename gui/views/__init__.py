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
    View("Label", "cursor-default-click-outline", "faceloupe.gui.views.label.view:LabelView"),
    View("Review", "view-grid-outline", "faceloupe.gui.views.review.view:ReviewView"),
    View("Inspect", "magnify-scan", "faceloupe.gui.views.inspect.view:InspectView"),
    View("Train", "school-outline", "faceloupe.gui.views.train.view:TrainView"),
    View("Evaluate", "chart-bell-curve-cumulative", "faceloupe.gui.views.evaluate.view:EvaluateView"),
]
