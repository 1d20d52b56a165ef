"""Videos made for tests: frames that show their own number, and faces that move along known paths."""

from fractions import Fraction

import av
import numpy as np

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
