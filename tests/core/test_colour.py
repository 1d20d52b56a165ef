import io
import struct

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from faceloupe import Project
from faceloupe.core.exchange.exporting import export
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.media.images import read_image, read_preview, read_stored
from tests.data import labelled_folder, portrait

RGB = portrait(size=(96, 64))[0]
GREY = cv2.cvtColor(RGB, cv2.COLOR_RGB2GRAY)
# From linear RGB to XYZ under D50.
SRGB = np.array([[0.4361, 0.3851, 0.1431], [0.2225, 0.7169, 0.0606], [0.0139, 0.0971, 0.7141]])
DISPLAY_P3 = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])


def fixed(*values):
    return struct.pack(f">{len(values)}i", *(round(value * 65536) for value in values))


def icc_profile(space, tags):
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(0.9642, 1, 0.8249), **tags}
    start = 132 + 12 * len(tags)
    table = body = b""
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data
    header = struct.pack(">I4xI4s4s4s12x4s", start + len(body), 0x04000000, b"mntr", space, b"XYZ ", b"acsp")
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def display_p3():
    curve = b"para\0\0\0\0\0\3\0\0" + fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {name + b"TRC": curve for name in (b"r", b"g", b"b")}
    for name, column in zip((b"r", b"g", b"b"), DISPLAY_P3.T, strict=True):
        tags[name + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(*column)
    return icc_profile(b"RGB ", tags)


def linear(pixels):
    values = pixels / 255
    return np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)


def in_display_p3(pixels):
    light = (linear(pixels) @ (np.linalg.inv(DISPLAY_P3) @ SRGB).T).clip(0, 1)
    values = np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return np.rint(values * 255).astype(np.uint8)


def gap(first, second):
    assert first.shape == second.shape and first.dtype == np.uint8
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jpg"])
def test_a_display_p3_photo_shows_its_true_colours(tmp_path, suffix):
    orange = np.full((32, 32, 3), (230, 90, 40), np.uint8)
    path = tmp_path / f"a{suffix}"
    Image.fromarray(in_display_p3(orange)).save(path, icc_profile=display_p3(), lossless=True)
    assert gap(in_display_p3(orange), orange) > 10
    assert gap(read_image(path), orange) < 2
    assert gap(read_preview(path, 8)[0], orange[:8, :8]) < 2


@pytest.mark.parametrize("gammas", [(2.2, 2.2, 2.2), (1.8, 1.8, 1.8), (1.0, 1.0, 1.0), (1.6, 2.2, 2.6)])
def test_any_tone_curves_convert_as_littlecms_does(tmp_path, gammas):
    tags = {}
    for name, gamma, column in zip((b"r", b"g", b"b"), gammas, DISPLAY_P3.T, strict=True):
        tags[name + b"TRC"] = b"para" + bytes(8) + fixed(gamma)
        tags[name + b"XYZ"] = b"XYZ " + bytes(4) + fixed(*column)
    profile = icc_profile(b"RGB ", tags)
    Image.fromarray(RGB).save(tmp_path / "a.png", icc_profile=profile)
    expected = ImageCms.profileToProfile(Image.fromarray(RGB), io.BytesIO(profile), ImageCms.createProfile("sRGB"))
    assert cv2.absdiff(read_image(tmp_path / "a.png"), np.asarray(expected)).max() <= 3


def test_a_grey_profile_counts_too(tmp_path):
    profile = icc_profile(b"GRAY", {b"kTRC": b"para\0\0\0\0\0\0\0\0" + fixed(1.0)})
    ramp = np.tile(np.arange(80, 256, dtype=np.uint8), (8, 1))
    Image.fromarray(np.rint(linear(ramp) * 255).astype(np.uint8)).save(tmp_path / "a.png", icc_profile=profile)
    assert gap(read_image(tmp_path / "a.png"), ramp) < 1


SRGB_PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.mark.parametrize(
    ("pixels", "profile"),
    [(RGB, SRGB_PROFILE), (RGB, b"damaged" * 40), (GREY, display_p3())],
    ids=["sRGB", "damaged", "for colour, in a grey image"],
)
def test_a_profile_with_nothing_to_say_changes_nothing(tmp_path, pixels, profile):
    Image.fromarray(pixels).save(tmp_path / "a.png", icc_profile=profile)
    assert (read_image(tmp_path / "a.png") == pixels).all()


