"""The export dialog: a format, a place, what to include and how to split."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QLayout, QLineEdit, QSpinBox, QWidget

from faceloupe.core.base.progress import Reporter, subrange
from faceloupe.core.exchange.exporting import ExportReport, export, is_folder_export, left_out, targets
from faceloupe.core.formats.interface import Format
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.session import Context
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.common import ask, button, column, label, row, set_role

_LISTED_FAILURES = 8


def open_export(context: Context) -> None:
    """Show the dialog for the open folder."""
    ExportDialog(context).open()


class ExportDialog(WorkDialog):
    """Stays open after an export, to say what was written and what was left out."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Export labels")
        self.format = QComboBox()
        for name, format in sorted(EXPORTED.items(), key=lambda entry: entry[1].title.casefold()):
            self.format.addItem(format.title, name)
        self.format.setCurrentIndex(max(0, self.format.findData(preferences.load("export_format", "csv"))))
        self.destination = QLineEdit(str(self.store.folder.parent / f"{self.store.folder.name}-labels"))
        self.unconfirmed = QCheckBox("Also faces that were edited but not confirmed")
        self.split = QCheckBox("Set apart for validation")
        self.share = QSpinBox(minimum=1, maximum=99, value=20, suffix=" %")
        self.seed = QSpinBox(minimum=0, maximum=2**31 - 1, prefix="seed ")
        self.seed.setToolTip("The same seed gives the same split")
        self.seed.setMaximumWidth(110)
        self._kind, self._left_out = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.outcome, self.remarks = label(wrap=True), label(role="muted", wrap=True)
        self.export_button = button("Export", self._export, primary=True)
        self._form = QWidget()
        form = QFormLayout(self._form, verticalSpacing=18, horizontalSpacing=14)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Format", self.format)
        form.addRow("Save as", column(row(self.destination, button("Choose…", self._choose)), self._kind))
        form.addRow("Include", column(self.unconfirmed, self._left_out))
        form.addRow("Split", row(self.split, self.share, self.seed, None))
        self._form.setFixedWidth(620)
        parts = self._form, self.outcome, self.remarks, self.footer(self.export_button)
        layout = column(*parts, margins=(20, 18, 20, 16), spacing=12)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.format.currentIndexChanged.connect(self._follow_format)
        for signal in (self.destination.textChanged, self.unconfirmed.toggled, self.split.toggled):
            signal.connect(self._describe)
        self._follow_format()

    def done(self, result: int) -> None:
        super().done(result)
        self.worker.wait()  # It stops within a few images, and removes its draft.

    @property
    def _format(self) -> Format:
        return EXPORTED[self.format.currentData()]

    @property
    def _path(self) -> Path:
        return self.store.folder.parent / Path(self.destination.text().strip()).expanduser()

    def _follow_format(self) -> None:
        format, folder = self._format, self.store.folder
        name = f"{folder.name}-{format.name}" + ("" if format.per_image else format.suffixes[0])
        self.destination.setText(str(self._path.parent / name))

    def _choose(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        if name := QFileDialog.getSaveFileName(self, "Export as", str(self._path), options=options)[0]:
            self.destination.setText(name)

    def _describe(self) -> None:
        if is_folder_export(self._format, self._path):
            self._kind.setText("A folder with the labels and copies of their images.")
        else:
            also = "" if self._format.name == "csv" else " Leave off the suffix for a folder with copies of them."
            self._kind.setText(f"A label file that points to the images.{also}")
        lines = left_out(self.store, len(self.session.images.files), unconfirmed=self.unconfirmed.isChecked())
        self._left_out.setText(" ".join(lines) or "Nothing is left out.")
        self.share.setEnabled(self.split.isChecked())
        self.seed.setEnabled(self.split.isChecked())
        self._tell("", "")

    def _export(self) -> None:
        store, format, path, unconfirmed = self.store, self._format, self._path, self.unconfirmed.isChecked()
        validation, seed = self.share.value() / 100 * self.split.isChecked(), self.seed.value()
        there = [target.name for target in targets(format, path, split=bool(validation)) if target.is_file()]
        if there and not ask(self, "Replace the file?", f"There already: {' and '.join(there)}", "Replace"):
            return

        def work(progress: Reporter) -> ExportReport:
            self.reconcile(subrange(progress, 0, 0.1))
            labels = store.label_set(unconfirmed=unconfirmed)
            return export(labels, format, path, validation=validation, seed=seed, progress=subrange(progress, 0.1, 1))

        preferences.save("export_format", format.name)
        self._tell("", "")
        self._set_busy(True)
        self.run(work, self._report, lambda cause: self._tell(cause, "danger"))

    def _report(self, report: ExportReport) -> None:
        failures = [f"Skipped {failure}" for failure in report.failures[:_LISTED_FAILURES]]
        if (more := len(report.failures) - len(failures)) > 0:
            failures.append(f"And {more:,} more that cannot be read.")
        self._tell(report.written, "warning" if failures else "good", "\n".join([*failures, *report.notes]))
        self.close_button.setText("Close")
        self.close_button.setFocus()

    def _tell(self, outcome: str, role: str, remarks: str = "") -> None:
        set_role(self.outcome, role)
        for shown, text in ((self.outcome, outcome), (self.remarks, remarks)):
            shown.setText(text)
            shown.setVisible(bool(text))
        self._set_busy(False)

    def _set_busy(self, busy: bool) -> None:
        self._form.setEnabled(not busy)
        self.export_button.setEnabled(not busy and bool(self.destination.text().strip()))
        self.close_button.setText("Cancel")
