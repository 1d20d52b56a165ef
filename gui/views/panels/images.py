"""The left-hand column: the folder's images, each with its thumbnail and status."""

from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QProgressBar, QToolTip

from faceloupe.gui.session import Session
from faceloupe.gui.session.listing import FINISHED
from faceloupe.gui.views.panels.list_controls import ListControls
from faceloupe.gui.views.panels.status_style import summary
from faceloupe.gui.views.panels.thumbnails import SIDE, Thumbnails
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ElidedLabel, column, label, plain_tip, row

ROW = 56


class ImageList(QAbstractScrollArea):
    """Paints the rows in view straight from the session, so half a million images cost no more than ten."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.thumbnails = Thumbnails(self, session)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Images")
        self.verticalScrollBar().setSingleStep(ROW // 2)
        session.navigation.order_changed.connect(self._measure)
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
        self._measure()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (index := self._index_at(event.position().y())) is not None:
            self._session.navigation.go_to_row(index)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            if (index := self._index_at(event.y())) is not None:
                file = self._session.navigation.order[index]
                tip = plain_tip(f"{file}\n{summary(self._session, file)[0]}")
                QToolTip.showText(event.globalPos(), tip, self.viewport(), self.rectangle_of(index))
            return True
        return super().viewportEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        session, viewport = self._session, self.viewport()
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
        if file == self._session.navigation.file:
            _fill(painter, QRectF(area), 7, "selected")
        square = QRectF(area.left() + 4, area.top() + 4, SIDE, SIDE)
        if image := self.thumbnails.get(file):
            painter.drawImage(square, image)
        else:
            _fill(painter, square, 4, "raised")
        text, icon, token = summary(self._session, file)
        words = area.adjusted(SIDE + 13, 0, -6, 0)
        if icon:
            theme.draw_icon(painter, QRect(words.left(), area.top() + 31, 14, 14), icon, theme.colour(token))
        font = self.font()
        lines = (
            (file, 13, "text", Qt.TextElideMode.ElideMiddle, words.adjusted(0, 8, 0, -26)),
            (text, 12, token, Qt.TextElideMode.ElideRight, words.adjusted(18 if icon else 0, 29, 0, -7)),
        )
        for line, size, colour, elision, place in lines:
            font.setPixelSize(size)
            painter.setFont(font)
            painter.setPen(theme.colour(colour))
            elided = painter.fontMetrics().elidedText(line, elision, place.width())
            painter.drawText(place, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided)

    def _index_at(self, y: float) -> int | None:
        index = int(y + self.verticalScrollBar().value()) // ROW
        return index if 0 <= index < len(self._session.navigation.order) else None

    def _repaint(self) -> None:
        self.viewport().update()

    def _measure(self) -> None:
        bar, height = self.verticalScrollBar(), self.viewport().height()
        bar.setRange(0, max(0, len(self._session.navigation.order) * ROW - height))
        bar.setPageStep(height)
        self._reveal()

    def _reveal(self) -> None:
        """Scroll so that the current image is in view with what comes next."""
        if (index := self._session.navigation.row) is not None:
            bar, height = self.verticalScrollBar(), self.viewport().height()
            bar.setValue(min(max(bar.value(), (index + 3) * ROW - height), (index - 1) * ROW))
        self._repaint()


class ImagePanel(QFrame):
    """The controls, the list and the folder's progress."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "panel")
        self.setMinimumWidth(200)
        self.controls, self.list = ListControls(session), ImageList(session)
        self.folder, self.count = ElidedLabel("strong"), label(role="muted")
        self.progress = QProgressBar(textVisible=False)
        self.progress.setProperty("role", "good")
        heading = row(self.folder, self.count)
        heading.setStretch(0, 1)
        top = column(heading, self.progress, self.controls, margins=(10, 10, 10, 0), spacing=8)
        self.setLayout(column(top, self.list))
        session.navigation.order_changed.connect(self._follow)
        session.labels.changed.connect(self._follow)

    def _follow(self) -> None:
        session, total = self._session, len(self._session.images.files)
        counts = session.store.counts() if session.store else {}
        done = sum(count for status, count in counts.items() if status in FINISHED)
        self.folder.setText(session.folder.name if session.folder else "")
        self.count.setText(f"{total - done:,} to do" if done < total else "All done" if total else "")
        self.progress.setRange(0, max(total, 1))
        self.progress.setValue(min(done, total))


def _fill(painter: QPainter, area: QRectF, radius: float, token: str) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(token))
    painter.drawRoundedRect(area, radius, radius)
