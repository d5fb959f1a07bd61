"""The classifier: the lower layers of a multilingual MiniLM, which also sees who speaks and the context."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from samples import OUTPUTS, SPEAKERS

WIDTH = 384
HEADS = 12
MAX_TEXT_TOKENS = 160
MAX_CONTEXT_TOKENS = 80
MAX_TOKENS = MAX_TEXT_TOKENS + 2 + MAX_CONTEXT_TOKENS
# A linear probe trained on English did best on other languages at layer 8 of the 12.
LAYERS = 8
# Frozen embeddings and lower layers keep the languages aligned, and halve the cost of training.
FROZEN_LAYERS = 3
START_ID, PAD_ID, END_ID = 0, 1, 2
# A token's type is its speaker's number, or this.
CONTEXT_TYPE = len(SPEAKERS)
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

    def forward(self, states: Tensor, padding_bias: Tensor) -> Tensor:
        query, key, value = (
            project(states).reshape(states.shape[0], -1, HEADS, WIDTH // HEADS).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        # Written out, because the fused kernel's backward pass is several times slower on a CPU.
        scores = (query * (WIDTH // HEADS) ** -0.5) @ key.transpose(2, 3) + padding_bias.to(query.dtype)
        mixed = (scores.softmax(dim=3) @ value).transpose(1, 2).flatten(2)
        states = self.mix_norm(states + self.dropout(self.mix(mixed)))
        result: Tensor = self.norm(states + self.dropout(self.shrink(functional.gelu(self.expand(states)))))
        return result

    def dropout(self, values: Tensor) -> Tensor:
        """One mask for all of a row's tokens, as a mask for each would take a fifth of the training time."""
        return values * functional.dropout(torch.ones_like(values[:, :1]), DROPOUT) if self.training else values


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
        self.types = nn.Embedding(CONTEXT_TYPE + 1, WIDTH)
        nn.init.normal_(self.types.weight, std=0.05)
        self.head = nn.Linear(WIDTH, len(OUTPUTS))

    def embed(self, ids: Tensor) -> Tensor:
        return self.pieces[ids].float() * self.piece_scales[ids]

    def token_logits(self, ids: Tensor, types: Tensor) -> Tensor:
        states = self.norm(self.embed(ids) + self.positions[: ids.shape[1]])
        states = states.bfloat16() if torch.is_autocast_enabled("cpu") else states
        padding_bias = (ids == PAD_ID).float()[:, None, None, :] * -1e4
        for depth, layer in enumerate(self.layers):
            # The types join above the frozen layers, so that no gradient has to pass through those.
            states = layer(
                states + self.types(types).to(states.dtype) if depth == FROZEN_LAYERS else states, padding_bias
            )
        logits: Tensor = self.head(states)
        return logits

    @staticmethod
    def pool(token_logits: Tensor, types: Tensor) -> Tensor:
        """A mean in which the most suspect tokens count most, so that a short attack in a long passage stands out."""
        is_context = (types == CONTEXT_TYPE).float()[:, :, None]
        return ((token_logits - 1e4 * is_context).softmax(dim=1) * token_logits).sum(dim=1)

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        return self.pool(self.token_logits(ids, types), types)
