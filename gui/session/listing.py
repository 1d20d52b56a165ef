"""Which of the folder's images are listed, and in what order."""

from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import natural_order
from faceloupe.core.project.queue import queue_order
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.evaluation.audit import Finding

FINISHED = frozenset({Status.CONFIRMED, Status.NO_FACE, Status.SKIP})

ALL, MISSING = "All images", "Missing"
# Each is given an image's status, its lowest confidence if it has been predicted, and whether it is unreadable.
FILTERS: dict[str, Callable[[Status, float | None, bool], bool]] = {
    ALL: lambda status, confidence, unreadable: True,
    "To do": lambda status, confidence, unreadable: status not in FINISHED,
    "Confirmed": lambda status, confidence, unreadable: status is Status.CONFIRMED,
    "Edited": lambda status, confidence, unreadable: status is Status.EDITED,
    "Look again": lambda status, confidence, unreadable: status is Status.LOOK_AGAIN,
    "Skipped": lambda status, confidence, unreadable: status is Status.SKIP,
    "No face": lambda status, confidence, unreadable: status is Status.NO_FACE,
    "None found": lambda status, confidence, unreadable: status is Status.UNLABELLED and confidence == 0,
    "Changed": lambda status, confidence, unreadable: status is Status.CHANGED,
    MISSING: lambda status, confidence, unreadable: status is Status.MISSING,
    "Unreadable": lambda status, confidence, unreadable: unreadable,
}
BY_NAME, BY_CONFIDENCE, BY_SUSPICION = SORTS = ("By name", "Least sure", "Most suspect")


@dataclass(frozen=True)
class Query:
    """What the person has asked the list to show."""

    search: str = ""
    filter: str = ALL
    sort: str = BY_NAME


class Listing(QObject):
    """The order is a snapshot: an image does not leave the list, or move, at the moment that it is confirmed."""

    noticed = Signal(str)
    progressed = Signal()

    def __init__(
        self, parent: QObject, *, images: FolderImages, navigation: Navigation, labels: Labels, prelabeller: Prelabeller
    ) -> None:
        super().__init__(parent)
        self._images = images
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._store: Store | None = None
        labels.changed.connect(self.forget_findings)
        self.query = Query()
        self.findings: dict[str, Finding] = {}  # each audited image's worst, while the sort is by suspicion
        self.step: Progress | None = None  # of an audit under way
        self._ranks: dict[str, int] = {}  # by the audit, kept through corrections so that the list holds still
        self._asked = False
        self._sorted_finished = False
        self._worker = Worker(self)
        self._prelabeller.progressed.connect(self._follow_predictions)
        self._prelabeller.model_changed.connect(self._follow_model)

    def reset(self, store: Store | None) -> None:
        """Take up the filter and sort that the folder was left with."""
        self._worker.cancel()
        self._store = store
        self.findings, self._ranks, self.step, self._asked = {}, {}, None, False
        saved = store.settings.get("list") if store else None
        self.query = Query()
        if isinstance(saved, dict) and saved.get("filter") in list(FILTERS) and saved.get("sort") in SORTS:
            self.query = Query(filter=saved["filter"], sort=saved["sort"])

    def choose(self, **changes: str) -> None:
        """Change fields of the query."""
        self.query, self._asked = replace(self.query, **changes), True
        if self._store:
            self._store.settings.set("list", asdict(replace(self.query, search="")))
        if "sort" in changes:
            self.findings, self._ranks = {}, {}
        self.refresh()

    def refresh(self) -> None:
        """Work out the order again."""
        query, ranks = self.query, self._ranks
        store, files, model = self._store, self._images.files, self._prelabeller.model
        if store is None:
            return
        confidences, unreadable = self._prelabeller.confidences, self._images.unreadable

        def work(reporter: Reporter) -> "tuple[list[str], dict[str, Finding] | None]":
            order, found = files, None
            if query.filter != ALL:
                statuses, passes = store.statuses(), FILTERS[query.filter]
                order = [
                    file
                    for file in (natural_order(list(statuses)) if query.filter == MISSING else files)
                    if passes(statuses.get(file, Status.UNLABELLED), confidences.get(file), file in unreadable)
                ]
            for word in query.search.casefold().split():
                order = [file for file in order if word in file.casefold()]
            if query.sort == BY_CONFIDENCE:
                finished = finished_files(store)
                order = queue_order(order, confidences, finished) + [file for file in order if file in finished]
            elif query.sort == BY_SUSPICION and model:
                from faceloupe.core.evaluation.audit import audit_labels

                # With the unfinished faces too, so that a finding's face has the number that it has on screen.
                found = (
                    None
                    if ranks
                    else audit_labels(store.label_set(unconfirmed=True), model, progress=reporter).by_file()
                )
                ranked = ranks or _ranked(found or ())
                order = sorted(order, key=lambda file: ranked.get(file, len(ranked)))
            return order, found

        self._sorted_finished = self._prelabeller.finished
        self._worker.request_with_progress(work, self._done, self._failed, self._advance)

    def forget_findings(self, files: Collection[str]) -> None:
        """What the audit said of these images no longer holds, because their labels have changed."""
        for file in files if self.findings else ():
            self.findings.pop(file, None)

    def _advance(self, step: Progress | None) -> None:
        self.step = step
        self.progressed.emit()

    def _failed(self, error: Exception) -> None:
        self._advance(None)
        raise error

    def _done(self, answer: "tuple[list[str], dict[str, Finding] | None]") -> None:
        order, found = answer
        if found is not None:
            self.findings, self._ranks = found, _ranked(found)
        asked, self._asked = self._asked, False
        self._advance(None)
        if asked and self.query.sort == BY_SUSPICION and self._prelabeller.model and not self._ranks:
            self.noticed.emit("The audit ranks confirmed faces, and there are none yet.")
        self._navigation.set_order(order)
        # A ranking is read from the top.
        if self._navigation.file is None or (asked and (self._navigation.row is None or self.query.sort != BY_NAME)):
            self._navigation.go_to_row(0)
        self._prelabeller.resume()

    def _follow_predictions(self) -> None:
        finished = self._prelabeller.finished
        depends = self.query.sort == BY_CONFIDENCE or self.query.filter in ("None found", "Unreadable")
        if depends and finished and not self._sorted_finished:
            self.refresh()
        self._sorted_finished = finished

    def _follow_model(self) -> None:
        self._sorted_finished = False
        if self.query.sort == BY_SUSPICION:
            self.findings, self._ranks = {}, {}
            self.refresh()


def _ranked(files: Collection[str]) -> dict[str, int]:
    return {file: rank for rank, file in enumerate(files)}


def finished_files(store: Store) -> set[str]:
    """The images that need no more of the person's time."""
    return {file for file, status in store.statuses().items() if status in FINISHED}
