"""Rolling copies of the labels file, and the way back from a damaged one."""

import shutil
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.labels import database, records
from faceloupe.core.labels.records import Records
from faceloupe.core.labels.save_status import StoreError

INTERVAL = 600  # seconds of work between backups
LATEST_KEPT = 5
DAYS_KEPT = 7  # beyond those, the last backup of each of this many days of work


def backups(directory: Path) -> list[Path]:
    """The backups of the labels in `directory`, oldest first."""
    return sorted((directory / "backups").glob("labels-*.sqlite"))


def is_due(directory: Path) -> bool:
    """Whether it is time for another backup."""
    made = backups(directory)
    return not made or abs(time.time() - made[-1].stat().st_mtime) > INTERVAL


def back_up(directory: Path) -> None:
    """Add a backup, and only then thin out the old ones."""
    latest = directory / "backups" / f"labels-{_now()}.sqlite"
    database.copy(directory / database.NAME, latest)
    made = backups(directory)
    last_of_day = {path.name.partition("T")[0]: path for path in made}
    for path in set(made) - {latest, *made[-LATEST_KEPT:], *list(last_of_day.values())[-DAYS_KEPT:]}:
        path.unlink()


def salvage(directory: Path) -> Records:
    """Each image's latest intact record, from the backups and from whatever is left of the labels file."""
    path = directory / database.NAME
    sources = [source for source in (*backups(directory), path) if source.exists()]
    return records.newer(chain.from_iterable(map(_intact, sources)), {})


def rebuild(directory: Path, contents: Records) -> None:
    """Make the labels file anew. A damaged one is kept beside it under another name."""
    path = directory / database.NAME
    if path.exists():
        set_aside(directory, "damaged")
    database.create(path, contents)


def set_aside(directory: Path, reason: str) -> None:
    """Keep a copy of the labels file, byte for byte, that is never removed."""
    with replacing(directory / f"{reason}-{_now()}.sqlite") as draft:
        shutil.copyfile(directory / database.NAME, draft)


def _intact(path: Path) -> Iterable[tuple[str, bytes]]:
    try:
        return database.read(path).items()
    except StoreError:
        return records.salvage(path.read_bytes())


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
