"""The rules that a graph declares: which nodes each selects, and what it demands of them."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterator

from knoten.errors import InvalidInput, suggest
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.node import Node
from knoten.model.snapshot import Snapshot
from knoten.model.violation import Violation
from knoten.rules.checks import RESERVED_IDS
from knoten.rules.demands import DEMANDS
from knoten.rules.demands.base import Demand, Named, one_word, words
from knoten.text.values import Value, as_text

SELECTORS = {
    "id": "Names the rule in its violations.",
    "message": "What a person reads when the rule fires.",
    "when_status": "Only nodes with one of these statuses.",
    "when_type": "Only nodes of one of these types.",
    "unless_edge": "Skip nodes that have a link of this relation.",
}
KEYS = [*SELECTORS, *(kind.key for kind in DEMANDS)]


class Rule:
    """One entry of `rules` in `graph.yaml`. A malformed one raises `InvalidInput`."""

    def __init__(self, settings: dict[str, Value], config: Config, position: int) -> None:
        self._config = config
        self._place = f"rules.{position}"
        self.id = as_text(settings.get("id")).strip()
        self._check_keys(settings)
        self.message = as_text(settings.get("message")).strip() or self.id
        with self._reading("when_status"):
            self.statuses = words(settings.get("when_status"))
        with self._reading("when_type"):
            self.types = words(settings.get("when_type"))
        with self._reading("unless_edge"):
            self.unless = self._relation(settings.get("unless_edge"))
        self.demands: list[Demand] = []
        for kind in DEMANDS:
            if settings.get(kind.key) is not None:
                with self._reading(kind.key):
                    self.demands.append(kind(settings[kind.key], config))

    def selects(self, node: Node) -> bool:
        return (
            node.path is not None
            and (not self.statuses or node.status in self.statuses)
            and (not self.types or node.type in self.types)
            and not (self.unless and node.targets(self.unless))
        )

    def check(self, node: Node, demand: Demand, snapshot: Snapshot) -> Iterator[Violation]:
        if not self.selects(node):
            return
        for unmet in demand.check(node, snapshot):
            is_draft = unmet.placeholder and node.status == self._config.words.status.open
            yield Violation.on(
                node,
                self.id,
                f"{self.message} ({unmet.detail})" if unmet.detail else self.message,
                key=unmet.key,
                demand=demand.key,
                subject=unmet.subject,
                mend=unmet.mend,
                advice=unmet.advice,
                warning=unmet.undecided or is_draft,
            )

    def faults(self) -> Iterator[Violation]:
        """What is wrong with the rule itself: one that enforces nothing gives false comfort."""
        yield from self._unknown_words("when_status", Named("status", self.statuses), "apply")
        yield from self._unknown_words("when_type", Named("type", self.types), "apply")
        for demand in self.demands:
            for named in demand.named():
                yield from self._unknown_words(demand.key, named, "pass")
            for caution in demand.cautions():
                yield self._fault(demand.key, "", caution, warning=True)
        if not self.demands:
            yield self._fault("", "", "This rule demands nothing.", warning=True)

    def _unknown_words(self, key: str, named: Named, verb: str) -> Iterator[Violation]:
        """A fault for each word that the graph lacks. It is a warning if the graph has another."""
        known = self._known_words(named.kind, in_demand=verb == "pass")
        if not known:
            return
        unknown = [word for word in named.words if word not in known]
        hopeless = len(unknown) == len(named.words)
        for word in unknown:
            opening = f"This rule can never {verb}: " if hopeless else ""
            problem = f"`{key}` names the {named.kind} '{word}', which the graph does not have."
            message = f"{opening}{problem} {suggest(word, known)}"
            yield self._fault(key, word, message, warning=not hopeless)

    def _known_words(self, kind: str, *, in_demand: bool) -> Collection[str]:
        """The words of one kind that the graph has. Empty if it allows any."""
        config = self._config
        # A link may lead to a claim made in a commit, which has a vocabulary of its own.
        cites_claims = config.sources and in_demand
        if kind == "relation":
            return config.words.relations
        if kind == "inverse":
            return config.words.written_as
        if kind == "type":
            return () if cites_claims else config.node_types
        if config.statuses and cites_claims:
            return [*config.statuses, *config.words.meaning]
        return config.statuses

    def _fault(self, key: str, subject: str, message: str, *, warning: bool) -> Violation:
        line = self._config.lines.get(self._place)
        return Violation(
            CONFIG_FILE, self.id, message, key, subject, CONFIG_FILE, line, None, warning
        )

    def _check_keys(self, settings: dict[str, Value]) -> None:
        if not self.id:
            raise self._config.error(self._place, "a rule needs an `id`")
        if self.id in RESERVED_IDS:
            message = f"the rule id '{self.id}' is the name of a built-in check"
            raise self._config.error(self._place, message, "Give the rule another id.")
        for key in settings:
            if key not in KEYS:
                message = f"the rule '{self.id}' has the unknown key '{key}'"
                raise self._config.error(self._place, message, suggest(key, KEYS))

    def _relation(self, setting: Value) -> str | None:
        if setting is None:
            return None
        rel, relations = one_word(setting), self._config.words.relations
        if rel not in relations:
            raise InvalidInput(f"names the unknown relation '{rel}'", hint=suggest(rel, relations))
        return rel

    @contextlib.contextmanager
    def _reading(self, key: str) -> Iterator[None]:
        """Add the rule, the key and the line to an error in one setting."""
        try:
            yield
        except InvalidInput as error:
            message = f"in the rule '{self.id}', `{key}` {error.message}"
            raise self._config.error(self._place, message, error.hint) from None


def declared_rules(snapshot: Snapshot) -> list[Rule]:
    """The graph's rules. Raises if `graph.yaml` is at fault, as nothing can then be judged."""
    for file in snapshot.unreadable:
        if file.path == CONFIG_FILE:
            raise file.error()
    config = snapshot.config
    return [Rule(settings, config, position) for position, settings in enumerate(config.rules)]
