"""The first stage: a bag of pieces, small enough to read every sentence of a long text.

A piece's vector is a projection of the encoder's own embedding, so what is learnt in one language carries to the
others. plugins/prompt-injection/classifier/screen.ts reads the file that is written here, and cuts text the same way.
"""

import struct
import unicodedata

import torch
from torch import Tensor, nn

from corpus import CLASSES
from encoder import MAX_TOKENS, PAD_ID, WIDTH
from vocabulary import SPECIAL_PIECES, WORD_START

FORMAT_VERSION = 1
PIECE_WIDTH = 32
HIDDEN_WIDTH = 32
MAX_PIECE_CHARS = 16


def longest_pieces(text: str, ids: dict[str, int]) -> list[int]:
    """Takes the longest piece at each place, which is far cheaper than the tokenizer's search and nearly the same."""
    marked = "".join(WORD_START + word for word in unicodedata.normalize("NFKC", text).lower().split())
    found: list[int] = []
    start = 0
    while start < len(marked):
        ends = range(min(len(marked), start + MAX_PIECE_CHARS), start, -1)
        end = next((end for end in ends if ids.get(marked[start:end], 0) >= SPECIAL_PIECES), None)
        if end is not None:
            found.append(ids[marked[start:end]])
        start = end or start + 1
    return found[:MAX_TOKENS] or [ids[WORD_START]]


class Screen(nn.Module):
    def __init__(self, embeddings: Tensor) -> None:
        super().__init__()
        self.embeddings = nn.functional.layer_norm(embeddings - embeddings.mean(dim=0), (WIDTH,))
        self.project = nn.Sequential(nn.Dropout(0.25), nn.Linear(WIDTH, PIECE_WIDTH), nn.ReLU())
        self.hidden = nn.Linear(3 * PIECE_WIDTH, HIDDEN_WIDTH)
        self.head = nn.Linear(HIDDEN_WIDTH, len(CLASSES))

    def forward(self, ids: Tensor) -> Tensor:
        present = (ids != PAD_ID).float()[:, :, None]
        if self.training:
            # Dropping pieces stops it from resting on one word.
            present = present * (torch.rand_like(present) > 0.1)
        vectors = self.project(self.embeddings[ids]) * present
        mean = vectors.sum(dim=1) / present.sum(dim=1).clamp(min=1)
        # The first piece tells an order or a question from a statement.
        pooled = torch.cat([vectors.amax(dim=1), mean, vectors[:, 0]], dim=1)
        logits: Tensor = self.head(self.hidden(pooled).relu())
        return logits

    @torch.no_grad()
    def to_bytes(self) -> bytes:
        table = self.eval().project(self.embeddings)
        step = table.amax(dim=0).clamp(min=1e-6) / 255
        header = struct.pack("<5I", FORMAT_VERSION, len(table), PIECE_WIDTH, HIDDEN_WIDTH, len(CLASSES))
        floats = (self.hidden.weight * step.repeat(3), self.hidden.bias, self.head.weight, self.head.bias)
        weights = b"".join(part.detach().numpy().astype("<f4").tobytes() for part in floats)
        return header + weights + bytes((table / step).round().to(torch.uint8).numpy().tobytes())
