"""Takes hosts, addresses, users and secrets out of a trial, since a graph is pushed and shared."""

from __future__ import annotations

import functools
import re
from collections.abc import Mapping

from knoten.features.imports.secret_words import without_secrets
from knoten.features.imports.trackers.study import Trial
from knoten.features.runs.repository.secrets import Secrets
from knoten.text.values import Value

# How a name ends, once its words are joined by `_`.
_PRIVATE_NAME = re.compile(
    r"""(^|_)(
        host | host_?name | node_?name | node_?list | ip | addr | address | e_?mail
      | user | user_?name | owner | author | created_by | login | wandb_entity
      | password | passwd | passphrase | secret | credentials? | authorization
      | (api|access|secret|private)_?key(_id)? | (api|access|auth|hf|hub)_?token
    )$""",
    re.VERBOSE,
)
_PASSWORD_NAME = re.compile(r"(?i)passw(or)?d$")
_RANDOM_WORD = re.compile(r"(?=.*\d)[\w+/=.-]{16,}")
_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        # A URL's credentials, its host unless that is a bucket, and its query, which may be signed.
        (r"(?<=://)[^\s/'\"]*@", ""),
        (r"(?<!s3)(?<!s3a)(?<!gs)(?<!hf)://[^\s/'\",]+", "://HOST"),
        (r"(://[^\s?'\"]{0,2000})\?[^\s'\"]+", r"\1"),
        (r"(?<![\w.+-])[\w.+-]+@[A-Za-z][\w-]*(\.[\w-]+)*\.[A-Za-z]{2,}\b", "ADDRESS"),
        (r"(?<![\w.])[1-9]\d{1,2}(\.\d{1,3}){3}(?!\.?\w)", "ADDRESS"),
        (r"(?<![\w.-])(/[\w.-]+){0,3}/(home\d?|Users|users)/[^\s/'\",]+", "~"),
        (r"(?i)\b[a-z]:[\\/]+Users[\\/]+([^\\/'\"\n]+(?=[\\/])|[^\s\\/'\"]+)", "~"),
    )
]


def make_public(trial: Trial) -> None:
    """Drops the fields of a trial that are private by name, and masks what is so in the rest."""
    trial.title = masked(trial.title)
    trial.params = public(trial.params)
    trial.unmarked = public(trial.unmarked)
    trial.others = public(trial.others)


def public(fields: Mapping[str, Value]) -> dict[str, Value]:
    return {name: _public(value) for name, value in fields.items() if not _is_private(name, value)}


@functools.lru_cache(maxsize=1024)  # most values are the same in every trial
def masked(text: str) -> str:
    """A text with a word such as HOST or SECRET for each private part, and `~` for a home."""
    text = without_secrets(text)
    for pattern, mask in _MASKS:
        text = pattern.sub(mask, text)
    return text


def _public(value: Value) -> Value:
    if isinstance(value, dict):
        return public(value)
    if isinstance(value, list):
        return [_public(item) for item in value]
    return masked(value) if isinstance(value, str) else value


def _is_private(name: str, value: Value) -> bool:
    """Whether a field names a machine or a person, or is a secret. `items_per_user: 5` is not."""
    if not isinstance(value, str):
        return bool(_PASSWORD_NAME.search(name))
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", "_", name).lower()
    if _PRIVATE_NAME.search(words):
        return True
    return bool(_RANDOM_WORD.fullmatch(value) and Secrets([(words, value)]).names_in(value))
