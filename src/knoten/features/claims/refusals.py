"""Refusing a write to a claim that was made in a commit, which only another commit can change."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from knoten.errors import InvalidInput
from knoten.model.node import Node
from knoten.model.vocabulary import Pack


def cannot_edit(
    claim: Node, pack: Pack, status: str | None = None, links: Sequence[tuple[str, str]] = ()
) -> InvalidInput:
    """The refusal of a write to `claim`, with the commit message that would do it."""
    if status and status not in pack["meanings"]:
        status = _ckc_status(status, _profile_of(claim, pack), pack["meanings"])
    message = _breaking_message(claim, pack, status) or _review_message(claim, pack, status, links)
    return InvalidInput(
        f"'{claim.id}' is a claim made in commits, and has no file to change",
        hint=f"Commit this message with `git commit --allow-empty`:\n\n{message}",
    )


def cannot_drop_dependency(claim: Node) -> InvalidInput:
    return InvalidInput(
        f"'{claim.id}' is a claim made in commits, and no footer removes or excuses a dependency",
        hint="Cancel the commit that stated it, and state the claim again without:\n"
        "git commit --allow-empty -m 'Revert \"SUBJECT\"' -m 'This reverts commit HASH.'\n"
        f"`knoten show {shlex.quote(claim.id)}` lists its commits. If it is only "
        "a proof of something else, "
        "commit another under a new id, with the footer `Closes: GOAL`.",
    )


def _profile_of(claim: Node, pack: Pack) -> Pack:
    """The profile that the claim's status belongs to, or else the first."""
    profiles: list[Pack] = list(pack["profiles"].values())
    for profile in profiles:
        if claim.status.startswith(profile["prefix"]):
            return profile
    return profiles[0]


def _ckc_status(status: str, profile: Pack, meanings: dict[str, str]) -> str:
    """The profile's lowest counterpart of a status that node files use, such as `alive`."""
    broken: str = profile["broken"]
    if meanings[broken] == status:
        return broken
    for word, meaning in meanings.items():
        if word.startswith(profile["prefix"]) and meaning == status:
            return word
    return status


def _breaking_message(claim: Node, pack: Pack, status: str | None) -> str | None:
    """A message that refutes or retracts the claim, if that is what `status` means."""
    is_broken = status in pack["meanings"] and status not in pack["ranks"]
    for kind, footer in pack["breaking_types"].items():
        header = f"{kind}({claim.id})!: REASON"
        implied = pack["relation_footers"][footer].get("status")
        if implied and status == implied:
            return f"{header}\n\n{footer}: {claim.id}"
        if not implied and is_broken:
            return f"{header}\n\nStatus: {status}\n{footer}: {claim.id}"
    return None


def _review_message(
    claim: Node, pack: Pack, status: str | None, links: Sequence[tuple[str, str]]
) -> str:
    footer_of = {traits["rel"]: footer for footer, traits in pack["relation_footers"].items()}
    footers = [f"Status: {status or claim.status or 'STATUS'}"]
    footers += [f"{footer_of[rel]}: {to}" for rel, to in links if rel in footer_of]
    return f"review({claim.id}): WHAT CHANGED\n\n" + "\n".join(footers)
