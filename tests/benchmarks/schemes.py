"""68 points, learning a scheme, adapting the five points and refitting in a drag, beside dlib and MediaPipe.

    python -m tests.benchmarks.schemes LARGE_SETS PEERS [PART…]

The parts are validation, test, curve, times, wild, five, drags and speed.
LARGE_SETS is the folder that ../shared/tools/lay_out.py fills. `test` scores 300w/test, so it runs only when named.
`curve` also draws docs/images/learning-curve.svg. Times are processor times.
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from faceloupe.core.base.progress import no_progress
from faceloupe.core.data.faces import Face, LabelledImage, LabelSet
from faceloupe.core.data.scheme import IBUG68
from faceloupe.core.data.scheme_inference import scheme_from_labels
from faceloupe.core.detection import pipeline
from faceloupe.core.detection.model import default_model
from faceloupe.core.exchange.loading import read_labels
from faceloupe.core.media.images import read_image, to_grey
from faceloupe.core.media.pyramid import build_pyramid
from faceloupe.core.training.data.training_set import gather
from faceloupe.core.training.dense.observations import Observer
from faceloupe.core.training.dense.scheme_learner import SchemeLearner
from faceloupe.core.training.run import adapt_and_compare
from tests.benchmarks.desktop import print_table
from tests.benchmarks.learning import change_in_error, listed, split
from tests.data import ROOT, SHARED
from tests.mistakes import relabelled, slipped

sys.path.append(str(SHARED / "tools"))
import score_dense

COUNTS = (1, 5, 20, 50)
LONDON_UNIT = (18, 27)

pixels = cache(read_image)


@cache
def truth(folder):
    """The scorer's own reading of a folder's labels, by image file."""
    images = {path.stem: path.name for path in folder.iterdir() if path.suffix in (".jpg", ".png")}
    return {images[stem]: points for stem, points in score_dense.read_truth(folder).items()}


def label_set(folder, faces):
    """Labels in a scheme that is worked out from them alone, as on importing."""
    scheme = scheme_from_labels(np.array(list(faces.values())), name="own")
    return LabelSet(folder, tuple(LabelledImage(file, (Face(points),)) for file, points in faces.items()), scheme)


def spread(faces, count):
    """`count` evenly spread faces, and the others."""
    taught = list(faces)[:: len(faces) // count][:count]
    return {file: faces[file] for file in taught}, {file: faces[file] for file in faces if file not in taught}


def scores(model, folder, faces, unit=(36, 45)):
    predicted = {file: [face.points for face in pipeline.detect(pixels(folder / file), model)] for file in faces}
    return score_dense.score(faces, predicted, unit)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def dlib(peers, folder, taught, others):
    """Its `nme` and its seconds of training."""
    job = {"folder": str(folder), "taught": {file: each.tolist() for file, each in taught.items()}, "others": [*others]}
    command = [peers, "-P", Path(__file__).with_name("dlib_scheme.py")]
    done = subprocess.run(command, input=json.dumps(job), capture_output=True, text=True, check=True)
    answer = json.loads(done.stdout)
    predicted = {file: list(map(np.array, faces)) for file, faces in answer["faces"].items()}
    return score_dense.score(others, predicted, LONDON_UNIT)["nme"], answer["seconds"]


def validation(large, peers, part="validation"):
    folder = large / "300w" / part
    yield f"68 points on 300w/{part}", scores(default_model().for_scheme(IBUG68), folder, truth(folder))


def test(large, peers):
    yield from validation(large, peers, "test")


def curve(large, peers):
    folder, ours, theirs = large / "london189", [], []
    for count in COUNTS:
        taught, others = spread(truth(folder), count)
        outcome = adapt_and_compare(default_model(), label_set(folder, taught))
        assert outcome.no_worse
        ours.append(scores(outcome.model, folder, others, LONDON_UNIT)["nme"])
        error, seconds = dlib(peers, folder, taught, others)
        theirs.append(error)
        yield f"`nme` on london189 from {count} faces", f"{ours[-1]}; dlib {error}, trained in {seconds:.1f} s"
    (ROOT / "docs/images/learning-curve.svg").write_text(drawn({"Faceloupe": ours, "dlib": theirs}), encoding="utf-8")


def drawn(curves):
    top = int(max(map(max, curves.values()))) + 1
    xs = 50 + 380 * np.log(COUNTS) / np.log(COUNTS[-1])
    parts = [
        '<rect width="520" height="290" fill="white"/><text x="50" y="18" font-weight="bold">nme on london189</text>'
    ]
    for level in range(top + 1):
        y = 250 - 220 * level / top
        parts.append(
            f'<path stroke="#ddd" d="M50 {y:.0f}H430"/><text x="44" y="{y + 4:.0f}" text-anchor="end">{level}</text>'
        )
    parts += [
        f'<text x="{x:.0f}" y="266" text-anchor="middle">{count}</text>' for x, count in zip(xs, COUNTS, strict=True)
    ]
    parts.append('<text x="240" y="284" text-anchor="middle">labelled faces</text>')
    for (name, errors), colour in zip(curves.items(), ("#0072B2", "#D55E00"), strict=True):
        ys = 250 - 220 * np.array(errors) / top
        line = " ".join(f"{x:.0f},{y:.0f}" for x, y in zip(xs, ys, strict=True))
        parts.append(f'<polyline fill="none" stroke-width="2" stroke="{colour}" points="{line}"/>')
        parts.append(f'<text x="438" y="{ys[-1] + 4:.0f}" fill="{colour}">{name}</text>')
    head = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 520 290" font-family="sans-serif" font-size="12">'
    return f"{head}{''.join(parts)}</svg>\n"


def times(large, peers):
    def read(labels):
        model = default_model().for_scheme(labels.scheme)
        return SchemeLearner(Observer(model), gather(labels, no_progress)), model

    for name, count in (("london189", 5), ("london189", 20), ("london189", 100), ("300w/train", 200)):
        labels = label_set(large / name, spread(truth(large / name), count)[0])
        (learner, model), reading = timed(read, labels)
        _, fitting = timed(learner.fit, model, labels)
        _, whole = timed(adapt_and_compare, default_model(), labels)
        if count > 5:  # The first run only loads the kernels.
            figure = (
                f"{fitting:.2f} s, after {reading:.2f} s to read and find them; {whole:.1f} s with the held-out test"
            )
            yield f"Learning {count} faces of {name}", figure


def wild(large, peers):
    """Schemes that are not known to be parts of the 68 points, scored in the distance between the outer eye corners."""
    folder = large / "300w/validation"
    schemes = {
        "the odd points": lambda points: points[1::2],
        "the jaw": lambda points: points[:17],
        "the chin alone": lambda points: points[8:9],
        "four new points on the cheeks, chin and forehead": lambda points: np.array(
            [*(points[[2, 14, 8]] + points[[31, 35, 57]]) / 2, 2 * points[27] - points[30]]
        ),
    }
    for title, choose in schemes.items():
        errors = []
        for count in (5, 20):
            taught, others = spread(truth(folder), count)
            labels = label_set(folder, {file: choose(points) for file, points in taught.items()})
            model = adapt_and_compare(default_model(), labels).model
            by_face = []
            for file, points in others.items():
                found = [
                    np.linalg.norm(face.points - choose(points), axis=1).mean()
                    for face in pipeline.detect(pixels(folder / file), model)
                ]
                by_face.append(np.fmin.reduce([0.2, *np.array(found) / np.linalg.norm(points[36] - points[45])]))
            errors.append(f"{100 * np.mean(by_face):.2f}")
        yield f"`nme` on 300w/validation from 5 and 20 faces: {title}", " and ".join(errors)


def five(large, peers):
    cuhk = read_labels(SHARED / "data/cuhk/validation.csv")
    sets = {
        "London": read_labels(SHARED / "data/london/landmarks.csv"),
        "IMM": read_labels(SHARED / "data/imm/landmarks.csv"),
        "CUHK validation with the nose 0.1 lower": relabelled(
            replace(cuhk, images=cuhk.images[::3]), lambda points: slipped(points, by=0.1)
        ),
    }
    for title, labels in sets.items():
        yield (
            f"Five-point error on the rest of {title}, after 50 faces",
            listed([change_in_error(*split(labels, 50, 0))[1]]),
        )


def drags(large, peers):
    """The operator drags the worst point to its label, until all are within 0.05 of the outer eye corners' distance."""
    folder, model = large / "300w/validation", default_model().for_scheme(IBUG68)
    wrong, dragged, seconds = 0, 0, []
    for file, label in truth(folder).items():
        faces = [face.points for face in pipeline.detect(pixels(folder / file), model)]
        points = min(
            faces, key=lambda each: np.nan_to_num(np.abs(each - label).sum(), nan=np.inf), default=label * np.nan
        )
        if not score_dense.errors(label, [points], (36, 45)).mean() < score_dense.WORST:
            continue
        pyramid, held = build_pyramid(to_grey(pixels(folder / file))), np.zeros(68, bool)
        wrong += (score_dense.errors(label, [points], (36, 45)) > 0.05).sum()
        while (errors := score_dense.errors(label, [points], (36, 45))).max() > 0.05:
            held[errors.argmax()] = True
            drag, starting = timed(model.dense.start_drag, pyramid, points, held)
            points, moving = timed(drag, np.where(held[:, None], label, points))
            seconds.append((starting, moving))
            dragged += 1
    starting, moving = 1000 * np.median(seconds, axis=0)
    yield "Drags on 300w/validation", f"{dragged:,} for {wrong:,} wrong points, or {dragged / wrong:.1%}"
    yield "Starting a drag; each refit", f"{starting:.1f} ms; {moving:.2f} ms"


def speed(large, peers):
    table = SHARED / "data/bioid/landmarks.csv"
    labels = read_labels(table)
    images = [pixels(labels.root / image.file) for image in labels.images[::5]]
    for title, model in (("five points", default_model()), ("68 points", default_model().for_scheme(IBUG68))):
        median = np.median([timed(pipeline.detect, image, model)[1] for image in images])
        yield f"A BioID image, {title}", f"{1000 * median:.2f} ms"
    with tempfile.TemporaryDirectory() as scratch:
        command = [peers, SHARED / "tools/peers.py", "mediapipe", table, Path(scratch, "faces.csv")]
        yield (
            "The same, MediaPipe",
            subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() + " ms",
        )


def main(large, peers, *names):
    parts = {part.__name__: part for part in (validation, test, curve, times, wild, five, drags, speed)}
    chosen = names or [name for name in parts if name != "test"]
    print_table(("Measure", "Figure"), (row for name in chosen for row in parts[name](Path(large), peers)))


if __name__ == "__main__":
    main(*sys.argv[1:])
