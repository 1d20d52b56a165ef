"""The Train view's card for learning in the background."""

from PySide6.QtWidgets import QCheckBox, QWidget

from faceloupe.gui.session.learner import Learner
from faceloupe.gui.views.cards import card
from faceloupe.gui.views.learning_curve import CurvePlot, curve_summary
from faceloupe.gui.widgets.common import column, label

_BEFORE = "The error on held-out faces shows here once you have corrected and confirmed two."


class LearningCard(QWidget):
    """The switch for learning while labelling, and its curve."""

    def __init__(self, learner: Learner) -> None:
        super().__init__()
        self._learner = learner
        self.enabled = QCheckBox("Learn while I label")
        self.enabled.clicked.connect(learner.enable)
        self.summary = label(role="muted", wrap=True)
        self._plot = CurvePlot(learner, axes=True)
        self._plot.setFixedHeight(110)
        self.setLayout(column(card("Learning", self.enabled, self._plot, self.summary)))
        learner.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        self.enabled.setChecked(self._learner.enabled)
        self._plot.setVisible(bool(self._learner.curve))
        self.summary.setText(curve_summary(self._learner) or _BEFORE)
