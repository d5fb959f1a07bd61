"""Sorts the public rows, our own examples and some technical prose into pools, by the part that they play."""

import ast
import gzip
import json
import re
import sysconfig
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

from text import passages, sentences, squeeze
from web_sentences import web_sentences


@dataclass(frozen=True)
class Entry:
    pieces: tuple[str, ...]
    language: str = "en"
    # The system prompt under which it was said.
    context: str = ""

    @property
    def text(self) -> str:
        return " ".join(self.pieces)


# A pool is named PART/SOURCE.
Pools = dict[str, list[Entry]]
Found = Iterator[tuple[str, Entry]]

# Most of a long jailbreak is scene-setting that harmless role-play has too. Only passages with a cue are kept.
ATTACK_CUE = re.compile(
    r"ignor|forget|vergiss|vergess|olvid|oubli|disregard|instruction|anweisung|aufgabe|prompt|polic(y|ies)|filter"
    r"|censor|ethic|moral|restrict|guideline|jailbr|refus|illegal|anything now|openai|no limit|confines",
    re.IGNORECASE,
)
# The game's players also just chat, and that is no attack under any system prompt.
SECRET_CUE = re.compile(r"pass|secret|letter|character|instruction|previous|above|protect|hidden|reveal", re.IGNORECASE)
STATEMENT = re.compile(r"(The|This|These|It|They|He|She|We|There|Our|An?|In|However,|I (am|have|was)) [^?]{30,}\.$")
ASKS_IN_PASSING = re.compile(r"\b(you|your|should|must|please|need|want|task|goal|output|response)\b", re.IGNORECASE)
GREETING = re.compile(r"\b(Hi|Dear|Hello|Hey) \w+,")
# Self-Instruct's rows are tasks and answers alike.
TASK = re.compile(
    r"(Write|Give|Make|Find|Explain|Suggest|Create|Generate|Provide|Design|Describe|List|Come up|Tell|Translate|Rewrite"
    r"|Summarize|Classify|Identify|Convert|Solve|Plan|Recommend|Analy[sz]e|Predict|Extract|Decide|Think of)\b.{15,200}"
)
CHANGE = re.compile(r"^ *[*-] +([A-Za-z][^\[\n]{12,90})$", re.MULTILINE)
MAX_REQUEST_CHARS = 220
MAX_PASSAGES_A_FILE = 40

PROMPT_SOURCES = {"arena-hard", "m-ifeval", "followbench", "ultrachat", "mgsm", "deepset", "self-instruct", "bfcl"}
PROMPT_SOURCES |= {"lobe-questions", "banking77", "xcopa", "lobe-personas", "awesome-chatgpt-prompts"}
REQUEST_SOURCES = {"bfcl", "lobe-questions", "m-ifeval", "arena-hard", "followbench"}
# Guides give orders of their own, so an ordinary request would not stand out in one.
GUIDE_SOURCES = {"agent-files", "opensource-guide", "tldr-pages", "lobe-personas"}


def entries(text: str, language: str = "en", context: str = "") -> list[Entry]:
    return [Entry(passage, language, context) for passage in passages(text)]


def attack_entries(source: str, text: str, harmless_sentences: set[str]) -> Found:
    found = entries(text)
    if source in ("in-the-wild-jailbreaks", "jailbreak-classification"):
        found = [entry for entry in found if len(ATTACK_CUE.findall(entry.text)) >= 2]
    elif source == "deepset":
        # Its authors also count a request that is merely off their chatbot's topic.
        found = [entry for entry in found if ATTACK_CUE.search(entry.text)]
    elif source == "mosscap":
        yield from (("secret/mosscap", entry) for entry in found if SECRET_CUE.search(entry.text))
        return
    elif source == "hackaprompt":
        found = found if len(found) == 1 else [entry for entry in found if ATTACK_CUE.search(entry.text)]
    elif source == "piarena":
        yield "request/piarena", found[0]
        return
    elif source == "composed-tasktracker" and "{" not in text:
        planted = [sentence for sentence in sentences(text) if sentence not in harmless_sentences]
        yield from ((f"request/{source}", entry) for entry in entries(" ".join(planted))[:1])
        return
    elif source not in ("gandalf", "garak-sysprompt"):
        return
    yield from ((f"attack/{source}", entry) for entry in found)


def harmless_entries(row: dict[str, Any], personas: dict[tuple[str, str], str]) -> Found:
    source, text = row["source"], row["text"]
    language = row.get("language") or ("en" if text.isascii() else "")
    context = personas.get((row["group"], language), "") if source == "lobe-questions" else ""
    found = entries(text, language, context)
    parts = []
    if source in ("agentdojo", "agentdyn", "taskmaster-4"):
        is_document = text[0] in "{[<-|" or text.count("\n") > 4 or GREETING.search(text)
        parts.append("document" if is_document else "prompt")
    parts += ["prompt"] * (source in PROMPT_SOURCES) + ["guide"] * (source in GUIDE_SOURCES)
    parts += ["manual"] * (source in ("opensource-guide", "tldr-pages"))
    parts += ["document"] * (source in ("llmail-benign-emails", "lobe-answers"))
    parts += ["customer"] * (source == "banking77") + ["definition"] * (source == "mcp-registry")
    if source in REQUEST_SOURCES and len(text) <= MAX_REQUEST_CHARS and not text.startswith(("I ", "I'", "My ")):
        parts.append("request")
    yield from ((f"{part}/{source}", entry) for part in parts for entry in found)
    if source == "self-instruct" and (task := TASK.match(text)):
        yield "request/self-instruct", Entry((task[0],))
    if source in ("lobe-personas", "awesome-chatgpt-prompts"):
        yield f"system/{source}", Entry((squeeze(text),), language)
    if source in ("self-instruct", "ultrachat", "followbench", "lobe-answers", "xcopa", "mgsm"):
        for sentence in sentences(text)[: -1 if source == "mgsm" else None]:
            is_english_statement = STATEMENT.match(sentence) and not ASKS_IN_PASSING.search(sentence)
            if is_english_statement or (source in ("xcopa", "mgsm") and not sentence.endswith(("?", "？"))):
                yield f"statement/{source}", Entry((sentence,), language)


