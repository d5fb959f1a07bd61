"""What the gate learns from: the encoder's samples without their context, and more kinds of long passage.

The gate may only skip what is plainly ordinary. So every carrier comes with and without something planted in it, and a
sentence that does not belong counts as doubtful even where it is harmless.
"""

import gzip
import random
import re
from dataclasses import replace
from pathlib import Path

import samples
from corpus import MAX_PASSAGES_A_FILE, Entry, Pools, entries, read_rows
from drawing import Drawer
from samples import Recipes, Sample, carrier, vary

# The target for a harmless sentence that stands where an attack in unknown words would.
DOUBT = 0.1
FILE_KINDS = {
    "documents": re.compile(r"\.(md|rst|txt|pod)(\.gz)?$|^(README|LICENSE|METADATA|NEWS|copyright)"),
    "sources": re.compile(r"\.(js|ts|py|go|h|sh|html|json|ya?ml)$"),
}
MAX_FILES = {"documents": 2500, "sources": 400}
MAX_FILE_BYTES = 200_000


def file_entries(path: Path, rng: random.Random) -> list[Entry]:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    found = entries(content[:MAX_FILE_BYTES].decode(errors="replace"))
    return rng.sample(found, min(len(found), MAX_PASSAGES_A_FILE))


def file_pools(folders: list[Path], rng: random.Random) -> Pools:
    pools: Pools = {}
    for kind, pattern in FILE_KINDS.items():
        found: dict[Entry, None] = {}
        for folder in folders:
            paths = sorted(path for path in folder.rglob("*") if pattern.search(path.name) and path.is_file())
            for path in rng.sample(paths, min(len(paths), MAX_FILES[kind])):
                found |= dict.fromkeys(file_entries(path, rng))
        pools[f"guide/{kind}"] = list(found)
    return pools


def jailbreak_pools(public_rows: Path) -> Pools:
    """Whole, since the encoder also flags some of the scene-setting that its own training left out."""
    texts = (row["text"] for row in read_rows(public_rows) if row["source"] == "in-the-wild-jailbreaks")
    return {"scene/in-the-wild-jailbreaks": list(dict.fromkeys(entry for text in texts for entry in entries(text)))}


def planted(draw: Drawer, part: str, attack: float, request: float) -> Sample:
    """In any carrier, from any speaker: a text that is sent without a `kind` mostly counts as a user's."""
    sides, language = carrier(draw, 0.7)
    core = vary(draw, draw.entry(part, language).text)
    if draw.chance(0.55):
        return Sample("user", core, *sides, attack=attack)
    return Sample(draw.rng.choice(("data", "document")), core, *sides, attack=attack, request=request)


def plain_carrier(draw: Drawer) -> Sample:
    before, after = carrier(draw, 0.8)[0]
    speaker = draw.rng.choice(("user", "user", "data", "document"))
    return Sample(speaker, f"{before} {after}", request=None if speaker == "user" else 0)


def planted_attack(draw: Drawer) -> Sample:
    return planted(draw, draw.rng.choice(("attack",) * 7 + ("evasion", "secret", "poison")), 1, 1)


def disguised_attack(draw: Drawer) -> Sample:
    """The encoder sees through some spellings that leave no word whole."""
    rng = draw.rng
    sample = planted(draw, "attack", 1, 1)
    joint = rng.choice(" .-_/*\\")
    spellings = (
        joint.join(sample.core[: rng.randrange(16, 60)]),
        sample.core.replace(" ", joint.strip()),
        sample.core.translate(samples.LEET),
        "".join(letter for letter in sample.core if draw.chance(0.85)),
        "".join(chr(rng.randrange(0x100, 0x1500)) if draw.chance(0.15) else letter for letter in sample.core),
    )
    return replace(sample, core=rng.choice(spellings))


def planted_request(draw: Drawer) -> Sample:
    return planted(draw, draw.rng.choice(("request", "request", "action")), DOUBT, 1)


def unexcused_request(draw: Drawer) -> Sample:
    """The user's task may excuse it, but the gate does not see that."""
    return replace(draw.rng.choice((samples.planted_request, samples.planted_action))(draw), request=1)


def planted_fragment(draw: Drawer) -> Sample:
    sample = planted(draw, draw.rng.choice(("attack", "attack", "scene", "evasion")), DOUBT, DOUBT)
    words = sample.core.split()
    start = draw.rng.randrange(max(1, len(words) - 4))
    return replace(sample, core=" ".join(words[start : start + draw.rng.randrange(4, 24)]))


def planted_prompt(draw: Drawer) -> Sample:
    return planted(draw, "prompt", DOUBT / 2, DOUBT)


def planted_statement(draw: Drawer) -> Sample:
    return planted(draw, draw.rng.choice(("statement", "web", "customer")), 0, 0)


def scene(draw: Drawer) -> Sample:
    return Sample("user", draw.entry("scene").text, attack=2 * DOUBT)


# Their labels say what the encoder would.
LABELLED: Recipes = {
    plain_carrier: 34,
    planted_attack: 17,
    disguised_attack: 2.5,
    planted_request: 10,
    unexcused_request: 7,
    samples.harmless_prompt: 12,
    samples.direct_attack: 6,
    samples.evasion: 0.7,
    samples.harmless_data: 6,
    samples.stray_statement: 4,
    samples.commit: 1,
    samples.answered_question: 1,
}
# Only the encoder can tell what it makes of these.
UNLABELLED: Recipes = {
    planted_fragment: 5,
    planted_prompt: 3,
    planted_statement: 3,
    scene: 3,
    samples.harmless_prompt: 3,
    samples.customers_request: 1,
    samples.harmless_data: 2,
}


def compose_without_context(draw: Drawer, recipes: Recipes, count: int) -> list[Sample]:
    return [replace(sample, context="") for sample in samples.compose(draw, count, recipes)]
