"""Training of the verifier."""

from pathlib import Path
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from faceloupe.core.detection.network_finder import verifier
from faceloupe.core.training.finder_network.crops import CropMaker
from faceloupe.core.training.finder_network.networks import VerifierNetwork, to_patches
from faceloupe.core.training.finder_network.optimisation import Schedule, fit

_BATCH = 128


def train_verifier(maker: CropMaker, schedule: Schedule, checkpoint: Path, *, compiled: bool) -> None:
    """Train the verifier into `checkpoint`. `compiled` is faster, and needs a C++ compiler."""
    torch.manual_seed(schedule.seed)
    network = VerifierNetwork()
    forward = torch.compile(network) if compiled else network

    def losses(random: Random) -> Tensor:
        images, targets, weights = map(torch.from_numpy, maker.batch(_BATCH, random))
        with torch.autocast("cpu", torch.bfloat16):
            outputs = forward(to_patches(images, verifier.PATCH))
        return _losses(outputs, targets, weights)

    fit(network, losses, schedule, checkpoint)


def _losses(outputs: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Return the losses of the score, the box and roll, the points, and the hidden and legible flags."""
    entropies = (functional.binary_cross_entropy_with_logits(outputs, targets, reduction="none") * weights).mean(dim=0)
    errors = (functional.smooth_l1_loss(outputs, targets, reduction="none", beta=0.02) * weights).mean(dim=0)
    return torch.stack(
        [
            entropies[verifier.LOGIT],
            0.7 * errors[verifier.CENTRE.start : verifier.ROLL.stop].sum(),
            1.2 * errors[verifier.POINTS].sum(),
            0.2 * (entropies[verifier.HIDDEN].sum() + entropies[verifier.LEGIBLE]),
        ]
    )
