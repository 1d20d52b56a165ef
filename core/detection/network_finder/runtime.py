"""Running an ONNX network: one thread, no telemetry, and 8-bit pixels as input."""

import os
import threading
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

import cv2
import numpy as np

from faceloupe.core.base.compiled import compiled
from faceloupe.core.base.errors import FaceloupeError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


class OpenCvSession:
    """A network on OpenCV's slower runtime, for the Pythons that onnxruntime has no build for."""

    def __init__(self, model: bytes) -> None:
        try:
            self._network = cv2.dnn.readNetFromONNX(np.frombuffer(model, np.uint8))
        except cv2.error as error:
            raise ValueError("not a network that OpenCV can run") from error
        self._lock = threading.Lock()  # The network keeps its input and its outputs between calls.

    def run(self, names: None, inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        """All the outputs, as onnxruntime gives them."""
        with self._lock:
            for name, values in inputs.items():
                self._network.setInput(values, name)
            outputs = self._network.forward(self._network.getUnconnectedOutLayersNames())
            return [output.copy() for output in outputs]


@lru_cache(maxsize=8)
def open_network(model: bytes) -> "InferenceSession | OpenCvSession":
    """Load one of Faceloupe's own networks on the fastest runtime that is installed."""
    return open_session(model) if find_spec("onnxruntime") else OpenCvSession(model)


@lru_cache(maxsize=8)
def open_session(model: bytes) -> "InferenceSession":
    """Load any ONNX model on onnxruntime. It gets one thread, since images are spread over worker processes."""
    if not find_spec("onnxruntime"):
        raise FaceloupeError("a detector of your own needs onnxruntime, which is not installed for this Python")
    # onnxruntime reads this once, on import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # A memory plan is made per input shape, and photos come in every shape.
    options.enable_mem_pattern = False
    options.log_severity_level = 4
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise ValueError("not a network that onnxruntime can run") from error


def to_patches(images: np.ndarray, patch: int) -> np.ndarray:
    """Rearrange RGB images, (count, height, width, 3), so that each square of `patch` pixels is one position.

    An 8-bit convolution is slow on three channels, and fast on these.
    """
    count, height, width, _ = images.shape
    # A patch's row is three words of `patch` bytes.
    words = np.ascontiguousarray(images).reshape(count * height // patch, patch, 3 * width).view(f"u{patch}")
    return _interleave(words).view(np.uint8).reshape(count, height // patch, width // patch, 3 * patch**2)


@compiled
def _interleave(words: np.ndarray) -> np.ndarray:
    strips, rows, length = words.shape
    patches = np.empty((strips, length // 3, rows, 3), words.dtype)
    for strip in range(strips):
        for row in range(rows):
            for column in range(length // 3):
                for word in range(3):
                    patches[strip, column, row, word] = words[strip, row, 3 * column + word]
    return patches
