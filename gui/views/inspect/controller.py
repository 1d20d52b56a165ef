"""What the Inspect view is trying: one or two panes, their settings and models, and the input that they share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from faceloupe.core.detection.settings import Settings
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.session import Session
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.views.inspect.pane import Pane
from faceloupe.gui.views.inspect.settings import (
    DEFAULT_MODEL,
    FOLDER_MODEL,
    OTHER_MODEL,
    SettingsPanel,
    as_in_the_paper,
    differences,
)
from faceloupe.gui.views.inspect.turning import TurningPanel

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


class InspectController(QObject):
    """Only `apply` reaches the folder. The controls edit the active pane."""

    changed = Signal()  # a pane has a new study, or another pane is the active one

    def __init__(self, view: QWidget, session: Session, choice: LayerSelection) -> None:
        super().__init__(view)
        self._view, self._session = view, session
        self._worker = Worker(self)
        self._models: dict[str, Model] = {}
        self.panes = Pane(choice), Pane(choice)
        self.active = self.panes[0]
        self.comparing = False
        self.panes[0].link(self.panes[1])
        self.turning = TurningPanel()
        self.controls = SettingsPanel()
        self.turning.changed.connect(self.run)
        self.controls.edited.connect(self.try_settings)
        self.controls.model_picked.connect(self._pick_model)
        self.controls.apply.clicked.connect(self.apply)
        self.controls.standard.clicked.connect(self.use_as_standard)
        for pane in self.panes:
            pane.finished.connect(self._finished)
            pane.failed.connect(session.notify)

    @property
    def settings(self) -> Settings:
        """The active pane's."""
        return self.active.settings or self._session.prelabeller.settings

    @property
    def shown(self) -> tuple[Pane, ...]:
        return self.panes if self.comparing else self.panes[:1]

    def run(self) -> None:
        """Bring the panes that are shown up to date."""
        session, face = self._session, self._session.selection.face
        self._show_controls()
        if (
            self._view.isVisible()
            and session.navigation.picture
            and session.navigation.picture.complete
            and session.prelabeller.model
        ):
            points, confirmed = (face.points, face.confirmed) if face else (None, False)
            turn, scale = self.turning.turn.value, 2**self.turning.octaves.value
            for pane in self.shown:
                pane.run(
                    Experiment(
                        session.navigation.picture,
                        session.prelabeller.model,
                        session.prelabeller.settings,
                        points,
                        confirmed,
                        turn,
                        scale,
                    )
                )

    def start_afresh(self) -> None:
        """Drop what was being tried, as when another folder opens."""
        for pane in self.panes:
            pane.settings = pane.model = None
        self.run()

    def compare(self, comparing: bool) -> None:
        """Show or hide the second pane. At first it has the paper's recipe, so that there is something to compare."""
        first, second = self.panes
        self.comparing = comparing
        if comparing and second.settings is None and second.model is None and first.settings is None:
            second.settings = as_in_the_paper(self._session.prelabeller.settings)
        second.setVisible(comparing)
        second.set_picture(first.picture if comparing else None)
        second.clear()
        self.activate(second if comparing else first)
        self.run()

    def activate(self, pane: Pane) -> None:
        if pane is not self.active:
            self.active = pane
            self.turning.forget()
            self._show_controls()
            self.changed.emit()

    def try_settings(self, settings: Settings | None) -> None:
        """None goes back to the folder's own."""
        self.active.settings = settings
        self.turning.forget()
        self.run()

    def apply(self) -> None:
        """Make the active pane's settings the folder's own."""
        settings, before = self.settings, self._session.prelabeller.settings
        for pane in self.shown:  # The other side of a comparison keeps what it shows.
            pane.settings = None if pane is self.active else pane.settings or before
        self._session.prelabeller.apply_settings(settings)
        self._session.notify("This folder now predicts with these settings. Labels have not changed.")

    def use_as_standard(self) -> None:
        """Try the selected confirmed face as the symmetry method's standard face."""
        picture, face, symmetry = self._session.navigation.picture, self._session.selection.face, self.settings.symmetry
        if not (picture and picture.complete and face and face.confirmed):
            return

        def measure() -> SymmetrySettings:
            from faceloupe.core.detection.symmetry.standard import measure_standard

            return measure_standard(picture.grey, face.points, symmetry)

        def take(measured: SymmetrySettings) -> None:
            self.try_settings(
                replace(self.settings, symmetry=replace(self.settings.symmetry, standard=measured.standard))
            )
            self._session.notify("This face is now the standard face. Apply the settings to keep it.")

        self._request(measure, take)

    def _pick_model(self, name: str) -> None:
        path = None
        if name == OTHER_MODEL:
            start = self._session.store.directory if self._session.store else Path.home()
            chosen = QFileDialog.getOpenFileName(self._view, "Try a model", str(start), "Models (*.npz)")[0]
            path = Path(chosen) if chosen else None
        if path or name == DEFAULT_MODEL:
            self._request(lambda: _load(path), lambda model: self._try_model(path.name if path else name, model))
        elif name != OTHER_MODEL:
            self._try_model(name, self._models.get(name))
        self._show_controls()

    def _try_model(self, name: str, model: "Model | None") -> None:
        if model:
            self._models[name] = model
        self.active.model = (name, model) if model else None
        self.run()

    def _request(self, work: Callable[[], object], done: Callable[..., None]) -> None:
        self._worker.request(work, done, lambda error: self._session.notify(describe(error)))

    def _finished(self) -> None:
        experiment, study = self.active.experiment, self.active.study
        if experiment and study and study.traced.symmetry and experiment.settings == self.settings:
            self.turning.record(experiment.turn, experiment.scale, study.traced.symmetry.pose)
        self.changed.emit()

    def _show_controls(self) -> None:
        session = self._session
        self.controls.show_settings(
            self.settings, session.prelabeller.settings, self.active.model[0] if self.active.model else FOLDER_MODEL
        )
        self.controls.standard.setEnabled(bool(session.selection.face and session.selection.face.confirmed))
        for letter, pane in zip("AB", self.panes, strict=True):
            phrases = differences(pane.settings or session.prelabeller.settings, session.prelabeller.settings)
            phrases += [f"model: {pane.model[0]}"] if pane.model else []
            tag = f"{letter}  ·  {', '.join(phrases) or 'as the folder has it'}" if self.comparing else ""
            pane.set_tag(tag, active=pane is self.active)


def _load(path: Path | None) -> "Model":
    from faceloupe.core.detection.model import Model, default_model

    return Model.load(path) if path else default_model()
