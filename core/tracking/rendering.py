"""Drawing the landmarks onto a video."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import ImageColor

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.media.video import frame_count
from faceloupe.core.media.video_writing import write_video
from faceloupe.core.tracking.clip import Clip, track_colour
from faceloupe.core.tracking.poses import pose_of
from faceloupe.core.tracking.videos import shown_frames

_FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point. Whole pixels would make steady points shake.
_SHADOW = (0, 0, 0)
_LINE = (235, 235, 235)


def render_clip(path: Path, clip: Clip, output: Path, *, width: int | None, progress: Reporter) -> None:
    """Write the video at `path` with each frame's faces drawn on, perhaps at another width."""
    total = frame_count(path)
    # One size for a whole track, since dots that grew and shrank would flicker.
    rows = {track: clip.rows[clip.rows_of(track)] for track in clip.numbers}
    sizes = {track: float(np.median(np.abs(own["axis"]))) for track, own in rows.items() if len(own)}

    def drawn() -> Iterator[tuple[int, np.ndarray]]:
        for number, image, faces in shown_frames(path, clip):
            progress(Progress(f"Drawing frame {number:,}", number / total))
            scale = width / image.shape[1] if width else 1.0
            if scale != 1:
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            for face in faces:
                size = sizes.get(face.track) if face.track is not None else None
                _draw_face(
                    image, face, clip.source.scheme, scale=scale, usual_size=size, is_named=len(clip.numbers) > 1
                )
            yield number, image

    write_video(output, path, drawn())


def _draw_face(
    image: np.ndarray, face: Face, scheme: Scheme, *, scale: float, usual_size: float | None, is_named: bool
) -> None:
    def fixed(x: float, y: float) -> tuple[int, int]:
        return round(((x + 0.5) * scale - 0.5) * 2**_FRACTION_BITS), round(
            ((y + 0.5) * scale - 0.5) * 2**_FRACTION_BITS
        )

    centre, axis = pose_of(face, scheme)
    size = (usual_size or abs(axis)) * scale
    radius = max(1.0, size / (20 if len(scheme) < 20 else 45))
    places = {row: fixed(x, y) for row, (x, y) in enumerate(face.points.tolist()) if x == x}
    for first, second in scheme.skeleton:
        if first in places and second in places:
            cv2.line(image, places[first], places[second], _LINE, 1, cv2.LINE_AA, _FRACTION_BITS)
    for row, place in places.items():
        for colour, extent in ((_SHADOW, radius + 0.7), (ImageColor.getrgb(scheme.colours[row]), radius)):
            cv2.circle(image, place, round(extent * 2**_FRACTION_BITS), colour, -1, cv2.LINE_AA, _FRACTION_BITS)

    colour = ImageColor.getrgb(track_colour(face.track or 0))
    if face.box and not places:
        cv2.rectangle(image, fixed(*face.box[:2]), fixed(*face.box[2:]), colour, 1, cv2.LINE_AA, _FRACTION_BITS)
    if is_named and face.track is not None:
        above = (round(centre.real * scale - size), round((centre.imag - 1.6 * abs(axis)) * scale))
        cv2.putText(
            image, str(face.track), above, cv2.FONT_HERSHEY_SIMPLEX, max(0.4, size / 70), colour, 1, cv2.LINE_AA
        )
