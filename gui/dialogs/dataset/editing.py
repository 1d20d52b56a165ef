"""What the dialogs that edit many images share: the choice of images, the preview, and applying as one undo step."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QComboBox, QFormLayout, QStackedWidget

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.dataset.bulk import BulkEdit
from faceloupe.core.labels.entry import Entry, Status, shown
from faceloupe.gui.dialogs.comparison import Comparison
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.filter_box import FilterBox
from faceloupe.gui.dialogs.tables import TextTable
from faceloupe.gui.session import Context, Session
from faceloupe.gui.widgets.common import EmptyState, button, column, label, row

Planner = Callable[[Reporter], BulkEdit]


class ScopeBox(QComboBox):
    """Chooses between the selected images, if there are any, and all that are listed."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setAccessibleName("Images")
        session.navigation.order_changed.connect(self._refresh)
        self._refresh()

    def files(self) -> list[str]:
        """The chosen images, in the list's order."""
        order = self._session.navigation.order
        selected = self._session.listing.selected
        return [file for file in order if file in selected] if selected and not self.currentIndex() else order

    def _refresh(self) -> None:
        session = self._session
        everything = session.navigation.order is session.images.files
        texts = [f"{'All' if everything else 'All that are listed'}: {counted(len(session.navigation.order), 'image')}"]
        if session.listing.selected:
            texts.insert(0, f"The selection: {counted(len(session.listing.selected), 'image')}")
        index = min(max(self.currentIndex(), 0), len(texts) - 1)
        self.clear()
        self.addItems(texts)
        self.setCurrentIndex(index)


class EditDialog(WorkDialog):
    """A form over each image that would change, before and after. A subclass fills `form` and gives `planner`."""

    def __init__(self, context: Context, title: str) -> None:
        super().__init__(context, title)
        self.plan: BulkEdit | None = None
        self._files: list[str] = []
        self._applying = False
        self._pending = QTimer(self, singleShot=True, interval=0)
        self._pending.timeout.connect(self._start_planning)
        self.scope = ScopeBox(self.session)
        self.filter = FilterBox(self.session)
        self.form = QFormLayout(verticalSpacing=8, horizontalSpacing=14)
        images = row(self.scope, self.filter)
        images.setStretch(1, 1)
        self.form.addRow("Images", images)
        self.headline = label(role="title")
        self.remarks = label(role="muted", wrap=True)
        self.table = TextTable()
        self.table.row_chosen.connect(self._show_row)
        self.comparison = Comparison(self.project.folder, self.project.scheme)
        self._message = EmptyState()
        self._detail = QStackedWidget()
        self._detail.addWidget(self._message)
        self._detail.addWidget(self.comparison)
        self.apply_button = button("Apply", self._apply, primary=True)
        body = row(self.table, self._detail, spacing=14)
        body.setStretch(0, 1)
        body.setStretch(1, 2)
        parts = self.form, self.headline, self.remarks, body, self.footer(self.apply_button)
        layout = column(*parts, margins=(18, 14, 18, 14), spacing=10)
        layout.setStretch(3, 1)
        self.setLayout(layout)
        self.resize(min(1000, context.window.width() - 40), min(640, context.window.height() - 40))
        self.scope.activated.connect(self.replan)
        # A plan holds whole entries, so one that is older than the labels would undo what came since.
        for signal in (self.session.navigation.order_changed, self.session.labels.changed):
            signal.connect(self.replan)
        self.session.listing.filter_changed.connect(self.replan)
        self.replan()

    def planner(self, files: list[str], where: str) -> Planner:
        """The work that plans what the form asks for. Raises FaceloupeError if the form is not complete."""
        raise NotImplementedError

    def replan(self) -> None:
        """Work out the preview again, once the events that are waiting have been handled."""
        if not self._applying:
            self.plan = None
            self.apply_button.setEnabled(False)
            self._pending.start()

    def reject(self) -> None:
        if not self._applying:
            super().reject()

    def done(self, result: int) -> None:
        self._applying = True  # so that nothing is planned for a dialog that has closed
        self._pending.stop()
        super().done(result)

    def _start_planning(self) -> None:
        files = self.scope.files()
        where = self.session.listing.query.where
        try:
            work = self.planner(files, where)
        except FaceloupeError as error:
            work = _failing(error)
        self.run(work, self._show_plan, self._show_problem)

    def _show_plan(self, plan: BulkEdit) -> None:
        if self._pending.isActive():
            return
        self.plan = plan
        self._files = plan.edit.files
        self.headline.setText(f"Changes {plan.summary()}" if self._files else "Changes nothing")
        self.remarks.setText(" ".join(plan.remarks()))
        self.apply_button.setEnabled(bool(self._files))
        self.table.fill(len(self._files), lambda index: (self._files[index],), widths=(0,))
        self._message.say("check-circle-outline", "No image would change")
        self._detail.setCurrentWidget(self._message)
        self.table.selectRow(0)

    def _show_problem(self, problem: str) -> None:
        self._applying = False
        self.setEnabled(True)
        self._files = []
        self.headline.setText("Changes nothing")
        self.remarks.clear()
        self.table.fill(0, lambda index: (), widths=(0,))
        self._message.say("information-outline", problem[:1].upper() + problem[1:])
        self._detail.setCurrentWidget(self._message)

    def _show_row(self, index: int) -> None:
        if not self.plan or index < 0:
            return
        file = self._files[index]
        before = self.project.store.entry(file)
        after = self.plan.edit.entries[file]
        predictions = self.session.prelabeller.of(file)
        self._detail.setCurrentWidget(self.comparison)
        titles = _title("Before", before, after), _title("After", after, before)
        self.comparison.show_faces(file, shown(after, predictions), left=shown(before, predictions), titles=titles)

    def _apply(self) -> None:
        assert self.plan
        plan = self.plan
        store = self.project.store

        def apply(progress: Reporter) -> list[str]:
            progress(Progress("Saving", 0.0))
            return store.apply(plan.edit, progress)

        def applied(files: list[str]) -> None:
            self.session.labels.announce(files)
            self.session.listing.select(())
            self.session.listing.refresh()
            self.session.notify(f"{plan.edit.title}: {plan.summary()}. One undo takes it all back.")
            self.accept()

        self._applying = True
        self.setEnabled(False)
        self.run(apply, applied, self._show_problem)


def _failing(error: FaceloupeError) -> Planner:
    """Work that fails, which also drops the answer of any work before it."""

    def work(progress: Reporter) -> BulkEdit:
        raise error

    return work


def _title(when: str, entry: Entry, other: Entry) -> str:
    """`when`, the entry's status, and what it says that the other does not."""
    status = "the model's faces" if entry.status is Status.UNLABELLED else entry.status.title.lower()
    others = _values(other)
    return "  ·  ".join((when, status, *(value for value in _values(entry) if value not in others)))


def _values(entry: Entry) -> list[str]:
    pairs = [("split", entry.split), *entry.tags.items()]
    pairs += [pair for face in entry.faces or () for pair in face.attributes.items()]
    return list(dict.fromkeys(f"{name}: {value}" for name, value in pairs if value))
