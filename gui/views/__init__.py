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
]
