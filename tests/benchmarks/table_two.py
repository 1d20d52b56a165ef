"""The second paper's Table 2 and the curves of its figures 5 and 6, on BioID.

    python -m tests.benchmarks.table_two [CURVES.svg]
    python -m tests.benchmarks.table_two --train

`--train` makes resources/one-way-cascades.npz, three one-way cascades for each landmark, in a few minutes.
All four columns start from the default
model's finder, and nothing is refined. A face that the finder misses, or an eye with no accepted window, is a failure.
"""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import no_progress
from faceloupe.core.data.scheme import FIVE_POINTS
from faceloupe.core.data.shapes import to_points
from faceloupe.core.detection.cascade.classifier import Cascade
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.finder.screening import find_faces
from faceloupe.core.detection.mirror_pairs import UNMIRRORED
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.settings import Settings, Strategy
from faceloupe.core.evaluation.baselines import FUSED, ONE_WAY_CASCADES, save_one_way, table_two_predictors
from faceloupe.core.evaluation.metrics import CURVE_LIMITS, Scores, curve_titles, nearest_match
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.training.data.face_crops import oversample_turned
from faceloupe.core.training.data.loading import load_face_crops
from faceloupe.core.training.learners.landmark_cascades import train_landmark_cascade
from faceloupe.core.training.scratch import TrainingSettings
from tests.benchmarks.accuracy import DATA
from tests.benchmarks.desktop import print_table

ONE_WAY = TrainingSettings(positives=40_000, columns=1, detection_rate=0.95)  # It draws 10,000 of those positives.
PAPER = {"Weighted": (93.0, 1200), "First hit": (91.4, 25), "One-way, fused": (91.1, 1300), "One-way": (91.0, 420)}


def train_one_way():
    """Train the baseline on the faces that the default model learnt from."""
    crops = oversample_turned(load_face_crops(read_labels(DATA / "cuhk/train.csv")))

    def three(landmark):
        runs = [
            train_landmark_cascade(
                crops,
                landmark,
                positives=ONE_WAY.positives,
                config=ONE_WAY.cascade_config(),
                random=np.random.default_rng(seed),
                progress=no_progress,
            )
            for seed in range(FUSED)
        ]
        return Cascade(runs[0].side, tuple(run.columns[0] for run in runs))

    with ThreadPoolExecutor(2) as pool:
        save_one_way(ONE_WAY_CASCADES, list(pool.map(three, UNMIRRORED)))


def measure(faces, cascades, strategy):
    """The scores, and the median milliseconds for all the landmarks of a face."""
    matches, times, radius = [], [], Settings().vote_radius
    for image, pyramid, rough in faces:
        start = time.process_time()
        found = [locate_landmarks(pyramid, cascades, each, strategy=strategy, vote_radius=radius) for each in rough]
        times.append(time.process_time() - start)
        points = [to_points(each.shape) for each in found]
        matches.append(nearest_match(image.faces[0].points, points, FIVE_POINTS, file=image.file, face=0))
    return Scores(matches, FIVE_POINTS), 1000 * np.median(times)


def chart(left, title, curves):
    parts = [f'<g transform="translate({left} 34)"><text x="0" y="-14" font-weight="bold">{title}</text>']
    for part in np.linspace(0, 1, 6):
        parts.append(
            f'<path stroke="#ddd" d="M{part * 320:g} 0V240M0 {part * 240:g}H320"/>'
            f'<text x="{part * 320:g}" y="256" text-anchor="middle">{part * CURVE_LIMITS[-1]:.2f}</text>'
            f'<text x="-6" y="{244 - part * 240:g}" text-anchor="end">{part:.0%}</text>'
        )
    colours = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
    for index, (name, curve) in enumerate(curves.items()):
        across, up = CURVE_LIMITS / CURVE_LIMITS[-1] * 320, 240 - 2.4 * curve
        points = " ".join(f"{x:.0f},{y:.1f}" for x, y in zip(across, up, strict=True))
        parts.append(f'<polyline fill="none" stroke-width="1.6" stroke="{colours[index]}" points="{points}"/>')
        parts.append(f'<text x="200" y="{160 + 16 * index}" fill="{colours[index]}">{name}</text>')
    return "".join(parts) + '<text x="160" y="274" text-anchor="middle">error in eye distances</text></g>'


def main():
    if sys.argv[1:] == ["--train"]:
        train_one_way()
        return
    model, labels, faces = default_model(), read_labels(DATA / "bioid/landmarks.csv"), []
    for image in labels.images:
        pyramid = build_pyramid(read_grey(labels.root / image.file))
        found = find_faces(pyramid, model.finder)
        faces.append((image, pyramid, found.shapes[found.kept[:1]]))
    rows, eyes = [], {}
    for predictor in table_two_predictors():
        title, cascades, strategy = predictor.name, predictor.model.cascades, predictor.settings.strategy
        scores, taken = measure(faces, cascades, strategy)
        eyes[title] = scores.curves()[0]
        learners = " + ".join(str(len(column)) for column in cascades[0].columns)
        rows.append((title, scores.metrics()["eyes_0.10"], PAPER[title][0], f"{taken:.2f}", PAPER[title][1], learners))
    print_table(("", "Eyes within 0.10", "Paper", "ms", "Paper's ms", "Weak learners for an eye"), rows)
    scores, _ = measure(faces, model.cascades, Strategy.WEIGHTED)
    print(scores.landmark_metrics())
    if len(sys.argv) > 1:
        each = dict(zip(curve_titles(FIVE_POINTS)[1:], scores.curves()[1:], strict=True))
        Path(sys.argv[1]).write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 780 320" font-family="sans-serif" font-size="12">'
            '<rect width="780" height="320" fill="white"/>'
            f"{chart(46, 'Worse eye, by method (fig. 5)', eyes)}"
            f"{chart(436, 'Each landmark, weighted (fig. 6)', each)}</svg>\n"
        )


if __name__ == "__main__":
    main()
