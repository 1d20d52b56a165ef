"""Which packet of a video holds which frame.

Frames are numbered from 0 in the order shown. Packets are stored in another order, but only within a group of
pictures (GOP), which runs from one keyframe to the next. So a GOP's first number is the count of frames before it, and
its own packets need only be read once one of its frames is wanted.
"""

import threading
import zlib
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from faceloupe.core.media import video_files
from faceloupe.core.media.decoding import ImageError

MAX_FRAMES = 1_000_000
HIDDEN = -1  # the number of a packet that is decoded but never shown

_USUAL_RATE = 30.0  # frames a second
_VP8_SHOWN_BIT = 0x10


@dataclass(slots=True)
class Gop:
    """A keyframe and the packets up to the next one."""

    first: int  # the number of its first frame
    packets: int
    key_identity: int  # as `_identity` gives it
    seek_target: int  # a timestamp, or a byte offset in an MPEG stream, at or before the keyframe
    numbers: np.ndarray | None = None  # of each packet, in stored order
    timestamps: np.ndarray | None = None  # of each packet; NaN if it is hidden


class VideoIndex:
    """A video's GOPs. It reads no more of the file than it is asked about, and any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.gops: list[Gop] = []
        self._lock = threading.RLock()
        self._known_frames = 0
        self._scan: Iterator[None] = iter(())
        with video_files.open_container(path) as container:
            stream = video_files.video_stream(container)
            formats = container.format.name.split(",")
            rate = float(stream.average_rate or stream.guessed_rate or 0)
            self.rate = rate if 0.01 <= rate <= 1000 else _USUAL_RATE
            self.is_truncated = video_files.ends_early(path)
            self._tick = float(stream.time_base or 0)
            self._is_vp8 = stream.cctx.name == "vp8"
            self._is_mpeg_stream = formats[0].startswith("mpeg")
            # These containers leave out the times at which frames are shown, or guess them.
            self._has_timestamps = not (self._is_mpeg_stream or formats[0] == "avi")
            self._reorders = bool(stream.cctx.has_b_frames)
            if "mp4" in formats and 0 < len(stream.index_entries) <= stream.frames:
                self._read_sample_table(stream)
            else:
                self._scan = self._scan_packets()
        if not self.has_frame(0):
            raise ImageError(path, "the video is truncated or damaged: it holds no whole frame")

    @property
    def frame_count(self) -> int:
        """The number of frames. Unless the file is an MP4 or MOV, the first call reads through it."""
        while self.has_frame(self._known_frames):
            pass
        return self._known_frames

    def has_frame(self, frame: int) -> bool:
        """Whether the video has a frame of this number."""
        if frame >= self._known_frames:
            with self._lock:
                for _ in self._scan:
                    if frame < self._known_frames:
                        break
        if self._known_frames > MAX_FRAMES:
            raise ImageError(self.path, f"the video is over the limit of {MAX_FRAMES:,} frames")
        return 0 <= frame < self._known_frames

    def require_frame(self, frame: int) -> None:
        """Raise ImageError unless the video has a frame of this number."""
        if not self.has_frame(frame):
            subject = "the video is truncated, and" if self.is_truncated else "the video"
            raise ImageError(self.path, f"{subject} has no frame {frame}: its last is {self.frame_count - 1}")

    def gop_of(self, frame: int) -> int:
        """The index of the GOP that holds a frame."""
        self.require_frame(frame)
        return bisect_right(self.gops, frame, key=lambda gop: gop.first) - 1

    def has_gop(self, index: int) -> bool:
        """Whether the video has a GOP of this index."""
        while index >= len(self.gops) and self.has_frame(self._known_frames):
            pass
        return index < len(self.gops)

    def seconds(self, frame: int) -> float:
        """When a frame is shown, counted from the first."""
        if not self._has_timestamps:
            return frame / self.rate
        return (self._timestamp(frame) - self._timestamp(0)) * self._tick

    def numbers(self, index: int) -> np.ndarray:
        """The frame number of each packet of a GOP, in stored order, or `HIDDEN`."""
        gop = self.gops[index]
        if gop.numbers is None:
            if self._reorders and not self._has_timestamps:
                times = self._order_by_decoding(index)
            else:
                times = self._timestamps(index)
            shown = np.flatnonzero(np.isfinite(times))
            numbers = np.full(gop.packets, HIDDEN, np.int32)
            numbers[shown[np.argsort(times[shown], kind="stable")]] = gop.first + np.arange(len(shown))
            gop.numbers = numbers
        return gop.numbers

    def packets_from(self, container: InputContainer, index: int) -> Iterator[av.Packet]:
        """The packets of an open container from a GOP's keyframe on."""
        stream = video_files.video_stream(container)
        wanted = self.gops[index].key_identity
        # A seek may land after its target, so each try starts further back.
        for start in dict.fromkeys(max(0, index - back) for back in (0, 1, 4, index)):
            target = self.gops[start].seek_target
            container.seek(target, stream=stream, unsupported_byte_offset=self._is_mpeg_stream)
            packets = video_files.packets(container)
            for packet in packets:
                identity = self._identity(packet)
                if identity == wanted:
                    return chain([packet], packets)
                if identity > wanted and not self._is_mpeg_stream:
                    break
        raise ImageError(self.path, "the video is damaged: a keyframe cannot be found")

    def _identity(self, packet: av.Packet) -> int:
        """What tells a packet from the others, however it was reached."""
        if self._is_mpeg_stream:  # Several packets may share one position, and their times are guessed.
            return zlib.crc32(packet)
        return packet.pos or 0

    def _time_of(self, packet: av.Packet) -> float:
        """A packet's timestamp, 0 where there are none, or NaN if it is never shown."""
        if packet.is_discard or (self._is_vp8 and not memoryview(packet)[0] & _VP8_SHOWN_BIT):
            return np.nan
        return (packet.pts or 0) if self._has_timestamps else 0

    def _timestamp(self, frame: int) -> float:
        index = self.gop_of(frame)
        return float(self._timestamps(index)[self.numbers(index) == frame][0])

    def _timestamps(self, index: int) -> np.ndarray:
        gop = self.gops[index]
        if gop.timestamps is None:
            times = np.full(gop.packets, np.nan)
            with video_files.open_container(self.path) as container:
                for place, packet in enumerate(islice(self.packets_from(container, index), gop.packets)):
                    times[place] = self._time_of(packet)
            gop.timestamps = times
        return gop.timestamps

    def _order_by_decoding(self, index: int) -> np.ndarray:
        """When the decoder gives out each packet of a GOP. Those that it never does come last."""
        gop = self.gops[index]
        # An open GOP's first frames refer to the GOP before.
        earlier = self.gops[index - 1].packets if index else 0
        order = np.full(gop.packets, np.nan)
        with video_files.open_container(self.path) as container:
            decoder = video_files.video_stream(container).cctx
            packets = islice(self.packets_from(container, max(0, index - 1)), earlier + gop.packets)
            decoded = video_files.decode(decoder, enumerate(packets))
            for rank, (place, _) in enumerate(decoded):
                if place >= earlier:
                    order[place - earlier] = rank
        return order if index == 0 else np.nan_to_num(order, nan=earlier + gop.packets)

    def _read_sample_table(self, stream: av.VideoStream) -> None:
        """Take the GOPs from the table of an MP4 or MOV file, without reading its packets."""
        file_size = self.path.stat().st_size
        counts: list[int] = []
        for entry in stream.index_entries:
            if entry.pos + entry.size > file_size:
                self.is_truncated = True
                break
            if entry.is_keyframe:
                self.gops.append(Gop(0, 0, key_identity=entry.pos, seek_target=entry.timestamp))
                counts.append(0)
            if counts:
                self.gops[-1].packets += 1
                counts[-1] += not entry.is_discard
        for gop, count in zip(self.gops, counts, strict=True):
            self._count_frames(gop, count)

    def _scan_packets(self) -> Iterator[None]:
        """Find the GOPs by reading the packets, and pause after each."""
        gop = None
        times: list[float] = []
        last_position = 0
        with video_files.open_container(self.path) as container:
            for packet in video_files.packets(container):
                if packet.is_keyframe:
                    if gop:
                        self._add_scanned(gop, times)
                        yield
                    timestamp = packet.pts if self._has_timestamps else packet.dts
                    target = last_position if self._is_mpeg_stream else timestamp or 0
                    gop = Gop(0, 0, key_identity=self._identity(packet), seek_target=target)
                    times = []
                times.append(self._time_of(packet))
                last_position = packet.pos or last_position
        if gop:
            self._add_scanned(gop, times)

    def _add_scanned(self, gop: Gop, times: list[float]) -> None:
        gop.first = self._known_frames  # before other threads can see it
        gop.packets = len(times)
        gop.timestamps = np.array(times, float)
        self.gops.append(gop)
        self._count_frames(gop, int(np.isfinite(gop.timestamps).sum()))

    def _count_frames(self, gop: Gop, count: int) -> None:
        gop.first = self._known_frames
        if gop is self.gops[0]:
            # In a video that was cut at an open GOP, what comes before the keyframe refers to frames that are gone.
            times = self._timestamps(0)
            times[times < times[0]] = np.nan
            count = int((self.numbers(0) != HIDDEN).sum())
        self._known_frames += count
