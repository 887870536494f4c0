"""A snapshot as a pattern sees it. It is loaded bit by bit, or whole once that is cheaper."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from knoten.analysis.doubt import challengers, in_question, retracted
from knoten.errors import InvalidInput, nearest, suggest
from knoten.model.node import Link, Node
from knoten.model.snapshot import Filter, Snapshot
from knoten.text.values import Value, leaves, lookup

Loaded = TypeVar("Loaded")
Path = tuple[Link, ...]
"""What a link's variable stands for."""

_MOST_SINGLE_LOADS = 200
_HEAD_FIELDS = {
    "type": "type",
    "status": "status",
    "title": "title",
    "name": "title",
    "tags": "tags",
}


class _Lazy(Generic[Loaded]):
    """Values by node id. They are loaded one by one, and all at once when many are asked for."""

    def __init__(self, load: Callable[[list[str] | None], Mapping[str, Loaded]]) -> None:
        """`load` takes some ids, or None for all."""
        self._load = load
        self._known: dict[str, Loaded | None] = {}
        self._has_all = False

    def get(self, node_id: str) -> Loaded | None:
        if not self._has_all and node_id not in self._known:
            self._has_all = len(self._known) >= _MOST_SINGLE_LOADS
            self._known |= {node_id: None, **self._load(None if self._has_all else [node_id])}
        return self._known.get(node_id)


