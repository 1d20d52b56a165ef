"""The full-screen window: its keys, its bar of buttons and its messages."""

from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import platformdirs
from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.media.folders import find_images
from faceloupe.core.media.images import write_image
from faceloupe.core.media.live_source import LiveSource
from faceloupe.gui.figures.saving import current_experiment
from faceloupe.gui.figures.slides import SlideLayout
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.present.controls import Control, Controls
from faceloupe.gui.present.live import LivePlayer
from faceloupe.gui.present.slideshow import Slideshow
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.canvas.text import font
from faceloupe.gui.widgets.common import container, label, row

_BAR_MILLISECONDS = 2500
_MESSAGE_MILLISECONDS = 6000
_VIDEOS = "Videos (*.mp4 *.m4v *.mov *.avi *.mkv *.webm *.mpg *.wmv);;All files (*)"


def present(context: Context) -> None:
    """Present the current image, or the samples if there is none."""
    screen = Screen(context)
    screen.showFullScreen()
    screen.activateWindow()


class Screen(QWidget):
    """Present's full-screen window. It takes every key, so that none reaches the window behind it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.window, Qt.WindowType.Window)
        self.setWindowTitle("Faceloupe")
        self.setWindowModality(Qt.WindowModality.WindowModal)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._session = context.session
        self.live: LivePlayer | None = None
        self.blanked = False
        self.message = label(role="title", wrap=True)
        self._notice = container("card", row(self.message, margins=(22, 14, 22, 14)))
        self._controls = Controls(self._list_controls())
        self.bar = self._controls.bar
        self._bar_expiry = QTimer(self, singleShot=True, interval=_BAR_MILLISECONDS)
        self._bar_expiry.timeout.connect(self._hide_bar)
        self._message_expiry = QTimer(self, singleShot=True, interval=_MESSAGE_MILLISECONDS)
        self._message_expiry.timeout.connect(self._notice.hide)
        for part in (self.bar, self._notice):
            part.setParent(self)
        self._notice.hide()

        experiment = current_experiment(context)
        self.slides = self._make_slideshow(experiment)
        self.slides.changed.connect(self.update)
        self.slides.failed.connect(self.say)
        self.slides.load(self._session.navigation.row or 0, experiment)
        self._refresh()
        self._show_bar()

    def say(self, text: str) -> None:
        """Show a message for a few seconds."""
        self.message.setText(text)
        self._notice.show()
        self._place_parts()
        self._message_expiry.start()

    def step(self, by: int) -> None:
        """Move some slides on or back, or on a live source some layers."""
        (self.live or self.slides).step(by)

    def step_image(self, by: int) -> None:
        """Move some photographs on or back."""
        self.go_live(None)
        self.slides.load(self.slides.row + by, direction=by)

    def toggle_play(self) -> None:
        """Start or pause the slideshow or the live source."""
        if self.live:
            self.live.pause(not self.live.paused)
        else:
            self.slides.play(not self.slides.playing)
        self._refresh()

    def toggle_camera(self) -> None:
        """Show the camera, or leave it."""
        camera_is_on = self.live and self.live.source.path is None
        self.go_live(None if camera_is_on else LiveSource(None))

    def toggle_following(self) -> None:
        """Zoom a live source to the face, or show its whole frame again."""
        if self.live:
            self.live.follow(not self.live.following)

    def choose_video(self) -> None:
        """Ask for a video file, and play it."""
        name, _ = QFileDialog.getOpenFileName(self, "Play a video", str(platformdirs.user_videos_path()), _VIDEOS)
        if name:
            self.go_live(LiveSource(Path(name)))

    def go_live(self, source: LiveSource | None) -> None:
        """Show a live source, or with None go back to the photographs."""
        if self.live:
            self.live.stop()
        self.live = None
        if source:
            self.live = LivePlayer(self, source, model=self.slides.model, settings=self.slides.settings)
            self.slides.play(False)
            self.live.advanced.connect(self._update_picture)
            self.live.captioned.connect(self.update)
            self.live.failed.connect(self._lose_source)
        self._notice.hide()
        self._refresh()

    def keep_frame(self) -> None:
        """Save the frame that is showing as a new image in the open folder, to be labelled there."""
        if not (self.live and self.live.drawings):
            return
        folder = self._session.folder or platformdirs.user_pictures_path() / "Faceloupe"
        pixels = self.live.drawings.traced.picture.pixels
        worker = Worker(self._session)

        def finish(message: str) -> None:
            worker.deleteLater()
            self._session.watcher.check()
            self._session.notify(message)

        self._session.noticed.connect(self.say, Qt.ConnectionType.UniqueConnection)
        worker.request(partial(_save_frame, folder, pixels), finish, lambda error: finish(describe(error)))

    def toggle_blank(self) -> None:
        """Make the screen black, or show it again."""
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
        self._controls.press(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        on_bar = not self.bar.isHidden() and self.bar.geometry().contains(event.position().toPoint())
        if not on_bar:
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
            elif self.live and self.live.drawings:
                self.live.paint(painter, self.size(), event.rect())
            elif self.slides.walkthrough and not self.live:
                self.slides.paint(painter, self.size())
            else:
                painter.fillRect(self.rect(), theme.colour("window"))
                painter.setFont(font(self.height() / 32))
                painter.setPen(theme.colour("muted"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Getting ready…")

    def _make_slideshow(self, experiment: Experiment | None) -> Slideshow:
        """A slideshow of the listed images, or of the samples, with the model and settings that are being tried."""
        session = self._session
        navigation = session.navigation
        if session.folder and navigation.file:
            folder = session.folder
            files = [navigation.file] if navigation.row is None else navigation.order
            if navigation.video:
                files = list(map(navigation.picture_of, files))
        else:
            folder = SAMPLES
            files = find_images(SAMPLES)
        in_use = experiment or session.prelabeller
        return Slideshow(self, folder, files, model=in_use.model, settings=in_use.settings)

    def _list_controls(self) -> list[Control]:
        # A clicker sends Page Up, Page Down, and B or a full stop.
        back_keys = "Left", "Up", "PgUp", "Backspace"
        on_keys = "Right", "Down", "PgDown", "Space", "Return", "Enter"
        return [
            Control("Previous image", partial(self.step_image, -1), keys=("A",), icon="skip-previous"),
            Control("Back", partial(self.step, -1), keys=back_keys, icon="chevron-left"),
            Control("Play or pause", self.toggle_play, keys=("P",), icon="play"),
            Control("On", partial(self.step, 1), keys=on_keys, icon="chevron-right"),
            Control("Next image", partial(self.step_image, 1), keys=("D",), icon="skip-next"),
            Control("Camera", self.toggle_camera, keys=("C",), icon="webcam"),
            Control("Video file", self.choose_video, keys=("V",), icon="movie-open-outline"),
            Control("Keep this frame", self.keep_frame, keys=("K",), icon="image-plus"),
            Control("Follow the face", self.toggle_following, keys=("Z",), icon="face-recognition"),
            Control("Leave", self.leave, keys=("Esc",), icon="close"),
            Control("First", lambda: self.slides.go_to(0), keys=("Home",)),
            Control("Last", lambda: self.slides.go_to(-1), keys=("End",)),
            Control("Blank", self.toggle_blank, keys=("B", ".")),
        ]

    def _refresh(self) -> None:
        running = not self.live.paused if self.live else self.slides.playing
        buttons = self._controls.buttons
        buttons["Play or pause"].setIcon(theme.icon("pause" if running else "play"))
        for title in ("Keep this frame", "Follow the face"):
            buttons[title].setEnabled(self.live is not None)
        self.update()

    def _update_picture(self) -> None:
        area = SlideLayout(self.size()).picture_area
        self.update(area.toAlignedRect().adjusted(-1, -1, 1, 1))

    def _lose_source(self, message: str) -> None:
        self.go_live(None)
        self.say(message)

    def _place_parts(self) -> None:
        self.bar.adjustSize()
        bar_left = (self.width() - self.bar.width()) // 2
        self.bar.move(bar_left, self.height() - self.bar.height() - 16)
        text_width = self.message.fontMetrics().horizontalAdvance(self.message.text())
        width = min(self.width() * 2 // 3, text_width + 56)
        left = (self.width() - width) // 2
        self._notice.setGeometry(left, 72, width, self._notice.heightForWidth(width))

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


def _save_frame(folder: Path, pixels: np.ndarray) -> str:
    path = folder / f"frame-{datetime.now():%Y%m%d-%H%M%S-%f}.png"
    write_image(path, pixels)
    return f"Kept as {path.name} in {folder.name}"
