"""Frames from a camera or a video file. No Qt."""

import io
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError

_USUAL_RATE = 30.0


class LiveSource:
    """A video file, which starts again at its end, or with no path the first camera. It opens on the first `read`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.interval = 0.0  # seconds between frames; a camera keeps its own pace
        self._capture: cv2.VideoCapture | None = None
        self._file: io.BufferedReader | None = None

    def read(self) -> np.ndarray:
        """The next frame, as uint8 RGB."""
        good, frame = self._capture.read() if self._capture else (False, None)
        if not good and (self.path or self._capture is None):
            good, frame = self._open().read()
        if not good or frame is None:
            self.close()
            raise FaceloupeError(
                f"{self.path}: this is not a video that can be played"
                if self.path
                else "No camera answers. Check that one is connected, that no other program is using it, "
                "and that Faceloupe is allowed to."
            )
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        """Let go of the camera or the file."""
        if self._capture:
            self._capture.release()
        if self._file:
            self._file.close()
        self._capture = self._file = None

    def _open(self) -> cv2.VideoCapture:
        self.close()
        if self.path is None:
            self._capture = cv2.VideoCapture(0)
            return self._capture
        # Given a name, OpenCV would take some for addresses or patterns, and crash on one that is not UTF-8.
        self._file = self.path.open("rb")
        self._capture = cv2.VideoCapture(self._file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.interval = 1 / (rate if 1 <= rate <= 240 else _USUAL_RATE)
        return self._capture
