"""Finding each labelled picture among the files that are there now, after some were renamed, replaced or removed."""

import time
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.picture_names import frame_name, is_video, split_name
from faceloupe.core.labels.identity import Identities, Identity
from faceloupe.core.labels.rows import EMPTY, MOVED, Row, Table, add_rows
from faceloupe.core.labels.stamps import Stamp, stat_file
from faceloupe.core.media.images import ImageError, read_header

# A file that nothing has touched since this long before a picture was labelled cannot be that picture saved anew,
# and so is not decoded. A day allows for clocks that disagree.
_CLOCK_TOLERANCE = 24 * 3600 * 10**9


@dataclass
class Findings:
    """What had become of the labelled images, and what other writers had added."""

    renamed: dict[str, str] = field(default_factory=dict)  # old name to new
    changed: set[str] = field(default_factory=set)  # only those not flagged before
    conflicts: set[str] = field(default_factory=set)  # likewise
    from_others: set[str] = field(default_factory=set)
    files: list[str] = field(default_factory=list)  # whose labels or status now differ
    newly_missing: int = 0
    restored: bool = False  # from a backup that was copied over `labels.sqlite`

    @property
    def message(self) -> str:
        """A notice for the user; empty if there is no news."""
        news = [
            (len(self.from_others), "Labels of {} {} arrived from elsewhere."),
            (len(self.conflicts), "Two people labelled {} {} differently; both versions are kept."),
            (len({split_name(file)[0] for file in self.renamed}), "Labels followed {} renamed {}."),
            (len(self.changed), "{} labelled {} changed and must be confirmed again."),
            (self.newly_missing, "{} labelled {} cannot be found; the labels are kept."),
        ]
        lines = [text.format(f"{count:,}", "images" if count > 1 else "image") for count, text in news if count]
        return " ".join(["The labels went back to the backup."] * self.restored + lines)


class Stray(NamedTuple):
    """The rows of a picture that is not in the file that they name."""

    file: str
    rows: list[Row]

    @property
    def picture(self) -> Identity:
        """The best known of its rows' pictures."""
        return max((row.picture for row in self.rows), key=lambda picture: bool(picture.pixels))

    @property
    def is_empty(self) -> bool:
        """Whether it holds no work, and so matters only where it replaces some."""
        return all(row.is_empty for row in self.rows)


@dataclass
class Placement:
    """Where the labelled pictures are."""

    present: dict[str, Identity] = field(default_factory=dict)  # what each file with rows holds
    missing: set[str] = field(default_factory=set)  # names with rows and no file
    moves: list[tuple[Stray, str]] = field(default_factory=list)  # each with its new name

    def move_rows(self, table: Table) -> None:
        """Give the rows their new names. Each leaves a row that says so, which outranks any copy of it elsewhere."""
        for stray, target in self.moves:
            earlier = [row.placed for row in (*table[stray.file], *table.get(target, ()))]
            placed = max(time.time_ns(), *earlier) + 1
            add_rows(table, [replace(row, file=target, placed=placed) for row in stray.rows])
            add_rows(table, [replace(row, kind=MOVED, value=Raw(EMPTY), placed=placed) for row in stray.rows])


def place(table: Table, files: Sequence[str], identities: Identities, progress: Reporter) -> Placement:
    """Work out, without changing anything, where the pictures of `table` are among `files`."""
    placement = Placement()
    listed = set(files) if table else set()
    strays = []
    for file in _with_progress(list(table), "Checking labelled images", progress):
        rows = [row for row in table[file] if row.kind != MOVED]
        if not rows:
            continue
        if file in listed or split_name(file)[0] in listed:
            now = identities.compared_with(file, [row.picture for row in rows])
            if now is None:  # What cannot be read is not known to have changed.
                continue
            placement.present[file] = now
            rows = [row for row in rows if not now.matches(row.picture)]
        else:
            placement.missing.add(file)
        while rows:
            same = [row for row in rows if row.picture.matches(rows[0].picture)]
            strays.append(Stray(file, same))
            rows = [row for row in rows if row not in same]
    if strays:
        wanted = [stray for stray in strays if not stray.is_empty]
        candidates = placement.present | _read_candidates(wanted, files, placement, identities, progress)
        placement.moves = _match(strays, candidates, table, identities)
        placement.present.update({target: candidates[target] for _, target in placement.moves})
    return placement


