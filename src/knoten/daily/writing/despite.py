"""Recording that someone looked, and a node stands without one that fell."""

from __future__ import annotations

from knoten.analysis.doubt import Explainer, excused_falls
from knoten.analysis.grounds import Fall
from knoten.analysis.unblocked import Releases
from knoten.engine.draft import Draft
from knoten.errors import InvalidInput
from knoten.model.node import OWN_KEY, Node
from knoten.text.values import Value, is_missing


def stand_despite(draft: Draft, nodes: list[Node], name: str, reason: str) -> None:
    """Only on the nodes that the fall reaches, so that a list of ids need not be exact."""
    fallen = draft.before.require(name).id
    if is_missing(reason):
        raise InvalidInput(f"give the reason why the claim stands without '{fallen}'")
    explainer = Explainer(draft.before)
    reaching = {
        node.id: {Fall(chain.fallen, chain.kind) for chain in explainer.chains(node.id)}
        for node in nodes
    }
    for node_id, _, falls in Releases(draft.before).all():
        reaching.get(node_id, set()).update(falls)
    kinds = explainer.grounds.fallen.get(fallen, [])
    reached = [node for node in nodes if any(fall.id == fallen for fall in reaching[node.id])]
    excused = (excused_falls(node.mapping(OWN_KEY), kinds) for node in nodes)
    if not reached and not any(fall.id == fallen for falls in excused for fall in falls):
        others = sorted({fall.id for falls in reaching.values() for fall in falls})
        raise InvalidInput(
            f"the fall of '{fallen}' does not reach '{nodes[0].id}'"
            if kinds
            else f"'{fallen}' has not fallen",
            hint=f"The falls that reach '{nodes[0].id}': {', '.join(others[:10]) or 'none'}.",
        )
    entry: Value = {"reason": reason.strip(), "fall": ", ".join(kinds), "date": draft.today}
    for node in reached:
        draft.edit(node).frontmatter.set((OWN_KEY, "despite", fallen), entry)
