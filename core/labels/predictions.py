"""What models have predicted. It can all be computed again, so it has a file of its own and no failure matters."""

import math
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.labels import database, records
from faceloupe.core.labels.stamps import stat_file

NAME = "predictions-1.sqlite"  # Another layout would take another name.
MODELS_KEPT = 4

_FACE = np.dtype(
    [("points", "<f8", (len(FIVE_POINTS), 2)), ("confidence", "<f8"), ("point_confidence", "<f8", len(FIVE_POINTS))]
)
_SCHEMA = """
    PRAGMA journal_mode = MEMORY;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS models (model TEXT PRIMARY KEY, used REAL);
    CREATE TABLE IF NOT EXISTS predictions (
        model TEXT, file BLOB, size INTEGER, modified INTEGER, confidence REAL, faces BLOB, PRIMARY KEY (model, file)
    ) WITHOUT ROWID;
"""


class Predictions:
    """Predictions by model and image. `model` is any text that changes when the predictions would."""

    def __init__(self, folder: Path, directory: Path | None) -> None:
        """With no `directory`, they last as long as this object."""
        self._folder = folder
        self._path = directory / NAME if directory else None
        self._guard = threading.Lock()
        self._model = ""
        try:
            self._connection = self._connect()
        except sqlite3.Error:
            self._start_afresh()

    def get(self, model: str, file: str) -> list[Prediction] | None:
        """None if the model has not seen the image as it now is."""
        stamp = stat_file(self._folder, file)
        if stamp is None:
            return None
        query = "SELECT faces FROM predictions WHERE model = ? AND file = ? AND size = ? AND modified = ?"
        rows = self._run(query, [(model, records.key(file), stamp.size, stamp.modified)])
        if not rows or not isinstance(rows[0][0], bytes) or len(rows[0][0]) % _FACE.itemsize:
            return None
        faces = np.frombuffer(rows[0][0], _FACE)
        return list(map(Prediction, faces["points"], faces["confidence"].tolist(), faces["point_confidence"]))

    def put(self, model: str, file: str, predictions: Sequence[Prediction]) -> None:
        self.put_many(model, {file: predictions})

    def put_many(self, model: str, predictions: Mapping[str, Sequence[Prediction]]) -> None:
        rows = []
        for file, faces in predictions.items():
            if stamp := stat_file(self._folder, file):
                packed = np.array([(face.points, face.confidence, face.point_confidence) for face in faces], _FACE)
                lowest = min((float(face.confidence) for face in faces), default=None)
                rows.append((model, records.key(file), stamp.size, stamp.modified, lowest, packed.tobytes()))
        if model != self._model:
            self._make_room(model)
        self._run("INSERT OR REPLACE INTO predictions VALUES (?, ?, ?, ?, ?, ?)", rows)

    def confidences(self, model: str) -> dict[str, float]:
        """For each image that the model has seen, the confidence of its least sure face; NaN if it found none."""
        found: dict[str, float] = {}
        query = "SELECT file, confidence FROM predictions WHERE model = ? AND file > ? ORDER BY file LIMIT 5000"
        last = b""
        while rows := self._run(query, [(model, last)]):  # In parts, so that the window's own look-ups get a turn.
            found.update((records.name(file), math.nan if lowest is None else lowest) for file, lowest in rows)
            last = rows[-1][0]
        return found

    def close(self) -> None:
        """Let go of the file. A worker that is still finishing may go on using this object."""
        with self._guard:
            self._connection.close()
            self._path = None
            self._connection = self._connect()

    def _make_room(self, model: str) -> None:
        self._model = model
        self._run("INSERT OR REPLACE INTO models VALUES (?, ?)", [(model, time.time())])
        old = self._run("SELECT model FROM models ORDER BY used DESC LIMIT -1 OFFSET ?", [(MODELS_KEPT,)])
        self._run("DELETE FROM predictions WHERE model = ?", old)
        self._run("DELETE FROM models WHERE model = ?", old)

    def _run(self, statement: str, parameters: Sequence[tuple]) -> list[tuple]:
        """Run a statement once for each set of parameters, in one transaction, and give all the rows."""
        with self._guard:
            while True:
                try:
                    with self._connection as connection:
                        return [row for values in parameters for row in connection.execute(statement, values)]
                except sqlite3.Error:
                    if not self._path:
                        raise
                    self._connection.close()
                    self._start_afresh()

    def _start_afresh(self) -> None:
        """Give up a file that is damaged or has no room to grow, and carry on in memory."""
        if self._path:
            with suppress(OSError):
                self._path.unlink()
        self._path = None
        self._connection = self._connect()

    def _connect(self) -> sqlite3.Connection:
        connection = (
            database.connect(self._path, "rwc") if self._path else sqlite3.connect(":memory:", check_same_thread=False)
        )
        try:
            connection.executescript(_SCHEMA)
        except sqlite3.Error:
            connection.close()
            raise
        return connection
