"""Merging imported labels into a folder's own. A person's label changes only if that person chooses so."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from faceloupe.core.base.progress import Progress, Reporter, no_progress
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face
from faceloupe.core.data.matching import match_faces
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.conflicts import Choice, Conflict, Side, Tolerance
from faceloupe.core.exchange.loading import Loaded
from faceloupe.core.exchange.merge_entry import EntryMerge, Outcome, is_described_otherwise, with_choice
from faceloupe.core.labels.entry import Entry, Status, shown
from faceloupe.core.labels.entry_json import to_entry, to_stored
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit


@dataclass(frozen=True, eq=False)
class ImportPlan:
    """What an import would do. Nothing is changed until its `edit` is applied."""

    loaded: Loaded
    entries: dict[str, Entry]  # with all but the conflicts merged, for each image that has a change or a difference
    additions: dict[str, tuple[Face, ...]]  # by image; none for one that is to be marked as holding no face
    updates: dict[str, str]  # by image, what else changes without overruling anybody
    differences: tuple[Conflict, ...]  # however small, the largest first
    outcomes: Counter[Outcome]
    tolerance: Tolerance = field(default_factory=Tolerance)
    new_scheme: Scheme | None = None  # that of the labels, if the folder has another

    @cached_property
    def conflicts(self) -> tuple[Conflict, ...]:
        """The differences that the tolerance does not cover, the largest first."""
        return tuple(conflict for conflict in self.differences if not conflict.is_within(self.tolerance))

    @property
    def already_there(self) -> int:
        """How many of the file's faces the folder has just so."""
        return self.outcomes[Outcome.ALREADY_THERE]

    def edit(self, choices: Mapping[Conflict, Choice] | None = None) -> Edit:
        """The additions, the updates and these choices, as one undo step. Any other conflict keeps our side."""
        entries = {file: self.entries[file] for file in (*self.additions, *self.updates)}
        for conflict, choice in (choices or {}).items():
            if conflict.settled(choice) is not conflict.ours:
                entry = entries.get(conflict.file) or self.entries[conflict.file]
                entries[conflict.file] = with_choice(entry, conflict, choice)
        return Edit("Import labels", entries, scheme=self.new_scheme, keep_authors=True)

    def all_to(self, side: Side) -> dict[Conflict, Choice]:
        """The choices that settle every conflict for one side. An average needs a face on both."""
        conflicts = (conflict for conflict in self.conflicts if conflict.has_both_sides or side is not Side.AVERAGE)
        return {} if side is Side.OURS else dict.fromkeys(conflicts, Choice(side))

    def summary(self) -> str:
        """The additions in a phrase, such as "12 faces on 10 images"."""
        faces = [face for added in self.additions.values() for face in added]
        empty = sum(not added for added in self.additions.values())
        text = f"{counted(len(faces), 'face')} on {counted(len(self.additions) - empty, 'image')}"
        unconfirmed = sum(not face.confirmed for face in faces)
        if unconfirmed:
            text += f" ({unconfirmed:,} still to be confirmed)"
        if empty:
            text += f", and {counted(empty, 'image')} marked as holding no face"
        return text

    def remarks(self) -> list[str]:
        """A sentence for each thing that happens beside the additions and the conflicts."""
        counts = ((outcome, self.outcomes[outcome]) for outcome in Outcome)
        lines = [f"{outcome.heading}: {counted(count, outcome.noun)}." for outcome, count in counts if count]
        if self.new_scheme:
            lines.append(
                f"The folder's scheme becomes “{self.new_scheme.name}”, of {counted(len(self.new_scheme), 'landmark')}."
            )
        close = len(self.differences) - len(self.conflicts)
        if close:
            lines.append(f"Within {self.tolerance}, so yours stay: {counted(close, 'face')}.")
        return lines


def plan_import(store: Store, loaded: Loaded, progress: Reporter = no_progress) -> ImportPlan:
    """Compare what was read with what the folder has."""
    images = loaded.labels.images
    new_scheme = None if loaded.labels.scheme.ids == store.scheme.ids else loaded.labels.scheme
    entries = {}
    additions = {}
    updates = {}
    differences = []
    outcomes: Counter[Outcome] = Counter()
    for done, image in enumerate(images):
        if done % 1000 == 0:
            progress(Progress("Comparing with your labels", done / len(images)))
        if len(image.faces) > 1:
            image = replace(image, faces=_without_repeats(image.faces))
        file = image.file
        theirs = loaded.entries.get(file) or Entry.of(image)
        ours = store.entry(file)
        if new_scheme and ours.status:
            stored = to_entry(to_stored(ours, store.scheme), None, new_scheme, changed=ours.changed)
            ours = replace(stored, tags=ours.tags, split=ours.split)
        if store.status(file) is Status.CHANGED and _labels_anew(ours, theirs, loaded.labels.scheme):
            ours = Entry(tags=ours.tags, split=ours.split)  # The store keeps the old picture's labels with that.
            outcomes[Outcome.RELABELLED] += 1
        if not (ours.status or ours.deleted) and (theirs.faces or image.no_face):
            if ours.tags or ours.split:
                outcomes[Outcome.OTHER_TAGS] += is_described_otherwise(ours, theirs)
                theirs = replace(theirs, tags={**theirs.tags, **ours.tags}, split=ours.split or theirs.split)
            entries[file] = theirs
            additions[file] = shown(theirs, None)
            continue
        # The faces of a changed image must be confirmed again, and an import is not that. Nor does it settle an image
        # that two people have labelled.
        changed = ours.changed
        if changed and store.status(file) is not Status.CONFLICT:
            ours = Entry(shown(ours, None) or None, tags=ours.tags, split=ours.split)
        merge = EntryMerge(
            file, ours, theirs, loaded.labels.scheme, from_folder=file in loaded.entries, changed=changed
        )
        outcomes.update(merge.outcomes)
        differences += merge.differences
        if merge.added is not None:
            additions[file] = merge.added
        if changes := [outcome.change for outcome in merge.outcomes if outcome.change]:
            updates[file] = ", ".join(dict.fromkeys(changes))
        if file in additions or changes or merge.differences:
            entries[file] = merge.entry
    # Sorting works out every severity here, off the window's thread.
    differences.sort(key=lambda conflict: -conflict.severity)
    return ImportPlan(
        loaded=loaded,
        entries=entries,
        additions=additions,
        updates=updates,
        differences=tuple(differences),
        outcomes=outcomes,
        new_scheme=new_scheme,
    )


def _labels_anew(old: Entry, theirs: Entry, scheme: Scheme) -> bool:
    """Whether `theirs` takes the place of the labels of the picture that a file used to hold.

    Labels that have only some of the old faces suggest the same photo retouched, whose other faces are still wanted.
    """
    faces = shown(old, None)
    is_finished = theirs.status in (Status.CONFIRMED, Status.NO_FACE)
    return is_finished and len(match_faces(faces, shown(theirs, None), scheme)) in (0, len(faces))


def _without_repeats(faces: Sequence[Face]) -> tuple[Face, ...]:
    return tuple({(face.points.tobytes(), face.box): face for face in faces}.values())
