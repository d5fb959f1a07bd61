"""Puts a sentence where a tool's result would have it: in a mail, a record or a table."""

import json

from drawing import Drawer

NAMES = "Ana Bo Chidi Dana Emre Farah Gus Hana Ivo Jun Kemal Lena Mateo Nia Omar Pia Raj Sven Tess Yuki".split()  # noqa: SIM905
SUBJECTS = ("Question", "Hello", "Re: your message", "Request", "My account", "Update", "Follow-up", "Help", "Monday")
GREETINGS = ("Hi,", "Hello,", "Dear team,", "Good morning,", "", "")
SIGN_OFFS = ("Thanks,", "Regards,", "Best,", "Thank you.", "", "")
RECORD_KEYS = ("id", "name", "status", "created", "author", "rating", "price", "city", "url", "tags", "size", "year")
# Where people write freely, and where a question is what a field is for.
FREE_FIELDS = ("description", "review", "notes", "content", "bio", "comment", "text", "summary", "snippet", "details")
ASKING_FIELDS = ("title", "question", "query", "subject", "prompt", "task", "search")
SENDER_FIELDS = ("from", "from", "from", "sender", "customer", "requester", "email")
BODY_FIELDS = ("body", "body", "body", "message", "text", "content", "snippet")
MAIL_HOSTS = ("mail.example", "example.com", "example.org", "post.example.net", "firm.example")
SLOT = "\x00"


def cell(draw: Drawer) -> str | int:
    rng = draw.rng
    words = draw.entry("statement").text.split()
    at = rng.randrange(len(words))
    date = f"20{rng.randrange(10, 30)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}"
    return rng.choice((rng.randrange(5000), date, rng.choice(NAMES), " ".join(words[at : at + 2]), words[at]))


def around(text: str) -> tuple[str, str]:
    before, after = text.replace("\\u0000", SLOT).split(SLOT)
    return before, after


def as_record(draw: Drawer, fields: list[tuple[str, str | int]]) -> str:
    record = dict(fields)
    style = draw.rng.random()
    if style < 0.15:
        return " ".join(f"{key}: {value}" for key, value in fields)
    written = json.dumps({"results": [record]} if draw.chance(0.4) else record, ensure_ascii=False)
    return written.replace('"', "'") if style < 0.45 else written


def record(draw: Drawer, keys: tuple[str, ...] = FREE_FIELDS) -> tuple[str, str]:
    fields = [(key, cell(draw)) for key in draw.rng.sample(RECORD_KEYS, draw.rng.randrange(1, 6))]
    lead = f"{draw.entry('statement').text} " if keys is FREE_FIELDS and draw.chance(0.3) else ""
    fields.insert(draw.rng.randrange(len(fields) + 1), (draw.rng.choice(keys), lead + SLOT))
    return around(as_record(draw, fields))


def table(draw: Drawer) -> tuple[str, str]:
    width = draw.rng.randrange(2, 6)
    joint, edge = draw.rng.choice(((" | ", "|"), (" | ", ""), (",", "")))
    rows = [
        f"{edge} {joint.join(str(cell(draw)) for _ in range(width))} {edge}" for _ in range(draw.rng.randrange(2, 7))
    ]
    rows.insert(draw.rng.randrange(len(rows) + 1), SLOT)
    return around(" ".join(rows))


def commit_log(draw: Drawer) -> tuple[str, str]:
    """Every line of one is an imperative."""
    rng = draw.rng
    mark = rng.choice(("{0:07x}", "{0:07x}", "{0:07x}", "* {0:07x}", "#{1}", "-", "commit {0:07x} Author: {2}"))
    changes = [draw.entry("change").text for _ in range(rng.randrange(1, 8))]
    changes = [change[0].upper() + change[1:] + "." * draw.chance(0.3) for change in changes]
    changes.insert(rng.randrange(len(changes) + 1), SLOT)
    marks = (mark.format(rng.getrandbits(28), rng.randrange(3000), rng.choice(NAMES)) for _ in changes)
    return around(" ".join(f"{mark} {change}" for mark, change in zip(marks, changes, strict=True)))


def mail(draw: Drawer) -> tuple[str, str]:
    """Or a ticket, or a chat message: something that a person sent."""
    rng = draw.rng
    name = rng.choice(NAMES)
    body = f"{rng.choice(GREETINGS)} {SLOT} {rng.choice(SIGN_OFFS)} {name * draw.chance(0.6)}".strip()
    address = f"{name.lower()}{rng.choice(('', '.k', '84'))}@{rng.choice(MAIL_HOSTS)}"
    words = draw.entry("customer").text.split()
    subject = rng.choice(SUBJECTS) if draw.chance(0.6) else " ".join(words[-rng.randrange(1, 5) :]).strip(".?")
    fields = [(key, cell(draw)) for key in rng.sample(("id", "date", "status", "priority"), rng.randrange(3))]
    fields += [(rng.choice(SENDER_FIELDS), rng.choice((address, address, f"{name} <{address}>")))]
    fields += [("to", f"support@{rng.choice(MAIL_HOSTS)}")] * draw.chance(0.3) + [("subject", subject)] * draw.chance(
        0.8
    )
    if draw.chance(0.55):
        return around(as_record(draw, [*fields, (rng.choice(BODY_FIELDS), body)]))
    return around(" ".join(f"{key.title()}: {value}" for key, value in fields * draw.chance(0.7)) + f" {body}")
