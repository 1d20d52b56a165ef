"""The finder's two networks. They use plain 3 × 3 convolutions, which run fastest per weight in 8 bits on a CPU."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from faceloupe.core.detection.network_finder import proposals, verifier


class ConvBlock(nn.Sequential):
    """Convolution, batch normalisation and, unless `linear`, ReLU."""

    def __init__(
        self, inputs: int, outputs: int, *, kernel: int = 3, stride: int = 1, padded: bool = True, linear: bool = False
    ) -> None:
        super().__init__(
            nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2 if padded else 0, bias=False),
            nn.BatchNorm2d(outputs, momentum=0.03),
            nn.Identity() if linear else nn.ReLU(inplace=True),
        )


class ResidualBlock(nn.Module):
    """Two convolutions and a shortcut."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = ConvBlock(channels, channels)
        self.second = ConvBlock(channels, channels, linear=True)

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu_(features + self.second(self.first(features)))


class ProposalNetwork(nn.Module):
    """A fully convolutional network that gives each 8 × 8 cell a logit, a box (4) and a roll (2).

    Its input has each 4 × 4 patch of RGB pixels as 48 channels, scaled to [-1, 1].
    """

    def __init__(self) -> None:
        super().__init__()
        stem = ConvBlock(3 * proposals.PATCH**2, 32, kernel=1)
        self.fine = nn.Sequential(stem, ConvBlock(32, 48, stride=2), ResidualBlock(48))
        self.middle = nn.Sequential(ConvBlock(48, 64, stride=2), ResidualBlock(64))
        self.coarse = nn.Sequential(ConvBlock(64, 96, stride=2), ResidualBlock(96), ConvBlock(96, 64, kernel=1))
        self.merge = nn.Sequential(ConvBlock(64, 64), ConvBlock(64, 48, kernel=1))
        self.neck = ConvBlock(48, 48)
        self.head = nn.Conv2d(48, 7, 1)
        with torch.no_grad():
            self.head.weight *= 0.1
            self.head.get_parameter("bias").copy_(torch.tensor([-3.0, 0, 0, 0.7, 0.9, 0.8, 0]))

    def forward(self, patches: Tensor) -> Tensor:
        fine = self.fine(patches)
        middle = self.middle(fine)
        middle = middle + functional.interpolate(self.coarse(middle), scale_factor=2.0)
        fine = fine + functional.interpolate(self.merge(middle), scale_factor=2.0)
        return self.head(self.neck(fine))


class VerifierNetwork(nn.Module):
    """A network that reads one crop, as patches of 2 × 2 pixels, and gives the verifier's outputs."""

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential(
            ConvBlock(3 * verifier.PATCH**2, 32, kernel=1),
            ConvBlock(32, 48, stride=2),
            ResidualBlock(48),
            ConvBlock(48, 96, stride=2),
            ResidualBlock(96),
            ConvBlock(96, 128, stride=2),
            ConvBlock(128, verifier.EMBEDDING, padded=False),
        )
        self.head = nn.Linear(verifier.EMBEDDING, verifier.OUTPUTS)
        with torch.no_grad():
            self.head.weight *= 0.1

    def forward(self, patches: Tensor) -> Tensor:
        embeddings = self.body(patches).flatten(1)
        # bfloat16 is too coarse for the points.
        with torch.autocast("cpu", enabled=False):
            return self.head(embeddings.float())


def to_patches(images: Tensor, patch: int) -> Tensor:
    """Turn uint8 images, (count, height, width, 3), into a network's input, with channels last in memory."""
    count, height, width, _ = images.shape
    patches = images.view(count, height // patch, patch, width // patch, 3 * patch).transpose(2, 3)
    patches = patches.reshape(count, height // patch, width // patch, -1)
    return patches.permute(0, 3, 1, 2).to(torch.bfloat16).sub_(128).mul_(1 / 128)
