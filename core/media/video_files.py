"""Video files as PyAV opens them: containers, packets and decoded frames."""

import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer

from faceloupe.core.base.files import read_start
from faceloupe.core.media import decoding
from faceloupe.core.media.decoding import ImageError

MAX_SIDE = 8192  # pixels

# A playlist that is named like a video must not make FFmpeg open other files or addresses.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo", "protocol_whitelist": "file"}
_MATROSKA_START = b"\x1a\x45\xdf\xa3"
_MATROSKA_SEGMENT = b"\x18\x53\x80\x67"


def open_container(path: Path) -> InputContainer:
    """Open a video's file, or raise ImageError with the cause."""
    with decoding.open_file(path) as file:
        is_mp4 = file.read(8)[4:] == b"ftyp"
    try:
        container = av.open(f"file:{path}", container_options=_OPTIONS)
    except av.FFmpegError as error:
        if is_mp4:
            raise ImageError(path, "the video is truncated or damaged: its table of frames is missing") from error
        raise ImageError(path, "this is not a video in a supported format, or its header is damaged") from error
    cause = _why_unusable(container)
    if cause:
        container.close()
        raise ImageError(path, cause)
    return container


def video_stream(container: InputContainer) -> av.VideoStream:
    """The first stream of moving pictures."""
    return _moving_streams(container)[0]


def packets(container: InputContainer) -> Iterator[av.Packet]:
    """The video's packets from where the container now is, up to the end or to damage that stops the reading."""
    with suppress(av.FFmpegError):
        for packet in container.demux(video_stream(container)):
            if packet.size:
                yield packet


def decode(
    decoder: av.VideoCodecContext, labelled: Iterable[tuple[int, av.Packet]]
) -> Iterator[tuple[int, av.VideoFrame]]:
    """The frames of labelled packets in the order shown, each with its packet's label. Damaged ones are left out."""
    for label, packet in labelled:
        packet.pts = label  # The decoder hands it on to the frame.
        packet.dts = None
        yield from _decode_packet(decoder, packet)
    yield from _decode_packet(decoder, None)


def orientation(frame: av.VideoFrame) -> int:
    """The EXIF orientation that equals a frame's display matrix."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(a) >= abs(b):
        return {(True, True): 1, (False, True): 2, (False, False): 3, (True, False): 4}[a > 0, d > 0]
    return {(True, True): 5, (True, False): 6, (False, False): 7, (False, True): 8}[b > 0, c > 0]


def stored_pixels(frame: av.VideoFrame, size: tuple[int, int]) -> np.ndarray:
    """A frame as writable 8-bit RGB of this (width, height), before any rotation."""
    pixels = frame.to_ndarray(format="rgb24")
    if (frame.width, frame.height) != size:  # Recordings of calls change their size as they go.
        return cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR)
    if frame.format.name == "rgb24":  # These pixels are the frame's own, which is kept for stepping back.
        return pixels.copy()
    return np.ascontiguousarray(pixels)


def ends_early(path: Path) -> bool:
    """Whether an AVI, MKV or WebM file is shorter than its header says."""
    start, size = read_start(path, 256)
    if start[:4] == b"RIFF":
        (length,) = struct.unpack("<I", start[4:8])
        return size < length + 8 < 2**32
    if start[:4] == _MATROSKA_START:
        _, _, rest = start.partition(_MATROSKA_SEGMENT)
        width = 9 - int.from_bytes(rest[:1]).bit_length()  # The leading zeros say how many bytes the length has.
        unknown = 2 ** (7 * width) - 1
        return size < int.from_bytes(rest[:width]) & unknown < unknown
    return False


def _moving_streams(container: InputContainer) -> list[av.VideoStream]:
    cover = av.stream.Disposition.attached_pic
    return [stream for stream in container.streams.video if not stream.disposition & cover]


def _why_unusable(container: InputContainer) -> str:
    if not _moving_streams(container):
        return "this file holds no video"
    decoder = video_stream(container).cctx
    if decoder is None:
        return "the video's codec is not supported"
    if max(decoder.width, decoder.height) > MAX_SIDE:
        return f"{decoder.width:,} × {decoder.height:,} pixels is over a video's limit of {MAX_SIDE:,} a side"
    return ""


def _decode_packet(decoder: av.VideoCodecContext, packet: av.Packet | None) -> list[tuple[int, av.VideoFrame]]:
    try:
        frames = decoder.decode(packet)
    except av.FFmpegError:
        return []
    return [(frame.pts, frame) for frame in frames if frame.pts is not None and not frame.is_corrupt]
