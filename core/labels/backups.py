"""Rolling copies of a folder's labels, to go back to and to repair damage from."""

import json
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.labels import format1
from faceloupe.core.labels.label_files import SAVED, SUFFIX, FileState, read_rows, timestamp
from faceloupe.core.labels.rows import Row, to_line

SUBDIRECTORY = "backups"
INTERVAL = 600  # seconds of work between backups
LATEST_KEPT = 5
DAYS_KEPT = 7  # beyond those, the last backup of each of this many days of work

_START = b'{"backup_of":'
_NAME = re.compile(r"labels-([0-9]{8}T[0-9]{6}\.[0-9]{6})Z\.(jsonl|sqlite)")


def backups(directory: Path) -> list[Path]:
    """The backups of the labels in `directory`, in either format, oldest first."""
    return sorted(path for path in (directory / SUBDIRECTORY).glob("labels-*") if _NAME.fullmatch(path.name))


def made_at(backup: Path) -> datetime:
    """When one of `backups` was made."""
    return datetime.strptime(backup.stem, "labels-%Y%m%dT%H%M%S.%fZ").replace(tzinfo=UTC)


def is_due(directory: Path) -> bool:
    """Whether it is time for another backup."""
    made = backups(directory)
    return not made or abs(time.time() - made_at(made[-1]).timestamp()) > INTERVAL


def back_up(directory: Path, rows: Iterable[Row], lengths: Mapping[str, int]) -> None:
    """Add a backup of `rows`, which are all that label files of these `lengths` hold, and then thin out the old."""
    (directory / SUBDIRECTORY).mkdir(exist_ok=True)  # without the parents, in case the folder has gone
    latest = directory / SUBDIRECTORY / f"labels-{timestamp()}{SUFFIX}"
    with replacing(latest) as draft, draft.open("wb") as file:
        file.write(_START + json.dumps(lengths).encode() + b"}\n")
        file.writelines(map(to_line, rows))
        file.write(SAVED + b"\n")
    made = backups(directory)
    last_of_day = {path.name.partition("T")[0]: path for path in made}
    for path in set(made) - {latest, *made[-LATEST_KEPT:], *list(last_of_day.values())[-DAYS_KEPT:]}:
        path.unlink(missing_ok=True)


def lengths_in(path: Path) -> dict[str, int] | None:
    """How many bytes of each label file a backup holds; None if the file is no backup in format 2."""
    with suppress(OSError, ValueError), path.open("rb") as file:
        if file.read(len(_START)) == _START:
            return json.loads(_START + file.readline())["backup_of"]
    return None


def read(path: Path) -> tuple[list[Row], bool]:
    """The intact rows of a backup or of a file in format 1, and whether they are all that it had."""
    if lengths_in(path) is None:
        rows = format1.read(path)
        return (list(format1.salvage(path)), False) if rows is None else (rows, True)
    with path.open("rb") as file:
        state = FileState(len(file.readline()))
    rows = read_rows(path, state)
    return rows, state.length == path.stat().st_size and not state.damaged_to
