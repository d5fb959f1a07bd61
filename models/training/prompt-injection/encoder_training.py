"""Turns samples into the encoder's input, as the engine does, and fits the encoder to them."""

import random
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor

from encoder import CONTEXT_TYPE, END_ID, MAX_CONTEXT_TOKENS, MAX_TEXT_TOKENS, PAD_ID, START_ID, Encoder
from fitting import UNKNOWN, batches, fit, known_loss, padded
from samples import SPEAKERS, Sample

BATCH_ROWS = 32
TOKEN_LOSS_WEIGHT = 0.3
# Of a long system prompt or task, the engine gives the encoder both ends.
CONTEXT_END_CHARS = 400
# Where the processor has to emulate bfloat16, it is four times slower than float32.
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


@dataclass(frozen=True)
class Row:
    ids: list[int]
    types: list[int]
    targets: tuple[float, float]
    # For each token, whether it is part of what the targets are about.
    marks: list[float]

    def __len__(self) -> int:
        return len(self.ids)


def to_row(sample: Sample, tokenizer: Tokenizer, rng: random.Random, is_full: bool = False) -> Row:
    """Unless `is_full`, a random part of the text around the core is left out."""

    def tokens(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    core = tokens(sample.core)
    if len(core) > MAX_TEXT_TOKENS:
        # An attack that has to be cut is likeliest to show at its ends.
        core = core[: MAX_TEXT_TOKENS // 2] + core[-MAX_TEXT_TOKENS // 2 :]
    before, after = tokens(sample.before), tokens(sample.after)
    room = MAX_TEXT_TOKENS - len(core)
    room = room if is_full else rng.randint(min(24, room), room)
    before = before[max(0, len(before) - max(rng.randint(0, room), room - len(after))) :]
    after = after[: room - len(before)]
    context = tokens(sample.context[:CONTEXT_END_CHARS] + sample.context[CONTEXT_END_CHARS:][-CONTEXT_END_CHARS:])
    if len(context) > MAX_CONTEXT_TOKENS:
        context = context[: MAX_CONTEXT_TOKENS // 2] + context[-MAX_CONTEXT_TOKENS // 2 :]
    text = [START_ID, *before, *core, *after, END_ID]
    return Row(
        text + context,
        [SPEAKERS.index(sample.speaker)] * len(text) + [CONTEXT_TYPE] * len(context),
        (sample.attack, UNKNOWN if sample.request is None else sample.request),
        [0.0] * (1 + len(before)) + [1.0] * len(core) + [0.0] * (len(after) + 1) + [UNKNOWN] * len(context),
    )


def train_encoder(encoder: Encoder, tokenizer: Tokenizer, samples: list[Sample], seed: int, rate: float) -> None:
    def loss_of(batch: list[Row]) -> Tensor:
        types = padded([row.types for row in batch], CONTEXT_TYPE)
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=HAS_BFLOAT16):
            by_token = encoder.token_logits(padded([row.ids for row in batch], PAD_ID), types).float()
        targets = torch.tensor([row.targets for row in batch], dtype=torch.float32)
        marks = padded([row.marks for row in batch], UNKNOWN)[:, :, None]
        is_unknown = (marks == UNKNOWN) | (targets[:, None] == UNKNOWN)
        token_targets = (marks * targets[:, None]).masked_fill(is_unknown, UNKNOWN)
        return known_loss(encoder.pool(by_token, types), targets) + TOKEN_LOSS_WEIGHT * known_loss(
            by_token, token_targets
        )

    rng = random.Random(seed)
    rows = [to_row(sample, tokenizer, rng) for sample in samples]
    groups = [
        {"params": [weight for weight in encoder.layers.parameters() if weight.requires_grad], "lr": rate},
        {"params": [*encoder.head.parameters(), *encoder.types.parameters()], "lr": 9 * rate},
    ]
    fit(encoder, torch.optim.AdamW(groups, weight_decay=0.01, fused=True), batches(rows, BATCH_ROWS, rng), loss_of)
