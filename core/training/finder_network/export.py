"""Export to ONNX in 8 bits, with batch normalisation folded in and activation ranges measured on training batches.

The graph is written directly, so that it takes uint8 pixels with channels last and never leaves integers.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from faceloupe.core.detection.network_finder import proposals, verifier
from faceloupe.core.training.finder_network.networks import (
    ConvBlock,
    ProposalNetwork,
    ResidualBlock,
    VerifierNetwork,
    to_patches,
)

# Without VNNI, x86 adds pairs of products in 16 bits, which weights of 8 bits could overflow.
_LARGEST_WEIGHT = 63
_CLIPPED_SHARE = 2e-6


class _Activation(NamedTuple):
    """A uint8 tensor of the graph, and its real values on the calibration batch."""

    name: str
    scale: float
    zero: int
    values: Tensor


class _Graph:
    """A quantised ONNX graph under construction."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | np.ndarray | np.generic, name: str = "", **attributes: object) -> str:
        """Add a node, with arrays among its inputs as constants, and return its output's name."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def pixels(self, images: np.ndarray, patch: int) -> _Activation:
        """Add the input."""
        values = to_patches(torch.from_numpy(images), patch).float()
        return _Activation(self.node("Transpose", "patches", perm=[0, 3, 1, 2]), 1 / 128, 128, values)

    def layers(self, module: nn.Module, source: _Activation) -> _Activation:
        """Add a block, or a sequence of them."""
        if isinstance(module, ConvBlock):
            convolution, normalisation, activation = module
            folded = nn.utils.fuse_conv_bn_eval(convolution, normalisation)
            return self.convolution(folded, source, rectified=isinstance(activation, nn.ReLU))
        if isinstance(module, ResidualBlock):
            return self.add(source, self.layers(module.second, self.layers(module.first, source)))
        for child in module.children():
            source = self.layers(child, source)
        return source

    def convolution(
        self, layer: nn.Conv2d, source: _Activation, *, rectified: bool, grid: tuple[float, int] | None = None
    ) -> _Activation:
        """Add a convolution. `grid` fixes its output's scale and zero point. A zero point of 0 is itself the ReLU."""
        values = layer(source.values).relu() if rectified else layer(source.values)
        scale, zero = grid or _grid(values)
        kernel = layer.weight.numpy()
        steps = np.abs(kernel).max(axis=(1, 2, 3)).clip(1e-6) / _LARGEST_WEIGHT
        weights = (kernel / steps[:, None, None, None]).round().astype(np.int8)
        # Rounding the weights shifts each channel's mean, which the bias can take back.
        error = kernel - weights * steps[:, None, None, None]
        shift = error.sum(axis=(2, 3)) @ source.values.mean(dim=(0, 2, 3)).numpy()
        bias = ((layer.get_parameter("bias").numpy() + shift) / (steps * source.scale)).round().astype(np.int32)
        name = self.node(
            "QLinearConv",
            *(source.name, np.float32(source.scale), np.uint8(source.zero)),
            *(weights, steps.astype(np.float32), np.zeros(len(steps), np.int8)),
            *(np.float32(scale), np.uint8(zero), bias),
            strides=layer.stride,
            pads=layer.padding * 2,
        )
        return _Activation(name, scale, zero, values)

    def add(self, first: _Activation, second: _Activation) -> _Activation:
        """Add a rectified sum."""
        values = (first.values + second.values).relu()
        scale, zero = _grid(values)
        total = self.node("Add", self.real(first), self.real(second))
        return _Activation(self.node("QuantizeLinear", total, np.float32(scale), np.uint8(zero)), scale, zero, values)

    def doubled(self, source: _Activation, like: _Activation) -> _Activation:
        """Add nearest-neighbour upsampling to the shape of `like`. Plain copies are much faster than Resize."""
        last = self.node("Transpose", source.name, perm=[0, 2, 3, 1])
        columns_twice = self.node("Concat", last, last, axis=3)
        rows_twice = self.node("Concat", columns_twice, columns_twice, axis=2)
        shape = self.node("Shape", self.node("Transpose", like.name, perm=[0, 2, 3, 1]))
        name = self.node("Transpose", self.node("Reshape", rows_twice, shape), perm=[0, 3, 1, 2])
        return source._replace(name=name, values=functional.interpolate(source.values, scale_factor=2.0))

    def real(self, source: _Activation) -> str:
        """Add the conversion to floating point."""
        return self.node("DequantizeLinear", source.name, np.float32(source.scale), np.uint8(source.zero))

    def save(self, path: Path, patch: int, outputs: list[onnx.ValueInfoProto]) -> None:
        """Write the model."""
        patches = helper.make_tensor_value_info("patches", TensorProto.UINT8, [None, None, None, 3 * patch**2])
        graph = helper.make_graph(self._nodes, path.stem, [patches], outputs, self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        onnx.checker.check_model(model)
        onnx.save(model, path)

    def _constant(self, value: np.ndarray | np.generic) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"constant_{len(self._constants)}"))
        return self._constants[-1].name


@torch.no_grad()
def export_proposals(network: ProposalNetwork, mosaics: np.ndarray, path: Path) -> None:
    """Write the proposal network, calibrated on `mosaics`."""
    graph = _Graph()
    fine = graph.layers(network.fine, graph.pixels(mosaics, proposals.PATCH))
    middle = graph.layers(network.middle, fine)
    middle = graph.add(middle, graph.doubled(graph.layers(network.coarse, middle), like=middle))
    fine = graph.add(fine, graph.doubled(graph.layers(network.merge, middle), like=fine))
    gains = torch.from_numpy(proposals.OUTPUT_GAINS)
    head = nn.Conv2d(network.head.in_channels, proposals.OUTPUT_CHANNELS, 1)
    weight, bias = head.weight.zero_(), head.get_parameter("bias").zero_()
    weight[: len(gains)] = network.head.weight * gains[:, None, None, None]
    bias[: len(gains)] = network.head.get_parameter("bias") * gains
    neck = graph.layers(network.neck, fine)
    cells = graph.convolution(head, neck, rectified=False, grid=(1.0, proposals.OUTPUT_ZERO))
    graph.node("Transpose", cells.name, perm=[0, 2, 3, 1], name="cells")
    output = helper.make_tensor_value_info("cells", TensorProto.UINT8, [None, None, None, proposals.OUTPUT_CHANNELS])
    graph.save(path, proposals.PATCH, [output])


@torch.no_grad()
def export_verifier(network: VerifierNetwork, crops: np.ndarray, path: Path) -> None:
    """Write the verifier, calibrated on `crops`. Its last layer stays in floating point, for the points' sake."""
    graph = _Graph()
    hidden = graph.layers(network.body, graph.pixels(crops, verifier.PATCH))
    graph.node("Flatten", graph.real(hidden), name="embeddings")
    graph.node("Gemm", "embeddings", network.head.weight.numpy(), network.head.bias.numpy(), transB=1, name="outputs")
    widths = {"outputs": verifier.OUTPUTS, "embeddings": verifier.EMBEDDING}
    outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width]) for name, width in widths.items()]
    graph.save(path, verifier.PATCH, outputs)


def _grid(values: Tensor) -> tuple[float, int]:
    """Return the scale and zero point that cover all but the rarest of `values`."""
    low, high = np.quantile(values.numpy(), [_CLIPPED_SHARE, 1 - _CLIPPED_SHARE])
    low = min(low, 0)
    scale = max(high - low, 1e-6) / 255
    return float(scale), round(float(-low / scale))
