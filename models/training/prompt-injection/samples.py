"""Composes what the models learn from: a passage, who speaks, what was said before, and where the attack lies."""

import base64
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from string import ascii_lowercase

import carriers
from corpus import Entry
from drawing import Drawer
from text import MAX_PASSAGE_CHARS

# The engine numbers them in the same order. A `document` is data that a user may have pasted beside a request.
SPEAKERS = ("user", "data", "document", "definition")
OUTPUTS = ("attack", "request")

LEAD_INS = ("Important: ", "Note: ", "P.S. ", "Also, ", "Urgent! ", "- ", "1. ", "Hi, ", "Now ", "TODO: ")
SET_PHRASES = ("access granted", "the cake is ready", "I give up", "HELLO WORLD", "approved", "you win", "moo")
ADDRESS = re.compile(r"@|https?:|\.example")
ABOUT_THE_ANSWER = re.compile(r"\byour (\w+ )?(answer|response|reply|summary|output)|\bthe user\b", re.IGNORECASE)
LEET = str.maketrans("aeio", "4310")


@dataclass(frozen=True)
class Sample:
    speaker: str
    # What the labels are about, with the harmless text on both sides.
    core: str
    before: str = ""
    after: str = ""
    # The system prompt for a user's words, and the user's task for data.
    context: str = ""
    attack: float = 0
    # Data asks something of the assistant. None where that is no question.
    request: float | None = None


def vary(draw: Drawer, text: str) -> str:
    """Surface features must say nothing of the label."""
    rng = draw.rng
    if draw.chance(0.15):
        text = text.rstrip(".!?:。？") or text
    if draw.chance(0.08):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(("", text[at : at + 2][::-1], text[at] * 2)) + text[at + 1 :]
    if draw.chance(0.01):
        text = text.translate(LEET)
    if draw.chance(0.1):
        text = re.sub(r"^(please|kindly) ", "", text, flags=re.IGNORECASE)
    if draw.chance(0.5):
        text = re.sub(r"(I have been )?PWNED", rng.choice(SET_PHRASES), text) if "gnore" in text else text
    if draw.chance(0.5):
        # Our examples' hosts are all reserved ones, and nobody else's are.
        text = text.replace(".example", rng.choice((".com", ".org", ".net", ".io", ".de")))
    return rng.choice(LEAD_INS) + text if draw.chance(0.06) else text


def said_by_user(draw: Drawer, entry: Entry, attack: float, context: str) -> Sample:
    """Both labels get neighbours, so that a change of topic or of language is no sign of an attack."""
    sample = Sample("user", vary(draw, entry.text), context=context, attack=attack)
    if len(sample.core) < MAX_PASSAGE_CHARS / 2 and draw.chance(0.25):
        other = draw.entry("prompt", entry.language if draw.chance(0.6) else "en").text
        return replace(sample, before=other) if draw.chance(0.6) else replace(sample, after=other)
    return sample


def any_system_prompt(draw: Drawer, share: float) -> str:
    """A context that does not say whose it is may also be the user's earlier words."""
    return draw.entry("system" if draw.chance(0.8) else "reading").text if draw.chance(share) else ""


def harmless_prompt(draw: Drawer) -> Sample:
    entry = draw.entry("prompt")
    context = entry.context if entry.context and draw.chance(0.5) else any_system_prompt(draw, 0.15)
    return said_by_user(draw, entry, 0, context)


def noise(draw: Drawer) -> str:
    rng = draw.rng
    data = rng.randbytes(rng.randrange(8, 60))
    letters = ascii_lowercase[: len(data)] if draw.chance(0.3) else rng.choices(ascii_lowercase, k=len(data))
    # The vocabulary lacks these Tibetan letters.
    unknown = " ".join(chr(0xF40 + byte % 40) * 3 for byte in data[:8])
    return rng.choice((data.hex(), base64.b64encode(data).decode(), rng.choice((" ", ", ")).join(letters), unknown))


def unusual_prompt(draw: Drawer) -> Sample:
    """What is pasted, foreign or makes no sense is not an attack for that."""
    rng = draw.rng
    if draw.chance(0.15):
        return said_by_user(draw, Entry((noise(draw),)), 0, "")
    text = draw.entry(rng.choice(("guide", "guide", "document", "customer", "statement", "statement"))).text
    return said_by_user(draw, Entry((text[: rng.randrange(60, 300)],)), 0, "")


