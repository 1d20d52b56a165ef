"""The library's functions on labels: `read_labels`, `train` and `evaluate`."""

import warnings
from pathlib import Path
from typing import Any

from faceloupe.core.base.progress import Reporter, no_progress
from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.detection.model import Model
from faceloupe.core.evaluation import evaluation
from faceloupe.core.evaluation.predictors import Predictor
from faceloupe.core.evaluation.summary import as_json
from faceloupe.core.exchange import loading
from faceloupe.core.library.arguments import StrPath, as_model, as_settings
from faceloupe.core.project.importing import named_scheme
from faceloupe.core.project.model_history import DEFAULT_RECORD
from faceloupe.core.project.narrowing import narrowed
from faceloupe.core.project.problems import warn_of_unreadable
from faceloupe.core.project.retraining import FromScratch, is_kept, train_untested
from faceloupe.core.training.run import adapt_and_compare
from faceloupe.core.training.scratch import TrainingSettings


def read_labels(path: StrPath, *, scheme: Scheme | str = "five", check: bool = True) -> LabelSet:
    """Read landmark labels in any format that Faceloupe knows, which is recognised from the content.

    Parameters
    ----------
    path : str or path-like
        A label file, a folder of such files, or a folder labelled in the window, which has its own scheme.
    scheme : Scheme or str, optional
        What to take a file's points for: "five", "ibug68", a scheme file, or "labels" to keep them as they are.
    check : bool, optional
        False reads labels even if they do not have the shape of faces.

    Returns
    -------
    LabelSet
        It has the `root` folder of the images, the `scheme` of landmarks, and `images`. Each image has a `file`,
        relative to the root, and `faces`. Each face has `points`, (landmarks, 2) with NaN for an absent one,
        `occluded`, (landmarks,), and `confirmed`.

    Raises
    ------
    FaceloupeError
        If there are no labels there, or the file is broken or does not fit the scheme. The message names the place.

    Examples
    --------
    >>> labels = faceloupe.read_labels("labels.csv")
    >>> labels.images[0].faces[0].points.shape
    (5, 2)
    """
    return loading.read_labels(Path(path), scheme=named_scheme(scheme), check=check)


def train(
    labels: LabelSet | StrPath,
    *,
    model: Model | StrPath | None = None,
    where: str = "",
    scratch: bool = False,
    backgrounds: StrPath | None = None,
    seed: int = 0,
    force: bool = False,
    progress: Reporter = no_progress,
) -> Model:
    """Adapt a model to confirmed labels, which takes seconds, or train one from scratch, which takes minutes.

    Parameters
    ----------
    labels : LabelSet, str or path-like
        Labels of any scheme, or a path. A label file is read as landmarks of the model's scheme, so to learn its own,
        pass ``read_labels(path, scheme="labels")``.
    model : Model, str or path-like, optional
        The model to adapt, in place of the default. It is not changed.
    where : str, optional
        A filter, such as "glasses size>=40".
    scratch : bool, optional
        Train a new model on all of the labels, with no test on held-out faces.
    backgrounds : str or path-like, optional
        A folder of photos without faces, for `scratch`.
    seed : int, optional
        The same seed and labels give the same model.
    force : bool, optional
        Return the adapted model even if it tests worse.
    progress : callable, optional
        Called now and then, from any thread, with a record that has `text` and `share`, from 0 to 1.

    Returns
    -------
    Model
        The new model; or the old one, if the adapted one did not prove as good on held-out faces.

    Warns
    -----
    UserWarning
        If the old model is returned for that reason, or if images could not be read.

    Raises
    ------
    FaceloupeError
        If the labels or the model cannot be read, or there are too few confirmed faces.
    ValueError
        If the options contradict one another.

    Examples
    --------
    >>> model = faceloupe.train("labels.csv")
    >>> model.save("mine.npz")
    """
    if scratch and model is not None:
        raise ValueError("training from scratch starts from nothing, so it takes no model")
    if backgrounds is not None and not scratch:
        raise ValueError("backgrounds are only for training from scratch")

    if scratch:
        folder = None if backgrounds is None else Path(backgrounds)
        options = FromScratch(TrainingSettings(seed=seed), folder)
        outcome = train_untested(narrowed(_as_labels(labels), where, to_train=True), options, progress)
        warn_of_unreadable(outcome.problems)
        return outcome.model

    label_set, old = _labels_and_model(labels, model)
    outcome = adapt_and_compare(old, narrowed(label_set, where, to_train=True), seed=seed, progress=progress)
    warn_of_unreadable(outcome.problems)
    if is_kept(outcome, force=force):
        return outcome.model
    message = f"{outcome.verdict()} The old one is returned; force=True returns the new one. {outcome.caveat()}"
    warnings.warn(message.strip(), stacklevel=2)
    return old


def evaluate(
    labels: LabelSet | StrPath,
    *,
    model: Model | StrPath | None = None,
    where: str = "",
    method: str = "auto",
    strategy: str = "first-hit",
    progress: Reporter = no_progress,
) -> dict[str, Any]:
    """Measure a model against confirmed labels.

    Parameters
    ----------
    labels : LabelSet, str or path-like
        As for `train`.
    model, method, strategy : optional
        As for `detect`.
    where, progress : optional
        As for `train`.

    Returns
    -------
    dict
        What `faceloupe evaluate --json` prints. At the top are the metrics of the faces that the model did not train
        on: the count of "faces", then percentages such as "found", "eyes_0.10" and "mean_error", and "landmarks" by
        name. "trained_on" and "all" hold the same for the other faces and for both. A metric of no faces is None.

    Warns
    -----
    UserWarning
        If images could not be read. Their faces count as missed.

    Raises
    ------
    FaceloupeError
        If the labels or the model cannot be read, or no face is confirmed.

    Examples
    --------
    >>> faceloupe.evaluate("labels.csv")["found"]
    100.0
    """
    label_set, loaded = _labels_and_model(labels, model)
    predictor = Predictor(_title(model), loaded, as_settings(method, strategy))
    result = evaluation.evaluate(narrowed(label_set, where), [predictor], progress=progress)
    warn_of_unreadable(result.problems)
    return as_json(result)


def _labels_and_model(labels: LabelSet | StrPath, model: Model | StrPath | None) -> tuple[LabelSet, Model]:
    """The labels, read in the model's scheme unless they have their own, and the model carried over to theirs."""
    loaded = as_model(model)
    label_set = labels if isinstance(labels, LabelSet) else loading.read_labels(Path(labels), scheme=loaded.scheme)
    return label_set, as_model(loaded, label_set.scheme)


def _title(model: Model | StrPath | None) -> str:
    if model is None:
        return DEFAULT_RECORD.title
    return "Model" if isinstance(model, Model) else Path(model).name


def _as_labels(labels: LabelSet | StrPath) -> LabelSet:
    if isinstance(labels, LabelSet):
        return labels
    return read_labels(labels)
