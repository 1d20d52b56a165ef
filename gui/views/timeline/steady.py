"""Holding a tracked face still on screen while the video moves round it."""

import numpy as np

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.canvas.view import Canvas


class Steadier:
    """Moves and zooms a canvas from frame to frame as the chosen track's face does."""

    def __init__(self, context: Context, canvas: Canvas) -> None:
        self._context = context
        self._canvas = canvas
        self._video: str | None = None
        self._last: tuple[int | None, complex, float] | None = None  # the track, and its face's centre and size

    def follow(self) -> bool:
        """Keep the face where it was on screen. Returns False on arriving at a picture that needs a zoom of its own."""
        session = self._context.session
        is_same_video = self._video is not None and self._video == session.navigation.video
        self._video = session.navigation.video
        if not is_same_video:
            self._last = None
        clip = session.footage.clip
        track = session.playback.track
        pose = clip.pose(session.navigation.frame or 0, track) if clip and track is not None else None
        if pose is None:
            return is_same_video
        last = self._last
        centre, size = pose
        self._last = track, centre, size
        canvas = self._canvas
        # A view of the whole frame has nowhere to move to.
        if last and last[0] == track and last != self._last and not canvas.is_fitted and self._is_on():
            _, last_centre, last_size = last
            middle = centre + (complex(*canvas.centre) - last_centre) * size / last_size
            canvas.look_at(np.array([middle.real, middle.imag]), canvas.zoom * last_size / size)
        return is_same_video

    def _is_on(self) -> bool:
        return self._context.actions["steady"].isChecked()
