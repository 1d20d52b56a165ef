"""Frames from a camera or a video file, as they come."""

import sys
import time
from collections.abc import Generator
from pathlib import Path

import cv2
import numpy as np

from faceloupe.core.base.errors import FaceloupeError

_PERMISSION_SECONDS = 20
_RETRY_SECONDS = 0.5
_NO_CAMERA = (
    "No camera answers. Check that one is connected, that no other program is using it, "
    "and that Faceloupe is allowed to."
)


class LiveSource:
    """A video file, which starts again at its end, or with no path the first camera. It opens on the first `read`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.interval = 0.0  # seconds between frames; a camera keeps its own pace
        self._frames = self._from_file(path) if path else _from_camera()

    def read(self) -> np.ndarray:
        """The next frame, as uint8 RGB."""
        frame = next(self._frames, None)
        if frame is None:
            raise FaceloupeError(f"{self.path}: this video cannot be played any further" if self.path else _NO_CAMERA)
        return frame

    def close(self) -> None:
        """Let go of the camera or the file."""
        self._frames.close()

    def _from_file(self, path: Path) -> Generator[np.ndarray]:
        from faceloupe.core.media.video import Video

        with Video(path) as video:
            self.interval = 1 / video.index.rate
            while True:  # A video that opens has a readable frame.
                yield from (frame for _, frame in video.frames() if frame is not None)


def _from_camera() -> Generator[np.ndarray]:
    capture = cv2.VideoCapture(0)
    # On first use macOS asks the person for permission, and OpenCV fails without waiting for the answer.
    deadline = time.monotonic() + _PERMISSION_SECONDS
    while sys.platform == "darwin" and not capture.isOpened() and time.monotonic() < deadline:
        time.sleep(_RETRY_SECONDS)
        capture.open(0)
    try:
        while True:
            succeeded, frame = capture.read()
            if not succeeded:
                return
            yield cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    finally:
        capture.release()
