"""A person who presses and clicks at random, and a check that no label is lost or changed behind their back."""

import random
from collections import Counter

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from faceloupe.core.labels.entry import Mark
from faceloupe.core.labels.reading import open_for_reading
from tests.gui import hands

LEFT_OUT = {"samples", "quit"}  # These leave the folder.
WEIGHTS = {"undo": 6, "redo": 4, "confirm": 6, "review_confirm": 3, "adapt": 0.15, "light": 0.15}  # The rest have 1.
UNLABELLED = (None, [], Mark.NONE, ())


def everything_in(store, file):
    """An image's labels by landmark id, which no change of scheme may alter."""

    def by_id(face):
        labels = zip(
            store.scheme.ids, *face.points.T.tolist(), face.occluded.tolist(), face.moved.tolist(), strict=True
        )
        vouched_for = [label for label, todo in zip(labels, face.todo, strict=True) if not todo]
        points = [tuple(label) for label in (*vouched_for, *face.other_points)]
        if all(np.isnan(x) for _, x, *_ in points):  # A face that has only a box lacks every new landmark too.
            points = []
        return sorted(map(repr, points)), face.box, face.confirmed

    entry = store.entry(file)
    faces = entry.faces and list(map(by_id, entry.faces))
    return faces, list(map(by_id, entry.false_faces)), entry.mark, entry.ignored


class RandomUser:
    def __init__(self, window, seed):
        self.window, self.session, self.random = window, window.session, random.Random(seed)
        self.done = Counter()
        self.first = self.expected = self.labels(self.session.store)
        self._canceller = QTimer(window, interval=50)
        self._canceller.timeout.connect(lambda: (dialog := QApplication.activeModalWidget()) and dialog.close())
        self._canceller.start()
        self.session.labels.changed.connect(self._note)

    def labels(self, store):
        """The labels of every photo and frame that has any."""
        return {file: everything_in(store, file) for file in store.statuses()}

    def act(self):
        """Do one thing, and let the window take it in, though not finish its background work."""
        kinds = (
            self.press,
            self.drag,
            self.click,
            self.wheel,
            self.switch_view,
            self.resize,
            self.draw,
            self.edit_scheme,
        )
        (kind,) = self.random.choices(kinds, (60, 16, 14, 4, 5, 1, 5, 3))
        kind()
        self.done[kind.__name__] += 1
        QApplication.processEvents()
        self.dismiss()

    def check(self):
        """The store, the disk and the screen hold the labels as they were at each image's last announced edit."""
        session = self.session
        assert self.labels(session.store) == self.expected
        assert self.labels(open_for_reading(session.folder)) == self.expected
        confirmed = {file: sum(face.confirmed for face in session.selection.faces_of(file)) for file in self.expected}
        assert +Counter(confirmed) == +Counter(
            {image.file: len(image.faces) for image in session.store.label_set().images}
        )

    def check_history(self):
        """Every change was a step of the person's: undoing all leaves nothing, and redoing brings it all back."""
        store, last, steps = self.session.store, self.expected, 0
        while store.undo():
            steps += 1
        assert self.labels(store) == self.first
        for _ in range(steps):
            store.redo()
        assert self.labels(store) == last

    def press(self):
        commands = self.window.registry
        usable = [
            entry
            for entry in commands.records.values()
            if entry.name not in LEFT_OUT and commands[entry.name].isEnabled()
        ]
        (entry,) = self.random.choices(usable, [WEIGHTS.get(entry.name, 1) for entry in usable])
        if keys := commands.keys_of(entry):
            hands.press(self.window, keys[0])
        else:
            commands[entry.name].trigger()

    def draw(self):
        """Draw a box round a face, or an ignore region."""
        if self.window.views.current_name == "Label":
            hands.press(self.window, self.random.choice("BBI"))
            self.drag()
            hands.press(self.window, "Esc")

    def edit_scheme(self):
        if self.window.views.current_name != "Label":
            return
        view = self.window.view
        view.edit_scheme(True)
        panel, scheme = view.scheme_panel, self.session.scheme
        view.controller.pick_several(
            self.random.sample(range(len(scheme)), min(self.random.randint(1, 3), len(scheme)))
        )
        buttons = panel.add, panel.add, panel.pair, panel.join, panel.loop, panel.unjoin, panel.up, panel.retire
        built_in = [action.trigger for action in panel.menu.actions()[:2]]
        retired = [action.trigger for action in panel.retired.menu().actions()[:1]]
        self.random.choice([*(button.click for button in buttons), *built_in, *retired])()
        hands.click(view.canvas, (self.random.randrange(view.canvas.width()), view.canvas.height() / 2))
        hands.press(self.window, "Esc")

    def switch_view(self):
        name = self.random.choice(["Label", "Label", "Label", "Review", "Review", *self.window.tabs])
        QTest.mouseClick(self.window.tabs[name], Qt.MouseButton.LeftButton)

    def resize(self):
        self.window.resize(self.random.randint(900, 1700), self.random.randint(560, 1000))

    def click(self):
        send = self.random.choice([QTest.mouseClick] * 4 + [QTest.mouseDClick])
        send(self.window.windowHandle(), self._button(), pos=self._place())

    def drag(self):
        handle, button, place = self.window.windowHandle(), self._button(), self._place()
        held = self.random.choice([hands.PLAIN] * 5 + [hands.SHIFT, Qt.KeyboardModifier.ControlModifier])
        QTest.mousePress(handle, button, held, place)
        for _ in range(3):
            place += QPoint(self.random.randint(-40, 40), self.random.randint(-40, 40))
            QTest.mouseMove(handle, place)
            if self.random.random() < 0.08:  # with the button still down
                self.press()
        QTest.mouseRelease(handle, button, held, place)

    def wheel(self):
        place = self._place()
        if target := self.window.childAt(place):
            hands.wheel(target, target.mapFrom(self.window, place).toTuple(), self.random.randint(-6, 6))

    def dismiss(self):
        """Close whatever has opened over the window."""
        for shown in QApplication.topLevelWidgets():
            if shown is not self.window and shown.isVisible():
                shown.close()
        if not self.window.isActiveWindow():
            self.window.activateWindow()
            QApplication.processEvents()

    def _button(self):
        return Qt.MouseButton.LeftButton if self.random.random() < 0.9 else Qt.MouseButton.RightButton

    def _place(self):
        """Anywhere in the view, and often on a landmark, the corner of a box, or a suggestion."""
        view: QWidget = self.window.view
        face = self.session.selection.face
        if self.window.views.current_name == "Label" and face and self.random.random() < 0.4:
            selection = self.session.selection
            boxes = filter(None, [face.box, *selection.ignored, *(offer.box for offer in selection.suggestions)])
            corners = [corner for box in boxes for corner in (box[:2], box.centre)]
            places = corners if corners and self.random.random() < 0.3 else face.points
            x, y = view.canvas.to_widget(np.array(self.random.choice(places)))
            if 0 <= x < view.canvas.width() and 0 <= y < view.canvas.height():
                return view.canvas.mapTo(self.window, QPoint(int(x), int(y)))
        anywhere = QPoint(self.random.randrange(view.width()), self.random.randrange(view.height()))
        return view.mapTo(self.window, anywhere)

    def _note(self, files):
        self.done["edits"] += 1
        store = self.session.store
        latest = self.expected | {file: everything_in(store, file) for file in files}
        self.expected = {file: labels for file, labels in latest.items() if labels != UNLABELLED}