def test_labels_survive_a_new_profile_and_a_new_name(tmp_path):
    labels = labelled_folder(tmp_path, 1)
    (image,) = labels.images
    export(labels, EXPORTED["csv"], tmp_path / "labels.csv")
    Project(tmp_path).import_labels(tmp_path / "labels.csv")
    old = tmp_path / image.file
    Image.open(old).save(tmp_path / "tagged.png", icc_profile=display_p3())
    assert (read_stored(old)[0] == read_stored(tmp_path / "tagged.png")[0]).all()
    old.unlink()
    (found,) = Project(tmp_path).labels().images
    assert found.file == "tagged.png"
    assert np.allclose(found.faces[0].points, image.faces[0].points, atol=0.01)


def write_deep(path, samples):
    cv2.imwrite(str(path), samples if samples.ndim == 2 else samples[..., ::-1])
    return path


def assert_clear(shown, original):
    assert shown.shape == original.shape
    assert np.corrcoef(shown.ravel(), original.ravel())[0, 1] > 0.99
    assert shown.std() > 0.9 * original.std()


@pytest.mark.parametrize(("suffix", "pixels"), [(".png", GREY), (".tif", GREY), (".pgm", GREY), (".png", RGB)])
@pytest.mark.parametrize("hot_pixel", [False, True])
def test_a_narrow_band_is_stretched(tmp_path, suffix, pixels, hot_pixel):
    samples = 29000 + 4 * pixels.astype(np.uint16)
    if hot_pixel:
        samples[0, :2] = 65535
        samples[1, :2] = 0
    assert_clear(read_image(write_deep(tmp_path / f"a{suffix}", samples))[2:], pixels[2:])


@pytest.mark.parametrize("white", [4095, 65535])
def test_twelve_bit_colour_ppm(tmp_path, white):
    samples = np.rint(RGB * (4095 / 255)).astype(">u2")
    (tmp_path / "a.ppm").write_bytes(f"P6 96 64 {white}\n".encode() + samples.tobytes())
    assert gap(read_image(tmp_path / "a.ppm"), RGB) < 0.6


@pytest.mark.parametrize(("black", "white"), [(0, 1), (0, 1.05), (0, 7), (0, 255), (-1, 1), (293, 310), (0, 0.01)])
def test_float_images_of_any_range(tmp_path, black, white):
    samples = (black + GREY / GREY.max() * (white - black)).astype(np.float32)
    samples[0, :3] = np.nan, np.inf, -np.inf
    assert_clear(read_image(write_deep(tmp_path / "a.tif", samples))[1:], GREY[1:])


def test_a_deep_image_keeps_its_transparency(tmp_path):
    alpha = np.tile(np.arange(96) < 48, (64, 1)) * 65535
    cv2.imwrite(str(tmp_path / "a.png"), np.dstack([RGB[..., ::-1].astype(np.uint16) * 257, alpha]).astype(np.uint16))
    image = read_image(tmp_path / "a.png")
    assert gap(image[:, :48], RGB[:, :48]) < 0.6 and (image[:, 48:] == 255).all()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_deep_colour_tiff_is_turned_once(tmp_path, orientation):
    def tiff(bits, samples):
        tags = {256: 96, 257: 64, 258: bits, 259: 1, 262: 2, 273: 134, 274: orientation, 277: 3, 278: 64}
        entries = b"".join(struct.pack("<HHIH2x", tag, 3, 1, value) for tag, value in tags.items())
        entries += struct.pack("<HHII", 279, 4, 1, samples.nbytes)
        path = tmp_path / f"{bits}.tif"
        path.write_bytes(b"II*\0\x08\0\0\0\x0a\0" + entries + bytes(4) + samples.tobytes())
        return path

    deep = tiff(16, RGB.astype("<u2") * 257)
    assert gap(read_image(deep), read_image(tiff(8, RGB))) < 0.6
    assert (read_stored(deep)[0] // 257 == RGB).all()
