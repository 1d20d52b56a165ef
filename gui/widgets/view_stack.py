"""The stack of the window's views, each built when it is first needed."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QStackedWidget, QWidget


class ViewStack(QStackedWidget):
    """Shows one view at a time. `build` makes a view from its name."""

    switched = Signal(str)

    def __init__(self, build: Callable[[str], QWidget]) -> None:
        super().__init__()
        self.current_name = ""
        self._build = build
        self._built: dict[str, QWidget] = {}

    @property
    def current(self) -> QWidget:
        """The view that is showing."""
        return self._built[self.current_name]

    def minimumSizeHint(self) -> QSize:
        """That of the view that is showing, where Qt would take the largest of all."""
        return self.current.minimumSizeHint() if self.current_name else QSize()

    def heightForWidth(self, width: int) -> int:
        """The least height, or a scroll area would stretch the views to the height that their texts prefer."""
        return self.minimumSizeHint().height()

    def get(self, name: str) -> QWidget:
        """A view, which is built now if it has not been before."""
        if name not in self._built:
            self._built[name] = self._build(name)
            self.addWidget(self._built[name])
        return self._built[name]

    def switch_to(self, name: str) -> None:
        """Show a view and give it the keyboard."""
        view = self.get(name)
        self.current_name = name
        self.setCurrentWidget(view)
        self.updateGeometry()
        view.setFocus()
        self.switched.emit(name)
