"""Finding the files in a folder, in the order in which people expect them."""

import os
import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.picture_names import VIDEO_SUFFIXES

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".pgm", ".ppm", ".bmp"),
    *(".tif", ".tiff", ".webp", ".avif", ".heic", ".heif", ".hif"),
)

# A subfolder that holds a file of this name is passed over: it is an export's copies of the images around it.
SKIP_MARKER = ".faceloupe-skip"

# Folders that Windows, macOS's archiver and network drives keep beside the photos, in lower case.
_SYSTEM_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information", "__macosx", "lost+found"),
    *("@eadir", "#recycle", "#snapshot", "@recycle", "@recently-snapshot"),
}

_NAMES_PER_PASS = 5000
_NUMBER = re.compile("([0-9]+)")


@dataclass
class _Listing:
    """What one folder holds, without what is hidden."""

    files: list[str] = field(default_factory=list)  # names
    folders: list[os.DirEntry[str]] = field(default_factory=list)
    linked_folders: list[os.DirEntry[str]] = field(default_factory=list)


def is_image(name: str) -> bool:
    """Whether a file's name ends as an image's does."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def find_images(folder: Path, *, unreadable: Callable[[str], None] | None = None) -> list[str]:
    """The images at any depth under `folder`, as `find_files` lists them."""
    return find_files(folder, IMAGE_SUFFIXES, unreadable=unreadable)


def find_media(folder: Path, *, unreadable: Callable[[str], None] | None = None) -> list[str]:
    """The images and the videos at any depth under `folder`, as `find_files` lists them."""
    return find_files(folder, IMAGE_SUFFIXES + VIDEO_SUFFIXES, unreadable=unreadable)


def images_at(
    path: Path, *, videos: bool = False, unreadable: Callable[[str], None] | None = None
) -> tuple[Path, list[str]]:
    """A folder and its images, perhaps with its videos, or one file's folder and name. It is an error to find none."""
    if path.is_file():
        return path.parent, [path.name]
    files = (find_media if videos else find_images)(path, unreadable=unreadable)
    if not files:
        raise FaceloupeError(f"{path}: there are no images in this folder")
    return path, files


def find_files(
    folder: Path, suffixes: tuple[str, ...], *, unreadable: Callable[[str], None] | None = None
) -> list[str]:
    """Paths from `folder`, with forward slashes and in natural order, of the files with these lower-case endings.

    Hidden and system folders are left out, as are hidden files.
    Links are followed, but no folder is listed twice.
    `unreadable` is told, in a line for the user, of each subfolder that could not be listed.
    """
    found: list[str] = []
    visited: set[str] = set()
    waiting = deque([("", os.path.realpath(folder))])
    while waiting:
        prefix, real_path = waiting.popleft()
        if real_path in visited:
            continue
        if prefix and os.path.lexists(f"{real_path}/{SKIP_MARKER}"):
            continue
        visited.add(real_path)

        listing = _Listing()
        try:
            _list_into(listing, real_path, suffixes)
        except OSError as error:
            message = f"{folder / prefix}: {error.strerror}"
            if not prefix:
                raise FaceloupeError(message) from error
            if unreadable:
                unreadable(message)

        found += [prefix + name for name in listing.files]
        for entry in listing.folders:
            # Ahead of all links, so that a folder goes by its real name.
            waiting.appendleft((f"{prefix}{entry.name}/", entry.path))
        for link in sorted(listing.linked_folders, key=lambda entry: entry.name):
            target = os.path.realpath(link.path)
            # A link to a folder above is a loop too, and would bring in everything beside this one.
            if not Path(real_path).is_relative_to(target):
                waiting.append((f"{prefix}{link.name}/", target))
    return natural_order(found)


def natural_order(files: list[str]) -> list[str]:
    """`files` sorted with numbers by value, without regard to case, and with each folder's files together."""
    files = sorted(files)  # This breaks ties, as between 1.jpg and 01.jpg.
    keys: list[str] = []
    # One pass over many names joined is several times faster than a call per name.
    for start in range(0, len(files), _NAMES_PER_PASS):
        joined = "\0".join(files[start : start + _NAMES_PER_PASS])
        joined = joined.casefold().replace("/", "\1")
        pieces = _NUMBER.split(joined)
        numbers = pieces[1::2]
        pieces[1::2] = [number.zfill(20) for number in numbers]
        keys += "".join(pieces).split("\0")
    order = sorted(range(len(files)), key=keys.__getitem__)
    return [files[index] for index in order]


def _list_into(listing: _Listing, folder: str, suffixes: tuple[str, ...]) -> None:
    """Add a folder's entries to `listing`, which keeps those that came before any OSError."""
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == ".":
                continue
            if entry.is_dir(follow_symlinks=False):
                if name.lower() not in _SYSTEM_FOLDERS:
                    listing.folders.append(entry)
            elif entry.is_symlink() and os.path.isdir(entry.path):  # noqa: PTH112 - a Path would double the time
                listing.linked_folders.append(entry)
            elif name.lower().endswith(suffixes):
                listing.files.append(name)
