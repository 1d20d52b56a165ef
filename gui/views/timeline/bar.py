"""The timeline as a whole: the controls over the lanes. It shows itself only while the picture is a video's frame."""

from functools import partial
from itertools import islice

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QFrame, QMenu

from faceloupe.core.tracking import edits
from faceloupe.gui.session import Context
from faceloupe.gui.views.timeline.actions import INSPECT
from faceloupe.gui.views.timeline.lanes import Lanes
from faceloupe.gui.widgets import theme
from faceloupe.gui.widgets.common import ElidedLabel, button, column, container, label, plain_tip, row, set_role

_SPEEDS = {"¼×": 0.25, "½×": 0.5, "1×": 1.0, "2×": 2.0}
_MOST_OFFERED = 12  # tracks to join


class Timeline(QFrame):
    """Plays, steps and scrubs. With `editing`, it also shows the tracks and the buttons that change them."""

    def __init__(self, context: Context, *, editing: bool) -> None:
        super().__init__()
        self._actions = actions = context.actions
        self._footage = context.session.footage
        self._playback = playback = context.session.playback
        self.setProperty("role", "panel")
        self.lanes = Lanes(context.session, with_tracks=editing)
        self.position = label()
        self.status = ElidedLabel("muted")
        self.confirm = button("", playback.confirm_range)
        self.confirm.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._speed = QComboBox()
        self._speed.addItems(list(_SPEEDS))
        self._speed.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._speed.setToolTip("Speed")
        self._speed.textActivated.connect(lambda text: setattr(playback, "speed", _SPEEDS[text]))
        self._views = context.views
        self._had_track = playback.has_track()
        self._shows_pause: bool | None = None

        prefix = "" if editing else INSPECT
        self._play = actions[f"{prefix}play"]
        transport = row(
            *(actions.button(prefix + name) for name in ("previous_frame", "play", "next_frame")), spacing=0
        )
        controls = row(transport, self._speed, self.position, self.status, margins=(6, 3, 8, 1), spacing=8)
        controls.setStretchFactor(self.status, 1)
        if editing:
            controls.addWidget(actions.button("steady", with_text=True))
            names = ("split_track", "join_track", "delete_track")
            controls.addLayout(row(*map(actions.button, names), spacing=0))
            controls.addWidget(self.confirm)
            self.lanes.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
            self.lanes.customContextMenuRequested.connect(self._offer_menu)
        rule = container("rule")
        rule.setFixedHeight(1)
        self.setLayout(column(rule, controls, self.lanes, spacing=0))
        playback.changed.connect(self._refresh)
        context.session.navigation.image_changed.connect(self._refresh)
        if not playback.has_video():
            self.hide()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._playback.play(False)

    def _refresh(self) -> None:
        playback = self._playback
        if self.parent():
            self.setVisible(playback.has_video())
        if not self.isVisible():
            return
        if self._shows_pause != playback.playing:
            self._shows_pause = playback.playing
            self._play.setIcon(theme.icon("pause" if playback.playing else "play"))
        if self._had_track != playback.has_track():
            self._had_track = playback.has_track()
            self._actions.refresh(self._views.current_name)
        self._speed.setCurrentIndex(list(_SPEEDS.values()).index(playback.speed))
        self._show_position()
        self._show_status()
        frames = playback.range
        self.confirm.setText(f"Confirm {frames[0]:,}–{frames[-1]:,}" if frames else "Confirm track")
        self.confirm.setEnabled(playback.has_track())
        self.confirm.setToolTip(self._actions["confirm_range"].toolTip())

    def _show_position(self) -> None:
        length = self._footage.length
        text = f"Frame {self._playback.frame:,}"
        if length:
            last = f"{length.frames - 1:,}"
            text += f" / {last}"
            # As wide as it can get, so that nothing beside it moves during play.
            self.position.setFixedWidth(self.fontMetrics().horizontalAdvance(f"Frame {last} / {last}") + 10)
        self.position.setText(text)

    def _show_status(self) -> None:
        footage = self._footage
        share = footage.share_tracked
        problem = footage.problem[:1].upper() + footage.problem[1:]
        self.status.setText(problem if share is None else f"Tracking {share:.0%}")
        self.status.setToolTip(plain_tip(problem) if problem else "")
        set_role(self.status, "warning" if share is None else "muted")

    def _offer_menu(self, position: QPoint) -> None:
        playback = self._playback
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([self._actions[name] for name in ("range_start", "range_end", "range_clear", "confirm_range")])
        menu.addSeparator()
        menu.addAction(self._actions["split_track"])
        joining = menu.addMenu("Join the track to")
        if self._footage.clip and playback.track is not None:
            for other in islice(edits.joinable(self._footage.clip, playback.track), _MOST_OFFERED):
                joining.addAction(f"Track {other}", partial(playback.join, other))
        joining.setEnabled(not joining.isEmpty())
        menu.addAction(self._actions["delete_track"])
        menu.popup(self.lanes.viewport().mapToGlobal(position))
