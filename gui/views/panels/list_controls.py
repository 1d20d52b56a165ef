"""The search box, filters and sort that choose which images are listed."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QLineEdit, QStyledItemDelegate, QWidget

from faceloupe.core.project.listing import Filter, Sort
from faceloupe.gui.dialogs.filter_box import FilterBox
from faceloupe.gui.session import Session
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import column, row


class ListControls(QWidget):
    """They show and change `session.listing.query`."""

    finished = Signal()  # with the keyboard

    def __init__(self, session: Session, *, in_a_row: bool = False) -> None:
        super().__init__()
        self._listing = listing = session.listing
        self.search = QLineEdit(placeholderText="Search file names", clearButtonEnabled=True)
        self.search.addAction(theme.icon("magnify", "muted"), QLineEdit.ActionPosition.LeadingPosition)
        self.where = FilterBox(session)
        self.filter, self.sort = QComboBox(), QComboBox()
        for box, name, items in ((self.filter, "Filter", list(Filter)), (self.sort, "Sort", list(Sort))):
            box.addItems([item.title for item in items])
            box.setItemDelegate(QStyledItemDelegate(box))  # The default one ignores the style sheet.
            box.setAccessibleName(name)
            box.setToolTip(name)
            box.setMaxVisibleItems(len(items))
            box.setMinimumWidth(60)
        layout = (row if in_a_row else column)(self.search, self.where, row(self.filter, self.sort))
        if in_a_row:
            layout.setStretch(0, 1)
            layout.setStretch(1, 2)
        self.setLayout(layout)
        self.search.textEdited.connect(lambda text: listing.choose(search=text))
        self.search.returnPressed.connect(self.finished)
        self.where.finished.connect(self.finished)
        self.filter.activated.connect(lambda index: listing.choose(filter=list(Filter)[index]))
        self.sort.activated.connect(lambda index: listing.choose(sort=list(Sort)[index]))
        session.navigation.order_changed.connect(self._show_query)

    @property
    def is_typing(self) -> bool:
        """Whether the keyboard is in one of the text boxes."""
        return self.search.hasFocus() or self.where.text.hasFocus()

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def _show_query(self) -> None:
        query = self._listing.query
        if self.search.text() != query.search:
            self.search.setText(query.search)
        self.filter.setCurrentText(query.filter.title)
        self.sort.setCurrentText(query.sort.title)
