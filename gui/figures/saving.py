"""The window's commands that save a picture of the view, the sheet of stages or the walk-through."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QFileDialog, QWidget

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter
from faceloupe.gui.figures.animation import save_animation
from faceloupe.gui.figures.stills import SHEET_WIDTH, Figure, sheet
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.experiment import Experiment
from faceloupe.gui.session import Context
from faceloupe.gui.tasks.workers import Worker, describe
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.common import ask, tell

_STILLS = {"PNG picture (*.png)": ".png", "SVG drawing (*.svg)": ".svg"}
_MOVING = {"GIF animation (*.gif)": ".gif", "MP4 video (*.mp4)": ".mp4", "AVI video (*.avi)": ".avi"}
_SHARPNESS = 2.0  # pixels of a saved view to each of the window's


def current_experiment(context: Context) -> Experiment | None:
    """What the view is trying, if it is Inspect, and else the current face with the folder's model and settings."""
    session, face = context.session, context.session.selection.face
    if tried := getattr(context.views.current, "experiment", None):
        return tried
    if not (session.navigation.picture and session.navigation.picture.complete):
        return None
    points, confirmed = (face.points, face.confirmed) if face else (None, False)
    return Experiment(
        session.navigation.picture, session.prelabeller.model, session.prelabeller.settings, points, confirmed
    )


def save_view(context: Context) -> None:
    """Save the part of the view that it names as its `figure`, else its `canvas`, else all of it."""
    view = context.views.current
    parts = (getattr(view, name, None) for name in ("figure", "canvas"))
    widget = next((part for part in parts if isinstance(part, QWidget) and part.isVisible()), view)
    if path := _ask(context, "Save the view", context.views.current_name.lower(), _STILLS):
        try:
            Figure(widget.size(), lambda painter: widget.render(painter, QPoint())).save(path, _SHARPNESS)
            context.session.notify(f"Saved {path}")
        except (FaceloupeError, OSError) as error:
            context.session.notify(describe(error))


def save_sheet(context: Context) -> None:
    """Save a panel for each stage of the current face."""
    if (experiment := current_experiment(context)) and (path := _ask(context, "Save the stages", "stages", _STILLS)):
        _in_background(context, path, lambda progress: sheet(experiment.run(), SHEET_WIDTH).save(path))


def save_walkthrough(context: Context) -> None:
    """Save what Present shows of the current face."""
    experiment = current_experiment(context)
    if experiment and (path := _ask(context, "Save the walk-through", "walkthrough", _MOVING)):
        _in_background(
            context, path, lambda progress: save_animation(Walkthrough(experiment.run()), path, progress=progress)
        )


def _ask(context: Context, title: str, what: str, kinds: dict[str, str]) -> Path | None:
    """Where to save. Never over one of the folder's images, and at first not beside them, where it would be listed."""
    session = context.session
    stem = f"{Path(session.navigation.file).stem}-{what}" if session.navigation.file else what
    start = Path(preferences.load("figures", str(Path.home()))) / (stem + next(iter(kinds.values())))
    name, kind = QFileDialog.getSaveFileName(context.window, title, str(start), ";;".join(kinds))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower() not in kinds.values():
        path = path.with_name(path.name + kinds.get(kind, start.suffix))
        if path.exists() and not ask(context.window, title, f"{path.name} exists already.", "Replace it"):
            return None
    real, folder = path.resolve(), session.folder
    if folder and real.is_relative_to(folder) and real.relative_to(folder).as_posix() in session.images.files:
        tell(
            context.window,
            title,
            f"{path.name} is one of this folder's images, which are never written to. Choose another name.",
        )
        return None
    preferences.save("figures", str(path.parent))
    return path


def _in_background(context: Context, path: Path, work: Callable[[Reporter], None]) -> None:
    worker, notify = Worker(context.window), context.session.notify

    def finish(message: str) -> None:
        worker.deleteLater()
        notify(message)

    worker.request_with_progress(
        work,
        lambda _: finish(f"Saved {path}"),
        lambda error: finish(describe(error)),
        lambda step: notify(f"Saving {path.name}: {step.share:.0%}"),
    )
