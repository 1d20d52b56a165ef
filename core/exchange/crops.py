"""A folder of aligned crops: which faces go into it, what they are called, and what may be written over."""

import io
import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from faceloupe.core.alignment.templates import AlignmentError, Template, align, five_points
from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.faces import Face
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.entry import Mark, Status, shown
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import SKIP_MARKER
from faceloupe.core.media.images import read_image
from faceloupe.core.outputs.folders import Manifest, read_manifest, sources_inside, write_manifest
from faceloupe.core.outputs.protected import OutputExists, check_place, digest, file_digest, has_store
from faceloupe.core.parallel.batch import stop_if_asked

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_KIND = "crops"
_MARKER_TEXT = "Aligned crops. `faceloupe align` replaces them.\n"


@dataclass(frozen=True)
class Cropped:
    """What came of one image."""

    faces: int
    labelled: int  # of the faces, those whose points a person has confirmed
    problems: tuple[str, ...]  # lines for the user
    written: Manifest


@dataclass(frozen=True, eq=False)
class Cropper:
    """Writes the aligned crops of the image whose path it is called with. It pickles, so that workers can call it."""

    root: Path
    output: Path
    template: Template
    settings: Settings
    model: "Model | None"
    scheme: Scheme  # of the labels
    labels: dict[str, tuple[Face, ...]]  # by file, where a person has settled which faces there are
    shared_names: frozenset[str]  # lower-case names that need their ending to tell their crops apart
    earlier: Manifest  # the crops of earlier runs
    sources: frozenset[str]  # the photos that lie in the output folder
    overwrite: bool

    @classmethod
    def prepare(
        cls,
        root: Path,
        files: Sequence[str],
        output: Path,
        *,
        template: Template,
        settings: Settings,
        model: "Model | None",
        overwrite: bool,
    ) -> "Cropper":
        """Read the labels of `files`, which are relative to `root`, and make the output folder."""
        store = Store(root, writing=False)
        store.reconcile(files)
        names = Counter(file.casefold() for file in files)
        names.update(file.rpartition(".")[0].casefold() for file in files)
        check_place(output)
        output = output.resolve()
        _prepare_output(output, root, files)
        return cls(
            root=root,
            output=output,
            template=template,
            settings=settings,
            model=model,
            scheme=store.scheme,
            labels=_labels(store),
            shared_names=frozenset(name for name, count in names.items() if count > 1),
            earlier=read_manifest(output, _KIND),
            sources=frozenset(sources_inside(output, root, files)),
            overwrite=overwrite,
        )

    @contextmanager
    def recording(self) -> Iterator[Manifest]:
        """Yield a manifest for the crops that are written, which is saved even if the run is stopped."""
        written: Manifest = {}
        try:
            yield written
        finally:
            if written:
                write_manifest(self.output, _KIND, self.earlier | written)

    def __call__(self, path: Path) -> Cropped:
        file = path.relative_to(self.root).as_posix()
        stem = file.rpartition(".")[0]
        name = file if stem.casefold() in self.shared_names else stem
        if is_video(file):
            return self._crop_video(file, name)
        image = read_image(path)
        faces = self._faces(file, image)
        targets = (f"{name}_{number}.png" for number in itertools.count(1))
        problems = []
        written = {}
        labelled = 0
        for number, face in enumerate(faces, 1):
            try:
                crop = align(image, face.points, self.template)
                target = next(targets)
                written[target] = self._write(target, crop)
                labelled += face.confirmed
            except AlignmentError as error:
                problems.append(f"{path}: face {number}: {error}")
            except FaceloupeError as error:
                problems.append(str(error))
        # An earlier run may have had more faces for this image.
        for stale in itertools.takewhile(self.earlier.__contains__, targets):
            if self._is_own(stale) and not self._is_protected(stale):
                (self.output / stale).unlink()
        return Cropped(faces=len(written), labelled=labelled, problems=tuple(problems), written=written)

    def _crop_video(self, file: str, name: str) -> Cropped:
        """Write a folder of crops for each track, named after their frames."""
        from faceloupe.core.tracking.videos import shown_frames, track_labelled_video

        path = self.root / file
        clip = track_labelled_video(self.root, file, self.model, self.settings, progress=stop_if_asked)
        problems = [f"{path}: {clip.source.problem}"] if clip.source.problem else []
        written = {}
        for frame, image, faces in shown_frames(path, clip):
            if frame in clip.entries and clip.entries[frame].mark is Mark.SKIP:
                continue
            for number, face in enumerate(faces, 1):
                folder = f"untracked-{number}" if face.track is None else f"track-{face.track}"
                target = f"{name}/{folder}/{frame:06}.png"
                try:
                    if np.isfinite(face.points).any():
                        crop = align(image, five_points(face.points, clip.source.scheme), self.template)
                        written[target] = self._write(target, crop)
                except AlignmentError as error:
                    problems.append(f"{path}: frame {frame}: {error}")
                except FaceloupeError as error:
                    problems.append(str(error))
        for stale in self.earlier.keys() - written.keys():
            is_of_video = stale.startswith((f"{name}/track-", f"{name}/untracked-")) and stale[-10:-4].isdecimal()
            if is_of_video and self._is_own(stale) and not self._is_protected(stale):
                (self.output / stale).unlink()
        return Cropped(faces=len(written), labelled=0, problems=tuple(problems), written=written)

    def _write(self, name: str, crop: np.ndarray) -> str:
        """Save a crop, and return its digest."""
        encoded = io.BytesIO()
        Image.fromarray(crop).save(encoded, "PNG", compress_level=1)
        data = encoded.getvalue()
        target = self.output / name
        if os.path.lexists(target):
            if self._is_protected(name):
                raise FaceloupeError(
                    f"{target}: this file exists and may be a photo, so it is kept; choose a new folder"
                )
            # Among the sources, a crop may have become one of the photos.
            is_replaceable = self._is_own(name) and not self.sources
            if not (self.overwrite or is_replaceable or file_digest(target) == digest(data)):
                raise OutputExists(f"{target}: this file exists, and is not an unedited crop")
        with replacing(target, durable=False) as draft:
            draft.write_bytes(data)
        return digest(data)

    def _is_own(self, name: str) -> bool:
        return self.earlier.get(name) == file_digest(self.output / name)

    def _is_protected(self, name: str) -> bool:
        # A link inside the output folder may lead anywhere.
        leads_out = not (self.output / name).parent.resolve().is_relative_to(self.output)
        return leads_out or name in self.sources or (has_store(self.output) and not self._is_own(name))

    def _faces(self, file: str, image: np.ndarray) -> list[Face]:
        """The faces to crop, with their five points."""
        if file in self.labels:
            return [self._with_five_points(face, image) for face in self.labels[file]]
        from faceloupe.core.detection.pipeline import detect  # Late: a folder that is all labelled needs no Numba.

        found = detect(image, self._five_point_model, self.settings)
        # A face that is too small or blurred for points would give no useful crop.
        return [Face(face.points, confirmed=False) for face in found if np.isfinite(face.points).any()]

    def _with_five_points(self, face: Face, image: np.ndarray) -> Face:
        five = five_points(face.points, self.scheme)
        if face.box is None or np.isfinite(five[:, 0]).sum() >= 2:
            return Face(five, confirmed=face.confirmed)
        from faceloupe.core.detection.model import default_model
        from faceloupe.core.detection.pipeline import place_in_box

        return Face(place_in_box(image, self._five_point_model or default_model(), face.box).points, confirmed=False)

    @cached_property
    def _five_point_model(self) -> "Model | None":
        return (
            self.model if self.model is None or self.model.scheme == FIVE_POINTS else self.model.for_scheme(FIVE_POINTS)
        )


def _labels(store: Store) -> dict[str, tuple[Face, ...]]:
    """Each image's faces as the window shows them, unless they are the model's or the image has changed since."""
    labels: dict[str, tuple[Face, ...]] = {}
    for file, status in store.statuses().items():
        if status is Status.SKIP:
            labels[file] = ()
        elif status not in (Status.CHANGED, Status.MISSING):
            entry = store.entry(file)
            faces = shown(entry, None)
            can_align = all(face.box or (len(store.scheme) > 1 and not face.todo.all()) for face in faces)
            if can_align and (entry.faces is not None or status is Status.NO_FACE):
                labels[file] = faces
    return labels


def _prepare_output(output: Path, root: Path, files: Sequence[str]) -> None:
    if output.exists() and not output.is_dir():
        raise FaceloupeError(f"{output}: this is a file; the crops need a folder")
    if output == root.resolve() and len(files) > 1:
        raise FaceloupeError(f"{output}: the crops would mix with the photos; choose another folder")
    output.mkdir(parents=True, exist_ok=True)
    if not any(output.iterdir()):
        # The marker keeps a folder of crops out of the photos, should it lie among them.
        (output / SKIP_MARKER).write_text(_MARKER_TEXT, encoding="utf-8")
