"""What is wrong with a knowledge commit's message."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knoten.errors import suggest
from knoten.features.claims.ckc import BREAKING, STATUS, Dialect, Statement
from knoten.text.commits import footer_lines, listed_ids, squashed_parts, stray_line

_MADE_BY_GIT = ("Merge ", "fixup! ", "squash! ", "amend! ")
_REVERT = ('Revert "', 'Reapply "')
_NEAR_MISS = 0.82  # how alike two keys must be for one to be a misspelling of the other


@dataclass
class Finding:
    """An error in a commit's message, or a warning about it."""

    rule: str
    message: str
    warning: bool = False
    commit: str | None = None


class Policy(NamedTuple):
    """What a project allows in the header of a message."""

    types: Sequence[str]
    profiles: Sequence[str]
    scopes: Sequence[str] = ()
    force_scope: bool = False
    strict: bool = False


def allowed_types(dialect: Dialect, profiles: Sequence[str]) -> list[str]:
    own = [kind for name in profiles for kind in dialect.profiles[name]["types"]]
    return [*dialect.pack["shared_types"], *own, *dialect.pack["plain_types"]]


def check_message(text: str, dialect: Dialect, policy: Policy) -> Iterator[Finding]:
    """What is wrong with a message by itself. The messages that git makes up pass."""
    if text.startswith(_REVERT) or (text.startswith(_MADE_BY_GIT) and not policy.strict):
        return
    message = dialect.parse(text)
    if message.header is None:
        yield Finding(
            "header", f"'{message.subject}' is not of the form `type(scope): description`"
        )
        return
    yield from _check_type(message.header.type, dialect, policy)
    yield from _check_scope(message.header.scope, policy)
    yield from _check_lost_footers(text, dialect)
    for statement in dialect.statements(text):
        for check in _STATEMENT_CHECKS:
            yield from check(statement, dialect)


def _warning(rule: str, message: str) -> Finding:
    return Finding(rule, message, warning=True)


def _check_type(kind: str, dialect: Dialect, policy: Policy) -> Iterator[Finding]:
    if kind in policy.types:
        return
    profile = dialect.profile_of_type.get(kind)
    if profile and profile not in policy.profiles:
        advice = f"It belongs to the {profile} profile."
    else:
        advice = suggest(kind, policy.types)
    yield Finding("type", f"the type '{kind}' is not allowed here. {advice}")


def _check_scope(scope: str, policy: Policy) -> Iterator[Finding]:
    if policy.force_scope and not scope:
        yield Finding("scope", "a scope is required: `type(scope): description`")
    elif scope and policy.scopes and scope not in policy.scopes:
        advice = suggest(scope, policy.scopes)
        yield Finding("scope", f"the scope '{scope}' is not allowed. {advice}")


def _check_lost_footers(text: str, dialect: Dialect) -> Iterator[Finding]:
    """Finds the footers that knoten reads, but that stricter readers would take for prose."""
    unseen = [dialect.spelling(key) for key, is_seen in footer_lines(text) if not is_seen]
    # "Method: ..." may well open a paragraph of prose, so only footers with an effect count.
    lost = [key for key in dict.fromkeys(unseen) if key in dialect.footers_with_effect]
    if not lost:
        return
    message = f"other readers would lose {', '.join(lost)}"
    stray, is_squash = stray_line(text), len(squashed_parts(text)) > 1
    if stray and not is_squash:
        message += (
            f", because '{stray}' is no footer. "
            "Write it as `Some-Key: value`, or indent it if it continues the line above."
        )
    else:
        message += (
            ". Put all footers in the last paragraph, and indent any line that continues one."
        )
    if is_squash:
        message += " Keep the commits apart."
    yield Finding("lost-footer", message)


