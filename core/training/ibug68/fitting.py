"""Fitting the 68-point network's weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from faceloupe.core.data.scheme import FIVE_POINTS, IBUG68
from faceloupe.core.data.shapes import to_points
from faceloupe.core.detection.dense.network import MIRROR
from faceloupe.core.training.ibug68.examples import Crops, augment
from faceloupe.core.training.ibug68.network import Network

_RATE = 3e-3
_DECAY = 0.1
_LOST = 0.5  # face sizes: the error that the network is taught to expect where there is no face


@dataclass(frozen=True, eq=False)
class Source:
    """Crops, how many of them go into each batch, and what their labels count for."""

    crops: Crops
    count: int
    weight: float = 1.0  # zero for crops that show no face


class _Batch(NamedTuple):
    images: Tensor
    targets: Tensor  # (n, points, 2); NaN where there is no label
    weights: Tensor
    mirrored: Tensor


class _Muon(torch.optim.Optimizer):
    """Momentum with each matrix's update made orthogonal. PyTorch's own takes no convolution kernels."""

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for weights in group["params"]:
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(weights))
            momentum.lerp_(weights.grad, 0.07)
            update = weights.grad.lerp(momentum, 0.93).flatten(1).bfloat16()
            tall = update.shape[0] > update.shape[1]
            update = (update.T if tall else update) / (update.norm() + 1e-12)
            for _ in range(4):  # Newton-Schulz iteration
                gram = update @ update.T
                update = torch.addmm(
                    update, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445
                )
            weights.mul_(1 - group["lr"] * _DECAY)
            size = 0.2 * max(update.shape) ** 0.5
            weights.sub_((update.T if tall else update).reshape(weights.shape), alpha=group["lr"] * size)


class Fitting:
    """A network in training, with its optimisers and the running average of its weights."""

    def __init__(self, seed: int = 0) -> None:
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed)
        mean = np.concatenate([IBUG68.mean_shape, FIVE_POINTS.mean_shape]) - (0, 0.2)
        self.network = Network(torch.tensor(mean, dtype=torch.float32)).to(memory_format=torch.channels_last)
        self.average = AveragedModel(self.network, multi_avg_fn=get_ema_multi_avg_fn(0.97), use_buffers=True).eval()
        # 300-W's labels are not quite symmetric. This takes up the difference, and is left out of the finished network.
        self.mirror_bias = torch.zeros(len(mean), 2, requires_grad=True)
        matrices: list[Tensor] = []
        others = [self.mirror_bias]
        for name, weights in self.network.named_parameters():
            hidden = weights.ndim > 1 and not name.endswith(("first.weight", "out.weight", "own", "identity"))
            (matrices if hidden else others).append(weights)
        self.optimisers = (
            _Muon(matrices, {"lr": _RATE}),
            torch.optim.AdamW(others, _RATE, betas=(0.9, 0.98), weight_decay=0.03, fused=True),
        )

    def run(self, sources: list[Source], rates: np.ndarray) -> Iterator[float]:
        """Take a step at each of `rates`, which are shares of the full learning rate, and yield its loss."""
        for step, rate in enumerate(rates):
            for optimiser in self.optimisers:
                optimiser.param_groups[0]["lr"] = _RATE * float(rate)
                optimiser.zero_grad()
            loss = self._loss(self._batch(sources))
            loss.backward()
            for optimiser in self.optimisers:
                optimiser.step()
            if step % 10 == 0:
                self.average.update_parameters(self.network)
            yield loss.item()

    def _batch(self, sources: list[Source]) -> _Batch:
        drawn = [
            (source, row)
            for source in sources
            for row in self.random.integers(len(source.crops.shapes), size=source.count)
        ]
        mirrored = self.random.random(len(drawn)) < 0.5
        shapes = np.array([source.crops.shapes[row] for source, row in drawn])
        pixels = [source.crops.pixels[row] for source, row in drawn]
        images, shapes = augment(pixels, shapes, mirrored, self.random)
        shapes[mirrored] = shapes[mirrored][:, MIRROR]
        return _Batch(
            images=torch.from_numpy(images),
            targets=torch.from_numpy(to_points(shapes)).float(),
            weights=torch.tensor([source.weight for source, _ in drawn])[:, None],
            mirrored=torch.from_numpy(mirrored)[:, None, None],
        )

    def _loss(self, batch: _Batch) -> Tensor:
        count, weights = len(batch.images), batch.weights
        known = batch.targets[..., 0].isfinite()
        targets = batch.targets.nan_to_num() + 0.05 * self.mirror_bias * batch.mirrored
        # The first shape is better on training faces than it will be on others, so the steps start from a worse one.
        noise = 0.02 * torch.rand(count, 1, 1) * (torch.randn_like(targets) + 2 * torch.randn(count, 1, 2))
        with torch.autocast("cpu", torch.bfloat16):
            shapes, log_errors = self.network(batch.images, noise)
        errors = (((torch.stack(shapes) - targets) ** 2).sum(dim=-1) + 1e-5).sqrt()
        # The root lets the precise points count beside those along the jaw, whose labels scatter most.
        costs = 0.6 * (errors + 0.05).sqrt() * torch.tensor([0.5, 0.5, 1.0])[:, None, None]
        loss = (costs * known * weights).mean()
        expected = torch.where(weights > 0, errors[-1].detach(), _LOST)
        surprise = log_errors + (expected * (-log_errors).exp()).clamp(max=50)
        return loss + 0.005 * (surprise * (known | (weights == 0))).mean()
