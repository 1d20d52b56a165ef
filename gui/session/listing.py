"""Which of the folder's images are listed, and in what order."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal

from faceloupe.core.base.errors import describe
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.data.faces import Face
from faceloupe.core.dataset.bulk import set_mark
from faceloupe.core.dataset.filters import FilterError
from faceloupe.core.labels.entry import Mark
from faceloupe.core.project import listing
from faceloupe.core.project.listing import Filter, Query, Sort
from faceloupe.core.project.project import Project
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import FolderImages, Navigation
from faceloupe.gui.session.prelabeller import Prelabeller
from faceloupe.gui.tasks.workers import Worker

if TYPE_CHECKING:
    from faceloupe.core.evaluation.audit import Finding

_MARKED_AT_ONCE = 50  # images; a first edit reads its file, so more would hold the window up


@dataclass(frozen=True)
class _Audit:
    """The result of auditing the folder's labels."""

    findings: "dict[str, Finding]"  # each image's worst
    ranks: dict[str, int]  # from 0 for the most suspect image


class Listing(QObject):
    """Gives the navigation the images that the person's query asks for.

    The order is a snapshot: an image does not leave the list, or move, at the moment that it is confirmed.
    """

    progressed = Signal()
    noticed = Signal(str)
    where_changed = Signal()
    filter_changed = Signal()  # its text, or what is wrong with it
    selection_changed = Signal()
    preview_wanted = Signal()  # of giving the selected images `last_mark`

    def __init__(
        self,
        parent: QObject,
        *,
        images: FolderImages,
        navigation: Navigation,
        labels: Labels,
        prelabeller: Prelabeller,
    ) -> None:
        super().__init__(parent)
        self.query = Query()
        self.findings: dict[str, Finding] = {}  # each audited image's worst, while the sort is by suspicion
        self.step: Progress | None = None  # of an audit under way
        self.filter_problem = ""  # why `query.where` cannot be used; the list stays as it was meanwhile
        self.selected: set[str] = set()  # listed images that the person has picked, to edit them together
        self.last_mark = Mark.NO_FACE  # that was asked for the selected images
        self._images = images
        self._navigation = navigation
        self._prelabeller = prelabeller
        self._project: Project | None = None
        self._ranks: dict[str, int] = {}  # by the audit, kept through corrections so that the list holds still
        self._where_of_order = ""
        self._faces_to_show: dict[tuple[str, int], set[int]] = {}
        self._query_is_new = False
        self._had_all_predictions = False  # when the order was last worked out
        self._worker = Worker(self)
        self._labels = labels
        self._indexer = Worker(self)
        prelabeller.predictions_changed.connect(self._note_predictions)
        labels.changed.connect(self._forget_findings)
        prelabeller.progressed.connect(self._follow_predictions)
        prelabeller.model_changed.connect(self._follow_model)

    def reset(self, project: Project | None) -> None:
        """Take up the filter and sort that a folder was left with."""
        self._worker.cancel()
        self._forget_audit()
        self._project = project
        self.query = listing.saved_query(project) if project else Query()
        self.step = None
        self._query_is_new = False
        self._where_of_order = ""
        self.select(())
        self._show_filter_problem("")
        if project:
            project.dataset.predictions_of = self._prelabeller.stored

    def select(self, files: Iterable[str]) -> None:
        """Make these the selected images."""
        selected = set(files)
        if selected != self.selected:
            self.selected = selected
            self.selection_changed.emit()

    def mark_selected(self, mark: Mark) -> None:
        """Give every selected image a mark, as one undo step, or lift it if they all have it."""
        self.last_mark = mark
        if self._project is None:
            return
        if len(self.selected) > _MARKED_AT_ONCE:
            self.preview_wanted.emit()
            return
        files = [file for file in self._navigation.order if file in self.selected]
        plan = self._project.dataset.plan_edit(set_mark(mark), files)
        if not plan.edit.entries:
            plan = self._project.dataset.plan_edit(set_mark(Mark.NONE), files)
        if self._labels.apply(plan.edit):
            self.select(())
            self.noticed.emit(f"{plan.edit.title}: {plan.summary()}.")

    def faces_to_show(self, file: str, faces: tuple[Face, ...]) -> Collection[int]:
        """Which faces of a listed image pass the filter, or all if none does. It holds still, as the order does."""
        if not (self._project and self._where_of_order and len(faces) > 1):
            return range(len(faces))
        key = file, len(faces)
        if key not in self._faces_to_show:
            self._faces_to_show[key] = set(self._project.dataset.passing_faces(file, faces, self._where_of_order))
        return self._faces_to_show[key] or range(len(faces))

    def prepare_filter(self) -> None:
        """Read the labels in the background, since the person is about to type a filter."""
        if self._project and not self._indexer.busy:
            self._indexer.request(self._project.dataset.prepare_filters, lambda _: None)

    def choose(
        self,
        *,
        search: str | None = None,
        filter: Filter | None = None,
        sort: Sort | None = None,
        where: str | None = None,
    ) -> None:
        """Change parts of the query."""
        if where is not None and where != self.query.where:
            self.query = replace(self.query, where=where)
            self.where_changed.emit()
            self.filter_changed.emit()
        if search is not None:
            self.query = replace(self.query, search=search)
        if filter is not None:
            self.query = replace(self.query, filter=filter)
        if sort is not None:
            self.query = replace(self.query, sort=sort)
            self._forget_audit()
        self._query_is_new = True
        if self._project:
            listing.save_query(self._project, self.query)
        self.refresh()

    def refresh(self) -> None:
        """Work out the order again."""
        project = self._project
        if project is None:
            return
        query = self.query
        known_ranks = self._ranks
        model = self._prelabeller.model
        confidences = self._prelabeller.confidences
        unreadable = self._images.unreadable

        def select(reporter: Reporter) -> tuple[list[str], _Audit | None]:
            audit = None
            if query.sort is Sort.SUSPICION and model and not known_ranks:
                from faceloupe.core.evaluation.audit import audit_labels

                # With the unfinished faces too, so that a finding's face has the number that it has on screen.
                labels = project.labels(unconfirmed=True)
                findings = audit_labels(labels, model, progress=reporter).by_file()
                audit = _Audit(findings, {file: rank for rank, file in enumerate(findings)})
            ranks = audit.ranks if audit else known_ranks
            order = listing.select(
                project, query, confidences=confidences, unreadable=unreadable, suspicion_ranks=ranks
            )
            return order, audit

        self._had_all_predictions = self._prelabeller.finished
        self._worker.request_with_progress(select, self._show_order, self._show_failure, progress=self._show_step)

    def _show_step(self, step: Progress | None) -> None:
        self.step = step
        self.progressed.emit()

    def _show_failure(self, error: Exception) -> None:
        self._show_step(None)
        if isinstance(error, FilterError):
            self._show_filter_problem(str(error))
        else:
            self.noticed.emit(describe(error))

    def _show_filter_problem(self, problem: str) -> None:
        self.filter_problem = problem
        self.filter_changed.emit()

    def _note_predictions(self, files: Collection[str]) -> None:
        if self._project:
            self._project.dataset.note_predictions(files)

    def _show_order(self, answer: tuple[list[str], _Audit | None]) -> None:
        order, audit = answer
        query_is_new = self._query_is_new
        self._query_is_new = False
        if audit:
            self.findings = audit.findings
            self._ranks = audit.ranks
        self._show_step(None)
        if query_is_new and audit and not audit.ranks:
            self.noticed.emit("The audit ranks confirmed faces, and there are none yet.")

        navigation = self._navigation
        self._where_of_order = self.query.where
        self._faces_to_show = {}
        if self.filter_problem:
            self._show_filter_problem("")
        if self.selected:
            self.select(self.selected.intersection(order))
        navigation.set_order(order)
        is_ranking = self.query.sort is not Sort.NAME  # A ranking is read from the top.
        if navigation.file is None or (query_is_new and (is_ranking or navigation.row is None)):
            navigation.go_to_row(0)
        self._prelabeller.resume()

    def _forget_audit(self) -> None:
        self.findings = {}
        self._ranks = {}

    def _forget_findings(self, files: Collection[str]) -> None:
        """Drop what the audit said of images whose labels have changed."""
        if self.findings:
            for file in files:
                self.findings.pop(file, None)

    def _follow_predictions(self) -> None:
        finished = self._prelabeller.finished
        if self.query.depends_on_predictions and finished and not self._had_all_predictions:
            self.refresh()
        self._had_all_predictions = finished

    def _follow_model(self) -> None:
        self._had_all_predictions = False
        if self.query.sort is Sort.SUSPICION:
            self._forget_audit()
            self.refresh()
