"""Writing the trained 68-point network as an ONNX graph."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static
from torch import Tensor, nn

from faceloupe.core.detection.dense.frame import SIDE
from faceloupe.core.training.ibug68.network import Network

_FEWEST_TO_HALVE = 1000  # weights in a tensor; the small tensors hold constants that need their precision


class _OneFace(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, crop: Tensor) -> tuple[Tensor, Tensor]:
        shapes, log_errors = self.network(crop.float()[None])
        # The last step fits the training labels more closely, and is no better than the one before it on other faces.
        return ((shapes[-1] + shapes[-2]) / 2)[0], log_errors[0].exp()


class _Crops(CalibrationDataReader):
    def __init__(self, crops: Iterable[np.ndarray]) -> None:
        self._inputs = ({"crop": crop} for crop in crops)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._inputs, None)


def export(network: Network, crops: np.ndarray, path: Path) -> None:
    """Write the graph for one face. Its convolutions take 8 bits, with ranges from `crops`, uint8 (n, SIDE, SIDE)."""
    with TemporaryDirectory() as folder:
        full = Path(folder, "full.onnx")
        torch.onnx.export(
            _OneFace(network).eval(),
            (torch.zeros(SIDE, SIDE, dtype=torch.uint8),),
            full,
            input_names=["crop"],
            output_names=["shape", "errors"],
            opset_version=17,
            dynamo=False,
        )
        quantize_static(
            full,
            path,
            _Crops(crops),
            per_channel=True,
            reduce_range=True,  # Processors without VNNI would overflow with all 8 bits of a weight.
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
            nodes_to_quantize=_convolutional_nodes(onnx.load(full)),
        )
    onnx.save(_with_halved_weights(onnx.load(path)), path)


def _convolutional_nodes(model: onnx.ModelProto) -> list[str]:
    """The names of the convolutions, and of the sums and activations that work on their maps."""
    maps, names = set(), []
    for node in model.graph.node:
        if node.op_type == "Conv" or (node.op_type in ("Relu", "Add", "Resize") and node.input[0] in maps):
            maps.add(node.output[0])
            names.append(node.name)
    return names


def _with_halved_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    for tensor in model.graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size >= _FEWEST_TO_HALVE:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            model.graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
    return model
