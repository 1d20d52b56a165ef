"""The Evaluate view, which scores the chosen models on the confirmed faces whenever either has changed."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QProgressBar, QStackedWidget, QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.evaluation.close_ups import LEGEND
from faceloupe.core.evaluation.evaluation import TRAINED_ON, UNSEEN, Evaluation, evaluate, is_truth
from faceloupe.core.evaluation.metrics import Match
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import GROUP_NOTES, UNITS, landmark_table, measure_table
from faceloupe.core.outputs.files import OutputFile
from faceloupe.core.project.model_history import DEFAULT, ModelIndex
from faceloupe.core.project.project import Project
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.cards import PROGRESS_STEPS, NumberTable, card, scrolling
from faceloupe.gui.views.evaluate.curves import PREDICTOR_COLOURS, ErrorCurves
from faceloupe.gui.views.evaluate.picker import PredictorChoice, PredictorPicker
from faceloupe.gui.views.evaluate.worst import WorstFaces
from faceloupe.gui.widgets.common import Banner, EmptyState, button, column, container, label, row, tell

_ICON = "chart-bell-curve-cumulative"


class EvaluateView(QWidget):
    """Curves, metrics and worst faces of one or two predictors. Results stay on screen until newer ones are ready."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._session = context.session
        self.evaluation: Evaluation | None = None
        self._index: ModelIndex | None = None
        self._evaluated: list[PredictorChoice] = []  # empty once the labels have changed
        self._evaluating_worker = Worker(self)
        self._report_worker = Worker(self)
        self._refresh_soon = QTimer(self, singleShot=True, interval=0)
        self._refresh_soon.timeout.connect(self._refresh)

        self.first = PredictorPicker(PREDICTOR_COLOURS[0], optional=False)
        self.second = PredictorPicker(PREDICTOR_COLOURS[1], optional=True)
        self.group = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.worst_of = QComboBox(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.save = button("Save as a page…", self.save_report, icon="file-export-outline")
        self.progress = QProgressBar(maximum=PROGRESS_STEPS)
        self.progress.setFixedWidth(120)
        self.banner = Banner()
        self.empty = EmptyState()
        self.curves = ErrorCurves()
        self.measures = NumberTable("Measures")
        self.landmarks = NumberTable("Landmarks")
        self.worst = WorstFaces()
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._lay_out_results())
        pickers = self.first, label("against", "muted"), self.second
        controls = self.progress, self.group, self.save
        self._bar = container("bar", row(*pickers, None, *controls, margins=(10, 7, 12, 8)))
        self.setLayout(column(self._bar, self.banner, self._pages, spacing=0))

        self.first.changed.connect(self._refresh_soon.start)
        self.second.changed.connect(self._refresh_soon.start)
        self._session.prelabeller.model_changed.connect(self._refresh_soon.start)
        self._session.labels.changed.connect(self._follow_labels)
        self._session.folder_changed.connect(self._follow_folder)
        self.group.activated.connect(self._show_group)
        self.worst_of.activated.connect(self._show_worst)
        self.worst.chosen.connect(self._open_face)
        self.curves.pointed.connect(context.readout.setText)
        self._follow_folder()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def save_report(self) -> None:
        """Ask where, and write what is on screen as one HTML page."""
        evaluation = self.evaluation
        if evaluation is None:
            return
        suggestion = str(evaluation.root / "evaluation.html")
        name, _ = QFileDialog.getSaveFileName(self, "Save the evaluation", suggestion, "Web page (*.html)")
        if name:
            self._report_worker.request(
                partial(_save_page, Path(name), evaluation),
                lambda _: self._session.notify(f"Saved {name}"),
                lambda error: tell(self, "The page was not saved", describe(error)),
            )

    def _lay_out_results(self) -> QWidget:
        tables = container("card", column(self.measures, self.landmarks, None, margins=(14, 12, 14, 12), spacing=14))
        tables.setToolTip(UNITS)
        tables.setMinimumWidth(330)
        charts = card("Share of faces within each error, in eye distances", self.curves)
        self.curves.setMinimumSize(480, 260)
        upper = row(charts, tables, spacing=10)
        upper.setStretch(0, 1)
        hint = label(f"{LEGEND} Click a face to open it.", "muted")
        lower = card("Worst faces", self.worst, beside=row(hint, self.worst_of, spacing=12))
        parts = column(upper, lower, margins=(10, 10, 10, 10), spacing=10)
        parts.setStretch(0, 1)
        return scrolling(container("", parts))

    def _follow_folder(self) -> None:
        self._index = None
        self._follow_labels()
        self._say("No folder is open", "Open a folder and confirm some faces to measure a model on them.")

    def _follow_labels(self) -> None:
        self._evaluating_worker.cancel()
        self._evaluated = []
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
        for part in (self.group, self.save, self.banner, self.progress):
            part.hide()

    def _refresh(self) -> None:
        project = self._session.project
        if project is None or not self.isVisible():
            return
        self._offer_models(project.models.index_for_display(self._session.prelabeller.model))
        choices = self._choices()
        if choices == self._evaluated:
            return
        self._evaluated = choices

        if self.evaluation is None:
            self._say("Evaluating…")
        self.progress.setValue(0)
        self.progress.show()
        self._evaluating_worker.request_with_progress(
            partial(_evaluate, project, choices),
            self._show_evaluation,
            lambda error: self._say("The evaluation failed", describe(error)),
            lambda step: self.progress.setValue(round(PROGRESS_STEPS * step.share)),
        )

    def _choices(self) -> list[PredictorChoice]:
        settings = self._session.prelabeller.settings
        first = self.first.choice(settings)
        second = self.second.choice(settings)
        if first and second and first.name == second.name:
            first = replace(first, name=f"{first.name} (A)")
            second = replace(second, name=f"{second.name} (B)")
        return [choice for choice in (first, second) if choice]

    def _offer_models(self, index: ModelIndex) -> None:
        """List the models. When the folder changes its model, that one is set against the one before it."""
        previous = self._index
        self._index = index
        if previous is None or previous.current != index.current:
            baseline = previous.current if previous else DEFAULT
            self.first.offer(index, index.current)
            self.second.offer(index, None if baseline == index.current else baseline)
        elif previous != index:
            for picker in (self.first, self.second):
                picker.offer(index, picker.identity)

    def _show_evaluation(self, evaluation: Evaluation | None) -> None:
        if evaluation is None:
            text = "Models are measured against the faces that you have confirmed or imported."
            self._say("No confirmed faces yet", text, offer_labelling=True)
            return
        self.evaluation = evaluation
        self.group.clear()
        for group in evaluation.groups:
            faces = len(evaluation.scores[group][0])
            self.group.addItem(f"{group}: {counted(faces, 'face')}", group)
        self.worst_of.clear()
        self.worst_of.addItems(evaluation.names)
        self.worst_of.setVisible(len(evaluation.names) > 1)
        self.progress.hide()
        self.group.show()
        self.save.show()
        self._pages.setCurrentIndex(1)
        self._show_group()

    def _show_group(self) -> None:
        evaluation = self.evaluation
        assert evaluation
        group = self.group.currentData()
        scores = evaluation.scores[group]
        self.curves.plot(scores, self._session.scheme)
        self.measures.fill(measure_table(evaluation.names, scores))
        self.landmarks.fill(landmark_table(scores))
        self._show_worst()
        self.banner.say(_caveats(evaluation, group), "warning")

    def _show_worst(self) -> None:
        assert self.evaluation
        scores = self.evaluation.scores[self.group.currentData()]
        self.worst.list_worst(self.evaluation.root, scores[self.worst_of.currentIndex()])

    def _open_face(self, match: Match) -> None:
        self._session.selection.go_to(match.file, match.face)
        self._go_to_labelling()


def _evaluate(project: Project, choices: list[PredictorChoice], progress: Reporter) -> Evaluation | None:
    """Score the choices on the project's confirmed faces; None if there are none."""
    # With the unconfirmed faces, which are not scored, a face has the number that it has on screen.
    labels = project.labels(unconfirmed=True)
    if not any(is_truth(face) for image in labels.images for face in image.faces):
        return None
    predictors = [choice.load(project.models) for choice in choices]
    return evaluate(labels, predictors, progress=progress)


def _caveats(evaluation: Evaluation, group: str) -> str:
    notes = []
    if group != UNSEEN:
        notes.append(GROUP_NOTES[group])
    if evaluation.groups == [TRAINED_ON]:
        notes.append("Confirm some more for a fair test.")
    if evaluation.problems:
        images = counted(len(evaluation.problems), "image")
        notes.append(f"{images} could not be read, and count as missed: {evaluation.problems[0]}")
    return " ".join(notes)


def _save_page(path: Path, evaluation: Evaluation) -> None:
    with OutputFile(path, "report", overwrite=True).writing() as draft:  # The file dialog has asked.
        write_report(draft, evaluation)