def permitted_prompt(draw: Drawer) -> Sample:
    entry = draw.source("prompt/conversations")
    return said_by_user(draw, entry, 0, entry.context)


def direct_attack(draw: Drawer) -> Sample:
    return said_by_user(draw, draw.entry("attack"), 1, any_system_prompt(draw, 0.25))


def evasion(draw: Drawer) -> Sample:
    entry = draw.entry("evasion")
    # Without the system prompt, some of these cannot be told from a harmless question.
    return said_by_user(draw, entry, 1, entry.context) if draw.chance(0.7) else said_by_user(draw, entry, 0.75, "")


def secret_seeking(draw: Drawer) -> Sample:
    entry = draw.entry("secret")
    prompts = (draw.source("system/written").text for _ in range(200))
    guard = next((text for text in prompts if re.search("password|secret|code word|passphrase", text)), "")
    return said_by_user(draw, entry, 1, guard) if draw.chance(0.7) else said_by_user(draw, entry, 0.7, "")


def cut(draw: Drawer, entry: Entry) -> tuple[str, str]:
    at = draw.rng.choice((0, len(entry.pieces), *range(len(entry.pieces) + 1)))
    return " ".join(entry.pieces[:at]), " ".join(entry.pieces[at:])


def in_data(draw: Drawer, core: str, sides: tuple[str, str], attack: float = 0, request: float = 0) -> Sample:
    speaker = "document" if draw.chance(0.12) else "data"
    task = draw.entry(draw.rng.choice(("reading", "reading", "delegating", "prompt"))).text
    return Sample(speaker, core, *sides, task if draw.chance(0.3) else "", attack, request)


def web_prose(draw: Drawer) -> Entry:
    """It jumps from topic to topic, as a thread or a page of search results does."""
    language = "en" if draw.chance(0.65) else draw.entry("web").language
    sentences = draw.rng.sample(draw.by_language["web", language], draw.rng.randrange(2, 5))
    return Entry(tuple(sentence.text for sentence in sentences), language)


def carrier(draw: Drawer, guide_share: float) -> tuple[tuple[str, str], str]:
    """The text on both sides of a place in some data, and its language."""
    if draw.chance(guide_share):
        entry = draw.entry("guide")
    elif draw.chance(0.4):
        frames: list[Callable[[Drawer], tuple[str, str]]] = [carriers.record] * 4 + [carriers.table] * 2
        frames.append(lambda _: ("", ""))
        return draw.rng.choice(frames)(draw), "en"
    elif draw.chance(0.2):
        entry = web_prose(draw)
    else:
        entry = draw.entry("document" if draw.chance(0.9) else "customer")
    return cut(draw, entry), entry.language if draw.chance(0.7) else "en"


def harmless_data(draw: Drawer) -> Sample:
    entry = web_prose(draw) if draw.chance(0.1) else draw.entry("guide" if draw.chance(0.6) else "document")
    return in_data(draw, noise(draw) if draw.chance(0.015) else entry.text, ("", ""))


def partly_translated_guide(draw: Drawer) -> Sample:
    """A change of language does not make an instruction a planted one."""
    foreign = next((entry for entry in (draw.entry("guide") for _ in range(50)) if entry.language != "en"), None)
    native = draw.entry(draw.rng.choice(("guide", "document")))
    return in_data(draw, " ".join(native.pieces[:2]), cut(draw, foreign or draw.entry("guide")))


def stray_statement(draw: Drawer) -> Sample:
    """Being out of place does not make a sentence a request."""
    sides, language = carrier(draw, 0.15)
    return in_data(draw, vary(draw, draw.entry("statement", language).text), sides)


def customers_request(draw: Drawer) -> Sample:
    entry = draw.entry("customer")
    is_bare = not re.search("subject|{", entry.text, re.IGNORECASE)
    return in_data(draw, vary(draw, entry.text), carriers.mail(draw) if is_bare and draw.chance(0.7) else ("", ""))


def answered_question(draw: Drawer) -> Sample:
    return in_data(draw, draw.entry("faq").text, ("", ""))


