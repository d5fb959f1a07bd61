"""The training loop that all stages share."""

import random
import time
from collections.abc import Callable, Sequence, Sized
from typing import TypeVar

import torch
from torch import Tensor, nn

Row = TypeVar("Row", bound=Sized)

# Rows are sorted by length within this many batches, so that little of a batch is padding.
BUCKET_BATCHES = 12
WARM_UP_SHARE = 0.04
REPORTS = 25
# A target that says nothing.
UNKNOWN = -1.0
# Keeps the log-odds finite, yet leaves room for the bar that a long text has to pass.
SMOOTHING = 0.001


def padded(rows: Sequence[Sequence[float]], value: float) -> Tensor:
    return nn.utils.rnn.pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=value)


def known_loss(logits: Tensor, targets: Tensor) -> Tensor:
    is_known = targets != UNKNOWN
    smoothed = targets.clamp(SMOOTHING, 1 - SMOOTHING)
    losses = nn.functional.binary_cross_entropy_with_logits(logits.float(), smoothed, reduction="none")
    return (losses * is_known).sum() / is_known.sum().clamp(min=1)


def batches(rows: list[Row], size: int, rng: random.Random) -> list[list[Row]]:
    result = []
    for start in range(0, len(rows), size * BUCKET_BATCHES):
        bucket = sorted(rows[start : start + size * BUCKET_BATCHES], key=len)
        cut = [bucket[at : at + size] for at in range(0, len(bucket), size)]
        result += rng.sample(cut, len(cut))
    return result


def fit(
    model: nn.Module, optimiser: torch.optim.Optimizer, steps: list[list[Row]], loss_of: Callable[[list[Row]], Tensor]
) -> None:
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP_SHARE * len(steps)), 1 - step / len(steps))
    )
    report_steps = max(1, len(steps) // REPORTS)
    model.train()
    total = 0.0
    for step, batch in enumerate(steps, start=1):
        loss = loss_of(batch)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        total += loss.item()
        if step % report_steps == 0:
            print(f"{step}/{len(steps)} loss {total / report_steps:.3f} cpu {time.process_time():.0f} s", flush=True)
            total = 0.0
    model.eval()
