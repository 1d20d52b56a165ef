"""Writing the walk-through as a GIF or a video."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from PySide6.QtCore import QSize

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.gui.figures.stills import Figure
from faceloupe.gui.figures.walkthrough import HOLD_SECONDS, Walkthrough

_CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
MOVING_SUFFIXES = (".gif", *_CODECS)
_GIF_RATE = 12.5  # frames a second; a GIF's delays are whole hundredths
_VIDEO_RATE = 30.0


def save_animation(
    walkthrough: Walkthrough,
    path: Path,
    width: int | None = None,
    *,
    rate: float | None = None,
    hold: float = HOLD_SECONDS,
    progress: Reporter = no_progress,
) -> None:
    """Write it 16:9, in the format that the suffix names, resting `hold` seconds on each slide."""
    suffix = path.suffix.lower()
    if suffix not in MOVING_SUFFIXES:
        raise FaceloupeError(f"{path}: an animation's name must end in {', '.join(MOVING_SUFFIXES)}")
    width = width or (800 if suffix == ".gif" else 1280)
    rate = rate or (_GIF_RATE if suffix == ".gif" else _VIDEO_RATE)
    size = QSize(width // 2 * 2, round(width * 9 / 32) * 2)  # Video codecs want even sides.
    frames = _frames(walkthrough, size, rate, hold, progress)
    with replacing(path) as draft:
        draft.touch()  # Learn now, not after the work, if the place cannot be written to.
        if suffix == ".gif":
            _write_gif(draft, frames)
        elif not _write_video(draft, frames, size, rate):
            raise FaceloupeError(f"{path}: this OpenCV cannot write such a video; try .gif or .avi")


def _frames(
    walkthrough: Walkthrough, size: QSize, rate: float, hold: float, progress: Reporter
) -> Iterator[tuple[np.ndarray, float]]:
    """Each different frame, as RGB, with the seconds for which it stays."""
    for end, slide in enumerate(walkthrough.slides):
        start = max(0, end - 1)
        steps = max(1, round(rate * walkthrough.seconds_between(start, end))) if end else 1
        for step in range(1, steps + 1):
            progress(Progress(f"Drawing {slide.title}", (end + step / steps) / len(walkthrough.slides)))
            figure = Figure(size, partial(walkthrough.paint, size=size, start=start, end=end, share=step / steps))
            yield figure.pixels(), hold if step == steps else 1 / rate


def _write_gif(path: Path, frames: Iterator[tuple[np.ndarray, float]]) -> None:
    pictures, delays = [], []
    for pixels, seconds in frames:
        # Median cut would drop the colours of small marks. A frame that only passes by can do with fewer.
        palette = (255, Image.Quantize.MAXCOVERAGE, 1) if seconds > 0.5 else (96, Image.Quantize.FASTOCTREE, 0)
        pictures.append(Image.fromarray(pixels).quantize(*palette))
        delays.append(round(1000 * seconds))
    pictures[0].save(path, "GIF", save_all=True, append_images=pictures[1:], duration=delays, loop=0)


def _write_video(path: Path, frames: Iterator[tuple[np.ndarray, float]], size: QSize, rate: float) -> bool:
    # OpenCV takes some characters of a path for a pattern, and crashes on a name that is not UTF-8.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, f"walkthrough{path.suffix.lower()}")
        codec = cv2.VideoWriter.fourcc(*_CODECS[plain.suffix])
        writer = cv2.VideoWriter(str(plain), codec, rate, (size.width(), size.height()))
        try:
            if not writer.isOpened():
                return False
            for pixels, seconds in frames:
                frame = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
                for _ in range(round(seconds * rate)):
                    writer.write(frame)
        finally:
            writer.release()
        shutil.copyfile(plain, path)
    return True
