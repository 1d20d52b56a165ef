"""Training of the proposal network."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from faceloupe.core.detection.network_finder.proposals import PATCH
from faceloupe.core.training.finder_network import mosaics
from faceloupe.core.training.finder_network.networks import ProposalNetwork, to_patches
from faceloupe.core.training.finder_network.optimisation import Schedule, fit
from faceloupe.core.training.finder_network.photos import Photo

_BATCH = 10
_TYPICAL_FACE_CELLS = 25 * _BATCH  # a fixed divisor, so that a face counts the same in a crowd and alone
_GOOD_OVERLAP = 0.65


def train_proposals(photos: Sequence[Photo], schedule: Schedule, checkpoint: Path, *, compiled: bool) -> None:
    """Train the proposal network into `checkpoint`. `compiled` is faster, and needs a C++ compiler."""
    torch.manual_seed(schedule.seed)
    network = ProposalNetwork()
    forward = torch.compile(network) if compiled else network
    maker = mosaics.MosaicMaker(photos)

    def losses(random: Random) -> Tensor:
        images, targets = maker.batch(_BATCH, random)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = forward(to_patches(torch.from_numpy(images), PATCH))
        return _losses(outputs.permute(0, 2, 3, 1).flatten(0, 2).float(), torch.from_numpy(targets).flatten(0, 2))

    fit(network, losses, schedule, checkpoint)


def _losses(outputs: Tensor, targets: Tensor) -> Tensor:
    """Return the quality focal loss of the scores, the distance-IoU loss of the boxes, and the rolls' loss."""
    near = targets[:, mosaics.BOX_WEIGHT].nonzero()[:, 0]
    predicted, wanted = outputs[near], targets[near]
    overlap, distance = _overlap_and_distance(predicted[:, 1:5], wanted[:, mosaics.BOX : mosaics.ROLL])
    box_loss = (1 - overlap + distance) @ wanted[:, mosaics.BOX_WEIGHT]
    roll_errors = functional.smooth_l1_loss(predicted[:, 5:], wanted[:, mosaics.ROLL :], reduction="none", beta=0.3)
    roll_loss = roll_errors.sum(dim=1) @ wanted[:, mosaics.ROLL_WEIGHT]
    logits = outputs[:, 0]
    quality = torch.zeros_like(logits)
    quality[near] = wanted[:, mosaics.IS_FACE] * (overlap.detach() / _GOOD_OVERLAP).clamp(0.3, 1)
    entropy = functional.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    score_loss = (entropy * (logits.sigmoid() - quality).square()) @ targets[:, mosaics.SCORE_WEIGHT]
    return torch.stack([2 * score_loss, box_loss, 0.3 * roll_loss]) / _TYPICAL_FACE_CELLS


def _overlap_and_distance(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """Return the boxes' intersection over union, and their centres' squared distance over the enclosing diagonal's."""
    extents = torch.stack([first[:, 2:].clamp(max=4), second[:, 2:]]).exp()
    centres = torch.stack([first[:, :2], second[:, :2]])
    lows, highs = centres - extents / 2, centres + extents / 2
    shared = (highs.amin(dim=0) - lows.amax(dim=0)).clamp(min=0).prod(dim=1)
    union = (extents[..., 0] * extents[..., 1]).sum(dim=0) - shared
    diagonal = (highs.amax(dim=0) - lows.amin(dim=0)).square().sum(dim=1)
    return shared / union, (centres[0] - centres[1]).square().sum(dim=1) / diagonal
