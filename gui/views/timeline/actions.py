"""The actions of the Video menu."""

from functools import partial

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in

JUMP = 10  # frames


def video_actions(context: Context) -> list[AnyAction]:
    """Moving through a video and editing its tracks."""
    playback = context.session.playback
    move = partial(Action, menu="Video", enabled=playback.has_video)
    edit = partial(Action, menu="Video", enabled=playback.has_track)

    def set_range(*, start: bool) -> None:
        frames = playback.range or range(playback.frame_count)
        here = playback.frame
        if start:
            playback.choose_range(here, frames[-1] if here <= frames[-1] else playback.frame_count - 1)
        else:
            playback.choose_range(frames[0] if here >= frames[0] else 0, here)

    moving = [
        move(name="play", title="Play or pause", run=lambda: playback.play(not playback.playing), keys=("P",)),
        move(
            name="previous_frame",
            title="Previous frame",
            run=lambda: playback.step(-1),
            keys=("Shift+A",),
            icon="step-backward",
            repeats=True,
        ),
        move(
            name="next_frame",
            title="Next frame",
            run=lambda: playback.step(1),
            keys=("Shift+D",),
            icon="step-forward",
            repeats=True,
        ),
        move(name="frames_back", title=f"Back {JUMP} frames", run=lambda: playback.step(-JUMP), keys=("<",), repeats=True),
        move(name="frames_on", title=f"On {JUMP} frames", run=lambda: playback.step(JUMP), keys=(">",), repeats=True),
        move(name="first_frame", title="First frame", run=lambda: playback.seek(0), keys=("Shift+Home",)),
        move(name="last_frame", title="Last frame", run=lambda: playback.seek(playback.frame_count), keys=("Shift+End",)),
    ]
    labelling = [
        edit(
            name="previous_corrected",
            title="Previous corrected frame",
            run=lambda: playback.step_to_labelled(-1),
            keys=("{",),
        ),
        edit(name="next_corrected", title="Next corrected frame", run=lambda: playback.step_to_labelled(1), keys=("}",)),
        Toggle(
            name="steady",
            title="Hold the face steady",
            menu="Video",
            run=lambda steady: context.views.current.follow_face(True) if steady else None,  # type: ignore[attr-defined]
            keys=("Y",),
            icon="image-filter-center-focus",
            enabled=playback.has_video,
            checked=True,
            remembered=True,
        ),
        move(
            name="range_start",
            title="Start the range here",
            run=lambda: set_range(start=True),
            keys=("Shift+I",),
            icon="ray-start",
            starts_group=True,
        ),
        move(
            name="range_end",
            title="End the range here",
            run=lambda: set_range(start=False),
            keys=("Shift+O",),
            icon="ray-end",
        ),
        move(name="range_clear", title="Let go of the range", run=lambda: playback.choose_range(None), keys=("Shift+X",)),
        edit(
            name="confirm_range",
            title="Confirm the track in the range",
            run=playback.confirm_range,
            keys=("Ctrl+Return",),
        ),
        edit(
            name="split_track",
            title="Split the track here",
            run=playback.split,
            keys=("Ctrl+K",),
            icon="content-cut",
            starts_group=True,
        ),
        edit(
            name="join_track",
            title="Join the track to the nearest other",
            run=playback.join_nearest,
            keys=("Ctrl+J",),
            icon="call-merge",
        ),
        edit(name="delete_track", title="Delete the track", run=playback.delete, keys=("Ctrl+Del",), icon="delete-outline"),
    ]
    sheet = move(
        name="track_sheet",
        title="Track or folder",
        run=lambda: playback.show_sheet(playback.sheet_track is None),
        keys=("T",),
    )
    return [*only_in(["Label", "Inspect"], moving), *only_in(["Label"], labelling), *only_in(["Review"], [sheet])]
