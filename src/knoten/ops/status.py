"""What is really established?"""

from __future__ import annotations

import os
from dataclasses import dataclass

from knoten.analysis.doubt import in_question
from knoten.analysis.effective import limits_of
from knoten.errors import NotFound
from knoten.model.change import Edit
from knoten.model.config import Config
from knoten.ops.effective import Standing, standing
from knoten.ops.operation import Call, Report, operation
from knoten.store.journal import publish


@dataclass
class StaleStatus:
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


@operation(local=True)
def status(call: Call, *, check: bool = False, refresh: bool = False) -> Status:
    """Every claim with its effective status.

    `check` compares these with the statuses cached in `claims.toml`, and `refresh` rewrites those.
    """
    snapshot = call.read()
    limits, doubted = limits_of(snapshot), in_question(snapshot)
    claims = [standing(*claim, limits, doubted) for claim in snapshot.statuses().items()]
    claims.sort(key=lambda claim: (claim.effective_status or "unset", claim.id))
    result = Status(claims, snapshot.remarks())
    if check or refresh:
        result.stale = _compare_with_registry(call, snapshot.config, claims, refresh)
    return result


def _compare_with_registry(
    call: Call, config: Config, claims: list[Standing], refresh: bool
) -> list[StaleStatus]:
    from knoten.store.history.registry import with_statuses

    history = call.store.history(config)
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
