"""The window's actions that save a picture of the view, the sheet of stages or the walk-through."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QPointF
from PySide6.QtWidgets import QFileDialog, QWidget

from faceloupe.core.base.errors import FaceloupeError, describe
from faceloupe.core.base.progress import Reporter
from faceloupe.core.evaluation.passage import Subject
from faceloupe.core.outputs.files import OutputFile
from faceloupe.gui.figures.animation import save_animation
from faceloupe.gui.figures.stills import SHEET_WIDTH, Figure, picture_alone, sheet
from faceloupe.gui.figures.walkthrough import Walkthrough
from faceloupe.gui.layers.experiment import Experiment, selected_subject
from faceloupe.gui.layers.painting.scene import Overlay
from faceloupe.gui.layers.painting.view_rect import ViewRect
from faceloupe.gui.session import Context, Session
from faceloupe.gui.tasks.workers import Worker
from faceloupe.gui.widgets import preferences
from faceloupe.gui.widgets.canvas.view import Canvas
from faceloupe.gui.widgets.common import ask, tell

_STILLS = {"PNG picture (*.png)": ".png", "PDF figure (*.pdf)": ".pdf", "SVG drawing (*.svg)": ".svg"}
_ANIMATIONS = {"GIF animation (*.gif)": ".gif", "MP4 video (*.mp4)": ".mp4", "AVI video (*.avi)": ".avi"}
_PICTURE_SIDE = 1600  # pixels, on the longer side of a picture that is saved alone
_SHARPNESS = 2.0  # pixels of a saved view to each of the window's


def current_experiment(context: Context) -> Experiment | None:
    """What the view is trying, if it is Inspect, and else the current face with the folder's model and settings."""
    tried = getattr(context.views.current, "experiment", None)
    if tried:
        return tried
    session = context.session
    picture = session.navigation.picture
    if not (picture and picture.complete):
        return None
    model = session.prelabeller.model
    is_for_scheme = model is not None and model.scheme.ids == session.scheme.ids
    subject = selected_subject(session) if is_for_scheme else Subject()
    return Experiment(picture, model, session.prelabeller.settings, subject=subject)


def save_view(context: Context) -> None:
    """Save a picture of the current view."""
    widget = _main_widget(context.views.current)
    path = _ask_path(context, "Save the view", what=context.views.current_name.lower(), filters=_STILLS)
    if path is None:
        return
    figure = Figure(widget.size(), lambda painter: widget.render(painter, QPoint()))
    try:
        with _confirmed(path).writing() as draft:
            figure.save(draft, _SHARPNESS)
    except (FaceloupeError, OSError) as error:
        context.session.notify(describe(error))
    else:
        context.session.notify(f"Saved {path}")


def save_picture(context: Context, canvas: Canvas, overlay: Overlay) -> None:
    """Save the part of the image that a canvas shows, under `overlay`, with no panel, margin or timing."""
    picture = canvas.picture
    if picture is None:
        return
    path = _ask_path(context, "Save the picture", what="picture", filters=_STILLS)
    if path is None:
        return
    corners = np.array([canvas.to_image(QPointF()), canvas.to_image(QPointF(canvas.width(), canvas.height()))])
    view_rect = ViewRect.around(corners.clip(-0.5, np.array(picture.size) - 0.5))
    width = max(1, round(_PICTURE_SIDE * view_rect.extent[0] / view_rect.extent.max()))

    def work(progress: Reporter) -> None:
        with _confirmed(path).writing() as draft:
            picture_alone(picture, overlay, view_rect, width=width).save(draft)

    _in_background(context, path, work)


def save_sheet(context: Context) -> None:
    """Save a panel for each stage of the current face."""
    experiment = current_experiment(context)
    if experiment is None:
        return
    path = _ask_path(context, "Save the stages", what="stages", filters=_STILLS)
    if path is None:
        return

    def work(progress: Reporter) -> None:
        with _confirmed(path).writing() as draft:
            sheet(experiment.run(), SHEET_WIDTH).save(draft)

    _in_background(context, path, work)


def save_walkthrough(context: Context) -> None:
    """Save what Present shows of the current face."""
    experiment = current_experiment(context)
    if experiment is None:
        return
    path = _ask_path(context, "Save the walk-through", what="walkthrough", filters=_ANIMATIONS)
    if path is None:
        return

    def work(progress: Reporter) -> None:
        with _confirmed(path).writing() as draft:
            save_animation(Walkthrough(experiment.run()), draft, progress=progress)

    _in_background(context, path, work)


def _confirmed(path: Path) -> OutputFile:
    """The output at a path that `_ask_path` gave, which has asked before replacing a file."""
    return OutputFile(path, "figure", overwrite=True, picture=True)


def _main_widget(view: QWidget) -> QWidget:
    """The part of a view that it names as its `figure`, else its `canvas`, else all of it."""
    for name in ("figure", "canvas"):
        part = getattr(view, name, None)
        if isinstance(part, QWidget) and part.isVisible():
            return part
    return view


def _ask_path(context: Context, title: str, *, what: str, filters: dict[str, str]) -> Path | None:
    """Ask where to save; None if the person gives up. `filters` has the suffix for each filter of the file dialog.

    The suggestion is not beside the folder's images, where the file would be listed. Their own names are refused.
    """
    file = context.session.navigation.file
    stem = f"{Path(file).stem}-{what}" if file else what
    default_suffix = next(iter(filters.values()))
    last_folder = Path(preferences.load("figures", str(Path.home())))
    suggestion = last_folder / (stem + default_suffix)
    name, chosen_filter = QFileDialog.getSaveFileName(context.window, title, str(suggestion), ";;".join(filters))
    if not name:
        return None
    path = Path(name)
    if path.suffix.lower() not in filters.values():
        path = path.with_name(path.name + filters.get(chosen_filter, default_suffix))
        if path.exists() and not ask(context.window, title, f"{path.name} exists already.", "Replace it"):
            return None
    if _is_listed_image(path, context.session):
        refusal = f"{path.name} is one of this folder's images, which are never written to. Choose another name."
        tell(context.window, title, refusal)
        return None
    preferences.save("figures", str(path.parent))
    return path


def _is_listed_image(path: Path, session: Session) -> bool:
    real = path.resolve()
    if not (session.folder and real.is_relative_to(session.folder)):
        return False
    return real.relative_to(session.folder).as_posix() in session.images.files


def _in_background(context: Context, path: Path, work: Callable[[Reporter], None]) -> None:
    worker = Worker(context.window)
    notify = context.session.notify

    def finish(message: str) -> None:
        worker.deleteLater()
        notify(message)

    worker.request_with_progress(
        work,
        lambda _: finish(f"Saved {path}"),
        lambda error: finish(describe(error)),
        progress=lambda step: notify(f"Saving {path.name}: {step.share:.0%}"),
    )
