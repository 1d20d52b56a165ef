"""The models that a folder has had, and which of them it uses."""

import json
import re
import threading
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.labels.locations import DIRECTORY, fallback_directory, writable_directory

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

FORMAT_VERSION = 1
DEFAULT = "default"  # stands for whichever model ships with the release that is running

_MODELS_DIRECTORY = "models"
_BACKGROUND_TITLE = "Learnt while labelling"
_INDEX_FILE = "history.json"
_NUMBERED_TITLE = re.compile(r"Model (\d{1,9})")
_IDENTITY = re.compile(r"[0-9a-f]{6,64}")
_index_lock = threading.Lock()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


@dataclass(frozen=True)
class ModelRecord:
    """One model's entry in the history. The fields' names are saved."""

    identity: str  # `Model.identity`, or DEFAULT
    title: str
    summary: str = ""  # how it was made and how it tested
    made: str = field(default_factory=_now)
    built_on: str = ""  # for a model that was learnt in the background, the identity of the one that it started from


DEFAULT_RECORD = ModelRecord(DEFAULT, "Default model", "Ships with Faceloupe.", made="")


@dataclass(frozen=True)
class ModelIndex:
    """A folder's models at one moment."""

    records: tuple[ModelRecord, ...] = (DEFAULT_RECORD,)  # oldest first
    current: str = DEFAULT  # the identity of the one in use

    def record(self, identity: str) -> ModelRecord | None:
        """The record that has this identity, if any."""
        return next((record for record in self.records if record.identity == identity), None)

    @property
    def current_record(self) -> ModelRecord:
        """The record of the model in use."""
        return self.record(self.current) or DEFAULT_RECORD

    @property
    def base_record(self) -> ModelRecord:
        """The record of the model that a person last chose or trained, which all further learning starts from."""
        return self.record(self.current_record.built_on or self.current) or DEFAULT_RECORD


class NewerHistory(FaceloupeError):
    """A history that a later release wrote. It is neither read nor written over."""


