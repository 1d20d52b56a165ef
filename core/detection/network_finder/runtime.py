"""Running a network on onnxruntime: one thread, no telemetry, and 8-bit pixels as input."""

import os
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from faceloupe.core.base.compiled import compiled

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@lru_cache(maxsize=8)
def open_session(model: bytes) -> "InferenceSession":
    """Load an ONNX model for the CPU. It gets one thread, since images are spread over worker processes."""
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
