"""Trains the tagger of names and street addresses on one core: python train.py DATA/agent ../../personal-data"""

import argparse
import random
import re
import tempfile
import time
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from samples import Generator
from tagger import MAX_TOKENS, Tagger, weights_of
from teacher import Pieces, public_sentences

BASE = "sentence-transformers/all-MiniLM-L6-v2"
PARTS = (
    "attention.self.query",
    "attention.self.key",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
)
BLOCKS = 4
BATCH_TOKENS = 512
LEARNING_RATE = 2e-4

# plugins/sensitive-data/tagger.ts cuts and describes words in the same way.
WORD = re.compile(r"[^\W\d_]+|\d+|\S")
MAX_WORD_PIECES = 5
START, END = 101, 102
SHAPES = 13
# A word's label is 0, or this where a value begins, or one more inside it.
BEGINS = {"name": 1, "address": 3}
LABELS = 5
UNSCORED = -100


def shape_of(word: str, gap: str) -> int:
    """The base model sees neither capitals nor white space. Shape 0 is for the pieces after a word's first."""
    case = 0 if word == word.lower() else 1 if word[1:] == word[1:].lower() else 2 if word == word.upper() else 3
    return 1 + case + 4 * (2 if "\n" in gap else 1 if gap else 0)


def encode(pieces: Pieces, tokenizer: Tokenizer) -> torch.Tensor:
    """One row a token: its id, its shape and its label."""
    text = "".join(text for text, _ in pieces)
    owners = [at for at, (part, _) in enumerate(pieces) for _ in part]
    rows = [(START, 0, UNSCORED)]
    position, previous = 0, -1
    for word in WORD.finditer(text):
        owner = owners[word.start()]
        kind = pieces[owner][1]
        first, *rest = tokenizer.encode(word[0], add_special_tokens=False).ids[:MAX_WORD_PIECES] or [100]
        shape = shape_of(word[0], text[position : word.start()] if position else "\n")
        rows += [(first, shape, BEGINS[kind] + (owner == previous) if kind else 0), *((it, 0, UNSCORED) for it in rest)]
        position, previous = word.end(), owner
    return torch.tensor([*rows[: MAX_TOKENS - 1], (END, 0, UNSCORED)])


def batches_of(samples: list[torch.Tensor], rng: random.Random) -> list[torch.Tensor]:
    groups: list[list[torch.Tensor]] = [[]]
    for sample in sorted(samples, key=len):
        if len(sample) * (len(groups[-1]) + 1) > BATCH_TOKENS:
            groups.append([])
        groups[-1].append(sample)
    rng.shuffle(groups)
    return [pad_sequence(group, batch_first=True) for group in groups]


def fit(model: Tagger, batches: list[torch.Tensor]) -> None:
    fresh = [*model.shapes.parameters(), *model.head.parameters()]
    optimizer = torch.optim.AdamW([{"params": model.blocks.parameters()}, {"params": fresh}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer,
        [LEARNING_RATE, 25 * LEARNING_RATE],
        len(batches),
        pct_start=0.06,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    mean_loss = 0.0
    for step, batch in enumerate(batches):
        ids, shapes, labels = batch.unbind(dim=2)
        loss = functional.cross_entropy(model(ids, shapes).transpose(1, 2), labels.masked_fill(ids == 0, UNSCORED))
        model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        mean_loss += (loss.item() - mean_loss) / min(step + 1, 50)
        if step % 50 == 0:
            print(f"{step}/{len(batches)}: loss {mean_loss:.3f} after {time.process_time():.0f} s of CPU", flush=True)


def export(model: Tagger, path: Path) -> None:
    inputs = ["input_ids", "shapes"]
    example = (torch.tensor([[START, 2000, END]]), torch.tensor([[0, 1, 0]]))
    with tempfile.NamedTemporaryFile(suffix=".onnx") as floats:
        axes = {name: {1: "tokens"} for name in inputs}
        torch.onnx.export(
            model.eval(),
            example,
            floats.name,
            input_names=inputs,
            output_names=["logits"],
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )
        # The reduced range is for processors without VNNI.
        quantize_dynamic(
            floats.name, path, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of texts.jsonl.gz, injection.jsonl and toolcalls.jsonl")
    parser.add_argument("out", type=Path)
    parser.add_argument("--samples", type=int, default=12_000)
    arguments = parser.parse_args()
    out = arguments.out.resolve(strict=True)
    torch.set_num_threads(1)
    torch.manual_seed(1)
    rng = random.Random(1)
    tokenizer = Tokenizer.from_file(hf_hub_download(BASE, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    samples = Generator(rng).samples(public_sentences(arguments.data, rng), arguments.samples)
    blocks = [[f"encoder.layer.{at}.{part}" for part in PARTS] for at in range(BLOCKS)]
    model = Tagger(weights_of(BASE), blocks, LABELS, SHAPES)
    fit(model, batches_of([encode(sample, tokenizer) for sample in samples], rng))
    export(model, out / "model.onnx")
    tokenizer.save(str(out / "tokenizer.json"), pretty=False)
    print(f"Done after {time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
