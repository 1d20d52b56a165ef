"""The left-hand column: the folder's images, each with its thumbnail and status."""

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QProgressBar, QToolTip

from faceloupe.core.project.listing import FINISHED
from faceloupe.gui.session import Session
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.views.panels.status_style import summary
from faceloupe.gui.views.panels.thumbnails import SIDE, Thumbnails
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ElidedLabel, column, label, plain_tip, row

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
        if index is not None:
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
        if file == self._navigation.file:
            _fill(painter, QRectF(area), 7, "selected")
        square = QRectF(area.left() + 4, area.top() + 4, SIDE, SIDE)
        image = self.thumbnails.get(file)
        if image:
            painter.drawImage(square, image)
        else:
            _fill(painter, square, 4, "raised")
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

    def __init__(self, session: Session) -> None:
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
        self.setLayout(column(top, self.list))
        session.navigation.order_changed.connect(self._show_progress)
        session.labels.changed.connect(self._show_progress)

    def _show_progress(self) -> None:
        session = self._session
        total = len(session.images.files)
        counts = session.store.counts() if session.store else {}
        done = sum(count for status, count in counts.items() if status in FINISHED)
        self.folder.setText(session.folder.name if session.folder else "")
        self.count.setText(f"{total - done:,} to do" if done < total else "All done")
        self.count.setVisible(total > 0)
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(min(done, total))


def _fill(painter: QPainter, area: QRectF, radius: float, token: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(token))
    painter.drawRoundedRect(area, radius, radius)
