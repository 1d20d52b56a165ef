"""What each stage adds under `auto`, and whether either paper's method helps as a second opinion.

    python -m tests.benchmarks.ablation LABELS...

Each of LABELS is a validation set with five points, or with points that imply them. An opinion is added to a logistic
model of whether a point is wrong, or of whether a label was moved, and is scored by five-fold cross-validation.
"""

import math
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from faceloupe.core.base.process import configure_process
from faceloupe.core.data.scheme import EYES, FIVE_POINTS
from faceloupe.core.data.shapes import fit_pose, to_complex
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.cascade.locate import locate_landmarks
from faceloupe.core.detection.model import default_model
from faceloupe.core.detection.refinement.refiner import refine
from faceloupe.core.detection.settings import Settings
from faceloupe.core.detection.symmetry.locate import locate
from faceloupe.core.detection.symmetry.pca import estimate_pose
from faceloupe.core.evaluation.finding import assign_labels
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_image, to_grey
from faceloupe.core.media.pyramid import build_pyramid
from tests.benchmarks.desktop import print_table

SETTINGS = Settings()
FOLDS = 5
FAR = 0.25  # face sizes; a disagreement counts for no more than this
SLIPS = (0.08, 0.2)  # face sizes by which a fifth of the labels' points are moved, for the audit to find


def timed(function, *arguments, **options):
    started = time.process_time()
    result = function(*arguments, **options)
    return result, 1000 * (time.process_time() - started)


def measure(pixels, face, label, random):
    """Each stage's complex points for one face, with what the opinions and the PCA need."""
    model, grey, rough = default_model(), to_grey(pixels), to_complex(face.rough)
    pyramid = build_pyramid(grey)
    options = {"strategy": SETTINGS.strategy, "vote_radius": SETTINGS.vote_radius}
    located, cascades_time = timed(locate_landmarks, pyramid, model.cascades, rough, **options)
    unaided, refinement_time = timed(refine, pyramid, model.refiner, rough[None])
    head = pipeline.with_symmetry(grey, face, SETTINGS, earlier=()).symmetry.head
    symmetry, symmetry_time = timed(locate, grey, head=head)
    truth = to_complex(label.points)
    axis = fit_pose(truth)[1].item()
    axis_errors = [90.0, 90.0]
    if symmetry.poses:
        dots = replace(symmetry.edges, mask=random.random(symmetry.edges.mask.shape) < symmetry.edges.share)
        poses = symmetry.poses[0], estimate_pose(dots, SETTINGS.symmetry.standard, symmetry.poses[0].outline)
        axis_errors = [abs(math.degrees(math.remainder(pose.beta - np.angle(axis), math.pi))) for pose in poses]
    return {
        "truth": truth,
        "size": abs(axis),
        "rough": rough,
        "checked": to_complex(face.checked),
        "unaided": np.where(face.improved, unaided.shapes[0], rough),
        "answer": to_complex(face.prediction.points),
        "confidence": face.prediction.point_confidence,
        "votes": located.shape,
        "support": located.support,
        "symmetry": to_complex(symmetry.prediction.points) if symmetry.prediction else np.full(5, np.nan + 0j),
        "scores": (symmetry.radial.score, symmetry.mirror.score) if symmetry.radial else (0, 0),
        "axis_errors": axis_errors,
        "milliseconds": (cascades_time, refinement_time, symmetry_time),
    }


def measure_set(path):
    labels = read_labels(path)
    random = np.random.default_rng(0)
    records = []
    for image in labels.images:
        pixels = read_image(labels.root / image.file)
        faces = pipeline.trace(pixels, None).faces
        assigned = assign_labels([face.prediction for face in faces], image.faces, FIVE_POINTS)
        for face, label in zip(faces, assigned, strict=True):
            if label is not None and face.steps:
                records.append(measure(pixels, face, image.faces[label], random))
    return {name: np.array([record[name] for record in records]) for name in records[0]}


def errors_of(points, faces):
    left, right = faces["truth"][:, EYES].T
    return np.abs(points - faces["truth"]) / np.abs(right - left)[:, None]


