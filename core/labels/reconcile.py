"""Matching records to the files that are there now, after images were renamed, replaced or removed."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.labels import records
from faceloupe.core.labels.entry import Entry, Stamp
from faceloupe.core.labels.records import Records
from faceloupe.core.labels.stamps import looks_alike, stat_file, with_fingerprint


@dataclass
class Findings:
    """What had become of the labelled images."""

    updates: Records = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)  # old name to new
    changed: set[str] = field(default_factory=set)  # only those not flagged before
    missing: set[str] = field(default_factory=set)
    files: list[str] = field(default_factory=list)  # whose labels or status now differ
    newly_missing: int = 0

    @property
    def message(self) -> str:
        """A notice for the user; empty if there is no news."""
        news = [
            (len(set(self.renamed.values()) - self.missing), "Labels followed {} renamed {}."),
            (len(self.changed), "{} labelled {} changed and must be confirmed again."),
            (self.newly_missing, "{} labelled {} cannot be found; the labels are kept."),
        ]
        return " ".join(text.format(f"{count:,}", "images" if count > 1 else "image") for count, text in news if count)


def reconcile(
    folder: Path, stored: Mapping[str, bytes], files: Sequence[str], progress: Reporter, *, will_be_saved: bool
) -> Findings:
    """Work out, without changing anything, how the records `stored` must change to fit `files`.

    No point or flag of a person's is altered, and no record replaces another person's work. If the result
    `will_be_saved`, images that have no fingerprint yet are read for one.
    """
    return _Reconciler(folder, stored, files, progress, will_be_saved).run()


def belongs_here(folder: Path, stored: Mapping[str, bytes]) -> bool:
    """Whether records made for a folder that has gone are of `folder`: most of a sample match in name and content."""
    stamps = ((file, records.head(record).stamp) for file, record in stored.items())
    sample = list(islice(((file, stamp) for file, stamp in stamps if stamp and stamp.fingerprint), 20))
    same = [
        file
        for file, stamp in sample
        if (now := stat_file(folder, file)) and with_fingerprint(folder, file, now).fingerprint == stamp.fingerprint
    ]
    return 2 * len(same) > len(sample)


class _Reconciler:
    """One run of `reconcile`, which reads each file at most once."""

    def __init__(
        self, folder: Path, stored: Mapping[str, bytes], files: Sequence[str], progress: Reporter, will_be_saved: bool
    ) -> None:
        self._will_be_saved = will_be_saved
        self._folder = folder
        self._stored = stored
        self._files = files
        self._progress = progress
        self._findings = Findings()
        self._labelled = [file for file, record in stored.items() if record[0]]
        self._present = set(files) if self._labelled else set()
        self._stamps: dict[str, Stamp] = {}  # of the files that had to be read

    def run(self) -> Findings:
        unmatched = [
            file
            for file in self._with_progress(self._labelled, "Checking labelled images")
            if not self._is_unchanged(file)
        ]
        if unmatched:
            self._follow_renames(unmatched)
        return self._findings

    def _with_progress(self, files: Sequence[str], text: str) -> Iterator[str]:
        for index, file in enumerate(files):
            if index % 32 == 0:
                self._progress(Progress(text, index / len(files)))
            yield file

    def _read(self, file: str, now: Stamp) -> Stamp:
        if file not in self._stamps:
            self._stamps[file] = with_fingerprint(self._folder, file, now)
        return self._stamps[file]

    def _is_unchanged(self, file: str) -> bool:
        """Whether the file is there with the content that was labelled. If so, its stamp is brought up to date."""
        now = stat_file(self._folder, file) if file in self._present else None
        if now is None:
            return False
        head = records.head(self._stored[file])
        then = head.stamp
        if then and (then.fingerprint or not self._will_be_saved) and looks_alike(then, now) and not head.changed:
            return True
        if then and then.size != now.size:
            return False
        now = self._read(file, now)
        if then and then.fingerprint and then.fingerprint != now.fingerprint:
            return not now.fingerprint and not head.changed  # What cannot be read is not known to have changed.
        if now != then or head.changed:
            self._amend(file, replace(records.decode(self._stored[file]), stamp=now, changed=False))
        return True

    def _follow_renames(self, unmatched: list[str]) -> None:
        """Move each unmatched record to the file that has its content, and flag those for which there is none."""
        findings = self._findings
        matched = set(self._labelled).difference(unmatched)
        copies = self._copies(unmatched, matched)
        unclaimed = [file for file in self._files if file not in matched]
        moves = self._matches([file for file in unmatched if file not in copies], unclaimed)
        unresolved = set(unmatched).difference(moves, copies)
        # When an image is deleted and the rest are renumbered, its record has to make way.
        for file in unresolved.intersection(moves.values()):
            moves[file] = f"{file} (replaced {records.head(self._stored[file]).lineage:x})"
            findings.missing.add(moves[file])
        for source in (*moves, *copies):
            findings.updates[source] = records.encode(Entry(), records.head(self._stored[source]).time + 1, None)
        for source, target in moves.items():
            self._move(source, target)
        for source, target in copies.items():
            if records.head(self._stored[source]).time > records.head(self._stored[target]).time:
                self._move(source, target)
        for file in unresolved.difference(moves):
            if file not in self._present:
                findings.missing.add(file)
            elif not records.head(self._stored[file]).changed:
                findings.changed.add(file)
                self._amend(file, replace(records.decode(self._stored[file]), changed=True))

    def _copies(self, unmatched: Iterable[str], matched: Iterable[str]) -> dict[str, str]:
        """Unmatched records that are also stored under a right name, as when a labelled subfolder is renamed."""
        lineages = {records.head(self._stored[file]).lineage: file for file in unmatched}
        pairs = ((lineages.get(records.head(self._stored[file]).lineage), file) for file in matched)
        return {source: file for source, file in pairs if source is not None}

    def _matches(self, unmatched: list[str], unclaimed: list[str]) -> dict[str, str]:
        stamps = {file: records.head(self._stored[file]).stamp for file in unmatched}
        sizes = {stamp.size for stamp in stamps.values() if stamp}
        unsized = {_normalised_name(file) for file, stamp in stamps.items() if not stamp}
        # Indexes from the most telling key to the least, so that of two equal images the namesake is taken.
        index: defaultdict[tuple, list[str]] = defaultdict(list)
        for file in self._with_progress(unclaimed if unmatched else [], "Looking for renamed images"):
            now = stat_file(self._folder, file)
            if now and (now.size in sizes or (unsized and _normalised_name(file) in unsized)):
                content = self._read(file, now).fingerprint
                for key in _lookup_keys(file, now._replace(fingerprint=content), candidate=True):
                    index[key].append(file)
        moves: dict[str, str] = {}
        taken: set[str] = set()
        keys_by_file = {file: _lookup_keys(file, stamp, candidate=False) for file, stamp in stamps.items()}
        for rank in range(3):
            for file, keys in keys_by_file.items():
                if file in moves or rank >= len(keys):
                    continue
                candidates = index.get(keys[rank], [])
                if keys[rank][0] == "time" and len({self._stamps[other].fingerprint for other in candidates}) > 1:
                    continue  # Size and time fit different pictures.
                if target := next((other for other in candidates if other not in taken), None):
                    moves[file] = target
                    taken.add(target)
        return moves

    def _move(self, source: str, target: str) -> None:
        entry = records.decode(self._stored[source])
        entry = replace(entry, stamp=self._stamps.get(target, entry.stamp), changed=False)
        existing = self._findings.updates.get(target) or self._stored.get(target)
        later = records.head(existing).time + 1 if existing else 0
        self._findings.updates[target] = records.encode(entry, later, self._stored[source])
        self._findings.renamed[source] = target

    def _amend(self, file: str, entry: Entry) -> None:
        # Only just later than before, so that it never outranks an edit that a person has made in another store.
        self._findings.updates[file] = records.encode(entry, 0, self._stored[file])


def _lookup_keys(file: str, stamp: Stamp | None, *, candidate: bool) -> list[tuple]:
    """The keys under which a record looks for its file, best first, or all those under which a file can be found."""
    path = _normalised_name(file)
    if stamp is None:
        return [("path", path)]
    by_content = [
        ("content and path", stamp.fingerprint, path),
        ("content and name", stamp.fingerprint, path.rpartition("/")[2]),
        ("content", stamp.fingerprint),
    ]
    unread = [("size and path", stamp.size, path), ("time", stamp.size, stamp.modified)]
    if candidate:
        return [*by_content, *unread, ("path", path)]
    return by_content if stamp.fingerprint else unread


def _normalised_name(file: str) -> str:
    """A name without what systems disagree on: separators, letter case, and how accents are composed."""
    return unicodedata.normalize("NFC", file.replace("\\", "/")).casefold()
