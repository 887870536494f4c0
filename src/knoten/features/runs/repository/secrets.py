"""Recognising secrets, so that the record of a run can be pushed without them."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote

SHORTEST_SECRET = 12

# TOKENIZER, MONKEY and PATH name no secret, and GIT_CONFIG_KEY_0 holds a setting's name.
_SECRET_NAME = re.compile(
    r"SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL"
    r"|(TOKEN|(?<!MON)(?<!DON)(?<!HOT)(?<!^GIT_CONFIG_)KEY|(?<![A-Z])(PASS|PWD|PAT))S?(?![A-Z])"
)
_SECRET_FILE = re.compile(
    r"""(^|/)(
        \.env(rc|[-_.][^/]*)? | [^/]+\.env(\.(bak|backup|dev|local|old|orig|prod)[^/]*)?
      | ([._]netrc | \.(pypirc|npmrc|pgpass|htpasswd|git-credentials|s3cfg|boto))(\.\w+)?
      | id_(rsa|dsa|ecdsa|ed25519)[^/]*(?<!\.pub)
      | \.?(credentials|secrets?)
      | ([^/]*[-_.])?(credentials?|secrets?)([-_.][^/]*)?\.(json|ya?ml|toml|ini|cfg)(\.\w+)?
      | (kaggle|token|service[-_]?account[^/]*)\.json
      | [^/]+\.(key|p12|pfx|ppk|jks|keystore)
      | \.(ssh|aws|secrets)/.+ | \.docker/config\.json | \.kube/config | huggingface/token
    )~?$""",
    re.VERBOSE | re.IGNORECASE,
)
# A line end or the key's body must follow, since code may mention the header alone.
_KEY_HEADER = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
_PRIVATE_KEY = rf"{_KEY_HEADER}(\r?\n|\\[rn]| ?[A-Za-z0-9+/]{{16}})|PuTTY-User-Key-File-\d: "
_PRINTED_KEY = r"(?s)(?:{0}.*?(?:{1}|\Z)|\A(?:(?!{0}).)*?{1})".format(
    _KEY_HEADER, _KEY_HEADER.replace("BEGIN", "END")
)


def is_secret_file(path: str) -> bool:
    """Whether a file's name says that it holds credentials."""
    return bool(_SECRET_FILE.search(path))


def holds_mask(text: str) -> bool:
    """Whether a text has a `$NAME` that may stand for a secret, be that variable set or not."""
    for word in re.findall(r"\$([\w.-]{1,100})", text):
        # Nothing marks where the name ends and the text goes on.
        if any(_SECRET_NAME.search(word[:end].upper()) for end in range(1, len(word) + 1)):
            return True
    return False


def holds_private_key(text: str) -> bool:
    return bool(re.search(_PRIVATE_KEY, text))


def without_private_keys(text: str) -> str:
    """Output with each private key replaced, even one whose start or end is cut off."""
    return re.sub(_PRINTED_KEY, "[a private key]", text)


class Secrets:
    """The values of variables that are named like a secret. Each is masked as `$NAME`."""

    def __init__(self, variables: Iterable[tuple[str, str]]) -> None:
        self._names: dict[str, str] = {}
        for name, value in variables:
            if _is_secret(name, value.strip()):
                for spelling in _spellings(value.strip()):
                    self._names.setdefault(spelling, name)

    def allow(self, words: Iterable[str]) -> None:
        """Treats these as no secrets, whichever variable holds them."""
        for word in words:
            self._names.pop(word, None)

    @property
    def _pattern(self) -> re.Pattern[str]:
        """Matches any secret. It tries the longest first, since one may hold another."""
        return re.compile("|".join(map(re.escape, sorted(self._names, key=len, reverse=True))))

    def names_in(self, text: str) -> list[str]:
        """The variables whose values occur in a text."""
        return sorted({name for spelling, name in self._names.items() if spelling in text})

    def mask(self, text: str) -> str:
        if not self.names_in(text):
            return text
        return self._pattern.sub(lambda found: f"${self._names[found[0]]}", text)

    def mask_pattern(self, pattern: str) -> str:
        """A regular expression that matches the masked output where this one held a secret."""
        if not self.names_in(pattern):
            return pattern
        return self._pattern.sub(lambda found: re.escape(self.mask(found[0])), pattern)

    def mask_all(self, value: Any) -> Any:
        """A copy of nested lists and mappings, with every text in it masked."""
        if isinstance(value, str):
            return self.mask(value)
        if isinstance(value, Mapping):
            return {self.mask_all(key): self.mask_all(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.mask_all(item) for item in value]
        return value

    def mask_start(self, text: str) -> tuple[str, str]:
        """Masks a piece of a stream. Also gives its end, unmasked, if a secret may begin there."""
        cut = min((_start_of_prefix(text, secret) for secret in self._names), default=len(text))
        if self.names_in(text):
            for found in self._pattern.finditer(text):
                if found.start() < cut < found.end():
                    cut = found.start()
        return self.mask(text[:cut]), text[cut:]

    def mask_command(self, line: str) -> str:
        """A line for the shell that means the same wherever the variables are set."""
        if not self.names_in(line):
            return line

        def reference(found: re.Match[str]) -> str:
            variable = f'"${self._names[found[0]]}"'
            open_quote = _open_quote(line[: found.start()])
            return f"{open_quote}{variable}{open_quote}"

        return self._pattern.sub(reference, line)


def _is_secret(name: str, value: str) -> bool:
    if len(value) < SHORTEST_SECRET or not _SECRET_NAME.search(name.upper()):
        return False
    is_number = re.fullmatch(r"[-+]?[\d_]*\.?\d+([eE][-+]?\d{1,3})?", value)
    return not is_number and not _is_path(value)


def _is_path(value: str) -> bool:
    if os.path.lexists(value):
        return True
    if value.startswith("/") and _looks_random(value):  # one in 64 keys in base64 starts so
        return False
    if re.match(r"/|~/|\.\.?[/\\]|[A-Za-z]:[/\\]", value):
        return True
    return bool(re.fullmatch(r"[\w.-]+(/[\w.-]+)+\.[a-z][a-z0-9]{1,4}", value))


def _looks_random(value: str) -> bool:
    """Whether a value is base64, with more capitals inside its words than a path would have."""
    inner_capitals = sum(c.isupper() for part in PurePosixPath(value).parts for c in part[1:])
    return bool(re.fullmatch(r"[A-Za-z0-9+/]+=*", value)) and inner_capitals >= len(value) / 8


def _spellings(value: str) -> set[str]:
    """A value as it is, and as JSON, Python, a URL and a quoted shell word spell it."""
    spellings = {value, json.dumps(value)[1:-1], repr(value)[1:-1]}
    spellings.add(quote(value, safe="", errors="surrogateescape"))
    spellings.add(shlex.quote(f" {value}")[2:-1])
    # A diff or a logger puts something before each line.
    lines = (line.strip() for line in value.splitlines())
    return spellings | {line for line in lines if len(line) >= SHORTEST_SECRET and " " not in line}


def _start_of_prefix(text: str, secret: str) -> int:
    """Where the longest end of `text` starts that is an unfinished `secret`, else its length."""
    start = text.find(secret[0], max(0, len(text) - len(secret) + 1))
    while start >= 0 and not secret.startswith(text[start:]):
        start = text.find(secret[0], start + 1)
    return len(text) if start < 0 else start


def _open_quote(line: str) -> str:
    """The quotation mark that the start of a shell line leaves open, if any."""
    closed = re.match(r"""(?s)(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^'"\\])*""", line)
    assert closed
    return line[closed.end() :][:1].strip("\\")