class ModelHistory:
    """A folder's model files and their index. Every call goes to the disk, so all views and windows agree."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A folder that cannot be written has its later models among the user's own data.
        self._directories = (
            folder / DIRECTORY / _MODELS_DIRECTORY,
            fallback_directory(folder) / _MODELS_DIRECTORY,
        )

    def read(self) -> ModelIndex:
        """Read the index. Raises FaceloupeError if it is damaged or too new."""
        paths = self._existing(_INDEX_FILE)
        if not paths:
            return ModelIndex()
        path = max(paths, key=_modified)
        try:
            document = json.loads(path.read_bytes())
            version = document["version"]
            if version > FORMAT_VERSION:
                raise NewerHistory(f"{path}: made by a newer Faceloupe (history format {version}); update it")
            records = map(_parse_record, document["models"])
            index = ModelIndex((DEFAULT_RECORD, *records), document["current"])
            if index.record(index.current) is None:
                raise LookupError(index.current)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise FaceloupeError(f"{path}: the list of models is damaged") from error
        return index

    def read_or_rebuild(self) -> ModelIndex:
        """Read the index or, if it is damaged, make it again from the model files."""
        try:
            return self.read()
        except NewerHistory:
            raise
        except FaceloupeError:
            return self._rebuilt_index()

    def index_for_display(self, in_use: "Model | None") -> ModelIndex:
        """The index with `in_use`, if given, as its current model. A history that is too new shows as empty."""
        try:
            index = self.read_or_rebuild()
        except NewerHistory:
            return ModelIndex()
        if in_use is None:
            return index
        if index.record(in_use.origin):
            return replace(index, current=in_use.origin)
        return replace(index, current=DEFAULT)

    def load(self, identity: str) -> "Model":
        """Read the model that has this identity."""
        if identity == DEFAULT:
            return load_model(None)
        name = f"{identity}.npz"
        paths = self._existing(name) or [self._directories[0] / name]
        return load_model(paths[0])

    def load_current(self) -> "tuple[Model, str]":
        """The model in use and ""; or, if that cannot be read, the default model and a line that says why."""
        try:
            return self.load(self.read().current), ""
        except FaceloupeError as error:
            return self.load(DEFAULT), f"The default model stands in for this folder's own. {error}"

    def add(self, model: "Model", summary: str, *, built_on: str = "") -> ModelRecord:
        """Keep a model, without choosing it. One that is already kept keeps its record.

        A model that was learnt in the background, which has a `built_on`, is kept only until another takes its place.
        """
        if model.identity == self.load(DEFAULT).identity:
            return DEFAULT_RECORD
        with _index_lock:
            # A damaged index is mended first, or rebuilding it would take the new file for a recovered one.
            self._write(self.read_or_rebuild())
        # The file comes first, so that the index never names a model that is not there.
        model.write(self._writable_directory() / f"{model.identity}.npz")
        with _index_lock:
            index = self.read()
            record = index.record(model.identity)
            if record is None or (record.built_on and not built_on):
                others = tuple(each for each in index.records if each != record)
                title = _BACKGROUND_TITLE if built_on else _next_title(index)
                record = ModelRecord(model.identity, title, summary, built_on=built_on)
                self._write_pruned(replace(index, records=(*others, record)), keep=record.identity)
        return record

    def choose(self, identity: str) -> None:
        """Make a kept model the one that the folder opens with."""
        with _index_lock:
            index = self.read_or_rebuild()
            if index.record(identity) is None:
                raise FaceloupeError(f"{self.folder}: that model is no longer in the folder's history")
            self._write_pruned(replace(index, current=identity), keep=identity)

    def remove(self, identity: str) -> None:
        """Delete a model for good, unless it is the default or the current one."""
        with _index_lock:
            index = self.read_or_rebuild()
            if identity in (DEFAULT, index.current) or index.record(identity) is None:
                return
            others = tuple(record for record in index.records if record.identity != identity)
            self._write(replace(index, records=others))
            path = self._writable_directory() / f"{identity}.npz"
            path.unlink(missing_ok=True)

    def _existing(self, name: str) -> list[Path]:
        paths = [directory / name for directory in self._directories]
        return [path for path in paths if path.is_file()]

    def _rebuilt_index(self) -> ModelIndex:
        paths = {}
        for directory in self._directories:
            for path in directory.glob("*.npz"):
                if _IDENTITY.fullmatch(path.stem):
                    paths[path.stem] = path
        records = [DEFAULT_RECORD]
        for path in sorted(paths.values(), key=_modified):
            made = datetime.fromtimestamp(path.stat().st_mtime, UTC)
            records.append(ModelRecord(path.stem, f"Recovered {path.stem[:6]}", made=made.isoformat()))
        return ModelIndex(tuple(records))

    def _writable_directory(self) -> Path:
        return writable_directory(self.folder) / _MODELS_DIRECTORY

    def _write_pruned(self, index: ModelIndex, *, keep: str) -> None:
        """Write the index, and delete the models from the background but for the current one and `keep`."""
        stale = [each for each in index.records if each.built_on and each.identity not in (index.current, keep)]
        self._write(replace(index, records=tuple(each for each in index.records if each not in stale)))
        for record in stale:
            (self._writable_directory() / f"{record.identity}.npz").unlink(missing_ok=True)

    def _write(self, index: ModelIndex) -> None:
        document = {
            "version": FORMAT_VERSION,
            "current": index.current,
            "models": [asdict(record) for record in index.records if record.identity != DEFAULT],
        }
        with replacing(self._writable_directory() / _INDEX_FILE) as draft:
            draft.write_text(json.dumps(document, indent=1))


def load_model(path: Path | None) -> "Model":
    """Read the model in a file or, for None, the default one."""
    from faceloupe.core.detection.model import Model, default_model  # Late, since it imports Numba.

    if path is None:
        return default_model()
    return Model.load(path)


def current_model(folder: Path) -> "tuple[Model, str]":
    """`ModelHistory.load_current` for a folder."""
    return ModelHistory(folder).load_current()


def _modified(path: Path) -> int:
    return path.stat().st_mtime_ns


def _next_title(index: ModelIndex) -> str:
    matches = [_NUMBERED_TITLE.fullmatch(record.title) for record in index.records]
    numbers = [int(match[1]) for match in matches if match]
    return f"Model {max(numbers, default=0) + 1}"


def _parse_record(saved: dict[str, str]) -> ModelRecord:
    saved = {"built_on": ""} | saved
    values = [str(saved[each.name]) for each in fields(ModelRecord)]
    record = ModelRecord(*values)
    datetime.fromisoformat(record.made)
    if not _IDENTITY.fullmatch(record.identity):  # It becomes a file name.
        raise ValueError(record.identity)
    return record
