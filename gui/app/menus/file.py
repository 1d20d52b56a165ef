"""The actions of the File menu. Dialogs and figures are imported when they are first used."""

from faceloupe.gui.app import opening
from faceloupe.gui.session import Context
from faceloupe.gui.views import CANVAS_VIEWS
from faceloupe.gui.widgets.actions import Action, AnyAction, Toggle


def file_actions(context: Context) -> list[AnyAction]:
    """Opening, importing, exporting, saving figures and quitting."""
    session = context.session

    def import_labels() -> None:
        from faceloupe.gui.dialogs.importing import open_import

        open_import(context)

    def export_labels() -> None:
        from faceloupe.gui.dialogs.exporting import open_export

        open_export(context)

    def restore_backup() -> None:
        from faceloupe.gui.dialogs.restoring import open_restore

        open_restore(context)

    def save_view() -> None:
        from faceloupe.gui.figures import saving

        saving.save_view(context)

    def save_sheet() -> None:
        from faceloupe.gui.figures import saving

        saving.save_sheet(context)

    def save_walkthrough() -> None:
        from faceloupe.gui.figures import saving

        saving.save_walkthrough(context)

    return [
        Action(
            name="open",
            title="Open folder…",
            menu="File",
            run=lambda: opening.choose_folder(context),
            keys=("Ctrl+O",),
            icon="folder-open-outline",
        ),
        Action(
            name="open_image",
            title="Open image…",
            menu="File",
            run=lambda: opening.choose_image(context),
            keys=("Ctrl+Shift+O",),
            icon="image-outline",
        ),
        Action(
            name="samples", title="Open the samples", menu="File", run=lambda: session.open(opening.samples_folder())
        ),
        Action(
            name="import",
            title="Import labels…",
            menu="File",
            run=import_labels,
            keys=("Ctrl+I",),
            icon="import",
            enabled=session.has_folder,
            starts_group=True,
        ),
        Action(
            name="export",
            title="Export labels…",
            menu="File",
            run=export_labels,
            keys=("Ctrl+E",),
            icon="export",
            enabled=session.has_folder,
        ),
        Action(
            name="restore_backup",
            title="Restore a backup…",
            menu="File",
            run=restore_backup,
            icon="history",
            enabled=session.has_folder,
        ),
        Action(
            name="save_view",
            title="Save the view as a picture…",
            menu="File",
            run=save_view,
            keys=("Ctrl+Shift+S",),
            icon="camera-outline",
            toolbar="Inspect",
            starts_group=True,
        ),
        Action(
            name="save_sheet",
            title="Save a sheet of all stages…",
            menu="File",
            run=save_sheet,
            icon="view-module-outline",
            views=CANVAS_VIEWS,
            enabled=session.navigation.has_picture,
            toolbar="Inspect",
        ),
        Action(
            name="save_walkthrough",
            title="Save the walk-through…",
            menu="File",
            run=save_walkthrough,
            icon="movie-open-outline",
            views=CANVAS_VIEWS,
            enabled=session.navigation.has_picture,
            toolbar="Inspect",
        ),
        Toggle(
            name="prelabel",
            title="Pre-label the whole folder",
            menu="File",
            run=session.prelabeller.enable,
            checked=True,
            remembered=True,
            starts_group=True,
        ),
        Action(name="quit", title="Quit", menu="File", run=context.window.close, keys=("Ctrl+Q",), starts_group=True),
    ]
