"""Frames from a camera or a video file, as they come."""

import io
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError

_USUAL_RATE = 30.0  # frames a second
_NO_CAMERA = (
    "No camera answers. Check that one is connected, that no other program is using it, "
    "and that Faceloupe is allowed to."
)


class LiveSource:
    """A video file, which starts again at its end, or with no path the first camera. It opens on the first `read`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.interval = 0.0  # seconds between frames; a camera keeps its own pace
        self._capture: cv2.VideoCapture | None = None
        self._file: io.BufferedReader | None = None

    def read(self) -> np.ndarray:
        """The next frame, as uint8 RGB."""
        frame = None
        if self._capture:
            frame = _next_frame(self._capture)
        if frame is None and (self.path or self._capture is None):
            frame = _next_frame(self._open())
        if frame is None:
            self.close()
            if self.path:
                raise FaceloupeError(f"{self.path}: this is not a video that can be played")
            raise FaceloupeError(_NO_CAMERA)
        return cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)

    def close(self) -> None:
        """Let go of the camera or the file."""
        if self._capture:
            self._capture.release()
        if self._file:
            self._file.close()
        self._capture = None
        self._file = None

    def _open(self) -> cv2.VideoCapture:
        self.close()
        if self.path is None:
            self._capture = cv2.VideoCapture(0)
            return self._capture
        # Given a name, OpenCV would take some for addresses or patterns, and crash on one that is not UTF-8.
        self._file = self.path.open("rb")
        self._capture = cv2.VideoCapture(self._file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        if not 1 <= rate <= 240:
            rate = _USUAL_RATE
        self.interval = 1 / rate
        return self._capture


def _next_frame(capture: cv2.VideoCapture) -> np.ndarray | None:
    succeeded, frame = capture.read()
    return frame if succeeded else None
