"""The status bar: progress, whether the work is saved, passing notices, and what is under the cursor."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QStatusBar, QWidget

from faceloupe.core.labels.entry import Status
from faceloupe.core.labels.save_status import State
from faceloupe.core.project.file_statuses import file_statuses
from faceloupe.gui.session import Session
from faceloupe.gui.views.learning_curve import CurveIndicator
from faceloupe.gui.widgets.common import ElidedLabel, label, row, set_role

NOTICE_MILLISECONDS = 6000

_OTHERWISE_FINISHED = {Status.NO_FACE: "with no face", Status.SKIP: "skipped"}
_STATE_ROLES = {State.SAVED: "good", State.LOCKED: "warning"}


class StatusBar(QStatusBar):
    """The window's bottom row. A view writes what is under the mouse into `readout`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.progress = label()
        self.saved = label()
        self.activity = label(role="muted")
        self.notice = ElidedLabel()
        self.readout = label(role="muted")
        self.readout.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.readout.setMinimumWidth(1)
        self.learning = CurveIndicator(session.learner)
        parts = row(
            self.progress, self.saved, self.learning, self.activity, self.notice, self.readout, margins=(10, 1, 10, 2)
        )
        parts.setSpacing(16)
        parts.setStretch(4, 1)
        holder = QWidget()
        holder.setLayout(parts)
        self.addPermanentWidget(holder, 1)
        self.setSizeGripEnabled(False)
        self._expiry = QTimer(self, singleShot=True, interval=NOTICE_MILLISECONDS)
        self._expiry.timeout.connect(self.notice.clear)
        session.noticed.connect(self._show_notice)
        for signal in (session.folder_changed, session.navigation.order_changed, session.labels.changed):
            signal.connect(self._show_progress)
        for signal in (session.prelabeller.model_changed, session.prelabeller.progressed, session.listing.progressed):
            signal.connect(self._show_activity)

    def _show_notice(self, text: str) -> None:
        self.notice.setText(text)
        self._expiry.start()

    def _show_progress(self) -> None:
        store = self._session.store
        if store is None:
            self.progress.clear()
            self.saved.clear()
            return
        counts = file_statuses(store).counts()
        parts = [f"{counts[Status.CONFIRMED]:,} of {len(self._session.images.files):,} confirmed"]
        parts += [f"{counts[status]:,} {words}" for status, words in _OTHERWISE_FINISHED.items() if counts[status]]
        self.progress.setText(", ".join(parts))
        state = store.save_status.state
        self.saved.setText(state.value.capitalize())
        set_role(self.saved, _STATE_ROLES.get(state, "danger"))

    def _show_activity(self) -> None:
        session, predictor = self._session, self._session.prelabeller
        text = ""
        if step := session.listing.step:
            text = f"Auditing {step.share:.0%}"
        elif session.prelabeller.model and predictor.enabled and not (predictor.finished or predictor.problem):
            total = len(session.images.files)
            text = f"Pre-labelling {min(len(predictor.confidences), total):,} of {total:,}"
        self.activity.setText(text)
        self.activity.setVisible(bool(text))
