"""The dialog that fixes images as train, validation or test."""

from PySide6.QtWidgets import QComboBox, QSpinBox

from faceloupe.core.dataset.splits import SPLITS, TEST, VALIDATION
from faceloupe.gui.dialogs.dataset.editing import EditDialog, Planner
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import container, label, row

_ADVICE = (
    "Copies, near-copies, a clip's frames and one identity stay together, and training never sees the test part. "
    "To split by folder or attribute, filter first, as with folder=day1."
)


class SplitDialog(EditDialog):
    """Fixes the chosen images in one part or by chance, or frees them."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Fix a split")
        self.part = QComboBox()
        self.part.addItem("By chance", None)
        for part in reversed(SPLITS):
            self.part.addItem(f"All as {part}", part)
        self.part.addItem("Not fixed", "")
        self.test = QSpinBox(maximum=100, value=20, prefix="test ", suffix=" %")
        self.validation = QSpinBox(maximum=100, prefix="validation ", suffix=" %")
        self.seed = QSpinBox(maximum=2**31 - 1, prefix="seed ")
        self.seed.setMaximumWidth(110)
        chance = container("", row(self.test, self.validation, self.seed))
        self.form.addRow("Part", row(self.part, chance, None))
        self.form.addRow("", label(_ADVICE, "muted", wrap=True))
        self.part.currentIndexChanged.connect(lambda index: chance.setEnabled(index == 0))
        self.part.currentIndexChanged.connect(self.replan)
        for box in (self.test, self.validation, self.seed):
            box.valueChanged.connect(self.replan)
        self.part.setFocus()

    def planner(self, files: list[str], where: str) -> Planner:
        dataset = self.project.dataset
        part = self.part.currentData()
        shares = {TEST: self.test.value() / 100, VALIDATION: self.validation.value() / 100}
        seed = self.seed.value()
        return lambda progress: dataset.plan_split(files, where, part=part, shares=shares, seed=seed, progress=progress)
