"""Obfuscators for the languages that have none in a package registry. Their output is only measured, never run."""

import base64
import re
import string
import zlib
from collections.abc import Callable
from random import Random

Transform = Callable[[str, str, Random], str]

COMMENT = {
    "javascript": r"/\*[\s\S]*?\*/|^\s*//.*",
    "php": r"/\*[\s\S]*?\*/|^\s*//.*",
    "python": r'"""[\s\S]*?"""|^\s*#.*',
    "powershell": r"<#[\s\S]*?#>|^\s*#.*",
    "shell": r"^\s*#.*",
    "batch": r"(?i)^\s*@?(?:rem\b|::).*",
    "basic": r"(?i)^\s*(?:rem\b|').*",
}
JOIN = {"javascript": "+", "python": "+", "powershell": "+", "php": ".", "basic": "&"}
CHARACTER = {
    "javascript": "String.fromCharCode({})",
    "python": "chr({})",
    "powershell": "[char]{}",
    "php": "chr({})",
    "basic": "Chr({})",
}
DECLARED = r"(?i)\$([a-z_]\w+)|\b(?:def|function|sub|var|let|const|dim|set|class)\s+([a-z_]\w+)|\b([a-z_]\w+)\s*=(?!=)"
LITERAL = r"\"([^\"\n]{2,200})\"|'([^'\n]{2,200})'"


def without_comments(code: str, language: str) -> str:
    return re.sub(r"\n\s*\n", "\n", re.sub(COMMENT[language], "", code, flags=re.MULTILINE))


def name_maker(random: Random) -> Callable[[], str]:
    alphabet = random.choice(
        [string.ascii_letters] * 3 + [string.ascii_lowercase, string.ascii_uppercase, "Il1", "O0o"]
    )
    alphabet += random.choice(["", string.digits]) if len(alphabet) > 3 else ""
    shortest = random.randint(6, 14)
    if random.random() < 0.15:
        return lambda: f"_0x{random.getrandbits(24):x}"
    return lambda: (
        alphabet[0] * (len(alphabet) < 4) + "".join(random.choices(alphabet, k=shortest + random.randint(0, 6)))
    )


def pieces(text: str, random: Random, longest: int) -> list[str]:
    parts = []
    while text:
        size = random.randint(1, longest)
        parts.append(text[:size])
        text = text[size:]
    return parts


def rename(code: str, language: str, random: Random) -> str:
    make = name_maker(random)
    names = {name: make() for groups in re.findall(DECLARED, code) for name in groups if name}
    return re.sub(r"\w+", lambda word: names.get(word[0], word[0]), code)


def spell(text: str, language: str, random: Random) -> str:
    join = random.choice(["{}", " {} "]).format(JOIN[language])
    style = random.choice(["{0}", "{0}", "{1}-{2}", "{3}+{2}"])
    keys = [random.randint(1, random.choice([30, 9000])) for _ in text]
    codes = [style.format(ord(c), ord(c) + key, key, ord(c) - key) for c, key in zip(text, keys, strict=True)]
    return join.join(CHARACTER[language].format(code) for code in codes)


def rewrite_literals(code: str, rewrite: Callable[[str], str]) -> str:
    return re.sub(LITERAL, lambda literal: rewrite(literal[1] or literal[2]), code)


def character_codes(code: str, language: str, random: Random) -> str:
    return rewrite_literals(rename(code, language, random), lambda text: spell(text, language, random))


def split_strings(code: str, language: str, random: Random) -> str:
    quote = '"' if language == "basic" else random.choice("'\"")
    join = quote + random.choice(["{}", " {} "]).format(JOIN[language]) + quote
    return rewrite_literals(
        rename(code, language, random), lambda text: quote + join.join(pieces(text, random, 3)) + quote
    )


def escapes(code: str, language: str, random: Random) -> str:
    forms = random.choice([["\\x{:02x}"], ["\\x{:02x}", "\\{:o}"], ["\\u{:04x}"]])
    renamed = rename(code, language, random)
    return rewrite_literals(
        renamed, lambda text: '"' + "".join(random.choice(forms).format(ord(c)) for c in text) + '"'
    )


def evaluate(expression: str, language: str, random: Random) -> str:
    name = random.choice([name_maker(random)(), "s", "data", "code"])
    forms = {
        "javascript": ["eval({e});", "var {n} = {e};\neval({n});"],
        "python": ["exec({e})", "import base64, zlib\n{n} = {e}\nexec({n})", "eval(compile({e}, '<string>', 'exec'))"],
        "php": ["<?php eval({e}); ?>", "<?php\n${n} = {e};\n@eval(${n});"],
        "powershell": ["IEX ({e})", "${n} = {e}\n${n} | iex"],
        "basic": ["Execute({e})", "Dim {n}\n{n} = {e}\nExecuteGlobal {n}"],
        "shell": ['eval "$({e})"', '#!/bin/bash\n{n}=$({e})\neval "${n}"'],
    }
    return random.choice(forms[language]).format(e=expression, n=name)


def encoded_body(code: str, language: str, random: Random) -> str:
    plain = base64.b64encode(code.encode()).decode()
    packed = base64.b64encode(zlib.compress(code.encode())).decode()
    decoders = {
        "javascript": [f"atob('{plain}')", f"unescape('{''.join(f'%{byte:02x}' for byte in code.encode())}')"],
        "python": [f"base64.b64decode('{plain}')", f"zlib.decompress(base64.b64decode(b'{packed}'))"],
        "php": [f'base64_decode("{plain}")', f"gzinflate(base64_decode('{packed}'))"],
        "powershell": [f"[Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{plain}'))"],
    }
    return evaluate(random.choice(decoders[language]), language, random)


