"""Working with colleagues: handing out shares of a folder, and measuring how well everybody's labels agree."""

import hashlib
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter, no_progress, subrange
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import LabelSet, Prediction
from faceloupe.core.data.picture_names import split_name
from faceloupe.core.dataset.agreement import Agreement, find_overlap, measure_agreement
from faceloupe.core.dataset.attributes import with_value
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.exchange.loading import load_for
from faceloupe.core.labels.author import PERSON_SETTING
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_image
from faceloupe.core.outputs.drafts import draft_folder
from faceloupe.core.outputs.protected import check_place
from faceloupe.core.parallel.mapping import map_images
from faceloupe.core.project.file_statuses import file_statuses
from faceloupe.core.project.listing import FINISHED
from faceloupe.core.project.project import Project

SHARE_TAG = "share"  # says who was given an image
EVERYBODY = "everybody"
_SHARES_SETTING = "shares"
_FOLDER_NAME = re.compile(r"[^\W_](?:[\w .'’-]{0,58}\w)?")


@dataclass(frozen=True)
class Shares:
    """Who gets which images."""

    own: dict[str, list[str]]  # by person
    common: list[str]  # that everybody gets, without labels, so that agreement can be measured

    def summary(self) -> str:
        """The shares in a sentence."""
        own = ", ".join(f"{person} {len(files) + len(self.common):,}" for person, files in self.own.items())
        return f"Images for each: {own}. Among those, for everybody: {len(self.common):,}."


def deal_shares(
    project: Project, files: Sequence[str], people: Sequence[str], *, share: float, overlap: float
) -> Shares:
    """Deal a `share` of those `files` that are unfinished, and that nobody has been given, evenly among `people`.

    The images that everybody gets are `overlap` times as many as are dealt. They are the folder's confirmed ones as
    far as those last, so that its owner is among those compared.
    """
    _check_people(people)
    if not (0 < share <= 1 and 0 <= overlap <= 1):
        raise FaceloupeError("the share must be above 0 and at most 1, and the overlap from 0 to 1")
    store = project.store
    shuffled = sorted(files, key=lambda file: hashlib.sha256(os.fsencode(file)).digest())
    statuses = file_statuses(store).all()
    free = [file for file in shuffled if statuses.get(file) not in FINISHED and SHARE_TAG not in store.entry(file).tags]
    dealt = free[: round(share * len(free))]
    if len(dealt) < len(people):
        raise FaceloupeError(f"{counted(len(dealt), 'image')} to do and not yet handed out is too few to share")
    wanted = max(round(overlap * len(dealt)), overlap > 0)
    common = [file for file in shuffled if statuses.get(file) is Status.CONFIRMED][:wanted]
    lacking = wanted - len(common)
    own = {person: dealt[lacking + index :: len(people)] for index, person in enumerate(people)}
    return Shares(own, common + dealt[:lacking])


def hand_out(project: Project, shares: Shares, destination: Path, progress: Reporter = no_progress) -> Edit:
    """Make a folder in `destination` for each person. Returns the edit that tags each image with who has it."""
    destination = Path(os.path.realpath(destination))
    if destination.is_relative_to(project.folder.resolve()):
        raise FaceloupeError(f"{destination}: this is inside the folder, whose images would double; choose another")
    for person in shares.own:
        check_place(destination / person)
        if os.path.lexists(destination / person):
            raise FaceloupeError(f"{destination / person}: this is already there, and may hold work; choose another")
    with draft_folder(destination / "shares") as draft:
        for index, (person, files) in enumerate(shares.own.items()):
            part = subrange(progress, index / len(shares.own), (index + 1) / len(shares.own))
            _copy_images(project.folder, draft / person, [*files, *shares.common], part)
        for person in shares.own:
            (draft / person).rename(destination / person)
    for person, files in shares.own.items():
        _set_up(project, destination / person, person, own=files, common=shares.common)

    places = [*map(str, share_folders(project)), *(str(destination / person) for person in shares.own)]
    project.store.settings.set(_SHARES_SETTING, places)
    holders = dict.fromkeys(shares.common, EVERYBODY)
    holders |= {file: person for person, files in shares.own.items() for file in files}
    entries = {file: project.store.entry(file) for file in holders}
    tagged = {
        file: replace(entry, tags=with_value(entry.tags, SHARE_TAG, holders[file])) for file, entry in entries.items()
    }
    return Edit("Tag the shares", tagged)


