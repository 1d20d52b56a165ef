"""Opening, stepping and jumping in an hour of 1080p H.264: processor time, with all the decoder's threads, and memory.

    python -m tests.benchmarks.long_video FOLDER [KEYFRAME_SPACING]

One GOP of a moving, noisy portrait is encoded at 5 Mbit/s, and repeated for an hour in FOLDER, which needs 2.3 GB.
"""

import sys
import time
from fractions import Fraction
from pathlib import Path

import numpy as np
import psutil

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data import geometry
from faceloupe.core.media.images import read_image
from faceloupe.core.media.warp import warp

FRAMES = 108_000
RATE = 30


def write_hour(path, spacing):
    import av

    from tests.clips import write_clip

    still = read_image(SAMPLES / "astronaut.jpg")
    noise = np.random.default_rng(0).integers(0, 6, (1200, 1920, 3), np.uint8)
    frames = (
        warp(still, geometry.similarity(scale=0.25, angle=n / 2000, shift=(n / 5, 0)), (1920, 1080)) // 2
        + noise[n % 120 :][:1080]
        for n in range(spacing)
    )
    options = {"b": str(5_000_000 * 25 // RATE), "g": str(spacing), "preset": "veryfast", "sc_threshold": "0"}
    piece = write_clip(path.with_stem("piece"), frames, options=options)
    with av.open(str(piece)) as source, av.open(str(path), "w") as hour:
        stream = hour.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        for start in range(0, FRAMES, spacing):
            for place, packet in enumerate(packets):
                copy = av.Packet(bytes(packet))
                copy.time_base = Fraction(1, RATE)
                copy.pts = start + round(packet.pts * packet.time_base * 25)
                copy.dts = start + place - 2
                copy.is_keyframe = packet.is_keyframe
                copy.stream = stream
                hour.mux(copy)


def milliseconds(work, *arguments):
    start = time.process_time()
    work(*arguments)
    return 1000 * (time.process_time() - start)


def report(name, times):
    memory = psutil.Process().memory_info().rss / 1e6
    print(f"  {name}: mean {np.mean(times):.0f} ms, worst {np.max(times):.0f} ms; {memory:.0f} MB in use")


def main(folder, spacing="60"):
    from faceloupe.core.media.video import frame_count

    for suffix in (".mp4", ".mkv"):
        path = Path(folder, f"hour{suffix}")
        write_hour(path, int(spacing))
        print(f"{path.name}, {path.stat().st_size / 1e9:.1f} GB, a keyframe every {spacing} frames")

        def read(frame, path=path):
            return milliseconds(read_image, path / str(frame))

        report("first frame", [read(0)])
        report("counting the frames", [milliseconds(frame_count, path)])
        report("jump", [read(frame) for frame in np.random.default_rng(0).integers(FRAMES, size=20)])
        read(50_000)
        report("step forwards", [read(frame) for frame in range(50_001, 50_200)])
        read(70_000)
        report("step backwards", [read(frame) for frame in range(69_999, 69_800, -1)])
        path.unlink()


if __name__ == "__main__":
    main(*sys.argv[1:])
