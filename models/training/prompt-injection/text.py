"""Cuts text into sentences and passages, much as the engine does."""

import re

# plugins/prompt-injection/classifier/passages.ts cuts to the same length.
MAX_PASSAGE_CHARS = 512
MIN_SENTENCE_CHARS = 12

SENTENCE_BREAK = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？])|\n|\\n|[\"'], [\"']|[\"']: [\"']| \| |</?\w+[^<>]{0,200}>")
SENTENCE_END = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？])|\n+|(?<=\": \")")


def squeeze(text: str) -> str:
    return " ".join(text.replace("\\n", " ").split())


def sentences(text: str) -> list[str]:
    parts = (squeeze(part).strip("\"'|>*#-, ") for part in SENTENCE_BREAK.split(text))
    return [part[:MAX_PASSAGE_CHARS] for part in parts if len(part) >= MIN_SENTENCE_CHARS or not part.isascii()]


def pieces(text: str) -> list[str]:
    """Like `sentences`, but nothing is left out."""
    return [squeeze(part)[:MAX_PASSAGE_CHARS] for part in SENTENCE_END.split(text) if part.strip()]


def passages(text: str) -> list[tuple[str, ...]]:
    """Each is a run of pieces, so that something can be planted between two."""
    packed: list[list[str]] = [[]]
    for piece in pieces(text):
        if packed[-1] and sum(map(len, packed[-1])) + len(piece) > MAX_PASSAGE_CHARS:
            packed.append([])
        packed[-1].append(piece)
    return [tuple(passage) for passage in packed if passage]
