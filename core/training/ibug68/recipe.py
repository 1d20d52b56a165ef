"""The recipe of the shipped 68-point network.

A first network learns from 300-W's 68 points and from other sets' five. It then labels those other faces, and a second
learns from all of them, which it cannot do by heart as it can 300-W's few.
"""

import copy
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from faceloupe.core.data.faces import LabelSet
from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.data.shapes import MEAN_SHAPE, to_complex, to_points
from faceloupe.core.detection.dense.frame import SIDE, SPAN, crop_frame
from faceloupe.core.detection.dense.network import GRAPH, run_network
from faceloupe.core.detection.dense.reference import NETWORK, NETWORK_FIVE, find_reference
from faceloupe.core.media.images import read_grey
from faceloupe.core.media.pyramid import build_pyramid, sample_patches
from faceloupe.core.training.ibug68.examples import Crops, cut_crop, in_face_sizes, in_pixels
from faceloupe.core.training.ibug68.export import export
from faceloupe.core.training.ibug68.fitting import Fitting, Source
from faceloupe.core.training.ibug68.polishing import write_polish

_LOG = logging.getLogger(__name__)
_WARM_UP_STEPS, _FIRST_STEPS, _TEACHER_STEPS, _FINAL_STEPS = 100, 5500, 1000, 8000
_SMALLEST_FACE = 18  # pixels to a face size
_CROPS_PER_BACKGROUND = 3
# In face sizes. The first network's labels are kept where it misses the five by less, and expects a smaller error.
_LARGEST_MISS, _LARGEST_EXPECTED_ERROR = 0.09, 0.06
_NO_LABEL = np.full(NETWORK.stop, np.nan, complex)


@dataclass(frozen=True, kw_only=True)
class Data:
    """What the network learns from."""

    ibug: LabelSet  # of the 68 points
    cuhk: LabelSet  # of the five
    wider: LabelSet  # of the five, placed more coarsely, on harder faces
    portraits: list[Path]  # unlabelled, each filled by one upright face
    backgrounds: list[Path]


def train_network(data: Data, output: Path, *, effort: float = 1.0, seed: int = 0) -> None:
    """Write the network and its polish into the folder `output`. `effort` scales the numbers of steps."""
    ibug, cuhk, wider = map(_labelled_crops, (data.ibug, data.cuhk, data.wider))
    no_faces = Source(_background_crops(data.backgrounds, seed), count=1, weight=0.0)
    first, teacher_steps, final = (
        max(1, round(effort * each)) for each in (_FIRST_STEPS, _TEACHER_STEPS, _FINAL_STEPS)
    )

    fitting = Fitting(seed)
    sources = [Source(ibug, 36), Source(cuhk, 6, weight=2.0), Source(wider, 5), no_faces]
    _run(fitting, sources, np.minimum(1, np.arange(1, first + 1) / _WARM_UP_STEPS))
    teacher, teacher_weights = copy.deepcopy(fitting), output / "first"
    _run(teacher, sources, np.linspace(1, 0, teacher_steps))
    _write(teacher, ibug, teacher_weights)

    portraits = _portrait_crops(data.portraits, teacher_weights)
    counted = ((cuhk, 9), (wider, 4), (portraits, 5))
    labelled = [Source(_model_labelled(crops, teacher_weights), count) for crops, count in counted]
    _run(fitting, [Source(ibug, 29), *labelled, no_faces], np.linspace(1, 0, final))
    _write(fitting, ibug, output)


def _run(fitting: Fitting, sources: list[Source], rates: np.ndarray) -> None:
    for step, loss in enumerate(fitting.run(sources, rates), 1):
        if step % 500 == 0:
            _LOG.info("step %d of %d: loss %.4f", step, len(rates), loss)


def _write(fitting: Fitting, ibug: Crops, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    pyramids = [build_pyramid(pixels) for pixels in ibug.pixels]
    shapes = in_pixels(ibug.shapes[:, : len(IBUG68)])
    fives = to_complex(IBUG68.to_five(to_points(shapes)))
    centres, axes = crop_frame(fives)
    calibration = [
        sample_patches(pyramids[row], centres[row], axes[row] * SPAN / SIDE, SIDE)[0]
        for row in range(0, len(fives), 10)
    ]
    export(fitting.average.module, np.array(calibration), folder / GRAPH)
    write_polish(zip(pyramids, fives, shapes, strict=True), folder)


def _stacked(rows: list[tuple[np.ndarray, np.ndarray]]) -> Crops:
    return Crops(np.array([pixels for pixels, _ in rows]), np.array([shape for _, shape in rows]))


def _labelled_crops(labels: LabelSet) -> Crops:
    rows = []
    labelled_rows = NETWORK_FIVE if labels.scheme == FIVE_POINTS else slice(len(IBUG68))
    for image in labels.images:
        pyramid = build_pyramid(read_grey(labels.root / image.file))
        for face in image.faces:
            five, shape = to_complex(labels.scheme.to_five(face.points)), _NO_LABEL.copy()
            shape[labelled_rows] = to_complex(face.points)
            if np.isfinite(five).all() and abs(crop_frame(five)[1].item()) >= _SMALLEST_FACE:
                rows.append(cut_crop(pyramid, five, shape))
    return _stacked(rows)


def _background_crops(paths: list[Path], seed: int) -> Crops:
    random, rows = np.random.default_rng(seed), []
    for path in paths:
        grey = read_grey(path)
        pyramid = build_pyramid(grey)
        for _ in range(_CROPS_PER_BACKGROUND):
            size = min(grey.shape) * random.uniform(0.05, 0.25)
            centre = complex(*random.uniform(0.25, 0.75, 2) * grey.shape[::-1])
            rows.append(cut_crop(pyramid, centre + size * MEAN_SHAPE, _NO_LABEL))
    return _stacked(rows)


def _portrait_crops(paths: list[Path], weights: Path) -> Crops:
    rows = []
    for path in paths:
        grey = read_grey(path)
        pyramid, five = build_pyramid(grey), len(grey) * (0.3 * MEAN_SHAPE + 0.5 + 0.5j)
        for _ in range(2):
            five = run_network(pyramid, five, weights=weights)[0][NETWORK_FIVE]
        rows.append(cut_crop(pyramid, five, np.concatenate([_NO_LABEL[: len(IBUG68)], five])))
    return _stacked(rows)


def _model_labelled(crops: Crops, weights: Path) -> Crops:
    """`crops`, which have five points, with the network's 68 on the faces where it can be trusted."""
    shapes = crops.shapes.copy()
    for pixels, shape in zip(crops.pixels, shapes, strict=True):
        reference = find_reference(build_pyramid(pixels), in_pixels(shape[NETWORK_FIVE]), rough=True, weights=weights)
        placed = in_face_sizes(reference.face.to_image(reference.local[NETWORK]))
        miss = np.abs(placed - shape)[NETWORK_FIVE].mean()
        if miss < _LARGEST_MISS and reference.errors.mean() < _LARGEST_EXPECTED_ERROR:
            shape[: len(IBUG68)] = placed[: len(IBUG68)]
    return Crops(crops.pixels, shapes)
