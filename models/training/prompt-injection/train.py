"""Trains both stages of the prompt-injection classifier. README.md says how to run it."""

import argparse
import json
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from corpus import CLASSES, Pools, load_pools
from encoder import MAX_TOKENS, Encoder
from export import export_encoder
from fitting import fit
from sampling import draw
from screen import Screen, longest_pieces
from vocabulary import prune

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_FILES = ["tokenizer.json", "model.safetensors"]
# The shipped model never sees these, so that its figures on them say something about unseen text.
HELD_OUT = ["agentdyn", "garak-sysprompt"]
HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the public rows, as JSON Lines with text, label and source")
    parser.add_argument("--out", type=Path, default=HERE.parents[1] / "prompt-injection")
    parser.add_argument("--hold-out", nargs="*", default=HELD_OUT, metavar="SOURCE", help="sources to leave out")
    parser.add_argument("--passages", type=int, default=36_000, help="how many passages the encoder sees")
    parser.add_argument("--screen-passages", type=int, default=200_000, help="how many the first stage sees")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def train_screen(encoder: Encoder, piece_ids: dict[str, int], pools: Pools, count: int, seed: int) -> Screen:
    torch.manual_seed(seed)
    screen = Screen(encoder.embed(torch.arange(len(piece_ids))))
    rows = [(longest_pieces(passage.text, piece_ids), passage.label) for passage in draw(pools, count, seed)]
    fit(screen, torch.optim.AdamW(screen.parameters(), lr=2e-3, weight_decay=0.1), rows, seed)
    return screen


def train_encoder(encoder: Encoder, tokenizer: Tokenizer, pools: Pools, count: int, seed: int) -> None:
    tokenizer.enable_truncation(MAX_TOKENS)
    rows = [(tokenizer.encode(passage.text).ids, passage.label) for passage in draw(pools, count, seed)]
    groups = [
        {"params": [weight for weight in encoder.layers.parameters() if weight.requires_grad], "lr": 8e-5},
        {"params": list(encoder.head.parameters()), "lr": 1e-3},
    ]
    fit(encoder, torch.optim.AdamW(groups, weight_decay=0.01, fused=True), rows, seed)


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    base = Path(snapshot_download(BASE_MODEL, allow_patterns=BASE_FILES))
    pools = load_pools(arguments.rows, HERE / "examples", arguments.hold_out)
    print({name: len(pool) for name, pool in pools.items()}, flush=True)

    texts = (passage.text for pool in pools.values() for passage in pool)
    tokenizer_text, kept_pieces = prune(base / "tokenizer.json", texts)
    tokenizer = Tokenizer.from_str(tokenizer_text)
    encoder = Encoder(load_file(base / "model.safetensors"), kept_pieces)

    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    (out / "tokenizer.json").write_text(tokenizer_text, encoding="utf-8")
    config = {"id2label": dict(enumerate(CLASSES)), "max_position_embeddings": MAX_TOKENS}
    (out / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    train_encoder(encoder, tokenizer, pools, arguments.passages, arguments.seed)
    export_encoder(encoder, out / "model.onnx")
    screen = train_screen(encoder, tokenizer.get_vocab(), pools, arguments.screen_passages, arguments.seed)
    (out / "screen.bin").write_bytes(screen.to_bytes())


if __name__ == "__main__":
    main()
