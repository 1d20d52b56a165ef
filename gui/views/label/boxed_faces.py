"""Giving landmarks to all the listed faces that have only a box, as after importing a file of boxes."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtWidgets import QDialog

from faceloupe.core.base.progress import Progress, Reporter
from faceloupe.core.base.wording import counted
from faceloupe.core.data.faces import Face
from faceloupe.core.detection.proposals import placed_again
from faceloupe.core.labels.entry import Entry, Status
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import ImageError, read_image
from faceloupe.gui.dialogs.dialog import WorkDialog
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.common import button, column, label

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


class PlacePointsDialog(WorkDialog):
    """Says how many boxes have no points, and on request places them all as one undo step."""

    def __init__(self, context: Context) -> None:
        super().__init__(context, "Place points in boxes")
        self._files = list(self.session.navigation.order)
        self._entries: dict[str, Entry] = {}
        self.text = label("Counting the boxes…", wrap=True)
        self.start = button("Place the points", self._place, primary=True)
        self.start.setEnabled(False)
        self.setLayout(column(self.text, self.footer(self.start), margins=(18, 18, 18, 14), spacing=16))
        self.setMinimumWidth(480)
        self.run(self._find, self._offer, self.text.setText)

    def _find(self, progress: Reporter) -> dict[str, Entry]:
        entries = {file: self.project.store.entry(file) for file in self._files}
        return {
            file: entry
            for file, entry in entries.items()
            if entry.status in (Status.EDITED, Status.CONFIRMED) and any(map(_is_mere_box, entry.faces or ()))
        }

    def _offer(self, entries: dict[str, Entry]) -> None:
        self._entries = entries
        boxes = sum(_is_mere_box(face) for entry in entries.values() for face in entry.faces or ())
        if not boxes:
            self.text.setText("No labelled face in the listed images has only a box.")
            return
        self.text.setText(
            f"Only a box is labelled for {counted(boxes, 'face')} in {counted(len(entries), 'image')}. "
            "The model can place their points. The boxes stay as they are, and the faces then need confirming."
        )
        self.start.setEnabled(True)

    def _place(self) -> None:
        model = self.session.prelabeller.model
        if model is None:
            self.session.notify("The model has yet to load.")
            return
        self.start.setEnabled(False)
        self.run(partial(_with_points, self.project.folder, self._entries, model), self._apply, self.text.setText)

    def _apply(self, placed: dict[str, Entry]) -> None:
        store = self.project.store
        # Another window may have written meanwhile.
        unchanged = {file: entry for file, entry in placed.items() if store.entry(file) is self._entries[file]}
        if self.session.labels.apply(Edit("Place points in boxes", unchanged)):
            self.session.notify(f"Placed points in {len(unchanged):,} of {counted(len(self._entries), 'image')}.")
        self.done(QDialog.DialogCode.Accepted)


def _is_mere_box(face: Face) -> bool:
    return face.box is not None and bool(np.isnan(face.points).all())


def _with_points(folder: Path, entries: dict[str, Entry], model: "Model", progress: Reporter) -> dict[str, Entry]:
    placed = {}
    for number, (file, entry) in enumerate(entries.items()):
        try:
            pixels = read_image(folder / file)
        except ImageError:
            continue
        faces = []
        for face in entry.faces or ():
            progress(Progress("Placing points", number / len(entries)))
            faces.append(placed_again(pixels, model, face) if _is_mere_box(face) else face)
        placed[file] = replace(entry, faces=tuple(faces))
    return placed
