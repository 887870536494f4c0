"""What is really established?"""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits, limits_of
from knoten.analysis.grounds import Grounds
from knoten.console.command import Command, Flag
from knoten.console.flags import HISTORY, show_all
from knoten.console.invocation import Invocation
from knoten.console.prose import table
from knoten.console.terminal import print_warnings
from knoten.engine.call import Call, Scope
from knoten.engine.operation import operation
from knoten.engine.result import Report
from knoten.errors import InvalidInput, NotFound
from knoten.features.claims.history.registry import with_statuses
from knoten.features.claims.source import history_of
from knoten.features.claims.standing import Standing, standing
from knoten.model.change import Edit
from knoten.model.config import Config
from knoten.model.snapshot import Snapshot
from knoten.store.journal import publish

_ROWS = 50


@dataclass
class StaleStatus:
    """A claim whose status in `claims.toml` is not its effective status."""

    id: str
    cached: str
    effective_status: str | None


@dataclass
class Status(Report):
    claims: list[Standing]
    """In groups by effective status, and within each by id."""
    warnings: list[str]
    stale: list[StaleStatus] | None = None
    """Under `check` and `refresh`: what the registry had wrong."""


@operation("status", local=("refresh",))
def status(
    call: Call, *, check: bool = False, refresh: bool = False, **scope: Unpack[Scope]
) -> Status:
    """Every claim with its effective status.

    `check` compares these with the statuses cached in `claims.toml`, and `refresh` rewrites those.
    """
    scoped = any(scope.values())
    if refresh and scoped:
        raise InvalidInput("--refresh writes today's statuses, so it takes no other time")
    place = call.store.place
    if scoped or place.has_files or place.settings or place.is_bare_folder:
        config, result = _of_snapshot(call.read(**scope))
    else:
        config, result = _of_history(call)
    result.claims.sort(key=lambda claim: (claim.effective_status or "unset", claim.id))
    if check or refresh:
        result.stale = _compare_with_registry(call, config, result.claims, refresh)
    return result


def _of_snapshot(snapshot: Snapshot) -> tuple[Config, Status]:
    weakened, doubted = limits_of(snapshot), in_question(snapshot)
    claims = [standing(*claim, weakened, doubted) for claim in snapshot.statuses().items()]
    return snapshot.config, Status(claims, snapshot.remarks())


def _of_history(call: Call) -> tuple[Config, Status]:
    """Answers straight from the replay, since making and storing nodes would double the time."""
    from knoten.features.claims.history.remarks import remarks

    config = call.store.config_without_files()
    history = history_of(call.store, config)
    assert history
    replay = history.replay().finish()
    statuses, links, stated = replay.facts()
    if not statuses:
        return _of_snapshot(call.read())  # another source may have nodes, or else this raises
    grounds = Grounds(config.words, statuses, links, {}, stated)
    weakened, doubted = limits(grounds), grounds.in_question()
    claims = [standing(*claim, weakened, doubted) for claim in statuses.items()]
    return config, Status(claims, [text for text, _ in remarks(replay, config.words)])


def _compare_with_registry(
    call: Call, config: Config, claims: list[Standing], refresh: bool
) -> list[StaleStatus]:
    """The statuses in `claims.toml` that are stale. With `refresh`, it rewrites them."""
    history = history_of(call.store, config, call.moment)
    if history is None or history.registry_data is None:
        raise NotFound("there is no claims.toml to check", hint="Name one with --claims FILE.")
    actual = {claim.id: claim.effective_status for claim in claims}
    stale = [
        StaleStatus(slug, str(entry["status"]), actual.get(slug))
        for slug, entry in history.registry.items()
        if "status" in entry and entry["status"] != (actual.get(slug) or "")
    ]
    if refresh and stale:
        fresh = {claim.id: claim.effective_status or "" for claim in stale}
        folder, name = os.path.split(os.path.realpath(history.registry_path))
        old = history.registry_data
        publish(folder, [Edit(name, old, with_statuses(old, fresh))])
    return stale


def _group_lines(result: Status, everything: bool) -> Iterator[str]:
    for level, group in itertools.groupby(result.claims, lambda claim: claim.effective_status):
        claims = sorted(group, key=lambda claim: not claim.in_question)
        shown = claims if everything else claims[:_ROWS]
        yield f"{level or 'unset'} ({len(claims)})"
        yield from table([(claim.id, _weaknesses(claim)) for claim in shown], "  ")
        if len(shown) < len(claims):
            yield f"  … and {len(claims) - len(shown)} more; --all lists them"


def _weaknesses(claim: Standing) -> str:
    weaknesses = []
    if claim.in_question:
        weaknesses.append("? IN QUESTION")
    if claim.weakest_dep:
        other = ", of another profile" if claim.note else ""
        weaknesses.append(f"asserted {claim.status}, limited by {claim.weakest_dep}{other}")
    return "; ".join(weaknesses)


def _stale_lines(stale: list[StaleStatus], refreshed: bool) -> Iterator[str]:
    for claim in stale:
        yield f"  {claim.id}: {claim.cached} → {claim.effective_status or 'unset'}"
    if not stale:
        yield "✓ The registry's statuses are current."
    elif refreshed:
        yield "Refreshed."
    else:
        yield "✗ These are stale: `knoten status --refresh` mends them."


def _run(
    invocation: Invocation, check: bool, refresh: bool, everything: bool, **scope: Unpack[Scope]
) -> None:
    result = status.run(invocation.workspace, check=check, refresh=refresh, **scope)
    if result.stale is None:
        lines = _group_lines(result, everything)
    else:
        lines = _stale_lines(result.stale, refresh)
    is_left_stale = result.stale and not refresh
    invocation.report(result, lambda _: lines, ok=not is_left_stale and not result.unreadable)
    if not invocation.as_json:
        print_warnings(result.warnings)


COMMAND = Command(
    status,
    help="Claims grouped by effective status, those in question first.",
    flags={
        **HISTORY,
        "check": Flag("Fail if the statuses cached in claims.toml are stale."),
        "refresh": Flag("Rewrite those that are."),
        "everything": show_all(f"List more than {_ROWS} of each group."),
    },
    run=_run,
)
