"""The settings that apply to a whole process, which are made only in processes that are Faceloupe's own."""

import warnings

import cv2
from PIL import Image
from threadpoolctl import threadpool_limits

_configured = False


def is_own_process() -> bool:
    """Whether this process is Faceloupe's own, rather than that of a program that uses the library."""
    return _configured


def configure_process() -> None:
    """Set up the native libraries. Entry points and worker processes call this, and the library never does."""
    global _configured
    if _configured:
        return
    _configured = True
    # Work is spread over the cores by image or by training job. Thread pools inside BLAS and OpenCV would only spin.
    threadpool_limits(1)
    cv2.setNumThreads(1)
    # `media.decoding` has a limit of its own, and a message that says how large the image is.
    Image.MAX_IMAGE_PIXELS = None
    # Damaged metadata beside sound pixels is no concern of the user's.
    warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
