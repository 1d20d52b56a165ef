"""The tracker's results for one video, kept in a file so that a long video takes little memory.

They can all be computed again. A row is one face in one frame, and a run is the rows that the tracker took for one
person. Which runs make a track is for `identities` to say, since people can split and join them.
"""

import io
import tempfile
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO

import numpy as np

from faceloupe.core.data.boxes import Box
from faceloupe.core.data.faces import Prediction
from faceloupe.core.data.scheme import Scheme
from faceloupe.core.data.shapes import to_complex
from faceloupe.core.media.images import fingerprint
from faceloupe.core.tracking.poses import pose_of

_SHAPE_CODE_LENGTH = 6
SUMMARY = np.dtype(
    [
        ("frame", "<i4"),
        ("run", "<i4"),
        ("confidence", "<f4"),
        ("centre", "<c8"),
        ("axis", "<c8"),
        ("shape_code", "<c8", _SHAPE_CODE_LENGTH),  # the face's shape apart from its pose, in a few numbers
        ("record", "<i4"),  # its place in the file
    ]
)
# In place of a run, these say that all frames before this record's have been tracked, and that there are no more.
_REACHED = -1
_FINISHED = -2
_SUFFIX = "tracks1"  # Another layout would take another.
_MODELS_KEPT = 2
_RECORDS_PER_READ = 4096


class TrackFile:
    """The rows of a video, in the order of their frames. One thread may append while others read."""

    def __init__(self, path: Path | None, scheme: Scheme) -> None:
        """With no `path`, or one that cannot be written, the rows last as long as this object."""
        self.scheme = scheme
        self.rows = np.zeros(0, SUMMARY)  # replaced, and never changed, as frames are added
        self.frames_done = 0
        self.finished = False
        self.problem = ""  # what tracking found wrong with the video, if it has been run
        landmarks = len(scheme)
        self._layout = np.dtype(
            [
                ("summary", SUMMARY),
                ("box", "<f4", 4),
                ("points", "<f4", (landmarks, 2)),
                ("point_confidence", "<f2", landmarks),
                ("occluded", "?", landmarks),
            ]
        )
        # A random projection keeps the distances between shapes, whatever the scheme.
        signs = np.random.default_rng(0).choice([-1, 1], (landmarks, _SHAPE_CODE_LENGTH))
        self._projection = signs / np.sqrt(landmarks * _SHAPE_CODE_LENGTH)
        self._lock = threading.Lock()
        self._records = 0
        self._file = _open(path)
        self._load()

    def append(self, frames: Iterable[tuple[int, list[Prediction]]], *, finished: bool = False) -> None:
        """Add the faces of the next frames, which have the tracker's numbers as their `track`."""
        frames_done = self.frames_done
        fields: list[tuple] = []
        for frame, faces in frames:
            frames_done = frame + 1
            for face in faces:
                summary = self._summarise(frame, face, self._records + len(fields))
                box = face.box or (np.nan,) * 4
                fields.append((summary, box, face.points, face.point_confidence, face.occluded))
        end = np.zeros(1, self._layout)
        end["summary"]["frame"] = frames_done
        end["summary"]["run"] = _FINISHED if finished else _REACHED
        records = np.array(fields, self._layout)
        with self._lock:
            self._file.seek(self._records * self._layout.itemsize)
            self._file.write(records.tobytes() + end.tobytes())
            self._file.flush()
        self._records += len(records) + 1
        self.rows = np.concatenate([self.rows, records["summary"]])
        self.frames_done = frames_done
        self.finished = finished

    def prediction(self, row: int) -> Prediction:
        """A row's face, with its run as its `track`."""
        with self._lock:
            self._file.seek(int(self.rows["record"][row]) * self._layout.itemsize)
            (record,) = np.frombuffer(self._file.read(self._layout.itemsize), self._layout)
        return Prediction(
            points=record["points"].astype(float),
            confidence=float(record["summary"]["confidence"]),
            point_confidence=record["point_confidence"].astype(float),
            box=Box(*record["box"].tolist()) if np.isfinite(record["box"]).all() else None,
            occluded=record["occluded"],
            track=int(record["summary"]["run"]),
        )

    def __del__(self) -> None:
        self._file.close()  # Workers may go on reading after the window has moved to another video.

    def _summarise(self, frame: int, face: Prediction, record: int) -> tuple:
        centre, axis = pose_of(face, self.scheme)
        local = (to_complex(face.points) - centre) / axis - to_complex(self.scheme.mean_shape)
        return frame, face.track, face.confidence, centre, axis, np.nan_to_num(local) @ self._projection, record

    def _load(self) -> None:
        """Read the summaries, up to the last batch that was written whole."""
        parts = [self.rows]
        size = self._layout.itemsize
        self._file.seek(0)
        while data := self._file.read(_RECORDS_PER_READ * size):
            parts.append(np.frombuffer(data, self._layout, len(data) // size)["summary"].copy())
        summaries = np.concatenate(parts)
        ends = np.flatnonzero(summaries["run"] < 0)
        if not len(ends):
            return
        whole = summaries[: ends[-1] + 1]
        is_face = whole["run"] >= 0
        in_place = (whole["record"] == np.arange(len(whole)))[is_face].all()
        if in_place and (np.diff(whole["frame"]) >= 0).all():
            self._records = len(whole)
            self.rows = whole[is_face]
            self.frames_done = int(whole["frame"][-1])
            self.finished = bool(whole["run"][-1] == _FINISHED)
        self._file.truncate(self._records * size)


def cache_path(directory: Path | None, video: Path, key: str) -> Path | None:
    """Where in a store's `directory` a video's tracks by the model `key` are kept. Older models' are removed."""
    if directory is None:
        return None
    content = fingerprint(video)
    path = directory / "tracks" / f"{content}-{key}.{_SUFFIX}"
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        path.touch()
        by_age = sorted(path.parent.glob(f"{content}-*.{_SUFFIX}"), key=lambda each: each.stat().st_mtime_ns)
        for old in by_age[:-_MODELS_KEPT]:
            old.unlink()
    return path


def _open(path: Path | None) -> IO[bytes]:
    if path:
        with suppress(OSError):
            path.touch()
            return io.BufferedRandom(io.FileIO(path, "r+"))
    return tempfile.TemporaryFile()
