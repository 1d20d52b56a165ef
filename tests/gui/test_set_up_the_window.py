import os
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from faceloupe.core.base.log import log_path
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.scheme_edits import rename
from faceloupe.core.media.images import write_image
from faceloupe.gui.app.key_sheet import KeySheet
from faceloupe.gui.session import Session
from faceloupe.gui.widgets import preferences, theme
from tests.data import ROOT
from tests.gui.hands import RIGHT, click, click_button, pixels_of, press, wheel


def test_every_action_has_its_icon_and_no_two_share_a_key(window):
    records = window.registry.records.values()
    for record in records:
        assert not record.icon or not theme.icon(record.icon).pixmap(16).isNull()
    for one, other in combinations(records, 2):
        if not one.views or not other.views or set(one.views) & set(other.views):
            assert not set(one.keys) & set(other.keys), (one.name, other.name)


def test_a_key_is_changed_in_the_sheet_and_remembered(window, open_window, faces, qtbot):
    press(window, "F1")
    sheet = window.findChild(KeySheet)
    qtbot.waitUntil(sheet.isActiveWindow)
    QTest.keyClicks(sheet.search, "next image")
    (row,) = [item for item in sheet.rows.values() if not item.isHidden()]
    sheet.tree.setFocus()
    sheet.tree.setCurrentItem(row)
    press(sheet, "Return", "K")
    qtbot.waitUntil(lambda: row.text(1) == "K")
    assert "Skip" in sheet.note.text()
    click_button(sheet, "Close")
    window.close()
    again = open_window(faces.root)
    press(again, "D", "K")
    assert (again.session.navigation.row, again.session.labels.can_undo) == (1, False)


def test_a_control_reached_with_tab_takes_the_arrows_until_escape(window):
    press(window, "1")
    box = window.view.images.controls.filter
    press(window, "/", "Tab", "Tab", "Down")
    assert box.hasFocus() and box.currentIndex() == 1
    assert not window.session.labels.can_undo
    press(window, "Esc", "Down")
    assert window.session.labels.can_undo


def test_the_theme_switches_and_is_remembered(open_window):
    window = open_window()
    dark = pixels_of(window).mean()
    click_button(window, "Light theme")
    assert dark < 60 and pixels_of(window).mean() > 200
    window.close()
    assert pixels_of(open_window()).mean() > 200


def test_keys_that_the_first_release_saved_still_work(open_window, faces):
    preferences.save("keys", {"next": ["J"], "pick_nose_tip": ["G"], "nudge_right_10": ["Y"]})
    window = open_window(faces.root)
    press(window, "J")
    assert window.session.navigation.row == 1
    before = window.session.selection.face.points
    press(window, "G", "Y")
    moved = window.session.selection.face.points - before
    assert moved[FIVE_POINTS.names.index("nose_tip")] == pytest.approx([10, 0], abs=0.01)
    assert np.count_nonzero(np.abs(moved) > 0.01) == 1


def test_the_landmarks_actions_follow_the_scheme(open_window, monkeypatch):
    preferences.save("keys", {"skip": ["2"]})
    window = open_window()
    # These are also the names of other actions.
    scheme = rename(rename(FIVE_POINTS, "image_left_eye", "All"), "image_right_eye", "Left")
    monkeypatch.setattr(Session, "scheme", scheme)
    window.session.folder_changed.emit()
    entries = window.menu_bar.menus["Label"].actions()  # PySide 6.10 frees a submenu along with its entry's wrapper.
    (pick,) = [action.menu() for action in entries if action.text() == "Pick"]
    keys = {action.text(): action.shortcut().toString() for action in pick.actions()}
    assert list(keys) == [*scheme.titles, "Whole face"]
    assert (keys["All"], keys["Left"], keys["Whole face"]) == ("1", "", "0")


def test_help_says_where_the_log_file_is(open_window):
    window = open_window()
    window.registry["log"].trigger()
    assert str(log_path()) in window.findChild(QMessageBox).text()


def test_the_layout_fits_a_small_screen(window):
    window.resize(1366, 700)  # what a title bar and a task bar leave of 768
    press(window, "T")
    QApplication.processEvents()
    view = window.view
    assert window.size().toTuple() == (1366, 700)
    assert view.canvas.width() > 700 and view.canvas.height() > 400
    for widget in (*view.panel.loupes.loupes, view.panel.confirm, view.hint, window.status):
        assert widget.visibleRegion().boundingRect() == QRect(0, 0, widget.width(), widget.height())
    assert min(min(loupe.size().toTuple()) for loupe in view.panel.loupes.loupes) >= 110


def test_a_click_lands_on_the_pixel_that_is_shown_under_it(open_window, tmp_path):
    y, x = np.mgrid[:200, :250]
    write_image(tmp_path / "grid.png", np.dstack([x, y, 0 * x]).astype(np.uint8))  # A pixel's colour is its position.
    window = open_window(tmp_path)
    canvas, ratio = window.view.canvas, window.devicePixelRatioF()
    assert ratio == float(os.environ.get("QT_SCALE_FACTOR", 1))
    press(window, "Shift+N", "Return", *["O"] * 4, "1")
    wheel(canvas, (333, 217), 6)
    for widget, button in ((canvas, RIGHT), (window.view.panel.loupes.loupes[0], Qt.MouseButton.LeftButton)):
        press(window, *["]"] * 3)
        checked = 0
        for share in np.random.default_rng(0).uniform(0.22, 0.78, (12, 2)):
            place = widget.mapTo(window, QPointF(*share * widget.size().toTuple()))
            column, row = int(place.x() * ratio), int(place.y() * ratio)
            press(window, "H")
            around = pixels_of(window)[row - 1 : row + 2, column - 1 : column + 2, :2]
            press(window, "H")
            cursor = widget.mapFrom(window, QPointF(column, row) / ratio)
            near_mark = np.linalg.norm(widget.to_widget(window.session.selection.face.points[0]) - cursor.toTuple()) < 8
            if (around == around[1, 1]).all() and not near_mark:
                click(widget, cursor.toTuple(), button)
                assert np.rint(window.session.selection.face.points[0]).tolist() == around[1, 1].tolist()
                checked += 1
        assert checked >= 4


@pytest.mark.parametrize("scale", ["1.5", "2"])
def test_clicks_and_layout_at_other_display_scales(scale):
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "a_click_lands or layout_fits"]
    environment = os.environ | {"QT_SCALE_FACTOR": scale}
    run = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True, check=False)
    assert "2 passed" in run.stdout, run.stdout