class GraphView:
    """The nodes, links and fields that a pattern is matched against."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.config = snapshot.config
        self._heads = _Lazy(lambda ids: {head.id: head for head in snapshot.heads(Filter(ids))})
        self._nodes = _Lazy(lambda ids: {node.id: node for node in snapshot.nodes(Filter(ids))})
        self._present = _Lazy(lambda ids: dict.fromkeys(snapshot.ids(Filter(ids)), True))
        self._outward = _Lazy(lambda ids: _by_end(snapshot.links(sources=ids), "source"))
        self._inward = _Lazy(lambda ids: _by_end(snapshot.links(targets=ids), "to"))
        self._node_lacking: dict[tuple[str, ...], Node | None] = {}
        """For each field that was read, a node without it, or None once any node had it."""
        self._label_warnings: list[str] = []

    def warnings(self) -> Iterator[str]:
        """The labels and fields that were asked for and never found, which are often typos."""
        yield from self._label_warnings
        for path, node in self._node_lacking.items():
            if node:
                yield _missing_field_warning(".".join(path), node)

    def has(self, node_id: str) -> bool:
        return bool(self._present.get(node_id))

    def node(self, node_id: str) -> Node:
        node = self._nodes.get(node_id)
        assert node
        return node

    def links(self, node_id: str, *, outward: bool) -> Sequence[Link]:
        return (self._outward if outward else self._inward).get(node_id) or ()

    def everything(self) -> list[str]:
        """The ids of all nodes."""
        return self.snapshot.ids()

    def with_id(self, text: str) -> list[str]:
        """The nodes that `id = text` may mean."""
        return sorted(filter(self.has, {text, *self.snapshot.namesakes(text)}))

    def labelled(self, label: str) -> list[str]:
        """The nodes with a label: a type, a pack's word for several types, or an `entity_type`."""
        snapshot, kinds = self.snapshot, self.config.kinds.values()
        types = {*self.config.node_types, *self.config.kinds}
        if label in types or snapshot.heads(Filter(types=[label]), limit=1):
            return snapshot.ids(Filter(types=[label]))
        types |= {head.type for head in snapshot.heads()}
        meant = self._types_meant(label, types)
        if meant:
            return snapshot.ids(Filter(types=meant))
        if any(label.lower() in kind.entity_types for kind in kinds):
            return self._with_entity_type(label)
        legal = sorted({*types, *(kind.substrate for kind in kinds)} - {""})
        raise InvalidInput(f"there is no type '{label}'", hint=suggest(label, legal))

    def relation(self, word: str) -> str:
        """The relation that a word names, in any case."""
        known = self.config.words.relations
        for rel in known:
            if rel.casefold() == word.casefold():
                return rel
        if written := self.config.words.written_as.get(word):
            raise InvalidInput(
                f"{word} is an inverse", hint=f"Write `{written}`, and turn the arrow."
            )
        guess = word
        if ":" not in word:
            by_short_name = {rel.rpartition(":")[2]: rel for rel in known}
            guess = by_short_name.get(nearest(word, by_short_name) or "", word)
        raise InvalidInput(f"there is no relation '{word}'", hint=suggest(guess, known))

    def of_node(self, path: tuple[str, ...]) -> Callable[[str], Value]:
        """How to get a field of a node: a derived fact, its frontmatter, or else its properties."""
        if path in ((), ("id",)):
            return lambda node_id: node_id
        if len(path) > 1:
            return self._frontmatter_reader(path)
        (name,) = path
        if name in _HEAD_FIELDS:
            return lambda node_id: getattr(self._heads.get(node_id), _HEAD_FIELDS[name]) or None
        if read_content := self._content_reader(name) or self._entity_reader(name):
            return lambda node_id: read_content(self.node(node_id))
        return self._analysis_reader(name) or self._frontmatter_reader(path)

    def of_links(self, path: tuple[str, ...]) -> Callable[[Path], Value]:
        """How to get a field of a link.

        A path of several links has the sum of their weights, and a list for any other field.
        """

        def of_link(link: Link) -> Value:
            own: dict[str, Value] = {"source": link.source, "relation": link.rel, "target": link.to}
            if not path:
                return own
            return own[path[0]] if path[0] in own else lookup(self.written(link), path)

        if path == ("depth",):
            return len
        if path == ("weight",):
            return lambda links: sum(map(self.weight, links))
        return lambda links: of_link(links[0]) if len(links) == 1 else list(map(of_link, links))

    def written(self, link: Link) -> dict[str, Any]:
        """A link as its node's frontmatter has it, with all its keys."""
        node = self.node(link.source)
        raw: Any = node.listed("links")[node.links.index(link)]
        return dict(raw)

    def weight(self, link: Link) -> float:
        weight = self.written(link).get("weight")
        return float(weight) if isinstance(weight, int | float) else 1.0

    def _types_meant(self, label: str, types: set[str]) -> list[str]:
        """The types that a pack calls `label`, or else those that differ from it only in case."""
        kinds = self.config.kinds.values()
        of_packs = [kind.type for kind in kinds if label.lower() in (kind.substrate, kind.name)]
        return of_packs or [word for word in types if word.casefold() == label.casefold()]

    def _with_entity_type(self, label: str) -> list[str]:
        subtype = label.lower()
        values = self.snapshot.field_values("entity_type")
        ids = sorted(node_id for node_id, value in values if value == subtype)
        if not ids:
            kinds = self.config.kinds.values()
            types = " or ".join(kind.type for kind in kinds if subtype in kind.entity_types)
            self._label_warnings.append(f"no {types} has the entity_type '{label}'")
        return ids

    def _frontmatter_reader(self, path: tuple[str, ...]) -> Callable[[str], Value]:
        def read(node_id: str) -> Value:
            node = self.node(node_id)
            value = lookup(node.fields, path)
            if value is None:
                value = lookup(node.fields, ("properties", *path))
            if value is not None:
                self._node_lacking[path] = None
            elif path not in self._node_lacking:
                self._node_lacking[path] = node
            return value

        return read

    def _analysis_reader(self, name: str) -> Callable[[str], Value] | None:
        """How to get a fact that follows from the whole graph, if `name` is one."""
        from knoten.analysis.effective import limits_of
        from knoten.analysis.unblocked import unblocked

        flags: dict[str, Callable[[Snapshot], Iterable[str]]] = {
            "in_question": in_question,
            "retracted": retracted,
            "challenged": challengers,
            "unblocked": unblocked,
        }
        if name in flags:
            return set(flags[name](self.snapshot)).__contains__
        if name != "effective_status":
            return None
        limits = limits_of(self.snapshot)
        own_status = self.of_node(("status",))

        def effective_status(node_id: str) -> Value:
            if node_id in limits:
                return limits[node_id][0] or None
            return own_status(node_id)

        return effective_status

    def _content_reader(self, name: str) -> Callable[[Node], Value] | None:
        """How to get a node's path or a part of its body, if `name` is one."""
        headings = self.config.words.heading
        readers: dict[str, Callable[[Node], Value]] = {
            "body": lambda node: node.body,
            "path": lambda node: node.path,
            "why_it_died": lambda node: node.says(headings.death),
            "what_would_reopen_this": lambda node: node.says(headings.reopen),
        }
        return readers.get(name)

    def _entity_reader(self, name: str) -> Callable[[Node], Value] | None:
        """How to get a field that only a graph with a pack's kinds has, if `name` is one."""
        kinds = self.config.kinds
        if not kinds:
            return None
        from knoten.model.entity_text import NameAndText
        from knoten.model.identity import uuid_of

        readers: dict[str, Callable[[Node], Value]] = {
            "uuid": uuid_of,
            "kind": lambda node: kinds[node.type].name if node.type in kinds else node.type,
            "description": lambda node: NameAndText.of(node).text or None,
            "content": lambda node: NameAndText.of(node).text,
        }
        return readers.get(name)


def _missing_field_warning(name: str, example: Node) -> str:
    known = [".".join(map(str, steps)) for steps, _ in leaves(example.fields)]
    nested = (field for field in known if field.endswith(f".{name}"))
    guess = next(nested, None) or nearest(name, known)
    advice = f"; did you mean '{guess}'?" if guess else ""
    return f"no node that was looked at has '{name}'{advice}"


def _by_end(links: list[Link], end: str) -> dict[str, list[Link]]:
    """The links, each once, grouped by their `source` or their `to`."""
    end_of = operator.attrgetter(end)
    grouped = defaultdict(list)
    for link in dict.fromkeys(links):
        grouped[end_of(link)].append(link)
    return grouped
