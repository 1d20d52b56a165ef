"""The dialog that says what the folder's confirmed labels hold, and where they are thin."""

from faceloupe.core.base.wording import counted
from faceloupe.core.dataset.summary import Summary, summarise
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.dialogs.tables import TextTable
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import button, column, label


class SummaryDialog(WorkDialog):
    """A line for each kind of face. Choosing one makes it the window's filter."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Summary")
        self.summary: Summary | None = None
        self.headline = label(role="title", wrap=True)
        self.remarks = label(role="muted", wrap=True)
        self.table = TextTable()
        self.table.doubleClicked.connect(self._show_faces)
        self.show_button = button("List these faces", self._show_faces, primary=True)
        self.show_button.setEnabled(False)
        self.close_button.setText("Close")
        parts = self.headline, self.remarks, self.table, self.footer(self.show_button)
        self.setLayout(column(*parts, margins=(18, 14, 18, 14), spacing=10))
        self.resize(800, min(680, context.window.height() - 40))
        project = self.project
        self.reconcile_and_run(
            lambda progress: summarise(project.labels(), project.dataset.attributes), self._show, self.headline.setText
        )

    def _show(self, summary: Summary) -> None:
        self.summary = summary
        self.headline.setText(summary.headline())
        thin = sum(bool(line.thin) for line in summary.lines)
        remarks = [f"Thin in {counted(thin, 'place')}."] if thin else []
        self.remarks.setText(" ".join([*remarks, *self.project.left_out()]))
        headings, *rows = summary.table()
        widths = (0, 0, *[80] * (len(headings) - 3), 120)
        lines = summary.lines
        self.table.fill(
            len(rows), rows.__getitem__, widths=widths, headings=headings, warns=lambda row: bool(lines[row].thin)
        )
        self.table.selectRow(0)
        self.table.setFocus()
        self.show_button.setEnabled(bool(rows))

    def _show_faces(self) -> None:
        if self.summary and self.table.row >= 0:
            self.session.listing.choose(where=f"{self.summary.lines[self.table.row].filter} confirmed")
            self.accept()
