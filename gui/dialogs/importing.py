"""The import dialog: choose labels, see what they would do, settle the conflicts, and add them in one undo step."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PySide6.QtWidgets import QFileDialog, QPushButton, QStackedWidget, QWidget

from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.exchange.assembling import Example
from faceloupe.core.exchange.loading import FailsCheck, PointsDoNotFit
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.formats.registry import FORMAT_TITLES, LABEL_SUFFIXES
from faceloupe.core.project.importing import OWN_SCHEME
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.point_matching import PointMatching
from faceloupe.gui.dialogs.preview import Preview
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import ElidedLabel, EmptyState, button, column, row


def open_import(context: Context) -> None:
    """Show the dialog for the open folder."""
    ImportDialog(context).open()


class ImportDialog(WorkDialog):
    """Chooses labels and previews their import. Nothing changes until Import is pressed."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Import labels")
        self.preview: Preview | None = None
        self.matching: PointMatching | None = None
        self._labels = Path()
        self._options: dict[str, Any] = {}  # for `Project.plan_import`
        self._applying = False
        self._choose_actions = ("Choose a file…", self._choose_file), ("Choose a folder…", self._choose_folder)
        self._path = ElidedLabel("muted")
        self._choose_again_buttons = [button(text, choose) for text, choose in self._choose_actions]
        self.message = EmptyState()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.message)
        self.import_button = button("Import", self._go_on, primary=True)
        self.own_points_button = button("", self._toggle_own_points)
        self.match_button = button("Match points…", self._match_again)
        self.landmarks_button = button("Place landmarks in the boxes", partial(self._read_again, landmarks=True))
        self.anyway_button = button("Import anyway…", partial(self._read_again, check=False))
        self._offers = self.own_points_button, self.match_button, self.landmarks_button, self.anyway_button
        top = row(self._path, *self._choose_again_buttons)
        top.setStretch(0, 1)
        footer = self.footer(self.import_button)
        self.setLayout(column(top, self._pages, row(*self._offers, None), footer, margins=(18, 14, 18, 14), spacing=12))
        window = context.window
        self.resize(min(1100, window.width() - 40), min(660, window.height() - 40))
        advice = "For a format with a file per image, or a colleague's labelled folder, choose the folder."
        self._show_message("import", "Choose the labels to import", f"{FORMAT_TITLES}.\n\n{advice}")

    def read(self, path: Path) -> None:
        """Work out and show what importing `path` would do."""
        self._labels = path
        self._path.setText(str(path))
        self._options = {}
        self._read_again()

    def _read_again(self, **changes: Any) -> None:
        self._options |= changes
        plan = partial(self.project.plan_import, self._labels, **self._options)

        def work(progress: Reporter) -> ImportPlan | PointsDoNotFit | FailsCheck:
            try:
                return plan(progress=progress)
            except (PointsDoNotFit, FailsCheck) as refusal:
                return refusal

        self._show_message("import", "Reading the labels", "", offer_choice=False)
        self.reconcile_and_run(work, self._show_result, self._fail)

    def reject(self) -> None:
        if not self._applying:
            super().reject()

    def _choose_file(self) -> None:
        patterns = " ".join(f"*{suffix}" for suffix in (*LABEL_SUFFIXES, ".yaml"))
        filters = f"Label files ({patterns});;All files (*)"
        name, _ = QFileDialog.getOpenFileName(self, "Choose a label file", str(self.project.folder), filters)
        if name:
            self.read(Path(name))

    def _choose_folder(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Choose a folder of labels", str(self.project.folder))
        if name:
            self.read(Path(name))

    def _show_message(self, icon: str, title: str, text: str, *, offer_choice: bool = True) -> None:
        self.message.say(icon, title, text, self._choose_actions if offer_choice else ())
        self._set_preview(None)

    def _fail(self, cause: str) -> None:
        self._applying = False
        self.setEnabled(True)
        self._show_message("alert-circle-outline", "Nothing was imported", cause)

    def _show_result(self, result: ImportPlan | PointsDoNotFit | FailsCheck) -> None:
        if isinstance(result, ImportPlan):
            self._show_plan(result)
        elif isinstance(result, PointsDoNotFit) and result.example:
            cause = str(result).removeprefix(f"{self._labels}: ")
            self._show_matching(result.example, f"The file does not fit: {cause}.")
            self.anyway_button.setVisible(result.may_be_right)
        else:
            self._fail(str(result))
            self.anyway_button.setVisible(isinstance(result, FailsCheck))

    def _show_plan(self, plan: ImportPlan) -> None:
        self._set_preview(Preview(plan, self.project.folder))
        example = plan.loaded.example
        self.match_button.setVisible(example is not None)
        if plan.new_scheme:
            self._offer_own_points(f"Keep the folder's {counted(len(self.project.scheme), 'landmark')}")
        elif example:
            self._offer_own_points(f"Keep the file's own {counted(len(example.titles), 'point')}")
        faces = (face for added in plan.additions.values() for face in added)
        self.landmarks_button.setVisible(any(face.box and np.isnan(face.points).all() for face in faces))

    def _show_matching(self, example: Example, cause: str) -> None:
        self._set_preview(None)
        self.matching = PointMatching(example, self.project.scheme, self.project.folder, cause)
        self.matching.changed.connect(self._follow_choices)
        self._show_page(self.matching)
        self._offer_own_points(f"Keep the file's own {counted(len(example.titles), 'point')}")

    def _offer_own_points(self, text: str) -> None:
        self.own_points_button.setText(text)
        self.own_points_button.show()

    def _toggle_own_points(self) -> None:
        has_own = bool(self.preview and self.preview.plan.new_scheme)
        self._read_again(scheme=None if has_own else OWN_SCHEME, points=None, check=True)

    def _match_again(self) -> None:
        assert self.preview and self.preview.plan.loaded.example
        self._show_matching(self.preview.plan.loaded.example, "Points that you leave out are not imported.")

    def _set_preview(self, preview: Preview | None) -> None:
        for page in (self.preview, self.matching):
            if page:
                page.deleteLater()
        self.preview = preview
        self.matching = None
        for offer in self._offers:
            offer.hide()
        if preview:
            preview.choices_changed.connect(self._follow_choices)
        self._show_page(preview)

    def _show_page(self, page: QWidget | None) -> None:
        """Show a preview or the matching of points, or for None the message."""
        for choose_again in self._choose_again_buttons:
            choose_again.setVisible(page is not None)
        if page:
            self._pages.addWidget(page)
        self._pages.setCurrentWidget(page or self.message)
        (page or self._first_button()).setFocus()
        self._follow_choices()

    def _first_button(self) -> QPushButton:
        """The message's button for choosing a file if it has one, else Cancel."""
        text, _ = self._choose_actions[0]
        for offered in reversed(self.message.findChildren(QPushButton)):
            if offered.text() == text:
                return offered
        return self.close_button

    def _follow_choices(self) -> None:
        preview = self.preview
        taken = len(preview.choices) if preview else 0
        self.import_button.setEnabled(bool(preview and (preview.plan.additions or preview.plan.updates or taken)))
        self.import_button.setText(f"Import, and change {taken:,} of yours" if taken else "Import")
        if self.matching:
            self.import_button.setEnabled(any(self.matching.matches))
            self.import_button.setText("Use these matches")
        self.import_button.setDefault(True)

    def _go_on(self) -> None:
        if self.matching:
            self._read_again(scheme=None, points=self.matching.matches)
        else:
            self._apply()

    def _apply(self) -> None:
        assert self.preview
        plan = self.preview.plan
        choices = self.preview.choices
        store = self.project.store

        def apply(progress: Reporter) -> list[str]:
            return store.apply(plan.edit(choices), progress)

        def applied(files: list[str]) -> None:
            self.session.labels.announce(files)
            self.session.listing.refresh()
            self.session.watcher.check()
            self.session.notify(f"Imported the labels of {counted(len(files), 'image')}. Undo takes them all back.")
            self.accept()

        self._applying = True
        self.setEnabled(False)
        self.run(apply, applied, self._fail)
