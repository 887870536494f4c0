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
    """It lies in a folder whose name means something else."""
    return node_path.count("/") > 1 and partition_of(node_path).casefold() in (ROOT, META, EVERY)


def path_in(partition: str | None, node_id: str) -> str:
    if partition in (None, ROOT):
        return f"{NODES}/{node_id}.md"
    if partition == META:
        raise InvalidInput(f"'{META}' is the graph's rules, and holds no nodes")
    check_id(str(partition), "partition")
    return f"{NODES}/{partition}/{node_id}.md"


def covers(held: Collection[str], wanted: Collection[str]) -> bool:
    return EVERY in held or all(partition in held for partition in wanted)


def intersection(one: Collection[str], other: Collection[str]) -> frozenset[str]:
    if EVERY in one or EVERY in other:
        return frozenset(other if EVERY in one else one)
    return frozenset(one) & frozenset(other)
