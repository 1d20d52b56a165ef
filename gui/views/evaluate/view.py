"""The Evaluate view, which scores the chosen models on the confirmed faces whenever either has changed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QProgressBar, QStackedWidget, QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.evaluation.chart_files import SUFFIXES, write_charts
from faceloupe.core.evaluation.evaluation import TEST_SET, UNSEEN, Evaluation, can_evaluate, evaluate
from faceloupe.core.evaluation.metrics import Match
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import GROUP_NOTES, settings_lines
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.project.project import Project
from faceloupe.gui.dialogs.filter_box import FilterBox
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import PROGRESS_STEPS, scrolling
from faceloupe.gui.views.evaluate.picker import ExperimentControls, PredictorChoice, Request
from faceloupe.gui.views.evaluate.results import Results
from faceloupe.gui.widgets.common import (
    Banner,
    ElidedLabel,
    EmptyState,
    button,
    column,
    container,
    plain_tip,
    row,
    tell,
)

_ICON = "chart-bell-curve-cumulative"


class EvaluateView(QWidget):
    """Runs an experiment on the folder's confirmed faces. Results stay on screen until newer ones are ready."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._session = context.session
        self.evaluation: Evaluation | None = None
        self._swept = ""  # in `evaluation`
        self._request: Request | None = None  # None once the labels have changed
        self._evaluating_worker = Worker(self)
        self._saving_worker = Worker(self)
        self._refresh_soon = QTimer(self, singleShot=True, interval=0)
        self._refresh_soon.timeout.connect(self._refresh)

        self.controls = ExperimentControls()
        self.group = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.group.setAccessibleName("Faces to score")
        self.filter = FilterBox(self._session)
        self.filter.setFixedWidth(260)
        self.settings = ElidedLabel("muted")
        self.save = button("Save page…", self.save_report, icon="file-export-outline")
        self.save_charts = button("Save curves…", self.save_curves, icon=_ICON)
        self.progress = QProgressBar(maximum=PROGRESS_STEPS)
        self.progress.setFixedWidth(120)
        self.banner = Banner()
        self.empty = EmptyState()
        self.results = Results()
        self._lay_out()

        self.controls.changed.connect(self._refresh_soon.start)
        self._session.prelabeller.model_changed.connect(self._refresh_soon.start)
        self._session.labels.changed.connect(self._follow_labels)
        self._session.listing.where_changed.connect(self._follow_labels)
        self._session.folder_changed.connect(self._follow_folder)
        self.group.activated.connect(self._show_group)
        self.results.faces.chosen.connect(self._open_face)
        self.results.grid.pointed.connect(context.readout.setText)
        self._follow_folder()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def save_report(self) -> None:
        """Ask where, and write the evaluation as one HTML page."""
        if self.evaluation:
            write = partial(
                write_report, evaluation=self.evaluation, attributes=self.results.attributes, swept=self._swept
            )
            self._save(self.evaluation.root / "evaluation.html", "Web page (*.html)", write)

    def save_curves(self) -> None:
        """Ask where, and write the charts that are on screen as a picture or a table."""
        if self.evaluation:
            write = partial(write_charts, charts=self.results.grid.charts, notes=settings_lines(self.evaluation))
            patterns = " ".join(f"*{suffix}" for suffix in SUFFIXES)
            self._save(self.evaluation.root / "curves.svg", f"Picture or table ({patterns})", write)

    def _save(self, suggestion: Path, kinds: str, write: Callable[[Path], None]) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save", str(suggestion), kinds)

        def work() -> None:
            with OutputFile(Path(name), "report", overwrite=True).writing() as draft:  # The file dialog has asked.
                write(draft)

        if name:
            self._saving_worker.request(
                work,
                lambda _: self._session.notify(f"Saved {name}"),
                lambda error: tell(self, "Nothing was saved", describe(error)),
            )

    def _lay_out(self) -> None:
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(scrolling(self.results))
        choosing = row(self.controls, None, self.progress, self.group)
        saving = row(self.filter, self.settings, None, self.save_charts, self.save)
        saving.setStretch(1, 100)
        self._bar = container("bar", column(choosing, saving, margins=(10, 7, 12, 7), spacing=5))
        self.setLayout(column(self._bar, self.banner, self._pages, spacing=0))

    def _follow_folder(self) -> None:
        self.controls.forget()
        self._follow_labels()
        self._say("No folder is open", "Open a folder and confirm some faces to measure a model on them.")

    def _follow_labels(self) -> None:
        self._evaluating_worker.cancel()
        self._request = None
        self._refresh_soon.start()

    def _go_to_labelling(self) -> None:
        self._context.views.switch_to("Label")

    def _say(self, title: str, text: str = "", *, offer_labelling: bool = False) -> None:
        """Show a message in place of results."""
        self.evaluation = None
        buttons = [("Go to labelling", self._go_to_labelling)] if offer_labelling else []
        self.empty.say(_ICON, title, text, buttons)
        self._pages.setCurrentIndex(0)
        self._bar.setVisible(self._session.has_folder())
        for part in (self.group, self.settings, self.save, self.save_charts, self.banner, self.progress):
            part.hide()

    def _refresh(self) -> None:
        project = self._session.project
        if project is None or not self.isVisible():
            return
        prelabeller = self._session.prelabeller
        self.controls.offer(project.models.index_for_display(prelabeller.model), self._inspected())
        request = self.controls.request(prelabeller.settings)
        if request == self._request:
            return
        self._request = request

        if self.evaluation is None:
            self._say("Evaluating…")
        self.progress.setValue(0)
        self.progress.show()
        self._evaluating_worker.request_with_progress(
            partial(_evaluate, project, request, where=self._session.listing.query.where),
            partial(self._show_evaluation, swept=request.swept),
            lambda error: self._say("Nothing was evaluated", describe(error)),
            lambda step: self.progress.setValue(round(PROGRESS_STEPS * step.share)),
        )

    def _inspected(self) -> list[PredictorChoice]:
        """What each of Inspect's panes is trying."""
        choices = []
        for trial in self._context.trials.current:
            model = trial.model or self._session.prelabeller.model
            if model:
                choices.append(PredictorChoice(f"Inspect: {trial.title}", model, "Inspect's model", trial.settings))
        return choices

    def _show_evaluation(self, evaluation: Evaluation | None, *, swept: str) -> None:
        if evaluation is None:
            text = "Models are measured against the faces that you have confirmed or imported."
            self._say("No confirmed faces yet", text, offer_labelling=True)
            return
        self.evaluation = evaluation
        self._swept = swept
        self.group.clear()
        for group in evaluation.groups:
            self.group.addItem(f"{group}: {counted(evaluation.face_count(group), 'face')}", group)
        lines = settings_lines(evaluation)
        self.settings.setText("   ·   ".join(lines))
        self.settings.setToolTip(plain_tip("\n".join(lines)))
        self.progress.hide()
        for part in (self.group, self.settings, self.save, self.save_charts):
            part.show()
        self._pages.setCurrentIndex(1)
        self._show_group()

    def _show_group(self) -> None:
        assert self.evaluation
        group = self.group.currentData()
        self.results.show_group(self.evaluation, group, swept=self._swept)
        self.banner.say(_caveats(self.evaluation, group), "warning")

    def _open_face(self, match: Match) -> None:
        assert self._session.project
        where = self._session.listing.query.where
        # A filter leaves some faces out, so a face's number in the evaluation is not its number on screen.
        targets = self._session.project.dataset.targets([match.file], where)
        chosen = targets[0].chosen if targets else ()
        self._session.selection.go_to(match.file, chosen[match.face] if match.face < len(chosen) else 0)
        self._go_to_labelling()


def _evaluate(project: Project, request: Request, progress: Reporter, *, where: str) -> Evaluation | None:
    """Run a request on the project's confirmed faces; None if there are none."""
    # With the unconfirmed faces, which are not scored, a face has the number that it has on screen.
    labels = project.labels(unconfirmed=True, where=where)
    if not can_evaluate(labels):
        return None
    return evaluate(labels, request.predictors(project), progress=progress)


def _caveats(evaluation: Evaluation, group: str) -> str:
    notes = []
    if group not in (TEST_SET, UNSEEN):
        notes.append(GROUP_NOTES[group])
    if not evaluation.face_count(UNSEEN):
        notes.append("A fair test needs faces that were labelled apart from the model and kept out of training.")
    if evaluation.problems:
        images = counted(len(evaluation.problems), "image")
        notes.append(f"{images} could not be read, and count as missed: {evaluation.problems[0]}")
    return " ".join(notes)
