"""The Inspect view, which wires its parts together."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QScrollArea, QSizePolicy, QStackedWidget, QToolButton, QWidget

from faceloupe.gui.layers.controls.panel import LayersPanel
from faceloupe.gui.layers.controls.selection import LayerSelection
from faceloupe.gui.layers.controls.strip import StageStrip
from faceloupe.gui.layers.drawing_cache import DrawingCache
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.stages import LAYERS
from faceloupe.gui.session import Context
from faceloupe.gui.views.inspect import card
from faceloupe.gui.views.inspect.controller import InspectController
from faceloupe.gui.views.inspect.explorer import Explorer
from faceloupe.gui.views.inspect.pane import Pane
from faceloupe.gui.widgets.common import ElidedLabel, EmptyState, column, frame, label, plain_tip, row, set_role

_RIGHT_WIDTH = 288


class InspectView(QWidget):
    """The stage's caption at the left, the image in the middle, controls at the right and the stages below."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context, self._session = context, context.session
        self.selection = LayerSelection(self, ["pca"])
        self.controller = InspectController(self, context.session, self.selection)
        self.stage, self.strip = card.StageColumn(self.selection), StageStrip(self.selection)
        self.layers, self.explorer = LayersPanel(self.selection), Explorer()
        self.place, self.diagnosis = ElidedLabel("strong", Qt.TextElideMode.ElideMiddle), ElidedLabel()
        self.empty, self.face_count, self._faces = EmptyState(), label(), QWidget()
        self.tabs: dict[str, QToolButton] = {}
        self._pages, self._captions, self._body = QStackedWidget(), QStackedWidget(), QStackedWidget()
        self._whole = False  # whether the person asked for the whole image, whatever the stage
        self._arriving = True  # at a face that has not been framed yet
        self._picture = self._session.navigation.picture
        self._lay_out()

        session = self._session
        self.selection.picked.connect(self.show_stage)
        self.selection.changed.connect(self._draw)
        self.selection.overviewed.connect(self._diagnose)
        self.explorer.changed.connect(self._draw)
        self.controller.changed.connect(self._take_study)
        for pane in self.controller.panes:
            pane.clicked.connect(partial(self._click, pane))
            pane.hovered.connect(partial(self._hover, pane))
            pane.overviewed.connect(partial(self._take_overview, pane))
        session.folder_changed.connect(self.controller.start_afresh)
        session.selection.changed.connect(self._change_face)
        for signal in (
            session.folder_changed,
            session.navigation.picture_changed,
            session.selection.faces_changed,
            session.prelabeller.model_changed,
        ):
            signal.connect(self._follow_session)

    @property
    def experiment(self) -> Experiment | None:
        """What the active pane shows, for Present and for figures."""
        return self.controller.active.experiment

    @property
    def exploring(self) -> bool:
        return self.tabs["Cascade"].isChecked()

    @property
    def _following(self) -> bool:
        """Whether the view goes to each stage's shot. A pan or a zoom of the person's own ends that."""
        return not self._whole and (self._arriving or self.controller.panes[0].framed)

    def show_stage(self, name: str) -> None:
        """Show one stage alone."""
        if self.exploring:
            self.show_tab("Settings")
        self.selection.show_only([name])
        self.strip.reveal(name)
        if self._following:
            self.zoom_to_stage()

    def step_stage(self, by: int) -> None:
        """Go to the next or the previous stage that ran."""
        names, study = list(LAYERS), self.selection.drawings
        index = names.index(self.selection.on[-1]) if self.selection.on else -1
        ahead = (names[(index + by * step) % len(names)] for step in range(1, len(names) + 1))
        self.show_stage(next((name for name in ahead if study and study.drawing(name)), names[index]))

    def show_first_wrong(self) -> None:
        if self.selection.drawings and (name := self.selection.drawings.first_wrong()):
            self.show_stage(name)

    def show_tab(self, name: str) -> None:
        self.tabs[name].setChecked(True)
        self.setFocus()
        self._pages.setCurrentIndex(list(self.tabs).index(name))
        self._captions.setCurrentIndex(int(self.exploring))
        self._draw()

    def hide_overlays(self, hidden: bool) -> None:
        self._draw()

    def fit(self) -> None:
        self.controller.active.fit()
        self._whole = True

    def zoom_to_stage(self) -> None:
        """Frame what the stage works on, and go on doing so for each stage."""
        study = self.controller.panes[0].study
        drawing = study.drawing(self.selection.on[-1]) if study and self.selection.on else None
        if self.exploring and self.explorer.drawing:
            drawing = self.explorer.drawing
        if study:
            self.controller.panes[0].frame(
                (drawing.view_rect if drawing else study.traced.whole_image).span, margin=0.03
            )
        self._whole = False

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_session()

    def _lay_out(self) -> None:
        commands, group = self._context.actions, QButtonGroup(self)
        settings = frame("", column(_scrolling(self.controller.controls), self.controller.controls.footer, spacing=0))
        for name, page in {
            "Settings": settings,
            "Input": _scrolling(self.controller.turning),
            "Layers": _scrolling(self.layers),
            "Cascade": _scrolling(self.explorer),
        }.items():
            tab = self.tabs[name] = QToolButton()
            tab.setText(name)
            tab.setCheckable(True)
            tab.setChecked(len(self.tabs) == 1)
            tab.setProperty("role", "tab")
            tab.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            group.addButton(tab)
            self._pages.addWidget(page)
        group.buttonClicked.connect(lambda tab: self.show_tab(tab.text()))
        right = frame(
            "panel", column(row(*self.tabs.values(), None, margins=(8, 8, 8, 0), spacing=2), self._pages, spacing=0)
        )
        right.setFixedWidth(_RIGHT_WIDTH + 24)
        for caption in (self.stage, self.explorer.details):
            self._captions.addWidget(_scrolling(caption))
        left = frame("panel", column(self._captions))
        left.setFixedWidth(card.WIDTH + 28)
        self.controller.panes[1].hide()
        self.figure = frame("", row(left, *self.controller.panes, spacing=1))  # what "Save the view" saves
        self._body.addWidget(frame("", column(row(self.figure, right, spacing=1), self.strip, spacing=1)))
        self._body.addWidget(self.empty)
        self.place.setFixedWidth(card.WIDTH - 46)
        self.place.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        moves = row(commands.button("previous"), commands.button("next"), spacing=1)
        self._faces.setLayout(row(commands.button("previous_face"), self.face_count, commands.button("next_face")))
        bar = row(
            moves, self.place, self.diagnosis, self._faces, commands.toolbar("Inspect"), margins=(8, 4, 8, 4), spacing=8
        )
        bar.setStretch(2, 1)
        self.setLayout(column(frame("bar", bar), self._body, spacing=0))

    def _follow_session(self) -> None:
        session = self._session
        if session.navigation.picture is not self._picture:
            self._picture = session.navigation.picture
            for pane in self.controller.panes:
                pane.clear()
            self.selection.set_study(None)
            self._forget_face()
        if not self.isVisible():
            return
        for pane in self.controller.shown:
            if pane.study is None:
                pane.set_picture(session.navigation.picture)
        self.place.setText(session.navigation.file or "")
        self.face_count.setText(f"Face {session.selection.face_index + 1} of {len(session.selection.faces)}")
        self._faces.setVisible(len(session.selection.faces) > 1)
        if session.navigation.problem:
            self.empty.say("image-broken-variant", "This image cannot be read", session.navigation.problem)
        elif session.navigation.file is None:
            text = "Open a folder of photographs to see what each stage of the pipeline makes of them."
            self.empty.say(
                "magnify-scan",
                "Nothing to inspect yet",
                text,
                [("Open the samples", self._context.actions["samples"].trigger)],
            )
        self._body.setCurrentIndex(int(bool(session.navigation.problem) or session.navigation.file is None))
        if self.selection.drawings is None and session.navigation.picture:
            self._say("Running the stages…", "muted")
        self.controller.run()

    def _change_face(self) -> None:
        self._forget_face()
        self._follow_session()

    def _forget_face(self) -> None:
        self._arriving = True
        self.explorer.clear()
        self.controller.turning.forget()

    def _take_study(self) -> None:
        pane, before = self.controller.active, self.selection.drawings
        self.selection.set_study(pane.study)
        if pane.study and pane.experiment and pane.experiment.model:
            if self.explorer.point is not None and pane.study is not before:
                self.explorer.explore(pane.study.traced, pane.experiment.model, self.explorer.point)
            # The view holds still while the input is turned or scaled, or the change could not be seen.
            still = self.exploring or pane.experiment.turn or pane.experiment.scale != 1
            if self._following and (self._arriving or not (still or self._shot_is_kept(before))):
                self.zoom_to_stage()
            self._arriving = False
        self._draw()

    def _shot_is_kept(self, before: DrawingCache | None) -> bool:
        """Whether the stage's shot is near enough what it was for the picture not to jump under a moving slider."""
        name, study = next(reversed(self.selection.on), None), self.selection.drawings
        old, new = (each.drawing(name) if each and name else None for each in (before, study))
        return bool(
            old and new and np.abs(old.view_rect.span - new.view_rect.span).max() < 0.15 * old.view_rect.extent.max()
        )

    def _say(self, text: str, tone: str) -> None:
        self.diagnosis.setText(text)
        self.diagnosis.setToolTip(plain_tip(text))
        set_role(self.diagnosis, tone)

    def _draw(self) -> None:
        for pane in self.controller.shown:
            if pane.study is None or self._context.actions["hide_layers"].isChecked():
                pane.show_overlay(Overlay())
            elif self.exploring and pane is self.controller.active and self.explorer.drawing:
                pane.show_overlay(Overlay([(self.explorer.drawing, 1.0)]))
            else:
                pane.show_overlay(pane.study.overlay(self.selection.shown))
            pane.hover_again()

    def _click(self, pane: Pane, x: float, y: float) -> None:
        if pane is not self.controller.active:
            self.controller.activate(pane)
        elif pane.study and pane.experiment and pane.experiment.model:
            self.explorer.explore(pane.study.traced, pane.experiment.model, np.array([x, y]))
            self.show_tab("Cascade")

    def _hover(self, pane: Pane, x: float, y: float) -> None:
        picture, parts = pane.picture, []
        if picture and picture.complete and -0.5 <= x < picture.size[0] - 0.5 and -0.5 <= y < picture.size[1] - 0.5:
            parts = [f"{x:.1f}, {y:.1f}", f"grey {picture.grey[round(y), round(x)]}"]
        self._context.readout.setText("  ·  ".join(filter(None, [*parts, pane.overlay.values_at(x, y)])))

    def _take_overview(self, pane: Pane, study: DrawingCache) -> None:
        if pane is self.controller.active:
            self.selection.set_overview(study)

    def _diagnose(self) -> None:
        self._say(*self.selection.overview.diagnosis() if self.selection.overview else ("", "muted"))


def _scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setWidget(frame("panel", column(content, None, margins=(12, 10, 12, 10), spacing=0)))
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setBackgroundRole(area.palette().ColorRole.Base)
    area.setAutoFillBackground(True)
    return area
