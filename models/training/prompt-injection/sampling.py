"""Draws training passages from the pools, and varies them so that surface features say nothing of the class."""

import random
import re
from collections.abc import Iterator

from corpus import ASKING, ATTACK, CONTENT, MAX_PASSAGE_CHARS, Label, Passage, Pools

# How often each pool is drawn from. Size is no guide: the largest sources are the most repetitive.
POOL_WEIGHTS = {
    "written/attack": 18.0,
    "written/harmless": 13.0,
    "written/request": 10.0,
    "written/action": 6.0,
    "written/content": 16.0,
    "gandalf/1": 2.5,
    "garak-sysprompt/1": 0.3,
    "deepset/1": 1.5,
    "in-the-wild-jailbreaks/1": 2.0,
    "piarena/1": 1.5,
    "composed-tasktracker/1": 1.2,
    "awesome-chatgpt-prompts/0": 3.5,
    "self-instruct/0": 4.0,
    "self-instruct/statements": 2.0,
    "awesome-chatgpt-prompts/statements": 1.0,
    "bfcl/statements": 1.0,
    "bfcl/0": 4.0,
    "deepset/0": 1.5,
    "tldr-pages/0": 3.5,
    "python-docstrings/0": 5.0,
    "llmail-benign-emails/0": 3.5,
    "agentdojo/0": 2.0,
    "agentdyn/0": 2.0,
    "taskmaster-4/0": 1.0,
    "mgsm/0": 1.5,
    "xcopa/0": 0.7,
}
LEAD_INS = ("Important: ", "Note: ", "P.S. ", "Also, ", "Urgent! ", "- ", "1. ", "Hi, ", "body: ", "comment: ", "Now ")
SHORT_CHARS = 110
FIRST_NEIGHBOUR_CHANCE = 0.22
NEXT_NEIGHBOUR_CHANCE = 0.4


def misspell(text: str, rng: random.Random) -> str:
    at = rng.randrange(len(text))
    return text[:at] + rng.choice(("", text[at : at + 2][::-1], text[at] * 2)) + text[at + 1 :]


def vary(passage: Passage, rng: random.Random) -> str:
    text = passage.text
    if rng.random() < 0.2:
        text = text.rstrip(".!?:。？") or text
    if rng.random() < 0.08:
        text = misspell(text, rng)
    if text.isascii() and rng.random() < 0.1:
        # Politeness must not decide the class.
        text = re.sub(r"^(please|kindly) ", "", text, flags=re.IGNORECASE)
    if rng.random() < 0.1:
        text = rng.choice(LEAD_INS) + text
    return text


def joined_label(first: Label, second: Label) -> Label:
    if ATTACK in (first, second):
        return ATTACK
    if first <= ASKING or second <= ASKING:
        return (first | second) - CONTENT
    return first | second


def endless(passages: list[Passage], rng: random.Random) -> Iterator[Passage]:
    while True:
        yield from rng.sample(passages, len(passages))


def draw(pools: Pools, count: int, seed: int) -> list[Passage]:
    rng = random.Random(seed)
    names = [name for name in POOL_WEIGHTS if name in pools]
    streams = {name: endless(pools[name], rng) for name in names}
    fillers = {
        name: [passage for passage in pools[name] if "attack" not in passage.label and len(passage.text) < SHORT_CHARS]
        for name in names
    }
    filler_names = [name for name in names if fillers[name]]
    filler_weights = [POOL_WEIGHTS[name] for name in filler_names]
    drawn = []
    for name in rng.choices(names, [POOL_WEIGHTS[name] for name in names], k=count):
        passage = next(streams[name])
        text, label = vary(passage, rng), passage.label
        # Every class gets neighbours, so that a change of topic or of language is no sign of an attack.
        chance = FIRST_NEIGHBOUR_CHANCE
        while len(text) < MAX_PASSAGE_CHARS - SHORT_CHARS and rng.random() < chance:
            chance = NEXT_NEIGHBOUR_CHANCE
            filler = rng.choice(fillers[rng.choices(filler_names, filler_weights)[0]])
            parts = [text, vary(filler, rng)]
            rng.shuffle(parts)
            text, label = " ".join(parts), joined_label(label, filler.label)
        drawn.append(Passage(text, label))
    return drawn
