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

_MARK = "Aligned crops. `faceloupe align` replaces them.\n"


@dataclass(frozen=True)
class Cropped:
    """What came of one image."""

    faces: int
    labelled: bool  # a person's points were used
    problems: tuple[str, ...]  # lines for the user


@dataclass(frozen=True, eq=False)
class Cropper:
    """Call it with an image's path. It pickles, so that workers can."""

    root: Path
    output: Path
    template: Template
    settings: Settings
    model: "Model | None"
    labels: dict[str, list[np.ndarray]]  # by file, where a person has settled which faces there are
    namesakes: frozenset[str]  # lower-case names that need their ending to tell their crops apart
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
        names = Counter(name.casefold() for file in files for name in (file, file.rpartition(".")[0]))
        namesakes = frozenset(name for name, count in names.items() if count > 1)
        output = output.resolve()
        return cls(root, output, template, settings, model, labels, namesakes, _claim(output, root, files))

    def __call__(self, path: Path) -> Cropped:
        file = path.relative_to(self.root).as_posix()
        image = read_image(path)
        faces = self.labels.get(file)
        if faces is None:
            from faceloupe.core.detection.pipeline import detect  # Late: a folder that is all labelled needs no Numba.

            faces = [face.points for face in detect(to_grey(image), self.model, self.settings)]
        stem = file.rpartition(".")[0]
        name = file if stem.casefold() in self.namesakes else stem
        targets = (self.output / f"{name}_{number}.png" for number in itertools.count(1))
        # A link inside the output folder may lead anywhere.
        ours = self.replacing and (self.output / name).parent.resolve().is_relative_to(self.output)
        problems = []
        for number, points in enumerate(faces, 1):
            try:
                crop = align(image, points, self.template)
            except AlignmentError as error:
                problems.append(f"{path}: face {number}: {error}")
                continue
            target = next(targets)
            if not ours and os.path.lexists(target):
                problems.append(f"{target}: this file exists and may be a photo, so it is kept; choose a new folder")
            else:
                write_image(target, crop, durable=False)
        if ours:
            # An earlier run may have had more faces for this image.
            for stale in itertools.takewhile(Path.exists, targets):
                stale.unlink()
        return Cropped(len(faces) - len(problems), file in self.labels, tuple(problems))


def _labels(root: Path, files: Sequence[str]) -> dict[str, list[np.ndarray]]:
    """Each image's faces as the window shows them, unless they are the model's or the image has changed since."""
    store = Store(root, writing=False)
    store.reconcile(files)
    return {
        file: [] if status is Status.SKIP else [face.points for face in shown(entry, None)]
        for file, status in store.statuses().items()
        if status not in (Status.CHANGED, Status.MISSING)
        and ((entry := store.entry(file)).faces is not None or status in (Status.NO_FACE, Status.SKIP))
    }


def _claim(output: Path, root: Path, files: Sequence[str]) -> bool:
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
        marker.write_text(_MARK, encoding="utf-8")
        return True
    inside = os.path.join(output, "")  # noqa: PTH118 - a Path per file would be slow
    return marker.read_bytes().strip() == _MARK.strip().encode() and not any(
        os.path.realpath(f"{root}/{file}").startswith(inside) for file in files
    )
