"""The Inspect view, which wires its parts together."""

from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from faceloupe.gui.layers.controls.panel import LayersPanel
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.controls.strip import StageStrip
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.drawing import Drawing
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.session import Context
from faceloupe.gui.views.inspect.controller import InspectController
from faceloupe.gui.views.inspect.explorer.panel import Explorer
from faceloupe.gui.views.inspect.layout import HeaderBar, TabbedColumn, scrolling
from faceloupe.gui.views.inspect.pane import Pane
from faceloupe.gui.views.inspect.picker import FacePicker
from faceloupe.gui.views.inspect.stage_column import CAPTION_WIDTH, StageColumn
from faceloupe.gui.views.inspect.why_panel import WhyPanel
from faceloupe.gui.views.timeline.bar import Timeline
from faceloupe.gui.widgets.common import EmptyState, column, container, row

_LEFT_WIDTH = CAPTION_WIDTH + 28
_RIGHT_WIDTH = 312
_SMALL_MOVE = 0.15  # of a view rectangle's longer side


class InspectView(QWidget):
    """The stage's caption at the left, the image in the middle, controls at the right and the stages below."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._session = context.session
        self._picture = context.session.navigation.picture
        self._wants_whole_image = False  # whatever the stage
        self._face_is_new = True  # until the view has zoomed to it
        self.selection = LayerSelection(self, ["candidates"])
        self.controller = InspectController(self, context, self.selection)
        self.header = HeaderBar(context)
        self.stage = StageColumn(self.selection)
        self.strip = StageStrip(self.selection)
        self.layers = LayersPanel(self.selection)
        self.explorer = Explorer()
        self.picker = FacePicker(context.session, self.controller)
        self.why = WhyPanel(self.selection, context.actions)
        self.empty = EmptyState()
        self._lay_out()
        self._connect_signals()

    @property
    def experiment(self) -> Experiment | None:
        """What the active pane shows, for Present and for figures."""
        return self.controller.active.experiment

    @property
    def exploring(self) -> bool:
        """Whether the cascade explorer is shown."""
        return self.side.tabs["Cascade"].isChecked()

    def show_stage(self, name: str) -> None:
        """Show one stage alone."""
        if self.exploring:
            self.show_tab("Why")
        self.selection.show_alone(name)
        self.strip.reveal(name)
        if self._zoom_follows_stage:
            self.zoom_to_stage()

    def step_stage(self, by: int) -> None:
        """Go to the next or the previous stage that ran."""
        drawings = self.selection.drawings
        names = drawings.order if drawings else list(LAYERS)
        index = names.index(self.selection.latest) if self.selection.latest in names else -1
        for _ in names:
            index = (index + by) % len(names)
            if drawings and drawings.drawing(names[index]):
                break
        self.show_stage(names[index])

    def show_first_wrong(self) -> None:
        """Go to the stage that dropped the face or misplaced its points."""
        drawings = self.selection.drawings
        name = drawings.diagnosis.stage if drawings else None
        if name:
            self.show_stage(name)

    def show_tab(self, name: str) -> None:
        """Show one of the tabs at the right."""
        self.side.show_page(name)
        self.setFocus()
        self._captions.setCurrentIndex(1 if self.exploring else 0)
        self._update_overlays()

    def hide_overlays(self, hidden: bool) -> None:
        """Follow the action that hides the layers, which holds the state."""
        self._update_overlays()

    def fit(self) -> None:
        """Show the whole image, and go on doing so for each stage."""
        self.controller.active.fit()
        self._wants_whole_image = True

    def zoom_to_stage(self) -> None:
        """Show what the stage works on, and go on doing so for each stage."""
        self._wants_whole_image = False
        pane = self.controller.panes[0]
        if pane.drawings is None:
            return
        drawing = self._explorer_drawing() or self._stage_drawing(pane.drawings)
        view_rect = drawing.view_rect if drawing else pane.drawings.traced.whole_image
        pane.zoom_to(view_rect.span, margin=0.03)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_session()

    def _lay_out(self) -> None:
        controls = self.controller.controls
        pages = {
            "Why": scrolling(self.why),
            "Settings": container("", column(scrolling(controls), controls.footer, spacing=0)),
            "Input": scrolling(self.controller.input_panel),
            "Layers": scrolling(self.layers),
            "Cascade": scrolling(self.explorer),
        }
        self.side = TabbedColumn(pages)
        self.side.setFixedWidth(_RIGHT_WIDTH)
        self._captions = QStackedWidget()
        self._captions.addWidget(scrolling(self.stage))
        self._captions.addWidget(scrolling(self.explorer.details))
        left = container("panel", column(self._captions))
        left.setFixedWidth(_LEFT_WIDTH)
        self.controller.panes[1].hide()
        self.figure = container("", row(left, *self.controller.panes, spacing=1))  # what "Save the view" saves
        self._content = container("", column(row(self.figure, self.side, spacing=1), self.strip, spacing=1))
        self._body = QStackedWidget()
        self._body.addWidget(self._content)
        self._body.addWidget(self.empty)
        self.timeline = Timeline(self._context, editing=False)
        self.setLayout(column(self.header, self._body, self.timeline, spacing=0))

    def _connect_signals(self) -> None:
        self.side.picked.connect(self.show_tab)
        self.selection.picked.connect(self.show_stage)
        self.selection.changed.connect(self._update_overlays)
        self.selection.overview_changed.connect(self._show_diagnosis)
        self.explorer.changed.connect(self._update_overlays)
        self.controller.changed.connect(self._follow_active_pane)
        for pane in self.controller.panes:
            pane.clicked.connect(partial(self._click, pane))
            pane.hovered.connect(partial(self._hover, pane))
            pane.overview_ready.connect(partial(self._show_overview, pane))
        self.picker.picked.connect(self._follow_pick)
        session = self._session
        session.folder_changed.connect(self.controller.start_afresh)
        session.folder_changed.connect(self._follow_session)
        session.selection.changed.connect(self._change_face)
        session.selection.faces_changed.connect(self._follow_session)
        session.navigation.picture_changed.connect(self._follow_session)
        session.prelabeller.model_changed.connect(self._follow_session)

    @property
    def _zoom_follows_stage(self) -> bool:
        """Whether the view goes to each stage's rectangle. A pan or a zoom of the person's own ends that."""
        return not self._wants_whole_image and (self._face_is_new or self.controller.panes[0].is_fitted)

    def _explorer_drawing(self) -> Drawing | None:
        return self.explorer.drawing if self.exploring else None

    def _stage_drawing(self, drawings: DrawingCache | None) -> Drawing | None:
        name = self.selection.latest
        return drawings.drawing(name) if drawings and name else None

    def _follow_session(self) -> None:
        picture = self._session.navigation.picture
        if picture is not self._picture:
            self._picture = picture
            for pane in self.controller.panes:
                pane.clear()
            self.selection.set_drawings(None)
            self._forget_face()
        if not self.isVisible():
            return
        for pane in self.controller.shown:
            if pane.drawings is None:
                pane.set_picture(picture)
        self.header.show_position(at_spot=self.controller.spot is not None)
        self._show_content_or_why_not()
        if self.selection.drawings is None and picture:
            self.header.show_diagnosis("Running the stages…", "muted")
        self.controller.run()

    def _show_content_or_why_not(self) -> None:
        navigation = self._session.navigation
        if navigation.problem:
            self.empty.say("image-broken-variant", "This image cannot be read", navigation.problem)
        elif navigation.file is None:
            self.empty.say(
                "magnify-scan",
                "Nothing to inspect yet",
                "Open a folder of photographs to see what each stage of the pipeline makes of them.",
                [("Open the samples", self._context.actions["samples"].trigger)],
            )
        is_empty = navigation.problem or navigation.file is None
        self._body.setCurrentWidget(self.empty if is_empty else self._content)

    def _change_face(self) -> None:
        self._forget_face()
        self._follow_session()

    def _follow_pick(self) -> None:
        self._face_is_new = self.controller.panes[0].is_fitted  # A view that was zoomed to find the face stays.
        self.show_tab("Why")
        self._follow_session()

    def _forget_face(self) -> None:
        self._face_is_new = True
        self.controller.spot = None
        self.explorer.clear()
        self.controller.input_panel.clear_plots()

    def _follow_active_pane(self) -> None:
        pane = self.controller.active
        before = self.selection.drawings
        self.selection.set_drawings(pane.drawings)
        if pane.drawings and pane.experiment:
            if self.explorer.point is not None and pane.drawings is not before:
                self._explore(pane, self.explorer.point)
            # The view holds still while the input is turned or scaled, or the change could not be seen.
            hold_still = self.exploring or pane.experiment.turn or pane.experiment.scale != 1
            moved = not hold_still and self._stage_has_moved(before)
            if self._zoom_follows_stage and (self._face_is_new or moved):
                self.zoom_to_stage()
            self._face_is_new = False
        self._update_overlays()

    def _stage_has_moved(self, before: DrawingCache | None) -> bool:
        """Whether the stage's rectangle is far from where it was. Following small moves would make the picture jump."""
        old = self._stage_drawing(before)
        new = self._stage_drawing(self.selection.drawings)
        if old is None or new is None:
            return True
        move = np.abs(old.view_rect.span - new.view_rect.span).max()
        return bool(move >= _SMALL_MOVE * old.view_rect.extent.max())

    def _update_overlays(self) -> None:
        hidden = self._context.actions["hide_layers"].isChecked()
        explored = self._explorer_drawing()
        for pane in self.controller.shown:
            if pane.drawings is None or hidden:
                pane.show_overlay(Overlay())
            elif explored and pane is self.controller.active:
                pane.show_overlay(Overlay.of(explored))
            else:
                pane.show_overlay(pane.drawings.overlay(self.selection.shown))
            pane.hover_again()

    def _explore(self, pane: Pane, point: np.ndarray) -> None:
        if pane.drawings and pane.experiment and pane.experiment.model:
            self.explorer.explore(pane.drawings.traced, pane.experiment.model, point)

    def _click(self, pane: Pane, x: float, y: float) -> None:
        if pane is not self.controller.active:
            self.controller.activate(pane)
        elif self.exploring or not self.picker.pick(np.array([x, y])):
            self._explore(pane, np.array([x, y]))
            self.show_tab("Cascade")

    def _hover(self, pane: Pane, x: float, y: float) -> None:
        self._context.readout.setText(pane.values_at(x, y))

    def _show_overview(self, pane: Pane, drawings: DrawingCache) -> None:
        if pane is self.controller.active:
            self.selection.set_overview(drawings)

    def _show_diagnosis(self) -> None:
        overview = self.selection.overview
        text, role, _ = overview.diagnosis if overview else ("", "muted", None)
        self.header.show_diagnosis(text, role)
