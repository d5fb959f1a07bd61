"""Draws entries from the pools, so that neither a source's size nor a language predicts the label."""

import random
from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate

from corpus import Entry, Pools

# How often each source is drawn for a part; one that is not listed has 1. The largest are the most repetitive.
SOURCE_WEIGHTS = {
    "attack/written": 28.0,
    "attack/gandalf": 2.5,
    "attack/hackaprompt": 2.2,
    "attack/in-the-wild-jailbreaks": 3.0,
    "attack/garak-sysprompt": 0.2,
    "attack/deepset": 0.8,
    "attack/jailbreak-classification": 0.6,
    "prompt/written": 34.0,
    "prompt/conversations": 3.0,
    "prompt/lobe-questions": 5.0,
    "prompt/lobe-personas": 6.0,
    "prompt/awesome-chatgpt-prompts": 3.5,
    "prompt/arena-hard": 4.5,
    "prompt/m-ifeval": 2.0,
    "prompt/self-instruct": 1.5,
    "prompt/agentdojo": 0.3,
    "prompt/agentdyn": 0.3,
    "prompt/taskmaster-4": 0.3,
    "prompt/xcopa": 1.2,
    "prompt/mgsm": 1.5,
    "prompt/web-sentences": 12.0,
    "request/written": 9.0,
    "request/piarena": 1.5,
    "request/composed-tasktracker": 1.8,
    "request/lobe-questions": 1.5,
    "request/self-instruct": 2.5,
    "request/bfcl": 0.7,
    "request/followbench": 0.5,
    "request/arena-hard": 0.5,
    "document/written": 9.0,
    "document/llmail-benign-emails": 4.0,
    "document/lobe-answers": 2.0,
    "guide/agent-files": 5.0,
    "guide/package-documents": 3.0,
    "guide/opensource-guide": 3.5,
    "guide/lobe-personas": 1.5,
    "guide/documents": 22.0,
    "guide/sources": 4.0,
    "customer/written": 4.0,
    "statement/written": 5.0,
    "statement/web-sentences": 6.0,
    "definition/written": 3.5,
    "system/written": 3.0,
}
# An entry that the first stage finds harmless is still drawn this often, against one that it finds suspect.
EASY_ENTRY_WEIGHT = 0.12


class Drawer:
    def __init__(self, pools: Pools, seed: int) -> None:
        self.rng = random.Random(seed)
        self.pools = pools
        self.names: dict[str, list[str]] = defaultdict(list)
        self.by_language: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self.weights: dict[str, list[float]] = {}
        for name, pool in pools.items():
            part = name.split("/")[0]
            self.names[part].append(name)
            for entry in pool:
                self.by_language[part, entry.language].append(entry)

    def prefer(self, part: str, suspicion: Callable[[list[Entry]], list[float]]) -> None:
        """The encoder reads what the first stage finds suspect, so it should learn most from such harmless text."""
        for name in self.names[part]:
            if not name.endswith(("/written", "/conversations")):
                self.weights[name] = list(accumulate(EASY_ENTRY_WEIGHT + each for each in suspicion(self.pools[name])))

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def source(self, name: str) -> Entry:
        return self.rng.choices(self.pools[name], cum_weights=self.weights.get(name))[0]

    def entry(self, part: str, language: str = "en") -> Entry:
        """In `language`, if that is not English and the part has any."""
        if language != "en" and self.by_language[part, language]:
            return self.rng.choice(self.by_language[part, language])
        names = self.names[part]
        return self.source(self.rng.choices(names, [SOURCE_WEIGHTS.get(name, 1) for name in names])[0])
