"""The card at the top of the Train view: what to do, how far a run has come, or how it turned out."""

import math
from collections.abc import Callable

from PySide6.QtWidgets import QProgressBar, QWidget

from faceloupe.core.base.progress import Progress
from faceloupe.core.base.wording import counted
from faceloupe.core.training.comparison import EXCESS_ERROR
from faceloupe.gui.views.cards import FigureTable
from faceloupe.gui.views.train.training import Result, Training
from faceloupe.gui.widgets.common import ElidedLabel, button, column, frame, label, row, set_role


def time_left(elapsed: float, share: float) -> str:
    """From the pace so far, once there is one."""
    if elapsed < 1 or share < 0.02:
        return "Estimating the time left…"
    seconds = math.ceil(elapsed * (1 - share) / share)
    return f"About {counted(round(seconds / 60), 'minute') if seconds > 90 else counted(seconds, 'second')} left"


class TrainingStatusCard(QWidget):
    """Follows a `Training`."""

    def __init__(self, training: Training, go_to_labelling: Callable[[], object]) -> None:
        super().__init__()
        self._training = training
        self.title, self.text = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.effect = label(wrap=True)
        self.bar, self.activity, self.time_left = QProgressBar(maximum=1000), ElidedLabel("muted"), label(role="muted")
        self.table = FigureTable("Held-out faces")
        self.table.setToolTip(f"<p>{EXCESS_ERROR}</p>")
        self.switch = button("", self._switch)
        self.cancel = button("Cancel", training.cancel, icon="stop")
        self.label_more = button("Go to labelling", go_to_labelling)
        under_bar = row(self.activity, self.time_left)
        under_bar.setStretch(0, 1)
        self._progress = frame("", column(self.bar, under_bar, margins=(0, 6, 0, 0)))
        buttons = row(self.switch, self.label_more, self.cancel, None, margins=(0, 4, 0, 0))
        words = column(self.title, self.effect, self.text, self._progress, None, buttons)
        parts = row(words, column(self.table, None), margins=(16, 14, 16, 14), spacing=28)
        parts.setStretch(0, 1)
        self.setLayout(column(frame("card", parts)))
        training.progressed.connect(self._advance)
        training.started.connect(lambda: self._advance(Progress("Starting", 0)))

    def refresh(self, obstacle: str, current: str) -> None:
        """`obstacle` says why training cannot start, and `current` is the identity of the model in use."""
        training = self._training
        for part in (self._progress, self.cancel):
            part.setVisible(training.running)
        for outcome in (self.table, self.switch, self.effect):
            outcome.hide()
        if training.running:
            assert training.folder
            self._say(f"Training on {training.folder.name}", "Labelling can go on. The next run takes in what you add.")
        elif training.failure:
            self._say("Training failed", f"{training.failure}\nThe model in use is unchanged.")
        elif training.result:
            self._show_result(training.result, current)
        elif obstacle:
            self._say(
                obstacle.rstrip("."), "Correct the points in the Label view, and confirm each face that is right."
            )
        else:
            self._say("Ready to train", "A new model takes over only if it is no worse on faces held out of training.")

    def _say(self, title: str, text: str) -> None:
        self.title.setText(title)
        self.text.setText(text)
        self.text.setVisible(bool(text))

    def _advance(self, step: Progress) -> None:
        self.bar.setValue(round(1000 * step.share))
        self.activity.setText(step.text)
        self.time_left.setText(time_left(self._training.elapsed, step.share))

    def _show_result(self, result: Result, current: str) -> None:
        outcome, in_use = result.outcome, current == result.new.identity
        if outcome.unchanged:
            self._say("Nothing new to learn", f"These labels give {result.old.title} again.")
            return
        notes = [outcome.caveat()]
        if outcome.problems:
            notes.append(f"Left out {counted(len(outcome.problems), 'unreadable image')}: {outcome.problems[0]}")
        self._say(outcome.finding().capitalize(), " ".join(filter(None, notes)))
        learnt = f"{result.new.title} learnt from {counted(outcome.counts.faces, 'face')}"
        self.effect.setText(
            f"{learnt}, and now places the unconfirmed ones." if in_use else f"{learnt}, but is not in use."
        )
        set_role(self.effect, "good" if in_use else "warning")
        anyway = "" if outcome.no_worse else " anyway"
        self.switch.setText(f"Return to {result.old.title}" if in_use else f"Use {result.new.title}{anyway}")
        self.effect.show()
        self.switch.show()
        if outcome.comparison:
            roles = {(1, 0): "strong", (1, 1): "strong", (1, 2): "good" if outcome.no_worse else "danger"}
            self.table.fill([("", "Old", "New"), *outcome.comparison.rows()], roles)
            self.table.show()

    def _switch(self) -> None:
        if result := self._training.result:
            self._training.use(result.old if self._training.index().current == result.new.identity else result.new)
