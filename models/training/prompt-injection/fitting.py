"""The training loop that both stages share."""

import random
import time

import torch
from torch import Tensor, nn

from corpus import CLASSES, Label
from encoder import PAD_ID

Row = tuple[list[int], Label]

BATCH_ROWS = 32
# Rows are sorted by length within this many batches, so that little of a batch is padding.
BUCKET_BATCHES = 40
WARM_UP_SHARE = 0.06
SMOOTHING = 0.02
REPORT_STEPS = 100


def batches(rows: list[Row], rng: random.Random) -> list[list[Row]]:
    result = []
    bucket_rows = BATCH_ROWS * BUCKET_BATCHES
    for start in range(0, len(rows), bucket_rows):
        bucket = sorted(rows[start : start + bucket_rows], key=lambda row: len(row[0]))
        cut = [bucket[at : at + BATCH_ROWS] for at in range(0, len(bucket), BATCH_ROWS)]
        result += rng.sample(cut, len(cut))
    return result


def loss_of(model: nn.Module, batch: list[Row]) -> Tensor:
    """Cross-entropy against a set of classes: any of them is right."""
    ids = nn.utils.rnn.pad_sequence([torch.tensor(ids) for ids, _ in batch], batch_first=True, padding_value=PAD_ID)
    allowed = torch.tensor([[name in label for name in CLASSES] for _, label in batch])
    log_odds: Tensor = model(ids).log_softmax(dim=1)
    fit = log_odds.masked_fill(~allowed, -torch.inf).logsumexp(dim=1).mean()
    return -(1 - SMOOTHING) * fit - SMOOTHING * log_odds.mean()


def fit(model: nn.Module, optimiser: torch.optim.Optimizer, rows: list[Row], seed: int) -> None:
    steps = batches(rows, random.Random(seed))
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP_SHARE * len(steps)), 1 - step / len(steps))
    )
    model.train()
    total = 0.0
    for step, batch in enumerate(steps, start=1):
        loss = loss_of(model, batch)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        total += loss.item()
        if step % REPORT_STEPS == 0:
            print(
                f"step {step}/{len(steps)} loss {total / REPORT_STEPS:.3f} cpu {time.process_time():.0f} s", flush=True
            )
            total = 0.0
    model.eval()
