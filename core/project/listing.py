"""Filtering, searching and sorting a folder's images."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Self

from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import natural_order
from faceloupe.core.project.file_statuses import file_statuses
from faceloupe.core.project.project import Project
from faceloupe.core.project.queue import queue_order

# The statuses of images that need no more of the person's time.
FINISHED = frozenset({Status.CONFIRMED, Status.NO_FACE, Status.SKIP})


class _SavedChoice(Enum):
    """An option with a `key`, which is saved and never changes, and a `title`, which is shown."""

    @property
    def key(self) -> str:
        return self.value[0]

    @property
    def title(self) -> str:
        return self.value[1]

    @classmethod
    def parse(cls, saved: object) -> Self | None:
        """The option that has this key, if any."""
        if isinstance(saved, str):
            key = _KEYS_OF_RELEASED_TITLES.get(saved, saved)
            return next((option for option in cls if option.key == key), None)
        return None


class Filter(_SavedChoice):
    """Which images are listed."""

    ALL = "all", "All images"
    TO_DO = "to-do", "To do"
    CONFIRMED = "confirmed", "Confirmed"
    EDITED = "edited", "Edited"
    LOOK_AGAIN = "look-again", "Look again"
    SKIPPED = "skipped", "Skipped"
    NO_FACE = "no-face", "No face"
    NONE_FOUND = "none-found", "None found"
    CHANGED = "changed", "Changed"
    CONFLICT = "conflict", "Labelled twice"
    MISSING = "missing", "Missing"
    UNREADABLE = "unreadable", "Unreadable"


class Sort(_SavedChoice):
    """The order in which images are listed."""

    NAME = "name", "By name"
    CONFIDENCE = "confidence", "Least sure"
    SUSPICION = "suspicion", "Most suspect"


# Release 0.1 saved these titles in place of keys.
_KEYS_OF_RELEASED_TITLES = {
    "All images": "all",
    "To do": "to-do",
    "Confirmed": "confirmed",
    "Edited": "edited",
    "Look again": "look-again",
    "Skipped": "skipped",
    "No face": "no-face",
    "None found": "none-found",
    "Changed": "changed",
    "Missing": "missing",
    "Unreadable": "unreadable",
    "By name": "name",
    "Least sure": "confidence",
    "Most suspect": "suspicion",
}

_STATUSES_PASSED = {
    Filter.TO_DO: frozenset(Status) - FINISHED,
    Filter.CONFIRMED: {Status.CONFIRMED},
    Filter.EDITED: {Status.EDITED},
    Filter.LOOK_AGAIN: {Status.LOOK_AGAIN},
    Filter.SKIPPED: {Status.SKIP},
    Filter.NO_FACE: {Status.NO_FACE},
    Filter.NONE_FOUND: {Status.UNLABELLED},
    Filter.CHANGED: {Status.CHANGED},
    Filter.CONFLICT: {Status.CONFLICT},
    Filter.MISSING: {Status.MISSING},
}


@dataclass(frozen=True)
class Query:
    """What the list of images is asked to show."""

    search: str = ""  # words that must all be in a file's path
    filter: Filter = Filter.ALL
    sort: Sort = Sort.NAME
    where: str = ""  # the text of a `FaceFilter`

    @classmethod
    def from_json(cls, saved: Any) -> "Query":
        """The query that `to_json` saved. A part that is not understood gets its default."""
        if not isinstance(saved, dict):
            return cls()
        return cls(
            filter=Filter.parse(saved.get("filter")) or Filter.ALL,
            sort=Sort.parse(saved.get("sort")) or Sort.NAME,
        )

    def to_json(self) -> dict[str, str]:
        """The filter and the sort. A search is not worth keeping, and a forgotten `where` would narrow exports."""
        return {"filter": self.filter.key, "sort": self.sort.key}

    @property
    def depends_on_predictions(self) -> bool:
        """Whether the list may change as the model works through the folder."""
        by_status = self.filter in (Filter.NONE_FOUND, Filter.UNREADABLE)
        return self.sort is Sort.CONFIDENCE or by_status or bool(self.where)


def saved_query(project: Project) -> Query:
    """The filter and sort that a folder was left with."""
    return Query.from_json(project.store.settings.get("list"))


def save_query(project: Project, query: Query) -> None:
    """Keep the filter and sort of a folder that is open for editing."""
    project.store.settings.set("list", query.to_json())


def finished_files(store: Store) -> set[str]:
    """The images that need no more of the person's time."""
    return {file for file, status in file_statuses(store).all().items() if status in FINISHED}


def select(
    project: Project,
    query: Query,
    *,
    confidences: Mapping[str, float],
    unreadable: Container[str],
    suspicion_ranks: Mapping[str, int],
) -> list[str]:
    """The files that pass the query's filters and search, in its order.

    `confidences` are those of `prelabels.lowest_confidences`, and `suspicion_ranks` count from the most suspect.
    """
    store = project.store
    listed = _filtered(store, project.files, query.filter, confidences=confidences, unreadable=unreadable)
    listed = project.dataset.listed(listed, query.where)
    for word in query.search.casefold().split():
        listed = [file for file in listed if word in file.casefold()]

    if query.sort is Sort.CONFIDENCE:
        finished = finished_files(store)
        waiting = queue_order(listed, confidences, finished)
        return waiting + [file for file in listed if file in finished]
    if query.sort is Sort.SUSPICION:
        last = len(suspicion_ranks)
        return sorted(listed, key=lambda file: suspicion_ranks.get(file, last))
    return listed


def _filtered(
    store: Store, files: list[str], chosen: Filter, *, confidences: Mapping[str, float], unreadable: Container[str]
) -> list[str]:
    if chosen is Filter.ALL:
        return files
    if chosen is Filter.UNREADABLE:
        return [file for file in files if file in unreadable]

    statuses = file_statuses(store).all()
    if chosen is Filter.MISSING:  # Only the store still knows these.
        files = natural_order(list(statuses))
    if chosen is Filter.NONE_FOUND:
        files = [file for file in files if confidences.get(file) == 0]
    passed = _STATUSES_PASSED[chosen]
    return [file for file in files if statuses.get(file, Status.UNLABELLED) in passed]
