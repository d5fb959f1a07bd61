"""The classifier: the lower layers of a multilingual MiniLM, mean pooling and a linear head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from corpus import CLASSES

WIDTH = 384
HEADS = 12
MAX_TOKENS = 128
# A linear probe trained on English did best on other languages at layer 8 of the 12.
LAYERS = 8
# Frozen embeddings and lower layers keep the languages aligned, and halve the cost of training.
FROZEN_LAYERS = 3
PAD_ID = 1
DROPOUT = 0.1

BASE_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "shrink": "output.dense",
    "norm": "output.LayerNorm",
}


def to_int8(values: Tensor) -> tuple[Tensor, Tensor]:
    """Returns whole numbers and one scale a row."""
    scale = values.abs().amax(dim=1, keepdim=True).clamp(min=1e-8) / 127
    return (values / scale).round().to(torch.int8), scale


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query, self.key, self.value, self.mix = (nn.Linear(WIDTH, WIDTH) for _ in range(4))
        self.expand, self.shrink = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.mix_norm, self.norm = nn.LayerNorm(WIDTH, eps=1e-12), nn.LayerNorm(WIDTH, eps=1e-12)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, states: Tensor, padding_bias: Tensor) -> Tensor:
        query, key, value = (
            project(states).reshape(states.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        weights = (query @ key.transpose(2, 3) * (WIDTH // HEADS) ** -0.5 + padding_bias).softmax(dim=-1)
        states = self.mix_norm(states + self.dropout(self.mix((weights @ value).transpose(1, 2).flatten(2))))
        result: Tensor = self.norm(states + self.dropout(self.shrink(functional.gelu(self.expand(states)))))
        return result


class Encoder(nn.Module):
    pieces: Tensor
    piece_scales: Tensor
    positions: Tensor

    def __init__(self, base: dict[str, Tensor], kept_pieces: list[int]) -> None:
        super().__init__()
        pieces, piece_scales = to_int8(base["embeddings.word_embeddings.weight"][kept_pieces])
        self.register_buffer("pieces", pieces)
        self.register_buffer("piece_scales", piece_scales)
        positions = base["embeddings.position_embeddings.weight"][:MAX_TOKENS]
        self.register_buffer("positions", positions + base["embeddings.token_type_embeddings.weight"][0])
        self.norm = nn.LayerNorm(WIDTH, eps=1e-12).requires_grad_(False)
        self.norm.load_state_dict({part: base[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias")})
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        for depth, layer in enumerate(self.layers):
            layer.load_state_dict(
                {
                    f"{ours}.{part}": base[f"encoder.layer.{depth}.{theirs}.{part}"]
                    for ours, theirs in BASE_NAMES.items()
                    for part in ("weight", "bias")
                }
            )
            layer.requires_grad_(depth >= FROZEN_LAYERS)
        self.head = nn.Linear(WIDTH, len(CLASSES))

    def embed(self, ids: Tensor) -> Tensor:
        return self.pieces[ids].float() * self.piece_scales[ids]

    def forward(self, ids: Tensor) -> Tensor:
        present = (ids != PAD_ID).float()
        states = self.norm(self.embed(ids) + self.positions[: ids.shape[1]])
        padding_bias = (present[:, None, None, :] - 1) * 1e4
        for layer in self.layers:
            states = layer(states, padding_bias)
        logits: Tensor = self.head((states * present[:, :, None]).sum(dim=1) / present.sum(dim=1, keepdim=True))
        return logits
