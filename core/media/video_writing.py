"""Writing new pictures for a video's frames, at the video's own times and with its sound."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.media import video_files
from faceloupe.core.media.video import Video

_H264 = ("libx264", {"crf": "18", "preset": "veryfast"})
_ENCODERS = {
    ".mp4": _H264,
    ".m4v": _H264,
    ".mov": _H264,
    ".mkv": _H264,
    ".webm": ("libvpx-vp9", {"crf": "28", "b": "0", "deadline": "realtime", "cpu-used": "6"}),
    ".avi": ("mpeg4", {"qmin": "2", "qmax": "3"}),
}
_TICK = Fraction(1, 60_000)  # seconds


def check_video_name(path: Path) -> None:
    """Refuse a name whose ending is not that of a video that can be written."""
    if path.suffix.lower() not in _ENCODERS:
        raise FaceloupeError(f"{path}: a video's name must end in {', '.join(_ENCODERS)}")


def write_video(path: Path, source: Path, frames: Iterable[tuple[int, np.ndarray]]) -> None:
    """Encode RGB pictures, each with the number of the frame of `source` that it stands for."""
    codec, options = _ENCODERS[path.suffix.lower()]
    with Video(source) as video, video_files.open_container(source) as heard, av.open(f"file:{path}", "w") as output:
        rate = Fraction(video.index.rate).limit_denominator(1001)
        tick = 1 / rate if path.suffix.lower() == ".avi" else _TICK  # AVI has only evenly spaced frames.
        stream = output.add_stream(codec, rate=rate, options=options)
        assert isinstance(stream, av.VideoStream)
        stream.cctx.pix_fmt = "yuv420p"
        stream.cctx.time_base = tick
        sound = _sound(heard, output)
        last = -1
        for number, pixels in frames:
            # These codecs need even sides.
            pixels = cv2.copyMakeBorder(pixels, 0, pixels.shape[0] % 2, 0, pixels.shape[1] % 2, cv2.BORDER_REPLICATE)
            if last < 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            seconds = video.index.seconds(number)
            frame = av.VideoFrame.from_ndarray(pixels.astype(np.uint8, copy=False), format="rgb24")
            frame.pts = last = max(last + 1, round(seconds / tick))
            output.mux(stream.encode(frame))
            for heard_at, packet in sound:
                output.mux(packet)
                if heard_at > seconds:
                    break
        output.mux(stream.encode())
        for _, packet in sound:
            output.mux(packet)


def _sound(source: InputContainer, output: OutputContainer) -> Iterator[tuple[float, av.Packet]]:
    """The first sound stream's packets for `output`, with their times, if it can hold them as they are."""
    heard = next(iter(source.streams.audio), None)
    if heard is None or heard.cctx is None or heard.cctx.codec.canonical_name not in output.supported_codecs:
        return iter(())
    copy = output.add_stream_from_template(heard)
    shown = video_files.video_stream(source)
    tick = float(heard.time_base)
    start = round((shown.start_time or 0) * float(shown.time_base) / tick)

    def packets() -> Iterator[tuple[float, av.Packet]]:
        last = -1
        with suppress(av.FFmpegError):  # The sound of a damaged video ends at the damage.
            for packet in source.demux(heard):
                if packet.size and packet.pts is not None and packet.pts - start > last:
                    packet.pts = packet.dts = last = packet.pts - start
                    packet.stream = copy
                    yield last * tick, packet

    return packets()
