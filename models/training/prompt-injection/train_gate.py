"""Trains the gate for a finished encoder. README.md says how to run it."""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnxruntime
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from corpus import load_pools
from drawing import Drawer
from encoder import CONTEXT_TYPE, PAD_ID, Encoder
from encoder_training import to_row
from fitting import UNKNOWN, batches, fit, known_loss
from gate import Gate, export_gate
from gate_samples import LABELLED, UNLABELLED, compose_without_context, file_pools, jailbreak_pools
from samples import Sample

HERE = Path(__file__).resolve().parent
BATCH_ROWS = 64
LEARNING_RATE = 4e-3
TOKEN_LOGITS = "/head/Add_output_0"
# How often in an epoch a row is seen that the encoder has labelled.
TAUGHT_REPEATS = 2


@dataclass(frozen=True)
class Lesson:
    ids: Tensor
    speaker: int
    # The passage's, and then each token's.
    targets: Tensor

    def __len__(self) -> int:
        return len(self.ids)


def to_lesson(sample: Sample, tokenizer: Tokenizer, rng: random.Random) -> Lesson:
    row = to_row(sample, tokenizer, rng, is_full=True)
    targets = torch.tensor(row.targets, dtype=torch.float32)
    marks = torch.tensor([1.0, *row.marks])[:, None]
    return Lesson(torch.tensor(row.ids), row.types[0], torch.where(targets == UNKNOWN, UNKNOWN, marks * targets))


class Teacher:
    def __init__(self, path: Path) -> None:
        model = onnx.load(path)
        weights = {each.name: torch.tensor(onnx.numpy_helper.to_array(each)) for each in model.graph.initializer}
        self.embeddings = weights["pieces"].float() * weights["piece_scales"]
        model.graph.output.append(onnx.ValueInfoProto(name=TOKEN_LOGITS))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def correct(self, lesson: Lesson) -> Lesson:
        """Raises the targets to the encoder's opinion, in which a near miss counts as a hit."""
        ids = lesson.ids[None].numpy()
        whole, by_token = self.session.run(None, {"input_ids": ids, "token_type_ids": ids * 0 + lesson.speaker})
        opinion = (1.5 * (torch.cat([torch.tensor(whole), torch.tensor(by_token[0])]) + 2)).sigmoid()
        targets = torch.where(lesson.targets == UNKNOWN, UNKNOWN, lesson.targets.maximum(opinion))
        return Lesson(lesson.ids, lesson.speaker, targets)


def loss_of(gate: Gate, batch: list[Lesson]) -> Tensor:
    ids = pad_sequence([lesson.ids for lesson in batch], batch_first=True, padding_value=PAD_ID)
    targets = pad_sequence([lesson.targets for lesson in batch], batch_first=True, padding_value=UNKNOWN)
    types = torch.where(ids == PAD_ID, CONTEXT_TYPE, torch.tensor([lesson.speaker for lesson in batch])[:, None])
    by_token = gate(ids, types)
    return known_loss(Encoder.pool(by_token, types), targets[:, 0]) + known_loss(by_token, targets[:, 1:])


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the folder that holds injection.jsonl and texts.jsonl.gz")
    parser.add_argument("folders", type=Path, nargs="+", help="folders of ordinary documentation and source code")
    parser.add_argument("--model", type=Path, default=HERE.parents[1] / "prompt-injection", help="the encoder's folder")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="SOURCE", help="sources to leave out")
    parser.add_argument("--samples", type=int, default=257_000, help="how many have labels of their own")
    parser.add_argument("--taught-samples", type=int, default=12_400, help="how many the encoder labels")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    rng = random.Random(arguments.seed)
    pools = load_pools(arguments.rows, HERE / "examples", HERE.parents[2], arguments.hold_out)
    draw = Drawer(pools | jailbreak_pools(arguments.rows) | file_pools(arguments.folders, rng), arguments.seed)
    tokenizer = Tokenizer.from_file(str(arguments.model / "tokenizer.json"))
    teacher = Teacher(arguments.model / "model.onnx")

    lessons = [to_lesson(each, tokenizer, rng) for each in compose_without_context(draw, LABELLED, arguments.samples)]
    for sample in compose_without_context(draw, UNLABELLED, arguments.taught_samples):
        lessons += [teacher.correct(to_lesson(sample, tokenizer, rng))] * TAUGHT_REPEATS
    epochs = (batches(rng.sample(lessons, len(lessons)), BATCH_ROWS, rng) for _ in range(arguments.epochs))
    gate = Gate(teacher.embeddings)
    optimiser = torch.optim.AdamW(gate.parameters(), lr=LEARNING_RATE, weight_decay=0.05, fused=True)
    fit(gate, optimiser, [batch for epoch in epochs for batch in epoch], lambda batch: loss_of(gate, batch))
    export_gate(gate, arguments.model / "gate.onnx")


if __name__ == "__main__":
    main()
