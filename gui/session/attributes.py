"""Describing the selected face and the current image: attributes, tags and comments."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from faceloupe.core.data.faces import Face
from faceloupe.core.dataset.attributes import Attribute, with_value
from faceloupe.core.labels.undo import Edit
from faceloupe.core.project.project import Project
from faceloupe.gui.session.labels import Labels
from faceloupe.gui.session.navigation import Navigation
from faceloupe.gui.session.selection import Selection


class Attributes(QObject):
    """The folder's definitions, and their values for what is selected. Each change is one undo step."""

    definitions_changed = Signal()
    noticed = Signal(str)

    def __init__(self, parent: QObject, *, navigation: Navigation, labels: Labels, selection: Selection) -> None:
        super().__init__(parent)
        self.definitions: tuple[Attribute, ...] = ()
        self._navigation = navigation
        self._labels = labels
        self._selection = selection
        self._project: Project | None = None
        labels.definitions_changed.connect(self._read_definitions)

    def reset(self, project: Project | None) -> None:
        """Take up the definitions of another folder."""
        self._project = project
        self._read_definitions()

    def define(self, definitions: Sequence[Attribute]) -> bool:
        """Replace the definitions, and say whether that worked. Raises FaceloupeError for some that cannot be used."""
        assert self._project
        return self._labels.apply(self._project.dataset.plan_definitions(definitions))

    def can_set(self, attribute: Attribute) -> bool:
        """Whether there is an image for a tag, or a face for an attribute."""
        return self._navigation.has_image() if attribute.is_tag else self._selection.has_face()

    def value(self, attribute: Attribute) -> str:
        """What the selected face, or the current image, has for an attribute; empty if nothing."""
        file = self._navigation.file
        if attribute.is_tag and self._project and file:
            return self._project.store.entry(file).tags.get(attribute.name, "")
        face = self._selection.face
        return face.attributes.get(attribute.name, "") if face else ""

    def step(self, attribute: Attribute) -> None:
        """Give an attribute its next value, as its key does."""
        self.set(attribute, attribute.after(self.value(attribute)))

    def set(self, attribute: Attribute, value: str) -> None:
        """Set an attribute or, with an empty value, clear it."""
        file = self._navigation.file
        face = self._selection.face
        if not (self._project and file) or value == self.value(attribute):
            return
        name = attribute.name
        title = f"Set {name}" if value else f"Clear {name}"
        if attribute.is_tag:
            entry = self._project.store.entry(file)
            entry = replace(entry, tags=with_value(entry.tags, name, value))
            self._labels.apply(Edit(title, {file: entry}, self._selection.face_index))
        elif face:
            self._replace_face(title, replace(face, attributes=with_value(face.attributes, name, value)))
        if self.value(attribute) == value:
            self.noticed.emit(f"{name}: {value or 'not set'}")

    def set_comment(self, comment: str) -> None:
        """Give the selected face a comment or, with an empty one, remove it."""
        face = self._selection.face
        if face and face.comment != comment:
            self._replace_face("Comment", replace(face, comment=comment))

    def _replace_face(self, title: str, described: Face) -> None:
        file = self._navigation.file
        assert self._project and file
        entry = self._project.store.entry(file)
        index = self._selection.face_index
        # The stored faces, since those shown lose their confirmation under a mark.
        faces = list(entry.faces or self._selection.faces)
        if index < len(faces):
            faces[index] = replace(faces[index], attributes=described.attributes, comment=described.comment)
            self._labels.apply(Edit(title, {file: replace(entry, faces=tuple(faces))}, index))

    def _read_definitions(self) -> None:
        definitions = self._project.dataset.attributes if self._project else ()
        if definitions != self.definitions:
            self.definitions = definitions
            self.definitions_changed.emit()
