"""What is wrong with a knowledge commit's message."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knoten.errors import suggest
from knoten.features.claims.ckc import BREAKING, STATUS, Dialect, Statement
from knoten.text.commits import footer_lines, listed_ids, squashed_parts, stray_line

_MADE_BY_GIT = ("Merge ", "fixup! ", "squash! ", "amend! ")
_REVERT = ('Revert "', 'Reapply "')
_NEAR_MISS = 0.82  # how alike two keys must be for one to be a slip


@dataclass
class Finding:
    rule: str
    message: str
    warning: bool = False
    commit: str | None = None


class Policy(NamedTuple):
    types: Sequence[str]
    profiles: Sequence[str]
    scopes: Sequence[str] = ()
    force_scope: bool = False
    strict: bool = False


def allowed_types(dialect: Dialect, profiles: Sequence[str]) -> list[str]:
    own = [kind for name in profiles for kind in dialect.profiles[name]["types"]]
    return [*dialect.pack["shared_types"], *own, *dialect.pack["plain_types"]]


def check_message(text: str, dialect: Dialect, policy: Policy) -> Iterator[Finding]:
    if text.startswith(_REVERT) or (text.startswith(_MADE_BY_GIT) and not policy.strict):
        return
    message = dialect.parse(text)
    if message.header is None:
        yield Finding(
            "header", f"'{message.subject}' is not of the form `type(scope): description`"
        )
        return
    yield from _header(dialect.understand(message, message.header), dialect, policy)
    yield from _lost_footers(text, dialect)
    for statement in dialect.statements(text):
        yield from _keys(statement, dialect)
        yield from _status(statement, dialect)
        yield from _trusted_base(statement, dialect)
        yield from _relations(statement, dialect)


def _header(said: Statement, dialect: Dialect, policy: Policy) -> Iterator[Finding]:
    kind, scope = said.header.type, said.header.scope
    if kind not in policy.types:
        profile = dialect.profile_of_type.get(kind)
        inactive = profile and profile not in policy.profiles
        advice = (
            f"It belongs to the {profile} profile." if inactive else suggest(kind, policy.types)
        )
        yield Finding("type", f"the type '{kind}' is not allowed here. {advice}")
    if policy.force_scope and not scope:
        yield Finding("scope", "a scope is required: `type(scope): description`")
    elif scope and policy.scopes and scope not in policy.scopes:
        yield Finding(
            "scope", f"the scope '{scope}' is not allowed. {suggest(scope, policy.scopes)}"
        )


def _lost_footers(text: str, dialect: Dialect) -> Iterator[Finding]:
    keys = ((dialect.spelling(key), seen) for key, seen in footer_lines(text))
    # "Method: ..." may well open a paragraph of prose, so only footers with an effect count.
    lost = [key for key, seen in keys if not seen and key in dialect.effective_footers]
    if lost and (stray := stray_line(text)) and len(squashed_parts(text)) == 1:
        yield Finding(
            "lost-footer",
            f"other readers would lose {', '.join(dict.fromkeys(lost))}, because '{stray}' is no "
            "footer. Write it as `Some-Key: value`, or indent it if it continues the line above.",
        )
    elif lost:
        squash = " Keep the commits apart." if len(squashed_parts(text)) > 1 else ""
        yield Finding(
            "lost-footer",
            f"other readers would lose {', '.join(dict.fromkeys(lost))}. Put all footers in the "
            f"last paragraph, and indent any line that continues one.{squash}",
        )


def _keys(said: Statement, dialect: Dialect) -> Iterator[Finding]:
    import difflib

    known = {key.lower(): key for key in dialect.footers}
    for key, _ in said.message.footers:
        is_relation = dialect.spelling(key) in dialect.relations
        if key.upper() in (*dialect.markers, *BREAKING) and not key.isupper() and not is_relation:
            yield Finding("capitals", f"'{key}' must be written {key.upper()}")
        elif key.lower() not in known:
            for close in difflib.get_close_matches(key.lower(), known, 1, _NEAR_MISS):
                yield Finding(
                    "near-miss", f"'{key}' has no effect. Did you mean '{known[close]}'?", True
                )
    impacts = dialect.pack["impacts"]
    for impact in said.values("Impact"):
        if impact.lower() not in impacts:
            yield Finding("impact", f"the Impact '{impact}' is not one of {', '.join(impacts)}")


def _status(said: Statement, dialect: Dialect) -> Iterator[Finding]:
    if said.statuses and not said.status:
        written = said.statuses[0]
        yield Finding(
            "status", f"there is no {STATUS} '{written}'. {suggest(written, dialect.meanings)}"
        )
    if len(said.statuses) > 1:
        yield Finding(
            "two-statuses", f"there are {len(said.statuses)} statuses, and only the first counts"
        )
    breaks = any(dialect.does[edge.footer] == "break" for edge in said.edges)
    if said.header.type in dialect.knowledge_types and not breaks:
        if not said.statuses and (footer := dialect.pack["breaking_types"].get(said.header.type)):
            if not said.breaking:
                target = said.header.scope or "ID"
                message = f"this breaks nothing, so {target} still stands. Add `{footer}: {target}`"
                yield Finding("no-status", message, True)
        elif not said.statuses and not said.status:
            yield Finding("no-status", f"a knowledge commit should have a {STATUS}", True)
        if not (said.header.scope or said.names or said.slugs):
            yield Finding("no-subject", "it names no claim: add a scope, Lean or Claim-ID", True)


def _trusted_base(said: Statement, dialect: Dialect) -> Iterator[Finding]:
    markers = [key for key in dialect.markers if said.values(key)]
    if said.header.hinted and not markers:
        yield Finding(
            "tilde", f"`~` promises one of {', '.join(dialect.markers)}, and none follows", True
        )
    if markers and not said.header.hinted:
        yield Finding("tilde", f"with {markers[0]}, the type should end in `~`", True)
    demanded = dialect.pack["demanded_markers"].get(said.header.type)
    if demanded and demanded not in markers:
        yield Finding("marker", f"`{said.header.type}` must have an {demanded} footer")
    for marker, status in dialect.markers.items():
        if status and status == said.status and marker not in (*markers, demanded):
            yield Finding("marker", f"{status} should come with an {marker} footer", True)
    implied = next((status for key in markers if (status := dialect.markers[key])), None)
    if said.status == dialect.pack["checked"]:
        yield from _checked(said, dialect, implied)
    elif (
        implied
        and said.status
        and dialect.meanings[said.status] == "alive" != dialect.meanings[implied]
    ):
        yield Finding(
            "contradiction", f"{said.status} is stated, but a marker says {implied}", True
        )


def _checked(said: Statement, dialect: Dialect, implied: str | None) -> Iterator[Finding]:
    axioms = [
        name for value in said.values("Axioms") for name in re.findall(r"[^\s,;\[\]]+", value)
    ]
    if "sorryAx" in axioms or said.values("OPEN"):
        yield Finding("contradiction", f"{said.status} cannot go with sorryAx or OPEN")
    elif implied:
        yield Finding(
            "contradiction", f"{said.status} is stated, but a marker says {implied}", True
        )
    if not axioms:
        yield Finding("axioms", f"{said.status} should come with an Axioms footer", True)
    in_lean = any(
        dialect.spelling(key) == "Lean" or value.lower().startswith("lean:")
        for key, value in said.message.footers
    )
    usual = {*dialect.pack["standard_axioms"], "sorryAx", "none"}
    if in_lean and (unusual := [name for name in axioms if name not in usual]):
        yield Finding(
            "axioms", f"it rests on axioms that are not standard: {', '.join(unusual)}", True
        )


def _relations(said: Statement, dialect: Dialect) -> Iterator[Finding]:
    for key, value in said.message.footers:
        if dialect.spelling(key) in dialect.relations and not listed_ids(value):
            yield Finding("empty-relation", f"{key} names no claim")
    for footer, item in said.skipped:
        if not item.startswith("#"):  # the number of an issue is GitHub's business
            yield Finding(
                "not-an-id", f"'{item}' under {footer} is no claim's id, and is ignored", True
            )
    breaking = [edge.footer for edge in said.edges if dialect.does[edge.footer] == "break"]
    if breaking and not said.breaking:
        yield Finding("bang", f"with {breaking[0]}, the header should have a `!`", True)
