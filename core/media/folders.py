"""Finding the files in a folder, in the order in which people expect them."""

import os
import re
from collections import deque
from collections.abc import Callable
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".pgm", ".ppm", ".bmp"),
    *(".tif", ".tiff", ".webp", ".avif", ".heic", ".heif"),
)

# A subfolder that holds a file of this name is passed over: it is an export's copies of the images around it.
SKIP_MARKER = ".faceloupe-skip"

_JOINED = 5000
_NUMBER = re.compile("([0-9]+)")


def is_image(name: str) -> bool:
    """Whether a file's name ends as an image's does."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def find_images(folder: Path, *, unreadable: Callable[[str], None] | None = None) -> list[str]:
    """The images at any depth under `folder`, as `find_files` lists them."""
    return find_files(folder, IMAGE_SUFFIXES, unreadable=unreadable)


def images_at(path: Path, *, unreadable: Callable[[str], None] | None = None) -> tuple[Path, list[str]]:
    """A folder and its images, or a single image's folder and name. It is an error to find none."""
    if path.is_file():
        return path.parent, [path.name]
    files = find_images(path, unreadable=unreadable)
    if not files:
        raise FaceloupeError(f"{path}: there are no images in this folder")
    return path, files


def find_files(
    folder: Path, suffixes: tuple[str, ...], *, unreadable: Callable[[str], None] | None = None
) -> list[str]:
    """Paths from `folder`, with forward slashes and in natural order, of the files with these lower-case endings.

    Hidden files and folders are left out. Links are followed, but no folder is listed twice.
    `unreadable` is told, in a line for the user, of each subfolder that could not be listed.
    """
    found: list[str] = []
    visited: set[str] = set()
    waiting = deque([("", os.path.realpath(folder))])
    while waiting:
        prefix, real = waiting.popleft()
        if real in visited or (prefix and os.path.lexists(f"{real}/{SKIP_MARKER}")):
            continue
        visited.add(real)
        links = []
        try:
            with os.scandir(real) as entries:
                for entry in entries:
                    name = entry.name
                    if name[0] == ".":
                        continue
                    if entry.is_symlink():
                        if os.path.isdir(entry.path):  # noqa: PTH112 - a Path per entry would double the time
                            links.append(entry)
                        elif name.lower().endswith(suffixes):
                            found.append(prefix + name)
                    elif entry.is_dir():
                        # Ahead of all links, so that a folder goes by its real name.
                        waiting.appendleft((f"{prefix}{name}/", entry.path))
                    elif name.lower().endswith(suffixes):
                        found.append(prefix + name)
        except OSError as error:
            message = f"{folder / prefix}: {error.strerror}"
            if not prefix:
                raise FaceloupeError(message) from error
            if unreadable:
                unreadable(message)
        for link in sorted(links, key=lambda entry: entry.name):
            target = os.path.realpath(link.path)
            # A link to a folder above is a loop too, and would bring in everything beside this one.
            if not Path(real).is_relative_to(target):
                waiting.append((f"{prefix}{link.name}/", target))
    return natural_order(found)


def natural_order(files: list[str]) -> list[str]:
    """`files` sorted with numbers by value, without regard to case, and with each folder's files together."""
    files = sorted(files)  # This breaks ties, as between 1.jpg and 01.jpg.
    keys: list[str] = []
    # One pass over many names joined is several times faster than a call per name.
    for start in range(0, len(files), _JOINED):
        pieces = _NUMBER.split("\0".join(files[start : start + _JOINED]).casefold().replace("/", "\1"))
        pieces[1::2] = [number.zfill(20) for number in pieces[1::2]]
        keys += "".join(pieces).split("\0")
    return [files[index] for index in sorted(range(len(files)), key=keys.__getitem__)]
