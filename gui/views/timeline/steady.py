"""Holding a tracked face still on screen while the video moves round it."""

import numpy as np

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.canvas.view import Canvas


class Steadier:
    """Moves and zooms a canvas from frame to frame as the chosen track's face does."""

    def __init__(self, context: Context, canvas: Canvas) -> None:
        self._session = context.session
        self._switch = context.actions["steady"]
        self._canvas = canvas
        self._has_shown_face = False  # of this video
        self._last_pose: tuple[complex, float] | None = None
        self._is_new_video = True
        context.session.footage.opened.connect(self._forget_video)

    def follow(self) -> bool:
        """Put the chosen face where the last one was on screen. Returns False if the view must choose its zoom."""
        session = self._session
        frame = session.navigation.frame
        if frame is None:
            return False
        face = session.selection.face
        clip = session.footage.clip
        is_chosen = face is not None and session.playback.track in (None, face.track)
        pose = clip.pose(frame, face.track) if clip and face and face.track is not None and is_chosen else None
        if pose and self._last_pose and pose != self._last_pose and self._is_on():
            (centre, size), (last_centre, last_size) = pose, self._last_pose
            middle = centre + (complex(*self._canvas.centre) - last_centre) * size / last_size
            self._canvas.look_at(np.array([middle.real, middle.imag]), self._canvas.zoom * last_size / size)
        self._last_pose = pose or self._last_pose
        needs_zoom = self._is_new_video or (face is not None and not self._has_shown_face)
        self._is_new_video = False
        self._has_shown_face |= face is not None
        return not needs_zoom

    def _is_on(self) -> bool:
        """Whether to hold the face. A view that is fitted to the whole frame stays so."""
        canvas = self._canvas
        size = np.array(canvas.picture.size if canvas.picture else (0, 0))
        shows_whole = canvas.is_fitted and np.allclose(canvas.centre, (size - 1) / 2)
        return self._switch.isChecked() and not shows_whole

    def _forget_video(self) -> None:
        self._is_new_video = True
        self._has_shown_face = False
        self._last_pose = None
