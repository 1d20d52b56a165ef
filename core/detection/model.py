"""A trained model, and its file: a NumPy .npz archive with a format version and nothing pickled."""

import hashlib
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import DEFAULT_MODEL, FINDER_NETWORKS
from faceloupe.core.base.wording import counted
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.data.scheme_files import SchemeError
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import SIDE
from faceloupe.core.detection.dense.stage import DenseStage
from faceloupe.core.detection.finder.screening import Finder
from faceloupe.core.detection.finder_memory import FinderMemory
from faceloupe.core.detection.mirror_pairs import PART_OF, UNMIRRORED
from faceloupe.core.detection.network_finder.finder import Networks
from faceloupe.core.detection.own_detector import OnnxDetector
from faceloupe.core.detection.refinement.refiner import Refiner
from faceloupe.core.outputs.files import OutputFile

# An archive's entries are named after the fields of the classes below, so renaming a field makes a new version.
FORMAT_VERSION = 2
_LARGEST_MEGABYTES = 1024
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, SchemeError, LookupError, ValueError, TypeError, RuntimeError)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model: the parts of the pipeline, and a record of the images that they were trained on.

    Models come from training or from `Model.load`, and never change.

    Attributes
    ----------
    scheme : Scheme
        The landmarks that it places.
    identity : str
        A short hash of its contents.
    """

    landmarks: np.ndarray  # the names of the five points, in order
    finder: Finder  # the cascade finder
    cascades: tuple[Cascade, ...]  # one for each landmark, but mirror pairs share one
    refiner: Refiner
    fingerprints: np.ndarray  # of the images that it learnt from, sorted
    adapted_on: np.ndarray  # those of them that the refiner's correction came from, in a model of format 1
    networks: Networks | None = None  # the convolutional finder; without it, `auto` uses the cascade finder
    finder_memory: FinderMemory | None = None  # what adapting taught the convolutional finder
    dense: DenseStage | None = None  # places the model's scheme; without it, the five points are the answer
    detector: OnnxDetector | None = None  # a person's own, which `auto` then runs in place of the finder

    def __post_init__(self) -> None:
        if [cascade.side for cascade in self.cascades] != [SIDE] * len(UNMIRRORED):
            raise ValueError("the cascades do not fit the landmarks")

    @property
    def scheme(self) -> Scheme:
        """The landmarks that the model places."""
        return self.dense.scheme if self.dense else FIVE_POINTS

    def for_scheme(self, scheme: Scheme) -> "Model":
        """The model for another scheme of landmarks.

        It keeps what it has learnt of the landmarks that the two share. It places the others as the built-in models
        do, or else by their places on the scheme's mean face.
        """
        if scheme == self.scheme:
            return self
        if self.dense and self.dense.is_trained:
            stage = self.dense.for_scheme(scheme)
        elif scheme == FIVE_POINTS:
            return replace(self, dense=None)
        else:
            stage = DenseStage.of(scheme)
        return replace(self, dense=replace(stage, derived_from=self.origin))

    def check_scheme(self, scheme: Scheme, *, name: str) -> None:
        """Refuse the model, by its `name`, if it was made for other landmarks. A five-point model suits any."""
        ours, theirs = set(self.scheme.ids), set(scheme.ids)
        if self.scheme != FIVE_POINTS and not (ours <= theirs or (theirs <= ours and scheme != FIVE_POINTS)):
            raise FaceloupeError(
                f"{name}: this model places the {counted(len(ours), 'landmark')} of the scheme “{self.scheme.name}”, "
                f"and not the {len(theirs):,} of “{scheme.name}”"
            )

    @property
    def origin(self) -> str:
        """The identity of the model that `for_scheme` made this one from, or else its own."""
        return (self.dense and self.dense.derived_from) or self.identity

    def cascade_for(self, landmark: int) -> Cascade:
        """The cascade that finds this landmark."""
        return self.cascades[PART_OF[landmark]]

    @cached_property
    def trained_on(self) -> frozenset[str]:
        """`images.fingerprint` of every image that it learnt from."""
        return frozenset(self.fingerprints.tolist())

    @cached_property
    def identity(self) -> str:
        """A short hash of its contents."""
        digest = hashlib.sha256()
        for name, array in _flatten("model", self):
            digest.update(name.encode())
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()[:12]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model file, whole or not at all.

        Parameters
        ----------
        path : str or path-like
            The file to write, usually named ``*.npz``. It may replace a model that Faceloupe wrote.
        overwrite : bool, optional
            Replace any other file too, but for an image or a folder's labels.
        """
        with OutputFile(Path(path), "model", overwrite=overwrite).writing() as draft:
            self.write(draft)

    def write(self, path: Path) -> None:
        """Write a model file at a path that the program chose. `save` is for one that a person gave."""
        arrays: dict[str, Any] = {name: _narrowed(array) for name, array in _flatten("model", self)}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        """Read a model file.

        Parameters
        ----------
        path : str or path-like
            A file that `save` or the ``train`` command wrote. Or the ``.onnx`` file of YuNet or SCRFD, which gives
            the default model with that detector in place of its face finder.

        Returns
        -------
        Model

        Raises
        ------
        FaceloupeError
            If the file is missing, damaged, too large, or from a newer Faceloupe.
        """
        path = Path(path)
        try:
            if path.suffix.lower() == ".onnx":
                return replace(default_model(), detector=_read_detector(path))
            with zipfile.ZipFile(path) as entries, np.load(path) as archive:
                if sum(entry.file_size for entry in entries.infolist()) > _LARGEST_MEGABYTES << 20:
                    raise FaceloupeError(f"{path}: larger than the limit of {_LARGEST_MEGABYTES} MB for a model")
                return _read_archive(path, archive)
        except OSError as error:
            raise FaceloupeError(f"{path}: {error.strerror or 'damaged'}") from error
        except _DAMAGE as error:
            raise FaceloupeError(f"{path}: damaged, or not a Faceloupe model") from error


