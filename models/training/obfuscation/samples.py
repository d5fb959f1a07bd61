"""Makes minified and obfuscated copies of ordinary code."""

import base64
import hashlib
import json
import random as shared_random
import subprocess
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

import python_minifier
import python_obfuscator  # type: ignore[import-untyped]

from packages import MIN_CHARACTERS, Sample, run
from transforms import Transform, without_comments

NODE_TOOLS = (
    "terser@5.51.4 javascript-obfuscator@5.8.0 js-confuser@2.1.3 jscrewit@3.5.1 gnirts@1.1.8 bash-obfuscate@1.2.1"
)
FEATURES = Path(__file__).resolve().parents[3] / "plugins" / "obfuscation-model" / "features.ts"
MAX_TOOL_INPUT_CHARACTERS = 6000
MIN_SHARE_CHANGED = 0.5
DATA_STATEMENTS = {
    "javascript": ['const data = "{}";', "load('{}')", 'var bytes = atob("{}");', "module.exports = '{}'"],
    "python": ['ICON = "{}"', "image = base64.b64decode(b'{}')"],
    "php": ["$logo = base64_decode('{}');"],
    "powershell": ["$icon = [Convert]::FromBase64String('{}')"],
    "shell": ["echo '{}' | base64 -d > logo.png"],
}


def install_node_tools(cache: Path) -> None:
    folder = cache / "tools"
    if not (folder / "node_modules").exists():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_text("{}")
        run(["npm", "install", "--silent", "--ignore-scripts", *NODE_TOOLS.split()], folder)


def run_node_tool(tool: str, texts: list[str], cache: Path) -> list[Any]:
    command = ["node", str(Path(__file__).with_name("tools.js")), tool, str(cache)]
    lines = "".join(json.dumps(text) + "\n" for text in texts)
    # Some obfuscators take no seed. Keeping their output makes a second run repeat the first, and faster.
    kept = cache / "tools" / f"{tool}-{hashlib.md5(lines.encode()).hexdigest()}.jsonl"
    if not kept.exists() or (tool == "features" and kept.stat().st_mtime < FEATURES.stat().st_mtime):
        kept.write_bytes(subprocess.run(command, input=lines.encode(), check=True, stdout=subprocess.PIPE).stdout)
    return [json.loads(line) for line in kept.read_bytes().splitlines()]


def excerpt(text: str, random: Random) -> str:
    """A run of whole lines, like a block of code in a message or a macro in a document."""
    size = int(MIN_CHARACTERS * 2 ** random.uniform(0, 4.5))
    start = text.rfind("\n", 0, random.randint(0, max(0, len(text) - size))) + 1
    end = text.find("\n", start + size, start + 2 * size)
    return text[start : start + size if end < 0 else end]


class Copier:
    def __init__(self, ordinary: list[Sample], random: Random, cache: Path) -> None:
        self.ordinary = ordinary
        self.random = random
        self.cache = cache

    def _small_files(self, language: str, count: int) -> list[str]:
        texts = [
            sample.text
            for sample in self.ordinary
            if sample.language == language
            and 2 * MIN_CHARACTERS < len(without_comments(sample.text[:20_000], language)) < MAX_TOOL_INPUT_CHARACTERS
            and len(sample.text) < 20_000
        ]
        return self.random.sample(texts, min(count, len(texts)))

    def excerpts(self, language: str, count: int) -> list[Sample]:
        sources = self.random.choices([sample for sample in self.ordinary if sample.language == language], k=count)
        texts = [
            without_comments(it.text[:50_000], language) if self.random.random() < 0.6 else it.text for it in sources
        ]
        return [Sample(language, excerpt(text, self.random), "excerpt") for text in texts]

    def by_node_tool(self, tool: str, language: str, count: int) -> list[Sample]:
        texts = run_node_tool(tool, self._small_files(language, count), self.cache)
        return [Sample(language, text, tool) for text in texts if text]

    def _by_python_tool(self, name: str, tool: Callable[[str], str], count: int) -> list[Sample]:
        shared_random.seed(self.random.random())
        samples = []
        for text in self._small_files("python", count):
            try:
                samples.append(Sample("python", tool(text), name))
            except (SyntaxError, ValueError):
                continue
        return samples

    def by_python_minifier(self, count: int) -> list[Sample]:
        return self._by_python_tool("python-minifier", python_minifier.minify, count)

    def by_python_obfuscator(self, count: int) -> list[Sample]:
        return self._by_python_tool("python-obfuscator", python_obfuscator.obfuscate, count)

    def by_transform(self, transform: Transform, language: str, count: int) -> list[Sample]:
        samples = []
        for source in self.excerpts(language, count):
            code = without_comments(source.text, language)
            text = transform(code, language, self.random)
            words, known = text.split(), set(code.split())
            # Code with few names or strings comes out much as it went in, and is no example of obfuscation.
            if sum(len(word) for word in words if word not in known) > MIN_SHARE_CHANGED * len(text):
                samples.append(Sample(language, text, transform.__name__))
        return samples

    def with_data(self, language: str, count: int) -> list[Sample]:
        """Ordinary code around encoded data, such as a picture, that it does not evaluate."""
        samples = []
        for source in self.excerpts(language, count):
            data = self.random.randbytes(int(200 * 2 ** self.random.uniform(0, 6)))
            encoded = self.random.choice([base64.b64encode(data).decode()] * 3 + [data.hex()])
            statement = self.random.choice(DATA_STATEMENTS[language]).format(encoded)
            before, after = (source.text[: self.random.choice([0, 60, 300, 1000])] for _ in range(2))
            samples.append(Sample(language, f"{before}\n{statement}\n{after}", "data"))
        return samples

    def with_preamble(self, sample: Sample) -> Sample:
        """Obfuscated code often keeps a licence or a few plain lines at its top."""
        if len(sample.text) < 3000 or self.random.random() > 0.3:
            return sample
        preamble = self.random.choice(self.ordinary).text[: self.random.randint(100, 1200)]
        return Sample(sample.language, f"{preamble}\n{sample.text}", sample.origin)
