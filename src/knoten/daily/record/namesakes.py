"""Two nodes that the sides of a merge filed under one id, of which the merge can keep only one.

A post-mortem may be reworded, and a merge may choose between two measurements of one node. Between
namesakes, the same edits erase a node.
"""

from __future__ import annotations

from knoten.analysis.successors import has_died, holds_text, share_an_origin
from knoten.daily.record.past import Past
from knoten.model.amendments import rewritten_results
from knoten.model.node import Node
from knoten.model.vocabulary import Vocabulary
from knoten.text.markdown import one_line
from knoten.text.values import Value, is_missing, same


def missing_record(old: Node, later: Node, namesake: Node, words: Vocabulary) -> list[str]:
    """What `old` had on record and `later` lacks, each in words. `namesake` is the other side's."""
    missing = []
    if not _holds_post_mortem(later, old, words):
        missing.append("post-mortem")
    elif has_died(old, words) and not _shows_death(later, old, namesake, words):
        missing.append("death")
    for name in rewritten_results(old, later):
        if name in old.results and not _holds_value(later, old.results[name], namesake):
            missing.append(f"result '{name}'")
    return missing


def are_one_node(past: Past, commit: str, node: Node, other_commit: str, other: Node) -> bool:
    """Whether a node that is new in each of two commits is the same one, as after a squash.

    It is if both came from one import, or if the two ever had the same record. It may also be if a
    shallow clone lacks the commits that would tell.
    """
    if share_an_origin(node.fields, other.fields):
        return True
    ours = _versions_on_record(past, node, commit, other_commit)
    theirs = _versions_on_record(past, other, other_commit, commit)
    if ours is None or theirs is None:
        return True
    return any(_is_copy(one, two, past.words) for one in ours for two in theirs)


def _holds_post_mortem(later: Node, old: Node, words: Vocabulary) -> bool:
    """Whether each line of the post-mortem is there, though other lines may lie between them."""
    lines = (old.section(words.heading.death) or "").split("\n")
    return all(holds_text(later, one_line(line)) for line in lines if not is_missing(line))


def _shows_death(later: Node, old: Node, namesake: Node, words: Vocabulary) -> bool:
    """Whether a node that lacks none of the post-mortem tells of this death, and not another."""
    if not _holds_post_mortem(namesake, old, words):
        return True
    return has_died(later, words) and holds_text(later, old.title)


def _holds_value(later: Node, value: Value, namesake: Node) -> bool:
    """Whether a result was kept beside the namesake's, under a name of its own."""
    others = (kept for name, kept in later.results.items() if name not in namesake.results)
    return any(same(value, kept) for kept in others)


def _versions_on_record(past: Past, node: Node, tip: str, other_tip: str) -> list[Node] | None:
    """The versions with a death or results that only `tip` has had. None if some are cut off."""
    assert node.path
    revisions = past.revisions.read([tip, f"^{other_tip}"], [node.path], "--full-history")
    if any(revision.is_cut_off for revision in revisions):
        return None
    files = (file for revision in revisions for file in revision.files)
    versions = (past.node(file.path, file.after) for file in files if file.after)
    return [
        version
        for version in versions
        if version and (has_died(version, past.words) or not is_missing(version.results))
    ]


def _is_copy(one: Node, other: Node, words: Vocabulary) -> bool:
    """Whether two versions have the same title, status, post-mortem and results."""
    death = words.heading.death
    if (one.title, one.status, one.says(death)) != (other.title, other.status, other.says(death)):
        return False
    return same(one.results, other.results)
