"""`Project`, the open folder that the window, the commands and the library all work on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.base.progress import Reporter, no_progress, subrange
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels.author import author_for
from faceloupe.core.labels.reconcile import Findings
from faceloupe.core.labels.store import Store
from faceloupe.core.media.folders import find_media
from faceloupe.core.project import prelabels
from faceloupe.core.project.dataset import Dataset
from faceloupe.core.project.model_history import ModelHistory
from faceloupe.core.project.problems import warn_of_unreadable

# These are imported where they are used, so that the window's first image waits neither for Numba nor for the formats.
if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model
    from faceloupe.core.exchange.exporting import ExportReport
    from faceloupe.core.exchange.merging import ImportPlan
    from faceloupe.core.project.retraining import TrainingRun


class Project:
    """A folder of images, with its labels, models and settings.

    It holds no lock and need not be closed. Each method reads the labels as they are at that moment, so the folder
    may be open in the window meanwhile. A method's `progress` is called now and then, from any thread, with a record
    that has `text` and `share`, from 0 to 1.

    Parameters
    ----------
    folder : str or path-like
        The folder of images, which is read recursively. It need not have labels yet.

    Attributes
    ----------
    folder : pathlib.Path
        The folder's absolute path.
    models : ModelHistory
        The models that the folder has had.

    Raises
    ------
    FaceloupeError
        If there is no such folder.
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        if not Path(folder).is_dir():
            raise FaceloupeError(f"{folder}: there is no such folder")
        self.folder = Path(folder).absolute()
        self.models = ModelHistory(self.folder)
        self.dataset = Dataset(self)
        self._editing = False

    @classmethod
    def open_for_editing(cls, folder: Path, files: list[str]) -> Project:
        """Open a folder whose images are `files`, and hold its labels until `store.close()`, as the window does.

        The caller keeps `files` up to date and calls `reconcile`, which can take long; no other method does so.
        """
        project = cls(folder)
        project.files = files
        project.store = Store.open(project.folder)
        project.store.author = author_for(project.store.settings)
        project._editing = True
        return project

    @contextmanager
    def editing(self) -> Iterator[Project]:
        """The same folder, for a block that edits its `store`. Raises FaceloupeError if the edits are not saved."""
        project = Project.open_for_editing(self.folder, self.files)
        try:
            project.store.require_saved()
            project.reconcile()
            yield project
            project.store.require_saved()
        finally:
            project.store.close(discard=True)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    @cached_property
    def files(self) -> list[str]:
        """The images and videos, as paths from `folder` with forward slashes, in natural order."""
        return find_media(self.folder)

    @cached_property
    def store(self) -> Store:
        """The folder's labels and cached predictions. It is read-only unless the project was opened for editing."""
        return Store(self.folder, writing=False)

    @property
    def scheme(self) -> Scheme:
        """The landmarks that the folder's faces have."""
        return self.store.scheme

    @property
    def model(self) -> Model:
        """The model that the folder uses, read from its file. Raises FaceloupeError if that is damaged."""
        return self.models.load(self.models.read().current).for_scheme(self.scheme)

    @property
    def settings(self) -> Settings:
        """The folder's detection settings. Raises FaceloupeError if the saved ones cannot be used."""
        return prelabels.parse_settings(self.store.settings.get("pipeline", {}))

    def save_settings(self, settings: Settings) -> None:
        """Make these the detection settings of a folder that is open for editing."""
        self.store.settings.set("pipeline", asdict(settings))

    def reconcile(self, progress: Reporter = no_progress) -> Findings:
        """Fit the labels to images that were renamed, changed or removed, and say what was found."""
        if not self._editing:
            self.files = find_media(self.folder)
            self.store = Store(self.folder, writing=False)
        return self.store.reconcile(self.files, progress)

    def labels(self, *, unconfirmed: bool = False, where: str = "", progress: Reporter = no_progress) -> LabelSet:
        """Read the folder's confirmed labels.

        Parameters
        ----------
        unconfirmed : bool, optional
            Also give the faces that were edited but not confirmed.
        where : str, optional
            A filter, such as "glasses size>=40 split!=test", as `export`, `train` and `evaluate` take too.

        Returns
        -------
        LabelSet
            The labelled images, in natural order.
        """
        if not self._editing:
            self.reconcile(progress)
        return self.dataset.narrow(self.store.label_set(unconfirmed=unconfirmed), where)

    def import_labels(
        self, path: str | PathLike[str], *, progress: Reporter = no_progress, **options: Any
    ) -> ImportPlan:
        """Add labels in any format to the folder's own, which are kept wherever the two disagree.

        Parameters
        ----------
        path : str or path-like
            A label file, a folder of them, or another labelled folder.
        dry_run : bool, optional
            Change nothing.
        on_conflict, tolerance : str, optional
            "ours", "theirs" or "average", for points that are further apart than "5%" of the eye distance, or "2px".
        scheme : Scheme or str, optional
            The folder's new scheme: "five", "ibug68", a scheme file, or "labels" for the file's own points.
        points : sequence of str, optional
            For each of the file's points, the name of its landmark, or "" to leave it out.
        landmarks : bool, optional
            Have the model place points in the boxes that have none. Those faces are then to be confirmed.
        check : bool, optional
            False imports labels even if they lack a face's shape or do not seem to fit the images.

        Returns
        -------
        ImportPlan
            The `additions` by image, the `conflicts`, and a `summary()`.

        Raises
        ------
        FaceloupeError
            If the file is broken, fits no image, or the labels cannot be written. Nothing is added then.
        """
        from faceloupe.core.project.importing import ImportOptions, import_labels

        self.files = find_media(self.folder)
        return import_labels(self.folder, self.files, Path(path), ImportOptions(**options), progress=progress)

    def plan_import(self, path: Path, progress: Reporter = no_progress, **options: Any) -> ImportPlan:
        """Work out what `import_labels` would do to a folder that is open for editing."""
        from faceloupe.core.exchange.merging import plan_import
        from faceloupe.core.project.importing import ImportOptions, load

        loaded = load(self.store, self.files, path, ImportOptions(**options), progress=subrange(progress, 0, 0.9))
        return plan_import(self.store, loaded, subrange(progress, 0.9, 1))

    def export(
        self, path: str | PathLike[str], format: str, *, progress: Reporter = no_progress, **options: Any
    ) -> ExportReport:
        """Write the folder's confirmed labels for another tool.

        Parameters
        ----------
        path : str or path-like
            A label file, or a folder, which also gets copies of the images.
        format : str
            A name that `faceloupe export --format` takes, such as "coco", "csv" or "yolo".
        where : str, optional
            A filter, as for `labels`.
        unconfirmed, predictions, authors : bool, optional
            Also write the faces that were edited but not confirmed, the model's on unlabelled images, and who labelled.
        validation : float, optional
            The share of the images to split off, such as 0.2.
        seed : int, optional
            Chooses which images the split takes.
        overwrite : bool, optional
            Replace what is at `path` even if it is not an earlier export, or was edited since.

        Returns
        -------
        ExportReport
            What was `written`, `notes` on it, and the `failures`: a line for each image that could not be read.
        """
        from faceloupe.core.project.exporting import ExportOptions, export_store

        chosen = ExportOptions(**options)
        if not self._editing:
            self.reconcile(subrange(progress, 0, 0.1))
        writing = subrange(progress, 0.1, 1)
        narrow = self.dataset.narrow
        return export_store(
            self.store, self.files, Path(path), format=format, options=chosen, narrow=narrow, progress=writing
        )

    def left_out(self, *, unconfirmed: bool = False, predictions: bool = False) -> list[str]:
        """Lines that count the images that an export leaves out, by cause."""
        from faceloupe.core.exchange.export_selection import left_out

        return left_out(self.store, self.files, unconfirmed=unconfirmed, predictions=predictions)

    def train(self, *, where: str = "", seed: int = 0, progress: Reporter = no_progress) -> TrainingRun:
        """Adapt the folder's model to its confirmed labels, and use the result if it is no worse on held-out faces.

        The new model joins `models` either way.

        Parameters
        ----------
        seed : int, optional
            Chooses the held-out faces.

        Returns
        -------
        TrainingRun
            Its `outcome` has the new `model`, the `comparison` with the old one, and a `verdict()`.
        """
        from faceloupe.core.project.retraining import train_successor

        old = self.models.read_or_rebuild().base_record
        labels = self.dataset.narrow(self.labels(), where, to_train=True)
        run = train_successor(self.models, old, labels, scratch=None, seed=seed, progress=progress)
        warn_of_unreadable(run.outcome.problems)
        if run.takes_over_from(self.models.read()):
            self.models.choose(run.new.identity)
        return run

    def evaluate(self, *, where: str = "", progress: Reporter = no_progress) -> dict[str, Any]:
        """Measure the folder's model, with the folder's settings, against its confirmed labels.

        Returns
        -------
        dict
            The metrics, as `faceloupe.evaluate` gives them.
        """
        from faceloupe.core.evaluation.evaluation import Predictor, evaluate
        from faceloupe.core.evaluation.summary import as_json

        labels = self.labels(where=where)
        predictor = Predictor("Model", self.model, self.settings)
        evaluation = evaluate(labels, [predictor], progress=progress)
        warn_of_unreadable(evaluation.problems)
        return as_json(evaluation)
