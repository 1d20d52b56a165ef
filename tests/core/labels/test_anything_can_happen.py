"""Two people work on two copies of a folder, in any order of events, and nobody's labels are lost or misplaced.

The model is what the people did: each edit of a photo replaces the edits of it that its author's computer had.
Set FACELOUPE_EXAMPLES for a longer run.
"""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from faceloupe.core.data.faces import Face
from faceloupe.core.labels import label_files
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.reading import open_for_reading
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from tests import photos
from tests.labelling import reconcile

NAMES = [f"{subfolder}{number}.png" for subfolder in ("", "trip/") for number in range(3)]
names = st.sampled_from(NAMES)
people = st.sampled_from([0, 1])
as_shown = cache(photos.as_shown)


@dataclass(frozen=True)
class Photo:
    number: int
    orientation: int = 1
    caption: str = ""


@dataclass(frozen=True, eq=False)
class Deed:
    """An edit: the stored pixels at which it left a photo's face. Undo can bring back two, and clearing leaves none."""

    photo: int
    pixels: frozenset
    replaces: frozenset


@dataclass
class Computer:
    folder: Path
    store: Store | None = None
    deeds: set = field(default_factory=set)

    def window(self):
        if self.store is None:
            self.store = Store.open(self.folder)
            self.store.defers_decoding = True
        reconcile(self.store)
        return self.store

    def close(self):
        if self.store:
            assert self.store.close()
        self.store = None

    def expected(self, photo):
        deeds = {deed for deed in self.deeds if deed.photo == photo}
        current = deeds.difference(*(deed.replaces for deed in deeds))
        return frozenset().union(*(deed.pixels for deed in current))

    def did(self, photo, pixels):
        self.deeds.add(Deed(photo, frozenset(pixels), frozenset(deed for deed in self.deeds if deed.photo == photo)))


class TwoPeople(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.computers = [Computer(self.root / "one"), Computer(self.root / "two")]
        self.files = {}
        self.made = 0

    def teardown(self):
        for computer in self.computers:
            computer.close()
        shutil.rmtree(self.root)

    @initialize()
    def start(self):
        for number, name in enumerate(NAMES[1:5]):
            self.put(name, Photo(number))

    def put(self, name, photo):
        self.files[name] = photo
        for computer in self.computers:
            path = computer.folder / name
            photos.write_photo(path, photo.number, orientation=photo.orientation, caption=photo.caption)

    def swap(self, first, second):
        for computer in self.computers:
            one, other, aside = (computer.folder / name for name in (first, second, "aside"))
            for source, target in ((one, aside), (other, one), (aside, other)):
                if source.exists():
                    source.rename(target)
        swapped = {first: second, second: first}
        self.files = {swapped.get(name, name): photo for name, photo in self.files.items()}
        self.follow_unshared_work()

    def follow_unshared_work(self):
        # Two first labels that meet under two names cannot be told from the labels of two copies of a photo.
        one, two = (computer.deeds for computer in self.computers)
        if {deed.photo for deed in one ^ two} - {deed.photo for deed in one & two}:
            for computer in self.computers:
                computer.window()

    def new_entry(self, computer, name, *, clear=False):
        photo = self.files[name]
        self.made += 1
        pixel = self.made % photos.WIDTH, self.made // photos.WIDTH
        computer.did(photo.number, [] if clear else [pixel])
        return Entry() if clear else Entry((Face(np.full((5, 2), as_shown(pixel, photo.orientation), float)),))

    @rule(person=people, name=names, clear=st.sampled_from([False, False, True]))
    def edit(self, person, name, clear):
        computer = self.computers[person]
        if name in self.files and (not clear or computer.expected(self.files[name].number)):
            store = computer.window()
            store.apply(Edit("Edit", {name: self.new_entry(computer, name, clear=clear)}))
            store.finish_fingerprints()

    @rule(person=people, name=names, renamed=names)
    def edit_rename_and_undo(self, person, name, renamed):
        if name in self.files:
            computer, photo = self.computers[person], self.files[name].number
            before = computer.expected(photo)
            self.edit(person, name, clear=False)
            self.swap(name, renamed)
            assert computer.window().undo().files == [renamed]
            computer.did(photo, before)

    @rule(person=people, chosen=st.sets(names, min_size=1))
    def import_labels(self, person, chosen):
        computer = self.computers[person]
        with Store.open(computer.folder) as store:
            reconcile(store)
            present = sorted(chosen & self.files.keys())
            store.apply(Edit("Import", {name: self.new_entry(computer, name) for name in present}))

    @rule(person=people, name=st.sampled_from(NAMES[3:]))
    def edit_in_the_subfolder(self, person, name):
        computer = self.computers[person]
        if name in self.files:
            computer.window()
            with Store.open(computer.folder / "trip") as store:
                reconcile(store)
                store.apply(Edit("Edit", {name.removeprefix("trip/"): self.new_entry(computer, name)}))

    @rule(first=names, second=names)
    def rename(self, first, second):
        self.swap(first, second)

    @rule(name=names, number=st.integers(0, 5))
    def overwrite_or_bring_back(self, name, number):
        if all(photo.number != number for photo in self.files.values()):
            self.put(name, Photo(number))
            self.follow_unshared_work()

    @rule(name=names)
    def delete(self, name):
        if self.files.pop(name, None):
            for computer in self.computers:
                (computer.folder / name).unlink()

    @rule(name=names, orientation=st.integers(1, 8), caption=st.sampled_from(["", "five stars"]))
    def change_metadata(self, name, orientation, caption):
        if name in self.files:
            self.put(name, Photo(self.files[name].number, orientation, caption))

    @rule(person=people)
    def close_the_window(self, person):
        self.computers[person].close()

    @rule(person=people)
    def look(self, person):
        computer = self.computers[person]
        self.check(computer, computer.window())

    @rule(person=people)
    def copy_the_folder(self, person):
        computer = self.computers[person]
        computer.close()
        self.made += 1
        computer.folder = shutil.copytree(computer.folder, self.root / str(self.made), copy_function=shutil.copyfile)

    @rule(person=people, mirror=st.booleans())
    def sync(self, person, mirror):
        source, target = self.computers[person], self.computers[1 - person]
        if mirror:  # This takes files away, which only an open window can make up for.
            target.window()
        photos.send_labels(source.folder, target.folder, mirror=mirror)
        if mirror:
            target.window()
        target.deeds |= source.deeds

    @invariant()
    def every_label_is_on_disk_and_on_its_photo(self):
        for computer in self.computers:
            self.check(computer, open_for_reading(computer.folder))

    def check(self, computer, store):
        confirmed = {image.file for image in store.label_set().images}
        for name, photo in self.files.items():
            expected = {as_shown(pixel, photo.orientation) for pixel in computer.expected(photo.number)}
            assert (name in confirmed) == (len(expected) == 1)
            if expected:
                assert {tuple(entry.faces[0].points[0]) for entry in store.versions(name)} == expected
                assert store.status(name) is (Status.CONFLICT if len(expected) > 1 else Status.CONFIRMED)
            else:
                assert store.status(name) in (Status.UNLABELLED, Status.CHANGED)


def test_no_order_of_events_loses_or_misplaces_a_label(monkeypatch):
    monkeypatch.setattr(label_files, "_MOST_FILES", 2)  # so that files are joined often
    chosen = settings(
        max_examples=int(os.environ.get("FACELOUPE_EXAMPLES", 15)),
        stateful_step_count=40,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(TwoPeople, settings=chosen)
