"""MediaPipe's face mesh in its video mode, for `tracking`. It runs in the peers' Python and imports nothing of ours.

Each line of standard input names a .npy file of RGB frames. Its 68 points and times go to the same name with .npz.
"""

import sys
import time
from pathlib import Path

import mediapipe
import numpy as np

# The vertices of the mesh that are nearest to iBUG's 68 points.
JAW = [127, 234, 93, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 323, 454, 356]
BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
NOSE = [168, 197, 5, 4, 75, 97, 2, 326, 305]
EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
MOUTH = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87]
VERTICES = JAW + BROWS + NOSE + EYES + MOUTH

if __name__ == "__main__":
    for line in sys.stdin:
        path = Path(line.strip())
        frames = np.load(path)
        points = np.full((len(frames), 68, 2), np.nan)
        seconds = np.zeros(len(frames))
        with mediapipe.solutions.face_mesh.FaceMesh(static_image_mode=False, max_num_faces=1) as mesh:
            mesh.process(frames[0])  # Loading its networks is not counted.
            for number, frame in enumerate(frames):
                start = time.process_time()
                found = mesh.process(frame).multi_face_landmarks
                seconds[number] = time.process_time() - start
                if found:
                    points[number] = [(found[0].landmark[row].x, found[0].landmark[row].y) for row in VERTICES]
        np.savez(path.with_suffix(".npz"), points=points * frames.shape[2:0:-1] - 0.5, seconds=seconds)
        print("done", flush=True)
