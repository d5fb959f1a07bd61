"""Sentences of public texts, with the people and places that a larger model finds in them left as slots."""

import gzip
import json
import random
import re
from collections import defaultdict
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tagger import MAX_TOKENS, Tagger, weights_of

TEACHER = "dslim/distilbert-NER"
PARTS = (
    "attention.q_lin",
    "attention.k_lin",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
)
PERSON, PLACE = slice(1, 3), slice(5, 7)
SURE, UNLIKELY = 0.9, 0.3

# How many sentences of each source the teacher reads.
LABELLED = {
    "self-instruct": 390,
    "mgsm": 190,
    "llmail-benign-emails": 160,
    "bfcl": 500,
    "ultrachat": 280,
    "arena-hard": 160,
    "followbench": 280,
    "agentdojo": 80,
    "agentdyn": 110,
    "deepset": 80,
    "m-ifeval": 80,
    "piarena": 220,
}
# Sources that name next to nobody. They teach other languages, commands and product names.
UNLABELLED = {
    "lobe-questions": 1500,
    "tldr-pages": 700,
    "agent-files": 1300,
    "mcp-registry": 200,
    "banking77": 300,
    "taskmaster-4": 200,
}

SENTENCE_END = re.compile(r"(?<=[a-z]{3}[.!?])\s+|\n+")
# The teacher knows no addresses, so a sentence that may hold one would be labelled wrongly.
MAYBE_ADDRESS = re.compile(
    r"\b(?:street|st|avenue|ave|road|rd|lane|blvd|boulevard|drive|address)\b|\d+ [A-Z]\w+ \w+,", re.I
)
INNER_CAPITAL = re.compile(r".[A-Z][a-z]")

# A text in pieces, each with its kind: "name", "place", "address", or "" for any other text.
Pieces = list[tuple[str, str]]


def sentences_by_source(data: Path) -> dict[str, list[str]]:
    lines = gzip.decompress((data / "texts.jsonl.gz").read_bytes()).splitlines()
    lines += [
        line for name in ("injection", "toolcalls") for line in (data / f"{name}.jsonl").read_bytes().splitlines()
    ]
    found: dict[str, set[str]] = defaultdict(set)
    for row in map(json.loads, lines):
        if row["source"] in LABELLED or row["source"] in UNLABELLED:
            found[row["source"]].update(it.strip() for it in SENTENCE_END.split(row["text"]) if 12 <= len(it) <= 170)
    return {source: sorted(it for it in texts if not MAYBE_ADDRESS.search(it)) for source, texts in found.items()}


def label(text: str, model: torch.nn.Module, tokenizer: Tokenizer) -> Pieces | None:
    """None when the teacher is unsure of a word."""
    encoding = tokenizer.encode(text)
    ids = torch.tensor([encoding.ids[:MAX_TOKENS]])
    odds = model(ids, torch.zeros_like(ids))[0].softmax(dim=1)
    pieces: Pieces = []
    position = 0
    for word in sorted({word for word in encoding.word_ids[:MAX_TOKENS] if word is not None}):
        first = odds[encoding.word_to_tokens(word)[0]]
        if UNLIKELY < first[PERSON].sum() < SURE:
            return None
        kind = "name" if first[PERSON].sum() >= SURE else "place" if first[PLACE].sum() >= SURE else ""
        start, end = encoding.word_to_chars(word)
        if pieces and pieces[-1][1] == kind:
            pieces[-1] = (pieces[-1][0] + text[position:end], kind)
        else:
            pieces += [(text[position:start], ""), (text[start:end], kind)]
        position = end
    return pieces


def public_sentences(data: Path, rng: random.Random) -> list[Pieces]:
    blocks = [[f"transformer.layer.{at}.{part}" for part in PARTS] for at in range(6)]
    model = torch.ao.quantization.quantize_dynamic(Tagger(weights_of(TEACHER), blocks, 9).eval(), {torch.nn.Linear})
    tokenizer = Tokenizer.from_file(hf_hub_download(TEACHER, "tokenizer.json"))
    tokenizer.no_padding()
    sources = sentences_by_source(data)
    sentences: list[Pieces] = []
    for source, count in (LABELLED | UNLABELLED).items():
        texts = sources[source]
        if source in LABELLED:
            texts = [it for it in texts if it.isascii() and (INNER_CAPITAL.search(it) or rng.random() < 0.15)]
        for text in rng.sample(texts, min(count, len(texts))):
            with torch.no_grad():
                pieces = label(text, model, tokenizer) if source in LABELLED else [(text, "")]
            sentences += [pieces] if pieces else []
    return sentences
