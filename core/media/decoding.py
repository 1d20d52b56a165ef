"""Decoding with Pillow: opening a file safely, and making 8-bit pixels of whatever it holds."""

import io
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.files import regular_file_size
from faceloupe.core.media.colour import srgb_pixels, to_eight_bits
from faceloupe.core.media.headers import exif_orientation

MAX_PIXELS = 250_000_000

# Only these decoders, and that for HEIC, ever see a file, whatever it is called.
PILLOW_FORMATS = ("JPEG", "PNG", "PPM", "BMP", "WEBP", "TIFF", "AVIF")

# What each EXIF orientation asks for: a flip, as cv2.flip numbers them, and then perhaps a swap of the axes.
_FLIPS = {2: 1, 3: -1, 4: 0, 6: 0, 7: -1, 8: 1}
_TRANSPOSED = (5, 6, 7, 8)


class ImageError(FaceloupeError):
    """A file that cannot be used as an image. `cause` says why, without the path."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path = Path(path)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class _PillowLimitLifted:
    """A block in which Pillow's size limit gives way to `MAX_PIXELS`. Any number of threads may be inside at once.

    Pillow has only a global for it, which is put back as soon as the last thread leaves.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._callers_limit: int | None = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._callers_limit = Image.MAX_IMAGE_PIXELS
                Image.MAX_IMAGE_PIXELS = None
            self._inside += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                Image.MAX_IMAGE_PIXELS = self._callers_limit


_pillow_limit_lifted = _PillowLimitLifted()


@contextmanager
def open_file(path: Path | str) -> Iterator[io.BufferedReader]:
    """Open an image's file. Whatever goes wrong inside the block becomes an ImageError."""
    try:
        status = os.stat(path)  # noqa: PTH116 - making a Path costs as much as reading a header
        if not regular_file_size(status, path):
            raise ImageError(path, "the file is empty")
        with open(path, "rb") as file:  # noqa: PTH123
            yield file
    except ImageError:
        raise
    except UnidentifiedImageError as error:
        raise ImageError(path, "this is not an image in a supported format, or its header is damaged") from error
    except MemoryError as error:
        raise ImageError(path, "there is not enough memory to open this image") from error
    except Exception as error:  # Decoders report damage with exceptions of every kind.
        detail = " ".join(str(error).split())
        cause = getattr(error, "strerror", None) or f"the image is truncated or damaged ({detail})"
        raise ImageError(path, cause) from error


def open_picture(file: io.BufferedReader, path: Path | str) -> ImageFile.ImageFile:
    """Pillow's image for an open file, with its size checked and its pixels not yet decoded."""
    file.seek(0)
    is_heif = file.read(8)[4:] == b"ftyp"
    try:
        with _pillow_limit_lifted:
            picture = Image.open(file, formats=PILLOW_FORMATS)
    except UnidentifiedImageError:
        if not is_heif:
            raise
        picture = _open_heic(file, path)
    check_size(picture.size, path)
    return picture


def check_size(size: tuple[int, int], path: Path | str) -> None:
    """Refuse an image of more than `MAX_PIXELS`."""
    width, height = size
    if width * height > MAX_PIXELS:
        megapixels = MAX_PIXELS // 10**6
        raise ImageError(path, f"{width:,} × {height:,} pixels is over the limit of {megapixels} megapixels")


def decode(picture: Image.Image) -> None:
    """Have Pillow decode the pixels, if it has not yet."""
    if picture.format == "TIFF":  # Only this decoder checks the size a second time.
        with _pillow_limit_lifted:
            picture.load()
    else:
        picture.load()


def orientation_of(picture: Image.Image) -> int:
    """The EXIF orientation that is left for us to apply."""
    if picture.format == "TIFF":  # Pillow turns these itself.
        return 1
    if picture.format == "PNG":  # Its EXIF may lie behind the pixels.
        decode(picture)
    return exif_orientation(picture.getexif)


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Stored pixels as an EXIF orientation shows them. The array given may be changed."""
    if orientation in _FLIPS:
        cv2.flip(pixels, _FLIPS[orientation], dst=pixels)
    if orientation in _TRANSPOSED:
        return cv2.transpose(pixels)
    return pixels


def stored_samples(picture: ImageFile.ImageFile, path: Path) -> np.ndarray:
    """Writable grey or RGB samples at the file's own depth, which neither EXIF nor a colour profile has touched."""
    deep = _deep_samples(picture, path)
    return np.array(_opaque(picture)) if deep is None else deep


def shown_pixels(picture: ImageFile.ImageFile, path: Path) -> np.ndarray:
    """Writable 8-bit grey or sRGB pixels, before any EXIF rotation. What is transparent shows white."""
    deep = _deep_samples(picture, path)
    shown: Image.Image = picture
    if deep is not None:
        shown = Image.fromarray(to_eight_bits(deep))
        if "A" in picture.getbands():
            shown.putalpha(picture.getchannel("A"))
    if shown.mode != "CMYK":
        shown = _opaque(shown)
    return srgb_pixels(shown, picture.info.get("icc_profile"))


def _deep_samples(picture: ImageFile.ImageFile, path: Path) -> np.ndarray | None:
    """Decode the picture, and return its samples if they have more than 8 bits."""
    # Decoding clears the tile list, which alone tells the depth of colour samples.
    if picture.mode in ("RGB", "RGBA") and _has_deep_tiles(picture):
        # Pillow keeps only the high byte of these, which is next to nothing when 10 to 14 bits are used.
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        samples = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        if samples is not None:
            return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB)
    decode(picture)
    if picture.mode.startswith(("I", "F")):
        samples = np.asarray(picture)
        return samples.astype(samples.dtype.newbyteorder("="))
    return None


def _has_deep_tiles(picture: ImageFile.ImageFile) -> bool:
    if not picture.tile:
        return False
    arguments = picture.tile[0].args
    if picture.format == "PPM":  # Its decoder is given the white level, unless that is 255.
        return isinstance(arguments, tuple) and int(arguments[-1]) > 255
    return ";16" in str(arguments) and picture.format in ("PNG", "TIFF")


def _open_heic(file: io.BufferedReader, path: Path | str) -> ImageFile.ImageFile:
    # Imported here, because few folders need it. The two packages are one library, and only the second is kept up.
    package = next(filter(find_spec, ("pi_heif", "pillow_heif")), None)
    if package is None:
        raise ImageError(path, "to read HEIC photos on this Python, install Faceloupe with its extra: [heic]")
    file.seek(0)
    try:
        # Not through `Image.open`, which would need the plugin registered for the whole process.
        return import_module(package).HeifImageFile(file)
    except SyntaxError as error:
        raise UnidentifiedImageError from error


def _opaque(picture: Image.Image) -> Image.Image:
    """`picture` in grey or RGB, on white."""
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        layer = picture.convert("RGBA")
        background = Image.new(mode, picture.size, "white")
        background.paste(layer, mask=layer)
        return background
    if picture.mode == mode:
        return picture
    return picture.convert(mode)
