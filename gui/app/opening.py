"""Choosing a folder to open: by dialog, or from the recent ones and the samples."""

import shutil
from functools import partial
from pathlib import Path

import platformdirs
from PySide6.QtWidgets import QFileDialog, QMenu

from faceloupe.core.base.resources import SAMPLES
from faceloupe.core.data.picture_names import VIDEO_SUFFIXES
from faceloupe.core.media.folders import IMAGE_SUFFIXES
from faceloupe.gui.session import Context
from faceloupe.gui.widgets import preferences

RECENT_FOLDERS = 10


def recent_folders() -> list[Path]:
    """The folders that were opened last and still exist, the latest first."""
    return [Path(name) for name in preferences.load("recent", []) if Path(name).is_dir()]


def note_opened(folder: Path) -> None:
    """Put `folder` at the head of the recent ones."""
    others = [name for name in preferences.load("recent", []) if name != str(folder)]
    preferences.save("recent", [str(folder), *others][:RECENT_FOLDERS])


def samples_folder() -> Path:
    """The person's own copy of the samples, so that their labels are never written into the install."""
    folder = platformdirs.user_data_path("faceloupe", appauthor=False) / "Samples"
    folder.mkdir(parents=True, exist_ok=True)
    for sample in SAMPLES.iterdir():
        if sample.is_file() and not (folder / sample.name).exists():
            shutil.copyfile(sample, folder / sample.name)
    return folder


def first_folder() -> Path:
    """The folder to open when none is named: the last one, else the samples."""
    recent = recent_folders()
    return recent[0] if recent else samples_folder()


def choose_folder(context: Context) -> None:
    """Ask for a folder and open it."""
    name = QFileDialog.getExistingDirectory(context.window, "Open a folder of images", _start_at(context))
    if name:
        context.session.open(Path(name))


def choose_image(context: Context) -> None:
    """Ask for an image, and open its folder at it."""
    patterns = " ".join(f"*{suffix} *{suffix.upper()}" for suffix in IMAGE_SUFFIXES + VIDEO_SUFFIXES)
    name, _ = QFileDialog.getOpenFileName(
        context.window, "Open an image or a video", _start_at(context), f"Images and videos ({patterns})"
    )
    if name:
        context.session.open(Path(name))


def recent_menu(context: Context) -> QMenu:
    """A menu that lists the recent folders whenever it opens."""
    menu = QMenu("Open recent", context.window)

    def fill() -> None:
        menu.clear()
        for folder in recent_folders():
            menu.addAction(str(folder).replace("&", "&&"), partial(context.session.open, folder))
        if menu.isEmpty():
            menu.addAction("No recent folders").setEnabled(False)

    menu.aboutToShow.connect(fill)
    return menu


def _start_at(context: Context) -> str:
    return str(context.session.folder or Path.home())
