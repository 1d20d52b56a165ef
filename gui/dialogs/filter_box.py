"""The text box for the window's one filter, which the list, Review, Train, Evaluate and export all follow."""

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from faceloupe.gui.session import Session
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import column, label, plain_tip

_HELP = """Conditions that a face must all meet:
glasses    -blur    identity=ann,bo    split!=test
size<40    roll>20    turn>30    occluded    faces>1
author=ann    comment    comment~chin    folder=day1
Join alternatives with “or”."""


class FilterBox(QWidget):
    """Shows and changes `session.listing.query.where`. Under it, `problem` says what is wrong with the text."""

    finished = Signal()  # with the keyboard

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._listing = session.listing
        self.text = QLineEdit(placeholderText="Filter, such as size<40", clearButtonEnabled=True)
        self.text.setAccessibleName("Filter by attribute")
        self.text.setToolTip(plain_tip(_HELP))
        self.text.addAction(theme.icon("filter-outline", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.problem = label(role="warning", wrap=True)
        self.setLayout(column(self.text, self.problem, spacing=3))
        self.setFocusProxy(self.text)
        self.text.textEdited.connect(lambda text: self._listing.choose(where=text))
        self.text.installEventFilter(self)
        self._listing.filter_changed.connect(self._refresh)
        self._refresh()

    def eventFilter(self, watched: object, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._listing.prepare_filter()
        # Enter ends the typing, and must neither confirm a face nor press a dialog's main button.
        if not (isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self.finished.emit()
        return True

    def _refresh(self) -> None:
        if self.text.text() != self._listing.query.where:
            self.text.setText(self._listing.query.where)
        problem = self._listing.filter_problem
        self.problem.setText(problem[:1].upper() + problem[1:])
        self.problem.setVisible(bool(problem))