def _read_candidates(
    strays: Sequence[Stray], files: Sequence[str], placement: Placement, identities: Identities, progress: Reporter
) -> dict[str, Identity]:
    """The identities of the files that could hold one of these pictures. No other file is read."""
    if not strays:
        return {}
    frames_by_size: defaultdict[int, set[int | None]] = defaultdict(set)
    for stray in strays:
        frames_by_size[stray.picture.size].add(split_name(stray.file)[1])
    shapes = {frozenset((stray.picture.width, stray.picture.height)) for stray in strays if stray.picture.width}
    since = min(row.time for stray in strays for row in stray.rows) - _CLOCK_TOLERANCE
    found, to_decode = {}, []
    for file in _with_progress(files, "Looking for renamed images", progress):
        known = placement.present.get(file)
        stamp = None if known and known.pixels else stat_file(identities.folder, file)
        if stamp is None:
            continue
        frames = frames_by_size.get(stamp.size, set())
        names = [file if frame is None else frame_name(file, frame) for frame in frames]
        names = [name for name in names if name == file or is_video(file)]
        found.update({name: identity for name in names if (identity := identities.of(name, decode=False))})
        if shapes and not is_video(file) and _was_touched(stamp, since):
            to_decode.append(file)
    # Most pictures are found by their bytes, which spares decoding the rest of the folder.
    contents = {identity.content for identity in (*found.values(), *placement.present.values())}
    if all(stray.picture.content in contents or not stray.picture.width for stray in strays):
        return found
    text = "Looking for images that were saved anew"
    fitting = [file for file in _with_progress(to_decode, text, progress) if _may_have(identities, file, shapes)]
    return found | identities.decode_all(fitting, text, progress)


def _was_touched(stamp: Stamp, since: int) -> bool:
    return max(stamp.modified, stamp.status_changed) > since


def _may_have(identities: Identities, file: str, shapes: set[frozenset[int]]) -> bool:
    """Whether an image's width and height, in either order, are one of `shapes`."""
    known = identities.last_known(file)
    if known and known.pixels:
        return True  # Asking for it costs less than reading its header.
    with suppress(ImageError):
        return frozenset(read_header(f"{identities.folder}/{file}").stored_size) in shapes
    return False


def _match(
    strays: Sequence[Stray], candidates: dict[str, Identity], table: Table, identities: Identities
) -> list[tuple[Stray, str]]:
    """A file for each stray that has one. A file with other labels takes only versions related to those."""
    wanted = {key for stray in strays for key in _fingerprints(stray.picture)}
    unread = {(stray.picture.size, stray.picture.modified) for stray in strays if not stray.picture.content}
    index: defaultdict[tuple, list[str]] = defaultdict(list)
    # Reversed, so that popping takes equal files in the folder's order.
    for file, now in reversed(candidates.items()):
        if wanted.isdisjoint(_fingerprints(now)) and not unread:
            continue
        own = [row for row in table.get(file, ()) if row.kind != MOVED and now.matches(row.picture)]
        for row in own:
            index["version", row.id, row.time].append(file)
            for related in row.ancestry:
                index["related", related].append(file)
        if all(row.is_empty for row in own):
            stamp = stat_file(identities.folder, file) if unread else None
            for key in _name_keys(file, now, stamp.modified if stamp else 0):
                index[key].append(file)

    moves: dict[int, str] = {}
    taken: set[str] = set()
    for number, stray in enumerate(strays):
        # Rows that have moved away count too: they tell where the picture went while a colleague labelled it here.
        family = [row for row in table[stray.file] if row.picture.matches(stray.picture)]
        keys: list[tuple] = [("version", row.id, row.time) for row in family]
        keys += [("related", related) for row in family for related in row.ancestry]
        fitting = (file for key in keys for file in index.get(key, ()) if candidates[file].matches(stray.picture))
        if target := next(fitting, None):
            moves[number] = target
            if not stray.is_empty:
                taken.add(target)
    # From the most telling key to the least, so that of two equal images the namesake is taken.
    for rank in ("path", "name", "any", "time"):
        for number, stray in enumerate(strays):
            if number in moves or stray.is_empty:
                continue
            for key in _name_keys(stray.file, stray.picture, stray.picture.modified):
                options = index.get(key, []) if key[0] == rank else []
                if rank == "time" and (stray.picture.content or len(options) > 1):
                    continue  # Size and time serve only where nothing else is known, and they fit one file alone.
                while options and options[-1] in taken:
                    options.pop()
                if options and number not in moves:
                    moves[number] = options[-1]
                    taken.add(options[-1])
    return [(strays[number], target) for number, target in moves.items()]


def _fingerprints(picture: Identity) -> list[str]:
    """A picture's fingerprints, the more telling first."""
    return [fingerprint for fingerprint in (picture.content, picture.pixels) if fingerprint]


def _name_keys(file: str, picture: Identity, modified: int) -> Iterable[tuple]:
    """The keys by which labels and a file that has none find each other."""
    # Without what systems disagree on: separators, letter case, and how accents are composed.
    path = unicodedata.normalize("NFC", file.replace("\\", "/")).casefold()
    for fingerprint in _fingerprints(picture):
        yield "path", fingerprint, path
        yield "name", fingerprint, path.rpartition("/")[2]
        yield "any", fingerprint
    if modified:
        yield "time", picture.size, modified


def _with_progress(files: Sequence[str], text: str, progress: Reporter) -> Iterator[str]:
    for index, file in enumerate(files):
        if index % 32 == 0:
            progress(Progress(text, index / len(files)))
        yield file
