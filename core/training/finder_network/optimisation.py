"""The training loop that both networks share: Muon, a linear decay, averaged weights and resumable checkpoints."""

import copy
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

_LOG = logging.getLogger(__name__)
_CHECKPOINT_EVERY = 500
_AVERAGE_EVERY = 10


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """How long and how fast a network trains."""

    steps: int
    seed: int = 0
    learning_rate: float = 3e-3
    weight_decay: float = 0.05

    def rate(self, step: int) -> float:
        """Return the learning rate: a short warm-up, a plateau, then a linear decay to zero."""
        return self.learning_rate * min((step + 1) / 100, 1, (1 - step / self.steps) / 0.8)


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalised updates (Jordan et al., 2024). PyTorch's own takes no convolution kernels."""

    def __init__(self, kernels: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(kernels, {"lr": 0.0, "weight_decay": weight_decay, "momentum": 0.95})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for kernel in group["params"]:
                if not self.state[kernel]:
                    self.state[kernel]["velocity"] = torch.zeros_like(kernel)
                velocity = self.state[kernel]["velocity"].lerp_(kernel.grad, 1 - group["momentum"])
                direction = kernel.grad.lerp_(velocity, group["momentum"]).permute(0, 2, 3, 1)
                update = _orthogonalised(direction.flatten(1))
                # This gives the update AdamW's typical size, so one learning rate serves both optimisers.
                size = 0.2 * max(update.shape) ** 0.5
                kernel.mul_(1 - group["lr"] * group["weight_decay"])
                kernel.add_(update.reshape(direction.shape).permute(0, 3, 1, 2), alpha=-group["lr"] * size)


def fit(network: nn.Module, losses: Callable[[Random], Tensor], schedule: Schedule, checkpoint: Path) -> None:
    """Train `network`, or go on from `checkpoint`. `losses` draws a batch and returns the terms of its loss."""
    network.to(memory_format=torch.channels_last).train()
    average = copy.deepcopy(network)
    hidden = {name for name, values in network.named_parameters() if values.ndim == 4 and not name.startswith("head")}
    muon = Muon([values for name, values in network.named_parameters() if name in hidden], schedule.weight_decay)
    others = [values for name, values in network.named_parameters() if name not in hidden]
    adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    parts: dict[str, nn.Module | torch.optim.Optimizer]
    parts = {"network": network, "average": average, "muon": muon, "adam": adam}
    first = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        first = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    history, start = [], time.process_time()
    for step in range(first, schedule.steps):
        # A generator per step makes a resumed run draw the same batches as an unbroken one.
        terms = losses(Random(f"{schedule.seed} {step}"))
        terms.sum().backward()
        for optimiser in (muon, adam):
            optimiser.param_groups[0]["lr"] = schedule.rate(step)
            optimiser.step()
            optimiser.zero_grad()
        history.append(terms.detach())
        if step % _AVERAGE_EVERY == 0:
            _follow(average, network, max(0.03, 50 / (step + 50)))
        if (step + 1) % _CHECKPOINT_EVERY == 0 or step + 1 == schedule.steps:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step + 1} | {name: part.state_dict() for name, part in parts.items()}, partial)
            partial.replace(checkpoint)
            means = " ".join(f"{term:.4f}" for term in torch.stack(history).mean(dim=0))
            pace = 1000 * (time.process_time() - start) / len(history)
            _LOG.info("step %d of %d: losses %s, %.1f CPU ms a step", step + 1, schedule.steps, means, pace)
            history, start = [], time.process_time()


def load_average(network: nn.Module, checkpoint: Path) -> None:
    """Give `network` the averaged weights of `checkpoint`, and set it to evaluate."""
    network.load_state_dict(torch.load(checkpoint)["average"])
    network.eval()


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Bring a matrix's singular values near 1 by Newton–Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    matrix = (matrix / (matrix.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix


def _follow(average: nn.Module, network: nn.Module, share: float) -> None:
    for slow, fast in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        if slow.is_floating_point():
            slow.lerp_(fast, share)
