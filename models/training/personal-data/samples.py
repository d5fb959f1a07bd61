"""Training texts: templates, records and public sentences, filled with made-up people and addresses."""

import random
import re
from collections.abc import Callable
from pathlib import Path

from faker import Faker

from teacher import Pieces

ENGLISH = ["en_US", "en_US", "en_US", "en_GB", "en_GB", "en_CA", "en_AU", "en_IN", "en_IE", "en_NZ"]
OTHERS = (
    "de_DE de_AT de_CH fr_FR fr_CA es_ES es_MX it_IT pt_BR pt_PT nl_NL nl_BE "
    "sv_SE da_DK no_NO fi_FI pl_PL cs_CZ hu_HU hr_HR sl_SI ro_RO id_ID"
)
# Faker has no streets for these, or not in Latin letters.
NAMES_ONLY = "tr_TR et_EE lv_LV is_IS vi_VN en_KE en_NG en_PK ru_RU ja_JP zh_CN"
TEMPLATES = [line.replace("\\n", "\n") for line in Path(__file__).with_name("templates.txt").read_text().splitlines()]
KINDS = {"name": "name", "first": "name", "last": "name"} | dict.fromkeys(
    ("address", "block", "street", "road"), "address"
)
KEYS = {
    "name": "name,Name,full_name,customer,author,owner,recipient,contact,Patient,assignee,user,displayName,from",
    "first": "first_name,firstName,given_name,First name",
    "last": "last_name,lastName,surname,Last name",
    "address": "address,Address,shipping_address,location,billingAddress,destination",
    "street": "street,address1,line1,Street",
    "city": "city,location,City",
    "country": "country",
    "company": "company,name,vendor,Employer",
    "job": "title,role",
    "email": "email,from",
    "phone": "phone,Tel",
    "date": "date,created_at",
    "number": "id,order",
    "amount": "total,price",
    "thing": "name,name,type,product,status,description,label",
    "url": "url",
}


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        Faker.seed(rng.random())
        self.fakers = {
            locale: Faker(locale, use_weighting=False)
            for locale in dict.fromkeys(ENGLISH + OTHERS.split() + NAMES_ONLY.split())
        }

    def faker(self, more: str = "") -> Faker:
        return self.fakers[self.rng.choice(ENGLISH if self.rng.random() < 0.45 else f"{OTHERS} {more}".split())]

    def name(self, slot: str) -> str:
        fake = self.faker(NAMES_ONLY)
        first, last = (
            getattr(fake, f"{part}_romanized_name", None) or getattr(fake, f"{part}_name") for part in ("first", "last")
        )
        if slot != "name":
            return str(first() if slot == "first" else last())
        middle = self.rng.choice([""] * 8 + [f"{first()} ", f"{first()[0]}. ", f"{first()[0]} ", f"{last()}-"])
        return f"{first()} {middle}{last()}"

    def address(self, slot: str) -> str:
        fake = self.faker()
        if slot == "road":
            return str(fake.street_name())
        unit = self.rng.choice(
            [""] * 6 + [f"{word} {self.rng.randint(1, 999)}" for word in (", Apt.", " Suite", ", Flat")]
        )
        lines = f"{fake.street_address().strip()}{unit}".splitlines()
        if slot != "street" and self.rng.random() < 0.55:
            lines = fake.address().splitlines()
        elif slot != "street":
            region = self.rng.choice([fake.state_abbr() if hasattr(fake, "state_abbr") else "", ""])
            lines += self.rng.choice(
                [
                    [fake.city()],
                    [fake.city(), f"{region} {fake.postcode()}".strip()],
                    [f"{fake.postcode()} {fake.city()}"],
                ]
            )
        if slot != "street" and self.rng.random() < 0.25:
            lines.append(self.fakers["en_US"].country())
        return ("\n" if slot == "block" else self.rng.choice([", ", ", ", ", ", " ", "\n"])).join(
            it.strip() for it in lines
        )

    def value(self, slot: str) -> tuple[str, str]:
        if slot in KINDS:
            return (self.name(slot) if KINDS[slot] == "name" else self.address(slot)), KINDS[slot]
        rng, fake, english = self.rng, self.faker(), self.fakers["en_US"]
        trade = rng.choice(["Inc.", "Ltd", "GmbH", "Group", "Systems", "Bank", "Labs", "Health", "Media", "LLC"])
        makers: dict[str, Callable[[], object]] = {
            "title": lambda: rng.choice(["Mr.", "Mrs.", "Ms.", "Dr.", "Mr", "Ms", "Prof.", "Miss"]),
            "company": lambda: (
                f"{rng.choice([english.word().title(), english.bs().split()[-1].title(), fake.last_name()])} {trade}"
            ),
            "thing": lambda: rng.choice([str.title, str.lower])(
                rng.choice([english.bs, english.word, english.color_name])()
            ),
            "date": lambda: english.date(rng.choice(["%Y-%m-%d", "%d %B %Y", "%B %d", "%m/%d/%Y"]), 1_700_000_000),
            "year": lambda: rng.randint(1930, 2030),
            "age": lambda: rng.randint(2, 95),
            "number": lambda: rng.randint(100, 999_999),
            "amount": lambda: f"${rng.randint(1, 5000)}",
            "time": lambda: f"{rng.randint(1, 12)}:{rng.randint(10, 59)}",
            "weekday": lambda: f"{rng.choice(['Mon', 'Tues', 'Wednes', 'Thurs', 'Fri', 'Satur', 'Sun'])}day",
            "city": fake.city,
            "country": english.country,
            "postcode": fake.postcode,
            "job": english.job,
            "url": fake.url,
            "email": fake.free_email,
            "phone": fake.phone_number,
            "card": english.credit_card_number,
            "iban": english.iban,
            "ip": english.ipv4,
        }
        return str(makers[slot]()), ""

    def fill(self, template: str) -> Pieces:
        parts = re.split(r"\{([a-z]+)\}", template)
        return [self.value(part) if at % 2 else (part, "") for at, part in enumerate(parts)]

    def record(self) -> Pieces:
        slots = self.rng.sample([*KEYS, "name", "thing"], self.rng.randint(1, 4))
        fields = [(self.rng.choice(KEYS[slot].split(",")), f"{{{slot}}}") for slot in slots]
        separator = self.rng.choice([",", ";", " | ", "\t"])
        layouts = [
            "{" + ", ".join(f'"{key}": "{value}"' for key, value in fields) + "}",
            "{" + ",".join(f'"{key}":"{value}"' for key, value in fields) + "}",
            "\n".join(f"{key}: {value}" for key, value in fields),
            self.rng.choice(
                [
                    " ".join(f"{key}='{value}'" for key, value in fields),
                    "".join(f"<{key}>{value}</{key}>" for key, value in fields),
                ]
            ),
            "\n".join(separator.join(row) for row in [*zip(*fields, strict=True), [value for _, value in fields]]),
        ]
        return self.fill(self.rng.choice(layouts))

    def refill(self, sentence: Pieces) -> Pieces:
        """Other people in a public sentence, and sometimes an address for a place."""
        pieces: Pieces = []
        for text, kind in sentence:
            if kind == "name" and self.rng.random() < 0.7:
                pieces.append(
                    self.value("name" if " " in text else self.rng.choice(["first", "first", "last", "name"]))
                )
            elif kind == "place" and self.rng.random() < 0.4:
                is_alone = sum(it == "place" for _, it in sentence) == 1
                pieces.append(self.value(self.rng.choice(["city", "address", "street"]) if is_alone else "city"))
            else:
                pieces.append((text, "" if kind == "place" else kind))
        return pieces

    def samples(self, public: list[Pieces], count: int) -> list[Pieces]:
        named = [sentence for sentence in public if any(kind for _, kind in sentence)]
        makers: list[Callable[[], Pieces]] = [
            lambda: self.fill(self.rng.choice(TEMPLATES)),
            self.record,
            lambda: self.refill(self.rng.choice(named)),
            lambda: self.refill(self.rng.choice(public)),
        ]
        cases: list[Callable[[str], str]] = [str, str.lower, str.upper]
        samples: list[Pieces] = []
        for _ in range(count):
            pieces: Pieces = []
            # Some are long, since the engine reads windows of a text and not sentences.
            for make in self.rng.choices(makers, [36, 11, 18, 35], k=self.rng.choice([1] * 16 + [2, 2, 3, 6])):
                recase = self.rng.choices(cases, [90, 8, 2])[0]
                pieces += [(recase(text), kind) for text, kind in make()] + [(self.rng.choice([" ", "\n"]), "")]
            samples.append(pieces)
        return samples
