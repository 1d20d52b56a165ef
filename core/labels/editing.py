"""From an edit to the changes that it makes, and from changes to new rows."""

import secrets
import time
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec import Raw
from msgspec.structs import replace

from faceloupe.core.data.scheme import Scheme
from faceloupe.core.labels import entry_json
from faceloupe.core.labels.current import CurrentLabels, joined_tags
from faceloupe.core.labels.definitions import ATTRIBUTES, SCHEME, Definitions
from faceloupe.core.labels.entry import Entry
from faceloupe.core.labels.entry_json import StoredLabels, StoredTags
from faceloupe.core.labels.identity import Identity
from faceloupe.core.labels.rows import CLEARED, DEFINITION, EMPTY, MOVED, TAGS, UNDONE, Row, Table
from faceloupe.core.labels.undo import Change

_UNKNOWN_PICTURE = Identity()


class Editor:
    """Makes the rows of one session."""

    def __init__(self) -> None:
        self._session = secrets.token_hex(5)
        self._numbers = count()
        self._time = 0

    def perform(self, table: Table, change: Change, known: Identity) -> Change:
        """Put rows for a change into `table`, and return its inverse. `known` is all we know of its picture."""
        file, _, of_tags, versions = change
        rows = table.get(file, ())
        old = [row for row in rows if _is_version(row, known, of_tags=of_tags)]
        if not versions:
            versions = [draft(TAGS if of_tags else UNDONE, known, EMPTY)]
        new = self._successors(file, old, versions)
        # Being the latest, and replacing exactly the old ones, they need no merging.
        table[file] = new if len(old) == len(rows) else (*new, *[row for row in rows if row not in old])
        return Change(file, known, of_tags, [row for row in old if row.kind != UNDONE])

    def define(self, table: Table, definitions: Definitions) -> None:
        """Put a row into `table` for each of `definitions` that differs from what it has."""
        for key, new, old in zip((SCHEME, ATTRIBUTES), definitions, Definitions.of(table), strict=True):
            if new != old:
                table[key] = self._successors(key, table.get(key, ()), [draft(DEFINITION, _UNKNOWN_PICTURE, new)])

    def _successors(self, file: str, old: Sequence[Row], versions: Sequence[Row]) -> tuple[Row, ...]:
        """`versions` as rows that replace all of `old`, and not one another."""
        replaces: dict[str, int] = {}
        own_id = ""
        for row in old:
            for earlier, moment in row.ancestry.items():
                if moment > replaces.get(earlier, 0):
                    replaces[earlier] = moment
            if row.id.startswith(self._session) and len(versions) == 1:
                own_id = row.id
        # Later than what it replaces, even if that comes from a computer whose clock is ahead.
        first = max(time.time_ns(), self._time, *replaces.values()) + 1
        self._time = first + len(versions)
        replaces.pop(own_id, None)
        rows = []
        for index, version in enumerate(versions):
            row_id = own_id or f"{self._session}-{next(self._numbers)}"
            rows.append(
                replace(version, file=file, id=row_id, time=self._time - index, replaces=replaces or None, placed=0)
            )
        return tuple(rows)


def draft(kind: str, picture: Identity, value: bytes, landmarks: int = 0) -> Row:
    """A version that has no name, id or time yet."""
    return Row("", kind, "", 0, picture, Raw(value), landmarks)


def changes_for(
    file: str, entry: Entry, current: CurrentLabels, *, now: Identity | None, scheme: Scheme, author: str | None
) -> list[Change]:
    """What must change for a name to show `entry`. `now` is what its file holds, and no `author` signs nothing."""
    shown = current.shown(file)
    stays_flagged = entry.changed and shown.flagged
    settles = shown.flagged and not entry.changed
    picture = shown.picture if stays_flagged and shown.of_other_picture else now
    picture = picture or current.present.get(file) or shown.picture or _UNKNOWN_PICTURE
    changes = []
    if settles or not _has_same_labels(entry, current.cached_entry(file)):
        labels = entry_json.to_stored(entry, scheme)
        before = current.labels_json(file, shown)
        if author is not None and (author or b'"author"' in before):
            entry_json.sign(labels, entry_json.parse_labels(before), author)
        value = entry_json.to_json(labels)
        if settles or value != before:
            version = draft(_kind(labels), picture, value, entry_json.landmarks_checksum(labels))
            changes.append(Change(file, picture, False, [version, *(shown.labels[1:] if stays_flagged else ())]))
    if entry.tags or entry.split or shown.tags:
        tags = StoredTags(dict(entry.tags) or None, entry.split)
        carried_over = settles and shown.of_other_picture
        if tags != ((None if carried_over else joined_tags(shown.tags)) or StoredTags()):
            changes.append(Change(file, picture, True, [draft(TAGS, picture, entry_json.to_json(tags))]))
    return changes


def changes_towards(table: Table, wanted: Table) -> Iterator[Change]:
    """What must change for every picture in `table` to have the labels and tags that it has in `wanted`."""
    for file in {**table, **wanted}:
        have, want = table.get(file, ()), wanted.get(file, ())
        done: list[Row] = []
        for row in (*want, *have):
            of_tags = row.kind == TAGS
            if row.kind == MOVED or any(_is_version(other, row.picture, of_tags=of_tags) for other in done):
                continue
            done.append(row)
            old, new = (
                [one for one in rows if _is_version(one, row.picture, of_tags=of_tags)] for rows in (have, want)
            )
            if _contents(old) != _contents(new):
                yield Change(file, row.picture, of_tags, new)


def _is_version(row: Row, picture: Identity, *, of_tags: bool) -> bool:
    return row.kind != MOVED and (row.kind == TAGS) == of_tags and row.picture.matches(picture)


def _contents(rows: Sequence[Row]) -> list[tuple[bytes, int]]:
    return [(bytes(row.value), row.picture.orientation) for row in rows if not row.is_empty]


def _has_same_labels(entry: Entry, other: Entry | None) -> bool:
    """Whether `entry` was made from `other` by replacing only tags or the split, which is quick to tell."""
    return (
        other is not None
        and entry.faces is other.faces
        and entry.false_faces is other.false_faces
        and entry.deleted is other.deleted
        and entry.mark is other.mark
        and entry.ignored is other.ignored
    )


def _kind(labels: StoredLabels) -> str:
    """The status that labels have under a scheme of whose landmarks none is to do."""
    if labels.mark:
        return labels.mark
    if labels.faces is None and not (labels.false_faces or labels.ignored):
        return CLEARED
    return "confirmed" if labels.faces and all(face.confirmed for face in labels.faces) else "edited"
