"""One policy: which nodes it is about, what it asks of them, and what follows if they fail."""

from __future__ import annotations

import re
from collections.abc import Collection

from knoten.errors import InvalidInput, suggest
from knoten.model.config import Config
from knoten.model.node import Node
from knoten.model.partitions import EVERY
from knoten.rules.demands import DEMANDS
from knoten.rules.demands.base import words
from knoten.rules.demands.results import RequireExpr
from knoten.rules.rule import Rule
from knoten.text.expression import on_one_line
from knoten.text.values import Value, as_text, is_number, key_path, lookup, same

DENY, WARN, REQUIRE_APPROVAL = EFFECTS = ("deny", "warn", "require-approval")
CLASSES = {DENY: "hard", WARN: "soft", REQUIRE_APPROVAL: "escalation"}
POINTS = {
    "hard": ("PAG", "ATM", "tool_layer", "policy_layer"),
    "soft": ("ATM", "PAA"),
    "escalation": ("PAG", "PAA"),
}
"""Where each class may be checked: before, during or after the action, or in a layer."""
LAYERS = ("orchestration", "tool", "policy")
"""Weakest first."""

AUTHORITY, UNSEALED, RULES, SHAPES, CHARTER, JOIN = OWN_CHECKS = (
    "authority",
    "unsealed",
    "rules",
    "shapes",
    "charter",
    "join",
)
TARGET = r"[$?]target(?!\w)"
"""A claim without this is surely at fault. Whether it is a variable there, the parser says."""

_OF_RULES = ("id", "message", "when_status", "unless_edge", *(kind.key for kind in DEMANDS))
KEYS = (
    "targets",
    "effect",
    "claim",
    "probe",
    "window",
    "approvers",
    "point",
    "layer",
    "skip_ended",
    "when_changed",
    *_OF_RULES,
)
_LONGEST_WINDOW = 10**9


class Policy:
    """One entry of `policies` in the charter. Making one raises if it is malformed."""

    def __init__(self, settings: dict[str, Value], place: str) -> None:
        self.settings = settings
        self.place = place
        self.id = as_text(settings.get("id")).strip()
        if not self.id or self.id in OWN_CHECKS:
            raise InvalidInput(f"a policy needs an `id`, and none of: {', '.join(OWN_CHECKS)}")
        unknown = [key for key in settings if key not in KEYS]
        if unknown:
            raise self._error(f"has the unknown key '{unknown[0]}'", suggest(unknown[0], KEYS))
        self.targets = words(settings.get("targets"))
        if not self.targets:
            raise self._error("needs `targets`, the type of the nodes that it is about")
        self.effect = self._choice("effect", EFFECTS) or DENY
        self.claim, self.probe = self._query("claim"), self._query("probe")
        if not self.claim and not any(settings.get(kind.key) is not None for kind in DEMANDS):
            raise self._error("demands nothing", "Give it a `claim`, or a key of ordinary rules.")
        self.message = as_text(settings.get("message")).strip() or "The policy is not met."
        self.approvers = words(settings.get("approvers"))
        self.window = self._window()
        self.skips_ended = settings.get("skip_ended", False)
        if not isinstance(self.skips_ended, bool):
            raise self._error("takes true or false for `skip_ended`")
        self.watched = self._watched()
        self.point = self._choice("point", POINTS[CLASSES[self.effect]])
        self.layer = self._choice("layer", LAYERS)

    @property
    def text(self) -> str:
        """Its claim and its other demands, as one text."""
        demands = {
            kind.key: self.settings[kind.key] for kind in DEMANDS if kind.key in self.settings
        }
        parts = [self.claim] if self.claim else []
        if demands:
            parts.append(as_text(demands))
        return "\n".join(parts)

    def applies_to(self, types: Collection[str]) -> bool:
        return any(word == EVERY or word in types for word in self.targets)

    def sees_change(self, old: Node, new: Node) -> bool:
        """Whether two versions of a node differ in something that `when_changed` names."""
        return any(not same(_part(old, key), _part(new, key)) for key in self.watched)

    def rule(self, config: Config, *, former: bool = False) -> Rule:
        """Its selectors and demands. With `former` they are read as the first release did."""
        own = {key: value for key, value in self.settings.items() if key in _OF_RULES}
        expression = own.get(RequireExpr.key)
        if not former and isinstance(expression, str):
            own[RequireExpr.key] = on_one_line(expression)
        try:
            return Rule(own | {"message": self.message}, config, 0)
        except InvalidInput as error:
            raise InvalidInput(
                error.message.replace("rule", "policy", 1), hint=error.hint
            ) from None

    def check_against(self, config: Config, *, former: bool = False) -> None:
        """Raises if the policy can never apply in this graph, or never pass."""
        known = declared_types(config)
        unknown = [word for word in self.targets if word not in (EVERY, *known)]
        if known and unknown:
            word = unknown[0]
            raise self._error(f"targets the unknown type '{word}'", suggest(word, known))
        for fault in self.rule(config, former=former).faults():
            if not fault.warning:
                raise self._error(f"is at fault. {fault.message}")

    def _choice(self, key: str, legal: tuple[str, ...]) -> str | None:
        word = as_text(self.settings.get(key))
        if word and word not in legal:
            raise self._error(f"cannot have the {key} '{word}'", suggest(word, legal))
        return word or None

    def _query(self, key: str) -> str | None:
        text = self.settings.get(key)
        if text is None:
            return None
        if not isinstance(text, str) or (key == "claim" and not re.search(TARGET, text)):
            raise self._error(f"needs as its `{key}` a SPARQL ASK about $target")
        return text

    def _watched(self) -> list[str]:
        """The keys that `when_changed` names. None at all means that every write is judged."""
        if "when_changed" not in self.settings:
            return []
        setting = self.settings["when_changed"]
        keys = setting if isinstance(setting, list) else [setting]
        if not keys or not all(isinstance(key, str) and key.strip() for key in keys):
            raise self._error("needs for `when_changed` a field or a list of them, such as status")
        return words(setting)

    def _window(self) -> float:
        window = self.settings.get("window")
        if self.effect != REQUIRE_APPROVAL:
            if window is not None or self.approvers:
                raise self._error(f"takes a `window` and `approvers` only with {REQUIRE_APPROVAL}")
            return 0
        if not is_number(window) or not 0 <= window <= _LONGEST_WINDOW:
            raise self._error("needs a `window`: the seconds for which a request stays open")
        return window

    def _error(self, problem: str, hint: str | None = None) -> InvalidInput:
        return InvalidInput(f"the policy '{self.id}' {problem}", hint=hint)


def _part(node: Node, key: str) -> Value:
    """A node's title, its body, or a field, which may be nested as in `results.loss`."""
    texts = {"title": node.title, "body": node.body.strip()}
    return texts[key] if key in texts else lookup(node.fields, key_path(node.fields, key))


def types_of(node: Node | None, config: Config) -> set[str]:
    """The words by which a policy's `targets` can select this node."""
    if node is None:
        return set()
    kind = config.kinds.get(node.type)
    if kind is None:
        return {node.type}
    return {node.type, kind.substrate, as_text(node.fields.get("entity_type"))}


def declared_types(config: Config) -> list[str]:
    """The words that `targets` may hold. Empty if the graph allows any type."""
    wider = (
        word for kind in config.kinds.values() for word in (kind.substrate, *kind.entity_types)
    )
    return list(dict.fromkeys([*config.node_types, *wider])) if config.node_types else []
