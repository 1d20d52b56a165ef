"""Reading a video's frames by number. Frame N is the same picture whether it is reached forwards, backwards or at once.

Import this module late: PyAV takes a tenth of a second to load, which a folder of photos should not pay.
"""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

import av
import numpy as np

from faceloupe.core.base.wording import counted
from faceloupe.core.media import decoding, video_files
from faceloupe.core.media.decoding import ImageError
from faceloupe.core.media.headers import Header
from faceloupe.core.media.video_index import HIDDEN, VideoIndex

_KEPT_BYTES = 100_000_000  # of decoded frames, so that most steps backwards decode nothing
_MOST_KEPT = 64
_KEPT_BEFORE_JUMP = 6  # frames, since a first step back is likely, and threads may ask out of order
_SHARED_VIDEOS = 2
_HEADER_TRIES = 300  # frames


class Video:
    """An open video with a decoder of its own. Any thread may read from it, one at a time.

    `keep` holds on to the last frames, for a reader that may step back. Raises ImageError if the file cannot be used.
    """

    def __init__(self, path: Path, *, keep: bool = False) -> None:
        self.path = path
        self.index = _index(path, *_version(path))
        self._lock = threading.RLock()
        self._container = video_files.open_container(path)
        self._decoder = video_files.video_stream(self._container).cctx
        self._decoder.thread_type = "AUTO"
        frame_bytes = max(1, self._decoder.width * self._decoder.height * 3 // 2)
        self._capacity = max(1, min(_MOST_KEPT, _KEPT_BYTES // frame_bytes)) if keep else 1
        self._kept: OrderedDict[int, av.VideoFrame] = OrderedDict()
        self._decoded: Iterator[tuple[int, av.VideoFrame]] = iter(())
        self._position: int | None = None  # the last frame that came out of `_decoded`
        self._skip_before = 0  # earlier frames are decoded only if others refer to them
        self._furthest_skipped = -1
        self._undecodable = range(0)  # the frames that the decoder last went past without giving them out
        self._failed: set[int] = set()
        self._last_asked = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.index.frame_count

    @cached_property
    def header(self) -> Header:
        """The size and orientation of the first readable frame, which all frames are given."""
        with self._lock:
            for number in range(_HEADER_TRIES):
                frame = self._frame(number) if self.index.has_frame(number) else None
                if frame:
                    return Header((frame.width, frame.height), video_files.orientation(frame), plain=None)
        raise ImageError(self.path, "the video is damaged: none of its first frames can be decoded")

    @property
    def problem(self) -> str:
        """What is wrong with a video that can be read in part; empty if nothing is known to be."""
        if self.index.is_truncated:
            return f"the video is truncated after frame {len(self) - 1}"
        if self._failed:
            frames = counted(len(self._failed), "frame")
            return f"the video is damaged: {frames} cannot be decoded, the first being frame {min(self._failed)}"
        return ""

    def read(self, number: int) -> np.ndarray:
        """A frame as shown: uint8 (height, width, 3) RGB."""
        header = self.header
        with self._lock:
            frame = self._frame(number)
            if frame is None:
                self._failed.add(number)
                damage = "truncated" if self.index.is_truncated else "damaged"
                raise ImageError(self.path, f"the video is {damage}: frame {number} cannot be decoded")
            pixels = video_files.stored_pixels(frame, header.stored_size)
        return decoding.upright(pixels, header.orientation)

    def frames(self, start: int = 0) -> Iterator[tuple[int, np.ndarray | None]]:
        """Each frame from `start` on, with its number. One that cannot be decoded is None."""
        self.header  # noqa: B018 - a video with no readable frame is an error, and no series of Nones
        number = start
        while self.index.has_frame(number):
            try:
                pixels = self.read(number)
            except ImageError:
                pixels = None
            yield number, pixels
            number += 1

    def close(self) -> None:
        """Let go of the file."""
        with self._lock:
            self._decoded = iter(())
            self._kept.clear()
            self._container.close()

    def _frame(self, number: int) -> av.VideoFrame | None:
        steps_back = 0 < self._last_asked - number < self._capacity
        self._last_asked = number
        if number in self._kept:
            return self._kept[number]
        if number in self._undecodable:
            return None
        start = self._starting_gop(number)
        position = self._position
        self._skip_before = number + 1 - (self._capacity if steps_back else min(self._capacity, _KEPT_BEFORE_JUMP))
        can_go_on = position is not None and self.index.gops[start].first - 1 <= position < number
        if not can_go_on or number <= self._furthest_skipped:
            self._restart(start)
        for found, frame in self._decoded:
            if found == HIDDEN:
                continue
            self._position = found
            if found >= self._skip_before:
                self._keep(found, frame)
            if found >= number:
                self._undecodable = range(number, found)
                return frame if found == number else None
        self._position = None
        return None

    def _keep(self, number: int, frame: av.VideoFrame) -> None:
        self._kept[number] = frame
        self._kept.move_to_end(number)
        if len(self._kept) > self._capacity:
            self._kept.popitem(last=False)

    def _starting_gop(self, number: int) -> int:
        """The GOP from whose keyframe a frame can be decoded."""
        index = self.index.gop_of(number)
        # In an open GOP, the frames shown before the keyframe refer to the GOP before.
        if index and number < self.index.numbers(index)[0]:
            return index - 1
        return index

    def _restart(self, gop: int) -> None:
        self._position = None
        self._furthest_skipped = -1
        self._decoded = iter(())
        try:
            packets = self.index.packets_from(self._container, gop)
        except av.FFmpegError as error:
            raise ImageError(self.path, f"the video is damaged ({error.strerror})") from error
        self._decoder.flush_buffers()
        self._decoded = video_files.decode(self._decoder, self._numbered(packets, gop))

    def _numbered(self, packets: Iterator[av.Packet], gop: int) -> Iterator[tuple[int, av.Packet]]:
        """Each packet with its frame's number. It tells the decoder, as each goes in, whether that one is wanted."""
        while self.index.has_gop(gop):
            for number, packet in zip(self.index.numbers(gop).tolist(), packets, strict=False):
                is_wanted = number >= self._skip_before
                self._decoder.skip_frame = "DEFAULT" if is_wanted else "NONREF"
                if not is_wanted:
                    self._furthest_skipped = max(self._furthest_skipped, number)
                yield number, packet
            gop += 1


def shared_video(path: Path) -> Video:
    """The open video that all readers of single frames share. Do not close it."""
    return _shared_video(path, *_version(path))


def frame_count(path: Path) -> int:
    """The number of a video's frames."""
    return _index(path, *_version(path)).frame_count


def frame_header(path: Path, number: int) -> Header:
    """The size and orientation of a video's frame, which must exist."""
    version = _version(path)
    _index(path, *version).require_frame(number)
    return _header(path, *version)


def _version(path: Path) -> tuple[int, int]:
    """What changes when the file does."""
    try:
        status = path.stat()
    except OSError as error:
        raise ImageError(path, error.strerror or "the file cannot be read") from error
    return status.st_size, status.st_mtime_ns


@lru_cache(maxsize=16)
def _index(path: Path, size: int, modified: int) -> VideoIndex:
    return VideoIndex(path)


@lru_cache(maxsize=_SHARED_VIDEOS)
def _shared_video(path: Path, size: int, modified: int) -> Video:
    return Video(path, keep=True)


@lru_cache(maxsize=1024)
def _header(path: Path, size: int, modified: int) -> Header:
    with Video(path) as video:
        return video.header
