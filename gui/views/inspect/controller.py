"""What the Inspect view is trying: one or two panes, their settings and models, and the input that they share."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from faceloupe.core.base.errors import describe
from faceloupe.core.detection.settings import Settings
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.project.model_history import load_model
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.experiment import Experiment, selected_subject
from faceloupe.gui.session import Context
from faceloupe.gui.session.trials import Trial
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.views.inspect.input_panel import InputPanel
from faceloupe.gui.views.inspect.pane import NamedModel, Pane
from faceloupe.gui.views.inspect.settings_panel import (
    DEFAULT_MODEL,
    FOLDER_MODEL,
    OTHER_MODEL,
    SettingsPanel,
    as_in_the_paper,
    differences,
)

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


class InspectController(QObject):
    """Runs the panes' experiments as the controls are edited.

    The controls edit the active pane. Only `apply` changes anything in the folder.
    """

    changed = Signal()  # a pane has new drawings, or another pane is the active one

    def __init__(self, view: QWidget, context: Context, selection: LayerSelection) -> None:
        super().__init__(view)
        self._view = view
        self._session = context.session
        self._trials = context.trials
        self._worker = Worker(self)
        self._loaded_models: dict[str, NamedModel] = {}
        self.panes = Pane(selection), Pane(selection)
        self.active = self.panes[0]
        self.comparing = False
        self.spot: np.ndarray | None = None  # a clicked place that is explained in place of the selected face
        self.from_label = False
        self.panes[0].link(self.panes[1])
        for pane in self.panes:
            pane.finished.connect(self._follow_result)
            pane.failed.connect(self._session.notify)
        self.input_panel = InputPanel()
        self.input_panel.changed.connect(self.run)
        self.controls = SettingsPanel()
        self.controls.edited.connect(self.try_settings)
        self.controls.model_picked.connect(self._pick_model)
        self.controls.apply.clicked.connect(self.apply)
        self.controls.standard.clicked.connect(self.use_as_standard)

    @property
    def settings(self) -> Settings:
        """The settings of the active pane."""
        return self.active.settings or self._folder_settings

    @property
    def shown(self) -> tuple[Pane, ...]:
        """The panes that are in sight."""
        return self.panes if self.comparing else self.panes[:1]

    def run(self) -> None:
        """Bring the panes that are shown up to date."""
        self._show_controls()
        picture = self._session.navigation.picture
        model = self._session.prelabeller.model
        if not (self._view.isVisible() and picture and picture.complete and model):
            return
        if model.scheme.ids != self._session.scheme.ids:  # The model for a new scheme is on its way.
            return
        experiment = Experiment(
            picture=picture,
            model=model,
            settings=self._folder_settings,
            subject=selected_subject(self._session, spot=self.spot),
            from_label=self.from_label,
            turn=self.input_panel.turn.value,
            scale=2**self.input_panel.octaves.value,
        )
        for pane in self.shown:
            pane.run(experiment, model.scheme)

    def run_from_label(self, from_label: bool) -> None:
        """Start the stages after the finder from the label, or again from what the finder gave."""
        self.from_label = from_label
        self.run()

    def start_afresh(self) -> None:
        """Drop what was being tried, as when another folder opens."""
        for pane in self.panes:
            pane.settings = None
            pane.tried_model = None
        self.run()

    def compare(self, comparing: bool) -> None:
        """Show or hide the second pane. At first it has the paper's preset, so that there is something to compare."""
        first, second = self.panes
        self.comparing = comparing
        nothing_tried = not (first.settings or second.settings or second.tried_model)
        if comparing and nothing_tried:
            second.settings = as_in_the_paper(self._folder_settings)
        second.setVisible(comparing)
        second.set_picture(first.picture if comparing else None)
        second.clear()
        self.activate(second if comparing else first)
        self.run()

    def activate(self, pane: Pane) -> None:
        """Make a pane the one that the controls edit."""
        if pane is not self.active:
            self.active = pane
            self.input_panel.clear_plots()
            self._show_controls()
            self.changed.emit()

    def try_settings(self, settings: Settings | None) -> None:
        """Run the active pane with these settings. None goes back to the folder's own."""
        self.active.settings = settings
        self.input_panel.clear_plots()
        self.run()

    def apply(self) -> None:
        """Make the active pane's settings the folder's own."""
        settings = self.settings
        for pane in self.shown:  # The other side of a comparison keeps what it shows.
            pane.settings = pane.settings or self._folder_settings
        self.active.settings = None
        self._session.prelabeller.apply_settings(settings)
        self._session.notify("This folder now predicts with these settings. Labels have not changed.")

    def use_as_standard(self) -> None:
        """Try the selected confirmed face as the symmetry method's standard face."""
        picture = self._session.navigation.picture
        face = self._session.selection.face
        if not (picture and picture.complete and face and face.confirmed):
            return
        points = self._session.scheme.to_five(face.points)
        symmetry = self.settings.symmetry

        def measure() -> SymmetrySettings:
            from faceloupe.core.detection.symmetry.standard import measure_standard

            return measure_standard(picture.grey, points, symmetry)

        self._worker.request(measure, self._try_standard, self._report_failure)

    @property
    def _folder_settings(self) -> Settings:
        return self._session.prelabeller.settings

    def _try_standard(self, measured: SymmetrySettings) -> None:
        symmetry = replace(self.settings.symmetry, standard=measured.standard)
        self.try_settings(replace(self.settings, symmetry=symmetry))
        self._session.notify("This face is now the standard face. Apply the settings to keep it.")

    def _pick_model(self, name: str) -> None:
        if name == OTHER_MODEL:
            path = self._ask_for_model()
            if path:
                self._load_model(path.name, path)
        elif name == DEFAULT_MODEL:
            self._load_model(name, None)
        else:
            self._try_model(name)
        self._show_controls()

    def _ask_for_model(self) -> Path | None:
        store = self._session.store
        start = store.directory if store else Path.home()
        chosen, _ = QFileDialog.getOpenFileName(self._view, "Try a model", str(start), "Models (*.npz *.onnx)")
        return Path(chosen) if chosen else None

    def _load_model(self, name: str, path: Path | None) -> None:
        def loaded(model: "Model") -> None:
            self._loaded_models[name] = NamedModel(name, model)
            self._try_model(name)

        scheme = self._session.scheme
        self._worker.request(lambda: load_model(path).for_scheme(scheme), loaded, self._report_failure)

    def _try_model(self, name: str) -> None:
        """Run the active pane with a loaded model, or under any other name with the folder's own."""
        self.active.tried_model = self._loaded_models.get(name)
        self.run()

    def _report_failure(self, error: Exception) -> None:
        self._session.notify(describe(error))

    def _follow_result(self) -> None:
        experiment = self.active.experiment
        drawings = self.active.drawings
        if drawings:
            self.controls.show_finder(drawings.traced.trace)
        symmetry = drawings.traced.symmetry if drawings else None
        if experiment and symmetry and experiment.settings == self.settings:
            self.input_panel.plot(experiment.turn, experiment.scale, symmetry.pose)
        self.changed.emit()

    def _show_controls(self) -> None:
        tried = self.active.tried_model
        model_name = tried.name if tried else FOLDER_MODEL
        self.controls.show_settings(self.settings, self._folder_settings, model_name)
        face = self._session.selection.face
        self.controls.standard.setEnabled(bool(face and face.confirmed))
        for letter, pane in zip("AB", self.panes, strict=True):
            tag = f"{letter}  ·  {self._what_is_tried(pane) or 'as the folder has it'}" if self.comparing else ""
            pane.set_tag(tag, active=pane is self.active)
        active_first = sorted(self.shown, key=lambda pane: pane is not self.active)
        trying = [pane for pane in active_first if self._what_is_tried(pane)]
        self._trials.set_current(tuple(map(self._trial_of, trying)))

    def _trial_of(self, pane: Pane) -> Trial:
        model = pane.tried_model.model if pane.tried_model else None
        return Trial(self._what_is_tried(pane), pane.settings or self._folder_settings, model)

    def _what_is_tried(self, pane: Pane) -> str:
        phrases = differences(pane.settings, self._folder_settings) if pane.settings else []
        if pane.tried_model:
            phrases.append(f"model: {pane.tried_model.name}")
        return ", ".join(phrases)
