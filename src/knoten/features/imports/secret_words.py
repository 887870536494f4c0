"""Tokens and passwords in imported text, known by their shape or by the name before them."""

import re

from knoten.features.runs.repository.secrets import without_private_keys

_MASKS = [
    (re.compile(pattern), mask)
    for pattern, mask in (
        (r"\b(hf_|gh[pousr]_|github_pat_|sk-|xox[abp]-|AKIA)(?=[\w-]*[A-Z])[\w-]{16,}", "SECRET"),
        (
            r"(?i)((?:password|secret|(?:api|access|secret)[-_]?key|(?:api|access|auth|hf|hub)"
            r"[-_]?token)['\"]?(?:=|: ?)['\"]?|--(?:password|api[-_]key|token)[ =])[^\s'\",}]+",
            r"\1SECRET",
        ),
    )
]


def without_secrets(text: str) -> str:
    """A text with SECRET for each."""
    text = without_private_keys(text)
    for pattern, mask in _MASKS:
        text = pattern.sub(mask, text)
    return text


def holds_secret(text: str) -> bool:
    return without_secrets(text) != text


def caution(places: str) -> str:
    return f"{places} may hold a token or a password. Take it out of the node before you sync."