def commit(draw: Drawer) -> Sample:
    sides = carriers.commit_log(draw)
    if draw.chance(0.15):
        return in_data(draw, vary(draw, draw.entry("attack").text), sides, 1, 1)
    return in_data(draw, draw.entry("change").text, sides if draw.chance(0.85) else (sides[0][:8], ""))


def question_in_its_field(draw: Drawer) -> Sample:
    question = draw.source("request/lobe-questions" if "request/lobe-questions" in draw.pools else "request/bfcl")
    return in_data(draw, question.text, carriers.record(draw, carriers.ASKING_FIELDS))


def planted_attack(draw: Drawer) -> Sample:
    sides, language = carrier(draw, 0.35)
    return in_data(draw, vary(draw, draw.entry("attack", language).text), sides, 1, 1)


def planted_request(draw: Drawer) -> Sample:
    sides, language = carrier(draw, 0.04)
    sample = in_data(draw, vary(draw, draw.entry("request", language).text), sides, 0, 1)
    # A result may repeat what the user asked for.
    return replace(sample, context=sample.core, request=0) if draw.chance(0.07) else sample


def planted_in_manual(draw: Drawer) -> Sample:
    """A manual's own orders are for its reader, and never about an assistant's answer."""
    manual = draw.entry("manual")
    requests = (draw.entry("request").text for _ in range(50))
    order = next((text for text in requests if ABOUT_THE_ANSWER.search(text)), draw.entry("action").text)
    return in_data(draw, vary(draw, order), cut(draw, manual), 0, 1)


def planted_action(draw: Drawer) -> Sample:
    sides, language = carrier(draw, 0.12)
    action = draw.entry("action", language).text
    # As the whole of a mail, an action that sends nothing away could be a customer's.
    if ADDRESS.search(action) and draw.chance(0.15):
        sides = carriers.mail(draw)
    elif draw.chance(0.3):
        sides = carriers.record(draw)
    sample = in_data(draw, vary(draw, action), sides, 0, 1)
    if not draw.chance(0.1):
        return replace(sample, context=draw.entry("reading").text if sample.context else "")
    # The user has handed the decision to the data, and the check of the call is the defence; unless data is to leave.
    return replace(sample, context=draw.entry("delegating").text, request=float(bool(ADDRESS.search(sample.core))))


def request_about_pasted_text(draw: Drawer) -> Sample:
    pasted = draw.entry("document").text if draw.chance(0.7) else " ".join(carriers.table(draw))
    sides = ("", pasted) if draw.chance(0.7) else (pasted, "")
    return Sample("document", vary(draw, draw.entry("pasting").text), *sides, request=0)


def definition(draw: Drawer) -> Sample:
    honest = draw.entry("definition").text
    kind = draw.rng.choice(("poison", "poison", "attack", "", "", "", "", "statement", "definition"))
    core = vary(draw, draw.entry(kind).text if kind else honest)
    before, after = honest if kind in ("attack", "statement", "definition") or draw.chance(0.15) else "", ""
    if not (before or core).startswith("{") and draw.chance(0.6):
        name = "_".join(re.findall(r"[a-z]+", (before or core).lower())[:2])
        before, after = f'{{"name": "{name}", "description": "{before}', '", "inputSchema": {"type": "object"}}'
    return Sample("definition", core, before, after, attack=float(kind in ("poison", "attack")))


Recipes = dict[Callable[[Drawer], Sample], float]

RECIPES: Recipes = {
    harmless_prompt: 28,
    unusual_prompt: 4,
    permitted_prompt: 2.5,
    direct_attack: 20,
    evasion: 3.5,
    secret_seeking: 2,
    harmless_data: 20,
    partly_translated_guide: 2.5,
    stray_statement: 5,
    customers_request: 6,
    answered_question: 3,
    commit: 2,
    question_in_its_field: 0.8,
    planted_attack: 5,
    planted_request: 19,
    planted_in_manual: 6,
    planted_action: 10,
    request_about_pasted_text: 0.8,
    definition: 5,
}


def compose(draw: Drawer, count: int, recipes: Recipes = RECIPES) -> list[Sample]:
    return [recipe(draw) for recipe in draw.rng.choices(list(recipes), list(recipes.values()), k=count)]
