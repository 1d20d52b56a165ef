"""Runs the chosen models over the confirmed faces whenever either has changed, and lays out the results."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QComboBox, QFileDialog, QProgressBar, QStackedWidget, QWidget

from faceloupe.core.base.progress import Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.evaluation.close_ups import LEGEND
from faceloupe.core.evaluation.evaluation import TRAINED_ON, UNSEEN, Evaluation, evaluate, is_truth
from faceloupe.core.evaluation.metrics import Match
from faceloupe.core.evaluation.report import write_report
from faceloupe.core.evaluation.summary import GROUP_NOTES, UNITS, landmark_table, measure_table
from faceloupe.core.project.model_history import DEFAULT, ModelHistory, ModelIndex
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.views.cards import FigureTable, card, scrolling
from faceloupe.gui.views.evaluate.curves import SIDE_COLOURS, Curves
from faceloupe.gui.views.evaluate.picker import Pick, Picker
from faceloupe.gui.views.evaluate.worst import WorstFaces
from faceloupe.gui.widgets.common import Banner, EmptyState, button, column, frame, label, row, tell

_ICON = "chart-bell-curve-cumulative"


class EvaluateView(QWidget):
    """The last results stay on screen while newer ones are worked out."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self.evaluation: Evaluation | None = None
        self._index: ModelIndex | None = None
        self._evaluated: list[Pick] = []  # empty once the labels have changed
        self._worker, self._writer = Worker(self), Worker(self)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._refresh)

        self.first, self.second = (Picker(colour, optional=bool(side)) for side, colour in enumerate(SIDE_COLOURS))
        self.group, self.worst_of = QComboBox(), QComboBox()
        for box in (self.group, self.worst_of):
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.save = button("Save as a page…", self.save_report, icon="file-export-outline")
        self.progress = QProgressBar(maximum=1000)
        self.progress.setFixedWidth(120)
        self.banner, self.empty = Banner(), EmptyState()
        self.curves, self.measures, self.landmarks, self.worst = (
            Curves(),
            FigureTable("Measures"),
            FigureTable("Landmarks"),
            WorstFaces(),
        )
        self._pages = QStackedWidget()
        self._pages.addWidget(self.empty)
        self._pages.addWidget(self._results())
        self._bar = frame("bar", row(self.first, label("against", "muted"), self.second, None, margins=(10, 7, 12, 8)))
        for part in (self.progress, self.group, self.save):
            self._bar.layout().addWidget(part)  # type: ignore[union-attr]
        self.setLayout(column(self._bar, self.banner, self._pages, spacing=0))

        for signal in (self.first.changed, self.second.changed, self._session.prelabeller.model_changed):
            signal.connect(self._soon.start)
        self._session.labels.changed.connect(self._outdate)
        self._session.folder_changed.connect(self._forget)
        self.group.activated.connect(self._show_group)
        self.worst_of.activated.connect(self._show_worst)
        self.worst.chosen.connect(self._open_face)
        self.curves.pointed.connect(context.readout.setText)
        self._forget()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def save_report(self) -> None:
        """Ask where, and write what is on screen as one HTML page."""
        if (evaluation := self.evaluation) is None:
            return
        suggestion = str(evaluation.root / "evaluation.html")
        if name := QFileDialog.getSaveFileName(self, "Save the evaluation", suggestion, "Web page (*.html)")[0]:
            self._writer.request(
                lambda: write_report(Path(name), evaluation),
                lambda _: self._session.notify(f"Saved {name}"),
                lambda error: tell(self, "The page was not saved", describe(error)),
            )

    def _results(self) -> QWidget:
        figures = frame("card", column(self.measures, self.landmarks, None, margins=(14, 12, 14, 12), spacing=14))
        figures.setToolTip(UNITS)
        figures.setMinimumWidth(330)
        charts = card("Share of faces within each error, in eye distances", self.curves)
        self.curves.setMinimumSize(480, 260)
        upper = row(charts, figures, spacing=10)
        upper.setStretch(0, 1)
        hint = label(f"{LEGEND} Click a face to open it.", "muted")
        lower = card("Worst faces", self.worst, beside=row(hint, self.worst_of, spacing=12))
        parts = column(upper, lower, margins=(10, 10, 10, 10), spacing=10)
        parts.setStretch(0, 1)
        return scrolling(frame("", parts))

    def _forget(self) -> None:
        self._index = None
        self._outdate()
        self._say("No folder is open", "Open a folder and confirm some faces to measure a model on them.")

    def _outdate(self) -> None:
        self._worker.cancel()
        self._evaluated = []
        self._soon.start()

    def _say(self, title: str, text: str = "", *, to_labelling: bool = False) -> None:
        self.evaluation = None
        choices = [("Go to labelling", lambda: self._context.views.switch_to("Label"))] if to_labelling else []
        self.empty.say(_ICON, title, text, choices)
        self._pages.setCurrentIndex(0)
        self._bar.setVisible(self._session.store is not None)
        for part in (self.group, self.save, self.banner, self.progress):
            part.hide()

    def _refresh(self) -> None:
        store = self._session.store
        if store is None or not self.isVisible():
            return
        history = ModelHistory(store.folder)
        self._offer_models(history.index_for_display(self._session.prelabeller.model))
        picks = [
            pick for picker in (self.first, self.second) if (pick := picker.pick(self._session.prelabeller.settings))
        ]
        if len(picks) == 2 and picks[0].name == picks[1].name:
            picks = [replace(pick, name=f"{pick.name} ({letter})") for pick, letter in zip(picks, "AB", strict=True)]
        if picks == self._evaluated:
            return
        self._evaluated = picks

        def work(reporter: Reporter) -> Evaluation | None:
            # With the unconfirmed faces, which are not scored, a face has the number that it has on screen.
            labels = store.label_set(unconfirmed=True)
            if not any(is_truth(face) for image in labels.images for face in image.faces):
                return None
            return evaluate(labels, [pick.load(history) for pick in picks], progress=reporter)

        if self.evaluation is None:
            self._say("Evaluating…")
        self.progress.setValue(0)
        self.progress.show()
        self._worker.request_with_progress(
            work,
            self._take,
            lambda error: self._say("The evaluation failed", describe(error)),
            lambda step: self.progress.setValue(round(1000 * step.share)),
        )

    def _offer_models(self, index: ModelIndex) -> None:
        """When the folder changes its model, that one is set against the one before it."""
        before, self._index = self._index, index
        if before is None or before.current != index.current:
            other = before.current if before else DEFAULT
            self.first.offer(index, index.current)
            self.second.offer(index, None if other == index.current else other)
        elif before != index:
            for picker in (self.first, self.second):
                picker.offer(index, picker.identity)

    def _take(self, evaluation: Evaluation | None) -> None:
        if evaluation is None:
            text = "Models are measured against the faces that you have confirmed or imported."
            self._say("No confirmed faces yet", text, to_labelling=True)
            return
        self.evaluation = evaluation
        self.group.clear()
        for group in evaluation.groups:
            self.group.addItem(f"{group}: {counted(len(evaluation.scores[group][0]), 'face')}", group)
        self.worst_of.clear()
        self.worst_of.addItems(evaluation.names)
        self.worst_of.setVisible(len(evaluation.names) > 1)
        self.progress.hide()
        self.group.show()
        self.save.show()
        self._pages.setCurrentIndex(1)
        self._show_group()

    def _show_group(self) -> None:
        assert self.evaluation
        group, problems = self.group.currentData(), self.evaluation.problems
        sides = self.evaluation.scores[group]
        self.curves.plot(sides)
        self.measures.fill(measure_table(self.evaluation.names, sides))
        self.landmarks.fill(landmark_table(sides))
        self._show_worst()
        notes = [GROUP_NOTES[group]] if group != UNSEEN else []
        if self.evaluation.groups == [TRAINED_ON]:
            notes.append("Confirm some more for a fair test.")
        if problems:
            notes.append(f"{counted(len(problems), 'image')} could not be read, and count as missed: {problems[0]}")
        self.banner.say(" ".join(notes), "warning")

    def _show_worst(self) -> None:
        assert self.evaluation
        sides = self.evaluation.scores[self.group.currentData()]
        self.worst.list_worst(self.evaluation.root, sides[self.worst_of.currentIndex()])

    def _open_face(self, match: Match) -> None:
        self._session.selection.go_to(match.file, match.face)
        self._context.views.switch_to("Label")
