"""The parts of a graph over which authority is given: the folders of `nodes/`, and its rules."""

from collections.abc import Collection

from knoten.errors import InvalidInput
from knoten.model.names import NODES, check_id

ROOT, META, EVERY = "root", "meta", "*"
SELF = "self"
"""In labels and `--in`: the graph's own nodes, in all of its partitions."""


def partition_of(node_path: str) -> str:
    folder, slash, _ = node_path.removeprefix(f"{NODES}/").partition("/")
    return folder if slash else ROOT


def is_misfiled(node_path: str) -> bool:
    """Whether a node lies in a folder whose name is reserved: `root`, `meta` or `*`."""
    return node_path.count("/") > 1 and partition_of(node_path).casefold() in (ROOT, META, EVERY)


def path_in(partition: str | None, node_id: str) -> str:
    """The path of a node's file in a partition."""
    if partition in (None, ROOT):
        return f"{NODES}/{node_id}.md"
    if partition == META:
        raise InvalidInput(f"'{META}' is the graph's rules, and holds no nodes")
    check_id(str(partition), "partition")
    return f"{NODES}/{partition}/{node_id}.md"


def covers(held: Collection[str], wanted: Collection[str]) -> bool:
    """Whether authority over the partitions `held` extends to all those `wanted`."""
    return EVERY in held or all(partition in held for partition in wanted)


def intersection(one: Collection[str], other: Collection[str]) -> frozenset[str]:
    if EVERY in one:
        return frozenset(other)
    if EVERY in other:
        return frozenset(one)
    return frozenset(one) & frozenset(other)