def share_folders(project: Project) -> list[Path]:
    """The shares that were made of a folder and are still where they were put."""
    saved = project.store.settings.get(_SHARES_SETTING)
    places = dict.fromkeys(map(str, saved)) if isinstance(saved, list) else ()
    return [path for path in map(Path, places) if path.is_dir()]


def begun_shares(project: Project) -> list[Path]:
    """Those of `share_folders` in which anything has been labelled."""
    return [path for path in share_folders(project) if Project(path).store.counts()]


def compare_people(
    project: Project,
    paths: Sequence[Path],
    *,
    model: Model | None,
    settings: Settings,
    where: str = "",
    progress: Reporter = no_progress,
) -> tuple[Agreement, list[str]]:
    """The agreement among the labels at `paths` and the folder's own, and a line for each unreadable image."""
    sources: dict[str, LabelSet] = {}
    own_labels = project.labels()
    for index, path in enumerate(paths):
        reading = subrange(progress, 0.3 * index / len(paths), 0.3 * (index + 1) / len(paths))
        loaded = load_for(project.folder, project.files, path, reading, scheme=project.scheme)
        sources[_unused_name(path, sources)] = loaded.labels
    sources[_unused_name(project.folder, sources)] = own_labels
    if where.strip():
        chosen = {target.file for target in project.dataset.targets(project.files, where)}
        sources = {
            name: replace(labels, images=tuple(image for image in labels.images if image.file in chosen))
            for name, labels in sources.items()
        }
    overlap = find_overlap(sources, project.scheme)
    if not overlap.faces:
        copies = f"; the labels of {counted(overlap.identical, 'face')} are identical" if overlap.identical else ""
        raise FaceloupeError(f"no face has been confirmed by two people, each with points of their own{copies}")
    files = list(dict.fromkeys(face.file for face in overlap.faces))
    predict = partial(_predict, model=model, settings=settings)
    predictions, failures = map_images(predict, project.folder, files, "Predicting", subrange(progress, 0.3, 1))
    return measure_agreement(overlap, predictions, project.scheme), list(failures.values())


def _predict(path: Path, *, model: Model | None, settings: Settings) -> list[Prediction]:
    return pipeline.detect(read_image(path), model, settings)


def _unused_name(path: Path, taken: Mapping[str, object]) -> str:
    name = path.resolve().name if path.is_dir() else path.stem
    return name if name not in taken else str(path)


def _check_people(people: Sequence[str]) -> None:
    if not people:
        raise FaceloupeError("name at least one person")
    for person in people:
        if not _FOLDER_NAME.fullmatch(person) or person == EVERYBODY:
            raise FaceloupeError(f"“{person}” cannot name a share's folder; use letters, digits and spaces")
    if len({person.casefold() for person in people}) < len(people):
        raise FaceloupeError("two of the people have the same name")


def _copy_images(source: Path, target: Path, files: Sequence[str], progress: Reporter) -> None:
    target.mkdir()
    for done, file in enumerate(files):
        progress(Progress(f"Copying images for {target.name}", done / len(files)))
        (target / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, target / file)


def _set_up(project: Project, folder: Path, person: str, *, own: Sequence[str], common: Sequence[str]) -> None:
    """Give a share the folder's landmarks, attributes, settings and model, and the work begun on its own images."""
    own_files = set(own)
    common_files = set(common)
    entries = {}
    for name, entry in project.store.entries().items():
        file, _ = split_name(name)
        if file in own_files and not entry.changed:
            entries[name] = entry
        elif file in common_files:
            entries[name] = Entry(tags=entry.tags, split=entry.split)
    definitions = project.store.attributes
    with Project(folder).editing() as copy:
        copy.store.settings.set(PERSON_SETTING, person)
        copy.save_settings(project.settings)
        copy.store.apply(Edit("Hand out", entries, scheme=project.scheme, attributes=definitions, keep_authors=True))
        copy.models.choose(copy.models.add(project.model, f"Handed out to {person}").identity)
