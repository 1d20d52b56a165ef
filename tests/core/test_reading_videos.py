import random
import shutil
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest

from faceloupe.core.media import video_files, video_index
from faceloupe.core.media.folders import find_images, find_media
from faceloupe.core.media.images import ImageError, fingerprint, image_size, read_image, read_preview
from faceloupe.core.media.video import Video, frame_count
from tests.clips import number_shown, numbered_frame, write_numbered_clip

COUNT = 60
B_FRAMES = {"g": "14", "bf": "3"}
CLOSED = {"x264-params": "keyint=14:bframes=3:b-adapt=0:scenecut=0"}
OPEN = {"x264-params": "keyint=14:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}
UNEVEN = np.cumsum(np.random.default_rng(0).integers(5, 200, COUNT)).tolist()
CLIPS = {
    "closed.mp4": {"options": CLOSED},
    "open.mp4": {"options": OPEN},
    "uneven.mp4": {"options": CLOSED, "times": UNEVEN},
    "fragments.mp4": {"options": CLOSED, "muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "hevc.mov": {"codec": "libx265", "options": {"x265-params": "keyint=14:log-level=none:pools=none"}},
    "open.mkv": {"options": OPEN},
    "uneven.mkv": {"options": CLOSED, "times": UNEVEN},
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "14", "cpu-used": "8"}},
    "live.webm": {"codec": "libvpx", "options": {"g": "14"}, "muxer": {"live": "1"}},
    "h264.avi": {"options": OPEN},
    "mpeg4.avi": {"codec": "mpeg4", "options": B_FRAMES},
    "mjpeg.avi": {"codec": "mjpeg"},
    "mpeg2.mpg": {"codec": "mpeg2video", "options": B_FRAMES},
    "mpeg1.mpeg": {"codec": "mpeg1video", "options": {"g": "14"}},
}


@pytest.mark.parametrize("name", CLIPS)
def test_a_frame_is_the_same_by_playing_stepping_back_or_jumping(tmp_path, name):
    path = write_numbered_clip(tmp_path / name, COUNT, **CLIPS[name])
    with Video(path) as video:
        played = [pixels for _, pixels in video.frames()]
        assert [number_shown(pixels) for pixels in played] == list(range(COUNT))
        assert (len(video), video.problem) == (COUNT, "")
        for number in random.Random(0).sample(range(COUNT), COUNT):
            assert np.array_equal(video.read(number), played[number]), number
    for number in reversed(range(COUNT)):
        assert np.array_equal(read_image(path / str(number)), played[number]), number


@pytest.mark.parametrize("name", ["uneven.mp4", "uneven.mkv"])
def test_uneven_frames_keep_their_times(tmp_path, name):
    with Video(write_numbered_clip(tmp_path / name, COUNT, **CLIPS[name])) as video:
        seconds = [video.index.seconds(number) for number in range(COUNT)]
    assert seconds == pytest.approx([(time - UNEVEN[0]) / 1000 for time in UNEVEN], abs=0.001)


def test_a_clip_trimmed_without_encoding_starts_where_players_start_it(tmp_path):
    whole = write_numbered_clip(tmp_path / "whole.mp4", options=CLOSED)
    with av.open(str(whole)) as source, av.open(str(tmp_path / "trimmed.mp4"), "w") as trimmed:
        stream = trimmed.add_stream_from_template(source.streams.video[0])
        for packet in video_files.packets(source):
            shift = round(5 / 25 / packet.time_base)
            packet.pts -= shift
            packet.dts -= shift
            packet.stream = stream
            trimmed.mux(packet)
    with Video(tmp_path / "trimmed.mp4") as video:
        assert [number_shown(pixels) for _, pixels in video.frames()] == list(range(5, COUNT))


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_phone_clip_is_upright(tmp_path, degrees):
    path = write_numbered_clip(tmp_path / "phone.mov", 8, rotation=degrees)
    expected = np.rot90(numbered_frame(5), degrees // 90)
    assert np.abs(read_image(path / "5").astype(int) - expected).mean() < 4
    assert image_size(path / "5") == expected.shape[1::-1]
    preview, size = read_preview(path / "5", 40)
    assert (max(preview.shape), size) == (40, expected.shape[1::-1])


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_truncated_clip_is_named_and_its_first_frames_are_read(tmp_path, name):
    muxer = {"movflags": "faststart"} if name.endswith("mp4") else None
    path = write_numbered_clip(tmp_path / name, 200, options={"g": "14", "bf": "0"}, muxer=muxer)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with Video(path) as video:
        assert "truncated" in video.problem
        shown = [number_shown(pixels) for _, pixels in video.frames() if pixels is not None]
    assert 50 < len(shown) < 200
    assert shown == list(range(len(shown)))
    with pytest.raises(ImageError, match="truncated"):
        read_image(path / "199")


def test_damage_in_the_middle_does_not_renumber_later_frames(tmp_path):
    path = write_numbered_clip(tmp_path / "clip.mp4", options=CLOSED)
    with av.open(str(path)) as container:
        damaged = list(video_files.packets(container))[20]
    data = bytearray(path.read_bytes())
    data[damaged.pos : damaged.pos + damaged.size] = b"\xff" * damaged.size
    path.write_bytes(data)
    with Video(path) as video:
        frames = dict(video.frames())
    assert any(pixels is None for pixels in frames.values())
    assert [number_shown(frames[number]) for number in range(28, COUNT)] == list(range(28, COUNT))


def test_what_is_no_video_is_refused_with_its_cause(tmp_path):
    whole = write_numbered_clip(tmp_path / "whole.mp4").read_bytes()
    contents = {
        b"": "empty",
        b"words" * 100: "not a video",
        b"ffconcat version 1.0\nfile whole.mp4\n": "not a video",
        whole[: len(whole) // 2]: "table of frames is missing",
    }
    for index, (data, cause) in enumerate(contents.items()):
        path = tmp_path / f"{index}.mp4"
        path.write_bytes(data)
        with pytest.raises(ImageError, match=cause):
            read_image(path / "0")
    with pytest.raises(ImageError, match="no frame 60: its last is 59"):
        image_size(tmp_path / "whole.mp4/60")


def test_a_clip_over_a_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(video_index, "MAX_FRAMES", 50)
    for name in ("long.mp4", "long.mkv"):
        with pytest.raises(ImageError, match="limit of 50 frames"):
            frame_count(write_numbered_clip(tmp_path / name))
    monkeypatch.setattr(video_files, "MAX_SIDE", 100)
    with pytest.raises(ImageError, match="limit of 100 a side"):
        frame_count(write_numbered_clip(tmp_path / "wide.mp4", 2))


def test_a_fingerprint_follows_a_renamed_clip_and_not_a_trimmed_one(tmp_path):
    path = write_numbered_clip(tmp_path / "a.mp4")
    renamed = Path(shutil.copy(path, tmp_path / "b é.mp4"))
    trimmed = write_numbered_clip(tmp_path / "c.mp4", 50)
    assert fingerprint(path / "3") == fingerprint(renamed / "3")
    assert len({fingerprint(each) for each in (path, path / "3", path / "4", trimmed, trimmed / "3")}) == 5
    assert (find_images(tmp_path), find_media(tmp_path)) == ([], ["a.mp4", "b é.mp4", "c.mp4"])


def test_reading_photos_does_not_load_the_video_library():
    script = "import sys, faceloupe.core.project.project; sys.exit('av' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[2]).returncode == 0
