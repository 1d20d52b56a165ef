"""Reading and writing images. Whatever the file holds, it comes out upright, as 8-bit grey or RGB."""

import hashlib
import io
import os
import stat
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.files import read_start
from faceloupe.core.media.headers import Header, orientation_in, scan

MAX_PIXELS = 250_000_000

# Only these decoders ever see a file, whatever it is called.
_DECODERS = ("JPEG", "PNG", "PPM", "BMP", "WEBP", "TIFF", "AVIF")
_SMALL_FILE = 2**16  # bytes; up to here one read is quicker than seeking
_WRITE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "PNG": {"compress_level": 1},
    "WEBP": {"quality": 95},
}
# What each EXIF orientation asks for: a flip as cv2.flip numbers them, then whether to swap the axes.
_UPRIGHTING = {2: (1, False), 3: (-1, False), 4: (0, False), 5: (None, True), 6: (0, True), 7: (-1, True), 8: (1, True)}


class ImageError(FaceloupeError):
    """A file that cannot be used as an image. `cause` says why, without the path."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = Path(path), cause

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


def read_image(path: Path) -> np.ndarray:
    """The image as shown after EXIF rotation: uint8, (height, width) if grey, else (height, width, 3) RGB."""
    with _opened(path) as picture:
        pixels = _pixels(picture, path)
        return _upright(pixels, _orientation(picture))


def read_grey(path: Path) -> np.ndarray:
    """uint8 (height, width), exactly as `to_grey` makes it from `read_image`."""
    return to_grey(read_image(path))


def to_grey(image: np.ndarray) -> np.ndarray:
    """The luma of an RGB image; a grey image itself."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def read_preview(path: Path, longest_side: int) -> tuple[np.ndarray, tuple[int, int]]:
    """The whole image shrunk to at most `longest_side`, and its full (width, height). A JPEG is only partly decoded."""
    with _opened(path) as picture:
        stored_size = picture.size
        scale = min(1.0, longest_side / max(stored_size))
        size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
        if picture.format in ("JPEG", "MPO"):
            picture.draft(None, size)
        pixels = _pixels(picture, path)
        if pixels.shape[1::-1] != size:
            pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
        header = Header(stored_size, _orientation(picture), None)
        return _upright(pixels, header.orientation), header.size


def image_size(path: Path) -> tuple[int, int]:
    """(width, height) as `read_image` would give it, from the header alone."""
    return read_header(path).size


def read_header(path: Path | str, *, whole: bool = False) -> Header:
    """What an image is, without decoding it. `whole` also makes sure that the file is not truncated."""
    try:
        data, size = read_start(path, _SMALL_FILE)
        header = scan(io.BytesIO(data)) if len(data) == size else None
    except (OSError, EOFError):  # The longer way names the cause.
        header = None
    if header is None:
        with _file(path) as file:
            header = scan(file)
            if header is None:
                picture = _picture(file, path)
                header = Header(picture.size, _orientation(picture), None)
                if whole and picture.format in ("PPM", "BMP", "TIFF"):  # The others have shown it by now.
                    _decode(picture)
    _check_size(header.stored_size, path)
    return header


