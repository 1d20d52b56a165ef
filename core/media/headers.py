"""The size and orientation of a JPEG or PNG, several times faster than opening it with a decoder.

Importing or exporting labels asks this of every image, so it sets their speed.
"""

import os
import struct
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from PIL import ExifTags, Image

_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_METADATA, _JPEG_PIXELS, _JPEG_END = 0xE1, 0xDA, b"\xff\xd9"
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


class Header(NamedTuple):
    """What an image file says of itself."""

    stored_size: tuple[int, int]  # (width, height) before EXIF rotation
    orientation: int
    plain: str | None  # "JPEG" or "PNG" for 8-bit opaque grey or RGB, which every tool decodes alike

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) as shown."""
        return (self.stored_size[1], self.stored_size[0]) if 5 <= self.orientation <= 8 else self.stored_size


def orientation_in(read_exif: Callable[[], Image.Exif]) -> int:
    """The orientation, 1 to 8. Viewers show an image with damaged EXIF as it is stored, and so do we."""
    try:
        orientation = read_exif().get(ExifTags.Base.Orientation)
    except Exception:
        return 1
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1


def scan(file: BinaryIO) -> Header | None:
    """The header of an ordinary JPEG or PNG, or None where a decoder must judge. Raises EOFError if it is cut short."""
    start = file.read(8)
    try:
        if start == _PNG_SIGNATURE:
            return _scan_png(file)
        if start[4:] == b"ftyp":
            _check_boxes(file)
        return _scan_jpeg(file) if start[:2] == b"\xff\xd8" else None
    except struct.error as error:
        raise EOFError("it ends early") from error


def _check_boxes(file: BinaryIO) -> None:
    """AVIF and HEIC decoders notice a missing end only once they reach it."""
    place, end = 0, file.seek(0, os.SEEK_END)
    while place + 8 <= end:
        file.seek(place)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            (length,) = struct.unpack(">Q", file.read(8))
        if kind == b"mdat" and place + length > end:
            raise EOFError("it ends early")
        place += length or end


def _scan_jpeg(file: BinaryIO) -> Header | None:
    size, orientation, plain, place = None, None, None, 2
    while True:
        file.seek(place)
        lead, marker, length = struct.unpack(">BBH", file.read(4))
        if lead != 0xFF or marker == 0xFF or length < 2:
            return None
        if marker == _JPEG_PIXELS:
            break
        if marker in _JPEG_FRAMES:
            bits, height, width, channels = struct.unpack(">BHHB", file.read(6))
            size, plain = (width, height), "JPEG" if bits == 8 and channels in (1, 3) else None
        elif marker == _JPEG_METADATA:
            segment = file.read(length - 2)
            if segment.startswith(b"Exif\0\0"):
                orientation = orientation or _exif_orientation(segment)
            elif b"tiff:Orientation" in segment:
                return None
        place += length + 2
    file.seek(-2, os.SEEK_END)
    if file.read(2) != _JPEG_END:  # Phones append data of their own after the picture.
        file.seek(place)
        if _JPEG_END not in file.read(2**28):
            raise EOFError("it ends early")
    return Header(size, orientation or 1, plain) if size and all(size) else None


def _exif_orientation(segment: bytes) -> int:
    def read() -> Image.Exif:
        exif = Image.Exif()
        exif.load(segment)
        return exif

    return orientation_in(read)


def _scan_png(file: BinaryIO) -> Header | None:
    _, kind, width, height, bits, colour = struct.unpack(">I4sIIBB7x", file.read(25))
    if kind != b"IHDR" or not width * height:
        return None
    plain = bits == 8 and colour in (0, 2)
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", file.read(8))
        keyword = file.read(min(length, 24)) if kind in (b"tEXt", b"zTXt", b"iTXt") else b""
        if kind == b"eXIf" or keyword.startswith((b"Raw profile type exif", b"XML:com.adobe.xmp", b"exif")):
            return None
        plain = plain and kind != b"tRNS"
        file.seek(length - len(keyword) + 4, os.SEEK_CUR)
    return Header((width, height), 1, "PNG" if plain else None)
