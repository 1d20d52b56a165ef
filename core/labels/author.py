"""The name that a person has chosen for their edits. It is theirs, so it is kept with their settings, not a folder."""

from pathlib import Path

import platformdirs

from faceloupe.core.base.atomic import replacing
from faceloupe.core.labels.folder_settings import FolderSettings

PERSON_SETTING = "person"  # of a share: whom it was made for
_LONGEST = 60  # characters


def author_for(settings: FolderSettings) -> str:
    """The name that goes on edits of a folder: the chosen one, or else that of whom the folder was handed out to."""
    return chosen_name() or _tidy(str(settings.get(PERSON_SETTING, "")))


def chosen_name() -> str:
    """The person's name; empty if they have chosen none."""
    try:
        return _tidy(_path().read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return ""


def choose_name(name: str) -> None:
    """Remember the person's name, for the window, the commands and the library alike."""
    with replacing(_path(), durable=False) as draft:
        draft.write_text(_tidy(name), encoding="utf-8")


def _tidy(name: str) -> str:
    return " ".join(name.split())[:_LONGEST]


def _path() -> Path:
    return platformdirs.user_config_path("faceloupe", appauthor=False) / "name.txt"
