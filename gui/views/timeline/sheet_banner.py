"""The line over Review's contact sheet that changes between a track's frames and the folder's images."""

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import Banner


class SheetBanner(Banner):
    """Lists the chosen track's frames whenever `view` is opened from a video, until it is left."""

    def __init__(self, context: Context, view: QWidget) -> None:
        super().__init__()
        self._session = context.session
        self._session.playback.changed.connect(self._refresh)
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide) and not event.spontaneous():
            self._session.playback.show_sheet(event.type() == QEvent.Type.Show)
        return False

    def _refresh(self) -> None:
        playback = self._session.playback
        video = self._session.footage.file
        if not playback.has_track():
            self.say("")
        elif playback.sheet_track is None:
            choice = f"Show track {playback.track}", lambda: playback.show_sheet(True)
            self.say(f"{video} is a video, of which this sheet has one frame.", "quiet", [choice])
        else:
            shown = len(self._session.navigation.order)
            total = len(playback.chosen_frames())
            frames = f"all {total:,}" if shown >= total else f"{shown} evenly spaced of its {total:,}"
            where = f" from {playback.range[0]:,} to {playback.range[-1]:,}" if playback.range else ""
            choice = "Show the folder", lambda: playback.show_sheet(False)
            self.say(f"Track {playback.sheet_track} of {video}: {frames} frames{where}.", "quiet", [choice])
