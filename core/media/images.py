"""Reading and writing images. Whatever the file holds, it comes out upright, as 8-bit grey or RGB."""

import hashlib
import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.files import read_start
from faceloupe.core.media import decoding
from faceloupe.core.media.decoding import ImageError as ImageError
from faceloupe.core.media.headers import Header, parse_header

_SMALL_FILE = 2**16  # bytes; up to here one read is quicker than seeking
_WRITE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95},
}
# What each EXIF orientation asks for: a flip, as cv2.flip numbers them, and then perhaps a swap of the axes.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 0, 7: -1, 8: 1}
_TRANSPOSED = (5, 6, 7, 8)


def read_image(path: Path) -> np.ndarray:
    """The image as shown after EXIF rotation: uint8, (height, width) if grey, else (height, width, 3) RGB."""
    with decoding.open_file(path) as file:
        picture = decoding.open_picture(file, path)
        pixels = decoding.stored_pixels(picture, path)
        return _upright(pixels, decoding.orientation_of(picture))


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
    with decoding.open_file(path) as file:
        picture = decoding.open_picture(file, path)
        stored_size = picture.size
        scale = min(1.0, longest_side / max(stored_size))
        width = max(1, round(picture.width * scale))
        height = max(1, round(picture.height * scale))
        if picture.format in ("JPEG", "MPO"):
            picture.draft(None, (width, height))
        pixels = decoding.stored_pixels(picture, path)
        if pixels.shape[:2] != (height, width):
            pixels = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)
        header = Header(stored_size, decoding.orientation_of(picture), plain=None)
        return _upright(pixels, header.orientation), header.size


def image_size(path: Path) -> tuple[int, int]:
    """The (width, height) that `read_image` would give, from the header alone."""
    return read_header(path).size


def read_header(path: Path | str, *, whole: bool = False) -> Header:
    """What an image is, without decoding it. `whole` also makes sure that the file is not truncated."""
    header = _header_of_small_file(path) or _header_of_any_file(path, whole=whole)
    decoding.check_size(header.stored_size, path)
    return header


def fingerprint(path: Path) -> str:
    """Sixteen hexadecimal digits that follow a file's content through renaming and copying."""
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


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    if orientation in _FLIPS:
        cv2.flip(pixels, _FLIPS[orientation], dst=pixels)
    if orientation in _TRANSPOSED:
        return cv2.transpose(pixels)
    return pixels
