"""Videos made for tests: frames that show their own number, and faces that move along known paths."""

from fractions import Fraction

import av
import cv2
import numpy as np

from faceloupe.core.data import geometry
from tests.data import portrait

BITS = 20


def write_clip(path, frames, *, codec="libx264", options=None, times=None, rotation=0, muxer=None):
    """Encode RGB frames at 25 a second, or at `times` in milliseconds."""
    with av.open(str(path), "w", options=muxer or {}) as container:
        stream = container.add_stream(codec, rate=25, options=options or {})
        stream.cctx.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if times is not None:
            stream.cctx.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            if number == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts = number if times is None else times[number]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def numbered_frame(number):
    """A frame whose top half spells its number in binary, over a pattern that moves."""
    pixels = np.zeros((64, BITS * 8, 3), np.uint8)
    bits = (number >> np.arange(BITS)) & 1
    pixels[:32] = np.repeat(bits * 255, 8)[:, None]
    pixels[32:] = (128 + 100 * np.sin((np.arange(BITS * 8) + number) / 5))[:, None]
    return pixels


def number_shown(pixels):
    bits = pixels[16, 4 : BITS * 8 : 8, 1] > 127
    return int(bits @ (1 << np.arange(BITS)))


def write_numbered_clip(path, count=60, **options):
    return write_clip(path, map(numbered_frame, range(count)), **options)


def head(name="astronaut.jpg", eye_distance=40.0):
    """A sample portrait's head as RGBA, and its five points."""
    side = round(4.4 * eye_distance)
    pixels, points = portrait(name, eye_distance=eye_distance, size=(side, side))
    mask = np.zeros((side, side), np.uint8)
    cv2.ellipse(mask, (side // 2, side * 9 // 20), (side * 7 // 20, side * 9 // 20), 0, 0, 360, 255, -1)
    return np.dstack([pixels, cv2.GaussianBlur(mask, (0, 0), 2)]), points


def backdrop(size=(480, 240), seed=0):
    """A smooth picture with no face in it."""
    cells = np.random.default_rng(seed).integers(40, 215, (6, 10, 3), np.uint8)
    return cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)


def place(frame, cutout, x, y, *, degrees=0.0, scale=1.0):
    """Draw a `head` into `frame` with its middle at (x, y), and give its points there."""
    pixels, points = cutout
    to_frame = geometry.similarity(scale=scale, angle=np.radians(degrees))
    to_frame[:, 2] = (x, y) - geometry.apply(to_frame, points.mean(axis=0))
    moved = cv2.warpAffine(pixels, to_frame, frame.shape[1::-1], flags=cv2.INTER_CUBIC)
    opacity = moved[..., 3].astype(np.float32) / 255
    frame[:] = cv2.blendLinear(np.ascontiguousarray(moved[..., :3]), frame, opacity, 1 - opacity)
    return geometry.apply(to_frame, points)


def swaying(count, name="astronaut.jpg", *, seed=0):
    """The frames of one head that sways, tilts and comes nearer, and its points in each."""
    cutout = head(name)
    frames = [backdrop((320, 240), seed) for _ in range(count)]
    points = [
        place(frame, cutout, 160 + 50 * np.sin(n / 9), 120, degrees=18 * np.sin(n / 13), scale=1 + 0.2 * np.sin(n / 17))
        for n, frame in enumerate(frames)
    ]
    return frames, np.array(points)


def crossing(count=50):
    """The frames of two heads that change sides, the second in front of the first, and the points of both."""
    cutouts = head("astronaut.jpg", 36), head("grace-hopper.jpg", 36)
    frames = [backdrop() for _ in range(count)]
    points = [
        [place(frame, cutouts[0], x, 120), place(frame, cutouts[1], 480 - x, 124)]
        for frame, x in zip(frames, np.linspace(90, 390, count), strict=True)
    ]
    return frames, np.array(points)
