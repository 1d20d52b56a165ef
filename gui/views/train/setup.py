"""The Train view's left column: what training will use, and how it will train."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QRadioButton, QSpinBox, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.core.project.retraining import FromScratch
from faceloupe.core.training.data.training_set import Counts
from faceloupe.core.training.run import FEWEST_TO_RETRAIN
from faceloupe.core.training.scratch import TrainingSettings
from faceloupe.gui.views.cards import NumberTable
from faceloupe.gui.widgets.common import button, column, label, plain_tip


@dataclass(frozen=True, kw_only=True)
class _Field:
    """The spin box for one of `TrainingSettings`."""

    title: str
    tip: str
    least: int
    most: int
    step: int = 1
    percent: bool = False  # the setting is a share, shown as a percentage


_FIELDS = {
    "positives": _Field(
        title="Positives",
        tip="Windows for each landmark, after rotation and scaling; fewer if faces are few",
        least=5_000,
        most=500_000,
        step=1_000,
    ),
    "positives_per_column": _Field(
        title="For each column",
        tip="Positives drawn for each horizontal sub-classifier",
        least=1_000,
        most=50_000,
        step=1_000,
    ),
    "detection_rate": _Field(
        title="Detection rate",
        tip="The share of its positives that a column must accept",
        least=20,
        most=99,
        percent=True,
    ),
    "columns": _Field(
        title="Columns", tip="Horizontal sub-classifiers; one makes an ordinary cascade", least=1, most=12
    ),
    "seed": _Field(title="Seed", tip="The same seed and labels give the same model", least=0, most=999_999),
}
_BACKGROUNDS_TIP = "A folder of photos without faces, for the face finder. The labelled photos are used in any case."
_ABOUT_ADAPTING = "Takes seconds. Learns your cameras and where you put each point."
_ABOUT_SCRATCH = "Takes minutes, and needs thousands of faces to match the default model."


class TrainingSetup(QWidget):
    """The counts of examples and the options of a run. The view starts the run."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counts | None = None
        self._backgrounds: Path | None = None
        self.faces = label(role="title")
        self.used = NumberTable()
        self.left_out = NumberTable()
        self.adapt = QRadioButton("Adapt the model in use")
        self.adapt.setChecked(True)
        self.from_scratch = QRadioButton("Train from scratch")
        self.fields = {name: _spin_box(field) for name, field in _FIELDS.items()}
        self.backgrounds = button("None", self._choose_backgrounds, icon="folder-outline")
        self.backgrounds.setToolTip(_BACKGROUNDS_TIP)
        self._about = label(role="muted", wrap=True)
        self._scratch_form = self._lay_out_form()

        used = column(label("LEARNS FROM", "heading"), self.faces, self.used)
        left_out = column(label("LEAVES OUT", "heading"), self.left_out)
        method = column(label("METHOD", "heading"), self.adapt, self.from_scratch, self._about, self._scratch_form)
        self.setLayout(column(used, left_out, method, None, margins=(16, 14, 16, 8), spacing=18))
        self.adapt.toggled.connect(self._follow_method)
        self._use_paper_settings()
        self._follow_method()

    def show_counts(self, counts: Counts, unconfirmed_images: int) -> None:
        """Show what training will use and leave out."""
        self.counts = counts
        self.faces.setText(counted(counts.faces, "confirmed face"))
        used = {
            "Visible points": counts.points,
            "   of them moved by you": counts.moved_points,
            "Deleted false faces": counts.false_faces,
            "“No face” images": counts.no_face_images,
        }
        left_out = {
            "Images with nothing confirmed": unconfirmed_images,
            "Occluded and absent points": counts.hidden_points,
        }
        if counts.sparse_faces:
            left_out["Faces with under two points"] = counts.sparse_faces
        if counts.test_images:
            left_out["Images in the test split"] = counts.test_images
        self.used.fill(_count_rows(used))
        self.left_out.fill(_count_rows(left_out))
        self.changed.emit()

    def why_not_ready(self) -> str:
        """Why training cannot start; empty if it can."""
        if not (self.counts and self.counts.faces):
            return "Confirm a face first."
        if self.from_scratch.isChecked() and self.counts.faces < FEWEST_TO_RETRAIN:
            return f"Training from scratch needs {FEWEST_TO_RETRAIN} confirmed faces."
        return ""

    def scratch_options(self) -> FromScratch | None:
        """The options of training from scratch, or None if adapting is chosen."""
        if self.adapt.isChecked():
            return None
        values = {name: box.value() for name, box in self.fields.items()}
        detection_rate = values.pop("detection_rate") / 100
        settings = TrainingSettings(detection_rate=detection_rate, **values)
        return FromScratch(settings, self._backgrounds)

    def _lay_out_form(self) -> QWidget:
        widget = QWidget()
        form = QFormLayout(widget)
        form.setContentsMargins(0, 2, 0, 0)
        form.setVerticalSpacing(4)
        for name, field in _FIELDS.items():
            form.addRow(field.title, self.fields[name])
        form.addRow("Backgrounds", self.backgrounds)
        form.addRow(button("Back to the paper's settings", self._use_paper_settings))
        return widget

    def _use_paper_settings(self) -> None:
        paper = TrainingSettings()
        for name, field in _FIELDS.items():
            value = getattr(paper, name)
            self.fields[name].setValue(round(100 * value) if field.percent else value)

    def _follow_method(self) -> None:
        adapting = self.adapt.isChecked()
        self._scratch_form.setVisible(not adapting)
        self._about.setText(_ABOUT_ADAPTING if adapting else _ABOUT_SCRATCH)
        self.changed.emit()

    def _choose_backgrounds(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Choose a folder of photos without faces")
        self._backgrounds = Path(name) if name else None
        # A button would take a lone ampersand for a shortcut's mark.
        short_name = Path(name).name[:14].replace("&", "&&")
        self.backgrounds.setText(short_name or "None")
        self.backgrounds.setToolTip(plain_tip(name) if name else _BACKGROUNDS_TIP)


def _count_rows(counts: dict[str, int]) -> list[tuple[str, str]]:
    return [(title, f"{count:,}") for title, count in counts.items()]


def _spin_box(field: _Field) -> QSpinBox:
    box = QSpinBox(minimum=field.least, maximum=field.most, singleStep=field.step)
    box.setSuffix("%" if field.percent else "")
    box.setGroupSeparatorShown(True)
    box.setToolTip(field.tip)
    return box
