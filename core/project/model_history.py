"""The models that a folder has had, and which of them it uses."""

import json
import re
import threading
from dataclasses import asdict, dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from faceloupe.core.base.atomic import replacing
from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.model import Model, default_model
from faceloupe.core.labels.locations import DIRECTORY, fallback_directory, writable_directory

FORMAT_VERSION = 1
DEFAULT = "default"  # stands for whichever model ships with the release that is running

_MODELS, _INDEX = "models", "history.json"
_NUMBERED = re.compile(r"^Model (\d{1,9})$")
_changing = threading.Lock()


@dataclass(frozen=True)
class Record:
    """What is remembered about one model."""

    identity: str  # `Model.identity`, or DEFAULT
    title: str
    summary: str = ""  # how it was made and how it fared
    made: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


DEFAULT_RECORD = Record(DEFAULT, "Default model", "Ships with Faceloupe.", made="")


@dataclass(frozen=True)
class Index:
    """The history at one moment."""

    records: tuple[Record, ...] = (DEFAULT_RECORD,)  # oldest first
    current: str = DEFAULT

    def record(self, identity: str) -> Record | None:
        return next((record for record in self.records if record.identity == identity), None)


class NewerHistory(FaceloupeError):
    """A history that a later release wrote. It is neither read nor written over."""


class ModelHistory:
    """Kept beside the folder's labels. Every call goes to the disk, so all views and windows agree."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A folder that cannot be written has its later models among the user's own data.
        self._places = folder / DIRECTORY / _MODELS, fallback_directory(folder) / _MODELS

    def read(self) -> Index:
        """Raises if the index is damaged or too new."""
        paths = [place / _INDEX for place in self._places if (place / _INDEX).is_file()]
        if not paths:
            return Index()
        path = max(paths, key=lambda path: path.stat().st_mtime_ns)
        try:
            data = json.loads(path.read_bytes())
            if data["version"] > FORMAT_VERSION:
                raise NewerHistory(f"{path}: made by a newer Faceloupe (history format {data['version']}); update it")
            index = Index((DEFAULT_RECORD, *map(_parse, data["models"])), data["current"])
            if index.record(index.current) is None:
                raise LookupError(index.current)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise FaceloupeError(f"{path}: the list of models is damaged") from error
        return index

    def salvage(self) -> Index:
        """As `read`, but a damaged index is made again from the model files."""
        try:
            return self.read()
        except NewerHistory:
            raise
        except FaceloupeError:
            found = {path.stem: path for place in self._places for path in place.glob("*.npz") if _is_hash(path.stem)}
            made = {name: datetime.fromtimestamp(path.stat().st_mtime, UTC).isoformat() for name, path in found.items()}
            records = (
                Record(name, f"Recovered {name[:6]}", made=made[name]) for name in sorted(made, key=made.__getitem__)
            )
            return Index((DEFAULT_RECORD, *records))

    def beside(self, model: Model | None) -> Index:
        """The index for showing: `model`, if it has loaded, is the current one, and a history too new is empty."""
        try:
            index = self.salvage()
        except NewerHistory:
            return Index()
        if model is None:
            return index
        return Index(index.records, model.identity if index.record(model.identity) else DEFAULT)

    def load(self, identity: str) -> Model:
        """The model of a record."""
        if identity == DEFAULT:
            return default_model()
        paths = [place / f"{identity}.npz" for place in self._places]
        return Model.load(next(filter(Path.is_file, paths), paths[0]))

    def add(self, model: Model, summary: str) -> Record:
        """Keep a model, without choosing it. One that is already kept keeps its record."""
        if model.identity == default_model().identity:
            return DEFAULT_RECORD
        with _changing:
            self._write(self.salvage())  # A damaged index is mended before the new file could be swept into it.
        # The file comes first, so that the index never names a model that is not there.
        model.save(self._writable() / f"{model.identity}.npz")
        with _changing:
            index = self.read()
            number = max((int(digits) for each in index.records for digits in _NUMBERED.findall(each.title)), default=0)
            record = index.record(model.identity) or Record(model.identity, f"Model {number + 1}", summary)
            self._write(Index(tuple(dict.fromkeys((*index.records, record))), index.current))
        return record

    def choose(self, identity: str) -> None:
        """Make a kept model the one that the folder opens with."""
        with _changing:
            index = self.salvage()
            if index.record(identity) is None:
                raise FaceloupeError(f"{self.folder}: that model is no longer in the folder's history")
            self._write(Index(index.records, identity))

    def remove(self, identity: str) -> None:
        """Delete a model for good, unless it is the default or the current one."""
        with _changing:
            index = self.salvage()
            if identity not in (DEFAULT, index.current) and (record := index.record(identity)):
                self._write(Index(tuple(other for other in index.records if other != record), index.current))
                (self._writable() / f"{identity}.npz").unlink(missing_ok=True)

    def _writable(self) -> Path:
        return writable_directory(self.folder) / _MODELS

    def _write(self, index: Index) -> None:
        data = {"version": FORMAT_VERSION, "current": index.current, "models": list(map(asdict, index.records[1:]))}
        with replacing(self._writable() / _INDEX) as draft:
            draft.write_text(json.dumps(data, indent=1))


def current_model(folder: Path) -> tuple[Model, str]:
    """The folder's chosen model and ""; or, if that cannot be had, the default model and a line that says why."""
    history = ModelHistory(folder)
    try:
        return history.load(history.read().current), ""
    except FaceloupeError as error:
        return default_model(), f"The default model stands in for this folder's own. {error}"


def _is_hash(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{6,64}", text))


def _parse(values: dict[str, str]) -> Record:
    record = Record(*(str(values[each.name]) for each in fields(Record)))
    datetime.fromisoformat(record.made)
    if not _is_hash(record.identity):  # It becomes a file name.
        raise ValueError(record.identity)
    return record
