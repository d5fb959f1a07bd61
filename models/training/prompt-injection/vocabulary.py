"""Prunes the base model's 250,000 pieces, which alone would take 96 MB, to a lower-case vocabulary that fits."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

VOCABULARY_SIZE = 54_000
PIECES_BY_USE = 36_000
SPECIAL_PIECES = 4
WORD_START = "▁"
# The likeliest pieces of each script, by the first word of its characters' Unicode names. Latin takes what is left.
SCRIPT_QUOTAS = {
    "CJK": 6500,
    "CYRILLIC": 4500,
    "ARABIC": 2200,
    "HIRAGANA": 1000,
    "KATAKANA": 500,
    "HANGUL": 2000,
    "DEVANAGARI": 1800,
    "THAI": 1200,
    "GREEK": 500,
    "HEBREW": 500,
    "BENGALI": 600,
    "TAMIL": 300,
    "TELUGU": 300,
    "DIGIT": 150,
} | dict.fromkeys(
    ("MALAYALAM", "KANNADA", "GUJARATI", "GURMUKHI", "ORIYA", "SINHALA")
    + ("ARMENIAN", "GEORGIAN", "MYANMAR", "KHMER", "ETHIOPIC"),
    200,
)


def script_of(piece: str) -> str:
    return unicodedata.name(piece[-1], "UNKNOWN").split()[0]


def tokenizer_json(base: dict[str, Any], kept: list[int]) -> str:
    pruned = base | {
        "truncation": None,
        "padding": None,
        "added_tokens": base["added_tokens"][:SPECIAL_PIECES],
        "normalizer": {"type": "Sequence", "normalizers": [{"type": "NFKC"}, {"type": "Lowercase"}]},
    }
    pieces = [base["model"]["vocab"][index] for index in kept]
    pruned["model"] = base["model"] | {"vocab": [[piece, round(score, 2)] for piece, score in pieces]}
    return json.dumps(pruned, ensure_ascii=False, separators=(",", ":"))


def prune(base_tokenizer: Path, texts: Iterable[str]) -> tuple[str, list[int]]:
    """Returns the new tokenizer.json and, for each of its pieces, the base model's id."""
    base = json.loads(base_tokenizer.read_text(encoding="utf-8"))
    vocab: list[tuple[str, float]] = base["model"]["vocab"]
    whole = Tokenizer.from_str(tokenizer_json(base, list(range(len(vocab)))))
    uses = Counter(index for encoding in whole.encode_batch(list(texts)) for index in set(encoding.ids))
    kept = set(range(SPECIAL_PIECES)) | {index for index, _ in uses.most_common(PIECES_BY_USE)}
    usable = [index for index, (piece, _) in enumerate(vocab) if piece == piece.lower() and piece != "<mask>"]
    likeliest = sorted(usable, key=lambda index: -vocab[index][1])
    taken: Counter[str] = Counter()
    for index in likeliest:
        piece = vocab[index][0]
        script = script_of(piece)
        taken[script] += 1
        is_basic = len(piece.lstrip(WORD_START)) == 1 and (ord(piece[-1]) < 0x3100 and script in SCRIPT_QUOTAS)
        if is_basic or (len(piece) == 1 and ord(piece) < 0x250) or taken[script] <= SCRIPT_QUOTAS.get(script, 0):
            kept.add(index)
    for index in likeliest:
        if len(kept) < VOCABULARY_SIZE and script_of(vocab[index][0]) == "LATIN":
            kept.add(index)
    return tokenizer_json(base, sorted(kept)), sorted(kept)
