"""Sentences that people wrote on the web, in many languages. Without them, unusual prose reads like an attack."""

import tarfile
from collections.abc import Iterator
from pathlib import Path
from urllib.request import urlretrieve

# The language detector Lingua publishes a thousand for each language, from the Leipzig Corpora Collection.
CRATE_URL = "https://static.crates.io/crates/lingua-{0}-language-model/lingua-{0}-language-model-1.2.0.crate"
LANGUAGES = """
    ar:arabic bn:bengali cs:czech de:german el:greek en:english es:spanish fa:persian fi:finnish fr:french he:hebrew
    hi:hindi hu:hungarian id:indonesian it:italian ja:japanese ko:korean nl:dutch pl:polish pt:portuguese ro:romanian
    ru:russian sv:swedish sw:swahili ta:tamil te:telugu th:thai tl:tagalog tr:turkish uk:ukrainian ur:urdu
    vi:vietnamese yo:yoruba zh:chinese
"""


def web_sentences(cache: Path) -> Iterator[tuple[str, str]]:
    """Each with its language."""
    cache.mkdir(parents=True, exist_ok=True)
    for code, name in (pair.split(":") for pair in LANGUAGES.split()):
        crate = cache / f"{name}.crate"
        if not crate.exists():
            Path(urlretrieve(CRATE_URL.format(name), crate.with_suffix(".part"))[0]).rename(crate)
        with tarfile.open(crate) as members:
            text = members.extractfile(next(each for each in members if each.name.endswith("/sentences.txt")))
            assert text
            yield from ((line, code) for line in text.read().decode().splitlines())
