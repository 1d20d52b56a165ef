"""The full-screen window: its keys, its bar of buttons and its messages."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
from PySide6.QtCore import QEvent, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QKeySequence, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFileDialog, QToolButton, QWidget

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import write_image
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.figures.saving import current_experiment
from faceloupe.gui.figures.walkthrough import SlideLayout
from faceloupe.gui.present.live import Live
from faceloupe.gui.present.show import Show
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font
from faceloupe.gui.widgets.common import frame, label, row

_BAR_MILLISECONDS = 2500
_MESSAGE_MILLISECONDS = 6000
_VIDEOS = "Videos (*.mp4 *.m4v *.mov *.avi *.mkv *.webm *.mpg *.wmv);;All files (*)"


def present(context: Context) -> None:
    """Present the current image, or the samples if there is none."""
    screen = Screen(context)
    screen.showFullScreen()
    screen.activateWindow()


class Screen(QWidget):
    """It takes every key, so that none reaches the window behind it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, Qt.WindowType.Window)
        self.setWindowTitle("Faceloupe")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._session = session = context.session
        self.live: Live | None = None
        self.blanked = False
        self._keys: dict[str, Callable[[], object]] = {}
        self.buttons: dict[str, QToolButton] = {}
        self.message = label(role="title", wrap=True)
        self._notice = frame("card", row(self.message, margins=(22, 14, 22, 14)))
        self.bar = frame("card", self._controls())
        self._bar_expiry = QTimer(self, singleShot=True, interval=_BAR_MILLISECONDS)
        self._bar_expiry.timeout.connect(self._hide_bar)
        self._message_expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._message_expiry.timeout.connect(self._notice.hide)
        for part in (self.bar, self._notice):
            part.setParent(self)
        self._notice.hide()

        experiment = current_experiment(context)
        model, settings = (
            (experiment.model, experiment.settings)
            if experiment
            else (session.prelabeller.model, session.prelabeller.settings)
        )
        if session.folder and session.navigation.file:
            files = [session.navigation.file] if session.navigation.row is None else session.navigation.order
            self.slides = Show(self, session.folder, files, model, settings)
        else:
            self.slides = Show(self, SAMPLES, find_images(SAMPLES), model, settings)
        self.slides.changed.connect(self.update)
        self.slides.failed.connect(self.say)
        self.slides.load(session.navigation.row or 0, experiment)
        self._show_bar()

    def say(self, text: str) -> None:
        """Show a message for a few seconds."""
        self.message.setText(text)
        self._notice.show()
        self._place_parts()
        self._message_expiry.start()

    def step(self, by: int) -> None:
        (self.live or self.slides).step(by)

    def step_image(self, by: int) -> None:
        self.go_live(None)
        self.slides.load(self.slides.row + by, way=by)

    def toggle_play(self) -> None:
        if self.live:
            self.live.pause(not self.live.paused)
        else:
            self.slides.play(not self.slides.playing)
        self._refresh()

    def toggle_camera(self) -> None:
        self.go_live(None if self.live and self.live.source.path is None else LiveSource(None))

    def choose_video(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Play a video", str(platformdirs.user_videos_path()), _VIDEOS)[0]:
            self.go_live(LiveSource(Path(name)))

    def go_live(self, source: LiveSource | None) -> None:
        """Show a live source, or with None go back to the photographs."""
        if self.live:
            self.live.stop()
        self.live = Live(self, source, self.slides.model, self.slides.settings) if source else None
        if self.live:
            self.slides.play(False)
            self.live.advanced.connect(self._update_picture)
            self.live.captioned.connect(self.update)
            self.live.failed.connect(self._lose_source)
        self._notice.hide()
        self._refresh()

    def keep_frame(self) -> None:
        """Save the frame that is showing as a new image in the open folder, to be labelled there."""
        if not (self.live and self.live.study):
            return
        folder = self._session.folder or platformdirs.user_pictures_path() / "Faceloupe"
        pixels, worker = self.live.study.traced.picture.pixels, Worker(self._session)

        def finish(message: str) -> None:
            worker.deleteLater()
            self._session.watcher.check()
            self._session.notify(message)

        self._session.noticed.connect(self.say, Qt.ConnectionType.UniqueConnection)
        worker.request(partial(_keep, folder, pixels), finish, lambda error: finish(describe(error)))

    def toggle_blank(self) -> None:
        self.blanked = not self.blanked
        self.update()

    def leave(self) -> None:
        """Leave the live source if one is showing, and else Present."""
        if self.live:
            self.go_live(None)
        else:
            self.close()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if action := self._keys.get(QKeySequence(event.key()).toString()):
            action()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self.bar.geometry().contains(event.position().toPoint()) or self.bar.isHidden():
            self.step(1 if event.button() == Qt.MouseButton.LeftButton else -1)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._show_bar()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place_parts()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.slides.play(False)
        self.go_live(None)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if self.blanked:
                painter.fillRect(self.rect(), Qt.GlobalColor.black)
            elif self.live and self.live.study:
                self.live.paint(painter, self.size(), event.rect())
            elif self.slides.walkthrough and not self.live:
                self.slides.paint(painter, self.size())
            else:
                painter.fillRect(self.rect(), theme.colour("window"))
                painter.setFont(font(self.height() / 32))
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Getting ready…")

    def _controls(self) -> QBoxLayout:
        # A clicker sends Page Up, Page Down, and B or a full stop.
        table: list[tuple[str, str, tuple[str, ...], Callable[[], object]]] = [
            ("Previous image", "skip-previous", ("A",), partial(self.step_image, -1)),
            ("Back", "chevron-left", ("Left", "Up", "PgUp", "Backspace"), partial(self.step, -1)),
            ("Play or pause", "play", ("P",), self.toggle_play),
            ("On", "chevron-right", ("Right", "Down", "PgDown", "Space", "Return", "Enter"), partial(self.step, 1)),
            ("Next image", "skip-next", ("D",), partial(self.step_image, 1)),
            ("Camera", "webcam", ("C",), self.toggle_camera),
            ("Video file", "movie-open-outline", ("V",), self.choose_video),
            ("Keep this frame", "image-plus", ("K",), self.keep_frame),
            ("Leave", "close", ("Esc",), self.leave),
            ("First", "", ("Home",), lambda: self.slides.go_to(0)),
            ("Last", "", ("End",), lambda: self.slides.go_to(-1)),
            ("Blank", "", ("B", "."), self.toggle_blank),
        ]
        for title, icon, keys, action in table:
            self._keys |= dict.fromkeys(keys, action)
            if icon:
                button = self.buttons[title] = QToolButton()
                button.setText(title)
                button.setToolTip(f"{title}  ({keys[0]})")
                button.setIcon(theme.icon(icon))
                button.setIconSize(QSize(28, 28))
                button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                button.clicked.connect(lambda _=False, action=action: action())
        self.buttons["Keep this frame"].setEnabled(False)
        return row(*self.buttons.values(), margins=(8, 6, 8, 6), spacing=4)

    def _refresh(self) -> None:
        running = not self.live.paused if self.live else self.slides.playing
        self.buttons["Play or pause"].setIcon(theme.icon("pause" if running else "play"))
        self.buttons["Keep this frame"].setEnabled(self.live is not None)
        self.update()

    def _update_picture(self) -> None:
        self.update(SlideLayout.layout(self.size())[1].toAlignedRect().adjusted(-1, -1, 1, 1))

    def _lose_source(self, message: str) -> None:
        self.go_live(None)
        self.say(message)

    def _place_parts(self) -> None:
        self.bar.adjustSize()
        self.bar.move((self.width() - self.bar.width()) // 2, self.height() - self.bar.height() - 16)
        width = min(self.width() * 2 // 3, self.message.fontMetrics().horizontalAdvance(self.message.text()) + 56)
        self._notice.setGeometry((self.width() - width) // 2, 72, width, self._notice.heightForWidth(width))

    def _show_bar(self) -> None:
        self.bar.show()
        self.unsetCursor()
        self._bar_expiry.start()

    def _hide_bar(self) -> None:
        if self.bar.underMouse():
            self._bar_expiry.start()
        else:
            self.bar.hide()
            self.setCursor(Qt.CursorShape.BlankCursor)


def _keep(folder: Path, pixels: np.ndarray) -> str:
    path = folder / f"frame-{datetime.now():%Y%m%d-%H%M%S-%f}.png"
    write_image(path, pixels)
    return f"Kept as {path.name} in {folder.name}"
