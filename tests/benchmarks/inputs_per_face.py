"""A scripted operator labels 200 BioID faces through the window, once in each view.

    python -m tests.benchmarks.inputs_per_face

It knows the true points. It deletes every other face, adds a missed one, and fixes any point that is off by more than
0.10 eye distances. A key press, a click and a drag each count as one input. The model is not retrained meanwhile.
"""

import shutil

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.exchange.loading import read_labels
from faceloupe.gui.tasks.workers import any_busy
from tests.benchmarks.desktop import print_table, scratch_home, wait_until, window_on
from tests.data import SHARED
from tests.labelling import read_folder

FACES = 200
TOLERANCE = 0.10
SAME_FACE = 0.5  # mean error, beyond which a face is another one
LEFT = Qt.MouseButton.LeftButton


def errors(points, truth):
    return np.linalg.norm(points - truth, axis=1) / FIVE_POINTS.eye_distance(truth)


def wrong_points(face, truth):
    return np.flatnonzero(~(errors(face.points, truth) <= TOLERANCE)).tolist()


def false_faces(faces, truth):
    means = [errors(face.points, truth).mean() for face in faces]
    return [index for index, mean in enumerate(means) if mean > SAME_FACE or index != np.argmin(means)]


class Operator:
    def __init__(self, window, truths):
        self.window, self.session, self.truths = window, window.session, truths
        self.keys = self.clicks = self.drags = 0

    def press(self, key):
        self.keys += 1
        QTest.keyClick(self.window, key)
        wait_until(lambda: not any_busy())

    def click(self, widget, position):
        self.clicks += 1
        QTest.mouseClick(widget, LEFT, pos=position.toPoint())
        wait_until(lambda: not any_busy())

    def drag(self, widget, start, end):
        self.drags += 1
        QTest.mousePress(widget, LEFT, pos=start.toPoint())
        QTest.mouseMove(widget, end.toPoint())
        QTest.mouseRelease(widget, LEFT, pos=end.toPoint())
        wait_until(lambda: not any_busy())

    def label_all(self):
        for _ in self.truths:
            wait_until(lambda: self.session.navigation.picture and self.session.selection.predictions is not None)
            self.fix_in_label()
            self.press(Qt.Key.Key_Return)

    def fix_in_label(self):
        session, view = self.session, self.window.view
        truth, canvas = self.truths[session.navigation.file], view.canvas
        while false := false_faces(session.selection.faces, truth):
            self.press(Qt.Key.Key_Delete if session.selection.face_index in false else Qt.Key.Key_S)
        if not session.selection.faces:
            self.press(Qt.Key.Key_N)
            for eye in EYES:
                self.click(canvas, QPointF(*canvas.to_widget(truth[eye])))
        for landmark in wrong_points(session.selection.face, truth):
            loupe = view.panel.loupes.loupes[landmark]
            target = QPointF(*loupe.to_widget(truth[landmark]))
            if loupe.rect().adjusted(2, 26, -2, -2).contains(target.toPoint()):  # clear of its title
                self.click(loupe, target)
            else:
                start, end = canvas.to_widget(np.array([session.selection.face.points[landmark], truth[landmark]]))
                self.drag(canvas, QPointF(*start), QPointF(*end))

    def review_all(self):
        view = self.window.view
        while True:
            wait_until(lambda: view.sheet.cells and all(cell.ready for cell in view.sheet.cells))
            for row in view.pages.rows:
                self.fix_in_review(self.session.navigation.order[row])
            last = view.pages.rows.stop == len(self.truths)
            self.press(Qt.Key.Key_Return)
            if last:
                return

    def fix_in_review(self, file):
        sheet, truth = self.window.view.sheet, self.truths[file]

        def cells():
            return [cell for cell in sheet.cells if cell.tile.file == file]

        def select(cell):
            if sheet.cells[sheet.selected] is not cell:
                self.click(sheet, QPointF(cell.outline.bottomLeft()) + QPointF(20, -8))

        while false := false_faces(cells()[0].tile.faces, truth):
            select(cells()[false[0]])
            self.press(Qt.Key.Key_Delete)
        for landmark in wrong_points(cells()[0].tile.face, truth) if cells()[0].tile.face else ():
            cell = cells()[0]
            target, mark = cell.to_sheet(truth[landmark]), cell.handles[landmark]
            if cell.nearest(target) == landmark and (target - mark).manhattanLength() > 12:
                self.click(sheet, target)
            elif cell.box.contains(target.toPoint()):
                self.drag(sheet, mark, target)
        face = cells()[0].tile.face
        if face is None or wrong_points(face, truth):  # What a tile does not show is done in the Label view.
            select(cells()[0])
            self.press(Qt.Key.Key_E)
            wait_until(lambda: self.session.navigation.picture)
            self.fix_in_label()
            self.click(self.window.tabs["Review"], QPointF(10, 10))


def main():
    bioid = read_labels(SHARED / "data" / "bioid" / "landmarks.csv")
    chosen = [bioid.images[index * len(bioid.images) // FACES] for index in range(FACES)]
    truths, rows = {image.file: image.faces[0].points for image in chosen}, []
    for name, work, target in (("Label", Operator.label_all, "1"), ("Review", Operator.review_all, "far less than 1")):
        with scratch_home() as scratch:
            (folder := scratch / "photos").mkdir()
            for file in truths:
                shutil.copyfile(bioid.root / file, folder / file)
            with window_on(folder) as window:
                wait_until(lambda: window.session.prelabeller.finished)
                shown = [(window.session.selection.faces_of(file), truth) for file, truth in truths.items()]
                right = sum(len(faces) == 1 and not wrong_points(faces[0], truth) for faces, truth in shown)
                window.views.switch_to(name)
                operator = Operator(window, truths)
                work(operator)
            saved = read_folder(folder).images
        good = sum(len(image.faces) == 1 and not wrong_points(image.faces[0], truths[image.file]) for image in saved)
        inputs = operator.keys, operator.clicks, operator.drags
        rows.append((name, right, *inputs, f"{sum(inputs) / FACES:.2f}", target, f"{good} of {FACES}"))
    header = "View", "Right as predicted", "Keys", "Clicks", "Drags", "Inputs per face", "Target for a right face"
    print_table((*header, "Confirmed within 0.10"), rows)


if __name__ == "__main__":
    main()