def _check_keys(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    known = {key.lower(): key for key in dialect.footers}
    for key, _ in statement.message.footers:
        is_relation = dialect.spelling(key) in dialect.relations
        needs_capitals = key.upper() in (*dialect.markers, *BREAKING) and not is_relation
        if needs_capitals and not key.isupper():
            yield Finding("capitals", f"'{key}' must be written {key.upper()}")
        elif key.lower() not in known and (meant := _near_miss(key.lower(), known)):
            yield _warning("near-miss", f"'{key}' has no effect. Did you mean '{known[meant]}'?")


def _near_miss(key: str, known: Iterable[str]) -> str | None:
    """The known key that an unknown one is probably a misspelling of."""
    import difflib

    matches = difflib.get_close_matches(key, known, 1, _NEAR_MISS)
    return matches[0] if matches else None


def _check_impact(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    impacts = dialect.pack["impacts"]
    for impact in statement.values("Impact"):
        if impact.lower() not in impacts:
            yield Finding("impact", f"the Impact '{impact}' is not one of {', '.join(impacts)}")


def _check_status(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    written = statement.statuses
    if written and not statement.status:
        advice = suggest(written[0], dialect.meanings)
        yield Finding("status", f"there is no {STATUS} '{written[0]}'. {advice}")
    if len(written) > 1:
        message = f"there are {len(written)} statuses, and only the first counts"
        yield Finding("two-statuses", message)


def _check_has_effect(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    """A knowledge commit that breaks no claim should name one, and give it a status."""
    header = statement.header
    if header.type not in dialect.knowledge_types or dialect.breaking_footers(statement):
        return
    if not statement.statuses:
        footer = dialect.pack["breaking_types"].get(header.type)
        if footer and not statement.breaking:
            target = header.scope or "ID"
            message = f"this breaks nothing, so {target} still stands. Add `{footer}: {target}`"
            yield _warning("no-status", message)
        elif not footer and not statement.status:
            yield _warning("no-status", f"a knowledge commit should have a {STATUS}")
    if not (header.scope or statement.names or statement.slugs):
        yield _warning("no-subject", "it names no claim: add a scope, Lean or Claim-ID")


def _check_markers(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    """Markers must go with the `~` in the header, with the type and with the status."""
    header, markers = statement.header, _markers(statement, dialect)
    if header.hinted and not markers:
        message = f"`~` promises one of {', '.join(dialect.markers)}, and none follows"
        yield _warning("tilde", message)
    if markers and not header.hinted:
        yield _warning("tilde", f"with {markers[0]}, the type should end in `~`")
    demanded = dialect.pack["demanded_markers"].get(header.type)
    if demanded and demanded not in markers:
        yield Finding("marker", f"`{header.type}` must have an {demanded} footer")
    for marker, status in dialect.markers.items():
        if status and status == statement.status and marker not in (*markers, demanded):
            yield _warning("marker", f"{status} should come with an {marker} footer")


def _check_contradiction(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    """A status may not claim more than the markers and the axioms allow."""
    status = statement.status
    if not status:
        return
    is_machine_checked = status == dialect.pack["checked"]
    if is_machine_checked and ("sorryAx" in _axioms(statement) or statement.values("OPEN")):
        yield Finding("contradiction", f"{status} cannot go with sorryAx or OPEN")
    elif implied := _status_of_markers(statement, dialect):
        meanings = dialect.meanings
        if is_machine_checked or (meanings[status] == "alive" and meanings[implied] != "alive"):
            yield _warning("contradiction", f"{status} is stated, but a marker says {implied}")


def _check_axioms(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    """A machine-checked claim should list its axioms, and in Lean only the standard ones."""
    if statement.status != dialect.pack["checked"]:
        return
    axioms = _axioms(statement)
    if not axioms:
        yield _warning("axioms", f"{statement.status} should come with an Axioms footer")
    is_lean = any(
        dialect.spelling(key) == "Lean" or value.lower().startswith("lean:")
        for key, value in statement.message.footers
    )
    usual = {*dialect.pack["standard_axioms"], "sorryAx", "none"}
    unusual = [name for name in axioms if name not in usual]
    if is_lean and unusual:
        yield _warning("axioms", f"it rests on axioms that are not standard: {', '.join(unusual)}")


def _check_relations(statement: Statement, dialect: Dialect) -> Iterator[Finding]:
    for key, value in statement.message.footers:
        if dialect.spelling(key) in dialect.relations and not listed_ids(value):
            yield Finding("empty-relation", f"{key} names no claim")
    for footer, item in statement.invalid_ids:
        if not item.startswith("#"):  # the number of an issue is GitHub's business
            yield _warning("not-an-id", f"'{item}' under {footer} is no claim's id, and is ignored")
    breaking = dialect.breaking_footers(statement)
    if breaking and not statement.breaking:
        yield _warning("bang", f"with {breaking[0]}, the header should have a `!`")


_STATEMENT_CHECKS = (
    _check_keys,
    _check_impact,
    _check_status,
    _check_has_effect,
    _check_markers,
    _check_contradiction,
    _check_axioms,
    _check_relations,
)


def _markers(statement: Statement, dialect: Dialect) -> list[str]:
    return [key for key in dialect.markers if statement.values(key)]


def _status_of_markers(statement: Statement, dialect: Dialect) -> str | None:
    """The first status that one of the statement's markers implies."""
    for marker in _markers(statement, dialect):
        if status := dialect.markers[marker]:
            return status
    return None


def _axioms(statement: Statement) -> list[str]:
    return re.findall(r"[^\s,;\[\]]+", " ".join(statement.values("Axioms")))
