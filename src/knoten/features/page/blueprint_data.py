"""What the page takes from a Lean blueprint: its commits, and what holds each statement back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from knoten.engine.call import Call
from knoten.errors import InvalidInput
from knoten.features.lean.blueprint.source import SETTING, blueprint_version
from knoten.model.config import Config
from knoten.model.snapshot import Snapshot

if TYPE_CHECKING:
    from knoten.features.lean.blueprint.version import Version

_BLOCKERS_NAMED = 10


def has_blueprint(config: Config) -> bool:
    return SETTING in config.settings


def blueprint_of(call: Call, config: Config) -> Version | None:
    """The graph's blueprint. One that cannot be read is among the page's problems already."""
    if not has_blueprint(config):
        return None
    try:
        version = blueprint_version(call.store, config, call.moment)
        return version if version.blueprint else None
    except InvalidInput:
        return None


def add_blockers(records: list[dict[str, Any]], version: Version, snapshot: Snapshot) -> None:
    """Gives each statement's record the other statements that `lean blockers` lists for it."""
    from knoten.features.lean.blueprint.commands.blockers import blockers_of
    from knoten.features.lean.blueprint.commands.common import Project

    project = Project(version.blueprint, snapshot)
    for record in records:
        if goal := project.blueprint.statements.get(record["id"]):
            found = [[row.id, row.reason] for row in blockers_of(goal, project)]
            if found:
                record["blockers"] = {"first": found[:_BLOCKERS_NAMED], "total": len(found)}
