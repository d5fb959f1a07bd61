"""The harmless packages that the model learns from, and those that it is only measured on."""

import hashlib
import html
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

TRAINING = {
    "npm": """
        jquery@3.7.1 lodash@4.17.21 three@0.150.1 pdfjs-dist@3.11.174 mathjax@3.2.2 highlight.js@10.7.3 crypto-js@4.2.0
        sql.js@1.8.0 jszip@3.10.1 tinymce@5.10.9 ace-builds@1.4.14 moment@2.30.1 vue@2.7.16 node-gyp@9.4.1 regedit@5.1.3
        core-js@3.38.1 iconv-lite@0.6.3 regenerate-unicode-properties@10.2.0 elliptic@6.5.7 hash-wasm@4.11.0
        prismjs@1.29.0 date-fns@2.30.0 @fortawesome/free-solid-svg-icons@6.5.2 caniuse-lite@1.0.30001660 pako@2.1.0
        entities@4.5.0 prettier@2.8.8 cordova-android@9.1.0 @angular/common@12.2.17 xregexp@5.1.1 js-sha3@0.9.3
        google-protobuf@3.21.4 node-forge@1.3.1 rxjs@6.6.7
    """,
    "pypi": """
        pygments==2.18.0 sympy==1.13.3 chardet==5.2.0 idna==3.10 sphinx==7.4.7 virtualenv==20.26.6 pycryptodome==3.21.0
        unidecode==1.3.8 fonttools==4.54.1 googleapis-common-protos==1.65.0 pytz==2024.2 faker==30.3.0
        pyasn1-modules==0.4.1
    """,
    "debian": """
        ansible wordpress php-tcpdf php-symfony-polyfill-mbstring php-symfony-intl libreoffice-common bash-completion
        libtool git golang-1.19-src initramfs-tools-core libpython3.11-stdlib
    """,
}
HELD_OUT = {
    "npm": """
        d3@7.9.0 echarts@5.5.1 katex@0.16.11 xlsx@0.18.5 react-dom@18.3.1 monaco-editor@0.34.1 codemirror@5.65.18
        tweetnacl@1.0.3 luxon@3.5.0 pm2@5.4.2 node-windows@1.0.0-beta.8 he@1.2.0 protobufjs@7.4.0 typescript@4.9.5
    """,
    "pypi": "django==4.2.16 rich==13.9.2 mpmath==1.3.0 reportlab==4.2.5 cryptography==43.0.1 conda-pack==0.8.0",
    "debian": "phpmyadmin dokuwiki php-phpseclib3 roundcube-core dkms devscripts python3-winrm tomcat10-common",
}

LANGUAGES = {
    **dict.fromkeys([".js", ".mjs", ".cjs"], "javascript"),
    **dict.fromkeys([".ps1", ".psm1"], "powershell"),
    **dict.fromkeys([".sh", ".bash"], "shell"),
    **dict.fromkeys([".bat", ".cmd"], "batch"),
    **dict.fromkeys([".vbs", ".bas", ".xba"], "basic"),
    ".py": "python",
    ".php": "php",
}
MIN_CHARACTERS = 256
MAX_BYTES = 4_000_000
FILES_PER_PACKAGE_AND_LANGUAGE = 250


@dataclass(frozen=True)
class Sample:
    language: str
    text: str
    origin: str
    """A package for ordinary code, or the obfuscator that made the sample."""


def run(command: list[str], folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)


def fetch(registry: str, package: str, cache: Path) -> Path:
    """Unpacks a package without installing it. None of its code runs."""
    folder = cache / registry / package.replace("/", "-")
    if (folder / "done").exists():
        return folder
    folder.mkdir(parents=True, exist_ok=True)
    if registry == "npm":
        run(["npm", "pack", "--silent", package], folder)
        run(["tar", "xzf", next(folder.glob("*.tgz")).name], folder)
    elif registry == "pypi":
        run([sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary", ":all:", package], folder)
        run([sys.executable, "-m", "zipfile", "-e", next(folder.glob("*.whl")).name, "."], folder)
    else:
        run(["apt-get", "download", "-qq", package], folder)
        run(["dpkg", "-x", next(folder.glob("*.deb")).name, "."], folder)
    (folder / "done").touch()
    return folder


def language_of(path: Path) -> str | None:
    if path.suffix or path.is_symlink() or not path.is_file():
        return LANGUAGES.get(path.suffix)
    with path.open("rb") as file:
        is_shell = path.parent.name == "completions" or re.match(rb"#! ?/bin/(ba)?sh", file.read(16))
    return "shell" if is_shell else None


def read_package(folder: Path) -> list[Sample]:
    by_language: dict[str, list[Sample]] = {}
    # Ordering by a digest of the path picks files from all over the package, and the same ones every time.
    for path in sorted(folder.rglob("*"), key=lambda path: hashlib.md5(bytes(path.relative_to(folder))).digest()):
        language = language_of(path)
        if language is None or path.is_symlink() or not path.is_file() or path.stat().st_size > MAX_BYTES:
            continue
        samples = by_language.setdefault(language, [])
        if len(samples) >= FILES_PER_PACKAGE_AND_LANGUAGE:
            continue
        text = path.read_text(errors="replace")
        if path.suffix == ".xba":
            text = html.unescape(re.sub(r"<[^>]*>", "", text))
        if len(text) >= MIN_CHARACTERS:
            samples.append(Sample(language, text, folder.name))
    return [sample for samples in by_language.values() for sample in samples]


def read_packages(packages: dict[str, str], cache: Path) -> list[Sample]:
    folders = [fetch(registry, name, cache) for registry, names in packages.items() for name in names.split()]
    return [sample for folder in folders for sample in read_package(folder)]
