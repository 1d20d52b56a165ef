"""A folder as a data set: its attributes, the pictures that a filter chooses, bulk edits and fixed splits."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet, Prediction
from faceloupe.core.data.picture_names import frame_name, is_video, split_name
from faceloupe.core.dataset import attributes, bulk
from faceloupe.core.dataset.attributes import Attribute
from faceloupe.core.dataset.bulk import BulkEdit, Operation, SplitEdit, Target
from faceloupe.core.dataset.filters import FaceFilter, FilterError
from faceloupe.core.dataset.index import PictureIndex
from faceloupe.core.dataset.splits import SPLITS, TEST, group_pictures, split_by_chance
from faceloupe.core.dataset.table import FaceTable
from faceloupe.core.labels.entry import Entry, Mark, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit

_BLANK = Entry()

PredictionsOf = Callable[[str], Sequence[Prediction] | None]


class OpenFolder(Protocol):
    """What a data set needs of its project."""

    folder: Path

    @property
    def files(self) -> list[str]: ...

    @property
    def store(self) -> Store: ...


class Dataset:
    """Chooses and edits a folder's pictures many at a time.

    A picture's faces are the person's. Where it has none, they are what `predictions_of` gives, which the window sets.
    """

    def __init__(self, project: OpenFolder) -> None:
        self._project = project
        self.predictions_of: PredictionsOf = lambda file: None
        self._index = PictureIndex(self._images)
        # What the index has been told of.
        self._indexed_store: Store | None = None
        self._indexed_revision = 0
        self._indexed_files: list[str] = []

    @property
    def attributes(self) -> tuple[Attribute, ...]:
        """The attributes and the tags that the folder defines."""
        return attributes.from_json(self._project.store.attributes)

    def plan_definitions(self, definitions: Sequence[Attribute]) -> Edit:
        """The edit that makes these the folder's definitions. It changes no label."""
        attributes.check_definitions(definitions)
        return Edit("Define attributes", attributes=attributes.to_json(definitions))

    def parse_filter(self, where: str) -> FaceFilter:
        """The filter that a text describes, which may name whatever the folder defines or any of its labels has."""
        chosen = FaceFilter.parse(where, [attribute.name for attribute in self.attributes])
        if chosen.own_names <= chosen.defined:
            return chosen
        return chosen.knowing(FaceTable(self._images(self._project.store.entries()), self._project.store.scheme).names)

    def narrow(self, labels: LabelSet, where: str, *, to_train: bool = False) -> LabelSet:
        """The labels that pass a filter. Raises FilterError if there were some, and none does.

        Those `to_train` on keep their whole test part, by which training knows that part's copies and leaves them out.
        """
        passed = self.parse_filter(where).narrow(labels)
        if labels.images and not passed.images:
            raise FilterError(f"no labelled face passes the filter “{where.strip()}”")
        if passed is labels or not to_train:
            return passed
        by_file = {image.file: image for image in passed.images}
        kept = (image if image.split == TEST else by_file.get(image.file) for image in labels.images)
        return replace(labels, images=tuple(filter(None, kept)))

    def listed(self, files: list[str], where: str) -> list[str]:
        """Those of `files` with a face that passes a filter. It is quick but for the first time."""
        chosen = FaceFilter.parse(where, [attribute.name for attribute in self.attributes])
        if not chosen:
            return files
        self._update_index()
        passing = set(self._index.passing(chosen, self._project.store.scheme))
        passing.update([split_name(name)[0] for name in passing if name[-1].isdigit()])
        return [file for file in files if file in passing]

    def passing_faces(self, file: str, faces: tuple[Face, ...], where: str) -> list[int]:
        """Which of the faces that a picture shows pass a filter that `listed` has accepted."""
        chosen = FaceFilter.parse(where)
        table = FaceTable([self._image(file, self._project.store.entry(file), faces)], self._project.store.scheme)
        passed = chosen.knowing(chosen.own_names).passes(table)
        return np.flatnonzero(passed[table.face_rows]).tolist()

    def prepare_filters(self) -> None:
        """Do now what the first call of `listed` would have to."""
        self.listed([], "size")

    def note_predictions(self, files: Collection[str]) -> None:
        """Say that `predictions_of` has new answers for these pictures."""
        if self._indexed_store:
            store = self._project.store
            self._index.note_changed(file for file in files if store.entry(file).faces is None)

    def targets(self, files: Sequence[str], where: str = "") -> list[Target]:
        """The pictures of `files` that pass a filter, with the faces that do. A video gives its labelled frames."""
        store = self._project.store
        pictures = []
        for name in self._pictures(files):
            entry = store.entry(name)
            faces = self._faces(name, entry)
            pictures.append(Target(name, entry, faces, range(len(faces))))
        chosen = self.parse_filter(where)
        if not chosen:
            return pictures

        images = [self._image(target.file, target.entry, target.faces) for target in pictures]
        table = FaceTable(images, self._project.store.scheme)
        passed = chosen.passes(table)
        counts = np.bincount(table.image_of_row[passed], minlength=len(images)).tolist()
        targets = []
        for target, count, start in zip(pictures, counts, table.first_rows.tolist(), strict=True):
            if count >= max(len(target.faces), 1):
                targets.append(target)
            elif count:
                rows = np.flatnonzero(passed[start : start + len(target.faces)])
                targets.append(target._replace(chosen=rows.tolist()))
        return targets

    def plan_edit(self, operation: Operation, files: Sequence[str], where: str = "") -> BulkEdit:
        """Work out an operation on the faces of `files` that pass a filter."""
        targets = self.targets(files, where)
        if operation.on_videos:
            left_out = set(self._pictures(files)).difference(target.file for target in targets)
            in_part = {split_name(name)[0] for name in left_out}
            videos = [file for file in files if is_video(file) and file not in in_part]
            targets += [Target(video, self._project.store.entry(video), (), ()) for video in videos]
        return BulkEdit.plan(operation, targets)

    def plan_split(
        self,
        files: Sequence[str],
        where: str = "",
        *,
        part: str | None = None,
        shares: Mapping[str, float] | None = None,
        seed: int = 0,
        progress: Reporter = no_progress,
    ) -> SplitEdit:
        """Fix the chosen pictures, with all that must stay with them, in one `part`, or by chance in these `shares`.

        An empty `part` frees them. Chance leaves alone what is already fixed, and lets later copies join it.
        """
        if part not in (*SPLITS, "", None):
            raise FaceloupeError(f"“{part}” is no part; choose train, validation or test")
        shares = shares or {}
        if part is None and not (0 < sum(shares.values()) <= 1 and min(shares.values()) >= 0):
            raise FaceloupeError("the shares of test and validation must add up to more than 0 and at most 1")
        chosen = {target.file for target in self.targets(files, where)}
        everything = self.targets(self._project.files)
        images = tuple(self._image(target.file, target.entry, target.faces) for target in everything)
        groups = group_pictures(LabelSet(self._project.folder, images, self._project.store.scheme), progress)
        groups = [group for group in groups if any(image.file in chosen for image in group.images)]
        if part is None:
            splits = split_by_chance(groups, shares, seed)
        else:
            splits = {image.file: part for group in groups for image in group.images}
        before = {image.file: image.split for image in images}
        after = list((before | splits).values())
        # A video keeps its part too, for the frames that are labelled later.
        videos = {split_name(name)[0]: split for name, split in splits.items() if split_name(name)[1] is not None}
        targets = [target for target in everything if target.file in splits]
        targets += [Target(video, self._project.store.entry(video), (), ()) for video in videos]
        plan = BulkEdit.plan(bulk.set_splits(splits | videos), targets)
        changed = plan.edit.entries.keys() - videos
        return SplitEdit(
            plan.edit,
            faces=0,
            unchanged=plan.unchanged,
            totals={split: after.count(split) for split in (*SPLITS, "")},
            companions=len(changed - chosen),
            moved=sum(before[file] not in ("", splits[file]) for file in changed),
        )

    def _update_index(self) -> None:
        store = self._project.store
        files = self._project.files
        revision = store.revision
        if store is not self._indexed_store:
            self._index = PictureIndex(self._images)
        else:
            changed = list(store.changed_since(self._indexed_revision))
            self._index.note_changed(changed)
            self._index.note_changed(self._pictures(list(filter(is_video, changed))))  # Frames inherit from it.
            if files is not self._indexed_files:
                self._index.note_changed(set(files).difference(self._indexed_files))
        self._indexed_store = store
        self._indexed_revision = revision
        self._indexed_files = files

    def _faces(self, name: str, entry: Entry) -> tuple[Face, ...]:
        if entry.faces is None:
            return shown(entry, self.predictions_of(name))
        return () if entry.mark is Mark.NO_FACE else entry.faces

    def _images(self, names: Collection[str] | None) -> list[LabelledImage]:
        store = self._project.store
        if names is None:
            stored = store.entries()
            entries = {name: stored.get(name, _BLANK) for name in (*self._project.files, *stored)}
        else:
            entries = {name: store.entry(name) for name in names}
        return [self._image(name, entry, self._faces(name, entry)) for name, entry in entries.items()]

    def _pictures(self, files: Sequence[str]) -> Iterator[str]:
        frames: dict[str, list[int]] = {file: [] for file in files if is_video(file)}
        for file, frame in map(split_name, self._project.store.entries() if frames else ()):
            if frame is not None and file in frames:
                frames[file].append(frame)
        for file in files:
            if file in frames:
                yield from (frame_name(file, frame) for frame in sorted(frames[file]) or [0])
            else:
                yield file

    def _image(self, name: str, entry: Entry, faces: tuple[Face, ...]) -> LabelledImage:
        """A picture as filters see it. Its faces count as confirmed only if the window shows them so."""
        if entry.mark or entry.changed:
            faces = tuple(replace(face, confirmed=False) for face in faces)
        if name[-1].isdecimal():
            entry = self._project.store.inheriting(name, entry)
        return LabelledImage(name, faces, tags=entry.tags, split=entry.split)
