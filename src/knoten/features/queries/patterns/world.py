"""A snapshot as a pattern sees it. It is loaded bit by bit, or whole once that is cheaper."""

from __future__ import annotations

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

_ONE_BY_ONE = 200
_OF_HEADS = {"type": "type", "status": "status", "title": "title", "name": "title", "tags": "tags"}


class _Lazy(Generic[Loaded]):
    def __init__(self, load: Callable[[list[str] | None], Mapping[str, Loaded]]) -> None:
        """`load` takes some ids, or None for all."""
        self._load = load
        self._known: dict[str, Loaded | None] = {}
        self._whole = False

    def get(self, key: str) -> Loaded | None:
        if not self._whole and key not in self._known:
            self._whole = len(self._known) >= _ONE_BY_ONE
            self._known |= {key: None, **self._load(None if self._whole else [key])}
        return self._known.get(key)


class World:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.config = snapshot.config
        self._heads = _Lazy(lambda ids: {head.id: head for head in snapshot.heads(Filter(ids))})
        self._nodes = _Lazy(lambda ids: {node.id: node for node in snapshot.nodes(Filter(ids))})
        self._present = _Lazy(lambda ids: dict.fromkeys(snapshot.ids(Filter(ids)), True))
        self._outward = _Lazy(lambda ids: _by_end(snapshot.links(sources=ids), 0))
        self._inward = _Lazy(lambda ids: _by_end(snapshot.links(targets=ids), 2))
        self._unmet_fields: dict[tuple[str, ...], Node | None] = {}
        """For each field that was read, a node without it, or None once any node had it."""
        self._unmet_labels: list[str] = []

    def remarks(self) -> Iterator[str]:
        """What was asked for and never met, which is more often a slip than an answer."""
        yield from self._unmet_labels
        for path, node in self._unmet_fields.items():
            if node:
                name = ".".join(path)
                known = [".".join(map(str, steps)) for steps, _ in leaves(node.fields)]
                whole = (each for each in known if each.endswith(f".{name}"))
                guess = next(whole, None) or nearest(name, known)
                advice = f"; did you mean '{guess}'?" if guess else ""
                yield f"no node that was looked at has '{name}'{advice}"

    def has(self, node_id: str) -> bool:
        return bool(self._present.get(node_id))

    def node(self, node_id: str) -> Node:
        node = self._nodes.get(node_id)
        assert node
        return node

    def links(self, node_id: str, *, outward: bool) -> Sequence[Link]:
        return (self._outward if outward else self._inward).get(node_id) or ()

    def everything(self) -> list[str]:
        return self.snapshot.ids()

    def with_id(self, text: str) -> list[str]:
        return sorted(filter(self.has, {text, *self.snapshot.namesakes(text)}))

    def labelled(self, label: str) -> list[str]:
        """By type, by a pack's word for several types, or by `entity_type`."""
        snapshot, kinds = self.snapshot, self.config.kinds.values()
        types = {*self.config.node_types, *self.config.kinds}
        if label in types or snapshot.heads(Filter(types=[label]), limit=1):
            return snapshot.ids(Filter(types=[label]))
        types |= {head.type for head in snapshot.heads()}
        subtypes = {word for kind in kinds for word in kind.entity_types}
        if named := [k.type for k in kinds if label.lower() in (k.substrate, k.name)] or [
            word for word in types if word.casefold() == label.casefold()
        ]:
            return snapshot.ids(Filter(types=named))
        if label.lower() in subtypes:
            ids = [k for k, word in snapshot.field_values("entity_type") if word == label.lower()]
            wider = " or ".join(kind.type for kind in kinds if label.lower() in kind.entity_types)
            self._unmet_labels += [f"no {wider} has the entity_type '{label}'"] * (not ids)
            return sorted(ids)
        legal = sorted({*types, *(kind.substrate for kind in kinds)} - {""})
        raise InvalidInput(f"there is no type '{label}'", hint=suggest(label, legal))

    def relation(self, word: str) -> str:
        known = self.config.words.relations
        for rel in (rel for rel in known if rel.casefold() == word.casefold()):
            return rel
        if written := self.config.words.written_as.get(word):
            raise InvalidInput(
                f"{word} is an inverse", hint=f"Write `{written}`, and turn the arrow."
            )
        short = {rel.rpartition(":")[2]: rel for rel in known}
        guess = short.get(nearest(word, short) or "", word) if ":" not in word else word
        raise InvalidInput(f"there is no relation '{word}'", hint=suggest(guess, known))

    def of_node(self, path: tuple[str, ...]) -> Callable[[str], Value]:
        """How to get a field of a node: a derived fact, its frontmatter, or else its properties."""
        name = path[0] if len(path) == 1 else None
        if not path or name == "id":
            return lambda node_id: node_id
        if name in _OF_HEADS:
            return lambda node_id: getattr(self._heads.get(node_id), _OF_HEADS[name]) or None
        if name and (derived := self._derived(name)):
            return derived

        def read(node_id: str) -> Value:
            node = self.node(node_id)
            if (value := lookup(node.fields, path)) is None:
                value = lookup(node.fields, ("properties", *path))
            if value is not None or path not in self._unmet_fields:
                self._unmet_fields[path] = node if value is None else None
            return value

        return read

    def of_links(self, path: tuple[str, ...]) -> Callable[[Path], Value]:
        """A path of several links has the sum of their weights, and a list for any other field."""

        def one(link: Link) -> Value:
            own: dict[str, Value] = {"source": link.source, "relation": link.rel, "target": link.to}
            if not path:
                return own
            return own[path[0]] if path[0] in own else lookup(self.written(link), path)

        if path == ("depth",):
            return len
        if path == ("weight",):
            return lambda links: sum(map(self.weight, links))
        return lambda links: one(links[0]) if len(links) == 1 else list(map(one, links))

    def written(self, link: Link) -> dict[str, Any]:
        node = self.node(link.source)
        raw: Any = node.listed("links")[node.links.index(link)]
        return dict(raw)

    def weight(self, link: Link) -> float:
        weight = self.written(link).get("weight")
        return float(weight) if isinstance(weight, int | float) else 1.0

    def _derived(self, name: str) -> Callable[[str], Value] | None:
        from knoten.analysis.effective import limits_of
        from knoten.analysis.unblocked import unblocked

        snapshot, headings = self.snapshot, self.config.words.heading
        flags: dict[str, Callable[[Snapshot], Iterable[str]]] = {
            "in_question": in_question,
            "retracted": retracted,
            "challenged": challengers,
            "unblocked": unblocked,
        }
        if name in flags:
            return set(flags[name](snapshot)).__contains__
        if name == "effective_status":
            limits, own = limits_of(snapshot), self.of_node(("status",))
            return lambda node_id: (
                (limits[node_id][0] or None) if node_id in limits else own(node_id)
            )
        if reader := {
            "body": lambda node: node.body,
            "path": lambda node: node.path,
            "why_it_died": lambda node: node.says(headings.death),
            "what_would_reopen_this": lambda node: node.says(headings.reopen),
        }.get(name) or self._of_things(name):
            return lambda node_id: reader(self.node(node_id))
        return None

    def _of_things(self, name: str) -> Callable[[Node], Value] | None:
        from knoten.model.identity import uuid_of
        from knoten.model.things import Wording

        kinds = self.config.kinds
        readers: dict[str, Callable[[Node], Value]] = {
            "uuid": uuid_of,
            "kind": lambda node: kinds[node.type].name if node.type in kinds else node.type,
            "description": lambda node: Wording.of(node).text or None,
            "content": lambda node: Wording.of(node).text,
        }
        return readers.get(name) if kinds else None


def _by_end(links: list[Link], end: int) -> dict[str, list[Link]]:
    grouped = defaultdict(list)
    for link in dict.fromkeys(links):
        grouped[link[end]].append(link)
    return grouped
