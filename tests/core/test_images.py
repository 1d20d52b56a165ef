import base64
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from faceloupe.core.media.folders import find_images, natural_order
from faceloupe.core.media.images import (
    ImageError,
    fingerprint,
    image_size,
    read_grey,
    read_header,
    read_image,
    read_preview,
    write_image,
)
from tests.data import portrait

RGB = portrait(size=(96, 64))[0]
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
# 64 × 32 as stored: the left half black and the right half white. It asks to be turned clockwise.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAchtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAADRpbG9jAAAA"
    "AERAAAIAAQAAAAAB7AABAAAAAAAAAKYAAgAAAAACkgABAAAAAAAAACQAAAA4aWluZgAAAAAAAgAAABVpbmZlAgAAAAABAABodmMxAAAAABVpbmZl"
    "AgAAAQACAABFeGlmAAAAAA5waXRtAAAAAAABAAABB2lwcnAAAADmaXBjbwAAAHZodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH/"
    "/wNwAAADAJAAAAMAAAMAHroCQGEAAQAqQgEBA3AAAAMAkAAAAwAAAwAeoCCBBZbq5Ka5uAhoMCAAAAMDIAAAAwAhYgABAAZEAcFzwIkAAAATY29s"
    "cm5jbHgAAQANAAaAAAAAFGlzcGUAAAAAAAAAQAAAAEAAAAAoY2xhcAAAAEAAAAABAAAAIAAAAAEAAAAAAAAAAv///+AAAAACAAAAEHBpeGkAAAAA"
    "AwgICAAAAAlpcm90AwAAABlpcG1hAAAAAAAAAAEAAQaBAgMFhIYAAAAaaXJlZgAAAAAAAAAOY2RzYwACAAEAAQAAANJtZGF0AAAAoigBrwngOdva"
    "D///iiMoB08/1VS/ZUFB/XIwn/ZFSlYbXbYAzITKDSuTxv0FATsAPMALrHkuzxzHYejKglUuktDDJX1IexPBPvCm/ALtbUfHhVgcE4SN4BgXOm4f"
    "FqfV8v5B+IcuA0kpKn3yKEG5eZxGhut1NKO62h+oRTt+uqBomhm6udQ+rmrk+rp68Nj3g7fV6tFnpvTHdm5yz6+46xUzRgAAAAZFeGlmAABNTQAq"
    "AAAACAABARIAAwAAAAEABgAAAAAAAA=="
)


def gap(first, second):
    assert first.shape == second.shape and first.dtype == np.uint8
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tiff", ".webp", ".avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(RGB)
    stored.info["exif"] = exif.tobytes()
    exif[0x0112] = orientation
    ImageOps.exif_transpose(stored).save(path, exif=exif, quality=95, speed=10)
    assert gap(read_image(path), RGB) < 4
    preview, size = read_preview(path, 48)
    assert size == image_size(path) == (96, 64)
    assert gap(preview, cv2.resize(RGB, (48, 32), interpolation=cv2.INTER_AREA)) < 6


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def test_exif_behind_a_pngs_pixels_counts(tmp_path):
    path, exif = tmp_path / "a.png", Image.Exif()
    exif[0x0112] = 6
    write_image(path, GREY)
    path.write_bytes(path.read_bytes()[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + chunk(b"IEND", b""))
    assert image_size(path) == read_image(path).shape[::-1] == read_preview(path, 20)[1] == (64, 96)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.pgm", "L"),
        ("a.BMP", "P"),
        ("a.png", "P"),
        ("a.png", "LA"),
        ("a.webp", "RGBA"),
        ("a.jpg", "CMYK"),
        ("a.tif", "CMYK"),
    ],
)
def test_every_mode_gives_the_same_grey(tmp_path, name, mode):
    picture = Image.fromarray(RGB).quantize() if mode == "P" else Image.fromarray(RGB).convert(mode)
    picture.save(tmp_path / name, quality=95)
    grey = read_grey(tmp_path / name)
    assert gap(grey, GREY) < 3 and grey.flags.writeable and grey.flags.c_contiguous


def test_what_is_transparent_shows_white(tmp_path):
    write_image(tmp_path / "a.png", np.dstack([RGB, np.tile(np.arange(96) < 48, (64, 1)) * np.uint8(255)]))
    image = read_image(tmp_path / "a.png")
    assert (image[:, :48] == RGB[:, :48]).all() and (image[:, 48:] == 255).all()


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize(
    ("suffix", "pixels"), [(".png", GREY), (".tif", GREY), (".pgm", GREY), (".png", RGB), (".tif", RGB)]
)
def test_deep_images_are_scaled_by_the_bits_that_they_use(tmp_path, suffix, pixels, bits):
    deep = np.rint(pixels * ((2**bits - 1) / 255)).astype(np.uint16)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), deep if deep.ndim == 2 else deep[..., ::-1])
    assert gap(read_image(tmp_path / f"a{suffix}"), pixels) < 0.6


@pytest.mark.parametrize("name", ["a.HEIC", "misnamed.jpg"])
def test_heic(tmp_path, name):
    (tmp_path / name).write_bytes(HEIC)
    grey = read_grey(tmp_path / name)
    assert image_size(tmp_path / name) == grey.shape[::-1] == (32, 64)
    assert grey[:28].max() < 20 and grey[36:].min() > 235


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".pgm", ".bmp", ".tif", ".webp", ".avif", ".heic"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.9])
def test_truncated_and_empty_files_are_named(tmp_path, suffix, kept):
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(HEIC) if suffix == ".heic" else write_image(path, GREY)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    for read in (read_image, lambda path: read_header(path, whole=True), lambda path: read_preview(path, 16)):
        with pytest.raises(ImageError, match=rf"cut\{suffix}: .*(empty|truncated|damaged)"):
            read(path)


def test_data_after_a_jpeg_does_no_harm(tmp_path):
    write_image(tmp_path / "a.jpg", RGB)
    before = fingerprint(tmp_path / "a.jpg")
    (tmp_path / "a.jpg").write_bytes((tmp_path / "a.jpg").read_bytes() + b"a motion photo's video")
    assert image_size(tmp_path / "a.jpg") == (96, 64) and fingerprint(tmp_path / "a.jpg") != before


@pytest.mark.skipif(os.name != "posix", reason="needs pipes and links")
def test_a_folder_is_listed_once_in_natural_order(tmp_path):
    folder = tmp_path / "photos"
    names = ["2.jpg", "10.JPG", "a/1.png", "a b/1.png", "B.webp", os.fsdecode(b"caf\xe9.png"), '人脸/é, "x" & y.png']
    for name in [*names, "._2.jpg", ".hidden/1.png", "notes.txt", "../beside/1.png", "../other.png"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(cv2.imencode(".png", GREY)[1].tobytes())
    for link, target in {"a/loop": "..", "up": "..", "again": "a", "self": "self", "z": "../beside"}.items():
        (folder / link).symlink_to(target)
    files = find_images(folder)
    assert files == [*names[:6], "z/1.png", names[6]]
    assert all(gap(read_image(folder / file), GREY) == 0 for file in files)
    os.mkfifo(folder / "pipe.jpg")
    with pytest.raises(ImageError, match="not a file"):
        read_image(folder / "pipe.jpg")


def test_natural_order_breaks_ties_the_same_way_every_time():
    assert (
        natural_order(["a1", "A1", "a01", "a2"])
        == natural_order(["a2", "a01", "A1", "a1"])
        == ["A1", "a01", "a1", "a2"]
    )
