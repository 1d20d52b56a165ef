"""The actions of the Help menu."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMessageBox, QWidget

from faceloupe.core.base.log import log_path
from faceloupe.core.base.papers import BOTH_PAPERS
from faceloupe.gui.session import Context
from faceloupe.gui.widgets.actions import Action, AnyAction
from faceloupe.gui.widgets.common import tell

_ABOUT = (
    "Faceloupe labels, inspects and demonstrates facial landmarks. Its code is under the MIT licence.\n\n"
    f"{BOTH_PAPERS}\n\n"
    "The samples are public-domain portraits, credited in CREDITS.md in their folder. "
    "The icons are Material Design Icons, by Pictogrammers."
)


def help_actions(context: Context) -> list[AnyAction]:
    """The key sheet, the log file and the credits."""
    window = context.window

    def show_keys() -> None:
        from faceloupe.gui.app.key_sheet import KeySheet

        KeySheet(window, context.actions).open()

    return [
        Action(
            name="keys",
            title="Keys…",
            menu="Help",
            run=show_keys,
            keys=("F1", "?"),
            icon="keyboard-outline",
            toolbar="Window",
        ),
        Action(name="log", title="Log file…", menu="Help", run=lambda: _show_log_path(window)),
        Action(name="about", title="About Faceloupe", menu="Help", run=lambda: tell(window, "About Faceloupe", _ABOUT)),
    ]


def _show_log_path(parent: QWidget) -> None:
    path = log_path()
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("Log file")
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    box.setText(f"Faceloupe records errors in this file. Attach it to a bug report.\n\n{path}")
    box.addButton("Close", QMessageBox.ButtonRole.RejectRole)
    show_folder = box.addButton("Open its folder", QMessageBox.ButtonRole.ActionRole)
    show_folder.clicked.connect(lambda: QDesktopServices.openUrl(QUrl.fromLocalFile(path.parent)))
    box.open()
