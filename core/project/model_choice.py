"""Which model a command uses for a path: the one that was named, or else the one that the folder uses."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.scheme import FIVE_POINTS, Scheme
from faceloupe.core.project.model_history import DEFAULT, DEFAULT_RECORD, ModelHistory, load_model

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model


class ModelChoice(NamedTuple):
    """A model, and how to name it to the user."""

    model: "Model | None"  # None for the default one, which workers load themselves so that the caller needs no Numba
    title: str
    folder: Path | None = None  # the folder that uses it, if that is why it was chosen

    def load(self) -> "Model":
        """The model, even if it is the default one."""
        return self.model or load_model(None)

    def for_scheme(self, scheme: Scheme | None) -> "ModelChoice":
        """The choice with its model carried over to `scheme`, if one is given. A named model must suit it."""
        if scheme is None or (self.model is None and scheme == FIVE_POINTS):
            return self
        if self.folder is None:
            self.load().check_scheme(scheme, name=self.title)
        return self._replace(model=self.load().for_scheme(scheme))

    @property
    def notice(self) -> str:
        """A line that names a folder's own model; empty for one that the user named or would expect."""
        if self.folder is None:
            return ""
        return f"Using {self.title}, which was trained for {self.folder}. --model {DEFAULT} uses the default one."


def model_for(path: Path, named: Path | None = None, *, to_train: bool = False) -> ModelChoice:
    """The model in the file `named`, or else that of the nearest folder at or above `path` that has trained any.

    A model `to_train` is never one that was learnt in the background, but the one that that started from.
    The name "default" stands for the default model. Raises FaceloupeError if the model cannot be read.
    """
    default = ModelChoice(None, DEFAULT_RECORD.title)
    if named == Path(DEFAULT) and not named.is_file():
        return default
    if named:
        return ModelChoice(load_model(named), named.name)
    real = path.resolve()
    for folder in (real, *real.parents):
        history = ModelHistory(folder)
        try:
            index = history.read()
            record = index.base_record if to_train else index.current_record
            if record.identity != DEFAULT:
                return ModelChoice(history.load(record.identity), record.title, folder)
        except FaceloupeError as error:
            raise FaceloupeError(f"{error}; --model {DEFAULT} uses the default model instead") from error
        if len(index.records) > 1:
            break
    return default
