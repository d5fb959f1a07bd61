"""The gate: a small recurrent network that tells which of the first stage's suspects the encoder would let pass.

It takes and gives what the encoder does, but sees no context. As in the first stage, a piece's vector is a function of
the encoder's own embedding, so what is learnt in one language carries to the others.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from encoder import CONTEXT_TYPE, WIDTH, Encoder
from export import export_graph
from samples import OUTPUTS

PIECE_WIDTH = 32
# Four bits for each number keep all three models within 40 MB.
LEVELS = 16
HIDDEN_WIDTH = 128
STATE_WIDTH = 64
# Replacing pieces at random stops it from resting on one word.
REPLACED_SHARE = 0.08


def to_levels(values: Tensor) -> Tensor:
    return (values.tanh() + 1) / 2 * (LEVELS - 1)


def from_levels(levels: Tensor) -> Tensor:
    return (levels / (LEVELS - 1) * 2 - 1) * 2


class Reader(nn.Module):
    """Gives each token's logits, from its state and the passage's mean: what is planted differs from the rest."""

    def __init__(self) -> None:
        super().__init__()
        self.types = nn.Embedding(CONTEXT_TYPE + 1, PIECE_WIDTH)
        nn.init.normal_(self.types.weight, std=0.1)
        self.recurrent = nn.LSTM(PIECE_WIDTH, STATE_WIDTH, batch_first=True, bidirectional=True)
        self.own, self.whole = (nn.Linear(2 * STATE_WIDTH, STATE_WIDTH) for _ in range(2))
        self.head = nn.Linear(STATE_WIDTH, len(OUTPUTS))

    def forward(self, vectors: Tensor, types: Tensor) -> Tensor:
        states = self.recurrent(vectors + self.types(types))[0]
        logits: Tensor = self.head((self.own(states) + self.whole(states.mean(dim=1, keepdim=True))).relu())
        return logits


class Gate(nn.Module):
    def __init__(self, embeddings: Tensor) -> None:
        super().__init__()
        self.embeddings = functional.layer_norm(embeddings - embeddings.mean(dim=0), (WIDTH,))
        self.project = nn.Sequential(nn.Linear(WIDTH, HIDDEN_WIDTH), nn.ReLU(), nn.Linear(HIDDEN_WIDTH, PIECE_WIDTH))
        self.reader = Reader()

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        """For training: each token's logits, with noise."""
        others = ids.flatten()[torch.randint(ids.numel(), ids.shape)]
        pieces, places = torch.where(torch.rand(ids.shape) < REPLACED_SHARE, others, ids).unique(return_inverse=True)
        kept = functional.dropout(torch.ones(WIDTH), 0.15)
        levels = to_levels(self.project(self.embeddings[pieces] * kept))
        rounded = levels + (levels.round() - levels).detach()
        logits: Tensor = self.reader(functional.embedding(places, from_levels(rounded)), types)
        return logits


class ShippedGate(nn.Module):
    """With the pieces' vectors worked out, two numbers to a byte."""

    pieces: Tensor
    pairs: Tensor

    def __init__(self, gate: Gate) -> None:
        super().__init__()
        levels = to_levels(gate.project(gate.embeddings)).round().to(torch.uint8)
        self.register_buffer("pieces", levels[:, 0::2] * LEVELS + levels[:, 1::2])
        self.register_buffer("pairs", from_levels(torch.cartesian_prod(torch.arange(LEVELS), torch.arange(LEVELS))))
        self.reader = gate.reader

    def forward(self, ids: Tensor, types: Tensor) -> Tensor:
        vectors = self.pairs[self.pieces[ids].long()].reshape(1, -1, PIECE_WIDTH)
        return Encoder.pool(self.reader(vectors, types), types)


def export_gate(gate: Gate, path: Path) -> None:
    export_graph(ShippedGate(gate), path)
