"""The size and orientation of a JPEG or PNG, several times faster than opening it with a decoder.

Importing or exporting labels asks this of every image, so it sets their speed.
"""

import os
import struct
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

from PIL import ExifTags, Image

_JPEG_START = b"\xff\xd8"
_JPEG_END = b"\xff\xd9"
_JPEG_SIZE_MARKERS = (0xC0, 0xC1, 0xC2)  # SOF0 to SOF2
_JPEG_METADATA_MARKER = 0xE1  # APP1
_JPEG_PIXELS_MARKER = 0xDA  # SOS
_JPEG_END_SEARCH = 2**28  # bytes

_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_GREY_OR_RGB = (0, 2)
_PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_PNG_METADATA_KEYWORDS = (b"Raw profile type exif", b"XML:com.adobe.xmp", b"exif")


class Header(NamedTuple):
    """What an image file says of itself."""

    stored_size: tuple[int, int]  # (width, height) before EXIF rotation
    orientation: int
    plain: str | None  # "JPEG" or "PNG" for 8-bit opaque grey or RGB, which every tool decodes alike

    @property
    def size(self) -> tuple[int, int]:
        """(width, height) as shown."""
        if self.orientation < 5:
            return self.stored_size
        width, height = self.stored_size
        return height, width


def exif_orientation(read_exif: Callable[[], Image.Exif]) -> int:
    """The orientation, 1 to 8. Viewers show an image with damaged EXIF as it is stored, and so do we."""
    try:
        orientation = read_exif().get(ExifTags.Base.Orientation)
    except Exception:
        return 1
    if isinstance(orientation, int) and 1 <= orientation <= 8:
        return orientation
    return 1


def parse_header(file: BinaryIO) -> Header | None:
    """The header of an ordinary JPEG or PNG, or None where a decoder must judge. Raises EOFError if it is cut short."""
    start = file.read(8)
    try:
        if start == _PNG_SIGNATURE:
            return _parse_png(file)
        if start[4:] == b"ftyp":
            _check_heif_end(file)
        if start[:2] == _JPEG_START:
            return _parse_jpeg(file)
    except struct.error as error:
        raise EOFError("it ends early") from error
    return None


def _check_heif_end(file: BinaryIO) -> None:
    """Raise EOFError if an AVIF or HEIC file is cut short, which their decoders notice only once they get there."""
    end = file.seek(0, os.SEEK_END)
    offset = 0
    while offset + 8 <= end:
        file.seek(offset)
        length, kind = struct.unpack(">I4s", file.read(8))
        if length == 1:
            (length,) = struct.unpack(">Q", file.read(8))
        if kind == b"mdat" and offset + length > end:
            raise EOFError("it ends early")
        offset += length or end


def _parse_jpeg(file: BinaryIO) -> Header | None:
    width = height = 0
    orientation = None
    plain = None
    offset = len(_JPEG_START)
    while True:
        file.seek(offset)
        lead, marker, length = struct.unpack(">BBH", file.read(4))
        if lead != 0xFF or marker == 0xFF or length < 2:
            return None
        if marker == _JPEG_PIXELS_MARKER:
            break
        if marker in _JPEG_SIZE_MARKERS:
            bits, height, width, channels = struct.unpack(">BHHB", file.read(6))
            plain = "JPEG" if bits == 8 and channels in (1, 3) else None
        elif marker == _JPEG_METADATA_MARKER:
            segment = file.read(length - 2)
            if segment.startswith(b"Exif\0\0"):
                orientation = orientation or _orientation_in_segment(segment)
            elif b"tiff:Orientation" in segment:
                return None
        offset += length + 2
    _check_jpeg_end(file, offset)
    if not (width and height):
        return None
    return Header((width, height), orientation or 1, plain)


def _check_jpeg_end(file: BinaryIO, pixels_offset: int) -> None:
    file.seek(-2, os.SEEK_END)
    if file.read(2) == _JPEG_END:
        return
    # Phones append data of their own after the picture.
    file.seek(pixels_offset)
    if _JPEG_END not in file.read(_JPEG_END_SEARCH):
        raise EOFError("it ends early")


def _orientation_in_segment(segment: bytes) -> int:
    def read() -> Image.Exif:
        exif = Image.Exif()
        exif.load(segment)
        return exif

    return exif_orientation(read)


def _parse_png(file: BinaryIO) -> Header | None:
    kind, width, height, bits, colour = struct.unpack(">4x4sIIBB7x", file.read(25))
    if kind != b"IHDR" or not (width and height):
        return None
    plain = "PNG" if bits == 8 and colour in _PNG_GREY_OR_RGB else None
    while kind != b"IEND":
        length, kind = struct.unpack(">I4s", file.read(8))
        keyword = b""
        if kind in _PNG_TEXT_CHUNKS:
            keyword = file.read(min(length, 24))
        if kind == b"eXIf" or keyword.startswith(_PNG_METADATA_KEYWORDS):
            return None
        if kind == b"tRNS":
            plain = None
        file.seek(length - len(keyword) + 4, os.SEEK_CUR)  # The 4 is the chunk's checksum.
    return Header((width, height), 1, plain)
