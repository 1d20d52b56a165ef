"""The left column: what training will use, and how it will train."""

from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFileDialog, QFormLayout, QRadioButton, QSpinBox, QWidget

from faceloupe.core.base.wording import counted
from faceloupe.core.training.data.training_set import Counts
from faceloupe.core.training.run import FEWEST_TO_RETRAIN
from faceloupe.core.training.scratch import TrainingSettings
from faceloupe.gui.views.cards import FigureTable
from faceloupe.gui.views.train.training import Scratch
from faceloupe.gui.widgets.common import button, column, label, plain_tip

_PAPER = TrainingSettings()
# A setting's title, meaning and range, and what it is multiplied by to be shown.
_FIELDS = {
    "positives": (
        "Positives",
        "Windows for each landmark, after rotation and scaling; fewer if faces are few",
        5_000,
        500_000,
        1,
    ),
    "positives_per_column": ("For each column", "Positives drawn for each horizontal sub-classifier", 1_000, 50_000, 1),
    "detection_rate": ("Detection rate", "The share of its positives that a column must accept", 20, 99, 100),
    "columns": ("Columns", "Horizontal sub-classifiers; one makes an ordinary cascade", 1, 12, 1),
    "seed": ("Seed", "The same seed and labels give the same model", 0, 999_999, 1),
}
_BACKGROUNDS = "A folder of photos without faces, for the face finder. The labelled photos are used in any case."


class Setup(QWidget):
    """Holds the choices; the view starts the run."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.counts: Counts | None = None
        self._backgrounds: Path | None = None
        self.faces, self.used, self.left_out = label(role="title"), FigureTable(), FigureTable()
        self.adapt, self.from_scratch = QRadioButton("Adapt the model in use"), QRadioButton("Train from scratch")
        self.adapt.setChecked(True)
        self.fields = {name: _spin_box(name) for name in _FIELDS}
        self.backgrounds = button("None", self._choose_backgrounds, icon="folder-outline")
        self.backgrounds.setToolTip(_BACKGROUNDS)
        self._about = label(role="muted", wrap=True)
        self._settings = QWidget()
        form = QFormLayout(self._settings)
        form.setContentsMargins(0, 2, 0, 0)
        form.setVerticalSpacing(4)
        for name, box in self.fields.items():
            form.addRow(_FIELDS[name][0], box)
        form.addRow("Backgrounds", self.backgrounds)
        form.addRow(button("Back to the paper's settings", self._use_paper))
        parts = (
            column(label("LEARNS FROM", "heading"), self.faces, self.used),
            column(label("LEAVES OUT", "heading"), self.left_out),
            column(label("METHOD", "heading"), self.adapt, self.from_scratch, self._about, self._settings),
        )
        self.setLayout(column(*parts, None, margins=(16, 14, 16, 8), spacing=18))
        self.adapt.toggled.connect(self._follow_method)
        self._use_paper()
        self._follow_method()

    def show_counts(self, counts: Counts, unconfirmed_images: int) -> None:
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
        for table, figures in ((self.used, used), (self.left_out, left_out)):
            table.fill([(title, f"{count:,}") for title, count in figures.items()])
        self.changed.emit()

    def obstacle(self) -> str:
        """Why training cannot start, if it cannot."""
        if not (self.counts and self.counts.faces):
            return "Confirm a face first."
        if self.from_scratch.isChecked() and self.counts.faces < FEWEST_TO_RETRAIN:
            return f"Training from scratch needs {FEWEST_TO_RETRAIN} confirmed faces."
        return ""

    def scratch(self) -> Scratch | None:
        """None for adapting."""
        if self.adapt.isChecked():
            return None
        values = {name: box.value() for name, box in self.fields.items()}
        rate = values.pop("detection_rate") / 100
        return Scratch(TrainingSettings(detection_rate=rate, **values), self._backgrounds)

    def _use_paper(self) -> None:
        for name, box in self.fields.items():
            box.setValue(round(getattr(_PAPER, name) * _FIELDS[name][4]))

    def _follow_method(self) -> None:
        adapting = self.adapt.isChecked()
        self._settings.setVisible(not adapting)
        self._about.setText(
            "Takes seconds. Learns your cameras and where you put each point."
            if adapting
            else "Takes minutes, and needs thousands of faces to match the default model."
        )
        self.changed.emit()

    def _choose_backgrounds(self) -> None:
        name = QFileDialog.getExistingDirectory(self, "Choose a folder of photos without faces")
        self._backgrounds = Path(name) if name else None
        self.backgrounds.setText(Path(name).name[:14].replace("&", "&&") or "None")
        self.backgrounds.setToolTip(plain_tip(name) if name else _BACKGROUNDS)


def _spin_box(name: str) -> QSpinBox:
    _, meaning, low, high, factor = _FIELDS[name]
    box = QSpinBox(minimum=low, maximum=high, singleStep=1000 if low >= 1000 else 1, suffix="%" * (factor == 100))
    box.setGroupSeparatorShown(True)
    box.setToolTip(meaning)
    return box
