"""The import dialog: choose labels, see what they would do, settle the conflicts, and add them in one undo step."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QPushButton, QStackedWidget

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.exchange.merging import ImportPlan
from faceloupe.core.formats.registry import FORMAT_TITLES, LABEL_SUFFIXES
from faceloupe.gui.dialogs.dialog import WorkDialog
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
        self._applying = False
        self._choose_actions = ("Choose a file…", self._choose_file), ("Choose a folder…", self._choose_folder)
        self._path = ElidedLabel("muted")
        self._choose_again_buttons = [button(text, choose) for text, choose in self._choose_actions]
        self.message = EmptyState()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.message)
        self.import_button = button("Import", self._apply, primary=True)
        top = row(self._path, *self._choose_again_buttons)
        top.setStretch(0, 1)
        footer = self.footer(self.import_button)
        self.setLayout(column(top, self._pages, footer, margins=(18, 14, 18, 14), spacing=12))
        window = context.window
        self.resize(min(1100, window.width() - 40), min(660, window.height() - 40))
        advice = "For a format with a file per image, or a colleague's labelled folder, choose the folder."
        self._show_message("import", "Choose the labels to import", f"{FORMAT_TITLES}.\n\n{advice}")

    def read(self, path: Path) -> None:
        """Work out and show what importing `path` would do."""
        self._path.setText(str(path))
        self._show_message("import", "Reading the labels", "", offer_choice=False)
        self.reconcile_and_run(partial(self.project.plan_import, path), self._show_plan, self._fail)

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

    def _show_plan(self, plan: ImportPlan) -> None:
        self._set_preview(Preview(plan, self.project.folder))

    def _set_preview(self, preview: Preview | None) -> None:
        if self.preview:
            self.preview.deleteLater()
        self.preview = preview
        for choose_again in self._choose_again_buttons:
            choose_again.setVisible(preview is not None)
        if preview:
            preview.choices_changed.connect(self._follow_choices)
            self._pages.addWidget(preview)
        self._pages.setCurrentWidget(preview or self.message)
        (preview or self._first_button()).setFocus()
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
        self.import_button.setDefault(True)

    def _apply(self) -> None:
        assert self.preview
        plan = self.preview.plan
        choices = self.preview.choices
        store = self.project.store

        def apply(progress: Reporter) -> list[str]:
            progress(Progress("Saving", 0.5))
            return store.apply(plan.edit(choices))

        def applied(files: list[str]) -> None:
            self.session.labels.announce(files)
            self.session.listing.refresh()
            self.session.watcher.check()
            self.session.notify(f"Imported the labels of {counted(len(files), 'image')}. Undo takes them all back.")
            self.accept()

        self._applying = True
        self.setEnabled(False)
        self.run(apply, applied, self._fail)
