"""The card at the top of the Train view: what to do, how far a run has come, or how it turned out."""

import math
from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from faceloupe.core.base.progress import Progress
from faceloupe.core.base.wording import counted
from faceloupe.core.project.retraining import TrainingRun
from faceloupe.core.training.comparison import EXCESS_ERROR
from faceloupe.gui.views.cards import PROGRESS_STEPS, NumberTable
from faceloupe.gui.views.train.training import Training
from faceloupe.gui.widgets.common import ElidedLabel, button, column, container, label, row, set_role

_WHILE_RUNNING = "Labelling can go on. The next run takes in what you add."
_WHEN_NOT_READY = "Correct the points in the Label view, and confirm each face that is right."
_WHEN_READY = "A new model takes over only if it is no worse on faces held out of training."


def time_left(elapsed: float, share: float) -> str:
    """The time that a run has left, in words, from its pace so far."""
    if elapsed < 1 or share < 0.02:
        return "Estimating the time left…"
    seconds = math.ceil(elapsed * (1 - share) / share)
    if seconds > 90:
        return f"About {counted(round(seconds / 60), 'minute')} left"
    return f"About {counted(seconds, 'second')} left"


class TrainingStatusCard(QWidget):
    """Shows the state of a `Training`, with buttons to cancel it or to switch between the models that it compared."""

    def __init__(self, training: Training, go_to_labelling: Callable[[], object]) -> None:
        super().__init__()
        self._training = training
        self.title = label(role="title", wrap=True)
        self.effect = label(wrap=True)
        self.text = label(role="muted", wrap=True)
        self.bar = QProgressBar(maximum=PROGRESS_STEPS)
        self.activity = ElidedLabel("muted")
        self.time_left = label(role="muted")
        self.table = NumberTable("Held-out faces")
        self.table.setToolTip(f"<p>{EXCESS_ERROR}</p>")
        self.switch = button("", self._switch)
        self.cancel = button("Cancel", training.cancel, icon="stop")
        self.label_more = button("Go to labelling", go_to_labelling)

        under_bar = row(self.activity, self.time_left)
        under_bar.setStretch(0, 1)
        self._progress = container("", column(self.bar, under_bar, margins=(0, 6, 0, 0)))
        buttons = row(self.switch, self.label_more, self.cancel, None, margins=(0, 4, 0, 0))
        words = column(self.title, self.effect, self.text, self._progress, None, buttons)
        parts = row(words, column(self.table, None), margins=(16, 14, 16, 14), spacing=28)
        parts.setStretch(0, 1)
        self.setLayout(column(container("card", parts)))
        training.progressed.connect(self._show_progress)
        training.started.connect(lambda: self._show_progress(Progress("Starting", 0)))

    def refresh(self, why_not_ready: str, in_use: str) -> None:
        """Show the present state. `in_use` is the identity of the folder's model."""
        training = self._training
        self._progress.setVisible(training.running)
        self.cancel.setVisible(training.running)
        for part in (self.table, self.switch, self.effect):
            part.hide()
        if training.running:
            assert training.folder
            self._say(f"Training on {training.folder.name}", _WHILE_RUNNING)
        elif training.failure:
            self._say("Training failed", f"{training.failure}\nThe model in use is unchanged.")
        elif training.result:
            self._show_result(training.result, in_use)
        elif why_not_ready:
            self._say(why_not_ready.rstrip("."), _WHEN_NOT_READY)
        else:
            self._say("Ready to train", _WHEN_READY)

    def _say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self.text.setVisible(bool(text))

    def _show_progress(self, step: Progress) -> None:
        self.bar.setValue(round(PROGRESS_STEPS * step.share))
        self.activity.setText(step.text)
        self.time_left.setText(time_left(self._training.elapsed, step.share))

    def _show_result(self, run: TrainingRun, in_use: str) -> None:
        outcome = run.outcome
        if outcome.unchanged:
            self._say("Nothing new to learn", f"These labels give {run.old.title} again.")
            return
        notes = outcome.caveat()
        if outcome.problems:
            unreadable = counted(len(outcome.problems), "unreadable image")
            notes += f" Left out {unreadable}: {outcome.problems[0]}"
        self._say(outcome.finding().capitalize(), " ".join([notes, *outcome.left_out]).strip())
        self._show_effect(run, took_over=in_use == run.new.identity)

        if outcome.comparison:
            # The first row under the header is the metric that decides.
            new_role = "good" if outcome.no_worse else "danger"
            roles = {(1, 0): "strong", (1, 1): "strong", (1, 2): new_role}
            self.table.fill([("", "Old", "New"), *outcome.comparison.rows()], roles)
            self.table.show()

    def _show_effect(self, run: TrainingRun, *, took_over: bool) -> None:
        learnt = f"{run.new.title} learnt from {counted(run.outcome.counts.faces, 'face')}"
        if took_over:
            self.effect.setText(f"{learnt}, and now places the unconfirmed ones.")
            set_role(self.effect, "good")
            self.switch.setText(f"Return to {run.old.title}")
        else:
            self.effect.setText(f"{learnt}, but is not in use.")
            set_role(self.effect, "warning")
            anyway = "" if run.outcome.no_worse else " anyway"
            self.switch.setText(f"Use {run.new.title}{anyway}")
        self.effect.show()
        self.switch.show()

    def _switch(self) -> None:
        run = self._training.result
        if run is None:
            return
        new_is_in_use = self._training.index().current == run.new.identity
        self._training.use(run.old if new_is_in_use else run.new)
