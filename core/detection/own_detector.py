"""A person's own face detector in place of the finder: any callable, or the ONNX file of YuNet or SCRFD."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import ArrayLike

from faceloupe.core.base.errors import FaceloupeError
from faceloupe.core.detection.network_finder.result import KEPT
from faceloupe.core.detection.network_finder.runtime import open_session
from faceloupe.core.detection.network_finder.suppression import suppress

_ROWS = "rows of left, top, right and bottom, then perhaps a score from 0 to 1, then perhaps five x, y pairs"
_STRIDES = (8, 16, 32, 64, 128)
_LONGEST_SIDE = 2048  # A larger image is shrunk, since these networks take 100 bytes or more for each pixel.
_SECOND_PASS_FROM, _SECOND_PASS_SIDE = 1600, 640  # They miss faces over about 500 px, so large images run twice.


class Detector(Protocol):
    """Anything that finds faces."""

    def __call__(self, rgb: np.ndarray, /) -> ArrayLike | None:
        """Return a row for each face: its box (4), then perhaps its score (1), then perhaps its five points (10)."""


class Detections(NamedTuple):
    """A detector's answer, checked and filled in."""

    boxes: np.ndarray  # (faces, 4)
    scores: np.ndarray  # (faces,)
    points: np.ndarray  # (faces, 5, 2); NaN where it gave none


def run_detector(detector: Detector, rgb: np.ndarray) -> Detections:
    """Call `detector`. Raises ValueError if its answer is not as the protocol says."""
    answer = detector(rgb)
    try:
        rows = np.asarray([] if answer is None else answer, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"the detector must return {_ROWS}") from error
    if rows.size == 0:
        rows = np.empty((0, 4))
    if rows.ndim != 2 or rows.shape[1] not in (4, 5, 15):
        raise ValueError(f"the detector must return {_ROWS}, not an array of shape {rows.shape}")
    boxes = rows[:, :4]
    scores = rows[:, 4] if rows.shape[1] > 4 else np.ones(len(rows))
    points = rows[:, 5:].reshape(-1, 5, 2) if rows.shape[1] == 15 else np.full((len(rows), 5, 2), np.nan)
    if not (np.isfinite(boxes).all() and (boxes[:, 2:] > boxes[:, :2]).all()):
        raise ValueError("the detector's boxes must be left, top, right and bottom; not x, y, width and height")
    if not ((scores >= 0) & (scores <= 1)).all():
        raise ValueError("the detector's scores, in the fifth column, must run from 0 to 1")
    return Detections(boxes, scores, points)


@dataclass(frozen=True, eq=False)
class OnnxDetector:
    """YuNet (2023 or later) or SCRFD, told apart by the number of their outputs."""

    file: np.ndarray  # uint8: the bytes of the ONNX file

    @cached_property
    def _bytes(self) -> bytes:
        return self.file.tobytes()

    @property
    def name(self) -> str:
        """Which of the two it is. Raises ValueError if it is neither."""
        outputs = open_session(self._bytes).get_outputs()
        widths = [output.shape[-1] if output.shape else None for output in outputs]
        if widths == [1] * 6 + [4] * 3 + [10] * 3:
            return "YuNet"
        for levels in (3, 5):
            if widths in ([1] * levels + [4] * levels, [1] * levels + [4] * levels + [10] * levels):
                return "SCRFD"
        raise ValueError("neither YuNet nor SCRFD")

    def check(self) -> None:
        """Run once on a blank image. Raises ValueError if the file is not one of the two."""
        try:
            self(np.zeros((64, 64, 3), np.uint8))
        except FaceloupeError:
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise ValueError("not a detector that can be run") from error

    def __call__(self, rgb: np.ndarray, /, *, threshold_shift: float = 0.0) -> np.ndarray:
        """Return boxes and scores. `threshold_shift` is added to the log-odds of the network's usual threshold."""
        usual, overlap = (0.7, 0.3) if self.name == "YuNet" else (0.5, 0.4)
        threshold = 1 / (1 + (1 / usual - 1) * math.exp(-threshold_shift))
        height, width = rgb.shape[:2]
        longest = max(height, width)
        fixed = self._fixed_size()
        if fixed:
            scales = [min(fixed[0] / height, fixed[1] / width)]
        else:
            scales = [min(1.0, _LONGEST_SIDE / longest)]
            scales += [_SECOND_PASS_SIDE / longest] if longest > _SECOND_PASS_FROM else []
        rows = np.concatenate([self._detect_at(rgb, scale, threshold) for scale in scales])
        rows[:, :4] = rows[:, :4].clip(-0.5, np.array([width, height] * 2) - 0.5)
        rows = rows[(rows[:, 2:4] > rows[:, :2]).all(axis=1)]
        return rows[suppress(rows[:, :4], rows[:, 4], overlap=overlap) == KEPT]

    def _fixed_size(self) -> tuple[int, int] | None:
        """The input's height and width, if the file allows only one size."""
        height, width = open_session(self._bytes).get_inputs()[0].shape[2:]
        return (height, width) if isinstance(height, int) and isinstance(width, int) else None

    def _detect_at(self, rgb: np.ndarray, scale: float, threshold: float) -> np.ndarray:
        session = open_session(self._bytes)
        is_yunet = self.name == "YuNet"
        levels = 5 if len(session.get_outputs()) % 5 == 0 else 3
        height, width = (max(1, round(side * scale)) for side in rgb.shape[:2])
        coarsest = _STRIDES[levels - 1]
        size = self._fixed_size() or (height + -height % coarsest, width + -width % coarsest)
        padded = np.zeros((*size, 3), np.float32)
        padded[:height, :width] = cv2.resize(rgb, (width, height), interpolation=cv2.INTER_AREA)
        pixels = padded[..., ::-1] if is_yunet else (padded - 127.5) / 128
        blob = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])
        outputs = [each.reshape(-1, each.shape[-1]) for each in session.run(None, {session.get_inputs()[0].name: blob})]
        decode = _yunet_rows if is_yunet else _scrfd_rows
        found = []
        for level, stride in enumerate(_STRIDES[:levels]):
            cells = np.indices((size[0] // stride, size[1] // stride))[::-1].reshape(2, -1).T
            rows = decode(outputs[level::levels], cells)
            rows = rows[rows[:, 4] >= threshold]
            rows[:, :4] *= stride / scale
            found.append(rows)
        return np.concatenate(found)


def _yunet_rows(outputs: list[np.ndarray], cells: np.ndarray) -> np.ndarray:
    """One level's boxes, in cells, and scores."""
    kind, presence, boxes, _ = outputs
    centres = cells + boxes[:, :2]
    halves = np.exp(boxes[:, 2:]) / 2
    return np.hstack([centres - halves, centres + halves, np.sqrt(kind.clip(0, 1) * presence.clip(0, 1))])


def _scrfd_rows(outputs: list[np.ndarray], cells: np.ndarray) -> np.ndarray:
    """One level's boxes, in cells, and scores. A cell may have several anchors."""
    scores, distances = outputs[:2]
    anchors = cells.repeat(len(scores) // len(cells), axis=0)
    return np.hstack([anchors - distances[:, :2], anchors + distances[:, 2:], scores.clip(0, 1)])
