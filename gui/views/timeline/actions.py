"""The actions for videos."""

from collections.abc import Callable
from functools import partial

from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle, only_in

INSPECT = "inspect_"  # starts the names of the Inspect view's own copies of the actions
JUMP = 10  # frames


def video_actions(context: Context) -> list[AnyAction]:
    """Moving through a video and editing its tracks."""
    playback = context.session.playback
    move = partial(Action, menu="Label/Video", enabled=playback.has_video)
    edit = partial(Action, menu="Label/Video", enabled=playback.has_track)

    def set_range(*, start: bool) -> None:
        frames = playback.range or range(playback.frame_count)
        here = playback.frame
        if start:
            playback.choose_range(here, frames[-1] if here <= frames[-1] else playback.frame_count - 1)
        else:
            playback.choose_range(frames[0] if here >= frames[0] else 0, here)

    labelling: list[AnyAction] = [
        edit(
            name="previous_corrected",
            title="Previous corrected frame",
            run=lambda: playback.step_to_labelled(-1),
            keys=("{",),
        ),
        edit(
            name="next_corrected", title="Next corrected frame", run=lambda: playback.step_to_labelled(1), keys=("}",)
        ),
        Toggle(
            name="steady",
            title="Hold steady",
            menu="Label/Video",
            run=lambda steady: playback.steadied.emit(steady),
            keys=("F",),
            icon="image-filter-center-focus",
            enabled=playback.has_video,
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
        move(
            name="range_clear", title="Let go of the range", run=lambda: playback.choose_range(None), keys=("Shift+X",)
        ),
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
        edit(
            name="delete_track",
            title="Delete the track",
            run=playback.delete,
            keys=("Ctrl+Del",),
            icon="delete-outline",
        ),
    ]
    sheet = edit(
        menu="Review",
        name="track_sheet",
        title="Show the track or the folder",
        run=lambda: playback.show_sheet(playback.sheet_track is None),
        keys=("F",),
    )
    return [
        *only_in(["Label"], [*_moving_actions(context, "", back=(",", "Shift+A"), on=(".", "Shift+D")), *labelling]),
        # There the comma and the full stop already step through the stages.
        *only_in(["Inspect"], _moving_actions(context, INSPECT, back=("Shift+A",), on=("Shift+D",))),
        *only_in(["Review"], [sheet]),
    ]


def _moving_actions(context: Context, prefix: str, *, back: tuple[str, ...], on: tuple[str, ...]) -> list[AnyAction]:
    playback = context.session.playback

    def move(name: str, title: str, run: Callable[[], object], *, keys: tuple[str, ...], icon: str = "") -> Action:
        return Action(
            name=prefix + name,
            title=title,
            menu="Inspect/Video" if prefix else "Label/Video",
            run=run,
            keys=keys,
            icon=icon,
            enabled=playback.has_video,
            repeats=name != "play",
        )

    return [
        move("play", "Play or pause", lambda: playback.play(not playback.playing), keys=("P",), icon="play"),
        move("previous_frame", "Previous frame", lambda: playback.step(-1), keys=back, icon="skip-previous"),
        move("next_frame", "Next frame", lambda: playback.step(1), keys=on, icon="skip-next"),
        move("frames_back", f"Back {JUMP} frames", lambda: playback.step(-JUMP), keys=("<",)),
        move("frames_on", f"On {JUMP} frames", lambda: playback.step(JUMP), keys=(">",)),
        move("first_frame", "First frame", lambda: playback.seek(0), keys=("Shift+Home",)),
        move("last_frame", "Last frame", lambda: playback.seek(playback.frame_count), keys=("Shift+End",)),
    ]
