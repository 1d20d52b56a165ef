"""The dialog that makes one edit on many images."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QLayout, QStackedWidget, QWidget

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.dataset import bulk
from faceloupe.core.dataset.attributes import YES
from faceloupe.core.dataset.bulk import Operation
from faceloupe.gui.dialogs.dataset.editing import EditDialog, Planner
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import container, label, row


class BulkDialog(EditDialog):
    """Marks, tags, unconfirms, deletes, predicts again, or shifts or swaps a landmark."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Edit many images")
        self.action = QComboBox()
        self.action.setMaxVisibleItems(20)
        self._operations: list[Callable[[], Operation]] = []
        self._options = QStackedWidget()
        for mark, title in bulk.MARK_TITLES.items():
            self._offer(title, partial(bulk.set_mark, mark))
        self.tag = self._offer_values("Set a tag of the images", bulk.set_tag, is_tag=True)
        self.attribute = self._offer_values("Set an attribute of the faces", bulk.set_attribute, is_tag=False)
        self._offer("Unconfirm the faces", bulk.unconfirm)
        self._offer("Delete the faces", partial(bulk.delete_faces, self.project.scheme))
        self._offer("Predict again", bulk.predict_again, label("Drops your faces, with their attributes.", "muted"))
        self._offer_shift()
        self._offer_swap()
        line = row(self.action, self._options)
        line.setStretch(1, 1)
        self.form.addRow("Edit", line)
        self.action.currentIndexChanged.connect(self._options.setCurrentIndex)
        self.action.currentIndexChanged.connect(self.replan)
        self.action.setCurrentText(bulk.MARK_TITLES[self.session.listing.last_mark])
        self.action.setFocus()

    def planner(self, files: list[str], where: str) -> Planner:
        operation = self._operations[self.action.currentIndex()]()
        dataset = self.project.dataset
        return lambda progress: dataset.plan_edit(operation, files, where)

    def _offer(self, title: str, operation: Callable[[], Operation], *options: QWidget | QLayout) -> None:
        self.action.addItem(title)
        self._operations.append(operation)
        self._options.addWidget(container("", row(*options, None)))

    def _offer_values(
        self, title: str, operation: Callable[[str, str], Operation], *, is_tag: bool
    ) -> tuple[QComboBox, QComboBox]:
        defined = {each.name: each.values for each in self.project.dataset.attributes if each.is_tag == is_tag}
        name = QComboBox(editable=True)
        value = QComboBox(editable=True)
        name.addItems(list(defined))

        def offer_values() -> None:
            value.clear()
            value.addItems([*defined.get(name.currentText(), (YES,)), ""])

        def chosen() -> Operation:
            if not name.currentText().strip():
                raise FaceloupeError(f"type the name of the {'tag' if is_tag else 'attribute'}")
            return operation(name.currentText().strip(), value.currentText().strip())

        offer_values()
        name.currentTextChanged.connect(offer_values)
        for box in (name, value):
            box.setMinimumWidth(140)
            box.currentTextChanged.connect(self.replan)
        self._offer(title, chosen, name, label("to"), value, label("An empty value clears it.", "muted"))
        return name, value

    def _offer_shift(self) -> None:
        self.shifted = self._landmark_box(0)
        self.shift = [
            QDoubleSpinBox(prefix=prefix, decimals=1, minimum=-9999, maximum=9999, singleStep=0.5)
            for prefix in ("right ", "down ")
        ]
        self.unit = QComboBox()
        self.unit.addItems(["pixels", "% of the eye distance"])
        for signal in (*(box.valueChanged for box in self.shift), self.unit.currentIndexChanged):
            signal.connect(self.replan)

        def chosen() -> Operation:
            shift = self.shift[0].value(), self.shift[1].value()
            relative = self.unit.currentIndex() == 1
            return bulk.shift_landmark(self.project.scheme, self.shifted.currentIndex(), shift, relative=relative)

        self._offer("Shift a landmark", chosen, self.shifted, *self.shift, self.unit)

    def _offer_swap(self) -> None:
        scheme = self.project.scheme
        first = self._landmark_box(0)
        second = self._landmark_box(scheme.mirror[0])
        first.activated.connect(lambda index: second.setCurrentIndex(scheme.mirror[index]))

        def chosen() -> Operation:
            return bulk.swap_landmarks(scheme, first.currentIndex(), second.currentIndex())

        self._offer("Swap two landmarks", chosen, first, label("and"), second)

    def _landmark_box(self, landmark: int) -> QComboBox:
        box = QComboBox()
        box.addItems(self.project.scheme.titles)
        box.setCurrentIndex(landmark)
        box.currentIndexChanged.connect(self.replan)
        return box
