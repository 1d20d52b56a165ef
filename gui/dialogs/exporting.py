"""The export dialog: a format, a destination, what to include and how to split."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QComboBox, QFileDialog, QFormLayout, QLayout, QLineEdit, QSpinBox, QWidget

from faceloupe.core.base.progress import Reporter
from faceloupe.core.exchange.export_selection import covers_ignored
from faceloupe.core.exchange.exporting import ExportReport, is_folder_export
from faceloupe.core.formats.interface import Format, Holds
from faceloupe.core.formats.registry import EXPORTED
from faceloupe.core.outputs.protected import OutputExists, place_for_outputs
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.filter_box import FilterBox
from faceloupe.gui.session import Context
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.common import ask, button, column, label, row, set_role

_LISTED_FAILURES = 8


def open_export(context: Context) -> None:
    """Show the dialog for the open folder."""
    ExportDialog(context).open()


class ExportDialog(WorkDialog):
    """Exports the folder's labels, and stays open to say what was written and what was left out."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Export labels")
        self.format = QComboBox()
        for format in sorted(EXPORTED.values(), key=lambda format: format.title.casefold()):
            self.format.addItem(format.title, format.name)
        last_used = self.format.findData(preferences.load("export_format", "csv"))
        self.format.setCurrentIndex(max(0, last_used))
        self.destination = QLineEdit()
        self.unconfirmed = QCheckBox("Also faces that were edited but not confirmed")
        self.predictions = QCheckBox("Also the model's faces on unlabelled images, marked as predictions")
        self.authors = QCheckBox("The names of those who labelled")
        self.split = QCheckBox("Set apart for validation")
        self.share = QSpinBox(minimum=1, maximum=99, value=20, suffix=" %")
        self.seed = QSpinBox(minimum=0, maximum=2**31 - 1, prefix="seed ")
        self.seed.setToolTip("The same seed gives the same split")
        self.seed.setMaximumWidth(110)
        self._kind = label(role="muted", wrap=True)
        self._left_out = label(role="muted", wrap=True)
        self.outcome = label(wrap=True)
        self.remarks = label(role="muted", wrap=True)
        self.export_button = button("Export", lambda: self._export(overwrite=False), primary=True)
        self._form = self._make_form()

        footer = self.footer(self.export_button)
        layout = column(self._form, self.outcome, self.remarks, footer, margins=(20, 18, 20, 16), spacing=12)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)

        self.format.currentIndexChanged.connect(self._follow_format)
        for signal in (
            self.destination.textChanged,
            self.unconfirmed.toggled,
            self.predictions.toggled,
            self.split.toggled,
        ):
            signal.connect(self._describe)
        self.session.listing.filter_changed.connect(self._follow_filter)
        self._suggest_destination(place_for_outputs(self.project.folder))

    def _make_form(self) -> QWidget:
        widget = QWidget()
        widget.setFixedWidth(620)
        destination = row(self.destination, button("Choose…", self._choose))
        form = QFormLayout(widget, verticalSpacing=18, horizontalSpacing=14)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Format", self.format)
        form.addRow("Save as", column(destination, self._kind))
        form.addRow("Only", FilterBox(self.session))
        form.addRow("Include", column(self.unconfirmed, self.predictions, self.authors, self._left_out))
        form.addRow("Split", row(self.split, self.share, self.seed, None))
        return widget

    @property
    def _format(self) -> Format:
        return EXPORTED[self.format.currentData()]

    @property
    def _path(self) -> Path:
        typed = Path(self.destination.text().strip())
        return place_for_outputs(self.project.folder) / typed.expanduser()

    def _follow_filter(self) -> None:
        if self._form.isEnabled() and not self.outcome.text():
            self._describe()

    def _follow_format(self) -> None:
        self._suggest_destination(self._path.parent)

    def _suggest_destination(self, parent: Path) -> None:
        format = self._format
        # Ignore regions are greyed out in the copies; without copies their images would be left out.
        suffix = "" if format.per_image or covers_ignored(format) else format.suffixes[0]
        self.destination.setText(str(parent / f"{self.project.folder.name}-{format.name}{suffix}"))

    def _choose(self) -> None:
        options = QFileDialog.Option.DontConfirmOverwrite
        name, _ = QFileDialog.getSaveFileName(self, "Export as", str(self._path), options=options)
        if name:
            self.destination.setText(name)

    def _describe(self) -> None:
        if is_folder_export(self._format, self._path):
            self._kind.setText("A folder with the labels and copies of their images.")
        else:
            also = "" if self._format.name == "csv" else " Leave off the suffix for a folder with copies of them."
            self._kind.setText(f"A label file that points to the images.{also}")
        for box, needs in ((self.predictions, Holds.PREDICTIONS), (self.authors, Holds.ATTRIBUTES)):
            box.setEnabled(needs in self._format.holds)
            box.setChecked(box.isChecked() and box.isEnabled())
        lines = self.project.left_out(
            unconfirmed=self.unconfirmed.isChecked(), predictions=self.predictions.isChecked()
        )
        if self.session.listing.query.where.strip():
            lines.append("Faces that do not pass the filter are left out.")
        self._left_out.setText(" ".join(lines) or "Nothing is left out.")
        self.share.setEnabled(self.split.isChecked())
        self.seed.setEnabled(self.split.isChecked())
        self._show_outcome("", "")

    def _export(self, *, overwrite: bool) -> None:
        format = self._format
        path = self._path
        split = self.split.isChecked()
        export = partial(
            self.project.export,
            path,
            format.name,
            where=self.session.listing.query.where,
            unconfirmed=self.unconfirmed.isChecked(),
            predictions=self.predictions.isChecked(),
            authors=self.authors.isChecked(),
            validation=self.share.value() / 100 if split else 0.0,
            seed=self.seed.value(),
            overwrite=overwrite,
        )
        preferences.save("export_format", format.name)
        self._show_outcome("", "")
        self._set_busy(True)

        def work(progress: Reporter) -> ExportReport | OutputExists:
            try:
                return export(progress=progress)
            except OutputExists as refusal:
                return refusal

        self.reconcile_and_run(work, self._report_or_ask, self._fail)

    def _report_or_ask(self, result: ExportReport | OutputExists) -> None:
        if isinstance(result, ExportReport):
            self._report(result)
        elif ask(self, "Replace it?", f"{result.finding}.", "Replace"):
            self._export(overwrite=True)
        else:
            self._show_outcome("", "")

    def _fail(self, cause: str) -> None:
        self._show_outcome(cause, "danger")

    def _report(self, report: ExportReport) -> None:
        failures = [f"Skipped {failure}" for failure in report.failures[:_LISTED_FAILURES]]
        more = len(report.failures) - len(failures)
        if more:
            failures.append(f"And {more:,} more that cannot be read.")
        role = "warning" if failures else "good"
        self._show_outcome(report.written, role, "\n".join([*failures, *report.notes]))
        self.close_button.setText("Close")
        self.close_button.setFocus()

    def _show_outcome(self, outcome: str, role: str, remarks: str = "") -> None:
        set_role(self.outcome, role)
        for shown, text in ((self.outcome, outcome), (self.remarks, remarks)):
            shown.setText(text)
            shown.setVisible(bool(text))
        self._set_busy(False)

    def _set_busy(self, busy: bool) -> None:
        self._form.setEnabled(not busy)
        self.export_button.setEnabled(not busy and bool(self.destination.text().strip()))
        self.close_button.setText("Cancel")