@cache
def default_model() -> Model:
    """The model that ships with the product."""
    return replace(Model.load(DEFAULT_MODEL), networks=default_networks())


@cache
def default_networks() -> Networks:
    """The convolutional finder that ships with the product."""
    proposals = np.fromfile(FINDER_NETWORKS / "proposals.onnx", np.uint8)
    verifier = np.fromfile(FINDER_NETWORKS / "verifier.onnx", np.uint8)
    return Networks(proposals, verifier)


def _read_detector(path: Path) -> OnnxDetector:
    if path.stat().st_size > _LARGEST_MEGABYTES << 20:
        raise FaceloupeError(f"{path}: larger than the limit of {_LARGEST_MEGABYTES} MB for a model")
    detector = OnnxDetector(np.fromfile(path, np.uint8))
    try:
        detector.check()
    except ValueError as error:
        raise FaceloupeError(f"{path}: damaged, or not the ONNX file of YuNet or SCRFD") from error
    return detector


def _read_archive(path: Path, archive: Mapping[str, np.ndarray]) -> Model:
    version = int(archive["format_version"])
    if version > FORMAT_VERSION:
        raise FaceloupeError(f"{path}: made by a newer Faceloupe (model format {version}); update to use it")
    if tuple(archive["model/landmarks"].tolist()) != FIVE_POINTS.names:
        raise FaceloupeError(f"{path}: trained for other landmarks")
    model: Model = _rebuild("model", Model, archive)
    known = {name for name, _ in _flatten("model", model)}
    unknown = sorted(archive.keys() - known - {"format_version"})
    if unknown:
        raise FaceloupeError(f"{path}: holds {unknown[0][:80]!r}, which this Faceloupe does not know; update to use it")
    if model.networks:
        model.networks.load()
    if model.detector:
        model.detector.check()
    return model


def _flatten(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The archive entries of a value. A tuple's own entry holds its length, and None has no entry."""
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(f"{name}/{field.name}", getattr(value, field.name))
    elif isinstance(value, tuple):
        yield name, np.array(len(value))
        for index, item in enumerate(value):
            yield from _flatten(f"{name}/{index}", item)
    elif value is not None:
        yield name, np.asarray(value)


def _narrowed(array: np.ndarray) -> np.ndarray:
    """`array` in half precision, if that loses nothing."""
    if array.dtype != np.float32:
        return array
    half = array.astype(np.float16)
    return half if np.array_equal(half, array) else array


def _rebuild(name: str, kind: Any, archive: Mapping[str, np.ndarray]) -> Any:
    """The value of type `kind` that `_flatten` stored under `name`."""
    if get_origin(kind) is UnionType:
        if not any(f"{entry}/".startswith(f"{name}/") for entry in archive):
            return None
        return _rebuild(name, get_args(kind)[0], archive)
    if get_origin(kind) is tuple:
        item_kind = get_args(kind)[0]
        return tuple(_rebuild(f"{name}/{index}", item_kind, archive) for index in range(archive[name]))
    if isinstance(kind, type) and is_dataclass(kind):
        values = [_rebuild(f"{name}/{field.name}", field.type, archive) for field in fields(kind)]
        return kind(*values)
    array = archive[name]
    if kind is not np.ndarray:
        return kind(array)
    if array.dtype == np.float16:
        return array.astype(np.float32)
    return array
