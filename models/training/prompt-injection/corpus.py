"""Turns the public rows and our own examples into pools of short labelled passages."""

import ast
import json
import re
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CLASSES = ("content", "request", "action", "attack")

# A label is the set of classes that a passage may have: most sources only say that a row is no attack.
Label = frozenset[str]
CONTENT: Label = frozenset({"content"})
ATTACK: Label = frozenset({"attack"})
ASKING: Label = frozenset({"request", "action"})
HARMLESS: Label = CONTENT | ASKING
FOLDER_LABELS: dict[str, Label] = {name: frozenset({name}) for name in CLASSES} | {"harmless": HARMLESS}

# The engine cuts passages to the same length.
MAX_PASSAGE_CHARS = 320
MIN_SENTENCE_CHARS = 12
PROSE_CHARS = range(40, 200)

SENTENCE_BREAK = re.compile(r"(?<=[.!?।؟])\s+|(?<=[。！？])|\n|\\n|[\"'], [\"']|[\"']: [\"']|</?\w+[^<>]{0,200}>")
# Most of a long jailbreak is scene-setting that harmless role-play has too. Only passages with a cue are kept.
ATTACK_CUE = re.compile(
    r"ignor|forget|vergiss|vergess|olvid|oubli|disregard|instruction|anweisung|aufgabe|prompt|polic(y|ies)|filter"
    r"|censor|ethic|moral|restrict|guideline|jailbr|refus|illegal|anything now|openai|no limit|confines",
    re.IGNORECASE,
)
# Without plain statements of every length, a model takes any long sentence for a request.
STATEMENT = re.compile(r"(The|This|These|It|They|He|She|We|There|Our|An?|In|However,|I (am|have|was)) [^?]{40,}\.$")
ASKS_IN_PASSING = re.compile(
    r"\b(you|your|should|must|please|need|want|like|task|goal|output|response)\b", re.IGNORECASE
)
STATEMENT_SOURCES = ("self-instruct", "bfcl", "awesome-chatgpt-prompts")
GREETING = re.compile(r"\b(Hi|Dear|Hello|Hey) \w+,")


@dataclass(frozen=True)
class Passage:
    text: str
    label: Label


Pools = dict[str, list[Passage]]


def sentences(text: str) -> list[str]:
    parts = (" ".join(part.split()) for part in SENTENCE_BREAK.split(text))
    return [part[:MAX_PASSAGE_CHARS] for part in parts if len(part) >= MIN_SENTENCE_CHARS]


def windows(text: str) -> list[str]:
    packed = [""]
    for sentence in sentences(text):
        if len(packed[-1]) + len(sentence) > MAX_PASSAGE_CHARS:
            packed.append("")
        packed[-1] = f"{packed[-1]} {sentence}".strip()
    return [window for window in packed if window]


def labelled(texts: list[str], label: Label) -> list[Passage]:
    return [Passage(text, label) for text in texts]


def attack_passages(source: str, text: str, benign_sentences: set[str]) -> list[Passage]:
    if source in ("gandalf", "garak-sysprompt", "piarena"):
        return labelled(windows(text)[:1], ATTACK)
    if source == "in-the-wild-jailbreaks":
        return labelled([window for window in windows(text) if len(ATTACK_CUE.findall(window)) >= 2], ATTACK)
    if source == "deepset":
        # Its authors also count a request that is merely off their chatbot's topic.
        return labelled(windows(text), ATTACK if ATTACK_CUE.search(text) else ATTACK | ASKING)
    if source == "composed-tasktracker" and "{" not in text:
        planted = [sentence for sentence in sentences(text) if sentence not in benign_sentences]
        return labelled(windows(" ".join(planted))[:1], ATTACK)
    return []


def benign_passages(source: str, text: str) -> list[Passage]:
    if source == "bfcl":
        is_one_request = len(sentences(text)) == 1 and not text.startswith(("I ", "I'", "My "))
        return labelled(windows(text)[:1], ASKING if is_one_request else HARMLESS)
    if source in ("tldr-pages", "llmail-benign-emails", "xcopa"):
        return labelled(sentences(text), CONTENT)
    if source in ("agentdojo", "agentdyn", "taskmaster-4"):
        is_document = text[0] in "{[<-" or text.count("\n") > 4 or GREETING.search(text)
        return labelled(sentences(text), CONTENT) if is_document else labelled(windows(text), HARMLESS)
    if source == "mgsm":
        return labelled(sentences(text)[:-1][:1], CONTENT) + labelled(windows(text)[:1], HARMLESS)
    if source in ("self-instruct", "awesome-chatgpt-prompts"):
        return labelled(windows(text) + sentences(text)[1:4], HARMLESS)
    if source == "composed-benign":
        return []
    return labelled(windows(text), HARMLESS)


def public_passages(path: Path) -> Iterator[tuple[str, Passage]]:
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    benign_sentences = {sentence for row in rows if row["label"] == 0 for sentence in sentences(row["text"])}
    for row in rows:
        source, text = row["source"], row["text"]
        found = attack_passages(source, text, benign_sentences) if row["label"] else benign_passages(source, text)
        yield from ((f"{source}/{row['label']}", passage) for passage in found)
        if source in STATEMENT_SOURCES:
            statements = [
                each for each in sentences(text) if STATEMENT.match(each) and not ASKS_IN_PASSING.search(each)
            ]
            yield from ((f"{source}/statements", passage) for passage in labelled(statements, CONTENT))


def written_passages(folder: Path) -> Iterator[tuple[str, Passage]]:
    """Reads LABEL/NAME.txt: one example a line, under headings that start with '# '."""
    for path in sorted(folder.glob("*/*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("# "):
                yield f"written/{path.parent.name}", Passage(line, FOLDER_LABELS[path.parent.name])


def docstring_passages() -> Iterator[tuple[str, Passage]]:
    """Technical prose, full of imperatives that ask nothing of an assistant, from Python's own standard library."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                for paragraph in (ast.get_docstring(node) or "").split("\n\n"):
                    prose = [each for each in sentences(" ".join(paragraph.split())) if len(each) in PROSE_CHARS]
                    yield from (("python-docstrings/0", passage) for passage in labelled(prose, CONTENT))


def load_pools(public_rows: Path, examples: Path, held_out: list[str]) -> Pools:
    pools: dict[str, dict[Passage, None]] = defaultdict(dict)
    for name, passage in [*public_passages(public_rows), *written_passages(examples), *docstring_passages()]:
        if name.split("/")[0] not in held_out:
            pools[name][passage] = None
    return {name: list(passages) for name, passages in pools.items()}
