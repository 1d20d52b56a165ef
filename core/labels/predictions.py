"""A cache of what models predicted. It can all be computed again, so it has its own file and no failure matters."""

import math
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.labels.stamps import Stamp, stat_file

NAME = "predictions-3.sqlite"  # Another layout would take another name.
MODELS_KEPT = 4

_BUSY_SECONDS = 1.0  # to wait for another window's write
_SCHEMA = """
    PRAGMA journal_mode = MEMORY;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS models (model TEXT PRIMARY KEY, used REAL);
    CREATE TABLE IF NOT EXISTS predictions (
        model TEXT, file BLOB, stamp TEXT, confidence REAL, landmarks INTEGER, faces BLOB, PRIMARY KEY (model, file)
    ) WITHOUT ROWID;
"""


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """A connection that any thread may use, in turn. `mode` is SQLite's: ro, rw or rwc."""
    # SQLite takes no host in a URI, so that of a Windows share has to be part of the path.
    uri = "file://" + ("//" if path.drive.startswith("\\") else "") + path.absolute().as_uri().removeprefix("file://")
    return sqlite3.connect(f"{uri}?mode={mode}", uri=True, timeout=_BUSY_SECONDS, check_same_thread=False)


def _key(file: str) -> bytes:
    """A name for SQLite, which refuses as text the names that are not valid Unicode."""
    return file.encode("utf-8", "surrogatepass")


def _version(stamp: Stamp) -> str:
    return f"{stamp.size} {stamp.modified} {stamp.status_changed}"


@cache
def _face_layout(landmarks: int) -> np.dtype:
    """How one predicted face is packed."""
    return np.dtype(
        [
            ("points", "<f8", (landmarks, 2)),
            ("confidence", "<f8"),
            ("point_confidence", "<f8", landmarks),
            ("box", "<f8", 4),  # NaN for none
            ("occluded", "?", landmarks),
            ("suggested", "?"),
            ("face_confidence", "<f8"),  # NaN for none
        ]
    )


def image_confidence(predictions: Sequence[Prediction]) -> float:
    """The confidence of an image's least sure face or, if lower, the chance that no suggestion is a missed face.

    It is 0 if no face was found.
    """
    lowest = min((float(face.confidence) for face in predictions if not face.suggested), default=0.0)
    none_missed = math.prod(1 - (face.face_confidence or 0) for face in predictions if face.suggested)
    return min(lowest, none_missed)


def _packed(face: Prediction) -> tuple:
    box = face.box or (math.nan,) * 4
    face_confidence = math.nan if face.face_confidence is None else face.face_confidence
    return face.points, face.confidence, face.point_confidence, box, face.occluded, face.suggested, face_confidence


def _unpacked(record: tuple) -> Prediction:
    points, confidence, point_confidence, box, occluded, suggested, face_confidence = record
    return Prediction(
        points=points,
        confidence=confidence,
        point_confidence=point_confidence,
        box=None if math.isnan(box[0]) else Box(*box.tolist()),
        occluded=occluded,
        suggested=suggested,
        face_confidence=None if math.isnan(face_confidence) else face_confidence,
    )


class Predictions:
    """Predictions by model and image. `model` is any text that changes when the predictions would."""

    def __init__(self, folder: Path, directory: Path | None) -> None:
        """With no `directory`, they last as long as this object."""
        self._folder = folder
        self._path = directory / NAME if directory else None
        self._lock = threading.Lock()
        self._model = ""
        try:
            self._connection = self._connect()
        except sqlite3.Error:
            self._fall_back_to_memory()

    def get(self, model: str, file: str, *, suggested: bool = False) -> list[Prediction] | None:
        """A model's faces in an image, or its suggestions; None if it has not seen the image as that now is."""
        stamp = stat_file(self._folder, file)
        if stamp is None:
            return None
        query = "SELECT landmarks, faces FROM predictions WHERE model = ? AND file = ? AND stamp = ?"
        rows = self._run(query, [(model, _key(file), _version(stamp))])
        if not rows:
            return None
        landmarks, packed = rows[0]
        try:
            faces = np.frombuffer(packed, _face_layout(landmarks))
        except (TypeError, ValueError):  # The row is damaged.
            return None
        return [_unpacked(face) for face in faces[faces["suggested"] == suggested].tolist()]

    def put(self, model: str, file: str, predictions: Sequence[Prediction]) -> None:
        """Keep a model's predictions for one image."""
        self.put_many(model, {file: predictions})

    def put_many(self, model: str, predictions: Mapping[str, Sequence[Prediction]]) -> None:
        """Keep a model's predictions for several images, in one transaction."""
        rows = []
        for file, faces in predictions.items():
            stamp = stat_file(self._folder, file)
            if stamp is None:
                continue
            landmarks = len(faces[0].points) if faces else 1
            packed = np.array([_packed(face) for face in faces], _face_layout(landmarks)).tobytes()
            lowest = None if all(face.suggested for face in faces) else image_confidence(faces)
            rows.append((model, _key(file), _version(stamp), lowest, landmarks, packed))
        if model != self._model:
            self._drop_old_models(model)
        self._run("INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?, ?, ?)", rows)

    def confidences(self, model: str) -> dict[str, float]:
        """For each image that the model has seen, its `image_confidence`; NaN if it found no face."""
        # In parts, so that the window's own look-ups get a turn.
        query = "SELECT file, confidence FROM predictions WHERE model = ? AND file > ? ORDER BY file LIMIT 5000"
        found: dict[str, float] = {}
        last_key = b""
        while True:
            rows = self._run(query, [(model, last_key)])
            if not rows:
                return found
            for key, lowest in rows:
                found[key.decode("utf-8", "surrogatepass")] = math.nan if lowest is None else lowest
            last_key, _ = rows[-1]

    def close(self) -> None:
        """Let go of the file. A worker that is still finishing may go on using this object."""
        with self._lock:
            self._connection.close()
            self._path = None
            self._connection = self._connect()

    def _drop_old_models(self, model: str) -> None:
        self._model = model
        self._run("INSERT OR REPLACE INTO models VALUES (?, ?)", [(model, time.time())])
        old = self._run("SELECT model FROM models ORDER BY used DESC LIMIT -1 OFFSET ?", [(MODELS_KEPT,)])
        self._run("DELETE FROM predictions WHERE model = ?", old)
        self._run("DELETE FROM models WHERE model = ?", old)

    def _run(self, statement: str, parameters: Sequence[tuple]) -> list[tuple]:
        """Run a statement once for each set of parameters, in one transaction, and give all the rows."""
        with self._lock:
            while True:
                try:
                    with self._connection as connection:
                        return [row for values in parameters for row in connection.execute(statement, values)]
                except sqlite3.Error:
                    if not self._path:
                        raise
                    self._connection.close()
                    self._fall_back_to_memory()

    def _fall_back_to_memory(self) -> None:
        """Give up a file that is damaged or has no room to grow, and carry on in memory."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        self._path = None
        self._connection = self._connect()

    def _connect(self) -> sqlite3.Connection:
        connection = connect(self._path, "rwc") if self._path else sqlite3.connect(":memory:", check_same_thread=False)
        try:
            connection.executescript(_SCHEMA)
        except sqlite3.Error:
            connection.close()
            raise
        return connection
