"""Recording that someone looked, and a node stands without one that fell."""

from __future__ import annotations

from knoten.analysis.chains import Explainer
from knoten.analysis.doubt import excused_falls
from knoten.analysis.unblocked import Releases
from knoten.analysis.unsupported import unsupported
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY, Node
from knoten.model.snapshot import Snapshot
from knoten.text.values import Value, is_missing


def stand_despite(draft: Draft, nodes: list[Node], name: str, reason: str) -> None:
    """Records in the nodes why they stand without the fallen node `name`.

    Those that its fall does not reach are left alone, so that a list of ids need not be exact.
    """
    fallen = draft.before.require(name).id
    if is_missing(reason):
        raise InvalidInput(f"give the reason why the claim stands without '{fallen}'")
    explainer = Explainer(draft.before)
    fallen_under = _fallen_under(nodes, explainer, draft.before)
    kinds = explainer.grounds.fallen.get(fallen, [])
    reached = [node for node in nodes if fallen in fallen_under[node.id]]
    if not reached and not any(_stands_despite(node, fallen, kinds) for node in nodes):
        raise _not_reached(nodes[0], fallen, bool(kinds), fallen_under)
    entry: Value = {"reason": reason.strip(), "fall": ", ".join(kinds), "date": draft.today}
    for node in reached:
        draft.edit(node).frontmatter.set((OWN_KEY, "despite", fallen), entry)


def _fallen_under(
    nodes: list[Node], explainer: Explainer, snapshot: Snapshot
) -> dict[str, set[str]]:
    """For each node, the fallen nodes that put it in question, unblock it or were its tests."""
    fallen = {node.id: {chain.fallen for chain in explainer.chains(node.id)} for node in nodes}
    for node_id, _, falls in Releases(snapshot).all():
        if node_id in fallen:
            fallen[node_id].update(fall.id for fall in falls)
    for node_id, withdrawn in unsupported(snapshot).items():
        if node_id in fallen:
            fallen[node_id].update(withdrawn)
    return fallen


def _stands_despite(node: Node, fallen: str, kinds: list[str]) -> bool:
    return any(fall.id == fallen for fall in excused_falls(node.mapping(OWN_KEY), kinds))


def _not_reached(
    node: Node, name: str, has_fallen: bool, fallen_under: dict[str, set[str]]
) -> InvalidInput:
    others = sorted({fallen for group in fallen_under.values() for fallen in group})
    hint = f"The falls that reach '{node.id}': {', '.join(others[:10]) or 'none'}."
    if has_fallen:
        return InvalidInput(f"the fall of '{name}' does not reach '{node.id}'", hint=hint)
    return InvalidInput(f"'{name}' has not fallen", hint=hint)
