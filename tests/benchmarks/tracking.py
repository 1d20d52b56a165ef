"""Tracking 68 points: time, jitter, lag, and the corrections that a clip needs, beside MediaPipe's video mode.

    python -m tests.benchmarks.tracking DATA PEERS_PYTHON [FACES]

DATA holds 300w/validation and clips. The truth comes from moving labelled stills along known paths, in 640 × 480 frames
with sensor noise. Errors are percentages of the distance between the eyes' centres.
"""

import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from faceloupe.core.base.process import configure_process
from faceloupe.core.data import geometry
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.data.shapes import to_points
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Settings
from faceloupe.core.labels import gestures
from faceloupe.core.labels.store import Store
from faceloupe.core.labels.undo import Edit
from faceloupe.core.media.images import read_image
from faceloupe.core.media.video import Video
from faceloupe.core.media.warp import warp
from faceloupe.core.tracking.attention import most_worth_a_look
from faceloupe.core.tracking.clip import Clip
from faceloupe.core.tracking.track_file import TrackFile
from faceloupe.core.tracking.tracker import Tracker
from tests.clips import write_numbered_clip

SIZE = (640, 480)
EYE_DISTANCE = 70  # pixels
NOISE = 4  # grey levels
REDEFINED = (8, 30, 36, 48, 19)  # the chin, the nose tip, and a point of an eye, the mouth and a brow, in turn
TOLERANCE = 5  # percent: half of the redefinition
NOISES = np.random.default_rng(0).normal(0, NOISE, (SIZE[1] + 64, SIZE[0] + 64, 3)).round().astype(np.int16)


def eye_distances(points):
    return np.linalg.norm(points[..., 36:42, :].mean(axis=-2) - points[..., 42:48, :].mean(axis=-2), axis=-1)


def errors(points, truth):
    return 100 * np.linalg.norm(points - truth, axis=-1) / eye_distances(truth)[:, None]


def film(path, count, *, moving):
    """A still's noisy frames, its label, and the transform from the still to each frame."""
    image = read_image(path)
    image = np.dstack([image] * 3) if image.ndim == 2 else image
    label = np.loadtxt(path.with_suffix(".pts"), skiprows=3, max_rows=68) - 1
    random = np.random.default_rng(0)
    frames, transforms = [], []
    for n in np.arange(count) * moving:
        scale = EYE_DISTANCE / eye_distances(label) * (1 + 0.25 * np.sin(n / 23))
        to_frame = geometry.similarity(scale=scale, angle=0.3 * np.sin(n / 14))
        middle = (320 + 120 * np.sin(n / 11), 240 + 50 * np.sin(n / 7))
        to_frame[:, 2] = middle - geometry.apply(to_frame, label.mean(axis=0))
        x, y = random.integers(64, size=2)
        noisy = warp(image, geometry.invert(to_frame), SIZE) + NOISES[y : y + SIZE[1], x : x + SIZE[0]]
        frames.append(noisy.clip(0, 255).astype(np.uint8))
        transforms.append(to_frame)
    return frames, label, transforms


def carried(points, transforms):
    return np.array([geometry.apply(transform, points) for transform in transforms])


def nearest(faces, truth):
    """The points of the face that is the labelled one, or NaN."""
    near = [face.points for face in faces if np.abs(face.points - truth).mean() < EYE_DISTANCE / 2]
    return near[0] if near else np.full_like(truth, np.nan)


def track(frames, model):
    """Each frame's faces, and the milliseconds for a frame."""
    start = time.process_time()
    results = list(Tracker(model, Settings()).run(enumerate(frames)))
    return results, 1000 * (time.process_time() - start) / len(frames)


def jitter(points, truth):
    """How far a point moves from one frame to the next."""
    return np.nanmean(errors(points[1:] - points[:-1] + truth[1:], truth[1:]))


