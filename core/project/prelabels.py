"""The detection settings that a folder saves, and the key under which its predictions are cached."""

import hashlib
import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import fill_missing_points
from faceloupe.core.detection.settings import Method, Settings, Strategy
from faceloupe.core.detection.symmetry.settings import SymmetrySettings
from faceloupe.core.formats.boxes import face_box
from faceloupe.core.labels.store import Store

if TYPE_CHECKING:
    from faceloupe.core.detection.model import Model

_PARSERS: dict[str, Any] = {
    "method": Method,
    "strategy": Strategy,
    "vote_radius": float,
    "threshold": float,
    "min_face": float,
    "proposal_threshold": float,
    "symmetry": SymmetrySettings.from_json,
}


def parse_settings(saved: Any) -> Settings:
    """The settings that `dataclasses.asdict` saved. Raises FaceloupeError if a value is not allowed."""
    try:
        values = {name: parse(saved[name]) for name, parse in _PARSERS.items() if name in saved}
        return Settings(**values)
    except (ValueError, TypeError, AttributeError) as error:
        raise FaceloupeError(str(error)) from error


def prediction_key(model: "Model", settings: Settings) -> str:
    """The key of a model's predictions in the store's cache. It changes whenever they would."""
    settings_text = json.dumps(asdict(settings), sort_keys=True)
    digest = hashlib.sha256(settings_text.encode()).hexdigest()
    return f"{model.identity}-{digest[:8]}"


def predicted_box(face: Prediction, scheme: Scheme) -> Box:
    """A predicted face's box or, if its finder gives none, a square around its points."""
    return face.box or face_box(fill_missing_points(face.points, scheme), scheme)


def lowest_confidences(store: Store, key: str) -> dict[str, float]:
    """For each image that is cached under `key`, its `image_confidence`."""
    cached = store.predictions.confidences(key)
    return {file: 0.0 if math.isnan(lowest) else lowest for file, lowest in cached.items()}
