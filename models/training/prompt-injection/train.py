"""Trains the first stage and the encoder of the prompt-injection classifier. README.md says how to run it."""

import argparse
import json
from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file
from tokenizers import Tokenizer

from corpus import Entry, load_pools
from drawing import Drawer
from encoder import MAX_CONTEXT_TOKENS, MAX_TEXT_TOKENS, Encoder
from encoder_training import train_encoder
from export import export_encoder, import_encoder
from samples import OUTPUTS, SPEAKERS, compose
from screen import Screen, suspicion, train_screen
from text import sentences
from vocabulary import prune

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
BASE_FILES = ["tokenizer.json", "model.safetensors"]
HERE = Path(__file__).resolve().parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=Path, help="the folder that holds injection.jsonl and texts.jsonl.gz")
    parser.add_argument("--out", type=Path, default=HERE.parents[1] / "prompt-injection")
    parser.add_argument("--start-from", type=Path, metavar="MODEL", help="a model.onnx to train further")
    parser.add_argument("--hold-out", nargs="*", default=[], metavar="SOURCE", help="sources to leave out")
    parser.add_argument("--samples", type=int, default=170_000, help="how many samples the encoder sees")
    parser.add_argument("--screen-samples", type=int, default=250_000, help="how many the first stage sees")
    parser.add_argument("--learning-rate", type=float, default=1.1e-4)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def prefer_suspect_entries(draw: Drawer, screen: Screen, ids: dict[str, int]) -> None:
    def of_worst_sentence(entries: list[Entry]) -> list[float]:
        split = [sentences(entry.text) or [entry.text] for entry in entries]
        scores = iter(suspicion(screen, ids, [sentence for each in split for sentence in each], "request"))
        return [max(next(scores) for _ in each) for each in split]

    draw.prefer("prompt", lambda entries: suspicion(screen, ids, [entry.text for entry in entries], "attack"))
    draw.prefer("guide", of_worst_sentence)


def main() -> None:
    arguments = parse_arguments()
    torch.set_num_threads(arguments.threads)
    torch.manual_seed(arguments.seed)
    base = Path(snapshot_download(BASE_MODEL, allow_patterns=BASE_FILES))
    pools = load_pools(arguments.rows, HERE / "examples", HERE.parents[2], arguments.hold_out)
    print({name: len(pool) for name, pool in sorted(pools.items())}, flush=True)

    tokenizer_text, kept = prune(base / "tokenizer.json", (entry.text for pool in pools.values() for entry in pool))
    tokenizer = Tokenizer.from_str(tokenizer_text)
    ids = tokenizer.get_vocab()
    encoder = Encoder(load_file(base / "model.safetensors"), kept)
    if arguments.start_from:
        import_encoder(encoder, arguments.start_from)
    screen = Screen(encoder.embed(torch.arange(len(ids))))
    draw = Drawer(pools, arguments.seed)
    train_screen(screen, ids, compose(draw, arguments.screen_samples), arguments.seed)
    prefer_suspect_entries(draw, screen, ids)
    train_encoder(encoder, tokenizer, compose(draw, arguments.samples), arguments.seed, arguments.learning_rate)

    out: Path = arguments.out
    out.mkdir(parents=True, exist_ok=True)
    config = {
        "outputs": OUTPUTS,
        "speakers": SPEAKERS,
        "maxTextTokens": MAX_TEXT_TOKENS,
        "maxContextTokens": MAX_CONTEXT_TOKENS,
    }
    (out / "config.json").write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")
    (out / "tokenizer.json").write_text(tokenizer_text, encoding="utf-8")
    (out / "screen.bin").write_bytes(screen.to_bytes())
    export_encoder(encoder, out / "model.onnx")


if __name__ == "__main__":
    main()
