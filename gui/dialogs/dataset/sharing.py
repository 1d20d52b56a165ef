"""The dialogs for working with colleagues: handing out shares, and everybody's agreement."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QFormLayout, QLineEdit, QSpinBox

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.dataset.agreement import UNITS, Agreement
from faceloupe.core.outputs.protected import place_for_outputs
from faceloupe.core.project import sharing
from faceloupe.gui.dialogs.dataset.editing import ScopeBox
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.tables import TextTable
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import button, column, label, row, set_role

_HAND_OUT_ADVICE = (
    "Each person gets a folder with copies of their images, and this folder's landmarks, attributes and model. "
    "Only images that are to do, and that nobody has been given, are dealt. The overlap goes to everybody without "
    "labels, so that agreement can be measured."
)


class HandOutDialog(WorkDialog):
    """Makes a folder for each colleague."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Hand out shares")
        folder = self.project.folder
        self._place = place_for_outputs(folder)
        self.scope = ScopeBox(self.session)
        self.people = QLineEdit(placeholderText="Names, with commas between them")
        self.share = QSpinBox(minimum=1, maximum=100, value=100, suffix=" %")
        self.overlap = QSpinBox(maximum=100, value=10, suffix=" %")
        self.destination = QLineEdit(str(self._place / f"{folder.name}-shares"))
        self.outcome = label(wrap=True)
        self.hand_out_button = button("Hand out", self._hand_out, primary=True)
        form = QFormLayout(verticalSpacing=10, horizontalSpacing=14)
        form.addRow("People", self.people)
        form.addRow("Images", row(self.scope, None))
        form.addRow("Hand out", row(self.share, label("with an overlap of"), self.overlap, None))
        form.addRow("Save in", row(self.destination, button("Choose…", self._choose)))
        parts = label(_HAND_OUT_ADVICE, "muted", wrap=True), form, self.outcome, None, self.footer(self.hand_out_button)
        self.setLayout(column(*parts, margins=(20, 18, 20, 16), spacing=12))
        self.resize(660, 370)
        self.people.setFocus()

    def _choose(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Save the shares in", str(self._place)):
            self.destination.setText(name)

    def _hand_out(self) -> None:
        project = self.project
        files = self.scope.files()
        people = [name.strip() for name in self.people.text().split(",") if name.strip()]
        share = self.share.value() / 100
        overlap = self.overlap.value() / 100
        destination = self._place / Path(self.destination.text().strip()).expanduser()

        def work(progress: Reporter) -> tuple[sharing.Shares, list[str]]:
            project.store.require_saved()
            shares = sharing.deal_shares(project, files, people, share=share, overlap=overlap)
            return shares, project.store.apply(sharing.hand_out(project, shares, destination, progress))

        def handed_out(result: tuple[sharing.Shares, list[str]]) -> None:
            shares, tagged = result
            self.session.labels.announce(tagged)
            advice = "The filter -share lists what is left to you. Data ▸ Take work back merges a folder that returns."
            self._say(f"Wrote {counted(len(people), 'folder')} in {destination}. {shares.summary()} {advice}", "good")
            self.close_button.setText("Close")
            self.close_button.setFocus()

        def failed(cause: str) -> None:
            self._say(cause[:1].upper() + cause[1:], "danger")
            self.hand_out_button.setEnabled(True)

        self.hand_out_button.setEnabled(False)
        self.reconcile_and_run(work, handed_out, failed)

    def _say(self, text: str, role: str) -> None:
        self.outcome.setText(text)
        set_role(self.outcome, role)


class AgreementDialog(WorkDialog):
    """Compares the folder's labels with colleagues' folders or label files, at first with the shares made of it."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Agreement")
        self.paths: list[Path] = []
        self.headline = label(role="title", wrap=True)
        self.remarks = label(role="muted", wrap=True)
        self.sources = label(role="muted", wrap=True)
        self.table = TextTable()
        add_folder = button("Add a colleague's folder…", self._choose_folder, primary=True)
        sources = row(self.sources, button("Add a label file…", self._choose_file), button("Clear", self._clear))
        sources.setStretch(0, 1)
        self.close_button.setText("Close")
        parts = self.headline, self.remarks, self.table, sources, self.footer(add_folder)
        self.setLayout(column(*parts, margins=(18, 14, 18, 14), spacing=10))
        self.resize(820, min(560, context.window.height() - 40))
        project = self.project
        self.run(lambda progress: sharing.begun_shares(project), self._start_with, self._fail)

    def add(self, path: Path) -> None:
        """Compare one more person's labels."""
        if path not in self.paths:
            self.paths.append(path)
        self._measure()

    def _start_with(self, shares: list[Path]) -> None:
        self.paths = shares
        self._measure()

    def _choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(
            self, "Choose a colleague's folder", str(self.project.folder.parent)
        ):
            self.add(Path(name))

    def _choose_file(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self, "Choose a label file", str(self.project.folder.parent))
        if name:
            self.add(Path(name))

    def _clear(self) -> None:
        self.paths = []
        self._measure()

    def _measure(self) -> None:
        project = self.project
        paths = self.paths.copy()
        model = self.session.prelabeller.model
        settings = self.session.prelabeller.settings
        self.sources.setText("Comparing: " + ", ".join(["this folder", *(path.name for path in paths)]))

        def work(progress: Reporter) -> tuple[Agreement, list[str]]:
            if not paths:
                raise FaceloupeError("add the folders or label files of people who have labelled the same images")
            return sharing.compare_people(project, paths, model=model, settings=settings, progress=progress)

        self.reconcile_and_run(work, self._show, self._fail)

    def _show(self, result: tuple[Agreement, list[str]]) -> None:
        agreement, failures = result
        self.headline.setText(agreement.headline())
        self.remarks.setText(" ".join([UNITS, *agreement.notes(), *failures[:3]]))
        headings, *rows = agreement.table()
        self.table.fill(len(rows), rows.__getitem__, widths=(0, *[100] * (len(headings) - 1)), headings=headings)

    def _fail(self, cause: str) -> None:
        self.headline.setText("Nothing to compare yet")
        self.remarks.setText(cause[:1].upper() + cause[1:])
        self.table.fill(0, lambda index: (), widths=(0,))
