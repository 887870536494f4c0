"""Where mounts, datasets and labels take part in reading and validating a graph."""

from __future__ import annotations

from collections.abc import Iterator

from knoten.errors import suggest
from knoten.extensions import ReadWrapper, Validator
from knoten.features.mounts.composition import Composition
from knoten.model.config import CONFIG_FILE, Config
from knoten.model.partitions import ROOT, SELF
from knoten.model.violation import Violation
from knoten.store.cache.snapshot import CachedSnapshot
from knoten.store.store import Reading, Store
from knoten.text.values import Value


class Mounts(ReadWrapper):
    """Gives a graph that has mounts a snapshot in which their nodes can be looked up."""

    def schema(self) -> dict[str, Value]:
        def mapping_of(kinds: Value) -> Value:
            return {"type": ["object", "null"], "additionalProperties": {"type": kinds}}

        return {
            "mounts": mapping_of(["string", "object"]),
            "datasets": mapping_of(["array", "string", "object"]),
            "labels": mapping_of("object"),
            "trust_chains": mapping_of(["array", "object"]),
        }

    def check_settings(self, config: Config) -> None:
        if any(config.settings.get(key) for key in self.schema()):
            Composition(config)

    def snapshot(self, store: Store, reading: Reading) -> CachedSnapshot | None:
        view, source, config, faults, mounts_at = reading
        if not config.mounts:
            return None
        from knoten.features.mounts.mounting import Mounting
        from knoten.features.mounts.opening import open_mounts

        return Mounting(view, source, config, faults, open_mounts(store, config, mounts_at))


class UnknownMembers(Validator):
    """Warns of a dataset or a label that names neither a mount nor a partition with nodes."""

    def warnings(self, snapshot: CachedSnapshot) -> Iterator[Violation]:
        config = snapshot.config
        if not config.settings.get("datasets") and not config.settings.get("labels"):
            return
        declared = Composition(config)
        known = [*snapshot.partitions, *config.mounts, ROOT, SELF]
        members = [name for dataset in declared.datasets.values() for name in dataset.members]
        for key, names in (("datasets", members), ("labels", list(declared.labels))):
            for name in dict.fromkeys(names):
                if name.partition(":")[0] not in known:
                    yield _warning(key, name, suggest(name, known), config.lines.get(key))


def _warning(key: str, name: str, suggestion: str, line: int | None) -> Violation:
    message = f"`{key}` names '{name}', which is no mount and has no nodes. {suggestion}"
    return Violation(
        CONFIG_FILE, "empty-member", message, "", name, CONFIG_FILE, line, warning=True
    )