def stage_rows(faces):
    cascades, refinement, symmetry = np.median(faces["milliseconds"], axis=0)
    agrees = np.abs(faces["symmetry"] - faces["answer"]) < 0.1 * faces["size"][:, None]
    averaged = np.where(agrees, (faces["symmetry"] + faces["answer"]) / 2, faces["answer"])
    for title, points, milliseconds in (
        ("The verifier's points", faces["rough"], 0),
        ("With the cascades' votes", faces["checked"], cascades),
        ("With refinement, but no cascades", faces["unaided"], refinement),
        ("With both: auto", faces["answer"], cascades + refinement),
        ("Averaged with the symmetry method's eyes", averaged, cascades + refinement + symmetry),
    ):
        errors = errors_of(points, faces)
        yield (
            title,
            f"{100 * (errors <= 0.1).all(axis=1).mean():.1f}",
            f"{100 * errors.mean():.2f}",
            f"{milliseconds:.2f}",
        )


def cross_validated_area(features, is_bad):
    """The area under the ROC curve of a logistic model, for features and truths that are (faces, landmarks)."""
    inputs = np.stack(np.broadcast_arrays(1.0, *features), axis=-1)
    scores = np.zeros(is_bad.shape)
    for fold in range(FOLDS):
        held_out = np.arange(len(is_bad)) % FOLDS == fold
        x, y = inputs[~held_out].reshape(-1, inputs.shape[-1]), is_bad[~held_out].ravel()
        weights = np.zeros(x.shape[1])
        for _ in range(30):  # Newton's method, with a little ridge
            chances = 0.5 + 0.5 * np.tanh(x @ weights / 2)
            curvature = x.T @ (x * (chances * (1 - chances))[:, None]) + 0.1 * np.eye(len(weights))
            weights += np.linalg.solve(curvature, x.T @ (y - chances) - 0.1 * weights)
        scores[held_out] = inputs[held_out] @ weights
    return np.searchsorted(np.sort(scores[~is_bad]), scores[is_bad]).mean() / (~is_bad).sum()


def opinion_rows(faces):
    size = faces["size"][:, None]
    confidence = faces["confidence"].clip(1e-4, 1 - 1e-4)
    log_odds = np.log(confidence / (1 - confidence))
    random = np.random.default_rng(0)
    slipped = random.random(confidence.shape) < 0.2
    slips = slipped * random.uniform(*SLIPS, slipped.shape) * np.exp(1j * random.uniform(0, math.tau, slipped.shape))
    labels = faces["truth"] + slips * size

    def gap(points, others):
        return np.log(0.01 + np.nan_to_num(np.abs(points - others) / size, nan=FAR).clip(0, FAR))

    for title, is_bad, points, known in (
        ("A point is over 0.1 off", errors_of(faces["answer"], faces) > 0.1, faces["answer"], [log_odds]),
        ("A label was moved", slipped, labels, [log_odds, gap(labels, faces["answer"])]),
    ):
        cascades = [gap(points, faces["votes"]), np.log1p(faces["support"])]
        symmetry = [gap(points, faces["symmetry"]), np.isnan(faces["symmetry"]), *faces["scores"].T[..., None]]
        areas = (cross_validated_area(known + opinion, is_bad) for opinion in ([], cascades, symmetry))
        yield title, is_bad.sum(), *(f"{area:.3f}" for area in areas)


def main(*paths):
    configure_process()
    for path in paths:
        faces = measure_set(Path(path))
        print(f"\n{path}: {len(faces['size'])} faces that were found and refined\n")
        print_table(("Points", "All within 0.10, %", "Mean error, %", "Added ms a face"), stage_rows(faces))
        print_table(("To detect", "Cases", "Area under ROC", "With the cascades", "With symmetry"), opinion_rows(faces))
        edges, dots = np.median(faces["axis_errors"], axis=0)
        print(f"Median error of the PCA's axis: {edges:.1f}° from the edge set, {dots:.1f}° from random dots")


if __name__ == "__main__":
    main(*sys.argv[1:])