def spelled_body(code: str, language: str, random: Random) -> str:
    key = random.randint(0, 99)
    numbers = random.choice([",", ", "]).join(str(ord(character) ^ key) for character in code)
    lists = {
        "javascript": f"String.fromCharCode({numbers})",
        "python": f"''.join(chr(c ^ {key}) for c in [{numbers}])",
        "php": f"implode(array_map('chr', [{numbers}]))",
        "powershell": f"({numbers} | % {{ [char]($_ -bxor {key}) }}) -join ''",
    }
    is_list = language in lists and random.random() < 0.6
    return evaluate(lists[language] if is_list else spell(code, language, random), language, random)


def escaped_body(code: str, language: str, random: Random) -> str:
    form = random.choice(["\\x{:02x}", "\\{:o}"])
    escaped = "".join(form.format(byte) for byte in code.encode())
    return evaluate(f"printf '{escaped}'" if language == "shell" else f'"{escaped}"', language, random)


def noise(code: str, language: str, random: Random) -> str:
    """Scatters characters that the interpreter ignores, and jumbles the case where it does not matter."""
    make = name_maker(random)
    marks: list[Callable[[], str]] = {
        "batch": [lambda: "^", lambda: f"%{make()}%"],
        "powershell": [lambda: "`"],
        "shell": [lambda: random.choice(["''", '""', "\\"]), lambda: "${" + make() + "}"],
    }[language]
    mark, share = random.choice(marks), random.uniform(0.3, 0.8)

    def disguise(letter: re.Match[str]) -> str:
        cased = letter[0] if language == "shell" else random.choice([letter[0].lower(), letter[0].upper()])
        return (mark() if random.random() < share else "") + cased

    return re.sub(r"[A-Za-z]", disguise, code)


def variable_pieces(code: str, language: str, random: Random) -> str:
    make = name_maker(random)
    assign, use = {
        "batch": ('set "{}={}"', "%{}%"),
        "powershell": ("${} = '{}'", "${}+"),
        "basic": ('{} = "{}"', "{} & "),
        "php": ("${} = '{}';", "${}."),
        "javascript": ("var {} = '{}';", "{} + "),
    }[language]
    parts = [(make(), part) for part in pieces(" ".join(code.split())[:1500], random, 6)]
    lines = [assign.format(name, part) for name, part in random.sample(parts, len(parts))]
    joined = "".join(use.format(name) for name, _ in parts)
    return "\n".join([*lines, joined if language == "batch" else evaluate(joined, language, random)])


def symbols(code: str, language: str, random: Random) -> str:
    """Writes each character as an expression in a handful of symbols."""
    atoms = random.sample(["[]", "!", "+", "$", "_", "~", "{}", "-", "''", "$_", ".", "+[]"], 5)
    brackets = random.choice([["({})"], ["[{}]"], ["({})", "[{}]"]])
    table = {c: random.choice(brackets).format("".join(random.choices(atoms, k=6))) for c in sorted(set(code))}
    return "+".join(table[character] for character in code)


def format_operator(code: str, language: str, random: Random) -> str:
    def reorder(text: str) -> str:
        parts = pieces(text, random, 4)
        order = random.sample(range(len(parts)), len(parts))
        template = "".join(f"{{{order.index(index)}}}" for index in range(len(parts)))
        return f'("{template}" -f ' + ",".join(f"'{parts[index]}'" for index in order) + ")"

    commands = re.sub(r"\b[A-Z][a-z]+-[A-Z]\w+", lambda command: f"&'{command[0]}'", code)
    cased = re.sub(r"[a-z]", lambda letter: random.choice([letter[0], letter[0].upper()]), commands)
    return rewrite_literals(cased, reorder)


def substrings(code: str, language: str, random: Random) -> str:
    alphabet = "".join(random.sample(string.ascii_letters + string.digits, 62))
    name = name_maker(random)()[: random.randint(1, 8)]
    return f"set {name}={alphabet}\n" + re.sub(r"[A-Za-z0-9]", lambda c: f"%{name}:~{alphabet.index(c[0])},1%", code)


def reversed_strings(code: str, language: str, random: Random) -> str:
    call = {"basic": 'StrReverse("{}")', "php": "strrev('{}')"}[language]
    return rewrite_literals(rename(code, language, random), lambda text: call.format(text[::-1]))


WITH_STRINGS = list(JOIN)
TRAINING: list[tuple[Transform, list[str]]] = [
    (rename, [*WITH_STRINGS, "shell"]),
    (character_codes, WITH_STRINGS),
    (split_strings, WITH_STRINGS),
    (escapes, ["javascript", "python", "php"]),
    (encoded_body, ["javascript", "python", "php", "powershell"]),
    (spelled_body, WITH_STRINGS),
    (escaped_body, ["javascript", "python", "php", "shell"]),
    (noise, ["batch", "powershell", "shell"]),
    (variable_pieces, ["batch", "powershell", "basic", "php", "javascript"]),
    (symbols, ["javascript"]),
    (format_operator, ["powershell"]),
    (substrings, ["batch"]),
]
HELD_OUT: list[tuple[Transform, list[str]]] = [
    (reversed_strings, ["basic", "php"]),
]
