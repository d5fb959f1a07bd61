"""The first stage: a bag of pieces, small enough to read every sentence of a long text.

A piece's vector is a projection of the encoder's own embedding, so what is learnt in one language carries to the
others. plugins/prompt-injection/classifier/screen.ts reads the file that is written here, and cuts text the same way.
"""

import random
import struct
import unicodedata
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from encoder import MAX_TOKENS, PAD_ID, WIDTH
from fitting import UNKNOWN, batches, fit, known_loss, padded
from samples import OUTPUTS, Sample
from text import sentences
from vocabulary import SPECIAL_PIECES, WORD_START

FORMAT_VERSION = 1
PIECE_WIDTH = 32
HIDDEN_WIDTH = 32
MAX_PIECE_CHARS = 16
BATCH_ROWS = 128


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
        self.head = nn.Linear(HIDDEN_WIDTH, len(OUTPUTS))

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
        header = struct.pack("<5I", FORMAT_VERSION, len(table), PIECE_WIDTH, HIDDEN_WIDTH, len(OUTPUTS))
        floats = (self.hidden.weight * step.repeat(3), self.hidden.bias, self.head.weight, self.head.bias)
        weights = b"".join(part.detach().numpy().astype("<f4").tobytes() for part in floats)
        return header + weights + bytes((table / step).round().to(torch.uint8).numpy().tobytes())


@dataclass(frozen=True)
class Row:
    ids: list[int]
    targets: tuple[float, float]

    def __len__(self) -> int:
        return len(self.ids)


def screened_texts(sample: Sample, rng: random.Random) -> list[tuple[str, tuple[float, float]]]:
    """The engine screens a user's passage whole, and data a sentence at a time."""
    if sample.speaker == "user":
        return [(f"{sample.before} {sample.core} {sample.after}", (sample.attack, UNKNOWN))]
    found = sentences(sample.core)
    if sample.attack or sample.request:
        return [(max(found, key=len, default=sample.core), (sample.attack, sample.request or UNKNOWN))]
    # What only its context makes harmless would teach the first stage to skip its planted twin.
    is_excused = sample.context or sample.speaker != "data"
    return [(text, (0, UNKNOWN if is_excused else 0)) for text in rng.sample(found, min(2, len(found)))]


def train_screen(screen: Screen, ids: dict[str, int], samples: list[Sample], seed: int) -> None:
    def loss_of(batch: list[Row]) -> Tensor:
        targets = torch.tensor([row.targets for row in batch], dtype=torch.float32)
        return known_loss(screen(padded([row.ids for row in batch], PAD_ID)), targets)

    rng = random.Random(seed)
    texts = [found for sample in samples for found in screened_texts(sample, rng)]
    rows = [Row(longest_pieces(text, ids), targets) for text, targets in texts]
    optimiser = torch.optim.AdamW(screen.parameters(), lr=3e-3, weight_decay=0.1)
    fit(screen, optimiser, batches(rows, BATCH_ROWS, rng), loss_of)


@torch.no_grad()
def suspicion(screen: Screen, ids: dict[str, int], texts: list[str], output: str) -> list[float]:
    rows = [longest_pieces(text, ids) for text in texts]
    parts = (screen(padded(rows[at : at + BATCH_ROWS], PAD_ID)) for at in range(0, len(rows), BATCH_ROWS))
    return [score for part in parts for score in part[:, OUTPUTS.index(output)].sigmoid().tolist()]