def fingerprint(path: Path) -> str:
    """Sixteen hexadecimal digits that follow a file's content through renaming and copying."""
    with _file(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def write_image(path: Path, image: np.ndarray, *, durable: bool = True) -> None:
    """Save uint8 grey, RGB or RGBA pixels in the format that the suffix names. `durable` is as for `replacing`."""
    suffix = path.suffix.lower()
    kind = Image.EXTENSION.get(suffix) or Image.registered_extensions().get(suffix)
    if kind not in _DECODERS:
        raise ImageError(path, "cannot write this kind of image; end the name in .png, .jpg, .webp, .tif or .bmp")
    with replacing(path, durable=durable) as draft:
        Image.fromarray(image).save(draft, kind, **_WRITE_OPTIONS.get(kind, {}))


@contextmanager
def _file(path: Path | str) -> Iterator[io.BufferedReader]:
    """The open file. Whatever goes wrong inside the block becomes an ImageError."""
    try:
        status = os.stat(path)  # noqa: PTH116 - making a Path costs as much as reading a header
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(status.st_mode):
            raise ImageError(path, "this is not a file")
        if not status.st_size:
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


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    with _file(path) as file:
        yield _picture(file, path)


def _picture(file: io.BufferedReader, path: Path | str) -> ImageFile.ImageFile:
    file.seek(0)
    head = file.read(12)
    try:
        with _pillow_limit_lifted:
            picture = Image.open(file, formats=_DECODERS)
    except UnidentifiedImageError:
        if head[4:8] != b"ftyp":
            raise
        import pi_heif  # Here, because few folders need it and the window's start-up should not pay for it.

        file.seek(0)
        try:
            # Not through `Image.open`, which would need the plugin registered for the whole process.
            picture = pi_heif.HeifImageFile(file)
        except SyntaxError as error:
            raise UnidentifiedImageError from error
    _check_size(picture.size, path)
    return picture


def _decode(picture: Image.Image) -> None:
    if picture.format == "TIFF":  # Only this decoder checks the size a second time.
        with _pillow_limit_lifted:
            picture.load()
    else:
        picture.load()


def _check_size(size: tuple[int, int], path: Path | str) -> None:
    if size[0] * size[1] > MAX_PIXELS:
        raise ImageError(
            path, f"{size[0]:,} × {size[1]:,} pixels is over the limit of {MAX_PIXELS // 10**6} megapixels"
        )


def _orientation(picture: ImageFile.ImageFile) -> int:
    """The EXIF orientation that is left for us to apply."""
    if picture.format == "TIFF":  # Pillow turns these itself.
        return 1
    if picture.format == "PNG":  # Its EXIF may lie behind the pixels.
        _decode(picture)
    return orientation_in(picture.getexif)


def _upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    flip, swap = _UPRIGHTING.get(orientation, (None, False))
    if flip is not None:
        cv2.flip(pixels, flip, dst=pixels)
    return cv2.transpose(pixels) if swap else pixels


def _pixels(picture: Image.Image, path: Path) -> np.ndarray:
    """Writable 8-bit pixels, as stored. What is transparent shows white."""
    deep_colour = picture.format in ("PNG", "TIFF") and ";16" in str(getattr(picture, "tile", [])[:1])
    _decode(picture)
    if picture.mode.startswith(("I", "F")):
        return _to_eight_bits(np.asarray(picture))
    if deep_colour and picture.mode in ("RGB", "RGBA") and np.asarray(picture)[..., :3].max() < 64:
        # Pillow keeps only the high byte of colour samples, which is next to nothing when 10 to 14 bits are used.
        flags = cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        samples = cv2.imdecode(np.fromfile(path, np.uint8), flags)
        if samples is not None:
            return _to_eight_bits(samples)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    if picture.has_transparency_data:
        layer = picture.convert("RGBA")
        picture = Image.new(mode, picture.size, "white")
        picture.paste(layer, mask=layer)
    return np.array(picture if picture.mode == mode else picture.convert(mode))


def _to_eight_bits(samples: np.ndarray) -> np.ndarray:
    """Scale by the depth that the samples use: cameras store 10, 12 or 14 bits in 16 without saying so."""
    if samples.dtype.kind == "u":
        samples = samples.astype(np.uint16, copy=False)  # in this machine's byte order
    else:
        samples = np.nan_to_num(samples.astype(np.float32), posinf=0).clip(0)
    brightest = float(samples.max())
    whites = [2**bits - 1 for bits in (1, 8, 10, 12, 14, 16)]
    white = next((white for white in whites if brightest <= white), brightest)
    return cv2.convertScaleAbs(samples, alpha=255 / white)
