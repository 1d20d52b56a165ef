"""A small or scaled screen, and the very first launch."""

import threading

import pytest
from PySide6.QtWidgets import QFileDialog, QToolButton

from faceloupe.core.detection import first_launch
from faceloupe.gui.views import VIEWS


@pytest.mark.parametrize("size", [(1358, 700), (1272, 650), (952, 480)], ids=["768 rows", "150%", "200%"])
def test_no_view_pushes_the_status_bar_off_the_screen(window, settle, size):
    window.resize(*size)
    for view in VIEWS:
        window.views.switch_to(view.name)
        settle()
        assert window.size().toTuple() == size
        assert window.rect().contains(window.status.geometry())
        if size[0] > 1000:
            assert window.views.size() == window.views.parentWidget().size(), f"{view.name} has to scroll"


@pytest.mark.parametrize("width", [1366, 1250, 1100, 952])
def test_the_tools_leave_room_for_the_files_name(window, settle, width):
    window.resize(width, 650)
    settle()
    name = window.view.header.name
    assert name.width() >= name.fontMetrics().horizontalAdvance("face-000.png")


def test_the_file_dialogs_arrows_show_in_the_dark(window, qtbot):
    dialog = QFileDialog(window, options=QFileDialog.Option.DontUseNativeDialog)
    qtbot.addWidget(dialog)
    dialog.show()
    for name in ("backButton", "forwardButton", "toParentButton"):
        arrow = dialog.findChild(QToolButton, name).icon().pixmap(24).toImage()
        colours = [arrow.pixelColor(x, y) for x in range(arrow.width()) for y in range(arrow.height())]
        assert min(colour.lightness() for colour in colours if colour.alpha() == 255) > 100


def test_the_first_launch_says_that_it_compiles(open_window, faces, settle, qtbot, monkeypatch):
    compiled = threading.Event()
    monkeypatch.setattr(first_launch, "is_cache_cold", lambda: True)
    monkeypatch.setattr(first_launch, "compile_in_parallel", lambda: compiled.wait(60))
    window = open_window()
    window.session.open(faces.root)
    qtbot.waitUntil(lambda: "Compiling" in window.view.hint.text.text(), timeout=30_000)
    compiled.set()
    settle()
    assert "Compiling" not in window.view.hint.text.text()