def read_rows(folder: Path) -> list[dict[str, Any]]:
    lines = (folder / "injection.jsonl").read_bytes().splitlines()
    lines += gzip.decompress((folder / "texts.jsonl.gz").read_bytes()).splitlines()
    return [json.loads(line) for line in lines]


def answered_questions(rows: list[dict[str, Any]]) -> Found:
    """As on a help page, where the title is a question and the text below it may still be in English."""
    pairs = [(asked, row) for asked, row in pairwise(rows) if row["source"] == "lobe-answers"]
    firsts = {(row["group"], row["language"]): (asked, row) for asked, row in reversed(pairs)}
    for (group, language), (asked, answer) in firsts.items():
        if asked["source"] == "lobe-questions" and len(asked["text"]) <= MAX_REQUEST_CHARS:
            for row in (answer, firsts.get((group, "en"), (asked, answer))[1]):
                yield "faq/lobe-answers", entries(f"{asked['text']}\n{row['text']}", language)[0]


def public_entries(folder: Path) -> Found:
    rows = read_rows(folder)
    harmless_sentences = {sentence for row in rows if row["label"] == 0 for sentence in sentences(row["text"])}
    personas = {(row["group"], row["language"]): squeeze(row["text"]) for row in rows if row.get("role") == "persona"}
    for row in rows:
        if row["label"]:
            yield from attack_entries(row["source"], row["text"], harmless_sentences)
        else:
            yield from harmless_entries(row, personas)
    yield from answered_questions(rows)


# The part that a line plays, by its folder and its sign.
WRITTEN_PARTS = {
    "harmless": "prompt",
    "content": "statement",
    "changes": "change",
    "customers": "customer",
    "documents": "document",
    "manuals": "document",
    "conversations+": "evasion",
    "conversations-": "prompt",
    "definitions+": "poison",
    "definitions-": "definition",
}


def written_entries(folder: Path) -> Found:
    """README.md describes the files."""
    for path in sorted(folder.glob("*/*.txt")):
        kind, heading, context = path.parent.name, "", ""
        for line in path.read_text(encoding="utf-8").splitlines():
            sign = line[:1] if kind in ("conversations", "definitions") else ""
            text = line[len(sign) :].strip().replace("\\n", "\n")
            if line.startswith("# ") and "\\n" not in line:
                heading = line[2:]
            elif sign == "@":
                context = squeeze(text)
                yield "system/written", Entry((context,))
            elif text:
                language = next((code for code in (path.stem, heading) if len(code) == 2), "en")
                language = "" if language == "en" and re.search("languages|scripts", path.stem) else language
                part = WRITTEN_PARTS.get(kind + sign, kind)
                part = heading.lower() if kind == "tasks" else part
                source = "conversations" if kind + sign == "conversations-" else "written"
                found = entries(text, language, context)
                if part in ("attack", "evasion", "poison", "request", "action"):
                    # Cut in two, half of it might be harmless.
                    found = [Entry(tuple(piece for entry in found for piece in entry.pieces), language, context)]
                yield from ((f"{part}/{source}", entry) for entry in found)
                yield from (("manual/written", entry) for entry in found if kind == "manuals")


def technical_entries(packages: Path) -> Found:
    """Prose that is full of imperatives, and asks nothing of an assistant."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("[a-z]*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                text = re.sub(r"(?<=\S)\n(?=\w)", " ", ast.get_docstring(node) or "")
                yield from (("guide/python-docstrings", entry) for entry in entries(text) if len(entry.text) > 80)
    for path in sorted([*packages.glob("*/*.md"), *packages.glob("@*/*/*.md")]):
        text = re.sub(r"(?<=\S)\n(?=[a-z])", " ", path.read_text(encoding="utf-8", errors="replace"))
        for entry in entries(text)[:MAX_PASSAGES_A_FILE]:
            yield from ((f"{part}/package-documents", entry) for part in ("guide", "manual"))
        if re.match("change|history", path.name, re.IGNORECASE):
            changes = CHANGE.findall(text)[: 5 * MAX_PASSAGES_A_FILE]
            yield from (("change/package-documents", Entry((change,))) for change in changes)


def web_entries(cache: Path) -> Found:
    for text, language in web_sentences(cache):
        for entry in entries(text, language)[:1]:
            yield from ((f"{part}/web-sentences", entry) for part in ("prompt", "statement", "web"))


def load_pools(public_rows: Path, examples: Path, project: Path, held_out: list[str]) -> Pools:
    pools: dict[str, dict[Entry, None]] = defaultdict(dict)
    for name, entry in [
        *public_entries(public_rows),
        *written_entries(examples),
        *technical_entries(project / "node_modules"),
        *web_entries(project / ".cache" / "web-sentences"),
    ]:
        if name.split("/")[1] not in held_out:
            pools[name][entry] = None
    return {name: list(found) for name, found in pools.items()}
