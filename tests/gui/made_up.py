"""Inputs whose truth is known exactly: a drawn face, and a video file to stand in for a camera."""

import cv2
import numpy as np

from faceloupe.gui.layers.stages import LAYERS
from tests.data import portrait

FIVE_POINT_LAYERS = [name for name in LAYERS if name != "scheme"]  # those that the default model shows under auto


def drawn_face():
    """A head with two dark irises, drawn four times too large and averaged down, and the irises' centres."""
    large = np.full((1600, 1600), 235, np.uint8)
    cv2.ellipse(large, (780, 820), (310, 430), 0, 0, 360, 40, -1)
    cv2.ellipse(large, (780, 870), (280, 380), 0, 0, 360, 175, -1)
    eyes = np.array([(650, 790), (910, 790)])
    for x, y in eyes.tolist():
        cv2.ellipse(large, (x, y - 62), (62, 9), 0, 0, 360, 80, -1)
        cv2.ellipse(large, (x, y), (56, 26), 0, 0, 360, 215, -1)
        cv2.circle(large, (x, y), 23, 25, -1)
    cv2.ellipse(large, (780, 960), (46, 12), 0, 0, 360, 115, -1)
    cv2.ellipse(large, (780, 1070), (105, 16), 0, 0, 360, 85, -1)
    return cv2.resize(large, (400, 400), interpolation=cv2.INTER_AREA), (eyes - 1.5) / 4


def write_video(path, count, size, *, rate=30):
    """A sample portrait that leans to and fro, as an .avi file."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), rate, size)
    for phase in np.linspace(0, 2 * np.pi, count, endpoint=False):
        pixels, _ = portrait("grace-hopper.jpg", eye_distance=size[1] / 6, degrees=20 * np.sin(phase), size=size)
        writer.write(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR))
    writer.release()
    return path
