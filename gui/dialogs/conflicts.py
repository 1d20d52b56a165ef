"""Settling one conflict of an import: for a whole face, or point by point."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QWidget

from faceloupe.core.data.faces import Face
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.exchange.conflicts import ROUNDING, Choice, Conflict, Side
from faceloupe.gui.dialogs.comparison import Comparison
from faceloupe.gui.dialogs.tables import ROW_HEIGHT, TextTable
from faceloupe.gui.widgets.common import button, column, row, set_role

SIDES = (Side.OURS, Side.AVERAGE, Side.THEIRS)  # from left to right
_BUTTONS = ("Keep yours  ←", "Average  =", "Take the file's  →")
_HEADINGS = ("Point by point", "Apart", "Yours", "Average", "The file's")
_FIRST_SIDE_COLUMN = 2


class ConflictPanel(QWidget):
    """A conflict's two sides, a button for each way to settle it, and a row for each point that differs."""

    side_chosen = Signal(object)  # a Side
    point_chosen = Signal(int, object)  # a landmark and its Side

    def __init__(self, folder: Path, scheme: Scheme) -> None:
        super().__init__()
        self._conflict: Conflict | None = None
        self._choice = Choice()
        self._landmarks: list[int] = []
        self.comparison = Comparison(folder, scheme)
        self.buttons = {}
        for side, text in zip(SIDES, _BUTTONS, strict=True):
            self.buttons[side] = button(text, partial(self.side_chosen.emit, side))
            self.buttons[side].setCheckable(True)
            self.buttons[side].setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.points = TextTable(alignment=Qt.AlignmentFlag.AlignHCenter)
        self.points.setFixedHeight(round(4.2 * ROW_HEIGHT))
        self.points.setSelectionMode(TextTable.SelectionMode.NoSelection)
        self.points.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.points.clicked.connect(self._click)
        layout = column(self.comparison, row(*self.buttons.values()), self.points)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_conflict(self, conflict: Conflict) -> None:
        """Show another conflict. `show_choice` must follow."""
        self._conflict = conflict
        titles = _title("Yours", conflict.ours), _title("The file's", conflict.theirs)
        self.comparison.show_faces(
            conflict.file, conflict.theirs, left=conflict.ours, titles=titles, caption=conflict.cause
        )
        self._landmarks = _differing(conflict) if conflict.has_both_sides else []
        self.points.fill(len(self._landmarks), self._cells, widths=(0, 90, 80, 80, 80), headings=_HEADINGS)
        self.points.setVisible(bool(self._landmarks))
        self.buttons[Side.AVERAGE].setEnabled(conflict.has_both_sides)

    def show_choice(self, choice: Choice) -> None:
        """Highlight what the import will keep."""
        assert self._conflict
        self._choice = choice
        for side, side_button in self.buttons.items():
            side_button.setChecked(choice == Choice(side))
        for title, other_side in zip(self.comparison.titles, (Side.THEIRS, Side.OURS), strict=True):
            set_role(title, "muted" if choice == Choice(other_side) else "strong")
        is_mixed = choice.points or choice.side is Side.AVERAGE
        self.comparison.show_result(self._conflict.settled(choice)[0].points if is_mixed else None)
        self.points.viewport().update()

    def _cells(self, index: int) -> list[str]:
        assert self._conflict
        landmark = self._landmarks[index]
        gap = self._conflict.gaps[landmark]
        marks = ["●" if side is self._choice.side_of(landmark) else "○" for side in SIDES]
        return [self._conflict.scheme.titles[landmark], "absent" if np.isnan(gap) else f"{gap:,.1f} px", *marks]

    def _click(self, index: QModelIndex) -> None:
        if index.column() >= _FIRST_SIDE_COLUMN:
            self.point_chosen.emit(self._landmarks[index.row()], SIDES[index.column() - _FIRST_SIDE_COLUMN])


def _title(side: str, faces: tuple[Face, ...]) -> str:
    if not faces:
        return f"{side}: no face"
    remarks = filter(None, (faces[0].author, "" if faces[0].confirmed else "not confirmed", faces[0].comment))
    return "  ·  ".join((side, *remarks))


def _differing(conflict: Conflict) -> list[int]:
    """The landmarks on which the two sides differ, the furthest apart first."""
    ours = conflict.ours[0]
    theirs = conflict.theirs[0]
    absent_on_one_side = np.isnan(ours.points[:, 0]) != np.isnan(theirs.points[:, 0])
    gaps = np.where(absent_on_one_side, np.inf, np.nan_to_num(conflict.gaps))
    differs = (gaps > ROUNDING) | (ours.occluded != theirs.occluded)
    return [landmark for landmark in np.argsort(-gaps, kind="stable").tolist() if differs[landmark]]