def corrections_needed(results, wanted, landmark, folder):
    """Correct the frame that Space offers, and then the worst, until the landmark is right in all."""
    write_numbered_clip(folder / "clip.mp4", len(results))
    source = TrackFile(None, IBUG68)
    source.append(results, finished=True)
    with Store.open(folder) as store:
        store.apply(Edit("Choose scheme", {}, scheme=IBUG68))
        clip = Clip.load("clip.mp4", source, store)
        frame = most_worth_a_look(clip, ()).frame
        for corrections in range(1, 21):
            faces = clip.faces(frame, clip.predictions(frame))
            index = int(np.nanargmin([np.abs(face.points - wanted[frame]).mean() for face in faces]))
            name = clip.name_of(frame)
            entry = gestures.move_point(store.entry(name), faces, index, landmark, wanted[frame, landmark])
            clip = clip.updated(store, store.apply(Edit("Move", {name: entry})))
            shown = [nearest(clip.faces(n, clip.predictions(n)), wanted[n]) for n in range(len(results))]
            wrong = np.nan_to_num(errors(np.array(shown), wanted)[:, landmark], nan=100)
            if wrong.max() <= TOLERANCE:
                return corrections
            frame = int(wrong.argmax())
    return np.inf


def main(data, peers, faces="10"):
    configure_process()
    model = default_model().for_scheme(IBUG68)
    script = Path(__file__).with_name("mediapipe_video.py")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen([peers, "-B", script], **pipes) as peer:

        def mediapipe(frames):
            np.save(f"{scratch}/frames.npy", frames)
            print(f"{scratch}/frames.npy", file=peer.stdin, flush=True)
            peer.stdout.readline()
            with np.load(f"{scratch}/frames.npz") as answer:
                return answer["points"], 1000 * answer["seconds"].mean()

        stills = sorted(Path(data, "300w/validation").glob("*.png"))
        track(film(stills[0], 3, moving=True)[0], model)
        for index, path in enumerate(stills[:: len(stills) // int(faces)][: int(faces)]):
            for kind, count in (("still", 60), ("moving", 300)):
                frames, label, transforms = film(path, count, moving=kind == "moving")
                truth = carried(label, transforms)
                results, milliseconds = track(frames, model)
                ours = np.array([nearest(found, truth[n]) for n, found in results])
                theirs, their_milliseconds = mediapipe(frames)
                theirs[np.abs(theirs - truth).mean(axis=(1, 2)) > EYE_DISTANCE / 2] = np.nan  # Another face.
                some = range(count) if kind == "still" else range(0, count, 6)
                alone = np.array([nearest(pipeline.detect(frames[n], model), truth[n]) for n in some])
                if len({face.track for _, found in results for face in found}) == 1:
                    figures[f"{kind}: ms a frame, stills with one face"].append((milliseconds, their_milliseconds))
                figures[f"{kind}: % of frames with the face"].append([100 * np.isfinite(ours).mean()])
                if kind == "still":
                    figures["still: jitter"].append([jitter(each, truth) for each in (ours, theirs, alone)])
                    continue
                figures["moving: error"].append(
                    [np.nanmean(errors(each, truth[some])) for each in (ours[some], theirs[some], alone)]
                )
                # The model's own points on the still, with one of them defined 0.1 eye distances away.
                own = np.nanmean(
                    [geometry.apply(geometry.invert(t), p) for t, p in zip(transforms, ours, strict=True)], 0
                )
                landmark = REDEFINED[index % len(REDEFINED)]
                own[landmark] += to_points(0.1 * eye_distances(label) * np.exp(2.4j * index))[0]
                folder = Path(scratch, str(index))
                folder.mkdir()
                needed = corrections_needed(results, carried(own, transforms), landmark, folder)
                figures["moving: frames to correct"].append([needed])

        for kind in ("grid", "signs"):
            for path in sorted(Path(data, "clips", kind).iterdir())[: int(faces)]:
                with Video(path) as video:
                    frames = [frame for _, frame in video.frames()]
                figures[f"{kind} clips: ms a frame"].append((track(frames, model)[1], mediapipe(frames)[1]))

    print("Median over the clips (mean, worst) of: tracked, MediaPipe, frame by frame")
    for name, rows in figures.items():
        columns = np.array(rows).T
        cells = [f"{np.nanmedian(each):.3f} ({np.nanmean(each):.3f}, {np.nanmax(each):.3f})" for each in columns]
        print(f"{name} [{len(rows)}]:", " | ".join(cells))


if __name__ == "__main__":
    main(*sys.argv[1:])
