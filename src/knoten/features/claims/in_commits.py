"""A claim that was made in a commit changes only by another commit."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.vocabulary import Pack


def belongs_to_commits(
    claim: Node, pack: Pack, status: str | None = None, links: Sequence[tuple[str, str]] = ()
) -> InvalidInput:
    """The refusal of a write to `claim`, with the commit message that would do it."""
    message = _message(claim, pack, status, links)
    return InvalidInput(
        f"'{claim.id}' is a claim made in commits, and has no file to change",
        hint=f"Commit this message with `git commit --allow-empty`:\n\n{message}",
    )


def dependency_stays(claim: Node) -> InvalidInput:
    return InvalidInput(
        f"'{claim.id}' is a claim made in commits, and no footer removes or excuses a dependency",
        hint="Cancel the commit that stated it, and state the claim again without:\n"
        "git commit --allow-empty -m 'Revert \"SUBJECT\"' -m 'This reverts commit HASH.'\n"
        f"`knoten show {shlex.quote(claim.id)}` lists its commits. If it is only "
        "a proof of something else, "
        "commit another under a new id, with the footer `Closes: GOAL`.",
    )


def _message(claim: Node, pack: Pack, status: str | None, links: Sequence[tuple[str, str]]) -> str:
    profiles = pack["profiles"].values()
    own = (profile for profile in profiles if claim.status.startswith(profile["prefix"]))
    profile = next(own, next(iter(profiles)))
    meanings = pack["meanings"]
    if status and status not in meanings:  # a word of node files, so take its lowest counterpart
        alike = (
            word
            for word in meanings
            if word.startswith(profile["prefix"]) and meanings[word] == status
        )
        status = profile["broken"] if status == meanings[profile["broken"]] else next(alike, status)
    relations = pack["relation_footers"]
    for kind, footer in pack["breaking_types"].items():
        implied = relations[footer].get("status")
        if status and (status == implied if implied else status in meanings.keys() - pack["ranks"]):
            stated = "" if implied else f"Status: {status}\n"
            return f"{kind}({claim.id})!: REASON\n\n{stated}{footer}: {claim.id}"
    footer_of = {traits["rel"]: footer for footer, traits in relations.items()}
    footers = [f"Status: {status or claim.status or 'STATUS'}"]
    footers += [f"{footer_of[rel]}: {to}" for rel, to in links if rel in footer_of]
    return f"review({claim.id}): WHAT CHANGED\n\n" + "\n".join(footers)
