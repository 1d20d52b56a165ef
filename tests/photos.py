"""Small real photos, and the things that people and their programs do to such files."""

import os
import shutil

import numpy as np
from PIL import ExifTags, Image, ImageOps

WIDTH, HEIGHT = 40, 24


def write_photo(path, number, *, orientation=1, caption=""):
    """The photo of this number, with the time that all files have after unzipping. Its pixels never vary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.random.default_rng(number).integers(0, 255, (HEIGHT, WIDTH), np.uint8))
    exif = Image.Exif()
    if caption or orientation != 1:
        exif[ExifTags.Base.Orientation] = orientation
        exif[ExifTags.Base.ImageDescription] = caption
    image.save(path, **({"exif": exif} if exif else {}), **({"compress_level": 0} if path.suffix == ".png" else {}))
    os.utime(path, (1e9, 1e9))
    return path


def as_shown(point, orientation):
    """Where a stored pixel is once a viewer has turned the photo, found by having Pillow turn it."""
    image = Image.new("L", (WIDTH, HEIGHT))
    image.putpixel(point, 255)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ((y, x),) = np.argwhere(np.asarray(ImageOps.exif_transpose(image)))
    return x, y


def label_files(folder):
    """What a sync tool would carry of a folder's labels, by path from the folder."""
    kept = (path for path in folder.rglob(".faceloupe/**/*") if path.is_file())
    return {path.relative_to(folder): path for path in kept if not path.name.startswith("predictions")}


def send_labels(source, target, *, mirror=False):
    """Sync one way. A careful tool copies what is new or has grown; a `mirror` makes the target the same."""
    theirs, ours = label_files(source), label_files(target)
    for name, path in theirs.items():
        if mirror or name not in ours or path.stat().st_size > ours[name].stat().st_size:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(path, target / "arriving").replace(target / name)
    for name in ours.keys() - theirs.keys() if mirror else ():
        ours[name].unlink()


def sync(first, second):
    send_labels(first, second)
    send_labels(second, first)


def latest_label_file(folder):
    """The label file of a folder's latest session."""
    return max(folder.glob(".faceloupe/labels/*.jsonl"))
