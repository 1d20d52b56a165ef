"""Reading and writing images. Whatever the file holds, it comes out upright, as 8-bit grey or sRGB.

A video's frame is read as the image `clip.mp4/12`, and the video itself as its first frame.
"""

import hashlib
import io
import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.files import read_start
from faceloupe.core.data.picture_names import is_video, split_name
from faceloupe.core.media import decoding
from faceloupe.core.media.decoding import ImageError as ImageError
from faceloupe.core.media.headers import Header, exif_orientation, parse_header

_SMALL_FILE = 2**16  # bytes; up to here one read is quicker than seeking
_VIDEO_SAMPLES = 16  # pieces of a video's file that its fingerprint covers
_VIDEO_SAMPLE_BYTES = 2**16
_WRITE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95},
}


def read_image(path: Path) -> np.ndarray:
    """The image as shown after EXIF rotation: uint8, (height, width) if grey, else (height, width, 3) RGB."""
    video_path, frame = _video_and_frame(path)
    if video_path:
        from faceloupe.core.media.video import Video, shared_video

        if frame is not None:
            return shared_video(video_path).read(frame)
        with Video(video_path) as video:  # A list's thumbnails must not push out the video that is being labelled.
            return video.read(0)
    with decoding.open_file(path) as file:
        picture = decoding.open_picture(file, path)
        pixels = decoding.shown_pixels(picture, path)
        return decoding.upright(pixels, decoding.orientation_of(picture))


def read_stored(path: Path | str) -> tuple[np.ndarray, int]:
    """A photo's samples, whatever its metadata says, and the orientation that `read_image` shows them in."""
    with decoding.open_file(path) as file:
        picture = decoding.open_picture(file, path)
        if picture.format != "TIFF":
            return decoding.stored_samples(picture, Path(path)), decoding.orientation_of(picture)
        # Pillow turns these itself, so turn them back. All orientations but the quarter turns undo themselves.
        orientation = exif_orientation(picture.getexif)
        pixels = decoding.stored_samples(picture, Path(path))
        return decoding.upright(pixels, {6: 8, 8: 6}.get(orientation, orientation)), orientation


def read_grey(path: Path) -> np.ndarray:
    """The image as uint8 (height, width), exactly as `to_grey` makes it from `read_image`."""
    return to_grey(read_image(path))


def to_grey(image: np.ndarray) -> np.ndarray:
    """The luma of an RGB image; a grey image itself."""
    if image.ndim == 2:
        return image
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def read_preview(path: Path, longest_side: int) -> tuple[np.ndarray, tuple[int, int]]:
    """The whole image shrunk to at most `longest_side`, and its full (width, height). A JPEG is only partly decoded."""
    video_path, _ = _video_and_frame(path)
    if video_path:
        pixels = read_image(path)
        size = (pixels.shape[1], pixels.shape[0])
        return cv2.resize(pixels, _shrunk(size, longest_side), interpolation=cv2.INTER_AREA), size
    with decoding.open_file(path) as file:
        picture = decoding.open_picture(file, path)
        stored_size = picture.size
        width, height = _shrunk(stored_size, longest_side)
        if picture.format in ("JPEG", "MPO"):
            picture.draft(None, (width, height))
        pixels = decoding.shown_pixels(picture, path)
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        header = Header(stored_size, decoding.orientation_of(picture), plain=None)
        return decoding.upright(pixels, header.orientation), header.size


def image_size(path: Path) -> tuple[int, int]:
    """The (width, height) that `read_image` would give, from the header alone."""
    return read_header(path).size


def read_header(path: Path | str, *, whole: bool = False) -> Header:
    """What an image is, without decoding it. `whole` also makes sure that the file is not truncated."""
    video_path, frame = _video_and_frame(path)
    if video_path:
        from faceloupe.core.media.video import frame_header

        return frame_header(video_path, frame or 0)
    header = _header_of_small_file(path) or _header_of_any_file(path, whole=whole)
    decoding.check_size(header.stored_size, path)
    return header


def fingerprint(path: Path | str) -> str:
    """Sixteen hexadecimal digits that follow a file's content through renaming and copying.

    A video's come from its size and a megabyte of samples, and a frame's from its video's and its number.
    """
    video_path, frame = _video_and_frame(path)
    if video_path:
        with decoding.open_file(video_path) as file:
            status = os.fstat(file.fileno())
        whole = _video_fingerprint(video_path, status.st_size, status.st_ctime_ns, status.st_mtime_ns)
        return whole if frame is None else hashlib.sha256(f"{whole}/{frame}".encode()).hexdigest()[:16]
    with decoding.open_file(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def write_image(path: Path, image: np.ndarray, *, durable: bool = True) -> None:
    """Save uint8 grey, RGB or RGBA pixels in the format that the suffix names. `durable` is as for `replacing`."""
    suffix = path.suffix.lower()
    kind = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if kind not in decoding.PILLOW_FORMATS:
        raise ImageError(path, "cannot write this kind of image; end the name in .png, .jpg, .webp, .tif or .bmp")
    options = _WRITE_OPTIONS.get(kind, {})
    with replacing(path, durable=durable) as draft:
        Image.fromarray(image).save(draft, kind, **options)


def _video_and_frame(path: Path | str) -> tuple[Path | None, int | None]:
    """The video that a path names, if any, and the frame if it names one."""
    file, frame = split_name(os.fspath(path).replace(os.sep, "/"))
    return Path(file) if is_video(file) else None, frame


@lru_cache(maxsize=256)
def _video_fingerprint(path: Path, size: int, *times: int) -> str:
    """`times` only keep the cache from answering for a file that has changed."""
    digest = hashlib.sha256(str(size).encode())
    last_offset = max(0, size - _VIDEO_SAMPLE_BYTES)
    with decoding.open_file(path) as file:
        for sample in range(_VIDEO_SAMPLES):
            file.seek(last_offset * sample // (_VIDEO_SAMPLES - 1))
            digest.update(file.read(_VIDEO_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _shrunk(size: tuple[int, int], longest_side: int) -> tuple[int, int]:
    width, height = size
    scale = min(1.0, longest_side / max(size))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _header_of_small_file(path: Path | str) -> Header | None:
    try:
        data, size = read_start(path, _SMALL_FILE)
        return parse_header(io.BytesIO(data)) if len(data) == size else None
    except (OSError, EOFError):  # The longer way names the cause.
        return None


def _header_of_any_file(path: Path | str, *, whole: bool) -> Header:
    with decoding.open_file(path) as file:
        header = parse_header(file)
        if header:
            return header
        picture = decoding.open_picture(file, path)
        header = Header(picture.size, decoding.orientation_of(picture), plain=None)
        if whole and picture.format in ("PPM", "BMP", "TIFF"):  # The others have shown a missing end by now.
            decoding.decode(picture)
        return header
