"""A trained model, and its file: a NumPy .npz archive with a format version and nothing pickled."""

import hashlib
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import cache, cached_property
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

import numpy as np

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.resources import DEFAULT_MODEL
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import CASCADE_OF, SIDE, UNMIRRORED
from faceloupe.core.detection.finder.screening import Finder
from faceloupe.core.detection.refinement.refiner import Refiner

# An archive's entries are named after the fields of the classes below, so renaming a field makes a new version.
FORMAT_VERSION = 1
_LARGEST_MEGABYTES = 1024


@dataclass(frozen=True, eq=False)
class Model:
    """All that is learnt."""

    landmarks: np.ndarray  # names, in order
    finder: Finder
    cascades: tuple[Cascade, ...]  # one for each landmark, but mirror pairs share one
    refiner: Refiner
    fingerprints: np.ndarray  # of the images that it learnt from, sorted
    adapted_on: np.ndarray  # those of them that the refiner's correction came from

    def __post_init__(self) -> None:
        if [cascade.side for cascade in self.cascades] != [SIDE] * len(UNMIRRORED):
            raise ValueError("the cascades do not fit the landmarks")

    @property
    def scheme(self) -> Scheme:
        """The landmarks that the model places."""
        return FIVE_POINTS

    def cascade_for(self, landmark: int) -> Cascade:
        """The cascade that finds this landmark."""
        return self.cascades[CASCADE_OF[landmark]]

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

    def save(self, path: Path) -> None:
        """Write it whole or not at all."""
        arrays: dict[str, Any] = {name: _narrowed(array) for name, array in _flatten("model", self)}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, format_version=FORMAT_VERSION, **arrays)

    @staticmethod
    def load(path: Path) -> "Model":
        """Read a model, or refuse the file by name."""
        try:
            with zipfile.ZipFile(path) as entries, np.load(path) as archive:
                if sum(entry.file_size for entry in entries.infolist()) > _LARGEST_MEGABYTES << 20:
                    raise FaceloupeError(f"{path}: larger than the limit of {_LARGEST_MEGABYTES} MB for a model")
                if (version := int(archive["format_version"])) > FORMAT_VERSION:
                    raise FaceloupeError(
                        f"{path}: made by a newer Faceloupe (model format {version}); update to use it"
                    )
                if tuple(archive["model/landmarks"].tolist()) != FIVE_POINTS.names:
                    raise FaceloupeError(f"{path}: trained for other landmarks")
                model: Model = _rebuild("model", Model, archive)
                known = {"format_version", *(name for name, _ in _flatten("model", model))}
                if unknown := sorted(archive.keys() - known):
                    raise FaceloupeError(
                        f"{path}: holds {unknown[0][:80]!r}, which this Faceloupe does not know; update to use it"
                    )
                return model
        except OSError as error:
            raise FaceloupeError(f"{path}: {error.strerror or 'damaged'}") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError) as error:
            raise FaceloupeError(f"{path}: damaged, or not a Faceloupe model") from error


@cache
def default_model() -> Model:
    """The model that ships with the product."""
    return Model.load(DEFAULT_MODEL)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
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
    """Half precision, where that loses nothing."""
    exact = array.dtype == np.float32 and np.array_equal(array.astype(np.float16), array)
    return array.astype(np.float16) if exact else array


def _rebuild(name: str, kind: Any, archive: Mapping[str, np.ndarray]) -> Any:
    if get_origin(kind) is UnionType:
        present = any(f"{entry}/".startswith(f"{name}/") for entry in archive)
        return _rebuild(name, get_args(kind)[0], archive) if present else None
    if get_origin(kind) is tuple:
        return tuple(_rebuild(f"{name}/{index}", get_args(kind)[0], archive) for index in range(archive[name]))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(*(_rebuild(f"{name}/{field.name}", field.type, archive) for field in fields(kind)))
    array = archive[name]
    if kind is not np.ndarray:
        return kind(array)
    return array.astype(np.float32) if array.dtype == np.float16 else array
