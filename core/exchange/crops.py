"""A folder of aligned crops: which faces go into it, what they are called, and what may be written over."""

import itertools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.alignment.templates import AlignmentError, Template, align
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.entry import Status, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import SKIP_MARKER
from faceloupe.core.media.images import read_image, to_grey, write_image

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_MARKER_TEXT = "Aligned crops. `faceloupe align` replaces them.\n"


@dataclass(frozen=True)
class Cropped:
    """What came of one image."""

    faces: int
    labelled: bool  # a person's points were used
    problems: tuple[str, ...]  # lines for the user


@dataclass(frozen=True, eq=False)
class Cropper:
    """Writes the aligned crops of the image whose path it is called with. It pickles, so that workers can call it."""

    root: Path
    output: Path
    template: Template
    settings: Settings
    model: "Model | None"
    labels: dict[str, list[np.ndarray]]  # by file, where a person has settled which faces there are
    shared_names: frozenset[str]  # lower-case names that need their ending to tell their crops apart
    replacing: bool  # the output folder holds nothing but earlier crops

    @classmethod
    def prepare(
        cls,
        root: Path,
        files: Sequence[str],
        output: Path,
        template: Template,
        settings: Settings,
        model: "Model | None",
    ) -> "Cropper":
        """Read the labels of `files`, which are relative to `root`, and make the output folder."""
        labels = _labels(root, files)
        names = Counter(file.casefold() for file in files)
        names.update(file.rpartition(".")[0].casefold() for file in files)
        output = output.resolve()
        return cls(
            root=root,
            output=output,
            template=template,
            settings=settings,
            model=model,
            labels=labels,
            shared_names=frozenset(name for name, count in names.items() if count > 1),
            replacing=_prepare_output(output, root, files),
        )

    def __call__(self, path: Path) -> Cropped:
        file = path.relative_to(self.root).as_posix()
        image = read_image(path)
        faces = self._faces(file, image)
        stem = file.rpartition(".")[0]
        name = file if stem.casefold() in self.shared_names else stem
        targets = (self.output / f"{name}_{number}.png" for number in itertools.count(1))
        # A link inside the output folder may lead anywhere.
        target_folder = (self.output / name).parent
        may_replace = self.replacing and target_folder.resolve().is_relative_to(self.output)
        problems = []
        for number, points in enumerate(faces, 1):
            try:
                crop = align(image, points, self.template)
            except AlignmentError as error:
                problems.append(f"{path}: face {number}: {error}")
                continue
            target = next(targets)
            if not may_replace and os.path.lexists(target):
                problems.append(f"{target}: this file exists and may be a photo, so it is kept; choose a new folder")
            else:
                write_image(target, crop, durable=False)
        if may_replace:
            # An earlier run may have had more faces for this image.
            for stale in itertools.takewhile(Path.exists, targets):
                stale.unlink()
        return Cropped(faces=len(faces) - len(problems), labelled=file in self.labels, problems=tuple(problems))

    def _faces(self, file: str, image: np.ndarray) -> list[np.ndarray]:
        if file in self.labels:
            return self.labels[file]
        from faceloupe.core.detection.pipeline import detect  # Late: a folder that is all labelled needs no Numba.

        return [face.points for face in detect(to_grey(image), self.model, self.settings)]


def _labels(root: Path, files: Sequence[str]) -> dict[str, list[np.ndarray]]:
    """Each image's faces as the window shows them, unless they are the model's or the image has changed since."""
    store = Store(root, writing=False)
    store.reconcile(files)
    labels: dict[str, list[np.ndarray]] = {}
    for file, status in store.statuses().items():
        if status is Status.SKIP:
            labels[file] = []
        elif status not in (Status.CHANGED, Status.MISSING):
            entry = store.entry(file)
            if entry.faces is not None or status is Status.NO_FACE:
                labels[file] = [face.points for face in shown(entry, None)]
    return labels


def _prepare_output(output: Path, root: Path, files: Sequence[str]) -> bool:
    """Make the output folder, and say whether its files may be replaced: it is marked as ours and holds no source."""
    if output.exists() and not output.is_dir():
        raise FaceloupeError(f"{output}: this is a file; the crops need a folder")
    if output == root.resolve() and len(files) > 1:
        raise FaceloupeError(f"{output}: the crops would mix with the photos; choose another folder")
    output.mkdir(parents=True, exist_ok=True)
    marker = output / SKIP_MARKER
    if not marker.exists():
        if any(output.iterdir()):
            return False
        # The marker also keeps a folder of crops out of the photos, should it lie among them.
        marker.write_text(_MARKER_TEXT, encoding="utf-8")
        return True
    if marker.read_bytes().strip() != _MARKER_TEXT.strip().encode():
        return False
    inside = os.path.join(output, "")  # noqa: PTH118 - a Path per file would be slow
    return not any(os.path.realpath(f"{root}/{file}").startswith(inside) for file in files)
