"""Holding a tracked face still on screen while the video moves round it."""

from collections.abc import Callable

import numpy as np

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.canvas.view import Canvas


class Steadier:
    """Moves and zooms a canvas from frame to frame as the chosen track's face does.

    `zoom` is called with True to show the selected face, and with False to show the whole frame.
    """

    def __init__(self, context: Context, canvas: Canvas, zoom: Callable[[bool], object]) -> None:
        self._session = context.session
        self._switches = context.actions["steady"], context.actions["follow_face"]
        self._zoom = zoom
        self._canvas = canvas
        self._has_shown_face = False  # of this video
        self._last_pose: tuple[complex, float] | None = None
        self._is_new_video = True
        context.session.playback.steadied.connect(zoom)
        context.session.footage.opened.connect(self._forget_video)

    def follow(self) -> bool:
        """Put the chosen face where the last one was on screen. Returns False if the picture is no frame."""
        session = self._session
        frame = session.navigation.frame
        if frame is None:
            return False
        face = session.selection.face
        clip = session.footage.clip
        is_chosen = face is not None and session.playback.track in (None, face.track)
        pose = clip.pose(frame, face.track) if clip and face and face.track is not None and is_chosen else None
        is_on = any(switch.isChecked() for switch in self._switches)
        if self._is_new_video or (is_on and face and not self._has_shown_face):
            self._zoom(is_on)
        elif is_on and pose and self._last_pose and pose != self._last_pose:
            (centre, size), (last_centre, last_size) = pose, self._last_pose
            middle = centre + (complex(*self._canvas.centre) - last_centre) * size / last_size
            self._canvas.look_at(np.array([middle.real, middle.imag]), self._canvas.zoom * last_size / size)
        self._last_pose = pose or self._last_pose
        self._is_new_video = False
        self._has_shown_face |= face is not None
        return True

    def _forget_video(self) -> None:
        self._is_new_video = True
        self._has_shown_face = False
        self._last_pose = None
