from dataclasses import replace

import numpy as np
from PySide6.QtTest import QTest

from faceloupe.core.detection import pipeline
from faceloupe.core.detection.settings import Method
from faceloupe.core.labels.entry import Status
from faceloupe.core.media.images import write_image
from faceloupe.gui.views.panels.status_style import summary
from tests.gui.hands import choose, press


def test_search_takes_letters_and_enter_without_touching_the_labels(window, settle):
    press(window, "/")
    QTest.keyClicks(window.focusWidget(), "FACE 003")
    press(window, "Left", "Return")
    settle()
    assert window.session.navigation.order == [window.session.navigation.file] == ["face-003.png"]
    assert not window.session.labels.can_undo
    press(window, "Shift+Return")
    assert window.session.store.status("face-003.png") is Status.CONFIRMED


def test_a_filter_holds_still_while_labelling_and_is_remembered(window, open_window, faces, settle):
    press(window, "Shift+Return")
    choose(window.view.images.controls.filter, "To do")
    settle()
    press(window, "Shift+Return")
    settle()
    assert (len(window.session.navigation.order), window.session.navigation.file) == (5, "face-002.png")
    window.close()
    again = open_window(faces.root)
    assert (len(again.session.navigation.order), again.session.navigation.file) == (4, "face-002.png")
    assert again.view.images.controls.filter.currentText() == "To do"


def test_paging_goes_on_from_an_image_that_has_left_the_list(window, faces, settle):
    press(window, "D", "D", "D")
    (faces.root / "face-003.png").unlink()
    window.session.watcher.check()
    settle()
    press(window, "D")
    assert window.session.navigation.file == "face-004.png"


def test_space_offers_the_least_confident_and_enter_follows_the_queue(open_window, faces, settle):
    write_image(faces.root / "wall.png", np.full((80, 80), 128, np.uint8))
    window = open_window(faces.root)
    session = window.session
    assert session.prelabeller.finished
    ranked = sorted(session.images.files[1:], key=session.prelabeller.confidences.get)
    visited = []
    for key in ("Space", "X", "Shift+Return", "Space"):
        press(window, key)
        settle()
        visited.append(session.navigation.file)
    assert visited == ranked[:4] and visited[0] == "wall.png"


def test_sort_by_confidence(window, settle):
    choose(window.view.images.controls.sort, "Least sure")
    settle()
    session = window.session
    assert session.navigation.order == sorted(session.images.files, key=session.prelabeller.confidences.get)
    assert session.navigation.row == 0
    assert summary(session, session.navigation.file)[0].endswith("% sure")


def test_sort_by_suspicion_shows_the_reason(window, settle):
    for keys in (["Shift+Return"], ["K"], ["M", "Shift+Return"], ["Shift+Return"]):
        press(window, *keys)
        settle()
    choose(window.view.images.controls.sort, "Most suspect")
    settle()
    session = window.session
    assert session.navigation.file == session.navigation.order[0] == "face-002.png"
    assert "Swapped" in summary(session, session.navigation.file)[0]
    assert "Swapped" in window.view.hint.text.text()
    window.views.switch_to("Review")
    settle()
    assert ["Swapped" in tile.suspected for tile in window.view.pages.tiles[:2]] == [True, False]
    window.views.switch_to("Label")
    press(window, "M")
    assert "Swapped" not in summary(session, session.navigation.file)[0] + window.view.hint.text.text()


def test_new_settings_predict_again_and_never_change_a_label(window, open_window, faces, settle):
    session = window.session
    press(window, "Shift+Return")
    confirmed, before = (
        session.selection.faces_of("face-000.png")[0].points,
        session.selection.faces_of("face-004.png")[0].points,
    )
    session.prelabeller.apply_settings(replace(session.prelabeller.settings, method=Method.CASCADE))
    settle()
    assert np.array_equal(session.selection.faces_of("face-000.png")[0].points, confirmed)
    assert not np.array_equal(session.selection.faces_of("face-004.png")[0].points, before)
    window.close()
    assert open_window(faces.root).session.prelabeller.settings.method is Method.CASCADE


def test_an_image_on_which_the_model_fails_does_not_hold_up_the_rest(open_window, faces, monkeypatch):
    def detect(grey, model, settings=None, real=pipeline.detect, **_):
        if len(grey) == 77:
            raise MemoryError("too large")
        return real(grey, model)

    monkeypatch.setattr(pipeline, "detect", detect)
    write_image(faces.root / "a.png", np.zeros((77, 77), np.uint8))
    window = open_window(faces.root)
    assert "too large" in window.view.hint.text.text()
    assert len(window.session.prelabeller.confidences) == 6


def test_with_pre_labelling_off_only_the_visible_image_is_predicted(open_window, faces, settle):
    window = open_window()
    window.registry["prelabel"].trigger()
    window.session.open(faces.root / "face-002.png")
    settle()
    assert list(window.session.prelabeller.confidences) == ["face-002.png"]
    window.registry["prelabel"].trigger()
    settle()
    assert len(window.session.prelabeller.confidences) == 6
