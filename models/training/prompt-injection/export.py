"""Writes the encoder as a quantised ONNX model."""

import tempfile
from pathlib import Path

import torch
from onnxruntime.quantization import QuantType, quantize_dynamic

from encoder import Encoder


def export_encoder(encoder: Encoder, path: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        full_precision = Path(scratch) / "model.onnx"
        torch.onnx.export(
            encoder.eval(),
            (torch.tensor([[0, 10, 11, 2]]), torch.tensor([[0, 0, 0, 0]])),
            full_precision,
            input_names=["input_ids", "token_type_ids"],
            output_names=["logits"],
            dynamic_axes={"input_ids": {1: "tokens"}, "token_type_ids": {1: "tokens"}},
            opset_version=17,
            dynamo=False,
        )
        # Without the reduced range, 8-bit products overflow on processors that lack VNNI.
        quantize_dynamic(
            full_precision,
            path,
            op_types_to_quantize=["MatMul"],
            per_channel=True,
            reduce_range=True,
            weight_type=QuantType.QInt8,
        )
