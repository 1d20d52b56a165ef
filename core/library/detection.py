"""The library's functions on one image: `detect` and `align`."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from faceloupe.core.alignment import templates
from faceloupe.core.data.faces import Face, Prediction
from faceloupe.core.data.picture_names import is_video
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68, Scheme
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import Model
from faceloupe.core.detection.own_detector import Detector
from faceloupe.core.detection.settings import Method, Settings
from faceloupe.core.library.arguments import StrPath, as_model, as_option, as_pixels, as_settings
from faceloupe.core.project.prelabels import predicted_box


def detect(
    image: StrPath | np.ndarray,
    *,
    model: Model | StrPath | None = None,
    scheme: Scheme | str | None = None,
    method: str = "auto",
    strategy: str = "first-hit",
    threshold: float = 0.5,
    min_face: float = 0,
    detector: Detector | None = None,
) -> list[Prediction]:
    """Find the faces in an image, and their landmarks.

    Parameters
    ----------
    image : str, path-like or numpy.ndarray
        An image file, which is turned as its EXIF says, or uint8 pixels: grey, (height, width), or RGB,
        (height, width, 3). OpenCV's arrays are BGR, so pass `bgr[..., ::-1]`. "clip.mp4/12" is one frame of a
        video. A whole video is tracked, and its faces come frame after frame, each with its `frame` and `track`.
    model : Model, str or path-like, optional
        A trained model in place of the default. A file is read at every call, so load it once for many images.
    scheme : {"five", "ibug68"} or Scheme, optional
        The landmarks to place, if not the model's own. The default model's are the five points.
    method : {"auto", "symmetry", "cascade"}, optional
        "auto" is the most accurate. The others run the symmetry paper or the cascade paper alone.
    strategy : {"first-hit", "weighted"}, optional
        How the answers of a landmark's cascade become one.
    threshold : float, optional
        The least chance of being a face with which one is reported, between 0 and 1.
    min_face : float, optional
        The narrowest face to look for, in pixels. From 20 up, finding is several times as fast.
    detector : callable, optional
        Your own face finder, for the method "auto". It takes uint8 RGB pixels and returns a row for each face: left,
        top, right and bottom, then perhaps a score from 0 to 1, then perhaps the five points as x, y pairs. Every row
        is a face, whatever `threshold` is. A face without points gets them from the model.

    Returns
    -------
    list of Prediction
        The faces, largest first. Each has:

        points : numpy.ndarray
            (landmarks, 2), as x and y in pixels, with (0, 0) at the centre of the top left pixel, in the scheme's
            order. The five points are the eye on the image's left, the other eye, the nose tip, and the mouth corners
            from the left. A point that the method does not place is NaN, as are all those of a face too small or
            blurred for points.
        box : Box
            The (left, top, right, bottom) of the face. Where the finder gives no box, as with the two papers'
            methods, it is a square around the points.
        occluded : numpy.ndarray
            (landmarks,), True for a point that is covered, turned away or out of frame.
        confidence : float
            From 0 to 1.
        point_confidence : numpy.ndarray
            (landmarks,), from 0 to 1.

    Raises
    ------
    FaceloupeError
        If the image or the model file cannot be read.
    TypeError, ValueError
        If the array or an option is not as described.

    Examples
    --------
    >>> (face,) = faceloupe.detect("portrait.jpg")
    >>> face.points.shape
    (5, 2)
    """
    settings = replace(as_settings(method, strategy), threshold=threshold, min_face=min_face)
    if detector and settings.method is not Method.AUTO:
        raise ValueError(f"a detector needs the method 'auto', not {method!r}")
    model = as_model(model, scheme)
    video = _as_video(image)
    if video is None:
        faces = pipeline.detect(as_pixels(image), model, settings, detector=detector)
    elif detector:
        raise ValueError("a detector cannot track a video; give it single frames, such as 'clip.mp4/12'")
    else:
        faces = _track(video, model, settings)
    return [replace(face, box=predicted_box(face, model.scheme), confidence=float(face.confidence)) for face in faces]


@overload
def align(
    image: StrPath | np.ndarray, face: None = None, template: str = ..., *, model: Model | StrPath | None = ...
) -> list[np.ndarray]: ...
@overload
def align(
    image: StrPath | np.ndarray,
    face: Prediction | Face | ArrayLike,
    template: str = ...,
    *,
    scheme: Scheme | None = ...,
) -> np.ndarray: ...
def align(
    image: StrPath | np.ndarray,
    face: Prediction | Face | ArrayLike | None = None,
    template: str = "paper",
    *,
    model: Model | StrPath | None = None,
    scheme: Scheme | None = None,
) -> np.ndarray | list[np.ndarray]:
    """Crop a face, turned and scaled to a template.

    Parameters
    ----------
    image : str, path-like or numpy.ndarray
        As for `detect`.
    face : Prediction, Face or array-like, optional
        A face from `detect` or `read_labels`, or its points, (landmarks, 2). Any two will do, with NaN for the rest.
        Without it, every face that `detect` gives points is cropped.
    template : {"paper", "arcface", "ffhq"}, optional
        95 × 114 with the eyes 38 px apart, ArcFace's 112 × 112, or FFHQ's 1024 × 1024.
    model : Model, str or path-like, optional
        The model that finds the faces if none is given.
    scheme : Scheme, optional
        The landmarks of `face`, such as ``labels.scheme``, unless they are the five or the 68.

    Returns
    -------
    numpy.ndarray or list of numpy.ndarray
        The uint8 crop, grey or RGB as the image is. Without `face`, a list of them, largest face first.

    Raises
    ------
    FaceloupeError
        If the image cannot be read, or the face has fewer than two separate points.
    TypeError, ValueError
        If an array or an option is not as described.

    Examples
    --------
    >>> (crop,) = faceloupe.align("portrait.jpg", template="arcface")
    >>> crop.shape
    (112, 112, 3)
    """
    chosen = as_option("template", template, templates.Template)
    video = _as_video(image)
    if video and face is None:
        model = as_model(model)
        tracked = detect(video, model=model)
        return [
            align(video, found, template, scheme=model.scheme) for found in tracked if np.isfinite(found.points).any()
        ]
    if video:
        if not isinstance(face, Prediction) or face.frame is None:
            raise ValueError("this face does not say which frame it is in; name the frame, as in 'clip.mp4/12'")
        image = video / str(face.frame)
    pixels = as_pixels(image)
    if face is None:
        model = as_model(model)
        with_points = [found for found in detect(pixels, model=model) if np.isfinite(found.points).any()]
        return [templates.align(pixels, _five_points(found, model.scheme), chosen) for found in with_points]
    return templates.align(pixels, _five_points(face, scheme), chosen)


def _as_video(image: StrPath | np.ndarray) -> Path | None:
    """The path of a whole video, if that is what `image` is."""
    if isinstance(image, str | PathLike) and is_video(Path(image).name):
        return Path(image)
    return None


def _track(video: Path, model: Model, settings: Settings) -> list[Prediction]:
    from faceloupe.core.tracking.videos import predicted_faces, track_video

    clip = track_video(video, model, settings)
    if clip.source.problem:
        warnings.warn(f"{video}: {clip.source.problem}", stacklevel=3)
    return list(predicted_faces(clip))


def _five_points(face: Prediction | Face | ArrayLike, scheme: Scheme | None) -> np.ndarray:
    expected = f"face must be one face, or its points as a ({len(scheme or FIVE_POINTS)}, 2) array"
    try:
        points = face.points if isinstance(face, Prediction | Face) else np.asarray(face, dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{expected}, not this {type(face).__name__}") from error
    for known in (scheme,) if scheme else (FIVE_POINTS, IBUG68):
        if points.shape == (len(known), 2):
            return templates.five_points(points, known)
    raise ValueError(f"{expected}, not {points.shape}; pass `scheme` for other landmarks")
