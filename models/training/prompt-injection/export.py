"""Writes models as ONNX, the encoder quantised, and reads the encoder back."""

import tempfile
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from encoder import Encoder


def export_graph(model: torch.nn.Module, path: Path) -> None:
    torch.onnx.export(
        model.eval(),
        (torch.tensor([[0, 10, 11, 2]]), torch.tensor([[0, 0, 0, 0]])),
        path,
        input_names=["input_ids", "token_type_ids"],
        output_names=["logits"],
        dynamic_axes={"input_ids": {1: "tokens"}, "token_type_ids": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )


def export_encoder(encoder: Encoder, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        full_precision = Path(scratch) / "model.onnx"
        export_graph(encoder, full_precision)
        # Without the reduced range, 8-bit products overflow on processors that lack VNNI.
        quantize_dynamic(
            full_precision,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )


@torch.no_grad()
def import_encoder(encoder: Encoder, path: Path) -> None:
    """Takes over the weights that training changes. The embeddings are frozen, so the vocabulary may differ."""
    graph = onnx.load(path).graph
    weights = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in graph.initializer}
    for node in graph.node:
        if node.op_type == "MatMulInteger":
            # A matrix has lost its name, but its node, such as /layers.3/query/MatMul_quant, tells the module.
            module = ".".join(node.name.split("/")[1:-1])
            scales = weights[node.input[1].replace("_quantized", "_scale")]
            weights[f"{module}.weight"] = (weights[node.input[1]] * scales).T
    for name, weight in encoder.named_parameters():
        if weight.requires_grad:
            weight.copy_(weights[name])
