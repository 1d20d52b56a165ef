"""The left-hand column: the folder's images, each with its thumbnail and status."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QProgressBar, QToolTip

from faceloupe.core.labels.entry import Status
from faceloupe.core.project.file_statuses import file_statuses
from faceloupe.core.project.listing import FINISHED
from faceloupe.gui.session import Session
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.views.panels.status_style import summary
from faceloupe.gui.views.panels.thumbnails import SIDE, Thumbnails
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ElidedLabel, button, column, container, label, plain_tip, row

ROW = 56


class ImageList(QAbstractScrollArea):
    """The list of images. Only the rows in view are painted, so half a million images cost no more than ten."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._navigation = session.navigation
        self.thumbnails = Thumbnails(self, session)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Images")
        self.verticalScrollBar().setSingleStep(ROW // 2)
        session.navigation.order_changed.connect(self._update_scroll_range)
        session.navigation.image_changed.connect(self._reveal)
        for signal in (
            session.labels.changed,
            session.listing.selection_changed,
            session.prelabeller.predictions_changed,
            session.navigation.picture_changed,
            self.thumbnails.arrived,
        ):
            signal.connect(self._repaint)

    def rectangle_of(self, index: int) -> QRect:
        """Where a row is in the viewport."""
        return QRect(0, index * ROW - self.verticalScrollBar().value(), self.viewport().width(), ROW)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_scroll_range()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        index = self._index_at(event.position().y())
        if index is None:
            return
        order = self._navigation.order
        listing = self._session.listing
        current = index if self._navigation.row is None else self._navigation.row
        adds = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            first, last = sorted((current, index))
            listing.select([*order[first : last + 1], *(listing.selected if adds else ())])
        elif adds and listing.selected:
            listing.select(listing.selected ^ {order[index]})
        elif adds:
            listing.select([order[current], order[index]])
        else:
            listing.select(())
            self._navigation.go_to_row(index)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            index = self._index_at(event.y())
            if index is not None:
                file = self._navigation.order[index]
                tip = plain_tip(f"{file}\n{summary(self._session, file).text}")
                QToolTip.showText(event.globalPos(), tip, self.viewport(), self.rectangle_of(index))
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        session = self._session
        viewport = self.viewport()
        first = self.verticalScrollBar().value() // ROW
        files = session.navigation.order[first : first + viewport.height() // ROW + 2]
        self.thumbnails.want(files)
        with QPainter(viewport) as painter:
            painter.fillRect(viewport.rect(), theme.colour("panel"))
            painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
            for index, file in enumerate(files, first):
                self._paint_row(painter, self.rectangle_of(index).adjusted(5, 1, -5, -1), file)
            if session.images.files and not session.navigation.order:
                painter.setPen(theme.colour("muted"))
                painter.drawText(
                    QRect(0, 0, viewport.width(), 2 * ROW), Qt.AlignmentFlag.AlignCenter, "No image matches"
                )

    def _paint_row(self, painter: QPainter, area: QRect, file: str) -> None:
        is_selected = file in self._session.listing.selected
        if self._navigation.row is not None and file == self._navigation.order[self._navigation.row]:
            _fill(painter, QRectF(area), 7, "selected")
        elif is_selected:
            _fill(painter, QRectF(area), 7, "hover")
        square = QRectF(area.left() + 4, area.top() + 4, SIDE, SIDE)
        image = self.thumbnails.get(file)
        if image:
            painter.drawImage(square, image)
        else:
            _fill(painter, square, 4, "raised")
        if is_selected:
            tick = QRect(area.left() + 2, area.top() + 2, 18, 18)
            _fill(painter, QRectF(tick), 5, "accent")
            theme.draw_icon(painter, tick.adjusted(2, 2, -2, -2), "check-bold", theme.colour("on_accent"))
        status = summary(self._session, file)
        text_area = area.adjusted(SIDE + 13, 0, -6, 0)
        name_area = text_area.adjusted(0, 8, 0, -26)
        status_area = text_area.adjusted(0, 29, 0, -7)
        if status.icon:
            icon_area = QRect(text_area.left(), area.top() + 31, 14, 14)
            theme.draw_icon(painter, icon_area, status.icon, theme.colour(status.token))
            status_area.adjust(18, 0, 0, 0)
        painter.setPen(theme.colour("text"))
        self._paint_line(painter, name_area, file, size=13, elision=Qt.TextElideMode.ElideMiddle)
        painter.setPen(theme.colour(status.token))
        self._paint_line(painter, status_area, status.text, size=12, elision=Qt.TextElideMode.ElideRight)

    def _paint_line(self, painter: QPainter, area: QRect, text: str, *, size: int, elision: Qt.TextElideMode) -> None:
        font = self.font()
        font.setPixelSize(size)
        painter.setFont(font)
        elided = painter.fontMetrics().elidedText(text, elision, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided)

    def _index_at(self, y: float) -> int | None:
        index = int(y + self.verticalScrollBar().value()) // ROW
        return index if 0 <= index < len(self._navigation.order) else None

    def _repaint(self) -> None:
        self.viewport().update()

    def _update_scroll_range(self) -> None:
        bar = self.verticalScrollBar()
        height = self.viewport().height()
        bar.setRange(0, max(0, len(self._navigation.order) * ROW - height))
        bar.setPageStep(height)
        self._reveal()

    def _reveal(self) -> None:
        """Scroll so that the current image is in view with what comes next."""
        index = self._navigation.row
        if index is not None:
            bar = self.verticalScrollBar()
            least = (index + 3) * ROW - self.viewport().height()
            most = (index - 1) * ROW
            bar.setValue(min(max(bar.value(), least), most))
        self._repaint()


class ImagePanel(QFrame):
    """The left-hand column: the folder's progress, the controls and the list."""

    def __init__(self, session: Session, edit_many: Callable[[], object]) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.setMinimumWidth(200)
        self.controls = ListControls(session)
        self.list = ImageList(session)
        self.folder = ElidedLabel("strong")
        self.count = label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setProperty("role", "good")
        heading = row(self.folder, self.count)
        heading.setStretch(0, 1)
        top = column(heading, self.progress, self.controls, margins=(10, 10, 10, 0), spacing=8)
        self.selected = label(role="strong")
        buttons = button("Edit…", edit_many), button("Clear", lambda: session.listing.select(()))
        self._selection_bar = container("panel", row(self.selected, None, *buttons, margins=(10, 0, 10, 8)))
        self._selection_bar.hide()
        self.setLayout(column(top, self.list, self._selection_bar))
        session.listing.selection_changed.connect(self._show_selection)
        session.listing.preview_wanted.connect(edit_many)
        session.navigation.order_changed.connect(self._show_progress)
        session.labels.changed.connect(self._show_progress)

    def _show_selection(self) -> None:
        count = len(self._session.listing.selected)
        self.selected.setText(f"{count:,} selected")
        self._selection_bar.setVisible(count > 0)

    def _show_progress(self) -> None:
        session = self._session
        total = len(session.images.files)
        counts = file_statuses(session.store).counts() if session.store else {}
        done = sum(count for status, count in counts.items() if status in FINISHED)
        self.folder.setText(session.folder.name if session.folder else "")
        all_confirmed = counts.get(Status.CONFIRMED, 0) >= total
        self.count.setText("All done" if all_confirmed else f"{max(total - done, 0):,} to do")
        self.count.setVisible(total > 0)
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(min(done, total))


def _fill(painter: QPainter, area: QRectF, radius: float, token: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(token))
    painter.drawRoundedRect(area, radius, radius)
