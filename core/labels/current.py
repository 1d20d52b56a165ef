"""What each name of a folder shows now: which of its rows are of the picture in its file, and what they say."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels import entry_json
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.entry_json import StoredTags
from faceloupe.core.labels.identity import Identity
from faceloupe.core.labels.orientation import turn
from faceloupe.core.labels.rows import EMPTY, MOVED, TAGS, UNDONE, Row, Table

BLANK = Entry()

_STATUSES = {status.name.lower(): status for status in Status}  # by a row's kind
_NOT_SHOWN = (MOVED, UNDONE)


class Shown(NamedTuple):
    """The rows that a name shows, which are all of one picture."""

    labels: Sequence[Row] = ()  # the versions that differ, latest first; more than one is a conflict
    tags: Sequence[Row] = ()
    of_other_picture: bool = False  # the file now holds another one, which has no labels of its own

    @property
    def flagged(self) -> bool:
        """Whether the labels must be confirmed again."""
        return self.of_other_picture or len(self.labels) > 1

    @property
    def picture(self) -> Identity | None:
        """The picture that the rows are of."""
        rows = self.labels or self.tags
        return rows[0].picture if rows else None


_NOTHING = Shown()


class CurrentLabels:
    """The status and the entry of each name. Whoever changes an attribute calls `update`."""

    def __init__(self, table: Table, scheme: Scheme) -> None:
        self.table = table
        self.scheme = scheme
        self.present: dict[str, Identity] = {}  # what the files held when they were last checked
        self.missing: set[str] = set()
        self.statuses: dict[str, Status] = {}  # but for unlabelled
        self.counts: Counter[Status] = Counter()
        self.updated: list[str] = []  # every name that `update` was given, in order
        self._entries: dict[str, Entry] = {}
        self._has_all_landmarks: dict[int, bool] = {}  # by `Row.landmarks`

    def set_scheme(self, scheme: Scheme) -> None:
        """Show all labels under another scheme."""
        self.scheme = scheme
        self._has_all_landmarks = {}
        self.update(self.table)

    def update(self, files: Collection[str]) -> None:
        """Work out again what these names show."""
        statuses = self.statuses
        before = Counter(map(statuses.get, files))
        for file in files:
            status = self._status(file)
            if status:
                statuses[file] = status
            else:
                statuses.pop(file, None)
        if self._entries:
            for file in files:
                self._entries.pop(file, None)
        after = Counter(map(statuses.get, files))
        counts = {status: self.counts[status] + after[status] - before[status] for status in Status}
        self.counts = Counter({status: count for status, count in counts.items() if count})
        self.updated += files

    def note_files(self, present: Mapping[str, Identity], missing: set[str], *, but_for: set[str]) -> set[str]:
        """Take in what some files hold and which are gone, and return the names that may show something else now."""
        affected = (missing ^ self.missing) - but_for
        self.missing ^= affected
        for file in affected & missing:
            self.present.pop(file, None)
        for file, now in present.items():
            if file not in but_for:
                pictures = [self.present.get(file, now), *(row.picture for row in self.table.get(file, ()))]
                self.present[file] = now
                if any(picture.content != now.content for picture in pictures):
                    affected.add(file)
        return affected

    def shown(self, file: str) -> Shown:
        """The rows of the picture that the file holds or, if that has none, of the last one labelled by this name."""
        rows = self.table.get(file)
        if not rows:
            return _NOTHING
        now = self.present.get(file)
        # The usual cases first, for speed: one version of the labels, without or with tags.
        if len(rows) == 1 and rows[0].kind in _STATUSES and (now is None or now.matches(rows[0].picture)):
            return Shown(rows)
        if len(rows) == 2 and rows[0].picture == rows[1].picture == (now or rows[0].picture):
            labels_row, tags_row = rows if rows[1].kind == TAGS else rows[::-1]
            if labels_row.kind in _STATUSES and tags_row.kind == TAGS:
                return Shown((labels_row,), (tags_row,))
        live = [row for row in rows if row.kind not in _NOT_SHOWN]
        own = [row for row in live if now.matches(row.picture)] if now else []
        of_other_picture = now is not None and not own
        if not own:
            checked = now is not None or file in self.missing
            candidates = [row for row in live if not checked or (row.kind != TAGS and not row.is_empty)]
            if not candidates:
                return _NOTHING
            last = max(candidates, key=lambda row: max(row.time, row.placed))
            own = [row for row in live if row.picture.matches(last.picture)]
        labels = _distinct([row for row in own if row.kind != TAGS])
        return Shown(labels, [row for row in own if row.kind == TAGS], of_other_picture)

    def entry(self, file: str) -> Entry:
        """What a name shows. The same object is returned until that changes."""
        entry = self._entries.get(file)
        if entry is None:
            if file not in self.table:
                return BLANK
            shown = self.shown(file)
            entry = self._entries[file] = self.version(file, shown, 0) if shown.labels or shown.tags else BLANK
        return entry

    def entries(self, files: Iterable[str]) -> dict[str, Entry]:
        """The `entry` of each of these names."""
        return {file: self._entries.get(file) or self.entry(file) for file in files}

    def cached_entry(self, file: str) -> Entry | None:
        """The object that `entry` last returned, if it still holds."""
        return self._entries.get(file)

    def version(self, file: str, shown: Shown, index: int) -> Entry:
        """The entry with one of the versions of a name's labels."""
        labels = entry_json.parse_labels(self.labels_json(file, shown, index))
        return entry_json.to_entry(labels, joined_tags(shown.tags), self.scheme, changed=shown.flagged)

    def labels_json(self, file: str, shown: Shown, index: int = 0) -> bytes:
        """One version of a name's labels, turned as its picture now is."""
        if not shown.labels:
            return EMPTY
        row = shown.labels[index]
        now = self.present.get(file)
        if not now or now.orientation == row.picture.orientation or not now.pixels or shown.of_other_picture:
            return bytes(row.value)
        labels = entry_json.parse_labels(row.value)
        turn(labels, row.picture, now, self.scheme)
        return entry_json.to_json(labels)

    def _status(self, file: str) -> Status:
        labels, _, of_other_picture = self.shown(file)
        status = _STATUSES[labels[0].kind] if labels else Status.UNLABELLED
        if not status:
            return status
        if file in self.missing:
            return Status.MISSING
        if of_other_picture:
            return Status.CHANGED
        if len(labels) > 1:
            return Status.CONFLICT
        if status is Status.CONFIRMED and not self._is_complete(labels[0]):
            return Status.EDITED
        return status

    def _is_complete(self, row: Row) -> bool:
        """Whether no landmark of the scheme is to do. Rows with the same landmarks are parsed only once."""
        complete = self._has_all_landmarks.get(row.landmarks)
        if complete is None:
            shared = entry_json.shared_landmarks(entry_json.parse_labels(row.value))
            complete = shared is None or set(shared).issuperset(self.scheme.ids)
            self._has_all_landmarks[row.landmarks] = complete
        return complete


def joined_tags(rows: Sequence[Row]) -> StoredTags | None:
    """The tags and the split in rows that come latest first. Of two values for one tag, the later counts."""
    if len(rows) < 2:
        return entry_json.parse_tags(rows[0].value) if rows else None
    joined = StoredTags()
    for row in reversed(rows):
        stored = entry_json.parse_tags(row.value)
        joined.tags = {**(joined.tags or {}), **(stored.tags or {})} or None
        joined.split = stored.split or joined.split
    return joined


def _distinct(rows: Iterable[Row]) -> list[Row]:
    """The latest of each set of versions that agree. Clearing a picture yields to work on it that was not seen."""
    rows = list(rows)
    if len(rows) < 2:
        return rows
    by_content: dict[bytes, Row] = {}
    for row in rows:
        if not row.is_empty:
            by_content.setdefault(entry_json.without_authors(row.value), row)
    return list(by_content.values()) or rows[:1]
