"""The 68-point network in PyTorch: a first shape from the whole face, then steps that read features at each point."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceloupe.core.detection.dense.frame import SIDE, SPAN

_FINE, _MIDDLE, _COARSE = 32, 64, 96  # channels at strides 4, 8 and 16
_SUMMARY = 160  # numbers that describe the whole face
_HIDDEN, _MESSAGE = 96, 8  # numbers for each point: within a step, and passed to the other points
_STEPS = 2


def _convolution(inputs: int, outputs: int, *, size: int = 3, stride: int = 1) -> nn.Sequential:
    padding = (size - stride + 1) // 2
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, padding, bias=False), nn.BatchNorm2d(outputs))


def _features_at(features: Tensor, points: Tensor) -> Tensor:
    """Bilinear samples, (n, points, channels), of `features`, (n, side, side, channels)."""
    count, side, _, channels = features.shape
    places = (points * (side / SPAN) + (side - 1) / 2).clamp(0, side - 1.001)
    corners = places.floor()
    shares = (places - corners).to(features.dtype)
    first = (corners[..., 1] * side + corners[..., 0]).long() + torch.arange(count)[:, None] * (side * side)
    rows = first[..., None] + torch.tensor([0, 1, side, side + 1])
    near = features.reshape(-1, channels).index_select(0, rows.flatten()).reshape(count, -1, 4, channels)
    x, y = shares[..., :1], shares[..., 1:]
    weights = torch.cat([(1 - x) * (1 - y), x * (1 - y), (1 - x) * y, x * y], dim=-1)
    return (weights[..., None] * near).sum(dim=2)


class _Step(nn.Module):
    """Moves each point by the features under it and by messages from all the others."""

    def __init__(self, points: int) -> None:
        super().__init__()
        self.read = nn.Linear(_FINE + _MIDDLE, _HIDDEN)
        self.identity = nn.Parameter(0.5 * torch.randn(points, _HIDDEN))
        self.own = nn.Parameter(0.03 * torch.randn(points, _HIDDEN, 3 + _MESSAGE))
        self.mix = nn.Linear(points * (_MESSAGE + 2) + _SUMMARY, 128)
        self.out = nn.Linear(128, points * 3)
        nn.init.zeros_(self.out.weight)

    def forward(self, features: Tensor, departures: Tensor, summary: Tensor) -> tuple[Tensor, Tensor]:
        hidden = functional.relu(self.read(features) + self.identity.to(features.dtype))
        own = torch.bmm(hidden.transpose(0, 1), self.own).transpose(0, 1)
        messages = torch.cat([own[..., 3:].flatten(1), 4 * departures.flatten(1).to(own.dtype), summary], dim=1)
        mixed = functional.relu(self.mix(messages))
        answer = own[..., :3].float() + self.out(mixed).float().reshape(len(own), -1, 3)
        return 0.04 * answer[..., :2], answer[..., 2] - 3.2


class Network(nn.Module):
    """From grey crops to shapes, (n, points, 2), in face sizes from the crop's middle."""

    mean: Tensor

    def __init__(self, mean: Tensor) -> None:
        super().__init__()
        self.register_buffer("mean", mean)
        self.stem = _convolution(16, _FINE)
        self.fine = _convolution(_FINE, _FINE)
        self.to_middle = _convolution(_FINE, _MIDDLE, stride=2)
        self.middle = _convolution(_MIDDLE, _MIDDLE)
        self.to_coarse = _convolution(_MIDDLE, _COARSE, stride=2)
        self.coarse = nn.ModuleList(_convolution(_COARSE, _COARSE) for _ in range(2))
        self.back = _convolution(_COARSE, _MIDDLE, size=1)
        self.merged = _convolution(_MIDDLE, _MIDDLE)
        self.squeeze = _convolution(_COARSE, 24, size=1)
        self.summarise = nn.Sequential(nn.Linear(24 * (SIDE // 16) ** 2, _SUMMARY), nn.BatchNorm1d(_SUMMARY), nn.ReLU())
        self.first = nn.Linear(_SUMMARY, mean.numel())
        nn.init.zeros_(self.first.weight)
        self.steps = nn.ModuleList(_Step(len(mean)) for _ in range(_STEPS))

    def forward(self, crops: Tensor, noise: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """The first shapes and those after each step, and the log of each point's expected error.

        In training, `noise` is added to where the steps start.
        """
        relu = functional.relu
        face = crops[:, SIDE // 4 : -SIDE // 4 : 2, SIDE // 4 : -SIDE // 4 : 2]
        level = face.mean(dim=(1, 2), keepdim=True)
        crops = (crops - level) * (1 / ((face - level).abs().mean(dim=(1, 2), keepdim=True) + 2))
        blocks = functional.pixel_unshuffle(crops[:, None], 4).contiguous(memory_format=torch.channels_last)
        fine = relu(self.fine(relu(self.stem(blocks))))
        middle = relu(self.to_middle(fine))
        middle = relu(middle + self.middle(middle))
        coarse = relu(self.to_coarse(middle))
        coarse = relu(coarse + self.coarse[1](relu(self.coarse[0](coarse))))
        middle = relu(self.merged(middle + functional.interpolate(self.back(coarse), scale_factor=2.0)))
        summary = self.summarise(relu(self.squeeze(coarse)).flatten(1))
        shapes = [self.mean + 0.1 * self.first(summary).float().reshape(len(crops), -1, 2)]
        points = shapes[0].detach() if noise is None else shapes[0].detach() + noise
        maps = fine.permute(0, 2, 3, 1), middle.permute(0, 2, 3, 1)
        for step in self.steps:
            features = torch.cat([_features_at(each, points) for each in maps], dim=-1)
            shifts, log_errors = step(features, points - self.mean, summary)
            shapes.append(points + shifts)
            points = shapes[-1].detach()
        return shapes, log_errors
