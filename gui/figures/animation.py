"""Writing the walk-through as a GIF or a video."""

import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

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
ANIMATION_SUFFIXES = (".gif", *_CODECS)
_GIF_RATE = 12.5  # frames a second; a GIF's delays are whole hundredths
_VIDEO_RATE = 30.0


class _Frame(NamedTuple):
    """A picture of the animation, and how long it stays."""

    pixels: np.ndarray  # RGB
    seconds: float


def save_animation(
    walkthrough: Walkthrough,
    path: Path,
    width: int | None = None,
    *,
    rate: float | None = None,
    hold: float = HOLD_SECONDS,
    progress: Reporter = no_progress,
) -> None:
    """Write a walk-through at 16:9, in the format that the suffix names, resting `hold` seconds on each slide."""
    suffix = path.suffix.lower()
    if suffix not in ANIMATION_SUFFIXES:
        raise FaceloupeError(f"{path}: an animation's name must end in {', '.join(ANIMATION_SUFFIXES)}")
    is_gif = suffix == ".gif"
    width = width or (800 if is_gif else 1280)
    rate = rate or (_GIF_RATE if is_gif else _VIDEO_RATE)
    size = QSize(width // 2 * 2, round(width * 9 / 32) * 2)  # Video codecs want even sides.
    frames = _frames(walkthrough, size, rate=rate, hold=hold, progress=progress)
    with replacing(path) as draft:
        draft.touch()  # Learn now, not after the work, if the folder cannot be written to.
        if is_gif:
            _write_gif(draft, frames)
        elif not _write_video(draft, frames, size=size, rate=rate):
            raise FaceloupeError(f"{path}: the video could not be written; is the disk full? Or try .gif or .avi")


def _frames(walkthrough: Walkthrough, size: QSize, *, rate: float, hold: float, progress: Reporter) -> Iterator[_Frame]:
    """The first slide, then the move to each further one."""
    slides = walkthrough.slides
    for end, slide in enumerate(slides):
        start = max(0, end - 1)
        steps = 1
        if end:
            steps = max(1, round(rate * walkthrough.seconds_between(start, end)))
        for step in range(1, steps + 1):
            share = step / steps
            progress(Progress(f"Drawing {slide.title}", (end + share) / len(slides)))
            paint = partial(walkthrough.paint, size=size, start=start, end=end, share=share)
            seconds = hold if step == steps else 1 / rate
            yield _Frame(Figure(size, paint).pixels(), seconds)


def _write_gif(path: Path, frames: Iterator[_Frame]) -> None:
    pictures = []
    delays = []
    for pixels, seconds in frames:
        picture = Image.fromarray(pixels)
        # Median cut would drop the colours of small shapes. A frame that only passes by can do with fewer.
        if seconds > 0.5:
            pictures.append(picture.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1))
        else:
            pictures.append(picture.quantize(96, Image.Quantize.FASTOCTREE))
        delays.append(round(1000 * seconds))
    pictures[0].save(path, "GIF", save_all=True, append_images=pictures[1:], duration=delays, loop=0)


def _write_video(path: Path, frames: Iterator[_Frame], *, size: QSize, rate: float) -> bool:
    """Write the frames as a video. Returns False if OpenCV lacks the codec, or could not write them all."""
    # OpenCV takes some characters of a path for a pattern, and crashes on a name that is not UTF-8.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder, f"walkthrough{path.suffix.lower()}")
        codec = cv2.VideoWriter.fourcc(*_CODECS[plain.suffix])
        writer = cv2.VideoWriter(str(plain), codec, rate, (size.width(), size.height()))
        written = 0
        try:
            if not writer.isOpened():
                return False
            for pixels, seconds in frames:
                frame = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
                for _ in range(round(seconds * rate)):
                    writer.write(frame)
                    written += 1
        finally:
            writer.release()
        if _count_frames(plain) != written:  # OpenCV reports no failure to write.
            return False
        shutil.copyfile(plain, path)
    return True


def _count_frames(path: Path) -> int:
    video = cv2.VideoCapture(str(path))
    count = 0
    while video.grab():
        count += 1
    video.release()
    return count
